import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.util.JsonUtil;

/**
 * Has Serac rewrite the manifests of random tables, which Java reads before and after, and then goes on writing.
 * Its arguments and output are those of ComparePlans.
 */
public class CompareRewrites {
  private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final String url;
  private final String warehouse;
  private final String token;

  private CompareRewrites(String[] arguments) {
    url = arguments[0];
    warehouse = arguments[1];
    token = arguments[2];
  }

  public static void main(String[] arguments) throws Exception {
    var program = new CompareRewrites(arguments);
    int first = Integer.parseInt(arguments[3]);
    try (var catalog = LocalFiles.catalog(program.url, program.warehouse, program.token)) {
      for (int number = first; number < first + Integer.parseInt(arguments[4]); number++) {
        var dice = new Dice(number);
        var history = new History(catalog, TableIdentifier.of("db", "t" + number), number, dice);
        try {
          program.check(history, number, dice, Integer.parseInt(arguments[5]));
        } catch (Exception | AssertionError problem) {
          throw new AssertionError("table " + number, problem);
        }
      }
    }
    System.out.println(JsonUtil.mapper().writeValueAsString(Tally.COUNTS));
  }

  private void check(History history, int number, Dice dice, int queries) throws Exception {
    rewrite(history, number, false);
    history.advance(4);
    rewrite(history, number, true);
    history.advance(2);
    var client = new PlanClient("%s/v1/%s/namespaces/db/tables/t%d".formatted(url, warehouse, number), token);
    for (int i = 0; i < queries; i++) {
      var query = new Query(history, dice);
      // Java's client cannot parse the partitions of an old append whose source column has since been dropped.
      if (!query.isIncremental() || history.table.specs().values().stream().allMatch(CompareRewrites::hasSources)) {
        ComparePlans.checkQuery(query, client, "table %d, query %d".formatted(number, i));
      }
    }
  }

  private static boolean hasSources(PartitionSpec spec) {
    return spec.fields().stream().allMatch(field -> spec.schema().findField(field.sourceId()) != null);
  }

  private void rewrite(History history, int number, boolean all) throws Exception {
    Table table = history.table;
    Snapshot parent = table.currentSnapshot();
    Map<String, Entry> before = entries(table);
    JsonNode result = runJob(number, all).get("result");
    Tally.count("jobs", result.path("skipped-manifests").asInt() > 0 ? "skipped some" : "skipped none");
    if (result.get("added-manifests").asInt() == 0) {
      return;
    }
    history.catchUp();
    Map<String, Entry> after = entries(table);
    Comparison.requireSame(after.keySet(), before.keySet());
    before.forEach((name, entry) -> Comparison.requireSame(after.get(name).facts(), entry.facts()));
    checkRowIds(table, before, after);
    Snapshot snapshot = table.currentSnapshot();
    Comparison.requireSame(List.of(snapshot.operation(), snapshot.parentId()), List.of("replace", parent.snapshotId()));
    for (ManifestFile manifest : snapshot.allManifests(table.io())) {
      if (manifest.snapshotId() == snapshot.snapshotId()) {
        checkListing(table, manifest);
        Tally.count("manifests", "%s, version %d".formatted(manifest.content(), TableUtil.formatVersion(table)));
      }
    }
  }

  private JsonNode runJob(int number, boolean all) throws Exception {
    String path = "/warehouses/%s/namespaces/db/tables/t%d/jobs".formatted(warehouse, number);
    JsonNode job = send(path, "{\"type\": \"rewrite-manifests\", \"rewrite-all\": %b}".formatted(all));
    for (int polls = 0; List.of("queued", "running").contains(job.path("state").asText()) && polls < 6000; polls++) {
      Thread.sleep(20);
      job = send("/jobs/" + job.get("id").asText(), null);
    }
    if (!job.path("state").asText().equals("succeeded")) {
      throw new AssertionError(job.toString());
    }
    return job;
  }

