#include "catalog/plan_slots.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

struct plan_slots {
    struct admission *working;
    struct admission *working_or_waiting;
};

struct plan_slots *plan_slots_new(const struct settings *settings)
{
    struct plan_slots *slots = memory_zeroed(sizeof *slots);
    /* A request that waits here holds its place among those in progress. */
    int64_t places = MAX(MIN(settings->max_requests, settings->max_connections) / 4, 1);

    *slots = (struct plan_slots){admission_new(settings->max_plans), admission_new(places)};
    return slots;
}

void plan_slots_free(struct plan_slots *slots)
{
    admission_free(slots->working_or_waiting);
    admission_free(slots->working);
    free(slots);
}

bool plan_slot_take(struct call *call, const struct place *place, struct arena *holder, struct error *err)
{
    const struct plan_slots *slots = call->catalog->plan_slots;
    struct deadline patience = deadline_in_ms(deadline_left_ms(call->deadline) / 2);

    return (admission_enter_by(slots->working_or_waiting, holder, place->warehouse_id, deadline_in_ms(0),
                               err) &&
            admission_enter_by(slots->working, holder, place->warehouse_id, patience, err)) ||
           fail_within(err, "Cannot read the table's manifests now");
}
