/* Several services can share a signing name, and several operations a route, so a request has
 * candidates. Each service adds the operation that the request names outright, or else those whose
 * routes fit it. The result has the worst class of them all, and the name of the one that is
 * closest to the sender's claim, or else of the first. */
#include "gateway/naming.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "gateway/rest_routes.h"
#include "gateway/rules.h"

/* A longer name or value selects nothing, and is not worth decoding. */
enum { MAX_SELECTOR = 512 };

struct naming {
    const struct naming_input *input;
    const char *target;             /* the X-Amz-Target header, or NULL */
    struct strv actions;            /* the values of the parameters that can select an operation */
    const struct host_match *match; /* of the service that is being tried */
    struct operation result;
    int claim_matches; /* of the result: how many of the claimed service, version and name it has */
};

/* Two are enough to show that there is more than one, so no more are kept. */
static void add_action(struct strv *actions, const char *pair, size_t len)
{
    const char *equals = memchr(pair, '=', len);
    size_t name_len = equals ? (size_t)(equals - pair) : len;
    size_t value_len = equals ? len - name_len - 1 : 0;
    AUTO_FREE char *decoded = url_decode(pair, name_len < MAX_SELECTOR ? name_len : MAX_SELECTOR);
    AUTO_FREE char *name = text_trimmed(decoded);
    if (actions->count > 1)
        return;
    if (text_equal(decoded, "Action") && equals && value_len < MAX_SELECTOR)
        strv_adopt(actions, url_decode(equals + 1, value_len));
    else if (strcasecmp(name, "Action") == 0 || strcasecmp(name, "Operation") == 0)
        strv_add(actions, ""); /* some front ends heed these too */
}

static void find_actions(struct strv *actions, const char *form, size_t len)
{
    for (size_t start = 0, end = 0; end <= len; end++) {
        if (end == len || form[end] == '&' || form[end] == ';') {
            add_action(actions, form + start, end - start);
            start = end + 1;
        }
    }
}

static bool has_type(const struct http_head *head, const char *const *patterns)
{
    const char *type = http_head_get(head, "Content-Type");
    return type && text_matches_one_of(type, patterns);
}

static bool is_form(const struct http_head *head)
{
    return has_type(head, WORDS("application/x-www-form-urlencoded",
                                "application/x-www-form-urlencoded; charset=utf-8"));
}

static bool may_be_form(const struct http_head *head)
{
    const char *type = http_head_get(head, "Content-Type");
    return type && strcasestr(type, "form");
}

/* Two versions of a service can have the same names, as the load balancers' do. */
static bool has_version(const struct naming_input *input, const json_t *service)
{
    AUTO_FREE char *field = text_format("Version=%s", json_text_or_empty(service, "version"));
    return json_is_true(json_object_get(service, "takes_action")) &&
           (text_after(input->head->target, field) ||
            (input->body && memmem(input->body, input->body_len, field, strlen(field))));
}

static void add_candidate(struct naming *naming, const json_t *service, const char *name)
{
    const struct naming_input *input = naming->input;
    void *entry = json_object_iter_at(json_object_get(service, "operations"), name);
    if (!entry)
        return;
    const json_t *facts = json_object_iter_value(entry);
    struct operation *result = &naming->result;
    const char *service_name = json_text_or_empty(service, "name");
    enum access access =
        access_of(facts, &(struct decode_input){{input->hosts->table, service_name},
                                                name,
                                                input->head,
                                                input->head->target + naming->match->base_len,
                                                input->body,
                                                input->body_len});
    result->is_denied |= input->denied && rules_list_has(input->denied, service_name, name);
    result->access = result->name && result->access > access ? result->access : access;
    result->issues_keys |= json_is_true(json_object_get(facts, "issues_keys"));
    json_t *hidden = json_object_get(facts, "hidden");
    if (hidden)
        result->hiding =
            result->hiding && !json_equal(result->hiding, hidden) ? json_null() : hidden;
    else if (access == ACCESS_SECRET)
        result->hiding = json_null();
    int claim_matches = text_equal(input->claimed_service, service_name) +
                        has_version(input, service) + text_equal(input->claimed_name, name);
    if (!result->name || claim_matches > naming->claim_matches) {
        result->service = service_name;
        result->name = json_object_iter_key(entry);
        result->protocol = json_text_at(service, "protocol");
        result->facts = facts;
        result->match = *naming->match;
        naming->claim_matches = claim_matches;
    }
}

/* What follows the service's prefix and `separator`, or NULL. */
static const char *after_prefix(const char *text, const json_t *service, const char *separator)
{
    const char *prefix = json_text_at(service, "target_prefix");
    AUTO_FREE char *start = text_format("%s%s", prefix ? prefix : "", separator);
    return prefix && text_starts(text, start) ? text + strlen(start) : NULL;
}

