#include "storage/file_root.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/location.h"

struct root {
    const char *name;
    const char *real; /* the same, if it is missing */
};

static struct root resolve(struct arena *arena, const char *name)
{
    char path[PATH_MAX];

    return (struct root){
        name, realpath(name + strlen("file://"), path) ? arena_printf(arena, "file://%s", path) : name};
}

static bool renames(struct arena *arena, struct root outer, struct root inner)
{
    return location_contains(outer.real, inner.real) &&
           !text_equal(inner.name, arena_printf(arena, "%s%s", outer.name, inner.real + strlen(outer.real)));
}

bool file_root_check(struct strings roots, const char *root, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct root checked = resolve(arena, root);

    for (size_t i = 0; !text_equal(checked.real, root) && i < roots.count; i++) {
        struct root other = resolve(arena, roots.items[i]);

        if (renames(arena, other, checked) || renames(arena, checked, other))
            return fail(
                err, ERR_BAD_REQUEST,
                "Through a symbolic link, %s has files that are also in %s; keep one of them in file_roots",
                root, other.name);
    }
    return true;
}
