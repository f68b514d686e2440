#include "audit/log_view.h"

#include <string.h>
#include <time.h>

#include "audit/log_outcome.h"
#include "base/mem.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/utf8.h"

#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define GREEN "32"
#define YELLOW "1;33"
#define MAGENTA "1;35"
#define INDENT "              "
enum { SHORT_ID = 8 };

/* What a run's operations amount to, for the filters and the outcome. */
struct summary {
    /* The gravest, but for a request that failed, which need not matter. */
    enum log_outcome outcome;
    bool tried_change, was_held_back, failed;
};

static struct summary summarise(const struct logged_run *run)
{
    struct summary summary = {
        .outcome = LOG_OK,
        .failed =
            run->exit_code.start ? json_scan_number(run->exit_code) : !run->is_only_in_journal,
        /* Where the log does not say what was asked, it may have been anything. */
        .tried_change = !run->operations.start || run->unlisted_requests.start,
    };
    struct logged_operation entry;
    for (struct json_slice rest = run->operations; logged_operation_next(&rest, &entry);) {
        enum log_outcome outcome = log_outcome_of(&entry);
        bool is_write = json_scan_is(entry.access, "write");
        summary.tried_change |=
            (is_write && outcome != LOG_REHEARSED) || !entry.access.start; /* a tunnel */
        summary.was_held_back |= outcome == LOG_REFUSED || outcome == LOG_DECLINED;
        /* S3 fails a batch of deletes with a status of success. */
        summary.failed |=
            outcome == LOG_FAILED && is_write &&
            (run->is_only_in_journal || json_scan_is(entry.operation, "DeleteObjects"));
        if (outcome < summary.outcome && outcome != LOG_FAILED)
            summary.outcome = outcome;
    }
    return summary;
}

/* A change stands out even if something else in the same run went wrong. */
static const char *outcome_of(const struct logged_run *run, const struct summary *summary,
                              const char **colour)
{
    enum log_outcome outcome =
        summary->failed && summary->outcome > LOG_FAILED ? LOG_FAILED : summary->outcome;
    *colour = outcome <= LOG_URL_GIVEN || outcome == LOG_SECRET ? YELLOW
              : outcome < LOG_FAILED                            ? MAGENTA
              : outcome == LOG_FAILED                           ? RED
                                                                : GREEN;
    return outcome == LOG_FAILED && !run->exit_code.start && !run->is_only_in_journal
               ? "unfinished"
               : log_outcome_names[outcome];
}

/* A NULL colour goes back to the usual one. */
static void paint(const struct log_view *view, struct buf *out, const char *colour)
{
    if (!view->in_colour)
        return;
    buf_add_text(out, "\033[");
    buf_add_text(out, colour ? colour : "0");
    buf_add_char(out, 'm');
}

static void add_value(struct buf *out, const char *before, struct json_slice value)
{
    AUTO_FREE char *text = json_scan_text(value);
    if (text && *text) {
        buf_add_text(out, before);
        utf8_add_visibly(out, text);
    }
}

static void add_heading(struct log_view *view, const struct logged_run *run, struct buf *out)
{
    AUTO_BUF call = {0};
    json_scan_copy(&call, run->call);
    if (text_equal(call.data, view->last_call.data))
        return;
    buf_truncate(&view->last_call, 0);
    buf_add_text(&view->last_call, call.data);
    buf_add_text(out, view->shown ? "\n" : "");
    paint(view, out, BOLD);
    struct tm parts = {0};
    if (strptime(run->time.start, "\"%Y-%m-%dT%H:%M:%S", &parts)) {
        time_t moment = timegm(&parts);
        enum { ROOM = 64 };
        localtime_r(&moment, &parts);
        buf_extend(out, strftime(buf_reserve(out, ROOM), ROOM, "%Y-%m-%d %H:%M:%S", &parts));
    }
    paint(view, out, NULL);
    add_value(out, "  ", run->tool);
    AUTO_FREE char *id = json_scan_text(run->call);
    if (id && strlen(id) > SHORT_ID && text_is_word(id, ""))
        buf_printf(out, "  %.*s", SHORT_ID, id);
    buf_add_char(out, '\n');
}

static void add_command(const struct logged_run *run, struct buf *out)
{
    AUTO_STRV words = {0};
    for (struct json_slice rest = run->argv, word; json_scan_next(&rest, NULL, &word);) {
        char *text = json_scan_text(word);
        strv_adopt(&words, text ? text : text_copy(""));
    }
    AUTO_FREE char *line = strv_quote(&words);
    utf8_add_visibly(out, words.count ? line : "(its start is no longer in the log)");
}

