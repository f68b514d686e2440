#include "gateway/dispatch.h"

#include "base/text.h"
#include "gateway/control.h"
#include "gateway/exchange.h"
#include "gateway/seal.h"
#include "gateway/threads.h"

/* More requests of one run wait at its control socket. */
enum { MAX_REQUESTS = 128, MAX_MESSAGE = 2 * HTTP_MAX_HEAD };

struct control_request {
    struct permit *permit;
    struct fd_map fds;
};

static json_t *answer(struct permit *permit, const json_t *message)
{
    const char *ask = json_text_at(message, "ask");
    if (permit->is_sealed && text_equal(ask, "credentials"))
        return seal_hand_out(permit, message);
    if (permit->is_sealed && text_equal(ask, "presign"))
        return seal_presign(permit, message);
    return seal_refusal(text_copy("the message is malformed, or over the limit of 128 KiB."));
}

static void hang_up(struct fd_map *fds)
{
    while (fds->count)
        control_hang_up(&fds->here[--fds->count]);
}

void dispatch_request(struct permit *permit, struct fd_map *fds)
{
    AUTO_JSON *message = control_hear(fds->here[0], MAX_MESSAGE, permit->link);
    if (text_equal(json_text_at(message, "ask"), "send") && fds->count == 2)
        exchange_serve(permit, message, fds->here[0], fds->here[1]);
    else
        control_say(fds->here[0], answer(permit, message), permit->link);
    hang_up(fds);
}

static void serve_request(void *arg)
{
    AUTO_FREE struct control_request *conversation = arg;
    dispatch_request(conversation->permit, &conversation->fds);
}

void dispatch_requests(struct permit *permit, int control)
{
    struct threads *threads = threads_new(MAX_REQUESTS);
    struct fd_map fds = {0};
    while (wait_for(control, POLLIN, (struct wait_limit){WAIT_FOR_EVER, permit->link}) ==
               WAIT_READY &&
           control_receive(control, &fds)) {
        struct control_request *conversation = mem_alloc(sizeof *conversation);
        *conversation = (struct control_request){permit, fds};
        if (!fds.count || fds.count > 2) {
            hang_up(&fds);
            free(conversation);
        } else if (!threads_start(threads, serve_request, conversation)) {
            serve_request(conversation); /* at the system's limit, the run's requests take turns */
        }
        fds.count = 0;
    }
    threads_finish(threads);
}
