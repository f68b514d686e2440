/* Where a service writes a thing in one way and reads it in another. */
#include "gateway/undo/quirks.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/undo/restoring.h"
#include "gateway/undo/state_reader.h"
#include "gateway/undo/template.h"

/* The first region is the one that a request must not name. */
void quirks_tidy_bucket(json_t *entry)
{
    if (text_equal(json_text_at(entry, "BucketRegion"), "us-east-1"))
        json_object_del(entry, "BucketRegion");
}

/* Versioning cannot be turned off again, and a bucket that never had it acts as if suspended. */
void quirks_tidy_versioning(json_t *entry)
{
    if (!json_object_get(entry, "Status"))
        json_object_set_new(entry, "Status", json_string("Suspended"));
}

/* An empty structure turns EventBridge on, and a comparison would pass over that. */
void quirks_tidy_notifications(json_t *entry)
{
    json_t *given = json_copy(json_object_get(entry, "NotificationConfiguration"));
    json_t *holder = given ? given : entry;
    if (json_object_get(holder, "EventBridgeConfiguration"))
        json_object_set_new(holder, "EventBridgeConfiguration", json_pack("{sb}", "IsOn", true));
    json_object_set_new(entry, "NotificationConfiguration", given);
}

/* EC2 clears the bits of an address that lie beyond its prefix. */
static void tidy_range(json_t *entry, const char *member, int family)
{
    const char *range = json_text_or_empty(entry, member), *prefix = text_after(range, "/");
    AUTO_FREE char *address = text_slice(range, strcspn(range, "/"));
    unsigned char bytes[sizeof(struct in6_addr)] = {0};
    char text[INET6_ADDRSTRLEN];
    if (!prefix || inet_pton(family, address, bytes) != 1)
        return;
    for (size_t bit = strtoul(prefix, NULL, 10); bit < sizeof bytes * CHAR_BIT; bit++)
        bytes[bit / CHAR_BIT] &= (unsigned char)~(1U << (CHAR_BIT - 1 - bit % CHAR_BIT));
    if (inet_ntop(family, bytes, text, sizeof text))
        json_object_set_new(entry, member, json_sprintf("%s/%s", text, prefix));
}

/* A read gives two more kinds of target as gateways. */
void quirks_tidy_route(json_t *entry)
{
    tidy_range(entry, "DestinationCidrBlock", AF_INET);
    tidy_range(entry, "DestinationIpv6CidrBlock", AF_INET6);
    const char *gateway = json_text_or_empty(entry, "GatewayId");
    if (text_equal(gateway, "local"))
        json_object_set_new(entry, "LocalTarget", json_true());
    else if (text_starts(gateway, "vpce-"))
        json_object_set_new(entry, "VpcEndpointId", json_string(gateway));
    else
        return;
    json_object_del(entry, "GatewayId");
}

/* EC2 removes a tag that is given with a value only if it has that value. */
void quirks_settle_tag(json_t *thing, json_t *scope)
{
    const json_t *value = json_object_get(scope, "Value");
    if (value && json_is_null(json_object_get(thing, "after")) &&
        !json_equal(value, row_value_at(thing, "before.Value")))
        json_object_set(thing, "after", json_object_get(thing, "before"));
}

/* IAM's replies have their policies percent-encoded. */
void quirks_tidy_documents(json_t *entry)
{
    const char *name;
    json_t *value;
    json_object_foreach (entry, name, value) {
        const char *text = text_ends(name, "Document") ? json_string_value(value) : NULL;
        AUTO_FREE char *decoded = text && *text == '%' ? url_decode(text, strlen(text)) : NULL;
        if (decoded)
            json_object_set_new(entry, name, json_text(decoded));
    }
}

/* Route 53 ends each name with a dot, has it in lower case, and writes other characters in octal.
 * A request needs the star of a wildcard as it is. */
