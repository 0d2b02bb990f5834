import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;

/** A table's values. Each column draws on a few, so that rows, bounds and literals often meet. */
class Values {
  private static final long HOUR = 3_600_000_000L;
  private static final long DAY = 24 * HOUR;
  private static final String[] LETTERS = {
    "a", "a", "a", "b", "b", "A", "z", " ", "\"", "\u007f", "\u00e9", "\u4e2d", "\ufffd", "\ud83d\ude00", "\udbff\udfff"
  };

  private final Dice dice;
  private final Map<Integer, List<Object>> pools = new HashMap<>();

  Values(Dice dice) {
    this.dice = dice;
  }

  static List<Type> types(int formatVersion) {
    Stream<String> names =
        Stream.of(
            "boolean", "int", "int", "long", "float", "double", "decimal(9,2)", "decimal(18,0)", "decimal(38,10)",
            "date", "time", "timestamp", "timestamptz", "string", "string", "uuid", "fixed[3]", "binary");
    Stream<String> newer =
        Stream.of("timestamp_ns", "timestamptz_ns", "unknown", "variant", "geometry", "geography");
    return (formatVersion < 3 ? names : Stream.concat(names, newer)).map(Types::fromTypeName).toList();
  }

  static boolean hasOrder(Type type) {
    return switch (type.typeId()) {
      case STRUCT, LIST, MAP, UNKNOWN, VARIANT, GEOMETRY, GEOGRAPHY -> false;
      default -> true;
    };
  }

  static boolean isReal(Type type) {
    return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
  }

  static boolean isNaN(Object value) {
    return value instanceof Number number && Double.isNaN(number.doubleValue());
  }

  static boolean isZero(Object value) {
    return (value instanceof Float || value instanceof Double) && ((Number) value).doubleValue() == 0;
  }

  /** A value that was written before its column was promoted, as it is read. */
  static Object promoted(Object value, Type type) {
    if (value instanceof Integer number && type.typeId() == Type.TypeID.LONG) {
      return number.longValue();
    }
    if (value instanceof Float number && type.typeId() == Type.TypeID.DOUBLE) {
      return number.doubleValue();
    }
    return value;
  }

  @SuppressWarnings("unchecked")
  static Object apply(Transform<?, ?> transform, Type type, Object value) {
    if (value == null || transform.isIdentity()) {
      return value;
    }
    Object result = ((Transform<Object, Object>) transform).bind(type).apply(promoted(value, type));
    return result instanceof CharSequence text ? text.toString() : result;
  }

  /** The format's order, written without the library's comparators. -0 is below 0, and NaN above all. */
  static int compare(Object a, Object b) {
    if (a instanceof Float || a instanceof Double) {
      return Double.compare(((Number) a).doubleValue(), ((Number) b).doubleValue());
    }
    if (a instanceof BigDecimal || b instanceof BigDecimal) {
      return new BigDecimal(a.toString()).compareTo(new BigDecimal(b.toString()));
    }
    if (a instanceof Number number) {
      return Long.compare(number.longValue(), ((Number) b).longValue());
    }
    if (a instanceof ByteBuffer bytes) {
      return Arrays.compareUnsigned(ByteBuffers.toByteArray(bytes), ByteBuffers.toByteArray((ByteBuffer) b));
    }
    return Arrays.compare(a.toString().codePoints().toArray(), b.toString().codePoints().toArray());
  }

  /** One that takes the type, and is not void. */
  Transform<?, ?> transformFor(Type type) {
    Stream<String> names =
        Stream.of(
            "identity", "year", "month", "day", "hour",
            "bucket[" + dice.oneOf(1, 2, 5, 16, Integer.MAX_VALUE) + "]",
            "truncate[" + dice.oneOf(1, 2, 3, 10) + "]");
    return dice.pick(names.map(Transforms::fromString).filter(each -> each.canTransform(type)).toList());
  }

  /** Null only for a column of unknown type. */
  Object of(NestedField column) {
    Type type = column.type();
    if (!hasOrder(type)) {
      return type.typeId() == Type.TypeID.UNKNOWN ? null : "opaque";
    }
    List<Object> pool = pools.computeIfAbsent(column.fieldId(), id -> new ArrayList<>());
    if (pool.size() < 7) {
      pool.add(pool.isEmpty() || dice.nextBoolean() ? fresh(type) : near(dice.pick(pool), type));
    }
    Object value = dice.pick(pool);
    return fits(value, type) ? promoted(value, type) : fresh(type);
  }

  /** An old snapshot's column is narrower than some of the values that it later got. */
  private static boolean fits(Object value, Type type) {
    return switch (type.typeId()) {
      case INTEGER -> value instanceof Integer;
      case FLOAT -> value instanceof Float;
      case DECIMAL -> ((BigDecimal) value).precision() <= ((Types.DecimalType) type).precision();
      default -> true;
    };
  }

