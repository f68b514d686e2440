/* Expat reads the XML into a tree of elements, which is then walked by the shape. */
#include <expat.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "model/decoding.h"

/* An attribute is kept as a child with this before its name. */
#define ATTRIBUTE "@"

struct element {
    char *name;
    struct buf text;
    struct element *parent, *first, *last, *next;
};
#define EACH_CHILD(child, holder)                                                                  \
    for (const struct element *(child) = (holder)->first; (child); (child) = (child)->next)

struct reader {
    struct decoding *decoding;
    XML_Parser parser;
    struct element *open;
    int depth;
};

/* Takes over `name`. */
static struct element *add_child(struct element *parent, char *name)
{
    struct element *child = mem_alloc(sizeof *child);
    child->name = name;
    child->parent = parent;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    return parent->last = child;
}

static void free_children(struct element *parent)
{
    for (struct element *child = parent->first, *next; child; child = next) {
        next = child->next;
        free_children(child);
        free(child->name);
        buf_free(&child->text);
        free(child);
    }
}

static void stop(struct reader *reader, const char *problem)
{
    decoding_fail(reader->decoding, problem);
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *arg, const char *name, const char **attributes)
{
    struct reader *reader = arg;
    reader->open = add_child(reader->open, text_copy(name));
    for (; *attributes; attributes += 2)
        if (!text_matches_one_of(*attributes, WORDS("xmlns", "xmlns:*")))
            buf_add_text(&add_child(reader->open, text_format(ATTRIBUTE "%s", *attributes))->text,
                         attributes[1]);
    if (++reader->depth > DECODING_MAX_DEPTH)
        stop(reader, DECODING_TOO_DEEP);
}

static void on_end(void *arg, const char *name)
{
    struct reader *reader = arg;
    reader->open = reader->open->parent;
    reader->depth--;
}

static void on_text(void *arg, const char *text, int len)
{
    buf_add(&((struct reader *)arg)->open->text, text, (size_t)len);
}

static void on_declaration(void *reader, const char *version, const char *encoding, int standalone)
{
    if (encoding && strcasecmp(encoding, "utf-8") != 0)
        stop(reader, "its XML is not in UTF-8");
}

/* Expat gives it all that has no handler: comments, CDATA's marks, instructions and a DOCTYPE. No
 * SDK sends those, and readers disagree on them. */
static void on_other(void *arg, const char *text, int len)
{
    struct reader *reader = arg;
    bool is_doctype = len > 2 && strncmp(text, "<!D", 3) == 0;
    if (len && *text == '<' && (is_doctype || !reader->decoding->is_reply))
        stop(reader, "its XML has a comment, CDATA or the like");
}

static void read_tree(struct decoding *decoding, const struct decode_input *input,
                      struct element *document)
{
    struct reader reader = {decoding, mem_check(XML_ParserCreate("UTF-8")), document};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetXmlDeclHandler(reader.parser, on_declaration);
    XML_SetDefaultHandler(reader.parser, on_other);
    if (XML_Parse(reader.parser, input->body, (int)input->body_len, XML_TRUE) != XML_STATUS_OK)
        decoding_fail(decoding, "its body is no well-formed XML");
    XML_ParserFree(reader.parser);
}

/* For an element that the model lacks. */
static json_t *as_it_is(const struct element *element)
{
    json_t *children = element->first ? json_array() : json_text(buf_text(&element->text));
    EACH_CHILD (child, element)
        json_array_append_new(children, json_pack("{so}", child->name, as_it_is(child)));
    return children;
}

static json_t *value_of(struct decoding *decoding, const json_t *type,
                        const struct element *element);

static void add_item(struct decoding *decoding, const json_t *type, const struct element *item,
                     json_t *all)
{
    if (json_is_array(all)) {
        json_array_append_new(all, value_of(decoding, json_object_get(type, "item"), item));
        return;
    }
    const json_t *value_type = json_object_get(type, "value");
    const struct element *key = item->first, *value = item->last;
    if (key && text_equal(value->name, type_name(json_object_get(type, "key"), "key"))) {
        value = item->first;
        key = item->last;
    }
    if (!key || item->first->next != item->last || key->first ||
        !text_equal(key->name, type_name(json_object_get(type, "key"), "key")) ||
        !text_equal(value->name, type_name(value_type, "value")))
        decoding_fail(decoding, "an entry of a map is not a key and a value");
    else
        decoding_set(decoding, all, buf_text(&key->text), value_of(decoding, value_type, value));
}

static json_t *empty(const json_t *type)
{
    return type_is(type, "map") ? json_object() : json_array();
}

/* The member that has this element's name, or NULL. */
static const char *member_for(json_t *members, const char *name)
{
    bool is_attribute = text_starts(name, ATTRIBUTE);
    const char *member;
    json_t *type;
    json_object_foreach (members, member, type)
        if (!type_has(type, "in") && type_has(type, "attribute") == is_attribute &&
            text_equal(type_name(type, member), name + is_attribute))
            return member;
    return NULL;
}

static json_t *members_of(struct decoding *decoding, json_t *members, const struct element *element)
{
    json_t *parameters = json_object();
    EACH_CHILD (child, element) {
        const char *member = member_for(members, child->name);
        const json_t *type = json_object_get(members, member);
        if (!member) {
            decoding_set_unknown(decoding, parameters, child->name, as_it_is(child));
        } else if (type_has(type, "flat")) {
            if (!json_object_get(parameters, member))
                json_object_set_new(parameters, member, empty(type));
            add_item(decoding, type, child, json_object_get(parameters, member));
        } else {
            decoding_set(decoding, parameters, member, value_of(decoding, type, child));
        }
    }
    return parameters;
}

static json_t *value_of(struct decoding *decoding, const json_t *type,
                        const struct element *element)
{
    const char *text = buf_text(&element->text);
    bool is_structure = type_is(type, "structure");
    bool is_scalar = !is_structure && !type_is(type, "list") && !type_is(type, "map");
    if (!decoding->is_reply && (is_scalar ? element->first != NULL : text[strspn(text, " \t\r\n")]))
        return decoding_fail(decoding, DECODING_WRONG_TYPE);
    if (is_scalar)
        return decoding_scalar(decoding, type, text);
    if (is_structure)
        return members_of(decoding, model_members(decoding->model, type, "shape"), element);
    json_t *all = empty(type);
    const char *name =
        json_is_array(all) ? type_name(json_object_get(type, "item"), "member") : "entry";
    EACH_CHILD (item, element) {
        if (!decoding->is_reply && !text_equal(item->name, name))
            decoding_fail(decoding, "an item of a list has a name that the model lacks");
        add_item(decoding, type, item, all);
    }
    return all;
}

json_t *decode_xml(struct decoding *decoding, const json_t *structure,
                   const struct decode_input *input, const char *wrapper)
{
    struct element document = {0};
    read_tree(decoding, input, &document);
    const struct element *root = decoding->problem ? NULL : document.first, *holder = root;
    json_t *parameters = NULL;
    if (root) {
        EACH_CHILD (child, root)
            holder = text_equal(child->name, wrapper) ? child : holder;
        parameters = members_of(decoding, json_object_get(structure, "members"), holder);
    }
    free_children(&document);
    return parameters;
}
