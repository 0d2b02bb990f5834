import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.BinaryUtil;
import org.apache.iceberg.util.UnicodeUtil;

/** Makes up rows, and describes data and delete files as their writers would. */
class FileMaker {
  private final Table table;
  private final Dice dice;
  private final Values values;
  private int made;

  FileMaker(Table table, Dice dice, Values values) {
    this.table = table;
    this.dice = dice;
    this.values = values;
  }

  /** Those at the top and in structs. */
  static List<NestedField> columns(Schema schema) {
    return schema.columns().stream()
        .flatMap(top -> (top.type().isStructType() ? top.type().asStructType().fields() : List.of(top)).stream())
        .toList();
  }

  static boolean isNullable(Schema schema, NestedField column) {
    return column.isOptional() || schema.asStruct().field(column.fieldId()) == null;
  }

  String newPath(String suffix) {
    return "%s/data/%d/f%d.%s".formatted(table.location(), made % 3, made++, suffix);
  }

  /** With a `neighbour`, it tends to be in the same partition. */
  Stored dataFile(Stored neighbour) {
    PartitionSpec spec = table.spec();
    var sources = new HashMap<Integer, Supplier<Object>>();
    var first = new Stored.Row(new HashMap<>());
    for (NestedField column : columns(table.schema())) {
      sources.put(column.fieldId(), source(column));
      Object shared = neighbour == null ? null : neighbour.rows().get(0).values.get(column.fieldId());
      boolean shares = shared != null && !spec.getFieldsBySourceId(column.fieldId()).isEmpty();
      first.values.put(column.fieldId(), shares ? shared : sources.get(column.fieldId()).get());
    }
    PartitionData partition = partitionOf(spec, first);
    var rows = new ArrayList<>(List.of(first));
    for (int more = dice.nextInt(4); more > 0; more--) {
      var row = new Stored.Row(new HashMap<>(first.values));
      sources.forEach(
          (id, source) -> {
            Object before = row.values.put(id, source.get());
            if (!spec.getFieldsBySourceId(id).isEmpty() && !tuple(spec, row).equals(tuple(spec, first))) {
              row.values.put(id, before);
            }
          });
      rows.add(row);
    }
    FileFormat format = dice.oneOf(FileFormat.PARQUET, FileFormat.PARQUET, FileFormat.ORC, FileFormat.AVRO);
    var file =
        DataFiles.builder(spec)
            .withPath(newPath(format.name().toLowerCase()))
            .withFormat(format)
            .withPartition(partition)
            .withFileSizeInBytes(100 + dice.nextLong(1L << 33))
            .withSplitOffsets(dice.nextBoolean() ? List.of(4L, 50L) : null)
            .withEncryptionKeyMetadata(dice.oneIn(10) ? ByteBuffer.wrap(new byte[] {0, -1}) : null)
            .withMetrics(metrics(columns(table.schema()), rows));
    return new Stored(file.build(), rows, Set.of());
  }

  /** A column of one file is all null, constant, or mixed with or without nulls. */
  private Supplier<Object> source(NestedField column) {
    boolean isNullable = isNullable(table.schema(), column);
    Object constant = isNullable && dice.oneIn(3) ? null : values.of(column);
    boolean hasNulls = isNullable && dice.oneIn(3);
    return dice.oneIn(3) ? () -> constant : () -> hasNulls && dice.oneIn(3) ? null : values.of(column);
  }

  private List<Object> tuple(PartitionSpec spec, Stored.Row row) {
    var tuple = new ArrayList<>();
    for (PartitionField field : spec.fields()) {
      Type type = table.schema().findType(field.sourceId());
      Object value = type == null ? null : Values.promoted(row.values.get(field.sourceId()), type);
      tuple.add(Values.apply(field.transform(), type, value));
    }
    return tuple;
  }

