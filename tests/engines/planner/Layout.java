import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** A table's schemas and partition specs. */
class Layout {
  private final Dice dice;
  private final Values values;
  private final List<String> formerNames = new ArrayList<>();
  private int serial;

  Layout(Dice dice, Values values) {
    this.dice = dice;
    this.values = values;
  }

  private String newName() {
    return dice.oneOf("c", "c", "Col", "\u00c9t\u00e9", "a b") + ++serial;
  }

  private NestedField column(Type type, boolean mayBeRequired) {
    String name = newName();
    return mayBeRequired && Values.hasOrder(type) && dice.oneIn(4)
        ? NestedField.required(serial, name, type)
        : NestedField.optional(serial, name, type);
  }

  /** The first column stays, so that there is always one to partition or delete by. */
  Table create(Catalog catalog, TableIdentifier name, int version, Map<String, String> properties) {
    List<Type> types = Values.types(version);
    Type text = Types.StringType.get();
    var columns = new ArrayList<>(List.of(column(dice.oneOf(Types.IntegerType.get(), Types.FloatType.get()), true)));
    columns.add(column(dice.pick(types.stream().filter(Transforms.day()::canTransform).toList()), true));
    for (int count = 3 + dice.nextInt(3); count > 0; count--) {
      columns.add(column(dice.pick(types), true));
    }
    if (dice.nextBoolean()) {
      columns.add(column(Types.StructType.of(column(dice.pick(types), true), column(dice.pick(types), true)), false));
    }
    if (dice.oneIn(3)) {
      Type list = Types.ListType.ofOptional(++serial, text);
      columns.add(column(dice.nextBoolean() ? list : Types.MapType.ofOptional(++serial, ++serial, text, text), false));
    }
    var schema = new Schema(columns);
    var spec = PartitionSpec.builderFor(schema);
    for (NestedField source : dice.oneIn(4) ? List.<NestedField>of() : dice.some(sources(schema), 3)) {
      String transform = dice.oneIn(12) ? "void" : values.transformFor(source.type()).toString();
      addField(spec, schema.findColumnName(source.fieldId()), transform, "p" + ++serial);
    }
    return catalog.createTable(name, schema, spec.build(), properties);
  }

  private static void addField(PartitionSpec.Builder spec, String source, String transform, String name) {
    String[] parts = transform.split("[\\[\\]]");
    Tally.count("partition transforms", parts[0]);
    switch (parts[0]) {
      case "identity" -> spec.identity(source, name);
      case "bucket" -> spec.bucket(source, Integer.parseInt(parts[1]), name);
      case "truncate" -> spec.truncate(source, Integer.parseInt(parts[1]), name);
      case "year" -> spec.year(source, name);
      case "month" -> spec.month(source, name);
      case "day" -> spec.day(source, name);
      case "hour" -> spec.hour(source, name);
      default -> spec.alwaysNull(source, name);
    }
  }

  private static List<NestedField> sources(Schema schema) {
    return FileMaker.columns(schema).stream().filter(column -> Values.hasOrder(column.type())).toList();
  }

  String changeSpec(Table table) {
    PartitionSpec spec = table.spec();
    NestedField source = dice.pick(sources(table.schema()));
    Transform<?, ?> transform = values.transformFor(source.type());
    List<PartitionField> live = spec.fields().stream().filter(field -> !field.transform().isVoid()).toList();
    boolean isThere =
        spec.getFieldsBySourceId(source.fieldId()).stream()
            .anyMatch(field -> field.transform().toString().equals(transform.toString()));
    var update = table.updateSpec();
    if (isThere || (!live.isEmpty() && dice.nextBoolean())) {
      dice.some(live, 3).forEach(field -> update.removeField(field.name()));
      update.commit();
      return "drop partition field";
    }
    String column = table.schema().findColumnName(source.fieldId());
    update.addField("p" + ++serial, Expressions.transform(column, transform)).commit();
    Tally.count("partition transforms", transform.toString().split("\\[")[0]);
    return "add partition field";
  }

  /** A name that a column has given up may go to another. */
  private String freeName() {
    return formerNames.isEmpty() || dice.oneIn(3) ? newName() : formerNames.remove(0);
  }

  String changeSchema(Table table, int version) {
    UpdateSchema update = table.updateSchema();
    String change = chooseChange(table, version, update);
    update.commit();
    return change;
  }

  private String chooseChange(Table table, int version, UpdateSchema update) {
    Schema schema = table.schema();
    NestedField column = dice.pick(FileMaker.columns(schema));
    String name = schema.findColumnName(column.fieldId());
    List<NestedField> narrow = sources(schema).stream().filter(each -> wider(each.type()) != null).toList();
    boolean mayGo =
        schema.columns().indexOf(column) > 0 && table.spec().getFieldsBySourceId(column.fieldId()).isEmpty();

    if (!narrow.isEmpty() && dice.oneIn(3)) {
      NestedField promoted = dice.pick(narrow);
      update.updateColumn(schema.findColumnName(promoted.fieldId()), wider(promoted.type()));
      return "promote column";
    }
    if (dice.oneIn(4)) {
      update.addColumn(freeName(), dice.pick(Values.types(version)));
      return "add column";
    }
    if (column.isRequired() && dice.nextBoolean()) {
      update.makeColumnOptional(name);
      return "make column optional";
    }
    boolean goes = mayGo && dice.nextBoolean();
    if (goes) {
      update.deleteColumn(name);
    } else {
      update.renameColumn(name, freeName());
    }
    formerNames.add(column.name());
    return goes ? "drop column" : "rename column";
  }

  private static Type.PrimitiveType wider(Type type) {
    if (type instanceof Types.DecimalType decimal && decimal.precision() < 20) {
      return Types.DecimalType.of(decimal.precision() + 10, decimal.scale());
    }
    return switch (type.typeId()) {
      case INTEGER -> Types.LongType.get();
      case FLOAT -> Types.DoubleType.get();
      default -> null;
    };
  }
}
