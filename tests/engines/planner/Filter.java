import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** A filter as Serac gets it, as Java's planner gets it, and as it judges a row without either. */
sealed interface Filter {
  /** Clients differ over nulls, NaN and zeros. */
  enum Reading {
    /** The protocol's: a null or a NaN is neither below nor above anything, and the zeros are equal. */
    PROTOCOL,
    PROTOCOL_WITH_SIGNED_ZEROS,
    /** No comparison with a null holds, even negated. NaN is above everything. */
    SQL,
    /** A null is below every value of its type, NaN is above, and -0 is below 0. */
    JAVA
  }

  /** A predicate, and whether it stands under an odd number of negations. */
  record Use(Leaf leaf, boolean isNegated) {}

  boolean matches(Stored.Row row, Reading reading, boolean isNegated);

  /** `assumed` may say that a use holds or fails for all rows, or give null. */
  Expression forJava(Function<Use, Boolean> assumed, boolean isNegated);

  JsonNode json();

  Stream<Use> uses(boolean isNegated);

  /** A residual is made of the predicates of its filter. */
  static Filter parse(JsonNode json, Map<JsonNode, Leaf> leaves) {
    if (json.isBoolean()) {
      return new Constant(json.booleanValue());
    }
    String type = json.get("type").asText();
    return switch (type) {
      case "not" -> new Not(parse(json.get("child"), leaves));
      case "and", "or" ->
          new Pair(type.equals("and"), parse(json.get("left"), leaves), parse(json.get("right"), leaves));
      default -> Objects.requireNonNull(leaves.get(json), () -> "a residual has the new predicate " + json);
    };
  }

  private static ObjectNode node(String type) {
    return JsonNodeFactory.instance.objectNode().put("type", type);
  }

  record Constant(boolean value) implements Filter {
    public boolean matches(Stored.Row row, Reading reading, boolean isNegated) {
      return value != isNegated;
    }

    public Expression forJava(Function<Use, Boolean> assumed, boolean isNegated) {
      return value ? Expressions.alwaysTrue() : Expressions.alwaysFalse();
    }

    public JsonNode json() {
      return BooleanNode.valueOf(value);
    }

    public Stream<Use> uses(boolean isNegated) {
      return Stream.empty();
    }
  }

  record Not(Filter child) implements Filter {
    public boolean matches(Stored.Row row, Reading reading, boolean isNegated) {
      return child.matches(row, reading, !isNegated);
    }

    public Expression forJava(Function<Use, Boolean> assumed, boolean isNegated) {
      return Expressions.not(child.forJava(assumed, !isNegated));
    }

    public JsonNode json() {
      return node("not").set("child", child.json());
    }

    public Stream<Use> uses(boolean isNegated) {
      return child.uses(!isNegated);
    }
  }

  record Pair(boolean isAnd, Filter left, Filter right) implements Filter {
    public boolean matches(Stored.Row row, Reading reading, boolean isNegated) {
      boolean first = left.matches(row, reading, isNegated);
      boolean second = right.matches(row, reading, isNegated);
      return isAnd != isNegated ? first && second : first || second;
    }

    public Expression forJava(Function<Use, Boolean> assumed, boolean isNegated) {
      Expression first = left.forJava(assumed, isNegated);
      Expression second = right.forJava(assumed, isNegated);
      return isAnd ? Expressions.and(first, second) : Expressions.or(first, second);
    }

    public JsonNode json() {
      return node(isAnd ? "and" : "or").<ObjectNode>set("left", left.json()).set("right", right.json());
    }

    public Stream<Use> uses(boolean isNegated) {
      return Stream.concat(left.uses(isNegated), right.uses(isNegated));
    }
  }

  /** `literals` are exact, whatever form the expression and the JSON give them. */
  record Leaf(
      Operation op,
      NestedField column,
      Transform<?, ?> transform,
      List<Object> literals,
      boolean isTooFine,
      Expression expression,
      JsonNode json)
      implements Filter {

    boolean is(Operation... ops) {
      return List.of(ops).contains(op);
    }

    boolean isInequality() {
      return is(Operation.LT, Operation.LT_EQ, Operation.GT, Operation.GT_EQ);
    }

    boolean isBeyondRange(Object literal) {
      return literal instanceof Long && transform.getResultType(column.type()).typeId() == Type.TypeID.INTEGER;
    }

    public boolean matches(Stored.Row row, Reading reading, boolean isNegated) {
      Object value = Values.apply(transform, column.type(), row.values.get(column.fieldId()));
      return !(value == null && reading == Reading.SQL && !literals.isEmpty()) && holds(value, reading) != isNegated;
    }

    private boolean holds(Object value, Reading reading) {
      boolean isOrdered =
          reading == Reading.JAVA || (value != null && (reading == Reading.SQL || !Values.isNaN(value)));
      return switch (op) {
        case IS_NULL -> value == null;
        case NOT_NULL -> value != null;
        case IS_NAN -> Values.isNaN(value);
        case NOT_NAN -> !Values.isNaN(value);
        case LT -> isOrdered && compare(value, literals.get(0), reading) < 0;
        case LT_EQ -> isOrdered && compare(value, literals.get(0), reading) <= 0;
        case GT -> isOrdered && compare(value, literals.get(0), reading) > 0;
        case GT_EQ -> isOrdered && compare(value, literals.get(0), reading) >= 0;
        case EQ, IN -> literals.stream().anyMatch(literal -> compare(value, literal, reading) == 0);
        case NOT_EQ, NOT_IN -> literals.stream().noneMatch(literal -> compare(value, literal, reading) == 0);
        case STARTS_WITH -> value != null && ((String) value).startsWith((String) literals.get(0));
        default -> value == null || !((String) value).startsWith((String) literals.get(0));
      };
    }

    private int compare(Object value, Object literal, Reading reading) {
      if (Values.isZero(value) && Values.isZero(literal) && (reading == Reading.PROTOCOL || reading == Reading.SQL)) {
        return 0;
      }
      if (value == null) {
        return isBeyondRange(literal) ? -Long.signum((Long) literal) : -1;
      }
      return Values.compare(value, literal);
    }

    public Expression forJava(Function<Use, Boolean> assumed, boolean isNegated) {
      Boolean holds = assumed.apply(new Use(this, isNegated));
      return holds == null ? expression : new Constant(holds != isNegated).forJava(assumed, isNegated);
    }

    public Stream<Use> uses(boolean isNegated) {
      return Stream.of(new Use(this, isNegated));
    }
  }
}
