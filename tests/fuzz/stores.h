/* What the targets for stores' replies share. Their input is a script of replies: heads and bodies by turns.
 */
#pragma once

#include "stand_ins.h"
#include "storage/storage.h"

/* Of the real lengths: an error code could hold a key, but no token. */
#define SECRET_KEY "s3cr3t0123456789abcdef0123456789abcdef01"
#define SECRET_TOKEN "s3cr3t0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

struct store {
    const char *root;
    const char *settings; /* JSON */
    const struct settings *server;
    const char *secret; /* that no error or log may have, whatever a reply says; may be NULL */
};

/* Freed with the arena. */
const struct storage *store_open(struct arena *arena, struct store store);

/* Tries each operation on ROOT/t, with the script from its start. True if any succeeded. */
bool store_try_operations(struct arena *arena, struct store store, struct input script);

/* Only one of them: for a store whose first call is to the source of Serac's own credential. */
bool store_try_vending(struct arena *arena, struct store store, struct input script);
