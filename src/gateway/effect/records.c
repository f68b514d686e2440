/* One request to Route 53 changes several records, and an UPSERT does not say what it replaces. */
#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/sections.h"

enum { MAX_READS = 10 };

/* Route 53 ends each name with a dot, and writes a star as \052. */
static bool is_same_name(const char *found, const char *asked)
{
    if (text_starts(found, "\\052") && *asked == '*')
        return is_same_name(found + strlen("\\052"), asked + 1);
    size_t len = strlen(asked) - text_ends(asked, ".");
    return strncasecmp(found, asked, len) == 0 && text_is_one_of(found + len, WORDS("", "."));
}

/* The listing starts at the record, or else at the next one. A new reference, or NULL. */
static json_t *present_record(struct draft *draft, const json_t *record)
{
    json_t *inputs =
        json_pack("{sO* ss* ss* ss* ss}", "HostedZoneId",
                  json_object_get(draft->effect->parameters, "HostedZoneId"), "StartRecordName",
                  json_text_at(record, "Name"), "StartRecordType", json_text_at(record, "Type"),
                  "StartRecordIdentifier", json_text_at(record, "SetIdentifier"), "MaxItems", "1");
    AUTO_JSON *reply = present_read(draft, "ListResourceRecordSets", inputs, NULL);
    json_t *found = json_array_get(json_object_get(reply, "ResourceRecordSets"), 0);
    bool is_it =
        is_same_name(json_text_or_empty(found, "Name"), json_text_or_empty(record, "Name"));
    for (const char *const *key = WORDS("Type", "SetIdentifier"); *key; key++)
        is_it &= text_equal(json_text_at(found, *key), json_text_at(record, *key));
    return is_it ? json_incref(found) : NULL;
}

/* A new reference. */
static json_t *without_name(json_t *record)
{
    json_t *rest = json_copy(record);
    json_object_del(rest, "Name");
    json_object_del(rest, "Type");
    return rest;
}

bool records_describe(struct draft *draft)
{
    if (!text_equal(draft->effect->operation, "ChangeResourceRecordSets"))
        return false;
    json_t *rows = json_array(), *change;
    size_t i, upserts = 0;
    json_array_foreach (row_value_at(draft->masked, "ChangeBatch.Changes"), i, change) {
        json_t *record = json_object_get(change, "ResourceRecordSet");
        const char *action = json_text_at(change, "Action");
        AUTO_JSON *present = text_equal(action, "UPSERT") && ++upserts <= MAX_READS
                                 ? present_record(draft, record)
                                 : NULL;
        bool is_deleted = text_equal(action, "DELETE");
        AUTO_JSON *before = without_name(is_deleted ? record : present);
        AUTO_JSON *after = is_deleted ? NULL : without_name(record);
        AUTO_FREE char *name = text_format("%s/%s", json_text_or_empty(record, "Name"),
                                           json_text_or_empty(record, "Type"));
        AUTO_FREE char *quoted = sections_quote(name);
        sections_add_differences(rows, quoted, before, after, true);
    }
    if (upserts > MAX_READS)
        warnings_add(draft, "Only the first ten records were read, so "
                            "the others may replace what is there.");
    sections_add(draft->sections, "What changes", "rows", rows);
    return true;
}