  private PartitionData partitionOf(PartitionSpec spec, Stored.Row row) {
    var partition = new PartitionData(spec.partitionType());
    List<Object> tuple = tuple(spec, row);
    for (int i = 0; i < tuple.size(); i++) {
      partition.set(i, tuple.get(i));
    }
    return partition;
  }

  /** Whether files can still be added to the partition of this one. */
  boolean hasSources(Stored data) {
    return specOf(data).fields().stream().allMatch(field -> table.schema().findType(field.sourceId()) != null);
  }

  private PartitionSpec specOf(Stored data) {
    return table.specs().get(data.file().specId());
  }

  /** An int that was truncated past the smallest stays in its partition when it becomes a long. */
  private PartitionData partitionOf(Stored data) {
    var partition = new PartitionData(specOf(data).partitionType());
    for (int i = 0; i < data.file().partition().size(); i++) {
      partition.set(i, Values.promoted(data.file().partition().get(i, Object.class), partition.getType(i)));
    }
    return partition;
  }

  /** With its partition in today's types. */
  DataFile asListed(Stored data) {
    return DataFiles.builder(specOf(data))
        .withPath(data.file().location())
        .withPartition(partitionOf(data))
        .withFileSizeInBytes(data.file().fileSizeInBytes())
        .withRecordCount(data.file().recordCount())
        .build();
  }

  List<Stored> inPartitionOf(Stored data, List<Stored> files) {
    return files.stream()
        .filter(other -> other.file().specId() == data.file().specId() && hasSamePartition(other, data))
        .toList();
  }

  private boolean hasSamePartition(Stored a, Stored b) {
    return Comparators.forType(specOf(a).partitionType()).compare(partitionOf(a), partitionOf(b)) == 0;
  }

  private FileMetadata.Builder deletesBeside(Stored data) {
    return FileMetadata.deleteFileBuilder(specOf(data)).withPartition(partitionOf(data)).withFileSizeInBytes(900);
  }

  /** Of files in one partition. One for a single file says so by its bounds, by a reference, or not at all. */
  Stored positionDeletes(List<Stored> targets) {
    var victims = new HashSet<Stored.Row>();
    targets.forEach(target -> victims.add(dice.pick(target.rows())));
    List<String> paths = targets.stream().map(target -> target.file().location()).sorted().toList();
    var file = deletesBeside(targets.get(0)).ofPositionDeletes().withPath(newPath("parquet"));
    file.withRecordCount(victims.size());
    if (targets.size() == 1 && dice.oneIn(3)) {
      file.withReferencedDataFile(paths.get(0));
    } else if (!dice.oneIn(3)) {
      var bounds = List.of(pathBound(paths.get(0)), pathBound(paths.get(paths.size() - 1)));
      file.withMetrics(new Metrics((long) victims.size(), null, null, null, null, bounds.get(0), bounds.get(1)));
    }
    return new Stored(file.build(), List.of(), victims);
  }

  private static Map<Integer, ByteBuffer> pathBound(String path) {
    return Map.of(MetadataColumns.DELETE_FILE_PATH.fieldId(), Conversions.toByteBuffer(Types.StringType.get(), path));
  }

  Stored deletionVector(Stored target, Set<Stored.Row> victims, String puffin, long offset) {
    var file =
        deletesBeside(target)
            .ofPositionDeletes()
            .withPath(puffin)
            .withFormat(FileFormat.PUFFIN)
            .withReferencedDataFile(target.file().location())
            .withContentOffset(offset)
            .withContentSizeInBytes(40)
            .withRecordCount(victims.size());
    return new Stored(file.build(), List.of(), victims);
  }

