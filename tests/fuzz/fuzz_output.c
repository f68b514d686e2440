/* Output, as a client gets it: in one result, or in the parts of a job. Each part keeps to the
 * limits, and the parts of plain text add up to the whole. */
#include "temp_folder.h"

#include "base/file.h"
#include "output/budget.h"
#include "output/compact.h"
#include "output/outline.h"
#include "output/shown.h"

enum { MAX_CHARS = 100, MAX_BYTES = 120, PIECE = 150 };

static struct store *store(void)
{
    static struct store *made;
    /* The limits are low, so that the files of earlier inputs are removed. */
    struct store_limits limits = {.one_file = MIB, .all_files = MIB};
    made = made ? made : store_new(mem_check(scratch_new(temp_folder())), limits);
    return made;
}

static void require_limits(const char *text, struct shown_rules rules)
{
    require_utf8(text);
    require(!text[utf8_length_of(text, MAX_CHARS)]);
    require(rules.compacts_json || budget_cost(text) <= rules.max_bytes);
}

static bool is_plain(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    return strlen(text) == size && utf8_is_valid(text) && !strpbrk(text, "\a\b\r\033");
}

/* Returns whether more is waiting. */
static bool look(struct capture *capture, struct shown_rules rules, struct buf *seen)
{
    enum shown_backlog backlog = BACKLOG_NONE;
    AUTO_FREE char *part = shown_so_far(capture, rules, &backlog);
    require_limits(part, rules);
    buf_add_text(seen, part);
    return backlog == BACKLOG_TEXT && *part;
}

static void deliver(const char *data, size_t size, struct shown_rules rules, bool in_parts)
{
    struct capture capture = {.store = store(), .in_memory = PIECE, .window.max_chars = MAX_CHARS};
    AUTO_BUF seen = {0};
    for (size_t at = 0; at < size; at += PIECE) {
        require(!capture_add(&capture, data + at, size - at < PIECE ? size - at : PIECE));
        free(capture_last_line(&capture));
        if (in_parts)
            look(&capture, rules, &seen);
    }
    while (in_parts && look(&capture, rules, &seen))
        continue;
    struct shown shown;
    require(!shown_at_end(&capture, rules, &shown));
    require_limits(shown.text, rules);
    require(!shown.losses == !shown.path && shown.total_bytes == size);
    buf_add_text(&seen, shown.text);
    if ((in_parts || !shown.path) && !rules.compacts_json && is_plain(data, size))
        require(seen.len == size && memcmp(buf_text(&seen), data, size) == 0);
    shown_free(&shown);
    capture_free(&capture);
}

/* Compaction takes out white space, and nothing else. */
static void require_same_but_for_spaces(const char *text, const char *compact)
{
    for (; *text; text++) {
        if (*text == *compact)
            compact++;
        else
            require(strchr(" \t\r\n", *text));
    }
    require(!*compact);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct shown_rules rules = {.max_bytes = MAX_BYTES, .compacts_json = size % 3 == 0};
    deliver(data, size, rules, false);
    deliver(data, size, rules, true);
    AUTO_FREE char *text = text_slice(data, size);
    AUTO_FREE char *compact = compact_json_in(text, SIZE_MAX);
    require_same_but_for_spaces(text, compact);
    free(outline_of(text));
    if (utf8_is_valid(text)) {
        AUTO_FREE char *abridged = budget_abridge(text, MAX_BYTES);
        require_utf8(abridged);
        require(budget_cost(abridged) <= MAX_BYTES);
    }
    return 0;
}
