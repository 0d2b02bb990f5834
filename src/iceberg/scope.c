/* Finding columns by name, in any letter case if the scan asks for that. */
#include <stdlib.h>
#include <string.h>
#include <unicase.h>

#include "base/digest.h"
#include "base/memory.h"
#include "iceberg/filter.h"

/* Continues a name's digest, level by level: spelt out, nested names could take far more than the schema. */
static struct digest fold_more(struct digest digest, const char *name)
{
    for (const char *end; name; name = *end ? end + 1 : NULL) {
        size_t length;

        end = strchrnul(name, '.');

        uint8_t *folded = memory_require(
            u8_tolower((const uint8_t *)name, (size_t)(end - name), NULL, NULL, NULL, &length));
        digest = digest_hmac(digest_bytes(&digest), (struct bytes){(const char *)folded, length});
        free(folded);
    }
    return digest;
}

/* A name that several columns share stands for none of them. */
static struct map *fold_names(struct arena *arena, const struct schema *schema)
{
    struct map *by_name = map_new(arena);
    struct map *digests = map_new(arena);

    for (struct column *column = schema->columns; column; column = column->next) {
        const struct digest *above = column->parent ? map_get_id(digests, column->parent->id) : NULL;
        struct digest *digest = arena_alloc(arena, sizeof *digest);

        *digest = fold_more(above ? *above : *digest, column->name);
        map_put_id(digests, column->id, digest);
        if (map_put(by_name, digest_bytes(digest), column))
            map_put(by_name, digest_bytes(digest), by_name);
    }
    return by_name;
}

static const struct column *find_in(struct scope *scope, size_t which, const char *name)
{
    const struct schema *schema = which ? scope->other : scope->schema;
    const struct column *exact = schema ? schema_column_named(schema, name) : NULL;

    if (exact || !schema || scope->is_case_sensitive)
        return exact;
    if (!scope->folded_names[which])
        scope->folded_names[which] = fold_names(scope->arena, schema);

    struct digest digest = fold_more((struct digest){{0}}, name);
    const void *found = map_get(scope->folded_names[which], digest_bytes(&digest));
    return found == scope->folded_names[which] ? NULL : found;
}

/* A constant means the same for an int and a long, but not for a float and a double. */
const struct column *scope_find(struct scope *scope, const char *name, bool *is_ambiguous)
{
    const struct column *first = find_in(scope, 0, name);
    const struct column *second = find_in(scope, 1, name);

    *is_ambiguous = first && second &&
                    (first->id != second->id ||
                     (first->kind != second->kind && first->kind != TYPE_INT && first->kind != TYPE_LONG));
    return first ?: second;
}

const struct column *scope_find_other(struct scope *scope, const char *name)
{
    return find_in(scope, 1, name);
}