  /** In the partition of `target`, or with `global` in all of them. */
  Stored equalityDeletes(Stored target, PartitionSpec global, List<Stored> live) {
    Schema schema = table.schema();
    List<NestedField> keys =
        dice.some(
            columns(schema).stream()
                .filter(column -> Values.hasOrder(column.type()) && column.isOptional() == isNullable(schema, column))
                .toList(),
            2);
    List<Stored> scope = global != null || specOf(target).isUnpartitioned() ? live : inPartitionOf(target, live);
    var rows = new ArrayList<Stored.Row>();
    for (Stored data : dice.some(scope, 2)) {
      rows.add(new Stored.Row(keyOf(dice.pick(data.rows()), keys)));
    }
    var victims = new HashSet<Stored.Row>();
    for (Stored.Row key : rows) {
      for (Stored data : scope) {
        data.rows().stream().filter(row -> keyOf(row, keys).equals(key.values)).forEach(victims::add);
      }
    }
    var file =
        (global == null ? deletesBeside(target) : FileMetadata.deleteFileBuilder(global).withFileSizeInBytes(700))
            .ofEqualityDeletes(keys.stream().mapToInt(NestedField::fieldId).toArray())
            .withPath(newPath("parquet"))
            .withMetrics(metrics(keys, rows));
    return new Stored(file.build(), rows, victims);
  }

  private static Map<Integer, Object> keyOf(Stored.Row row, List<NestedField> keys) {
    var key = new HashMap<Integer, Object>();
    keys.forEach(column -> key.put(column.fieldId(), Values.promoted(row.values.get(column.fieldId()), column.type())));
    return key;
  }

  private Metrics metrics(List<NestedField> columns, List<Stored.Row> rows) {
    long count = rows.size();
    if (dice.oneIn(12)) {
      return new Metrics(count, null, null, null, null);
    }
    var metrics =
        new Metrics(
            count, new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>(),
            new HashMap<>());
    for (NestedField column : columns) {
      if (column.type().isPrimitiveType() && !dice.oneIn(12)) {
        int id = column.fieldId();
        List<Object> present = rows.stream().map(row -> row.values.get(id)).filter(Objects::nonNull).toList();
        metrics.columnSizes().put(id, dice.nextLong(1000));
        metrics.valueCounts().put(id, count);
        if (!dice.oneIn(20)) {
          metrics.nullValueCounts().put(id, count - present.size());
        }
        addBounds(metrics, column, present);
      }
    }
    return metrics;
  }

  /** Old writers counted no NaNs, and let them into the bounds. Java orders UUIDs as signed numbers. */
  private void addBounds(Metrics metrics, NestedField column, List<Object> present) {
    Type type = column.type();
    List<Object> bounded = present;
    if (Values.isReal(type) && !dice.oneIn(8)) {
      bounded = present.stream().filter(value -> !Values.isNaN(value)).toList();
      metrics.nanValueCounts().put(column.fieldId(), (long) present.size() - bounded.size());
    }
    if (bounded.isEmpty() || !Values.hasOrder(type) || dice.oneIn(12)) {
      return;
    }
    boolean isSigned = type.typeId() == Type.TypeID.UUID && dice.nextBoolean();
    Comparator<Object> order = isSigned ? Comparator.comparing(value -> (UUID) value) : Values::compare;
    Object lower = Values.promoted(bounded.stream().min(order).orElseThrow(), type);
    Object upper = Values.promoted(bounded.stream().max(order).orElseThrow(), type);
    int width = dice.oneOf(1, 2, 3, 16);
    if (type.typeId() == Type.TypeID.STRING) {
      lower = UnicodeUtil.truncateStringMin((String) lower, width);
      upper = UnicodeUtil.truncateStringMax((String) upper, width);
    } else if (type.typeId() == Type.TypeID.BINARY) {
      lower = BinaryUtil.truncateBinaryMin((ByteBuffer) lower, width);
      upper = BinaryUtil.truncateBinaryMax((ByteBuffer) upper, width);
    }
    metrics.lowerBounds().put(column.fieldId(), Conversions.toByteBuffer(type, lower));
    if (upper != null) {
      metrics.upperBounds().put(column.fieldId(), Conversions.toByteBuffer(type, upper));
    }
  }
}
