/* The models mark names, addresses and commands as sensitive along with passwords, so that mark
 * alone hides nothing. A value is hidden if its name suggests a secret, or if it is on the lists of
 * what aws_cli_read hides. */
#include "gateway/effect/masking.h"

#include <string.h>

#include "base/base64.h"
#include "base/mem.h"
#include "base/secret_name.h"
#include "base/text.h"
#include "base/utf8.h"
#include "gateway/signing.h"
#include "model/decode.h"
#include "net/url.h"

#define REAL "\xFF"
enum { MAX_BLOB_AS_TEXT = 256 * KIB, MAX_DOCUMENTS_DEEP = 3 };

enum secrecy {
    OPEN,
    SETTING,    /* it may be a secret, as a function's variable may */
    CREDENTIAL, /* it is one */
};

/* These patterns are for names in lower case. The first say what is run or done, and are shown. */
static const char *const instructions[] = {
    "*args", "*arguments", "*userdata", "buildspec", "definition", "spark*parameters", NULL};
static const char *const descriptions[] = {
    "*type",        "*url",      "*uri",      "*endpoint", "*path", "*prefix",     "*policy",
    "*description", "*status",   "*source",   "*idlist",   "*md5",  "*expression", "*claim",
    "*provider",    "*location", "*rotation", "*abled",    NULL};
static const char *const credentials_if_sensitive[] = {"*key",
                                                       "*keybody",
                                                       "*keyblock",
                                                       "*cryptogram",
                                                       "auth*code",
                                                       "*verificationcode",
                                                       "usercode",
                                                       "codeverifier",
                                                       "otp",
                                                       "*pin",
                                                       "assertion",
                                                       "logins",
                                                       "session",
                                                       "challengeresponses",
                                                       "trackdata",
                                                       "authenticationmaterial",
                                                       "presignedurl",
                                                       "webhookurl",
                                                       NULL};
static const char *const settings_if_sensitive[] = {"*variables", "*headers", "headervalue", NULL};

/* Where a value stands. */
struct place {
    const char *parent, *name; /* the members' names */
    const json_t *type;        /* NULL inside a document */
    enum secrecy secrecy;
    bool is_sensitive;
    int documents; /* how many texts it lies within */
};

bool masking_is_wrapped(const json_t *value)
{
    return json_object_get(value, REAL) != NULL;
}

static json_t *wrap(json_t *value, const char *shown, enum secrecy secrecy)
{
    json_t *wrapped =
        json_pack("{so sb}", "shown", json_text(shown), "is_setting", secrecy == SETTING);
    json_object_set_nocheck(wrapped, REAL, value);
    return wrapped;
}

static bool is_credential_name(const char *name)
{
    AUTO_FREE char *lower = text_lowered(name);
    /* A policy's conditions have keys such as aws:TokenIssueTime. */
    return !strchr(name, ':') && secret_name_is(name, strlen(name)) &&
           !text_matches_one_of(lower, descriptions) && !text_matches_one_of(lower, instructions) &&
           !text_equal(lower, "parametervalue");
}

static bool is_hidden_from_reads(const struct masking *masking, const struct place *place)
{
    AUTO_FREE char *path = text_format("%s.%s", place->parent, place->name);
    size_t i;
    const json_t *entry, *hidden = json_object_get(model_service(masking->model), "hidden");
    json_array_foreach (hidden, i, entry)
        if (text_is_one_of(json_string_value(entry), WORDS(place->name, path)))
            return true;
    return false;
}

/* Of a member of a structure. */
static enum secrecy secrecy_of(const struct masking *masking, const struct place *place)
{
    AUTO_FREE char *lower = text_lowered(place->name);
    const json_t *leaf = place->type;
    while (type_is(leaf, "list") || type_is(leaf, "map"))
        leaf = json_object_get(leaf, type_is(leaf, "list") ? "item" : "value");
    bool is_sensitive = place->is_sensitive || type_has(leaf, "sensitive");
    bool is_key_of_data =
        text_matches_one_of(lower, WORDS("key", "tagkey", "*partitionkey", "s3*"));
    if (!type_is(leaf, "structure") &&
        (is_credential_name(place->name) ||
         (is_sensitive && !is_key_of_data && text_matches_one_of(lower, credentials_if_sensitive))))
        return CREDENTIAL;
    if (!masking->is_reply && text_matches_one_of(lower, instructions))
        return place->secrecy;
    bool is_setting = is_hidden_from_reads(masking, place) ||
                      (is_sensitive && text_matches_one_of(lower, settings_if_sensitive));
    return is_setting && place->secrecy == OPEN ? SETTING : place->secrecy;
}

/* As in {"Name": "DB_PASSWORD", "Value": …}, and for the parameters of SSM and of stacks. */
static enum secrecy secrecy_of_value(const struct masking *masking, const json_t *holder,
                                     const char *name)
{
    if (!text_matches_one_of(name, WORDS("[Vv]alue", "ParameterValue", "AttributeValue")))
        return OPEN;
    for (const char *const *key = WORDS("Name", "name", "Key", "key", "ParameterKey", "OptionName",
                                        "ParameterName", "AttributeName");
         *key; key++)
        if (is_credential_name(json_text_or_empty(holder, *key)))
            return CREDENTIAL;
    const char *type = json_text_at(holder, "Type");
    if (text_equal(type, "SecureString"))
        return CREDENTIAL;
    bool is_in_store =
        text_equal(masking->model.service, "ssm") && !type && json_object_get(holder, "Overwrite");
    const char *parameter = json_text_at(holder, is_in_store ? "Name" : "ParameterKey");
    return parameter && !json_object_get(masking->plain, parameter) ? SETTING : OPEN;
}

