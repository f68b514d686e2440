#include "gateway/undo/senders.h"

#include "base/text.h"
#include "gateway/identity.h"
#include "gateway/keys.h"
#include "gateway/own_change.h"

struct known {
    struct known *next;
    struct sender sender;
    struct credential credential;
    char *problem;
};

struct senders {
    const struct sender *like;
    struct known *first;
};

struct senders *senders_new(const struct sender *like)
{
    struct senders *senders = mem_alloc(sizeof *senders);
    senders->like = like;
    return senders;
}

static char *assume_roles(struct known *known)
{
    size_t i;
    json_t *role;
    json_array_foreach (json_object_get(known->sender.place, "roles"), i, role) {
        if (json_object_get(role, "issued_by"))
            return text_format("its keys came from %s, which undo cannot repeat",
                               json_text_or_empty(role, "issued_by"));
        AUTO_SENDER sts = identity_sender(&known->sender, "sts");
        AUTO_FREE char *error = NULL;
        struct credential assumed = own_assume_role(&sts, role, &error);
        if (!assumed.record)
            return text_format("its role %s could not be assumed again: %s",
                               json_text_or_empty(role, "RoleArn"), error);
        json_decref(known->credential.record);
        known->credential = assumed;
    }
    return NULL;
}

static char *check_account(const struct known *known)
{
    const json_t *place = known->sender.place;
    if (text_equal(known->credential.key_id, json_text_at(place, "key_id")))
        return NULL;
    const char *then = json_text_at(place, "account");
    AUTO_FREE char *now = identity_account(&known->sender);
    if (then && text_equal(then, now))
        return NULL;
    return then && now ? text_format("it is in account %s, and profile %s now leads to account %s",
                                     then, json_text_or_empty(place, "profile"), now)
                       : text_format("profile %s has other keys now, and STS did not say that they "
                                     "are for the same account",
                                     json_text_or_empty(place, "profile"));
}

static struct known *add(struct senders *senders, json_t *place)
{
    struct known *known = mem_alloc(sizeof *known);
    *known = (struct known){senders->first, *senders->like};
    senders->first = known;
    known->sender.place = json_incref(place);
    known->sender.credential = &known->credential;
    known->problem = keys_of_profile(known->sender.permit, place, &known->credential);
    sender_renew(&known->sender);
    known->problem = known->problem ? known->problem : assume_roles(known);
    known->problem = known->problem ? known->problem : check_account(known);
    return known;
}

struct sender *senders_find(struct senders *senders, json_t *place, const char **problem)
{
    struct known *known = senders->first;
    while (known && !json_equal(known->sender.place, place))
        known = known->next;
    known = known ? known : add(senders, place);
    sender_renew(&known->sender);
    *problem = known->problem;
    return known->problem ? NULL : &known->sender;
}

void senders_free(struct senders *senders)
{
    for (struct known *known = senders->first, *next; known; known = next) {
        next = known->next;
        sender_free(&known->sender);
        json_decref(known->credential.record);
        free(known->problem);
        free(known);
    }
    free(senders);
}
