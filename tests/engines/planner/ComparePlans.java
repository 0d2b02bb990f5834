import java.util.stream.IntStream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.JsonUtil;

/**
 * Makes tables in the namespace db, and compares plans on each. It prints its counts as JSON, and each failure
 * to standard error. A table's number is its seed.
 *
 * <p>Arguments: Serac's URL, the warehouse, a token, the first table's number, how many tables, and how many
 * queries on each.
 */
public class ComparePlans {
  public static void main(String[] arguments) throws Exception {
    int first = Integer.parseInt(arguments[3]);
    int queries = Integer.parseInt(arguments[5]);
    try (var catalog = LocalFiles.catalog(arguments[0], arguments[1], arguments[2])) {
      String tables = "%s/v1/%s/namespaces/db/tables/t".formatted(arguments[0], arguments[1]);
      IntStream.range(first, first + Integer.parseInt(arguments[4]))
          .parallel()
          .forEach(number -> checkTable(catalog, new PlanClient(tables + number, arguments[2]), number, queries));
    }
    System.out.println(JsonUtil.mapper().writeValueAsString(Tally.COUNTS));
  }

  private static void checkTable(Catalog catalog, PlanClient client, int number, int queries) {
    var dice = new Dice(number);
    try {
      var history = new History(catalog, TableIdentifier.of("db", "t" + number), number, dice);
      for (int i = 0; i < queries; i++) {
        checkQuery(new Query(history, dice), client, "table %d, query %d".formatted(number, i));
      }
    } catch (RuntimeException problem) {
      report("table " + number, problem);
    }
  }

  static void checkQuery(Query query, PlanClient client, String label) {
    try {
      var comparison = new Comparison(query, client);
      comparison.checkRows();
      comparison.checkAgainstJava();
      comparison.differences.forEach(rule -> Tally.count("rules", rule));
      Tally.count("pairs", comparison.differences.isEmpty() ? "same" : "differ by rule");
    } catch (Exception | AssertionError problem) {
      report("%s: %s on %s".formatted(label, query.request.without("select"), query.schema.asStruct()), problem);
    }
  }

  private static synchronized void report(String label, Throwable problem) {
    Tally.count("pairs", "failed");
    System.err.println("FAILED " + label);
    problem.printStackTrace();
  }
}
