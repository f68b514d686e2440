#include "gateway/conversation.h"

#include <limits.h>

#include "base/text.h"
#include "gateway/admission.h"
#include "gateway/control.h"
#include "gateway/exchange.h"
#include "gateway/keys.h"

enum { MAX_MESSAGE = 2 * HTTP_MAX_HEAD };

static int milliseconds(const json_t *message, const char *key)
{
    double ms = json_number_value(json_object_get(message, key)) * 1000;
    return ms >= 1 && ms < INT_MAX ? (int)ms : WAIT_FOR_EVER;
}

static json_t *accept_and_send(struct request *request)
{
    const json_t *message = request->message;
    struct downstream *client = request->client;
    if (!url_parse(json_text_or_empty(message, "origin"), &request->url) || request->url.user_info)
        return control_refusal(text_copy("the endpoint is no plain http or https URL."));
    control_say(request->conversation, json_pack("{ss}", "outcome", "accepted"), client->cancel);
    enum http_parse result = HTTP_INCOMPLETE;
    while (result == HTTP_INCOMPLETE && downstream_read(client, WAIT_FOR_EVER))
        result = http_head_take_request(&client->input, &request->head);
    json_t *ended = exchange_check_head(result);
    return ended ? ended
                 : exchange_run(request, (struct exchange_options){
                                             milliseconds(message, "connect_timeout"),
                                             milliseconds(message, "read_timeout"),
                                             json_text_or_empty(message, "ca_file"),
                                         });
}

static void send_request(struct permit *permit, const json_t *message, const struct fd_map *fds)
{
    struct downstream client = {fds->here[1], permit->link};
    struct request request = REQUEST_OF(permit, message, fds->here[0]);
    request.client = &client;
    json_t *outcome = accept_and_send(&request);
    bool is_cut_off = json_is_true(json_object_get(outcome, "is_cut_off"));
    permit_answer(permit, request.conversation, outcome);
    /* A client that is still sending reads the response only when it is done. */
    while (is_cut_off && downstream_read(&client, WAIT_FOR_EVER))
        buf_truncate(&client.input, 0);
    request_free(&request);
    downstream_free(&client);
}

void conversation_serve(void *arg, struct fd_map *fds)
{
    struct permit *permit = arg;
    int conversation = fds->here[0];
    AUTO_JSON *message = control_hear(conversation, MAX_MESSAGE, permit->link);
    const char *ask = json_text_at(message, "ask");
    if (text_equal(ask, "send") && fds->count == 2)
        send_request(permit, message, fds);
    else if (text_equal(ask, "credentials"))
        permit_answer(permit, conversation, keys_hand_out(permit, message));
    else if (text_equal(ask, "presign"))
        permit_answer(permit, conversation,
                      admission_of_url(&REQUEST_OF(permit, message, conversation)));
    else if (!fd_has_no_reader(conversation)) /* a command that was killed is not refused */
        permit_answer(
            permit, conversation,
            control_refusal(text_copy("the message is malformed, or over the limit of 128 KiB.")));
}
