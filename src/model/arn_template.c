#include "model/arn_template.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* No operation takes this many resources, but lists in two places could multiply to it. */
enum { MAX_ARNS = 50000, MAX_NAME = 2 * KIB, ACCOUNT_FIELD = 4 };

/* Their ARNs have some or all names in lower case, however a request spells them. */
static const char *const lowering_services[] = {"dax", "elasticache", "glue",      "memorydb",
                                                "rds", "redshift",    "sagemaker", NULL};

struct filling {
    const struct arn_request *request;
    struct arn_findings *findings;
    const char *service;
    const char *resource; /* the template's last field */
};

/* An ARN up to some point of its template. */
struct draft {
    const char *text;
    const char *rest; /* of the template */
    bool is_named;
};

char *arn_literal(const char *name)
{
    struct buf text = {0};
    for (; *name; name++)
        if (strchr("*?$", *name))
            buf_printf(&text, "${%c}", *name);
        else
            buf_add_char(&text, *name);
    return buf_take(&text);
}

static void collect(const json_t *value, const char *path, struct strv *values)
{
    const char *key;
    json_t *member;
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            collect(json_array_get(value, i), path, values);
    } else if (text_equal(path, "*")) {
        json_object_foreach ((json_t *)value, key, member)
            strv_add(values, key);
    } else if (*path && json_is_object(value)) {
        size_t len = strcspn(path, ".");
        AUTO_FREE char *step = text_slice(path, len);
        collect(json_object_get(value, step), path + len + (path[len] == '.'), values);
    } else if (value && !json_is_null(value) && !json_is_false(value)) {
        strv_add(values, json_is_string(value) && !*path ? json_string_value(value) : "");
    }
}

struct strv arn_template_values(const char *path, const json_t *parameters)
{
    struct strv values = {0};
    collect(parameters, path, &values);
    return values;
}

bool arn_template_is_given(const char *paths, const json_t *parameters)
{
    AUTO_STRV each = strv_split(paths, ",");
    AUTO_STRV values = {0};
    STRV_FOREACH (path, &each)
        collect(parameters, path, &values);
    return values.count;
}

static const char *as_account(const char *text)
{
    return *text && !text[strspn(text, "0123456789")] ? text : "*";
}

/* The region or the account. Allocated. */
static char *field_of(const char *written, const char *own, const json_t *parameters)
{
    if (*written != '{')
        return text_copy(text_equal(written, "%") ? own : written);
    AUTO_STRV fillers = strv_split(written, "{,}");
    AUTO_STRV values = {0};
    STRV_FOREACH (filler, &fillers)
        if (*filler != '!')
            collect(parameters, filler, &values);
        else if (arn_template_is_given(filler + 1, parameters))
            return text_copy("*");
    return text_copy(values.count > 1 ? "*" : values.count ? as_account(values.items[0]) : own);
}

/* The ARN in another account, unless it is of a type that has none. Allocated. */
static char *in_account(const char *arn, const char *account)
{
    const char *field = arn;
    for (int i = 0; field && i < ACCOUNT_FIELD; i++)
        field = text_after(field, ":");
    size_t len = field ? strspn(field, "0123456789*") : 0;
    return len ? text_format("%.*s%s%s", (int)(field - arn), arn, account, field + len)
               : text_copy(arn);
}

/* Whether an ARN has the template's form, up to `end` or to the template's own end. */
static bool fits(const struct filling *filling, const char *arn, const char *end)
{
    AUTO_BUF pattern = {0};
    buf_printf(&pattern, "arn:*:%s:*:*:", filling->service);
    for (const char *at = filling->resource; *at && at != end; at++) {
        buf_add(&pattern, *at == '{' ? "*" : at, 1);
        at += *at == '{' ? strcspn(at, "}") : 0;
    }
    return text_matches_one_of(arn, WORDS(pattern.data));
}

static void go_on(const struct filling *filling, struct draft draft);

static void put(const struct filling *filling, struct draft draft, const char *part)
{
    AUTO_FREE char *text = text_format("%s%s", draft.text, part);
    draft.text = text;
    go_on(filling, draft);
}

/* Returns whether the ARN is one of the template's type, or of its parent's. */
static bool put_arn(const struct filling *filling, struct draft draft, const char *value,
                    bool is_sure)
{
    AUTO_FREE char *arn = arn_literal(value);
    bool is_start = fits(filling, value, draft.rest);
    bool is_whole = fits(filling, value, NULL) || (is_sure && !is_start);
    if (is_whole)
        strv_add(&filling->findings->named, arn);
    /* A secret's ARN may lack its last six characters, though it seems to have them. */
    if (is_start && (!is_whole || strchr(draft.rest, '?')))
        go_on(filling, (struct draft){arn, draft.rest, true});
    return is_whole || is_start;
}

