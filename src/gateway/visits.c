#include "gateway/visits.h"

#include "base/text.h"
#include "gateway/door.h"
#include "gateway/exchange.h"
#include "gateway/seal.h"
#include "gateway/threads.h"

/* More visits of one run wait at its door. */
enum { MAX_VISITS = 128, MAX_ORDER = 2 * HTTP_MAX_HEAD };

struct visit {
    struct pass *pass;
    struct fd_map fds;
};

static json_t *answer(struct pass *pass, const json_t *order)
{
    const char *ask = json_text_at(order, "ask");
    if (pass->is_sealed && text_equal(ask, "credentials"))
        return seal_hand_out(pass, order);
    if (pass->is_sealed && text_equal(ask, "presign"))
        return seal_presign(pass, order);
    return seal_refusal(text_copy("the order is malformed, or over the limit of 128 KiB."));
}

static void hang_up(struct fd_map *fds)
{
    while (fds->count)
        door_hang_up(&fds->here[--fds->count]);
}

void visits_serve_one(struct pass *pass, struct fd_map *fds)
{
    AUTO_JSON *order = door_hear(fds->here[0], MAX_ORDER, pass->link);
    if (text_equal(json_text_at(order, "ask"), "send") && fds->count == 2)
        exchange_serve(pass, order, fds->here[0], fds->here[1]);
    else
        door_say(fds->here[0], answer(pass, order), pass->link);
    hang_up(fds);
}

static void serve_visit(void *arg)
{
    AUTO_FREE struct visit *visit = arg;
    visits_serve_one(visit->pass, &visit->fds);
}

void visits_serve(struct pass *pass, int door)
{
    struct threads *threads = threads_new(MAX_VISITS);
    struct fd_map fds = {0};
    while (wait_for(door, POLLIN, (struct wait_limit){WAIT_FOR_EVER, pass->link}) == WAIT_READY &&
           door_receive(door, &fds)) {
        struct visit *visit = mem_alloc(sizeof *visit);
        *visit = (struct visit){pass, fds};
        if (!fds.count || fds.count > 2) {
            hang_up(&fds);
            free(visit);
        } else if (!threads_start(threads, serve_visit, visit)) {
            serve_visit(visit); /* at the system's limit, the run's requests take turns */
        }
        fds.count = 0;
    }
    threads_finish(threads);
}
