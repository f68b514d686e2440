#include "approval/question.h"

#include <ctype.h>
#include <string.h>

#include "audit/redact.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_SHOWN = 160 };

/* In ASCII, so that no letter can pass for another, and with nothing that Markdown could hide. */
static void add_quoted(struct buf *text, const char *value)
{
    AUTO_JSON *string = json_text(value);
    AUTO_FREE char *quoted = mem_check(json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
    size_t len = strlen(quoted);
    for (size_t i = 0; i < len; i++) {
        if (len > MAX_SHOWN && i == MAX_SHOWN / 2) {
            buf_printf(text, "...(%zu more)...", len - MAX_SHOWN);
            i += len - MAX_SHOWN;
        }
        if (strchr("<`\x7F", quoted[i]) || (quoted[i] == ']' && strchr("([:", quoted[i + 1])))
            buf_printf(text, "\\u%04x", quoted[i]);
        else
            buf_add_char(text, quoted[i]);
    }
}

static void add_name(struct buf *text, const char *name)
{
    if (text_is_word(name, "-_.") && strlen(name) < MAX_SHOWN)
        buf_add_text(text, name);
    else
        add_quoted(text, name);
}

/* Asks the audit log's rules, as if the field were a flag: MasterUserPassword is tried as
 * --master-user-password. The space before the value keeps that from being read as a flag. */
static bool looks_secret(const char *name, const char *value)
{
    AUTO_BUF flag = {0};
    buf_add_text(&flag, "--");
    for (const char *at = name; *at; at++) {
        if (at > name && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            buf_add_char(&flag, '-');
        buf_add_char(&flag,
                     (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '-'));
    }
    AUTO_STRV words = strv_of(WORDS("aws", flag.data));
    AUTO_STRV safe = {0};
    strv_adopt(&words, text_format(" %s", value));
    redact_reported(&words, NULL, 0, &safe);
    return !text_equal(strv_at(&safe, 2), words.items[2]);
}

/* As in Name = "DB_PASSWORD", Value = "...". A stack's parameters can hold one under any name. */
static bool is_value_of_secret(const json_t *fields, const char *name)
{
    if (!text_matches_one_of(name, WORDS("*[Vv]alue")))
        return false;
    const char *dot = strrchr(name, '.');
    AUTO_FREE char *parent = text_slice(name, dot ? (size_t)(dot + 1 - name) : 0);
    size_t i;
    const json_t *field;
    json_array_foreach (fields, i, field) {
        const char *other = json_string_value(json_array_get(field, 0));
        const char *says = json_string_value(json_array_get(field, 1));
        if (other && says && text_starts(other, parent) && looks_secret(says, "x"))
            return true;
    }
    return text_ends(name, "ParameterValue");
}

static void add_target(struct buf *text, const json_t *target)
{
    size_t i;
    const json_t *field;
    json_array_foreach (json_object_get(target, "fields"), i, field) {
        const char *name = json_string_value(json_array_get(field, 0));
        const char *value = json_string_value(json_array_get(field, 1));
        buf_add_text(text, i ? "\n- " : "\n\nThe request says:\n- ");
        add_name(text, name ? name : "");
        buf_add_text(text, " = ");
        if (name && value && !looks_secret(name, value) &&
            !is_value_of_secret(json_object_get(target, "fields"), name))
            add_quoted(text, value);
        else
            buf_add_text(text, "(hidden)");
    }
    json_int_t more = json_integer_value(json_object_get(target, "more"));
    if (more)
        buf_printf(text, "\n\nand %lld more, which are NOT shown.", (long long)more);
}

static const char *account_of(const json_t *facts)
{
    const char *account = json_text_at(facts, "account");
    return account ? account : "not known";
}

char *question_text(const json_t *facts)
{
    struct buf text = {0};
    bool is_write = text_equal(json_text_at(facts, "access"), "write");
    if (json_is_true(json_object_get(facts, "is_presigned")))
        buf_add_text(&text, "Give the assistant a signed URL or token for this?");
    else
        buf_add_text(&text,
                     is_write ? "Allow this change in AWS?" : "Let the assistant see a secret?");
    buf_printf(&text, "\n\n- Operation: %s %s\n- Account: %s\n- Profile: ",
               json_text_or_empty(facts, "service"), json_text_or_empty(facts, "operation"),
               account_of(facts));
    add_name(&text, json_text_or_empty(facts, "profile"));
    buf_printf(&text, "\n- Region: %s", json_text_or_empty(facts, "region"));
    add_target(&text, json_object_get(facts, "target"));
    return buf_take(&text);
}

static const json_t *scope_of(const json_t *facts)
{
    bool is_plain_change = text_equal(json_text_at(facts, "access"), "write") &&
                           !json_is_true(json_object_get(facts, "is_presigned")) &&
                           !text_equal(json_text_at(facts, "operation"), "unknown");
    return is_plain_change ? json_object_get(json_object_get(facts, "target"), "scope") : NULL;
}

json_t *question_choices(const json_t *facts)
{
    AUTO_STRV scope = json_strings(scope_of(facts), NULL);
    AUTO_BUF same = {0};
    buf_printf(&same, "Yes, and for the rest of this call every %s %s",
               json_text_or_empty(facts, "service"), json_text_or_empty(facts, "operation"));
    for (size_t i = 0; i < scope.count; i++) {
        buf_add_text(&same, i ? ", " : " on ");
        add_name(&same, scope.items[i]);
    }
    buf_printf(&same, " in account %s, %s", account_of(facts), json_text_or_empty(facts, "region"));
    return json_pack("{ss ss ss*}", "no", "No, and send no more changes in this call", "once",
                     "Yes, this once", "same", scope_of(facts) ? same.data : NULL);
}

char *question_kind(const json_t *facts)
{
    if (!scope_of(facts))
        return NULL;
    struct buf kind = {0};
    json_write(&kind, scope_of(facts));
    for (const char *const *key =
             WORDS("service", "operation", "account", "region", "host", "profile");
         *key; key++)
        buf_printf(&kind, " %s", json_text_or_empty(facts, *key));
    return buf_take(&kind);
}
