import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.rest.responses.FetchScanTasksResponseParser;
import org.apache.iceberg.rest.responses.PlanTableScanResponseParser;
import org.apache.iceberg.util.JsonUtil;

/** Fetches every page of a plan, and reads it with the parsers of Java's REST client. */
record PlanClient(String tableUrl, String token) {
  /** Java's task would evaluate its residual once more. This is Serac's own. */
  record Task(FileScanTask parsed, JsonNode residual) {}

  Map<String, Task> plan(Query query) throws IOException {
    Map<Integer, PartitionSpec> specs = specsFor(query);
    var tasks = new TreeMap<String, Task>();
    JsonNode page = post("/plan", query.request, specs);
    var first = PlanTableScanResponseParser.fromJson(page, specs, query.isCaseSensitive);
    var waiting = new ArrayDeque<>(first.planTasks() == null ? List.of() : first.planTasks());
    add(tasks, page, first.fileScanTasks());
    Tally.count("plans", waiting.isEmpty() ? "in one page" : "in several pages");
    while (!waiting.isEmpty()) {
      page = post("/tasks", JsonUtil.mapper().createObjectNode().put("plan-task", waiting.remove()), specs);
      var next = FetchScanTasksResponseParser.fromJson(page, specs, query.isCaseSensitive);
      waiting.addAll(next.planTasks() == null ? List.of() : next.planTasks());
      add(tasks, page, next.fileScanTasks());
    }
    return tasks;
  }

  /** Today's, as in Java's client, but an old snapshot may be partitioned by a column that is gone. */
  private static Map<Integer, PartitionSpec> specsFor(Query query) {
    var specs = new HashMap<>(query.history.table.specs());
    specs.replaceAll(
        (id, spec) ->
            spec.fields().stream().allMatch(field -> spec.schema().findField(field.sourceId()) != null)
                ? spec
                : spec.toUnbound().bind(query.schema, true));
    return specs;
  }

  private static void add(Map<String, Task> tasks, JsonNode page, List<FileScanTask> parsed) {
    for (int i = 0; parsed != null && i < parsed.size(); i++) {
      var task = new Task(parsed.get(i), page.get("file-scan-tasks").get(i).get("residual-filter"));
      if (tasks.put(Stored.nameOf(task.parsed().file()), task) != null) {
        throw new AssertionError(task.parsed().file().location() + " is in the plan twice");
      }
    }
  }

  private JsonNode post(String path, JsonNode body, Map<Integer, PartitionSpec> specs) throws IOException {
    var connection = (HttpURLConnection) URI.create(tableUrl + path).toURL().openConnection();
    connection.setRequestProperty("Authorization", "Bearer " + token);
    connection.setRequestProperty("Content-Type", "application/json");
    connection.setDoOutput(true);
    connection.getOutputStream().write(body.toString().getBytes(StandardCharsets.UTF_8));
    if (connection.getResponseCode() != 200) {
      throw new AssertionError(new String(connection.getErrorStream().readAllBytes(), StandardCharsets.UTF_8));
    }
    try (var reply = connection.getInputStream()) {
      JsonNode page = JsonUtil.mapper().readTree(reply.readAllBytes());
      page.findParents("partition").forEach(file -> readNonFinite(file, specs.get(file.get("spec-id").asInt())));
      return page;
    }
  }

  /** Java writes NaN and the infinities as text, as Serac does, and its parser then refuses them. */
  private static void readNonFinite(JsonNode file, PartitionSpec spec) {
    var partition = (ArrayNode) file.get("partition");
    for (int i = 0; i < partition.size(); i++) {
      if (partition.get(i).isTextual() && Values.isReal(spec.partitionType().fields().get(i).type())) {
        partition.set(i, DoubleNode.valueOf(Double.parseDouble(partition.get(i).asText())));
      }
    }
  }
}
