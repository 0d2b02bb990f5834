#include "store/batch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/lock.h"
#include "base/memory.h"

#define MAX_MEMBERS 128
#define MAX_PARAMETERS 3

/* A batch fills while another is under way, but no longer than this: that one may be stuck, or far away. */
#define PATIENCE_MS 1

/* With this many under way it waits until it is full, so that changes still find a connection. */
#define MOST_UNDER_WAY 4

/* Its first member sends it. */
struct batch {
    struct arena *arena; /* holds the batch */
    atomic_uint references;
    const char *values[MAX_PARAMETERS][MAX_MEMBERS];
    size_t count;

    pthread_mutex_t mutex;
    pthread_cond_t ended;
    bool has_ended;
    struct rows rows; /* none after a failure */
};

struct batcher {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct batch *filling;
    size_t under_way;
};

struct batcher *batcher_new(void)
{
    struct batcher *batcher = memory_zeroed(sizeof *batcher);

    pthread_mutex_init(&batcher->mutex, NULL);
    pthread_cond_init(&batcher->changed, NULL);
    return batcher;
}

void batcher_free(struct batcher *batcher)
{
    pthread_cond_destroy(&batcher->changed);
    pthread_mutex_destroy(&batcher->mutex);
    free(batcher);
}

static struct batch *batch_new(void)
{
    struct arena *arena = arena_new();
    struct batch *batch = arena_alloc(arena, sizeof *batch);

    batch->arena = arena;
    pthread_mutex_init(&batch->mutex, NULL);
    pthread_cond_init(&batch->ended, NULL);
    return batch;
}

static void batch_release(void *held)
{
    struct batch *batch = held;

    if (atomic_fetch_sub(&batch->references, 1) > 1)
        return;
    pthread_cond_destroy(&batch->ended);
    pthread_mutex_destroy(&batch->mutex);
    arena_free(batch->arena);
}

/* With the batcher locked. Afterwards the batch takes no more members. */
static void let_fill(struct batcher *batcher, struct batch *batch, struct deadline deadline)
{
    struct deadline patience = deadline_in_ms(PATIENCE_MS);

    while (batcher->filling == batch && batcher->under_way) {
        struct deadline until = batcher->under_way < MOST_UNDER_WAY ? patience : deadline;

        if (deadline_passed(until))
            break;
        deadline_wait(until, &batcher->changed, &batcher->mutex);
    }
    if (batcher->filling == batch)
        batcher->filling = NULL;
    batcher->under_way++;
}

/* NULL if nothing is under way: the caller goes alone. A first member returns when it may send. */
static struct batch *join(struct batcher *batcher, struct db db, struct strings parameters, size_t *index)
{
    LOCKED(&batcher->mutex);
    if (!batcher->under_way && !batcher->filling) {
        batcher->under_way++;
        return NULL;
    }
    if (!batcher->filling)
        batcher->filling = batch_new();

    struct batch *batch = batcher->filling;
    *index = batch->count++;
    batch->references++;
    arena_defer(db.arena, batch_release, batch);
    for (size_t i = 0; i < parameters.count; i++)
        batch->values[i][*index] = arena_strdup(batch->arena, parameters.items[i]);

    if (batch->count == MAX_MEMBERS) {
        batcher->filling = NULL;
        pthread_cond_broadcast(&batcher->changed);
    }
    if (*index == 0)
        let_fill(batcher, batch, db.deadline);
    return batch;
}

static void note_answer(struct batcher *batcher)
{
    LOCKED(&batcher->mutex);
    batcher->under_way--;
    pthread_cond_broadcast(&batcher->changed);
}

static void end_batch(struct batch *batch, struct rows rows)
{
    {
        LOCKED(&batch->mutex);
        batch->rows = rows;
        batch->has_ended = true;
    }
    pthread_cond_broadcast(&batch->ended);
}

static bool send_batch(struct batcher *batcher, struct batch *batch, struct db db,
                       struct statement *statement, size_t parameter_count, struct error *err)
{
    const char *arrays[MAX_PARAMETERS];
    struct rows rows = {0};

    db.arena = batch->arena;
    for (size_t i = 0; i < parameter_count; i++)
        arrays[i] = db_array(db, (struct strings){batch->values[i], batch->count});

    bool answered = db_query(db, statement, (struct strings){arrays, parameter_count}, &rows, err);
    assert(!answered || rows.count == batch->count);
    end_batch(batch, answered ? rows : (struct rows){0});
    note_answer(batcher);
    return answered;
}

static bool await_rows(struct batch *batch, struct deadline deadline)
{
    LOCKED(&batch->mutex);
    while (!batch->has_ended && deadline_wait(deadline, &batch->ended, &batch->mutex))
        continue;
    return batch->has_ended && batch->rows.count;
}

static bool query_alone(struct db db, struct statement *statement, struct strings parameters, struct row *row,
                        struct error *err)
{
    const char *arrays[MAX_PARAMETERS];

    for (size_t i = 0; i < parameters.count; i++)
        arrays[i] = db_array(db, (struct strings){&parameters.items[i], 1});
    *row = (struct row){0};
    return db_query(db, statement, (struct strings){arrays, parameters.count}, &row->rows, err);
}

bool batcher_query(struct batcher *batcher, struct db db, struct statement *statement,
                   struct strings parameters, struct row *row, struct error *err)
{
    size_t index;

    assert(parameters.count <= MAX_PARAMETERS);
    struct batch *batch = join(batcher, db, parameters, &index);
    if (!batch) {
        bool answered = query_alone(db, statement, parameters, row, err);

        note_answer(batcher);
        return answered;
    }
    if (index == 0 && !send_batch(batcher, batch, db, statement, parameters.count, err))
        return false;

    /* The sender's failure may be its own, such as its deadline. */
    if (!await_rows(batch, db.deadline))
        return query_alone(db, statement, parameters, row, err);
    *row = rows_at(batch->rows, index);
    return true;
}