static void tidy_name(json_t *holder, const char *member)
{
    const char *given = json_text_at(holder, member);
    if (!given)
        return;
    size_t wild = text_starts(given, "\\052") ? strlen("\\052") : *given == '*';
    AUTO_FREE char *rest = text_lowered(given + wild);
    AUTO_BUF name = {0};
    buf_add_text(&name, wild ? "*" : "");
    for (const char *each = rest; *each; each++)
        buf_printf(&name,
                   strchr("abcdefghijklmnopqrstuvwxyz0123456789-_.\\", *each) ? "%c" : "\\%03o",
                   (unsigned char)*each);
    buf_add_text(&name, text_ends(rest, ".") ? "" : ".");
    json_object_set_new(holder, member, json_string(name.data));
}

void quirks_tidy_record(json_t *entry)
{
    json_t *alias = json_copy(json_object_get(entry, "AliasTarget"));
    tidy_name(entry, "Name");
    tidy_name(alias, "DNSName");
    json_object_set_new(entry, "AliasTarget", alias);
}

void quirks_tidy_function(json_t *entry)
{
    AUTO_STRV layers = json_strings(json_object_get(entry, "Layers"), "Arn");
    if (layers.count)
        json_object_set_new(entry, "Layers", json_texts(&layers));
    json_object_set(entry, "ImageConfig", row_value_at(entry, "ImageConfigResponse.ImageConfig"));
    if (row_value_at(entry, "Environment.Error") ||
        row_value_at(entry, "ImageConfigResponse.Error"))
        json_object_set_new(entry, QUIRKS_PROBLEM,
                            json_string("Lambda did not give all of its configuration"));
}

void quirks_tidy_secret(json_t *entry)
{
    const char *version;
    json_t *stages;
    json_object_foreach (json_object_get(entry, "VersionIdsToStages"), version, stages) {
        AUTO_STRV names = json_strings(stages, NULL);
        if (strv_has(&names, "AWSCURRENT"))
            json_object_set_new(entry, "Current", json_string(version));
    }
}

json_t *quirks_read_whole_secret(struct state_reader *reader, json_t *key)
{
    AUTO_JSON *secret = state_reader_ask(reader, "DescribeSecret", json_incref(key));
    AUTO_JSON *value = json_is_object(secret) && reader->wants_data
                           ? state_reader_ask(reader, "GetSecretValue", json_incref(key))
                           : json_null();
    json_t *whole = value ? json_copy(secret) : NULL;
    json_object_update(whole, value);
    return whole;
}

/* Only the attributes that can be set. */
void quirks_tidy_queue(json_t *entry)
{
    const char *name = strrchr(json_text_or_empty(entry, "QueueUrl"), '/');
    if (name)
        json_object_set_new(entry, "QueueName", json_string(name + 1));
    json_t *attributes = json_copy(json_object_get(entry, "Attributes")), *value;
    void *next;
    json_object_foreach_safe (attributes, next, name, value)
        if (text_matches_list(name, "QueueArn Approximate* *Timestamp"))
            json_object_del(attributes, name);
    json_object_set_new(entry, "Attributes", attributes);
}

/* A topic is made with a policy for its owner, which has one statement. */
void quirks_tidy_topic(json_t *entry)
{
    const char *text = json_text_or_empty(json_object_get(entry, "Attributes"), "Policy");
    AUTO_JSON *policy = json_loads(text, 0, NULL);
    if (*text &&
        !row_tests_hold("Id=__default_policy_ID !Statement.1 Statement.0.Condition", policy, NULL))
        json_object_set_new(entry, "OwnPolicy", json_string(text));
    const char *name =
        strrchr(json_text_or_empty(json_object_get(entry, "Attributes"), "TopicArn"), ':');
    if (name)
        json_object_set_new(entry, "Name", json_string(name + 1));
}

/* An alarm on an expression is shown with empty dimensions, which a request for it may not have. */
void quirks_tidy_alarm(json_t *entry)
{
    for (const char *const *list = WORDS("Dimensions", "Metrics"); *list; list++)
        if (!json_array_size(json_object_get(entry, *list)))
            json_object_del(entry, *list);
}

