#include "cli/confine.h"

#include <sys/prctl.h>
#include <sys/resource.h>

/*
 * The limit is inherited by the PostgreSQL of `serac dev`, but does not stop a dump into a pipe. Being
 * undumpable does, and also keeps the user's other programs from our memory and environment.
 */
bool confine_process(struct error *err)
{
    return (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_DUMPABLE, 0L) == 0 &&
            prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0) ||
           fail(err, ERR_INTERNAL, "Cannot give up core dumps and new privileges: %m");
}
