/* Single values of primitive types. Types that promote to one another have the same form. */
#pragma once

#include "iceberg/type.h"

enum value_form {
    VALUE_NULL,
    VALUE_INTEGER, /* also booleans, times and unscaled decimals */
    VALUE_REAL,
    VALUE_BYTES,
};

struct value {
    enum value_form form;
    union {
        __int128 integer;
        double real;
        struct bytes bytes; /* borrowed */
    };
};

#define INTEGER_VALUE(number) ((struct value){VALUE_INTEGER, .integer = (number)})
#define REAL_VALUE(number) ((struct value){VALUE_REAL, .real = (number)})
#define BYTES_VALUE(data) ((struct value){VALUE_BYTES, .bytes = (data)})

/* VALUE_NULL for a type whose values have no order. */
enum value_form value_form_of(enum type_kind kind);

/* How many of a time or timestamp's units make a second; 0 for other types. */
int64_t value_units_per_second(enum type_kind kind);

/* Rounds down. */
int64_t value_floor_divide(__int128 dividend, int64_t divisor);

/* From the format's binary form, perhaps of a type that has since been promoted. Null if it cannot be one. */
struct value value_from_bound(enum type_kind kind, struct bytes bound);

/* Of two values in one form. As in Java, -0 is below 0, and NaN is above everything. */
int value_compare(struct value a, struct value b);

/* As value_compare(a, b) <= 0, but the zeros are equal, as they are to engines. */
bool value_at_most(struct value a, struct value b);

bool value_is_nan(struct value value);

/* In the format's JSON single-value form. A string must be UTF-8. */
void value_add_json(struct buffer *out, const struct type *type, struct value value);
void value_add_hex(struct buffer *out, struct bytes bytes);

enum literal_fit {
    LITERAL_EXACT,
    LITERAL_OUT_OF_RANGE, /* the value is right, but no value of the type reaches it */
    LITERAL_DOUBTFUL,     /* engines would round or read it differently */
    LITERAL_INVALID,
};

/* A filter's constant, as a value of the type. Bytes live in the arena or in the JSON. */
enum literal_fit value_from_literal(struct arena *arena, const struct type *type, const json_t *json,
                                    struct value *value);
