/* A question to the person at the client, during a tool call.
 *
 * With a handshake, the server sends a request of its own, and the answer is a response with its
 * id in the same session.
 *
 * The stateless revision has no such requests. There the call is answered with "input_required",
 * and is then PARKED: it belongs to no exchange, while its tool goes on waiting. The client repeats
 * the call with the answer and the state that it was given. The repeat never reaches the tool, but
 * lends its exchange to the parked call. If the tool has ended meanwhile, it gets that result.
 *
 * Both the id and the state are random, and good once. */
#include "base/clock.h"
#include "base/text.h"
#include "mcp/internal.h"

#define INPUT_KEY "confirmation"
/* Longer than a tool waits for an answer, so that a late client still learns what came of it. */
enum { PARKED_MS = 30 * 60000 };

bool mcp_call_can_ask(const struct mcp_call *call)
{
    if (!call->revision->has_elicitation)
        return false;
    if (call->revision->stateless)
        return mcp_declares_elicitation(mcp_call_declared_capabilities(call));
    /* An answer could not find its way back to an anonymous session. */
    const struct mcp_session *session = call->exchange->session;
    return session->can_be_asked && session->id && call->exchange->sink.send;
}

static void on_parked_too_long(int fd, short what, void *call)
{
    mcp_call_cancel(call);
}

static void renew_ticket(struct mcp_question *question)
{
    free(question->ticket);
    question->ticket = text_random_id();
    question->is_delivered = true;
}

static void park(struct mcp_call *call)
{
    struct mcp_question *question = &call->question;
    renew_ticket(question);
    free(question->session_id);
    question->session_id = text_copy(mcp_session_id(call->exchange->session));
    question->expiry = clock_timer(call->server->base, on_parked_too_long, call);
    clock_arm(question->expiry, PARKED_MS);
    mcp_call_park(call, json_pack("{s{sO} ss}", "inputRequests", INPUT_KEY, question->form,
                                  "requestState", question->ticket));
}

bool mcp_call_ask(struct mcp_call *call, const char *message, json_t *choices,
                  mcp_answer_fn *answered, void *arg)
{
    struct mcp_question *question = &call->question;
    if (!mcp_call_can_ask(call))
        return false;
    question->form = mcp_question_form(message, choices);
    question->choices = json_incref(choices);
    mcp_tasks_mark(call, json_object_get(question->form, "params"));
    question->answered = answered;
    question->arg = arg;
    if (call->revision->stateless) {
        /* A parked call puts it when the client is back. */
        if (call->exchange)
            park(call);
        return true;
    }
    renew_ticket(question);
    AUTO_JSON *request = json_pack("{ss ss}", "jsonrpc", "2.0", "id", question->ticket);
    json_object_update(request, question->form);
    if (!mcp_call_send(call, request, true))
        mcp_question_close(question);
    return question->form != NULL;
}

void mcp_question_answer(struct mcp_call *call, const json_t *result)
{
    struct mcp_question *question = &call->question;
    const char *answer = mcp_answer_in(result, question->choices);
    mcp_question_close(question);
    question->answered(question->arg, answer);
}

void mcp_question_take_response(const struct mcp_session *session, const json_t *response)
{
    struct mcp_call *call;
    TAILQ_FOREACH (call, &session->calls, link)
        if (call->question.form && text_equal(call->question.ticket, json_text_at(response, "id")))
            break;
    if (call)
        mcp_question_answer(
            call, json_object_get(response, "error") ? NULL : json_object_get(response, "result"));
}

static bool is_repeat_of(const struct mcp_call *repeat, const struct mcp_call *parked)
{
    const json_t *a = repeat->params, *b = parked->params;
    return repeat->revision->stateless &&
           text_equal(json_text_at(a, "requestState"), parked->question.ticket) &&
           text_equal(mcp_session_id(repeat->exchange->session), parked->question.session_id) &&
           json_equal(json_object_get(a, "name"), json_object_get(b, "name")) &&
           json_equal(json_object_get(a, "arguments"), json_object_get(b, "arguments"));
}

void mcp_question_resume(struct mcp_call *repeat)
{
    struct mcp_call *call = TAILQ_FIRST(&repeat->server->parked);
    while (call && !is_repeat_of(repeat, call))
        call = TAILQ_NEXT(call, link);
    if (!call) {
        mcp_call_error(repeat, MCP_INVALID_PARAMS, NULL,
                       "This requestState is not for this call, has been used or has expired. "
                       "Nothing was run.");
        return;
    }
    struct mcp_question *question = &call->question;
    AUTO_JSON *answer =
        json_incref(json_object_get(json_object_get(repeat->params, "inputResponses"), INPUT_KEY));
    clock_release(&question->expiry);
    if (!mcp_call_unpark(call, repeat) || !question->form)
        return;
    /* The answer may be to a question that has been withdrawn, and another have taken its place. */
    if (question->is_delivered && json_is_object(answer))
        mcp_question_answer(call, answer);
    else
        park(call);
}
