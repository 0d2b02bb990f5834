#include <stdlib.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/location.h"
#include "base/log.h"
#include "catalog/find.h"
#include "catalog/warehouse_admin.h"
#include "cli/cluster.h"
#include "cli/commands.h"
#include "cli/daemon.h"
#include "cli/data_dir.h"

static void print_welcome(const char *data_dir, unsigned port)
{
    printf(
        "Serac is at http://localhost:%u, with its data in %s. Ctrl-C stops it.\n"
        "Open that address in a browser for the console.\n"
        "\n"
        "PyIceberg:\n"
        "from pyiceberg.catalog import load_catalog\n"
        "catalog = load_catalog(\"serac\", type=\"rest\", uri=\"http://localhost:%u\")\n"
        "\n"
        "Spark 4.1:\n"
        "spark-sql --packages org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0 \\\n"
        "  --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions \\\n"
        "  --conf spark.sql.catalog.serac=org.apache.iceberg.spark.SparkCatalog \\\n"
        "  --conf spark.sql.catalog.serac.type=rest \\\n"
        "  --conf spark.sql.catalog.serac.uri=http://localhost:%u\n"
        "\n",
        port, data_dir, port, port);
    fflush(stdout);
}

struct dev {
    const char *data_dir;
    struct strings roots; /* the warehouse's location, then the temporary directories */
};

/* One that works is left alone: the user may have changed it. */
static bool put_default_warehouse(struct call *call, const struct dev *dev, struct error *err)
{
    struct strings extras = {dev->roots.items + 1, dev->roots.count - 1};
    json_auto_t *definition = json_pack("{s:s, s:o}", "location", dev->roots.items[0], "extra-locations",
                                        json_from_strings(extras));
    struct warehouse_row row;
    struct place place;

    return catalog_find(call, (struct name){.warehouse = "default"}, &place, err) &&
           ((place.warehouse_id && warehouse_open(call, &place, &(struct error){0})) ||
            warehouse_put(call, &place, definition, &row, err));
}

static bool before_setup(const struct daemon *daemon, struct call *call, struct error *err)
{
    const struct dev *dev = daemon->context;

    if (!put_default_warehouse(call, dev, err))
        return fail_within(
            err, "%s",
            err->kind == ERR_CONFLICT
                ? "The data directory or TMPDIR has moved; move it back, or remove the data directory"
                : "Cannot set up the warehouse 'default'");
    return true;
}

static bool after_setup(const struct daemon *daemon, struct call *call UNUSED, struct error *err UNUSED)
{
    print_welcome(((const struct dev *)daemon->context)->data_dir, daemon->listener.port);
    return true;
}

static bool add_root(struct arena *arena, struct strings *roots, const char *path, struct error *err)
{
    const char *real = path ? real_path(arena, path) : NULL;
    const char *root = real ? location_parse(arena, real, err) : NULL;

    if (root && !strings_contain(*roots, root))
        strings_add(arena, roots, root);
    return root || !real;
}

static bool find_roots(struct arena *arena, struct dev *dev, struct error *err)
{
    const char *warehouse = arena_printf(arena, "%s/warehouse", dev->data_dir);

    mkdir(warehouse, 0777);
    return add_root(arena, &dev->roots, warehouse, err) &&
           (dev->roots.count || fail(err, ERR_UNAVAILABLE, "Cannot create %s", warehouse)) &&
           add_root(arena, &dev->roots, "/tmp", err) && add_root(arena, &dev->roots, getenv("TMPDIR"), err);
}

static bool complete_settings(struct arena *arena, const struct dev *dev, struct settings *settings,
                              struct error *err)
{
    const char *key = data_dir_secret_key(arena, dev->data_dir, err);

    if (!key)
        return false;
    strings_add(arena, &settings->secret_key, key);
    for (size_t i = 0; i < dev->roots.count; i++)
        strings_add(arena, &settings->file_roots, dev->roots.items[i]);
    return true;
}

bool command_dev(struct arena *arena, const struct options *options, struct error *err)
{
    CLEANUP(cluster_stop) struct cluster cluster = {0};
    struct settings settings;
    struct dev dev = {0};
    struct daemon daemon = {.settings = &settings,
                            .is_dev = true,
                            .before_setup = before_setup,
                            .after_setup = after_setup,
                            .context = &dev};

    daemon_block_signals();
    if (!settings_load(arena, NULL, &settings, err))
        return false;
    log_use_json(text_equal(settings.log_format, "json"));
    if (!listener_open(arena_printf(arena, "127.0.0.1:%d", (int)options->port), &daemon.listener, err))
        return fail_within(err, "Choose another --port");
    if (!(dev.data_dir = data_dir_open(arena, options->data_dir, err)) ||
        !(daemon.own_data = location_parse(arena, dev.data_dir, err)) || !find_roots(arena, &dev, err) ||
        !complete_settings(arena, &dev, &settings, err) || !cluster_start(arena, dev.data_dir, &cluster, err))
        return false;
    settings.database_url = cluster.url;
    return daemon_run(&daemon, err);
}
