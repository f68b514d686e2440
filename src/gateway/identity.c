#include "gateway/identity.h"

#include "base/clock.h"
#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/own_request.h"
#include "model/arns.h"

enum { ASK_AGAIN_MS = 300000 };

struct sender identity_sender(const struct sender *sender, const char *service)
{
    static const struct {
        const char *partition, *region, *iam, *domain;
    } homes[] = {
        {"aws", "us-east-1", "iam", "amazonaws.com"},
        {"aws-cn", "cn-north-1", "iam.cn-north-1", "amazonaws.com.cn"},
        {"aws-us-gov", "us-gov-west-1", "iam.us-gov", "amazonaws.com"},
    };
    struct sender other = *sender;
    other.place = NULL;
    const char *own = json_text_or_empty(sender->place, "region");
    for (size_t i = 0; i < COUNT_OF(homes) && sender->place && !sender->credential->is_express;
         i++) {
        if (!text_equal(homes[i].partition, arns_partition(own)))
            continue;
        bool is_iam = text_equal(service, "iam");
        const char *region =
            is_iam || !table_is_region(sender->permit->parts->table, own) ? homes[i].region : own;
        json_t *origin = json_is_true(json_object_get(sender->place, "is_at_aws"))
                             ? json_sprintf("https://%s%s.%s", is_iam ? homes[i].iam : "sts.",
                                            is_iam ? "" : region, homes[i].domain)
                             : json_string(json_text_or_empty(sender->place, "origin"));
        other.place = json_pack("{ss ss ss so}", "service", service, "signing_name", service,
                                "region", region, "origin", origin);
    }
    return other;
}

/* A failure is remembered too, but only for some minutes. */
static char *ask_once(const struct sender *sender, const char *service, const char *operation,
                      const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *known;
    AUTO_SENDER asker = identity_sender(sender, service);
    const struct credential *credential = sender->credential;
    if (!asker.place)
        return NULL;
    AUTO_FREE char *key = text_format(
        "%s %s %s", operation, credential->account ? credential->account : credential->key_id,
        json_is_true(json_object_get(sender->place, "is_at_aws"))
            ? "AWS"
            : json_text_or_empty(sender->place, "origin"));
    pthread_mutex_lock(&lock);
    known = known ? known : json_object();
    char *answer = text_copy(json_text_at(known, key));
    bool is_known = answer || json_integer_at(known, key) > clock_ms();
    pthread_mutex_unlock(&lock);
    if (is_known)
        return answer;
    struct effect_reply reply = own_read(&asker, operation, NULL);
    json_t *found = row_value_at(reply.parameters, path);
    answer = text_copy(json_string_value(json_is_array(found) ? json_array_get(found, 0) : found));
    free(reply.error);
    json_decref(reply.parameters);
    pthread_mutex_lock(&lock);
    json_object_set_new(known, key,
                        answer ? json_string(answer) : json_integer(clock_ms() + ASK_AGAIN_MS));
    pthread_mutex_unlock(&lock);
    return answer;
}

char *identity_account(const struct sender *sender)
{
    return sender->credential->account ? text_copy(sender->credential->account)
                                       : ask_once(sender, "sts", "GetCallerIdentity", "Account");
}

char *identity_alias(const struct sender *sender)
{
    return ask_once(sender, "iam", "ListAccountAliases", "AccountAliases");
}
