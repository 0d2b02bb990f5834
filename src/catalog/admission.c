#include "catalog/admission.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "base/lock.h"
#include "base/memory.h"

/* A warehouse takes three quarters of what the others leave. So there is room even when several hang. */
#define TAKEN_PER_FREE_PLACE 3

/* Long enough for thousands of busy connections to take turns. */
#define MOST_WAIT_MS 1000

/* Exists only while it has requests, in progress or waiting. */
struct share {
    UT_hash_handle hh;
    int64_t references;
    int64_t in_progress;
    char warehouse[];
};

struct entrant {
    struct entrant *prev, *next;
    struct admission *admission;
    struct share *share; /* may be NULL */
    pthread_cond_t turn;
    bool admitted;
};

struct admission {
    pthread_mutex_t mutex;
    int64_t places;
    int64_t in_progress;
    struct share *by_warehouse;
    struct entrant *waiting;
};

struct admission *admission_new(int64_t places)
{
    struct admission *admission = memory_zeroed(sizeof *admission);

    pthread_mutex_init(&admission->mutex, NULL);
    admission->places = places;
    return admission;
}

void admission_free(struct admission *admission)
{
    pthread_mutex_destroy(&admission->mutex);
    free(admission);
}

static struct share *join_share(struct admission *admission, const char *warehouse)
{
    size_t length = strlen(warehouse);
    struct share *share;

    HASH_FIND(hh, admission->by_warehouse, warehouse, length, share);
    if (!share) {
        share = memory_zeroed(sizeof *share + length + 1);
        memcpy(share->warehouse, warehouse, length + 1);
        HASH_ADD_KEYPTR(hh, admission->by_warehouse, share->warehouse, length, share);
    }
    share->references++;
    return share;
}

static bool admit(struct admission *admission, struct entrant *entrant)
{
    int64_t free_places = admission->places - admission->in_progress;
    struct share *share = entrant->share;

    if (free_places <= 0 || (share && share->in_progress >= TAKEN_PER_FREE_PLACE * free_places))
        return false;
    admission->in_progress++;
    if (share)
        share->in_progress++;
    return entrant->admitted = true;
}

/* The place goes to the request that has waited longest, of those that may have it. */
static void free_place(struct admission *admission)
{
    admission->in_progress--;
    for (struct entrant *entrant = admission->waiting; entrant; entrant = entrant->next)
        if (admit(admission, entrant)) {
            DL_DELETE(admission->waiting, entrant);
            pthread_cond_signal(&entrant->turn);
            return;
        }
}

static void leave(void *leaving)
{
    const struct entrant *entrant = leaving;
    struct admission *admission = entrant->admission;
    struct share *share = entrant->share;

    LOCKED(&admission->mutex);
    if (share)
        share->in_progress -= entrant->admitted;
    if (entrant->admitted)
        free_place(admission);
    if (share && --share->references == 0) {
        HASH_DEL(admission->by_warehouse, share);
        free(share);
    }
}

static bool wait_for_turn(struct admission *admission, struct entrant *entrant, struct deadline deadline)
{
    pthread_cond_init(&entrant->turn, NULL);
    DL_APPEND(admission->waiting, entrant);
    while (!entrant->admitted && deadline_wait(deadline, &entrant->turn, &admission->mutex))
        continue;
    if (!entrant->admitted)
        DL_DELETE(admission->waiting, entrant);
    pthread_cond_destroy(&entrant->turn);
    return entrant->admitted;
}

bool admission_enter_by(struct admission *admission, struct arena *holder, const char *warehouse,
                        struct deadline deadline, struct error *err)
{
    struct entrant *entrant = arena_alloc(holder, sizeof *entrant);

    entrant->admission = admission;
    arena_defer(holder, leave, entrant);

    LOCKED(&admission->mutex);
    entrant->share = warehouse ? join_share(admission, warehouse) : NULL;
    return admit(admission, entrant) || wait_for_turn(admission, entrant, deadline) ||
           fail(err, ERR_OVERLOADED, "Too many requests are in progress%s",
                admission->in_progress < admission->places ? " for this warehouse" : "");
}

bool admission_enter(struct admission *admission, struct arena *holder, const char *warehouse,
                     struct error *err)
{
    return admission_enter_by(admission, holder, warehouse, deadline_in_ms(MOST_WAIT_MS), err);
}

void admission_step_aside(struct admission *admission)
{
    LOCKED(&admission->mutex);
    free_place(admission);
}

void admission_step_back(struct admission *admission)
{
    LOCKED(&admission->mutex);
    admission->in_progress++;
}

int64_t admission_in_progress(struct admission *admission)
{
    LOCKED(&admission->mutex);
    return admission->in_progress;
}
