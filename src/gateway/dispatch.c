#include "gateway/dispatch.h"

#include "base/text.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/exchange.h"
#include "gateway/keys.h"
#include "gateway/threads.h"

/* More requests of one run wait at its control socket. */
enum { MAX_REQUESTS = 128, MAX_MESSAGE = 2 * HTTP_MAX_HEAD };

struct control_request {
    struct permit *permit;
    struct fd_map fds;
};

static void hang_up(struct fd_map *fds)
{
    while (fds->count)
        control_hang_up(&fds->here[--fds->count]);
}

void dispatch_request(struct permit *permit, struct fd_map *fds)
{
    AUTO_JSON *message = control_hear(fds->here[0], MAX_MESSAGE, permit->link);
    const char *ask = json_text_at(message, "ask");
    int conversation = fds->here[0];
    if (text_equal(ask, "send") && fds->count == 2)
        exchange_serve(permit, message, conversation, fds->here[1]);
    else if (text_equal(ask, "credentials"))
        permit_answer(permit, conversation, keys_hand_out(permit, message));
    else if (text_equal(ask, "presign"))
        permit_answer(permit, conversation, admission_of_url(permit, message, conversation));
    else if (!fd_has_no_reader(conversation)) /* a command that was killed is not refused */
        permit_answer(
            permit, conversation,
            control_refusal(text_copy("the message is malformed, or over the limit of 128 KiB.")));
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
