/* The rules of security groups. A rule gets a new id when it is added again, so its key is what it
 * allows. A request can name rules by that or by their ids. */
#include "base/text.h"
#include "gateway/effect/rows.h"
#include "gateway/undo/quirks.h"
#include "gateway/undo/restoring.h"
#include "gateway/undo/state_reader.h"
#include "gateway/undo/template.h"

/* For each kind of peer: its member in a rule, and its list and member in a request. */
static const struct peer {
    const char *in_rule, *list, *member;
} peers[] = {
    {"CidrIpv4", "IpRanges", "CidrIp"},
    {"CidrIpv6", "Ipv6Ranges", "CidrIpv6"},
    {"PrefixListId", "PrefixListIds", "PrefixListId"},
    {"PeerGroupId", "UserIdGroupPairs", "GroupId"},
};

void firewall_tidy(json_t *entry)
{
    static const char *const numbers[][2] = {
        {"6", "tcp"}, {"17", "udp"}, {"1", "icmp"}, {"58", "icmpv6"}, {"all", "-1"}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (text_equal(json_text_at(entry, "IpProtocol"), numbers[i][0]))
            json_object_set_new(entry, "IpProtocol", json_string(numbers[i][1]));
    if (!text_is_one_of(json_text_or_empty(entry, "IpProtocol"),
                        WORDS("tcp", "udp", "icmp", "icmpv6"))) {
        json_object_del(entry, "FromPort");
        json_object_del(entry, "ToPort");
    }
    json_object_set(entry, "PeerGroupId", row_value_at(entry, "ReferencedGroupInfo.GroupId"));
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        json_object_set(entry, "Peer", json_object_get(entry, peers[i].in_rule));
}

static bool names_rule(const json_t *given, const json_t *rule)
{
    AUTO_JSON *permission = json_deep_copy(given);
    firewall_tidy(permission);
    for (const char *const *name = WORDS("IpProtocol", "FromPort", "ToPort"); *name; name++)
        if (json_object_get(permission, *name) &&
            !json_equal(json_object_get(permission, *name), json_object_get(rule, *name)))
            return false;
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        AUTO_STRV named = json_strings(json_object_get(permission, peers[i].list), peers[i].member);
        if (strv_has(&named, json_text_or_empty(rule, peers[i].in_rule)))
            return true;
    }
    return false;
}

static bool is_revoked(json_t *scope, const json_t *rule)
{
    AUTO_STRV ids = json_strings(json_object_get(scope, "SecurityGroupRuleIds"), NULL);
    AUTO_JSON *flat = json_pack(
        "{sO* sO* sO* s[{sO*}]}", "IpProtocol", json_object_get(scope, "IpProtocol"), "FromPort",
        json_object_get(scope, "FromPort"), "ToPort", json_object_get(scope, "ToPort"), "IpRanges",
        "CidrIp", json_object_get(scope, "CidrIp"));
    bool is =
        strv_has(&ids, json_text_or_empty(rule, "SecurityGroupRuleId")) || names_rule(flat, rule);
    size_t i;
    const json_t *permission;
    json_array_foreach (json_object_get(scope, "IpPermissions"), i, permission)
        is = is || names_rule(permission, rule);
    return is;
}

/* The rules that a request revokes. */
json_t *firewall_list(struct state_reader *reader, const struct thing_kind *kind, json_t *scope)
{
    struct thing_read by_name = {"DescribeSecurityGroups", "GroupNames=GroupName",
                                 "SecurityGroups"};
    AUTO_JSON *groups = json_object_get(scope, "GroupId")
                            ? json_pack("[O]", scope)
                            : state_reader_entries(reader, by_name, scope);
    AUTO_JSON *key = json_pack("{sO sb}", "GroupId", row_value_at(groups, "GroupId"), "IsEgress",
                               text_equal(kind->name, "egress-rule"));
    if (!key)
        return groups ? json_array() : NULL;
    json_t *rules = state_reader_find_all(reader, kind, key);
    for (size_t i = json_array_size(rules); i-- > 0;)
        if (!is_revoked(scope, json_array_get(rules, i)))
            json_array_remove(rules, i);
    return rules;
}

/* The request's IpPermissions for a rule. */
static json_t *permissions_of(json_t *rule)
{
    json_t *permission = template_fill("IpProtocol FromPort ToPort", rule);
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (json_object_get(rule, peers[i].in_rule))
            json_object_set_new(permission, peers[i].list,
                                json_pack("{sO sO* sO*}", peers[i].member,
                                          json_object_get(rule, peers[i].in_rule), "Description",
                                          json_object_get(rule, "Description"), "UserId",
                                          json_object_get(rule, "PeerAccount")));
    return permission;
}

json_t *firewall_put(struct state_reader *reader, json_t *thing, json_t *now)
{
    AUTO_JSON *rule = restoring_scope(thing);
    AUTO_JSON *scope = json_pack("{sO* so}", "GroupId", json_object_get(rule, "GroupId"),
                                 "IpPermissions", permissions_of(rule));
    if (json_array_size(json_object_get(rule, "Tags")))
        json_object_set_new(scope, "TagSpecifications",
                            json_pack("{ss sO}", "ResourceType", "security-group-rule", "Tags",
                                      json_object_get(rule, "Tags")));
    AUTO_FREE char *operation = text_format(
        "%s%s",
        json_is_null(now) ? "AuthorizeSecurityGroup" : "UpdateSecurityGroupRuleDescriptions",
        json_is_true(json_object_get(rule, "IsEgress")) ? "Egress" : "Ingress");
    return restoring_request(reader, operation, scope);
}
