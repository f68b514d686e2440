#include "gateway/dispatch.h"

#include "base/text.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/exchange.h"
#include "gateway/keys.h"

enum { MAX_MESSAGE = 2 * HTTP_MAX_HEAD };

void dispatch_request(void *arg, struct fd_map *fds)
{
    struct permit *permit = arg;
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
}
