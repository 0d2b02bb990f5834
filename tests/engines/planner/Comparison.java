import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.ContentFileUtil;

/** Holds Serac's plan for one query against the table's rows, and then against Java's plan. */
class Comparison {
  /** The rules that it needed. */
  final Set<String> differences = new TreeSet<>();

  private final Query query;
  private final List<Filter.Use> uses;
  private final Map<String, PlanClient.Task> ours;
  private final Map<List<Object>, Map<String, FileScanTask>> javaPlans = new HashMap<>();
  private RuntimeException javaFailure;

  /** Predicates on which Java's planner throws. They are undecided in all of its plans. */
  private List<Filter.Use> unplannable = List.of();

  Comparison(Query query, PlanClient client) throws IOException {
    this.query = query;
    uses = query.filter.uses(false).toList();
    ours = client.plan(query);
  }

  private static void require(boolean holds, String format, Object... details) {
    if (!holds) {
      throw new AssertionError(format.formatted(details));
    }
  }

  /** No rule excuses a failure here. */
  void checkRows() {
    var leaves = new HashMap<JsonNode, Filter.Leaf>();
    uses.forEach(use -> leaves.put(use.leaf().json(), use.leaf()));
    require(query.data.stream().map(Stored::name).toList().containsAll(ours.keySet()), "a file is not in the scan");
    Tally.count("pruned", ours.isEmpty() ? "all" : ours.size() < query.data.size() ? "some" : "none");

    for (Stored data : query.data) {
      PlanClient.Task task = ours.get(data.name());
      Filter residual = task == null ? null : Filter.parse(task.residual(), leaves);
      for (Stored.Row row : data.rows()) {
        if (query.filter.matches(row, Filter.Reading.PROTOCOL, false)
            || query.filter.matches(row, Filter.Reading.PROTOCOL_WITH_SIGNED_ZEROS, false)) {
          require(task != null, "%s is left out, and has the matching row %s", show(data), row);
          Stream<Stored> given = task.parsed().deletes().stream().map(this::stored);
          require(
              isDeleted(row, given) == isDeleted(row, query.deletes.stream()),
              "the row %s of %s has the wrong delete files", row, show(data));
        }
        for (Filter.Reading reading : Filter.Reading.values()) {
          require(
              task == null || residual.matches(row, reading, false) == query.filter.matches(row, reading, false),
              "read as in %s, the residual %s misjudges %s of %s",
              reading, task == null ? null : task.residual(), row, show(data));
        }
      }
    }
  }

  private static boolean isDeleted(Stored.Row row, Stream<Stored> deletes) {
    return deletes.anyMatch(delete -> delete.victims().contains(row));
  }

  private Stored stored(ContentFile<?> file) {
    return query.history.files.get(Stored.nameOf(file));
  }

  /** Java's plan if the `undecided` predicates held for all rows, or for none. Null if its planner throws. */
  private Map<String, FileScanTask> javaPlan(List<Filter.Use> undecided, boolean hold) {
    try {
      return javaPlans.computeIfAbsent(
          List.of(undecided, hold),
          key -> query.planInJava(query.filter.forJava(use -> undecided.contains(use) ? hold : null, false)));
    } catch (RuntimeException problem) {
      javaFailure = problem;
      return null;
    }
  }

  private List<Filter.Use> covered(Set<Rule> rules, List<Stored> files) {
    Predicate<Filter.Use> isCovered =
        use -> files.stream().anyMatch(file -> rules.stream().anyMatch(r -> r.covers(new Rule.Case(query, use, file))));
    return uses.stream().filter(isCovered.or(unplannable::contains)).toList();
  }

  void checkAgainstJava() {
    Map<String, FileScanTask> theirs = javaPlan(unplannable, false);
    if (theirs == null) {
      unplannable = covered(Rule.THAT_BREAK_JAVA, List.copyOf(query.history.files.values()));
      differences.add("JAVA_THROWS");
      theirs = javaPlan(unplannable, false);
    }
    if (theirs == null) {
      throw new AssertionError("Java cannot plan it", javaFailure);
    }
    for (Stored data : query.data) {
      PlanClient.Task our = ours.get(data.name());
      FileScanTask their = theirs.get(data.name());
      if ((our == null) != (their == null)) {
        require(
            explain(data, our != null, plan -> plan.containsKey(data.name())),
            "only %s plans %s", our == null ? "Java" : "Serac", show(data));
      } else if (our != null) {
        compareFiles(our.parsed().file(), their.file());
        compareRowIds(data, our.parsed().file().firstRowId(), their.file().firstRowId());
        requireSame(statistics(our.parsed().file()), statistics(their.file()));
        compareDeletes(data, byName(our.parsed()), byName(their));
        countCoverage(their);
      }
    }
  }

  private void compareFiles(ContentFile<?> our, ContentFile<?> their) {
    List<Object> expected = new ArrayList<>(describe(their));
    List<PartitionField> fields = query.history.table.specs().get(their.specId()).fields();
    for (int i = 0; i < their.partition().size(); i++) {
      if (query.schema.findField(fields.get(i).sourceId()) == null
          && our.partition().get(i, Object.class) == null
          && their.partition().get(i, Object.class) != null) {
        expected.set(expected.size() - their.partition().size() + i, plain(null));
        differences.add("DROPPED_PARTITION_SOURCE");
      }
    }
    requireSame(describe(our), expected);
  }

  private void compareRowIds(Stored data, Long our, Long their) {
    if (our == null && their != null && query.isIncremental() && query.history.predatesRowIds(data)) {
      differences.add("ROW_ID_FROM_UPGRADE");
    } else {
      require(Objects.equals(our, their), "the first row id of %s is %s, and in Java %s", data.name(), our, their);
    }
  }