/* The operation that the request names outright, or NULL. */
static const char *called_name(const struct naming *naming, const json_t *service, const char *rest)
{
    const struct http_head *head = naming->input->head;
    bool is_post = text_equal(head->method, "POST");
    bool is_at_root = text_is_one_of(rest, WORDS("", "/"));
    if (naming->target)
        return is_post && is_at_root && has_type(head, WORDS("application/x-amz-json-1.[01]"))
                   ? after_prefix(naming->target, service, ".")
                   : NULL;
    if (is_post && has_type(head, WORDS("application/cbor")) && text_starts(rest, "/service/"))
        return after_prefix(rest + strlen("/service/"), service, "/operation/");
    /* A body that is not plainly a form may hold a second Action, which would win. */
    bool is_seen_whole = naming->input->body && (!naming->input->body_len || is_form(head)) &&
                         !http_head_get(head, "Content-Encoding");
    return json_is_true(json_object_get(service, "takes_action")) && naming->actions.count == 1 &&
                   is_seen_whole && (is_at_root || text_starts(rest, "/?") || rest[0] == '?')
               ? naming->actions.items[0]
               : NULL;
}

static void add_service(struct naming *naming, const json_t *service,
                        const struct host_match *match)
{
    const struct http_head *head = naming->input->head;
    const char *rest = head->target + match->base_len;
    const char *called = called_name(naming, service, rest);
    naming->match = match;
    naming->result.takes_bearer |= json_is_true(json_object_get(service, "takes_bearer"));
    if (called) {
        add_candidate(naming, service, called);
        return;
    }
    AUTO_STRV names = {0};
    if (!naming->target && !(may_be_form(head) && naming->input->body_len))
        rest_routes_match(service, head, match, &names);
    STRV_FOREACH (name, &names)
        add_candidate(naming, service, name);
}

/* Whether AWS, or a proxy before it, might take the request for another than this file would. */
static bool is_ambiguous(const struct http_head *head)
{
    for (const char *const *name =
             WORDS("X-Amz-Target", "Content-Type", "Content-Encoding", "Host");
         *name; name++)
        if (http_head_count(head, *name) > 1)
            return true;
    /* Servers disagree on whether a semicolon separates parameters. */
    if (strchr(head->target + strcspn(head->target, "?"), ';'))
        return true;
    STRV_FOREACH (name, &head->names) {
        AUTO_FREE char *lower = text_lowered(name);
        if (text_matches_one_of(lower, WORDS("*http?method*", "*method?override*", "x?forwarded?h*",
                                             "x?original?ur*", "x?rewrite?url", "upgrade", "x_amz*",
                                             "x-amz_*", "x-amzn-target")))
            return true;
    }
    return false;
}

/* A request that cannot be named may be any operation under its signing name. */
static bool could_be_denied(const struct naming_input *input)
{
    size_t i;
    const char *name;
    json_t *service, *facts;
    bool could_be = false;
    if (!input->denied || !input->denied->count)
        return false;
    json_array_foreach (input->services, i, service)
        json_object_foreach (json_object_get(service, "operations"), name, facts)
            could_be |= rules_list_has(input->denied, json_text_or_empty(service, "name"), name);
    return could_be;
}

struct operation naming_of(const struct naming_input *input)
{
    const struct http_head *head = input->head;
    struct naming naming = {.input = input, .target = http_head_get(head, "X-Amz-Target")};
    const char *query = text_after(head->target, "?");
    if (query)
        find_actions(&naming.actions, query, strlen(query));
    if (input->body && is_form(head))
        find_actions(&naming.actions, input->body, input->body_len);

    /* The extra fit at the end is for a service that the table lacks, which the user's own hosts
     * allow too. On a host that is allowed for some of the services, only those can be meant. */
    size_t count = json_array_size(input->services);
    naming.result.is_by_pattern = true;
    AUTO_FREE struct host_match *matches = mem_alloc((count + 1) * sizeof *matches);
    for (size_t i = 0; i <= count; i++) {
        matches[i] =
            hosts_match(input->hosts, json_array_get(input->services, i), input->url, head->target);
        naming.result.is_host_allowed |= matches[i].is_allowed;
        naming.result.is_by_pattern &= matches[i].is_by_pattern;
    }
    for (size_t i = 0; i < count && !is_ambiguous(head); i++)
        if (matches[i].is_allowed || !naming.result.is_host_allowed)
            add_service(&naming, json_array_get(input->services, i), &matches[i]);
    /* What would hide one candidate's secrets might show another's. */
    if (json_is_null(naming.result.hiding) && naming.result.access == ACCESS_READ)
        naming.result.access = ACCESS_SECRET;
    if (!naming.result.name) {
        naming.result.access = ACCESS_WRITE;
        naming.result.is_denied = could_be_denied(input);
    }
    strv_free(&naming.actions);
    return naming.result;
}
