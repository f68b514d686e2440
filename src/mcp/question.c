/* A question by itself: which clients can show one, its form, and what an answer to it means.
 * elicitation.c and tasks.c each bring it to the client in their own way. */
#include "base/clock.h"
#include "base/text.h"
#include "mcp/internal.h"

#define ANSWER_KEY "answer"

bool mcp_declares_elicitation(const json_t *capabilities)
{
    const json_t *modes = json_object_get(capabilities, "elicitation");
    return json_is_object(modes) && (!json_object_size(modes) || json_object_get(modes, "form"));
}

/* It has one required string. Clients draw a boolean as True and False and send "accept" for both,
 * and some accept a form with no required field by themselves. */
json_t *mcp_question_form(const char *message, json_t *choices)
{
    json_t *values = json_array(), *labels = json_array(), *label;
    const char *value;
    json_object_foreach (choices, value, label) {
        json_array_append_new(values, json_string(value));
        json_array_append(labels, label);
    }
    json_t *field = json_pack("{ss ss so so sO}", "type", "string", "title", "Your answer", "enum",
                              values, "enumNames", labels, "default", json_array_get(values, 0));
    return json_pack("{ss s{so s{ss s{so} s[s]}}}", "method", "elicitation/create", "params",
                     "message", json_text(message), "requestedSchema", "type", "object",
                     "properties", ANSWER_KEY, field, "required", ANSWER_KEY);
}

const char *mcp_answer_in(const json_t *result, const json_t *choices)
{
    const char *action = json_text_at(result, "action");
    const char *chosen = json_text_or_empty(json_object_get(result, "content"), ANSWER_KEY);
    if (text_equal(action, "accept"))
        return json_object_get(choices, chosen) ? chosen : "empty_form";
    if (text_equal(action, "decline"))
        return "client_declined";
    return text_equal(action, "cancel") ? "dismissed" : "client_error";
}

void mcp_question_close(struct mcp_question *question)
{
    json_decref(question->form);
    json_decref(question->choices);
    question->form = question->choices = NULL;
    question->is_delivered = false;
}

void mcp_question_free(struct mcp_question *question)
{
    mcp_question_close(question);
    clock_release(&question->expiry);
    free(question->ticket);
    free(question->session_id);
}