/* A rule's tags go by its ARN, which has its bus unless that is the default one. */
void quirks_tidy_rule(json_t *entry)
{
    if (text_equal(json_text_at(entry, "EventBusName"), "default"))
        json_object_del(entry, "EventBusName");
    const char *bus = json_text_or_empty(entry, "EventBusName");
    AUTO_FREE char *start = template_text("arn:{partition}:events:{region}:{account}:rule", entry);
    if (start && json_text_at(entry, "Name"))
        json_object_set_new(entry, "ResourceARN",
                            json_sprintf("%s/%s%s%s", start,
                                         strchr(bus, '/') ? text_after(bus, "/") : bus,
                                         *bus ? "/" : "", json_text_at(entry, "Name")));
}

/* The value of a SecureString is data, and so gets another name. */
void quirks_tidy_parameter(json_t *entry)
{
    if (text_equal(json_text_at(entry, "Type"), "SecureString")) {
        json_object_set(entry, "Secret", json_object_get(entry, "Value"));
        json_object_del(entry, "Value");
    }
    AUTO_STRV policies = json_strings(json_object_get(entry, "Policies"), "PolicyText");
    AUTO_FREE char *joined = strv_join(&policies, ",");
    if (policies.count)
        json_object_set_new(entry, "Policies", json_sprintf("[%s]", joined));
    else if (json_is_array(json_object_get(entry, "Policies")))
        json_object_del(entry, "Policies");
}

/* Only the history has a parameter's value and its settings in one reply. */
json_t *quirks_read_parameter(struct state_reader *reader, json_t *key)
{
    struct thing_read read = {"GetParameterHistory",
                              reader->wants_data ? "WithDecryption=true" : NULL, "Parameters"};
    AUTO_JSON *versions = state_reader_entries(reader, read, key);
    json_t *latest = json_null(), *version;
    size_t i;
    json_array_foreach (versions, i, version)
        if (json_integer_at(version, "Version") >= json_integer_at(latest, "Version"))
            latest = version;
    return versions ? json_incref(latest) : NULL;
}

/* An overwrite need not say that the parameter is a SecureString. */
void quirks_settle_parameter(json_t *thing, json_t *scope)
{
    if (row_tests_hold("before.Type=SecureString", thing, NULL))
        json_object_del(json_object_get(thing, "after"), "Value");
}

json_t *quirks_put_parameter(struct state_reader *reader, json_t *thing, json_t *now)
{
    AUTO_JSON *scope = restoring_scope(thing);
    json_object_set(scope, "Value", json_object_get(scope, "Secret"));
    if (json_is_null(now))
        return restoring_request(reader, "PutParameter", scope);
    /* An overwrite keeps the settings that it leaves out, and no tier can be lowered. */
    json_object_del(scope, "Tier");
    AUTO_JSON *blanks =
        json_pack("{ss ss ss}", "Description", "", "AllowedPattern", "", "Policies", "[{}]");
    const char *name;
    json_t *blank;
    json_object_foreach (blanks, name, blank)
        if (*json_text_or_empty(now, name) && !json_object_get(scope, name))
            json_object_set(scope, name, blank);
    return restoring_request(reader, "PutParameter Overwrite=true", scope);
}

/* New bounds move the desired size too. */
void quirks_settle_group_size(json_t *thing, json_t *scope)
{
    json_t *after = json_object_get(thing, "after");
    json_t *was = row_value_at(scope, "before.DesiredCapacity");
    const json_t *min = json_object_get(after, "MinSize"), *max = json_object_get(after, "MaxSize");
    json_int_t size = MAX(json_integer_value(was), json_integer_value(min));
    size = max ? MIN(size, json_integer_value(max)) : size;
    if (!was || json_object_get(after, "DesiredCapacity") || size == json_integer_value(was))
        return;
    json_object_set_new(after, "DesiredCapacity", json_integer(size));
    json_object_set(json_object_get(thing, "before"), "DesiredCapacity", was);
}