static json_t *masked(const struct masking *masking, struct place place, json_t *value);

/* IAM's replies have their policies percent-encoded. */
static json_t *document_in(const struct masking *masking, const char *text)
{
    bool is_encoded = masking->is_reply && text_starts(text, "%7B");
    AUTO_FREE char *decoded = is_encoded ? url_decode(text, strlen(text)) : NULL;
    text = decoded ? decoded : text;
    return text[strspn(text, " \t\r\n")] == '{' ? decode_document(text, strlen(text)) : NULL;
}

static json_t *masked_text(const struct masking *masking, struct place place, json_t *value)
{
    const char *text = json_string_value(value);
    AUTO_JSON *document = place.documents < MAX_DOCUMENTS_DEEP ? document_in(masking, text) : NULL;
    if (document)
        return masked(masking, (struct place){"", "", .documents = place.documents + 1}, document);
    AUTO_FREE char *shown = masking_text(text);
    return shown ? wrap(value, shown, CREDENTIAL) : json_incref(value);
}

static json_t *masked_blob(const struct masking *masking, struct place place, json_t *value)
{
    AUTO_BUF bytes = {0};
    if (!base64_decode(&bytes, json_string_value(value), json_string_length(value)))
        return masked_text(masking, place, value);
    const char *text = buf_text(&bytes);
    if (bytes.len <= MAX_BLOB_AS_TEXT && strlen(text) == bytes.len && utf8_is_valid(text)) {
        AUTO_JSON *as_text = json_string(text);
        return masked_text(masking, place, as_text);
    }
    AUTO_FREE char *hash = signing_hash(text, bytes.len);
    return json_sprintf("(%zu bytes that are not shown, with the SHA-256 %s)", bytes.len, hash);
}

static json_t *masked_members(const struct masking *masking, struct place place,
                              const json_t *members, json_t *value)
{
    json_t *copy = json_object(), *inner;
    const char *key;
    json_object_foreach (value, key, inner) {
        struct place at = place;
        at.type = members ? json_object_get(members, key) : json_object_get(place.type, "value");
        at.is_sensitive |= type_has(at.type, "sensitive");
        if (type_has(at.type, "token"))
            continue;
        if (members) {
            at.parent = place.name;
            at.name = key;
            at.secrecy = secrecy_of(masking, &at);
        } else if (is_credential_name(key) && (at.type || json_is_string(inner))) {
            /* In DynamoDB such a key is no credential. It names a table, or the attribute that says
             * which item is meant. */
            if (!text_is_one_of(place.name, WORDS("RequestItems", "Key", "Keys")))
                at.secrecy = json_is_string(inner) ? CREDENTIAL : SETTING;
        } else if (!at.type && masking->is_reply) {
            at.parent = place.name;
            at.name = key;
            at.secrecy = is_hidden_from_reads(masking, &at) && !at.secrecy ? SETTING : at.secrecy;
        }
        enum secrecy paired = secrecy_of_value(masking, value, key);
        at.secrecy = paired > at.secrecy ? paired : at.secrecy;
        json_object_set_new(copy, key, masked(masking, at, inner));
    }
    return copy;
}

static json_t *masked(const struct masking *masking, struct place place, json_t *value)
{
    if (json_is_object(value))
        return masked_members(masking, place, model_members(masking->model, place.type, "shape"),
                              value);
    if (json_is_array(value)) {
        json_t *copy = json_array(), *item;
        size_t i;
        place.type = json_object_get(place.type, "item");
        json_array_foreach (value, i, item)
            json_array_append_new(copy, masked(masking, place, item));
        return copy;
    }
    const char *text = json_string_value(value);
    if (!text || !*text || type_has(place.type, "choice") || type_is(place.type, "timestamp"))
        return json_incref(value);
    bool is_arn = text_starts(text, "arn:aws") && text_is_word(text, ":/-_.+=,@*!");
    if (place.secrecy != OPEN && !is_arn)
        return wrap(value, MASKING_HIDDEN, place.secrecy);
    return type_is(place.type, "blob") || text_equal(place.name, "UserData")
               ? masked_blob(masking, place, value)
               : masked_text(masking, place, value);
}

json_t *masking_apply(const struct masking *masking, const json_t *members, json_t *parameters)
{
    return masked_members(masking, (struct place){"", ""}, members, parameters);
}

json_t *masking_unwrap(json_t *value, enum masking_use use)
{
    if (masking_is_wrapped(value)) {
        bool is_real =
            use == MASKING_TO_COMPARE ||
            (use == MASKING_FOR_PLAN && json_is_true(json_object_get(value, "is_setting")));
        return json_incref(json_object_get(value, is_real ? REAL : "shown"));
    }
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object(), *inner;
    size_t i;
    const char *key;
    json_array_foreach (value, i, inner)
        json_array_append_new(copy, masking_unwrap(inner, use));
    json_object_foreach (value, key, inner)
        json_object_set_new(copy, key, masking_unwrap(inner, use));
    return copy;
}
