#include "catalog/queue.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "base/lock.h"
#include "base/memory.h"

struct waiter {
    struct waiter *prev, *next;
    struct queues *queues;
    struct queue *queue;
    pthread_cond_t is_first;
};

/* Exists only while it has waiters. The first has its turn. */
struct queue {
    UT_hash_handle hh;
    struct waiter *waiters;
    char name[];
};

struct queues {
    pthread_mutex_t mutex;
    struct queue *by_name;
};

struct queues *queues_new(void)
{
    struct queues *queues = memory_zeroed(sizeof *queues);

    pthread_mutex_init(&queues->mutex, NULL);
    return queues;
}

void queues_free(struct queues *queues)
{
    pthread_mutex_destroy(&queues->mutex);
    free(queues);
}

static void leave(void *leaving)
{
    struct waiter *waiter = leaving;
    struct queue *queue = waiter->queue;

    LOCKED(&waiter->queues->mutex);
    DL_DELETE(queue->waiters, waiter);
    pthread_cond_destroy(&waiter->is_first);
    if (queue->waiters) {
        pthread_cond_signal(&queue->waiters->is_first);
        return;
    }
    HASH_DEL(waiter->queues->by_name, queue);
    free(queue);
}

static bool enter(struct queues *queues, struct arena *holder, const char *name, struct deadline deadline)
{
    struct waiter *waiter = arena_alloc(holder, sizeof *waiter);
    size_t length = strlen(name);
    struct queue *queue;

    LOCKED(&queues->mutex);
    HASH_FIND(hh, queues->by_name, name, length, queue);
    if (!queue) {
        queue = memory_zeroed(sizeof *queue + length + 1);
        memcpy(queue->name, name, length + 1);
        HASH_ADD_KEYPTR(hh, queues->by_name, queue->name, length, queue);
    }
    waiter->queues = queues;
    waiter->queue = queue;
    pthread_cond_init(&waiter->is_first, NULL);
    DL_APPEND(queue->waiters, waiter);
    arena_defer(holder, leave, waiter);
    while (queue->waiters != waiter && deadline_wait(deadline, &waiter->is_first, &queues->mutex))
        continue;
    return queue->waiters == waiter;
}

bool queues_enter(struct queues *queues, struct arena *holder, struct strings names, struct deadline deadline,
                  struct error *err)
{
    strings_sort(names);
    for (size_t i = 0; i < names.count; i++)
        if (!enter(queues, holder, names.items[i], deadline))
            return fail(err, ERR_OVERLOADED, "Timed out behind other commits to the same table");
    return true;
}

bool queues_are_idle(struct queues *queues, const char *name)
{
    struct queue *queue;

    LOCKED(&queues->mutex);
    HASH_FIND_STR(queues->by_name, name, queue);
    return !queue;
}