  /** The next value up or down, or a longer or shorter one. */
  Object near(Object original, Type type) {
    Object value = promoted(original, type);
    int step = dice.oneOf(-1, 1);
    return switch (type.typeId()) {
      case INTEGER -> (Integer) value + step;
      case DATE -> (Integer) value + step;
      case LONG, TIMESTAMP, TIMESTAMP_NANO -> ((Number) value).longValue() + step;
      case TIME -> Math.floorMod((Long) value + step, DAY);
      case FLOAT -> Math.nextAfter(((Number) value).floatValue(), step * Double.POSITIVE_INFINITY);
      case DOUBLE -> Math.nextAfter((Double) value, step * Double.POSITIVE_INFINITY);
      case DECIMAL -> {
        var number = (BigDecimal) value;
        yield number.subtract(BigDecimal.valueOf(number.signum() == 0 ? step : number.signum(), number.scale()));
      }
      case STRING -> step > 0 ? value + dice.oneOf(LETTERS) : prefix((String) value);
      case BINARY -> {
        byte[] bytes = ByteBuffers.toByteArray((ByteBuffer) value);
        yield ByteBuffer.wrap(Arrays.copyOf(bytes, Math.max(bytes.length + step, 0)));
      }
      default -> fresh(type);
    };
  }

  String prefix(String text) {
    return text.substring(0, text.offsetByCodePoints(0, dice.nextInt(text.codePointCount(0, text.length()) + 1)));
  }

  private Object fresh(Type type) {
    boolean isExtreme = dice.oneIn(6);
    int small = dice.nextInt(41) - 20;
    return switch (type.typeId()) {
      case BOOLEAN -> dice.nextBoolean();
      case INTEGER -> isExtreme ? dice.oneOf(Integer.MIN_VALUE, Integer.MAX_VALUE, dice.nextInt()) : small;
      case LONG -> isExtreme ? dice.oneOf(Long.MIN_VALUE, Long.MAX_VALUE, 1L << 31, dice.nextLong()) : (long) small;
      case FLOAT ->
          isExtreme
              ? dice.oneOf(Float.MAX_VALUE, Float.MIN_VALUE, Float.POSITIVE_INFINITY) * dice.oneOf(-1, 1)
              : dice.oneOf(0f, -0f, Float.NaN, small / 10f, small / 10f, (float) small);
      case DOUBLE ->
          isExtreme
              ? dice.oneOf(Double.MAX_VALUE, Double.MIN_VALUE, Double.POSITIVE_INFINITY) * dice.oneOf(-1, 1)
              : dice.oneOf(0d, -0d, Double.NaN, small / 10d, small / 10d, (double) small);
      case DECIMAL -> decimal((Types.DecimalType) type, isExtreme, small);
      case DATE -> isExtreme ? dice.oneOf(-719_162, 2_932_896, -40_000_000, 40_000_000) : day();
      case TIME -> isExtreme ? dice.oneOf(0L, DAY - 1) : dice.nextLong(DAY);
      case TIMESTAMP -> isExtreme ? dice.oneOf(-719_162L, 2_932_897L, -40_000_000L, 40_000_000L) * DAY : micros();
      case TIMESTAMP_NANO -> isExtreme ? dice.oneOf(-106_000, 106_000) * DAY * 1000 : micros() * 1000;
      case STRING -> String.join("", Stream.generate(() -> dice.oneOf(LETTERS)).limit(dice.nextInt(5)).toList());
      case UUID -> new UUID(isExtreme ? dice.nextLong() : dice.nextLong() >>> 1, dice.nextLong());
      default -> bytes(type instanceof Types.FixedType fixed ? fixed.length() : dice.nextInt(5));
    };
  }

  /** The least leaves room to be truncated within the type's precision. */
  private BigDecimal decimal(Types.DecimalType type, boolean isExtreme, int small) {
    BigInteger most = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
    BigInteger unscaled =
        isExtreme
            ? dice.oneOf(most, BigInteger.valueOf(99).subtract(most))
            : BigInteger.valueOf(dice.oneOf(small, small * 100, 128, -128, 32_768));
    return new BigDecimal(unscaled, type.scale());
  }

  /** Around the ends of months and years, on both sides of 1970. */
  private int day() {
    return dice.oneOf(0, 0, -31, -365, -730, 31, 365, 19_782, 20_089) + dice.nextInt(3) - 1;
  }

  private long micros() {
    return day() * DAY + dice.oneOf(0L, 0L, -1L, HOUR, -HOUR, dice.nextLong(DAY));
  }

  private ByteBuffer bytes(int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = dice.oneOf(0, 1, 0x7f, 0x80, 0xff).byteValue();
    }
    return ByteBuffer.wrap(bytes);
  }
}
