/* RFC 8949, as far as Smithy's RPC v2 uses it. It is read straight into JSON, so that the limits
 * hold before anything is allocated: an item's stated size is never believed. */
#include <math.h>
#include <string.h>

#include "model/decoding.h"

enum major { UNSIGNED, NEGATIVE, BYTES, TEXT, ARRAY, MAP, TAG, SIMPLE };
enum { FALSE_VALUE = 20, TRUE_VALUE, NULL_VALUE, UNDEFINED, ONE_BYTE, HALF, SINGLE, DOUBLE };
enum { INDEFINITE = 31, BREAK = 0xFF };

struct cbor {
    const unsigned char *at, *end;
    size_t values;
};

struct item_head {
    enum major major;
    unsigned form;
    uint64_t number;
};

static bool take_head(struct cbor *cbor, struct item_head *head)
{
    if (cbor->at == cbor->end || ++cbor->values > DECODING_MAX_VALUES)
        return false;
    unsigned form = *cbor->at & 0x1FU;
    *head = (struct item_head){*cbor->at++ >> 5, form, form < ONE_BYTE ? form : 0};
    size_t size = form >= ONE_BYTE && form <= DOUBLE ? (size_t)1 << (form - ONE_BYTE) : 0;
    if (size > (size_t)(cbor->end - cbor->at))
        return false;
    while (size--)
        head->number = head->number << 8 | *cbor->at++;
    return form <= DOUBLE || (form == INDEFINITE && head->major >= BYTES && head->major <= MAP);
}

/* Whether a string, array or map of which `count` parts have been read has no more. */
static bool is_over(struct cbor *cbor, const struct item_head *head, uint64_t count)
{
    if (head->form != INDEFINITE)
        return count == head->number;
    bool is_break = cbor->at < cbor->end && *cbor->at == BREAK;
    cbor->at += is_break;
    return is_break;
}

static bool take_bytes(struct cbor *cbor, const struct item_head *head, struct buf *out)
{
    if (head->form != INDEFINITE) {
        if (head->number > (size_t)(cbor->end - cbor->at))
            return false;
        buf_add(out, cbor->at, head->number);
        cbor->at += head->number;
        return true;
    }
    for (struct item_head part; !is_over(cbor, head, 0);)
        if (!take_head(cbor, &part) || part.major != head->major || part.form == INDEFINITE ||
            !take_bytes(cbor, &part, out))
            return false;
    return true;
}

static json_t *take_string(struct cbor *cbor, const struct item_head *head)
{
    AUTO_BUF bytes = {0};
    if (!take_bytes(cbor, head, &bytes))
        return NULL;
    if (head->major == BYTES)
        return decoding_blob(buf_text(&bytes), bytes.len);
    return strlen(buf_text(&bytes)) == bytes.len ? json_string(buf_text(&bytes)) : NULL;
}

/* IEEE 754, with this many bits for the exponent and for the fraction. */
static json_t *real_of(uint64_t bits, int exponent_bits, int fraction_bits)
{
    double fraction = (double)(bits & ((1ULL << fraction_bits) - 1));
    int highest = (1 << exponent_bits) - 1, exponent = (int)(bits >> fraction_bits) & highest;
    bool is_negative = bits >> (exponent_bits + fraction_bits);
    if (exponent == highest)
        return json_string(fraction > 0 ? "NaN" : is_negative ? "-Infinity" : "Infinity");
    double size = ldexp(exponent ? fraction + ldexp(1, fraction_bits) : fraction * 2,
                        exponent - highest / 2 - fraction_bits);
    return json_real(is_negative ? -size : size);
}

static json_t *simple_value(const struct item_head *head)
{
    switch (head->form) {
    case FALSE_VALUE:
    case TRUE_VALUE:
        return json_boolean(head->form == TRUE_VALUE);
    case NULL_VALUE:
    case UNDEFINED:
        return json_null();
    case HALF:
        return real_of(head->number, 5, 10);
    case SINGLE:
        return real_of(head->number, 8, 23);
    default:
        return head->form == DOUBLE ? real_of(head->number, 11, 52) : NULL;
    }
}

static json_t *take_item(struct cbor *cbor, int depth);

static json_t *take_container(struct cbor *cbor, const struct item_head *head, int depth)
{
    AUTO_JSON *all = head->major == MAP ? json_object() : json_array();
    for (uint64_t count = 0; !is_over(cbor, head, count); count++) {
        bool has_text_key = head->major == MAP && cbor->at < cbor->end && *cbor->at >> 5 == TEXT;
        AUTO_JSON *key = has_text_key ? take_item(cbor, depth) : NULL;
        const char *name = json_string_value(key);
        if (head->major == MAP && (!name || json_object_get(all, name)))
            return NULL;
        json_t *value = take_item(cbor, depth);
        if ((name ? json_object_set_new(all, name, value) : json_array_append_new(all, value)) != 0)
            return NULL;
    }
    return json_incref(all);
}

static json_t *take_item(struct cbor *cbor, int depth)
{
    struct item_head head;
    if (depth > DECODING_MAX_DEPTH || !take_head(cbor, &head))
        return NULL;
    if (head.major <= NEGATIVE && head.number > INT64_MAX)
        return NULL;
    if (head.major <= NEGATIVE)
        return json_integer(head.major == NEGATIVE ? -1 - (json_int_t)head.number
                                                   : (json_int_t)head.number);
    if (head.major <= TEXT)
        return take_string(cbor, &head);
    if (head.major <= MAP)
        return take_container(cbor, &head, depth + 1);
    /* Tag 1 is a time in seconds. Any other would change what its item means. */
    if (head.major == TAG)
        return head.number == 1 ? take_item(cbor, depth + 1) : NULL;
    return simple_value(&head);
}

json_t *cbor_to_json(const char *bytes, size_t len)
{
    struct cbor cbor = {(const unsigned char *)bytes, (const unsigned char *)bytes + len};
    AUTO_JSON *value = take_item(&cbor, 0);
    return cbor.at == cbor.end ? json_incref(value) : NULL;
}
