#include "gateway/access.h"

#include <string.h>

#include "base/text.h"

/* A server may pass over the fields beyond a limit of its own, and so miss a DryRun. */
enum { MAX_FIELDS = 1000 };

const char *const access_names[] = {"read", "secret", "write", NULL};

static bool is_false(const char *name, json_t *value)
{
    return json_is_false(value);
}

static bool is_true(const char *name, json_t *value)
{
    return json_is_true(value);
}

static bool is_one_select(const char *name, json_t *value)
{
    AUTO_FREE char *statement = text_trimmed(json_is_string(value) ? json_string_value(value) : "");
    text_lower(statement);
    return text_matches_one_of(statement, WORDS("select[ \t\r\n*]*")) &&
           !text_matches_one_of(statement, WORDS("*;?*", "*/[*]*"));
}

static bool is_lambda_expression(const char *key, const json_t *value, const void *arg)
{
    const char *text = strcasestr(key, "expression") ? json_string_value(value) : NULL;
    while (text && (text = strcasestr(text, "lambda"))) {
        text += strlen("lambda");
        if (text[strspn(text, " \t\r\n")] == '(')
            return true;
    }
    return false;
}

/* A widget is JSON in a string. */
static bool calls_no_lambda(const char *name, json_t *value)
{
    AUTO_JSON *field = text_equal(name, "MetricWidget") && json_is_string(value)
                           ? decode_document(json_string_value(value), json_string_length(value))
                           : json_incref(value);
    return field && !json_has_any(field, name, is_lambda_expression, NULL);
}

/* plugin/access.py names one of these as an operation's "read_if". A read stays one unless a field
 * fails the test. Any other operation becomes one if it has such a field, and all of them pass. */
static const struct condition {
    const char *name;
    const char *const *fields; /* patterns for members, at any depth */
    bool (*is_harmless)(const char *name, json_t *value);
    enum access otherwise;
} conditions[] = {
    {"no_values", WORDS("WithDecryption", "includeValue*"), is_false, ACCESS_SECRET},
    {"dry_run", WORDS("DryRun"), is_true, ACCESS_READ},
    {"select", WORDS("Statement"), is_one_select, ACCESS_READ},
    {"no_lambda", WORDS("Expression", "MetricWidget"), calls_no_lambda, ACCESS_WRITE},
};

struct tally {
    const struct condition *condition;
    size_t fields, tested, harmful;
};

static void test_fields(struct tally *tally, const char *name, json_t *value)
{
    size_t index;
    const char *key;
    json_t *inner;
    json_array_foreach (value, index, inner)
        test_fields(tally, "", inner);
    json_object_foreach (value, key, inner)
        test_fields(tally, key, inner);
    bool counts = text_matches_one_of(name, tally->condition->fields);
    tally->fields += !json_is_array(value) && !json_is_object(value);
    tally->tested += counts;
    tally->harmful += counts && !tally->condition->is_harmless(name, value);
}

enum access access_of(const json_t *facts, const struct decode_input *request)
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
    struct decoded decoded = decode_request(request);
    AUTO_JSON *parameters = decoded.parameters;
    test_fields(&tally, "", parameters);
    if (!decoded.is_whole || tally.harmful)
        return access > tally.condition->otherwise ? access : tally.condition->otherwise;
    return tally.tested && !strchr(request->target, '?') && tally.fields <= MAX_FIELDS ? ACCESS_READ
                                                                                       : access;
}
