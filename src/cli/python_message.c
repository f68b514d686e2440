#include "cli/python_message.h"

#include <string.h>

#include "audit/redact.h"
#include "base/text.h"
#include "base/utf8.h"

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= PYTHON_MESSAGE_MAX_NAME;
}

static bool take_permit(const json_t *facts, struct python_message *message)
{
    message->ask = PYTHON_ASKS_PERMIT;
    message->profile = json_text_at(facts, "profile");
    message->access_key_id = json_text_at(facts, "access_key_id");
    AUTO_STRV argv = strv_of(WORDS("python"));
    if (*json_text_or_empty(facts, "program"))
        strv_adopt(&argv, utf8_abridge(json_text_at(facts, "program"), PYTHON_MESSAGE_MAX_NAME));
    redact_reported(&argv, NULL, 0, &message->safe_argv);
    return is_name(message->profile) &&
           (!message->access_key_id || is_name(message->access_key_id));
}

bool python_message_parse(const char *line, size_t len, struct python_message *message)
{
    json_t *facts = message->facts =
        len <= PYTHON_MESSAGE_MAX_BYTES ? json_loadb(line, len, 0, NULL) : NULL;
    const char *ask = json_text_at(facts, "ask");
    return text_equal(ask, "permit") ? take_permit(facts, message) : text_equal(ask, "settings");
}

void python_message_free(struct python_message *message)
{
    json_decref(message->facts);
    strv_free(&message->safe_argv);
    *message = (struct python_message){0};
}
