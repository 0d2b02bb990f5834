import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Where Serac's plan may differ from Java's. docs/planning.md gives the reasons. A rule names a predicate and a
 * file, and explains a difference only if Java agrees once that predicate is taken as undecided.
 */
enum Rule {
  NEGATED_INEQUALITY(false) {
    boolean covers(Case it) {
      return it.use.isNegated()
          && it.leaf().isInequality()
          && (it.mayHaveNullOrNaN() || it.leaf().isBeyondRange(it.leaf().literals().get(0)));
    }
  },
  SIGNED_ZERO(false) {
    boolean covers(Case it) {
      return it.leaf().literals().stream().anyMatch(Values::isZero) && it.values().anyMatch(Values::isZero);
    }
  },
  ROUNDED_LITERAL(false) {
    boolean covers(Case it) {
      return it.leaf().isTooFine();
    }
  },
  AMBIGUOUS_NAME(false) {
    boolean covers(Case it) {
      NestedField meant = it.leaf().column();
      String name = it.query.schema.findColumnName(meant.fieldId());
      NestedField named = it.query.otherSchema == null ? null : it.query.otherSchema.findField(name);
      return named != null
          && (named.fieldId() != meant.fieldId() || (Values.isReal(named.type()) && named.type() != meant.type()));
    }
  },
  UUID_ORDER(true) {
    boolean covers(Case it) {
      List<Object> literals = it.leaf().literals();
      return literals.stream().anyMatch(UUID.class::isInstance)
          && (Stream.concat(literals.stream(), it.values()).anyMatch(Rule::isNegativeUuid)
              || it.values().anyMatch(literals::contains));
    }
  },
  INTEGER_WRAP(true) {
    boolean covers(Case it) {
      return List.of(TypeID.INTEGER, TypeID.LONG).contains(it.leaf().column().type().typeId())
          && it.transforms().anyMatch(transform -> transform.startsWith("truncate"))
          && Stream.concat(it.leaf().literals().stream(), it.values()).anyMatch(Rule::isNearWrapping);
    }
  },
  PREFIX_WITH_SURROGATES(true) {
    boolean covers(Case it) {
      return it.leaf().is(Operation.STARTS_WITH, Operation.NOT_STARTS_WITH)
          && Stream.concat(it.leaf().literals().stream(), it.values())
              .anyMatch(text -> text.toString().codePoints().anyMatch(Character::isSupplementaryCodePoint));
    }
  },
  NANOSECOND_SET(true) {
    boolean covers(Case it) {
      return it.leaf().is(Operation.IN, Operation.NOT_IN)
          && it.leaf().column().type().typeId() == TypeID.TIMESTAMP_NANO
          && it.isPartitionedByIdentity();
    }
  },
  TRANSFORM_OF_IDENTITY_PARTITION(true) {
    boolean covers(Case it) {
      return !it.leaf().transform().isIdentity() && it.isPartitionedByIdentity();
    }
  };

  /** Java's planner may throw on these predicates. */
  static final Set<Rule> THAT_BREAK_JAVA = Set.of(NANOSECOND_SET, TRANSFORM_OF_IDENTITY_PARTITION);

  /** Whether Serac may also leave out a file that Java keeps. The rows then show that it was right to. */
  final boolean goesBothWays;

  Rule(boolean goesBothWays) {
    this.goesBothWays = goesBothWays;
  }

  abstract boolean covers(Case it);

  record Case(Query query, Filter.Use use, Stored stored) {
    Filter.Leaf leaf() {
      return use.leaf();
    }

    int id() {
      return leaf().column().fieldId();
    }

    Stream<PartitionField> fields() {
      return query.history.table.specs().get(stored.file().specId()).getFieldsBySourceId(id()).stream();
    }

    boolean isPartitionedByIdentity() {
      return fields().anyMatch(field -> field.transform().isIdentity());
    }

    Stream<String> transforms() {
      return Stream.concat(Stream.of(leaf().transform()), fields().map(PartitionField::transform))
          .map(Object::toString);
    }

    /** The file's own, or for a partitioned column all that may be in its manifest's summary. */
    Stream<Object> values() {
      Stream<Stored> files =
          fields().findAny().isEmpty()
              ? Stream.of(stored)
              : query.history.files.values().stream().filter(each -> each.file().specId() == stored.file().specId());
      return files.flatMap(each -> each.column(id())).filter(Objects::nonNull);
    }

    /** As far as its metrics tell. */
    boolean mayHaveNullOrNaN() {
      ContentFile<?> file = stored.file();
      boolean hasNoNull = file.nullValueCounts() != null && Objects.equals(file.nullValueCounts().get(id()), 0L);
      boolean hasNoNaN = file.nanValueCounts() != null && Objects.equals(file.nanValueCounts().get(id()), 0L);
      return Values.isReal(leaf().column().type())
          ? !(hasNoNull && hasNoNaN)
          : !hasNoNull && FileMaker.isNullable(query.schema, leaf().column());
    }
  }

  private static boolean isNegativeUuid(Object value) {
    return ((UUID) value).getMostSignificantBits() < 0;
  }

  /** Within the widest truncation of where an int or a long wraps. */
  private static boolean isNearWrapping(Object value) {
    long number = ((Number) value).longValue();
    return LongStream.of(Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE)
        .anyMatch(end -> number - end >= -10 && number - end <= 10);
  }

  /** Why Serac may give a data file equality deletes whose bounds Java finds apart from its own. Or null. */
  static String forKeys(Stored delete, Stored data) {
    for (int id : Objects.requireNonNullElse(delete.file().equalityFieldIds(), List.<Integer>of())) {
      List<Object> values = Stream.concat(delete.column(id), data.column(id)).filter(Objects::nonNull).toList();
      if (values.stream().anyMatch(value -> value instanceof UUID && isNegativeUuid(value))) {
        return UUID_ORDER.name();
      }
      if (delete.column(id).anyMatch(Values::isZero) && data.column(id).anyMatch(Values::isZero)) {
        return SIGNED_ZERO.name();
      }
      if ((mayHaveNaN(delete, id) && mayHaveNaN(data, id)) || hasNaNBound(delete, id) || hasNaNBound(data, id)) {
        return "NAN_KEY";
      }
    }
    return null;
  }

  /** A writer that counts no NaNs lets them into the bounds. */
  private static boolean hasNaNBound(Stored stored, int id) {
    var counts = stored.file().nanValueCounts();
    return stored.column(id).anyMatch(Values::isNaN) && (counts == null || !counts.containsKey(id));
  }

  private static boolean mayHaveNaN(Stored stored, int id) {
    var counts = stored.file().nanValueCounts();
    return stored.column(id).anyMatch(value -> value instanceof Float || value instanceof Double)
        && (counts == null || !Objects.equals(counts.get(id), 0L));
  }
}