static void put_name(const struct filling *filling, struct draft draft, const char *value)
{
    AUTO_FREE char *name = arn_literal(value + (text_ends(draft.text, "/") && *value == '/'));
    AUTO_FREE char *lowered = text_lowered(name);
    draft.is_named = true;
    put(filling, draft, name);
    if (!text_equal(name, lowered) && text_is_one_of(filling->service, lowering_services))
        put(filling, draft, lowered);
}

/* A queue's URL ends in its account and its name. */
static bool put_queue(const struct filling *filling, struct draft draft, const char *url)
{
    AUTO_STRV steps = strv_split(url, "/");
    if (!steps.count)
        return false;
    const char *account = steps.count > 1 ? steps.items[steps.count - 2] : "";
    AUTO_FREE char *text = in_account(draft.text, as_account(account));
    draft.text = text;
    put_name(filling, draft, steps.items[steps.count - 1]);
    return true;
}

/* Returns whether the value says which resource it is. */
static bool put_value(const struct filling *filling, struct draft draft, const char *path,
                      const char *value)
{
    if (!*value || strlen(value) > MAX_NAME)
        return false;
    if (text_starts(value, "arn:"))
        return put_arn(filling, draft, value, *path == '@');
    if (text_ends(path, "QueueUrl"))
        return put_queue(filling, draft, value);
    /* After a colon comes a version or a label, and before it may come an account. */
    if (strchr("@~", *path) || strchr(value, ':') || text_starts(value, "alias/"))
        return false;
    put_name(filling, draft, value);
    return true;
}

/* `draft.rest` is what follows the place. */
static void fill_place(const struct filling *filling, struct draft draft, const char *place)
{
    AUTO_STRV fillers = strv_split(place, ",");
    bool has_main = false, is_unsure = false;
    STRV_FOREACH (filler, &fillers) {
        const char *path = filler + strspn(filler, "+!");
        AUTO_STRV values =
            arn_template_values(path + strspn(path, "@~"), filling->request->parameters);
        STRV_FOREACH (value, &values) {
            bool is_put = *filler != '!' && put_value(filling, draft, path, value);
            has_main |= is_put && *filler != '+';
            /* An ARN of something else says nothing of this type. */
            is_unsure |= !is_put && !(*path == '~' && text_starts(value, "arn:"));
        }
    }
    AUTO_FREE char *anyones = in_account(draft.text, "*");
    if (is_unsure || (!has_main && !draft.is_named && !strchr(draft.rest, '{')))
        draft.text = anyones;
    if (is_unsure || !has_main)
        put(filling, draft, "*");
}

static void go_on(const struct filling *filling, struct draft draft)
{
    struct arn_findings *findings = filling->findings;
    findings->is_lost |= findings->named.count + findings->open.count > MAX_ARNS;
    if (findings->is_lost)
        return;
    const char *place = draft.rest + strcspn(draft.rest, "{");
    AUTO_FREE char *text = text_format("%s%.*s", draft.text, (int)(place - draft.rest), draft.rest);
    if (*place) {
        AUTO_FREE char *fillers = text_slice(place + 1, strcspn(place + 1, "}"));
        fill_place(filling, (struct draft){text, text_after(place, "}"), draft.is_named}, fillers);
    } else if (draft.is_named) {
        strv_add(&findings->named, text);
    } else {
        strv_add(strpbrk(filling->resource, "{*") ? &findings->open : &findings->fixed, text);
    }
}

static void take_as_arns(const char *path, const json_t *parameters, struct arn_findings *findings)
{
    AUTO_STRV values = arn_template_values(path, parameters);
    STRV_FOREACH (value, &values) {
        findings->is_lost |= !text_starts(value, "arn:") || strlen(value) > MAX_NAME;
        strv_adopt(&findings->named, arn_literal(value));
    }
}

/* Steps over the colon before a field, and over the field. Allocated. */
static char *next_field(const char **template)
{
    const char *start = *template + 1;
    *template = start + strcspn(start, ":");
    return text_slice(start, (size_t)(*template - start));
}

void arn_template_fill(const char *template, const struct arn_request *request,
                       struct arn_findings *findings)
{
    if (*template == '=') {
        take_as_arns(template + 1, request->parameters, findings);
        return;
    }
    AUTO_FREE char *service = next_field(&template);
    AUTO_FREE char *written_region = next_field(&template);
    AUTO_FREE char *written_account = next_field(&template);
    AUTO_FREE char *region = field_of(written_region, request->region, request->parameters);
    AUTO_FREE char *account = field_of(written_account, request->account, request->parameters);
    AUTO_FREE char *start =
        text_format("arn:%s:%s:%s:%s:", request->partition, service, region, account);
    go_on(&(struct filling){request, findings, service, template + 1},
          (struct draft){start, template + 1, false});
}

void arn_findings_free(struct arn_findings *findings)
{
    strv_free(&findings->named);
    strv_free(&findings->fixed);
    strv_free(&findings->open);
}
