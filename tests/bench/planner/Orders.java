import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** A table of orders, by day and store. Its files are only described. Order ids rise from file to file. */
record Orders(int days, int stores, int filesPerPartition, int filesPerManifest) {
  private static final int FIRST_DAY = 19_000;
  private static final long IDS_PER_FILE = 1_000_000;
  private static final long DAY_MICROS = 86_400_000_000L;
  private static final Schema SCHEMA =
      new Schema(
          NestedField.required(1, "order_id", Types.LongType.get()),
          NestedField.required(2, "ordered_at", Types.TimestampType.withZone()),
          NestedField.required(3, "store", Types.IntegerType.get()),
          NestedField.optional(4, "customer", Types.StringType.get()),
          NestedField.optional(5, "amount", Types.DecimalType.of(12, 2)),
          NestedField.optional(6, "status", Types.StringType.get()));

  Table createEmpty(Catalog catalog, TableIdentifier name) {
    var spec = PartitionSpec.builderFor(SCHEMA).day("ordered_at").identity("store").build();
    return catalog.createTable(name, SCHEMA, spec, Map.of("format-version", "2"));
  }

  Table create(Catalog catalog, TableIdentifier name) {
    Table table = createEmpty(catalog, name);
    var append = table.newFastAppend();
    IntStream.range(0, days * stores * filesPerPartition / filesPerManifest)
        .parallel()
        .mapToObj(number -> writeManifest(table, number))
        .toList()
        .forEach(append::appendManifest);
    append.commit();
    return table;
  }

  private ManifestFile writeManifest(Table table, int number) {
    var job = new Job(table, number);
    var output = table.io().newOutputFile(table.location() + "/metadata/" + job.id + "-m0.avro");
    var writer = ManifestFiles.write(2, table.spec(), output, null);
    try (writer) {
      for (int file = number * filesPerManifest; file < (number + 1) * filesPerManifest; file++) {
        writer.add(job.describe(file));
      }
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
    return writer.toManifestFile();
  }

  /** One run of a writer, whose id is in its files' names. */
  class Job {
    private final Table table;
    private final SplittableRandom random;
    private final UUID id;
    private final PartitionData partition;
    private final DataFiles.Builder builder;

    Job(Table table, int seed) {
      this.table = table;
      random = new SplittableRandom(seed);
      id = new UUID(random.nextLong(), random.nextLong());
      partition = new PartitionData(table.spec().partitionType());
      builder = DataFiles.builder(table.spec()).withFormat(FileFormat.PARQUET).withSplitOffsets(List.of(4L));
    }

    DataFile describe(int file) {
      int day = FIRST_DAY + file / filesPerPartition / stores;
      int store = file / filesPerPartition % stores;
      partition.set(0, day);
      partition.set(1, store);
      String directory = "/data/ordered_at_day=" + LocalDate.ofEpochDay(day) + "/store=" + store;
      String name = padded(file % filesPerPartition) + "-" + file + "-" + id + "-0-" + padded(store + 1);
      return builder
          .withPath(table.location() + directory + "/" + name + ".parquet")
          .withPartition(partition)
          .withFileSizeInBytes(random.nextLong(20_000_000, 40_000_000))
          .withMetrics(metrics(file, day, store, random))
          .build();
    }
  }

  private static String padded(int number) {
    return Integer.toString(100_000 + number).substring(1);
  }

  private static Metrics metrics(int file, int day, int store, SplittableRandom random) {
    long rows = random.nextLong(IDS_PER_FILE / 2, IDS_PER_FILE);
    var sizes = new HashMap<Integer, Long>();
    var values = new HashMap<Integer, Long>();
    var nulls = new HashMap<Integer, Long>();
    for (NestedField column : SCHEMA.columns()) {
      sizes.put(column.fieldId(), random.nextLong(100_000, 5_000_000));
      values.put(column.fieldId(), rows);
      nulls.put(column.fieldId(), column.isOptional() ? random.nextLong(1000) : 0);
    }
    var lower =
        bounds(
            file * IDS_PER_FILE,
            day * DAY_MICROS + random.nextLong(60_000_000),
            store,
            "customer-" + random.nextInt(1_000_000, 1_001_000),
            BigDecimal.valueOf(random.nextInt(500), 2),
            "cancelled");
    var upper =
        bounds(
            file * IDS_PER_FILE + rows,
            (day + 1) * DAY_MICROS - 1 - random.nextLong(60_000_000),
            store,
            "customer-" + random.nextInt(9_000_000, 9_999_999),
            BigDecimal.valueOf(random.nextInt(100_000, 9_000_000), 2),
            "shipped");
    return new Metrics(rows, sizes, values, nulls, Map.of(), lower, upper);
  }

  private static Map<Integer, ByteBuffer> bounds(Object... values) {
    var bounds = new HashMap<Integer, ByteBuffer>();
    for (int i = 0; i < values.length; i++) {
      bounds.put(i + 1, Conversions.toByteBuffer(SCHEMA.columns().get(i).type(), values[i]));
    }
    return bounds;
  }
}
