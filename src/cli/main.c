#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "api/route.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/confine.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Serac, an Apache Iceberg REST catalog.\n"
    "\n"
    "  serac dev [--data-dir DIR] [--port 8181]  private PostgreSQL, local files, no sign-in\n"
    "  serac serve [--config FILE]               migrates the database, then serves\n"
    "  serac check [--config FILE]               tries the settings, the database, issuers and warehouses\n"
    "  serac ready [--config FILE]               succeeds if the replica on this machine is ready\n"
    "  serac routes                              lists the routes and their access rules\n"
    "  serac --help, serac --version\n";

static bool print_help(struct arena *arena UNUSED, const struct options *options UNUSED,
                       struct error *err UNUSED)
{
    printf("%s\nSettings, from FILE or as SERAC_<NAME> in the environment:\n", usage);
    settings_print_help(stdout);
    return true;
}

static bool print_version(struct arena *arena UNUSED, const struct options *options UNUSED,
                          struct error *err UNUSED)
{
    puts("serac " SERAC_VERSION);
    return true;
}

static bool print_routes(struct arena *arena UNUSED, const struct options *options UNUSED,
                         struct error *err UNUSED)
{
    routes_print(stdout);
    return true;
}

static const struct command {
    const char *name;
    const char *options; /* the letters of those that it takes */
    bool (*run)(struct arena *arena, const struct options *options, struct error *err);
} commands[] = {
    {"dev", "dp", command_dev},    {"serve", "c", command_serve}, {"check", "c", command_check},
    {"ready", "c", command_ready}, {"routes", "", print_routes},  {"--version", "", print_version},
    {"--help", "", print_help},    {"-h", "", print_help},        {"help", "", print_help},
};

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static bool parse(int count, char **words, const struct command **command, struct options *options,
                  struct error *err)
{
    static const struct option known[] = {{"config", required_argument, NULL, 'c'},
                                          {"data-dir", required_argument, NULL, 'd'},
                                          {"port", required_argument, NULL, 'p'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    int letter;

    *command = command_named(words[0]);
    if (!*command)
        return count ? fail(err, ERR_BAD_REQUEST, "Unknown command '%s'", words[0])
                     : fail(err, ERR_BAD_REQUEST, "Name a command");
    for (int at = 1; (letter = getopt_long(count, words, "+:h", known, NULL)) != -1; at = optind) {
        if (letter == 'h')
            return (*command = command_named("help"));
        if (letter == ':')
            return fail(err, ERR_BAD_REQUEST, "%s needs a value", words[at]);
        if (!strchr((*command)->options, letter))
            return fail(err, ERR_BAD_REQUEST, "%s has no option %.*s", words[0], (int)strcspn(words[at], "="),
                        words[at]);
        if (letter == 'p' && !text_to_int64(optarg, 0, UINT16_MAX, &options->port))
            return fail(err, ERR_BAD_REQUEST, "--port must be a number up to 65535");
        if (letter != 'p')
            *(letter == 'c' ? &options->config : &options->data_dir) = optarg;
    }
    return optind == count || fail(err, ERR_BAD_REQUEST, "Unexpected argument '%s'", words[optind]);
}

int main(int argc, char **argv)
{
    ARENA_AUTO *arena = arena_new();
    struct options options = {.port = 8181};
    const struct command *command;
    struct error err = {0};

    signal(SIGPIPE, SIG_IGN);
    if (!parse(argc - 1, argv + 1, &command, &options, &err)) {
        fprintf(stderr, "serac: %s\n\n%s", err.message, usage);
        return EXIT_USAGE;
    }
    if (confine_process(&err) && command->run(arena, &options, &err))
        return EXIT_SUCCESS;
    fflush(stdout);
    fprintf(stderr, "serac: %s%s%s\n", err.message, *err.detail ? ": " : "", err.detail);
    return EXIT_FAILURE;
}
