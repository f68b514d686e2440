#include "cli/python_order.h"

#include <string.h>

#include "audit/redact.h"
#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= PYTHON_ORDER_MAX_NAME;
}

static bool take_pass(const json_t *facts, struct python_order *order)
{
    order->ask = PYTHON_ASKS_PASS;
    order->profile = text_copy(json_text_at(facts, "profile"));
    order->access_key_id = text_copy(json_text_at(facts, "access_key_id"));
    AUTO_STRV argv = {0};
    strv_add(&argv, "python");
    if (*json_text_or_empty(facts, "program"))
        strv_adopt(&argv, utf8_abridge(json_text_at(facts, "program"), PYTHON_ORDER_MAX_NAME));
    redact_reported(&argv, NULL, 0, &order->safe_argv);
    return is_name(order->profile) && (!order->access_key_id || is_name(order->access_key_id));
}

bool python_order_parse(const char *line, size_t len, struct python_order *order)
{
    AUTO_JSON *facts = len <= PYTHON_ORDER_MAX_BYTES ? json_loadb(line, len, 0, NULL) : NULL;
    const char *ask = json_text_at(facts, "ask");
    return text_equal(ask, "pass") ? take_pass(facts, order) : text_equal(ask, "settings");
}

void python_order_free(struct python_order *order)
{
    free(order->profile);
    free(order->access_key_id);
    strv_free(&order->safe_argv);
    *order = (struct python_order){0};
}