  static void requireSame(Object our, Object their) {
    require(our.equals(their), "Serac has %s where Java has %s", our, their);
  }

  private static Map<String, DeleteFile> byName(FileScanTask task) {
    return task == null ? Map.of() : task.deletes().stream().collect(Collectors.toMap(Stored::nameOf, file -> file));
  }

  private void compareDeletes(Stored data, Map<String, DeleteFile> our, Map<String, DeleteFile> their) {
    for (String name : Stream.concat(our.keySet().stream(), their.keySet().stream()).distinct().toList()) {
      Stored delete = query.history.files.get(name);
      boolean isOurs = our.containsKey(name);
      if (isOurs && their.containsKey(name)) {
        compareFiles(our.get(name), their.get(name));
      } else if (!explain(delete, isOurs, plan -> byName(plan.get(data.name())).containsKey(name))) {
        String rule = Rule.forKeys(delete, data);
        require(
            rule != null && (isOurs || rule.equals(Rule.UUID_ORDER.name())),
            "only %s gives %s to %s", isOurs ? "Serac" : "Java", show(delete), show(data));
        differences.add(rule);
      }
    }
  }

  /** Looks for one rule, or else several, under which Java too would keep the file, or leave it out. */
  private boolean explain(Stored file, boolean isKept, Predicate<Map<String, FileScanTask>> keeps) {
    Predicate<List<Filter.Use>> suffices =
        undecided -> {
          Map<String, FileScanTask> plan = undecided.isEmpty() ? null : javaPlan(undecided, isKept);
          return plan != null && keeps.test(plan) == isKept;
        };
    if (suffices.test(unplannable)) {
      return true;
    }
    var needed = EnumSet.allOf(Rule.class);
    needed.removeIf(rule -> !isKept && !rule.goesBothWays);
    if (!suffices.test(covered(needed, List.of(file)))) {
      return false;
    }
    for (Rule rule : List.copyOf(needed)) {
      needed.remove(rule);
      if (!suffices.test(covered(needed, List.of(file)))) {
        needed.add(rule);
        differences.add(rule.name());
      }
    }
    return true;
  }

  private void countCoverage(FileScanTask task) {
    Tally.count("files", "compared");
    if (task.file().firstRowId() != null) {
      Tally.count("files", "with a first row id");
    }
    if (!query.statsColumns.isEmpty()) {
      Tally.count("files", "with statistics");
    }
    for (DeleteFile delete : task.deletes()) {
      boolean isGlobal = query.history.table.specs().get(delete.specId()).isUnpartitioned();
      if (delete.content() == FileContent.EQUALITY_DELETES) {
        Tally.count("deletes", isGlobal ? "equality, global" : "equality, by partition");
      } else if (ContentFileUtil.isDV(delete)) {
        Tally.count("deletes", "vector");
      } else {
        Tally.count("deletes", ContentFileUtil.isFileScoped(delete) ? "position, by file" : "position, by partition");
      }
    }
  }

  static Object plain(Object value) {
    if (value instanceof ByteBuffer bytes) {
      return plain(ByteBuffers.toByteArray(bytes));
    }
    if (value instanceof Float number) {
      return plain(number.doubleValue());
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : Objects.toString(value, "(none)");
  }

  static List<Object> describe(ContentFile<?> file) {
    var facts =
        new ArrayList<Object>(
            Arrays.asList(
                file.location(), file.content(), file.format(), file.specId(), file.recordCount(),
                file.fileSizeInBytes(), file.splitOffsets(), file.sortOrderId(),
                file.keyMetadata(), file.equalityFieldIds()));
    if (file instanceof DeleteFile delete) {
      facts.addAll(Arrays.asList(delete.referencedDataFile(), delete.contentOffset(), delete.contentSizeInBytes()));
    }
    for (int i = 0; i < file.partition().size(); i++) {
      facts.add(file.partition().get(i, Object.class));
    }
    return facts.stream().map(Comparison::plain).toList();
  }

  /** Leaves out another column that one of the requested names may mean. */
  private List<Map<Integer, Object>> statistics(ContentFile<?> file) {
    var others = new TreeSet<Integer>();
    for (String name : query.statsNames()) {
      Stream.of(query.schema, query.otherSchema)
          .map(schema -> schema == null ? null : schema.findField(name))
          .filter(Objects::nonNull)
          .forEach(column -> others.add(column.fieldId()));
    }
    query.statsColumns.stream().map(NestedField::fieldId).forEach(others::remove);
    List<Map<Integer, Object>> maps = metrics(file);
    maps.forEach(map -> map.keySet().removeAll(others));
    return maps;
  }

  static List<Map<Integer, Object>> metrics(ContentFile<?> file) {
    Function<Map<Integer, ?>, Map<Integer, Object>> readable =
        metric -> {
          var map = new TreeMap<Integer, Object>();
          if (metric != null) {
            metric.forEach((id, value) -> map.put(id, plain(value)));
          }
          return map;
        };
    return Stream.<Map<Integer, ?>>of(
            file.columnSizes(), file.valueCounts(), file.nullValueCounts(), file.nanValueCounts(),
            file.lowerBounds(), file.upperBounds())
        .map(readable)
        .toList();
  }

  /** Spelt out only for a failure's message. */
  private Object show(Stored stored) {
    return new Object() {
      @Override
      public String toString() {
        ContentFile<?> file = stored.file();
        var spec = query.history.table.specs().get(file.specId());
        return "%s %s %s with rows %s and metrics %s"
            .formatted(stored.name(), spec.toString().replace("\n", ""), file.partition(), stored.rows(),
                metrics(file).subList(2, 6));
      }
    };
  }
}
