import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Scan;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.rest.requests.PlanTableScanRequest;
import org.apache.iceberg.rest.requests.PlanTableScanRequestParser;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** One random scan, in the words that Java's REST client would use for it. */
class Query {
  final History history;
  final Filter filter;
  final boolean isCaseSensitive;
  final List<NestedField> statsColumns;
  final ObjectNode request;

  /** The files that the scan has before it is filtered. */
  List<Stored> data;
  List<Stored> deletes;

  /** The one that the filter's names are from. */
  Schema schema;
  /** Another that the request could mean, if any: Java's client may ask for a snapshot's and send today's names. */
  Schema otherSchema;

  private final Table table;
  private final PlanTableScanRequest.Builder builder = PlanTableScanRequest.builder();
  private Scan<?, FileScanTask, ?> scan;

  Query(History history, Dice dice) {
    this.history = history;
    table = history.table;
    schema = table.schema();
    Tally.count("scans", chooseSnapshots(dice));
    isCaseSensitive = !dice.oneIn(5);
    Tally.count("scans", isCaseSensitive ? "case-sensitive" : "case-insensitive");
    filter = new FilterMaker(history, schema, isCaseSensitive, dice).make(3);

    List<NestedField> unchanged =
        FileMaker.columns(schema).stream()
            .filter(column -> scan.schema().findField(column.fieldId()) != null)
            .toList();
    statsColumns = dice.oneIn(3) ? dice.some(unchanged, 3) : List.of();
    builder
        .withCaseSensitive(isCaseSensitive)
        .withSelect(TypeUtil.getProjectedIds(scan.schema()).stream().map(scan.schema()::findColumnName).toList())
        .withStatsFields(statsNames());
    request = (ObjectNode) JsonUtil.parse(PlanTableScanRequestParser.toJson(builder.build()), node -> node);
    request.set("filter", filter.json());
  }

  boolean isIncremental() {
    return request.has("start-snapshot-id");
  }

  List<String> statsNames() {
    return statsColumns.stream().map(column -> scan.schema().findColumnName(column.fieldId())).toList();
  }

  private String chooseSnapshots(Dice dice) {
    long id = dice.pick(history.snapshots).snapshotId();
    List<Snapshot> ancestors = new ArrayList<>();
    SnapshotUtil.ancestorsOf(id, table::snapshot).forEach(ancestors::add);

    if (ancestors.size() > 1 && dice.oneIn(6)) {
      int count = 1 + dice.nextInt(ancestors.size() - 1);
      long start = ancestors.get(count).snapshotId();
      scan = table.newIncrementalAppendScan().fromSnapshotExclusive(start).toSnapshot(id);
      builder.withStartSnapshotId(start).withEndSnapshotId(id).withUseSnapshotSchema(true);
      otherSchema = SnapshotUtil.schemaFor(table, id);
      data =
          ancestors.stream().limit(count).flatMap(each -> history.at(each.snapshotId()).appended().stream()).toList();
      deletes = List.of();
      return "incremental";
    }
    if (dice.oneIn(4)) {
      scan = table.newScan().useSnapshot(id);
      builder.withSnapshotId(id).withUseSnapshotSchema(true);
      if (id == table.currentSnapshot().snapshotId()) {
        otherSchema = scan.schema();
      } else {
        otherSchema = schema;
        schema = scan.schema();
      }
      return at(id, "time travel");
    }
    Snapshot branch = table.snapshot(History.BRANCH);
    if (branch != null && dice.oneIn(4)) {
      scan = table.newScan().useRef(History.BRANCH);
      builder.withSnapshotId(branch.snapshotId());
      return at(branch.snapshotId(), "branch");
    }
    scan = table.newScan();
    return at(table.currentSnapshot().snapshotId(), "current");
  }

  private String at(long snapshotId, String kind) {
    data = history.at(snapshotId).data();
    deletes = history.at(snapshotId).deletes();
    return kind;
  }

  /** The tasks of Java's own planner, by their files' names. */
  @SuppressWarnings("unchecked")
  Map<String, FileScanTask> planInJava(Expression expression) {
    var refined = (Scan<?, FileScanTask, ?>) scan.caseSensitive(isCaseSensitive);
    refined = (Scan<?, FileScanTask, ?>) refined.filter(expression);
    if (!statsColumns.isEmpty()) {
      refined = (Scan<?, FileScanTask, ?>) refined.includeColumnStats(statsNames());
    }
    var plan = new TreeMap<String, FileScanTask>();
    try (var tasks = refined.planFiles()) {
      tasks.forEach(task -> plan.put(Stored.nameOf(task.file()), task));
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
    return plan;
  }
}