static void add_operation(const struct log_view *view, const struct logged_operation *entry,
                          struct buf *out)
{
    bool is_read = json_scan_is(entry->access, "read");
    paint(view, out, logged_operation_was_held_back(entry) ? MAGENTA : is_read ? DIM : YELLOW);
    add_value(out, INDENT, entry->service);
    add_value(out, " ", entry->operation);
    if (json_scan_number(entry->count) > 1)
        buf_printf(out, " x%lld", json_scan_number(entry->count));
    add_value(out, "  ", entry->host);
    add_value(out, "  ", entry->account);
    add_value(out, "  ", entry->region);
    if (!is_read)
        add_value(out, "  ", entry->access);
    add_value(out, "  ", entry->decision);
    add_value(out, ": ", entry->answer);
    add_value(out, "  error: ", entry->error);
    paint(view, out, NULL);
    buf_add_char(out, '\n');
    bool shows_targets = view->only_changes && json_scan_is(entry->access, "write");
    for (struct json_slice rest = entry->resources, arn;
         shows_targets && json_scan_next(&rest, NULL, &arn);) {
        add_value(out, INDENT "  ", arn);
        buf_add_char(out, '\n');
    }
}

static void add_text(struct log_view *view, const struct logged_run *run,
                     const struct summary *summary, struct buf *out)
{
    const char *colour, *outcome = outcome_of(run, summary, &colour);
    add_heading(view, run, out);
    paint(view, out, colour);
    buf_add_text(out, "  ");
    buf_add_text(out, outcome);
    paint(view, out, NULL);
    buf_add(out, INDENT,
            strlen(outcome) + 3 < strlen(INDENT) ? strlen(INDENT) - strlen(outcome) - 3 : 0);
    add_value(out, " [", run->profile);
    buf_add_text(out, run->profile.start ? "] " : " ");
    add_command(run, out);
    if (json_scan_number(run->exit_code))
        buf_printf(out, "  (exit %lld)", json_scan_number(run->exit_code));
    buf_add_char(out, '\n');
    struct logged_operation entry;
    for (struct json_slice rest = run->operations; logged_operation_next(&rest, &entry);)
        add_operation(view, &entry, out);
    if (run->unlisted_requests.start)
        buf_printf(out, INDENT "and %lld more requests\n",
                   json_scan_number(run->unlisted_requests));
    if (run->lacks_reads && !run->is_only_in_journal)
        buf_add_text(out, INDENT "it has not ended, or its server was killed\n");
    if (view->only_changes && !run->operations.start)
        buf_add_text(out, INDENT "the log does not say what it asked of AWS\n");
}

static void add_json(const struct logged_run *run, const struct summary *summary, struct buf *out)
{
    const struct {
        const char *key;
        struct json_slice value;
    } members[] = {
        {"{\"time\":", run->time},
        {",\"call\":", run->call},
        {",\"run\":", run->run},
        {",\"tool\":", run->tool},
        {",\"profile\":", run->profile},
        {",\"argv\":", run->argv},
        {",\"exit_code\":", run->exit_code},
        {",\"duration_ms\":", run->duration_ms},
        {",\"operations\":", run->operations},
        {",\"own_reads\":", run->own_reads},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        buf_add_text(out, members[i].key);
        json_scan_copy(out, members[i].value);
    }
    AUTO_FREE char *outcome = text_lowered(outcome_of(run, summary, &(const char *){NULL}));
    buf_printf(out, ",\"outcome\":\"%s\"}\n", outcome);
}

static bool wants_profile(const struct log_view *view, const struct logged_run *run)
{
    AUTO_FREE char *profile = view->profile ? json_scan_text(run->profile) : NULL;
    return text_equal(profile, view->profile);
}

static bool wants_outcome(const struct log_view *view, struct summary summary)
{
    return (!view->only_changes || summary.tried_change) &&
           (!view->only_failed || summary.failed || summary.was_held_back);
}

bool log_view_wants(const struct log_view *view, const struct logged_run *run)
{
    bool wants_any_outcome = !view->only_changes && !view->only_failed;
    return wants_profile(view, run) && (wants_any_outcome || wants_outcome(view, summarise(run)));
}

void log_view_add(struct log_view *view, const struct logged_run *run, struct buf *out)
{
    if (!wants_profile(view, run))
        return;
    struct summary summary = summarise(run);
    if (!wants_outcome(view, summary))
        return;
    if (view->as_json)
        add_json(run, &summary, out);
    else
        add_text(view, run, &summary, out);
    view->shown++;
}

void log_view_free(struct log_view *view)
{
    buf_free(&view->last_call);
}
