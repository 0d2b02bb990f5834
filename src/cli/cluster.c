#include "cli/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <grp.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define START_MS 60000
#define RELEASE_MS 20000

/*
 * PostgreSQL reaches its directory through an inherited descriptor. A socket's path may have only 107 bytes,
 * and when root runs Serac, PostgreSQL's user may not be allowed through the directories above.
 */
struct home {
    struct arena *arena;
    const char *path;
    const char *alias;
    int directory;
    const char *log_path;
    uid_t user;
    gid_t group;
};

static bool choose_user(struct home *home, struct error *err)
{
    struct stat status;

    if (fstat(home->directory, &status))
        return fail(err, ERR_UNAVAILABLE, "Cannot read %s: %m", home->path);
    home->user = status.st_uid;
    home->group = status.st_gid;
    if (home->user != 0)
        return true;

    /* PostgreSQL refuses to run as root. */
    const struct passwd *user = getpwnam("postgres");
    if (!user && !(user = getpwnam("nobody")))
        return fail(err, ERR_UNAVAILABLE, "PostgreSQL cannot run as root, and there is no user postgres");
    home->user = user->pw_uid;
    home->group = user->pw_gid;
    return fchown(home->directory, home->user, home->group) == 0 ||
           fail(err, ERR_UNAVAILABLE, "Cannot give %s to the user %s: %m", home->path, user->pw_name);
}

/* PostgreSQL's processes inherit the lock, so those of a killed run are waited for. */
static bool open_home(struct home *home, struct error *err)
{
    struct deadline deadline = deadline_in_ms(RELEASE_MS);

    if ((mkdir(home->path, 0700) && errno != EEXIST) ||
        (home->directory = open(home->path, O_RDONLY | O_DIRECTORY)) < 0)
        return fail(err, ERR_UNAVAILABLE, "Cannot open %s: %m", home->path);
    home->alias = arena_printf(home->arena, "/proc/self/fd/%d", home->directory);
    while (flock(home->directory, LOCK_EX | LOCK_NB)) {
        if (deadline_passed(deadline))
            return fail(err, ERR_UNAVAILABLE, "An earlier PostgreSQL is still using %s", home->path);
        deadline_back_off(deadline, 100);
    }
    return choose_user(home, err);
}

/* Debian keeps each major version's programs apart, and off the PATH. `version` may be "*". */
static const char *find_program(struct arena *arena, const char *version, const char *name)
{
    const char *newest = NULL;
    glob_t found = {0};

    glob(arena_printf(arena, "/usr/lib/postgresql/%s/bin/%s", version, name), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
            newest = arena_strdup(arena, found.gl_pathv[i]);
    globfree(&found);
    return newest ? newest : name;
}

static pid_t spawn(const struct home *home, const char *const *command)
{
    const char *path = getenv("PATH");
    const char *environment[] = {arena_printf(home->arena, "PATH=%s", path ? path : ""), "LC_ALL=C", NULL};
    pid_t parent = getpid();
    pid_t child = fork();
    sigset_t none;

    if (child)
        return child;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* A session of its own keeps Ctrl-C from it until the requests have drained. */
    int log = open(home->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 && setsid() >= 0 &&
        chdir("/") == 0 &&
        (geteuid() != 0 ||
         (setgroups(0, NULL) == 0 && setgid(home->group) == 0 && setuid(home->user) == 0)) &&
        prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent)
        execvpe(command[0], (char *const *)command, (char *const *)environment);
    dprintf(STDERR_FILENO, "Cannot run %s: %m. Install the postgresql package.\n", command[0]);
    _exit(EXIT_FAILURE);
}

static bool fail_with_log(const struct home *home, const char *what, struct error *err)
{
    const char *log = file_read_text(home->arena, home->log_path, &(struct error){0});

    return fail(err, ERR_UNAVAILABLE, "PostgreSQL %s. %s says:\n%s", what, home->log_path, log ? log : "");
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

/* Under another name first, so that an interrupted run leaves nothing that looks like a cluster. */
static bool create_cluster(const struct home *home, struct error *err)
{
    const char *draft = arena_printf(home->arena, "%s/new", home->alias);
    const char *initdb = find_program(home->arena, "*", "initdb");
    int status = -1;

    nftw(draft, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

    pid_t pid = spawn(home, (const char *[]){initdb, "-D", draft, "--username=serac", "--auth=trust",
                                             "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8", NULL});
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        return fail_with_log(home, "could not create its data", err);

    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigtimedwait(&ended, NULL, &(struct timespec){0});
    return (renameat(home->directory, "new", home->directory, "data") == 0 && fsync(home->directory) == 0) ||
           fail(err, ERR_UNAVAILABLE, "Cannot finish %s/data: %m", home->path);
}

static bool run_server(const struct home *home, struct cluster *cluster, struct error *err)
{
    struct arena *arena = home->arena;
    const char *version = file_read_text(arena, arena_printf(arena, "%s/data/PG_VERSION", home->path), err);
    struct deadline deadline = deadline_in_ms(START_MS);

    if (!version)
        return false;
    cluster->url =
        arena_printf(arena, "host=%s hostaddr='' port=5432 user=serac dbname=postgres", home->alias);
    cluster->pid =
        spawn(home, (const char *[]){find_program(arena, version, "postgres"), "-D",
                                     arena_printf(arena, "%s/data", home->alias), "-k", home->alias, "-h", "",
                                     "-p", "5432", "--shared_buffers=32MB", NULL});
    while (PQping(cluster->url) != PQPING_OK) {
        if (cluster->pid < 0 || waitpid(cluster->pid, NULL, WNOHANG))
            cluster->pid = 0;
        if (!cluster->pid || deadline_passed(deadline))
            return fail_with_log(home, "did not start", err);
        deadline_back_off(deadline, 40);
    }
    return true;
}

bool cluster_start(struct arena *arena, const char *data_dir, struct cluster *cluster, struct error *err)
{
    struct home home = {.arena = arena,
                        .path = arena_printf(arena, "%s/postgres", data_dir),
                        .log_path = arena_printf(arena, "%s/postgres.log", data_dir)};

    return open_home(&home, err) &&
           (faccessat(home.directory, "data", F_OK, 0) == 0 || create_cluster(&home, err)) &&
           run_server(&home, cluster, err);
}

void cluster_stop(struct cluster *cluster)
{
    if (cluster->pid > 0 && kill(cluster->pid, SIGINT) == 0)
        waitpid(cluster->pid, NULL, 0);
    cluster->pid = 0;
}
