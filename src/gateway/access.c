#include "gateway/access.h"

#include <string.h>

#include "base/text.h"
#include "gateway/fields.h"

/* A server may pass over the fields beyond a limit of its own, and so miss a DryRun. */
enum { MAX_FIELDS = 1000 };

const char *const access_names[] = {"read", "secret", "write", NULL};

static bool is_false(const char *name, const char *value)
{
    return text_equal(value, "false");
}

static bool is_dry_run(const char *name, const char *value)
{
    return text_equal(name, "DryRun") && text_equal(value, "true");
}

static bool is_one_select(const char *name, const char *value)
{
    AUTO_FREE char *statement = text_trimmed(value);
    text_lower(statement);
    return text_matches_one_of(statement, WORDS("select[ \t\r\n*]*")) &&
           !text_matches_one_of(statement, WORDS("*;?*", "*/[*]*"));
}

static bool has_lambda_expression(json_t *value, const char *key)
{
    const char *text = strcasestr(key, "expression") ? json_string_value(value) : NULL;
    while (text && (text = strcasestr(text, "lambda"))) {
        text += strlen("lambda");
        if (text[strspn(text, " \t\r\n")] == '(')
            return true;
    }
    bool has = false;
    size_t index;
    const char *inner_key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        has |= has_lambda_expression(inner, key);
    json_object_foreach (value, inner_key, inner)
        has |= has_lambda_expression(inner, inner_key);
    return has;
}

/* A widget is JSON in a string. */
static bool calls_no_lambda(const char *name, const char *value)
{
    AUTO_JSON *field = strcasestr(name, "widget") ? json_loads(value, JSON_REJECT_DUPLICATES, NULL)
                                                  : json_text(value);
    return field && !has_lambda_expression(field, name);
}

/* plugin/access.py names one of these as an operation's "read_if". A read stays one unless a field
 * fails the test. Any other operation becomes one if it has such a field, and all of them pass. */
static const struct condition {
    const char *name;
    const char *const *fields; /* patterns, in lower case */
    bool (*is_harmless)(const char *name, const char *value);
    enum access otherwise;
} conditions[] = {
    {"no_values", WORDS("withdecryption*", "includevalue*"), is_false, ACCESS_SECRET},
    {"dry_run", WORDS("*dryrun*"), is_dry_run, ACCESS_READ},
    {"select", WORDS("*statement"), is_one_select, ACCESS_READ},
    {"no_lambda", WORDS("*expression", "metricwidget"), calls_no_lambda, ACCESS_WRITE},
};

struct tally {
    const struct condition *condition;
    size_t fields, tested, harmful;
};

static void test_field(void *arg, const char *name, const char *value)
{
    struct tally *tally = arg;
    AUTO_FREE char *lower = text_lowered(name);
    bool counts = text_matches_one_of(lower, tally->condition->fields);
    tally->fields++;
    tally->tested += counts;
    tally->harmful += counts && !tally->condition->is_harmless(name, value);
}

enum access access_of(const json_t *facts, const struct http_head *head, const char *body,
                      size_t len)
{
    enum access access = ACCESS_READ;
    while (access < ACCESS_WRITE &&
           !text_equal(json_text_at(facts, "access"), access_names[access]))
        access++;
    struct tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        if (text_equal(json_text_at(facts, "read_if"), conditions[i].name))
            tally.condition = &conditions[i];
    if (!tally.condition)
        return access;
    struct fields_reader reader = {test_field, &tally};
    fields_of_query(head, reader);
    bool has_query = tally.fields;
    if (!body || !fields_of_body(head, body, len, reader) || tally.harmful)
        return access > tally.condition->otherwise ? access : tally.condition->otherwise;
    return tally.tested && !has_query && tally.fields <= MAX_FIELDS ? ACCESS_READ : access;
}