  private JsonNode send(String path, String body) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(url + "/management/v1" + path));
    request.header("Authorization", "Bearer " + token);
    if (body != null) {
      request.POST(HttpRequest.BodyPublishers.ofString(body));
    }
    return JsonUtil.mapper().readTree(HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
  }

  private record Entry(List<Object> facts, ContentFile<?> file) {}

  private static List<ContentFile<?>> read(Table table, ManifestFile manifest) throws IOException {
    var files = new ArrayList<ContentFile<?>>();
    try (ManifestReader<?> reader =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), table.specs())
            : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
      reader.forEach(files::add);
    }
    return files;
  }

  private static Map<String, Entry> entries(Table table) throws IOException {
    var entries = new TreeMap<String, Entry>();
    for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
      for (ContentFile<?> file : read(table, manifest)) {
        List<Object> facts =
            Arrays.asList(
                Comparison.describe(file), Comparison.metrics(file), file.dataSequenceNumber(),
                file.fileSequenceNumber());
        if (entries.put(Stored.nameOf(file), new Entry(facts, file)) != null) {
          throw new AssertionError(file.location() + " is listed twice");
        }
      }
    }
    return entries;
  }

  /** A file keeps its row ids. In version 3 one that had none gets some, which no other has. */
  private static void checkRowIds(Table table, Map<String, Entry> before, Map<String, Entry> after) {
    var ends = new TreeMap<Long, Long>();
    after.forEach(
        (name, entry) -> {
          Long had = before.get(name).file().firstRowId();
          Long has = entry.file().firstRowId();
          boolean needs = TableUtil.formatVersion(table) == 3 && entry.file().content().id() == 0;
          boolean isRight = had == null ? needs == (has != null) : had.equals(has);
          if (!isRight || (has != null && ends.put(has, has + entry.file().recordCount()) != null)) {
            throw new AssertionError("%s had the first row id %s, and has %s".formatted(name, had, has));
          }
          Tally.count("row ids", has == null ? "none" : had == null ? "given" : "kept");
        });
    Snapshot snapshot = table.currentSnapshot();
    ends.forEach(
        (first, end) -> {
          Long next = ends.higherKey(first);
          if (end > (next != null ? next : snapshot.firstRowId() + snapshot.addedRows())) {
            throw new AssertionError("the row ids from %d are given out twice".formatted(first));
          }
        });
  }

  /** Engines skip a manifest, or drop its deletes, on the word of these. */
  private static void checkListing(Table table, ManifestFile manifest) throws IOException {
    List<ContentFile<?>> files = read(table, manifest);
    Comparison.requireSame(
        List.of(
            manifest.length(), manifest.addedFilesCount(), manifest.existingFilesCount(),
            manifest.existingRowsCount(), manifest.minSequenceNumber()),
        List.of(
            table.io().newInputFile(manifest.path()).getLength(), 0, files.size(),
            files.stream().mapToLong(ContentFile::recordCount).sum(),
            files.stream().mapToLong(ContentFile::dataSequenceNumber).min().orElseThrow()));
    PartitionSpec spec = table.specs().get(manifest.partitionSpecId());
    if (manifest.partitions() != null && hasSources(spec)) {
      Comparison.requireSame(summaries(manifest), summaries(writtenByJava(spec, files)));
      Tally.count("summaries", "compared");
    }
  }

  private static ManifestFile writtenByJava(PartitionSpec spec, List<ContentFile<?>> files) throws IOException {
    var writer = ManifestFiles.write(2, spec, new InMemoryOutputFile(UUID.randomUUID() + ".avro"), 1L);
    try (writer) {
      for (ContentFile<?> file : files) {
        var builder = DataFiles.builder(spec).withPath("a.parquet").withPartition(file.partition());
        writer.add(builder.withFileSizeInBytes(1).withRecordCount(1).build());
      }
    }
    return writer.toManifestFile();
  }

  private static List<List<Object>> summaries(ManifestFile manifest) {
    return manifest.partitions().stream()
        .map(each -> Stream.of(each.containsNull(), each.containsNaN(), each.lowerBound(), each.upperBound()))
        .map(facts -> facts.map(Comparison::plain).toList())
        .toList();
  }
}
