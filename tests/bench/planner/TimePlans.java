import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.util.JsonUtil;

/**
 * Java's side of the planning benchmark. It answers each line of JSON with one: it creates a table in the
 * namespace db, or plans a scan of one by itself. Arguments: Serac's URL, the warehouse and a token.
 */
public class TimePlans {
  private final Map<String, Table> tables = new HashMap<>();

  public static void main(String[] arguments) throws IOException {
    var program = new TimePlans();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var catalog = LocalFiles.catalog(arguments[0], arguments[1], arguments[2])) {
      for (String line; (line = input.readLine()) != null; ) {
        JsonNode order = JsonUtil.mapper().readTree(line);
        Object answer = order.has("filter") ? program.plan(order) : program.create(catalog, order);
        System.out.println(JsonUtil.mapper().writeValueAsString(answer));
      }
    }
  }

  private String create(Catalog catalog, JsonNode order) {
    String name = order.get("table").asText();
    var orders =
        new Orders(
            order.get("days").asInt(),
            order.get("stores").asInt(),
            order.get("files_per_partition").asInt(),
            order.get("files_per_manifest").asInt());
    tables.put(name, withEmptyCaches(orders.create(catalog, TableIdentifier.of("db", name))));
    return name;
  }

  /** The manifest cache belongs to the FileIO, and the manifest list is kept by the table's snapshot. */
  private static Table withEmptyCaches(Table table) {
    ManifestFiles.dropCache(table.io());
    var io = new LocalFiles();
    io.initialize(
        Map.of(
            CatalogProperties.IO_MANIFEST_CACHE_ENABLED, "true",
            CatalogProperties.IO_MANIFEST_CACHE_EXPIRATION_INTERVAL_MS, "0",
            CatalogProperties.IO_MANIFEST_CACHE_MAX_TOTAL_BYTES, "" + (1 << 30),
            CatalogProperties.IO_MANIFEST_CACHE_MAX_CONTENT_LENGTH, "" + (1 << 30)));
    var operations = new StaticTableOperations(TableUtil.metadataFileLocation(table), io);
    operations.current();
    return new BaseTable(operations, table.name(), report -> {});
  }

  /** Its seconds, how many files it has, and the sum of their paths' checksums. */
  private List<Number> plan(JsonNode order) throws IOException {
    boolean isCold = order.get("cold").asBoolean();
    Table table = tables.compute(order.get("table").asText(), (name, old) -> isCold ? withEmptyCaches(old) : old);
    Expression filter = ExpressionParser.fromJson(order.get("filter"));
    long misses = ManifestFiles.contentCacheStats(table.io()).missCount();
    var paths = new ArrayList<String>();

    long start = System.nanoTime();
    try (var tasks = table.newScan().filter(filter).planFiles()) {
      tasks.forEach(task -> paths.add(task.file().location()));
    }
    double seconds = (System.nanoTime() - start) / 1e9;

    if (isCold != ManifestFiles.contentCacheStats(table.io()).missCount() > misses) {
      throw new IllegalStateException("The manifest cache was not " + (isCold ? "empty" : "full"));
    }
    return List.of(seconds, paths.size(), paths.stream().mapToLong(TimePlans::checksum).sum());
  }

  private static long checksum(String path) {
    var crc = new CRC32();
    crc.update(path.getBytes(StandardCharsets.UTF_8));
    return crc.getValue();
  }
}
