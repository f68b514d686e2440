#include "gateway/sender.h"

#include "base/clock.h"
#include "base/text.h"

enum { ALL_READS_MS = 10000 };

struct sender sender_like(const struct request *held)
{
    struct sender sender = {held->permit, held->program, &held->credential, held->ca_file,
                            .give_up = held->conversation};
    sender_renew(&sender);
    if (!held->credential.secret || !held->signature.key_id || held->is_presigning ||
        request_has_unsure_bucket(held))
        return sender;
    AUTO_FREE char *base = text_slice(held->head.target, held->operation.match.base_len);
    AUTO_FREE char *origin = url_with_target(&held->url, base);
    sender.place =
        json_pack("{ss* ss ss ss sb sb sb}", "service", held->operation.service, "signing_name",
                  held->signature.service, "region", held->signature.region, "origin", origin,
                  "has_bucket", request_has_bucket_in_host(held), "is_at_aws",
                  held->operation.match.is_at_aws, "is_asymmetric", held->signature.is_asymmetric);
    return sender;
}

void sender_free(struct sender *sender)
{
    json_decref(sender->place);
    sender->place = NULL;
}

struct model sender_model(const struct sender *sender)
{
    return (struct model){sender->permit->parts->table, json_text_at(sender->place, "service")};
}

void sender_renew(struct sender *sender)
{
    sender->deadline_ms = clock_ms() + ALL_READS_MS;
    sender->max_reply = SENDER_MAX_REPLY;
}
