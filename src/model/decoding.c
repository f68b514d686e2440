#include "model/decoding.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/base64.h"
#include "base/text.h"
#include "net/url.h"

#define NOT_TEXT "a field is no UTF-8 text"
static const double end_of_year_9999 = 253402300800.0;

json_t *decoding_fail(struct decoding *decoding, const char *problem)
{
    decoding->problem = decoding->problem ? decoding->problem : problem;
    return NULL;
}

void decoding_set(struct decoding *decoding, json_t *object, const char *name, json_t *value)
{
    if (json_object_get(object, name))
        decoding_fail(decoding, DECODING_TWICE);
    if (json_object_set_new(object, name, value) != 0)
        decoding_fail(decoding, NOT_TEXT);
}

void decoding_set_unknown(struct decoding *decoding, json_t *object, const char *name,
                          json_t *value)
{
    AUTO_FREE char *marked = text_format(DECODE_UNKNOWN "%s", name);
    decoding->has_unknown |= !decoding->is_reply;
    if (decoding->is_reply)
        json_decref(value);
    else
        decoding_set(decoding, object, marked, value);
}

json_t *decoding_time(struct decoding *decoding, double seconds)
{
    if (!(fabs(seconds) < end_of_year_9999))
        return decoding_fail(decoding, "a time is out of range");
    double whole = floor(seconds);
    int ms = (int)fmin(round((seconds - whole) * 1000), 999);
    struct tm utc = {0};
    gmtime_r(&(time_t){(time_t)whole}, &utc);
    AUTO_FREE char *fraction = ms ? text_format(".%03d", ms) : text_copy("");
    return json_sprintf("%04d-%02d-%02dT%02d:%02d:%02d%sZ", utc.tm_year + 1900, utc.tm_mon + 1,
                        utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, fraction);
}

json_t *decoding_blob(const char *bytes, size_t len)
{
    AUTO_BUF text = {0};
    base64_encode(&text, bytes, len);
    return json_stringn_nocheck(buf_text(&text), text.len);
}

/* NULL unless it is written as JSON would write it. */
static json_t *number_in(const char *text)
{
    bool is_plain = !text[strspn(text, "0123456789+-.eE")];
    return is_plain ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

static json_t *typed_value(struct decoding *decoding, const json_t *type, const char *text)
{
    if (type_is(type, "boolean"))
        return text_is_one_of(text, WORDS("true", "false")) ? json_boolean(*text == 't') : NULL;
    AUTO_JSON *number = number_in(text);
    if (type_is(type, "integer") || type_is(type, "long"))
        return json_is_integer(number) ? json_incref(number) : NULL;
    if (type_is(type, "timestamp"))
        return number ? decoding_time(decoding, json_number_value(number)) : json_string(text);
    if (!type_is(type, "float") && !type_is(type, "double"))
        return NULL;
    return text_is_one_of(text, WORDS("NaN", "Infinity", "-Infinity")) ? json_string(text)
                                                                       : json_incref(number);
}

json_t *decoding_scalar(struct decoding *decoding, const json_t *type, const char *text)
{
    bool is_text = !type || type_is(type, "string") || type_is(type, "blob");
    json_t *value = is_text ? json_string(text) : typed_value(decoding, type, text);
    /* The emulators are lax about a reply's types. */
    if (!value && decoding->is_reply)
        return json_text(text);
    return value ? value : decoding_fail(decoding, is_text ? NOT_TEXT : DECODING_WRONG_TYPE);
}

void decoding_add_pairs(struct decoding *decoding, struct decoding_pairs *pairs, const char *text)
{
    /* Servers disagree on whether a semicolon separates fields, and url_decode() keeps no NUL. */
    if (text && text_has_one_of(text, WORDS(";", "%00")))
        decoding_fail(decoding, "a field has a raw semicolon or a NUL");
    for (size_t len; text && *text; text += len + (text[len] != '\0')) {
        AUTO_FREE char *pair = text_slice(text, len = strcspn(text, "&"));
        for (char *plus = pair; (plus = strchr(plus, '+'));)
            *plus = ' ';
        const char *value = strchr(pair, '=') ? text_after(pair, "=") : "";
        if (len) {
            strv_adopt(&pairs->names, url_decode(pair, strcspn(pair, "=")));
            strv_adopt(&pairs->values, url_decode(value, strlen(value)));
        }
    }
}

void decoding_pairs_free(struct decoding_pairs *pairs)
{
    strv_free(&pairs->names);
    strv_free(&pairs->values);
}

bool decoding_is_envelope(const char *name)
{
    AUTO_FREE char *lower = text_lowered(name);
    return text_starts(lower, "x-amz-checksum-") ||
           text_is_one_of(lower,
                          WORDS("x-amz-algorithm", "x-amz-credential", "x-amz-date",
                                "x-amz-expires", "x-amz-signedheaders", "x-amz-signature",
                                "x-amz-security-token", "x-amz-s3session-token", "x-amz-region-set",
                                "x-amz-content-sha256", "x-amz-sdk-checksum-algorithm",
                                "x-amz-trailer", "x-amz-te", "x-amz-decoded-content-length",
                                "x-amz-user-agent", "x-amz-api-version", "x-amz-glacier-version",
                                "x-amz-sha256-tree-hash", "x-amzn-trace-id", "x-id"));
}
