import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;

/** Random filters on one schema of a table. Java's own serializer writes their predicates. */
record FilterMaker(History history, Schema schema, boolean isCaseSensitive, Dice dice) {
  Filter make(int depth) {
    if (depth > 0 && dice.oneIn(6)) {
      return new Filter.Not(make(depth - 1));
    }
    if (depth > 0 && dice.oneIn(3)) {
      return new Filter.Pair(dice.nextBoolean(), make(depth - 1), make(depth - 1));
    }
    return dice.oneIn(25) ? new Filter.Constant(!dice.oneIn(4)) : leaf();
  }

  /** Often on a column that is or was partitioned, and sometimes through that partition's transform. */
  private Filter leaf() {
    List<PartitionField> fields =
        history.table.specs().values().stream()
            .flatMap(spec -> spec.fields().stream())
            .filter(field -> !field.transform().isVoid() && schema.findField(field.sourceId()) != null)
            .toList();
    if (!fields.isEmpty() && dice.nextBoolean()) {
      PartitionField field = dice.pick(fields);
      Transform<?, ?> transform = dice.oneIn(5) ? field.transform() : Transforms.identity();
      return leaf(schema.findField(field.sourceId()), Transforms.fromString(transform.toString()));
    }
    NestedField column = dice.pick(FileMaker.columns(schema));
    boolean isTransformed = Values.hasOrder(column.type()) && dice.oneIn(5);
    return leaf(column, isTransformed ? history.values.transformFor(column.type()) : Transforms.identity());
  }

  private Operation operationOn(Type type) {
    if (!Values.hasOrder(type) || dice.oneIn(8)) {
      return dice.oneOf(Operation.IS_NULL, Operation.NOT_NULL);
    }
    if (Values.isReal(type) && dice.oneIn(4)) {
      return dice.oneOf(Operation.IS_NAN, Operation.NOT_NAN);
    }
    if (type.typeId() == Type.TypeID.STRING && dice.oneIn(3)) {
      return dice.oneOf(Operation.STARTS_WITH, Operation.NOT_STARTS_WITH);
    }
    return dice.oneOf(
        Operation.LT, Operation.LT_EQ, Operation.GT, Operation.GT_EQ, Operation.EQ, Operation.EQ, Operation.NOT_EQ,
        Operation.IN, Operation.NOT_IN);
  }

  private int literalCount(Operation op) {
    return switch (op) {
      case IS_NULL, NOT_NULL, IS_NAN, NOT_NAN -> 0;
      case IN, NOT_IN -> dice.oneIn(20) ? 300 : 1 + dice.nextInt(4);
      default -> 1;
    };
  }

  @SuppressWarnings("unchecked")
  private Filter leaf(NestedField column, Transform<?, ?> transform) {
    Type type = transform.isIdentity() ? column.type() : transform.getResultType(column.type());
    Operation op = operationOn(type);
    int wanted = literalCount(op);
    boolean isTooFine = type.typeId() == Type.TypeID.DECIMAL && wanted == 1 && dice.oneIn(15);
    var literals = new ArrayList<>();
    for (int count = wanted; count > 0; count--) {
      Object literal = Values.apply(transform, column.type(), valueOf(column, count));
      if (op == Operation.STARTS_WITH || op == Operation.NOT_STARTS_WITH) {
        literal = history.values.prefix((String) literal);
      } else if (type.typeId() == Type.TypeID.INTEGER && dice.oneIn(30)) {
        literal = dice.oneOf(1L << 31, -1L << 40);
      } else if (literal instanceof BigDecimal number && isTooFine) {
        literal = BigDecimal.valueOf(number.unscaledValue().intValue() * 10L + 5, number.scale() + 1);
      }
      literals.add(literal);
    }

    String name = schema.findColumnName(column.fieldId());
    name = isCaseSensitive ? name : dice.oneOf(name.toUpperCase(Locale.ROOT), name.toLowerCase(Locale.ROOT));
    UnboundTerm<Object> term =
        transform.isIdentity()
            ? Expressions.ref(name)
            : Expressions.transform(name, (Transform<?, Object>) transform);
    Expression expression =
        literals.isEmpty()
            ? Expressions.predicate(op, term)
            : Expressions.predicate(op, term, literals.stream().map(literal -> spelt(literal, type)).toList());
    JsonNode json = JsonUtil.parse(ExpressionParser.toJson(expression), node -> node);
    Tally.count("predicates", op);
    Tally.count("term transforms", transform.toString().split("\\[")[0]);
    Tally.count("filtered types", column.type().toString().split("[(\\[<]")[0]);
    return new Filter.Leaf(op, column, transform, literals, isTooFine, expression, json);
  }

  /** No literal is NaN. A long list of integers has more different values than are compared with bounds. */
  private Object valueOf(NestedField column, int remaining) {
    Object value = history.values.of(column);
    if (remaining > 4 && (value instanceof Integer || column.type().typeId() == Type.TypeID.LONG)) {
      return Values.promoted(1000 + remaining, column.type());
    }
    value = dice.oneIn(3) ? history.values.near(value, column.type()) : value;
    return Values.isNaN(value) ? Values.promoted(1f, column.type()) : value;
  }

  /** A time goes as text or as a count, which to Java is never of nanoseconds. */
  private Object spelt(Object literal, Type type) {
    return switch (type.typeId()) {
      case DATE, TIME, TIMESTAMP -> dice.nextBoolean() ? literal : text(literal, type);
      case TIMESTAMP_NANO ->
          (Long) literal % 1000 == 0 && dice.nextBoolean() ? (Object) ((Long) literal / 1000) : text(literal, type);
      default -> literal;
    };
  }

  private static String text(Object literal, Type type) {
    return JsonUtil.parse(SingleValueParser.toJson(type, literal), JsonNode::asText);
  }
}
