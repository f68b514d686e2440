#include "output/outline.h"

#include <ctype.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "output/documents.h"

enum { MAX_NODES = 1000, MAX_KEYS = 100, MAX_KEY = 80, MAX_KEYS_TEXT = 900, MAX_TEXT = 2000 };

/* All the values that one path leads to. */
struct node {
    struct node *parent;
    struct json_slice key; /* with its quotes; none for the items of a list */
    struct node *first_member, *next, *items;
    size_t depth;
    size_t lists, item_count, longest;
    size_t key_count;
    bool has_more_keys;
};

struct shape {
    struct node *nodes;
    size_t count;
};

static int length_of(struct json_slice slice)
{
    return (int)(slice.end - slice.start);
}

/* NULL once there are too many. */
static struct node *add_node(struct shape *shape, struct node *parent, struct json_slice key)
{
    if (shape->count == MAX_NODES)
        return NULL;
    shape->nodes[shape->count] = (struct node){parent, key, .depth = parent->depth + 1};
    return &shape->nodes[shape->count++];
}

static struct node *member_of(struct shape *shape, struct node *object, struct json_slice key)
{
    struct node **link = &object->first_member;
    while (*link && (length_of((*link)->key) != length_of(key) ||
                     memcmp((*link)->key.start, key.start, (size_t)length_of(key)) != 0))
        link = &(*link)->next;
    if (!*link && object->key_count < MAX_KEYS && length_of(key) <= MAX_KEY) {
        *link = add_node(shape, object, key);
        object->key_count++;
    }
    object->has_more_keys |= !*link;
    return *link;
}

/* The JSON is known to be well formed, so these only find the way through it, in one pass. Each
 * returns what follows the thing at `at`. A NULL node is one that is not recorded. */

static const char *pass_separators(const char *at)
{
    while (*at <= ' ' || *at == ',' || *at == ':')
        at++;
    return at;
}

static const char *pass_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

static const char *pass_value(struct shape *shape, struct node *node, const char *at);

static const char *pass_object(struct shape *shape, struct node *node, const char *at)
{
    for (at++; *(at = pass_separators(at)) != '}';) {
        struct json_slice key = {at, pass_string(at)};
        at = pass_value(shape, node ? member_of(shape, node, key) : NULL, pass_separators(key.end));
    }
    return at + 1;
}

static const char *pass_list(struct shape *shape, struct node *node, const char *at)
{
    if (node && !node->items)
        node->items = add_node(shape, node, (struct json_slice){0});
    size_t length = 0;
    for (at++; *(at = pass_separators(at)) != ']'; length++)
        at = pass_value(shape, node ? node->items : NULL, at);
    if (node) {
        node->lists++;
        node->item_count += length;
        node->longest = length > node->longest ? length : node->longest;
    }
    return at + 1;
}

static const char *pass_value(struct shape *shape, struct node *node, const char *at)
{
    if (*at == '{')
        return pass_object(shape, node, at);
    if (*at == '[')
        return pass_list(shape, node, at);
    return *at == '"' ? pass_string(at) : at + strcspn(at, ",]}");
}

/* In quotes, unless jq takes it without. */
static void add_key(struct buf *text, struct json_slice key)
{
    AUTO_FREE char *bare = text_slice(key.start + 1, (size_t)length_of(key) - 2);
    if (text_is_word(bare, "_") && !isdigit((unsigned char)*bare))
        buf_add_text(text, bare);
    else
        buf_add(text, key.start, (size_t)length_of(key));
}

static void add_path(struct buf *text, const struct node *node)
{
    if (node->depth > 1)
        add_path(text, node->parent);
    if (node->key.start || node->depth <= 1)
        buf_add_char(text, '.');
    if (node->key.start)
        add_key(text, node->key);
    else if (node->depth)
        buf_add_text(text, "[]");
}

static void add_keys(struct buf *text, const struct node *node)
{
    size_t start = text->len;
    const struct node *member = node->first_member;
    for (; member && text->len - start < MAX_KEYS_TEXT; member = member->next) {
        buf_add_text(text, member == node->first_member ? ": {" : ", ");
        add_key(text, member->key);
    }
    buf_add_text(text, member || node->has_more_keys ? ", ...}\n" : "}\n");
}

static void describe_lists(struct buf *text, const struct node *node)
{
    if (!node->lists)
        return;
    add_path(text, node);
    if (node->lists == 1)
        buf_printf(text, ": list of %zu\n", node->item_count);
    else
        buf_printf(text, ": %zu lists of up to %zu, %zu in all\n", node->lists, node->longest,
                   node->item_count);
}

/* Returns false if a line did not fit. */
static bool describe_depth(struct buf *text, const struct shape *shape, size_t depth)
{
    for (const struct node *node = shape->nodes; node < shape->nodes + shape->count; node++) {
        size_t before = text->len;
        if (node->depth != depth)
            continue;
        describe_lists(text, node);
        if (node->first_member) {
            add_path(text, node);
            add_keys(text, node);
        }
        if (text->len > MAX_TEXT) {
            buf_truncate(text, before);
            return false;
        }
    }
    return true;
}

char *outline_of(const char *text)
{
    AUTO_FREE struct node *nodes = mem_alloc(MAX_NODES * sizeof *nodes);
    struct shape shape = {nodes, .count = 1};
    struct documents documents = {{text, text + strlen(text)}};
    size_t count = 0, deepest = 0;
    for (struct json_slice document; documents_next(&documents, &document); count++)
        pass_value(&shape, nodes, document.start);
    for (size_t i = 0; i < shape.count; i++)
        deepest = nodes[i].depth > deepest ? nodes[i].depth : deepest;
    AUTO_BUF outline = {0};
    if (count > 1)
        buf_printf(&outline, "%zu documents, taken together:\n", count);
    bool is_whole = true;
    for (size_t depth = 0; is_whole && depth <= deepest; depth++)
        is_whole = describe_depth(&outline, &shape, depth);
    if (!is_whole || shape.count == MAX_NODES)
        buf_add_text(&outline, "...");
    buf_trim_end(&outline);
    return outline.len ? utf8_repair(outline.data) : NULL;
}
