#include "approval/plans.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_PLANS = 20, LIFE_MS = 3600000 };

struct plans {
    TAILQ_HEAD(, plan) all; /* the oldest first */
    size_t count;
};

struct plans *plans_new(void)
{
    struct plans *plans = mem_alloc(sizeof *plans);
    TAILQ_INIT(&plans->all);
    return plans;
}

static struct plan *take_out(struct plans *plans, struct plan *plan)
{
    TAILQ_REMOVE(&plans->all, plan, link);
    plans->count--;
    return plan;
}

/* Those that are too old go in any case. */
static void keep_only_last(struct plans *plans, size_t max)
{
    for (struct plan *plan = TAILQ_FIRST(&plans->all), *next; plan; plan = next) {
        next = TAILQ_NEXT(plan, link);
        if (plans->count > max || clock_ms() - plan->made_ms >= LIFE_MS)
            plan_free(take_out(plans, plan));
    }
}

void plans_keep(struct plans *plans, struct plan *plan)
{
    keep_only_last(plans, MAX_PLANS - 1);
    plan->made_ms = clock_ms();
    TAILQ_INSERT_TAIL(&plans->all, plan, link);
    plans->count++;
}

struct plan *plans_take(struct plans *plans, const char *id)
{
    keep_only_last(plans, MAX_PLANS);
    struct plan *plan;
    TAILQ_FOREACH (plan, &plans->all, link)
        if (text_equal(plan->id, id))
            return take_out(plans, plan);
    return NULL;
}

void plans_free(struct plans *plans)
{
    keep_only_last(plans, 0);
    free(plans);
}
