/* Lines go through one queue, in order, and a timer tries its head again while the file is busy.
 *
 * An entry's start line is `queued` until it is written, fails, or has waited PATIENCE_MS. Then the
 * entry's `answer` timer tells the run. Only an entry whose start line `is_in_log` gets an end
 * line, which belongs to the queue alone, since the entry is freed at once. */
#include "audit/audit.h"

#include <errno.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "audit/log_file.h"
#include "audit/operations.h"
#include "audit/redact.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

enum { FORMAT_VERSION = 1, PATIENCE_MS = 1000, RETRY_MS = 2 };
/* Without these bounds, one call with long arguments could rotate all earlier lines away. */
enum { MAX_WORD = 1200, MAX_ARGV = 4 * KIB };

struct line {
    TAILQ_ENTRY(line) link;
    struct buf text;
    size_t written;
    struct audit_entry *waiter; /* for a start line whose entry has not ended */
};

struct audit {
    struct event_base *base;
    char *target;
    bool named_by_user;
    TAILQ_HEAD(, line) queue;
    struct event *retry;
};

struct audit_entry {
    struct audit *audit;
    const char *tool;
    char *id, *call;
    json_t *start; /* the fields of its start line */
    struct operations operations, own_reads;
    int64_t started_ms;
    struct line *queued; /* its start line, until that is written or has failed */
    bool is_in_log;
    char *problem;
    struct event *answer; /* fires when the start line is settled, or has waited too long */
    audit_started_fn *started;
    void *arg;
};

static bool is_file(const struct audit *audit)
{
    return audit->target[0] == '/';
}

/* Call with errno set. Returns NULL if stderr takes over. */
static char *give_up_on_target(struct audit *audit)
{
    bool will_pass = errno == EMFILE || errno == ENFILE;
    char *problem = text_errno("cannot write the audit log %s", audit->target);
    if (!is_file(audit) || audit->named_by_user || will_pass)
        return problem;
    log_write(LOG_WARNING, "%s; it goes to stderr instead", problem);
    free(problem);
    free(audit->target);
    audit->target = text_copy("stderr");
    return NULL;
}

static void drop(struct audit *audit, struct line *line)
{
    TAILQ_REMOVE(&audit->queue, line, link);
    buf_free(&line->text);
    free(line);
}

/* Takes over `problem`, which is NULL if the line was written. */
static void settle(struct audit *audit, struct line *line, char *problem)
{
    struct audit_entry *entry = line->waiter;
    drop(audit, line);
    if (entry) {
        entry->queued = NULL;
        entry->is_in_log = !problem;
        entry->problem = problem;
        clock_arm(entry->answer, 0);
    } else if (problem) {
        log_write(LOG_ERROR, "%s", problem);
        free(problem);
    }
}

/* Writes lines until one has to wait. Returns whether all are through. */
static bool flush(struct audit *audit)
{
    for (struct line *line = TAILQ_FIRST(&audit->queue); line;) {
        enum log_file_status status =
            is_file(audit) ? log_file_append(audit->target, &line->text, &line->written)
                           : log_file_stream(STDERR_FILENO, &line->text, &line->written);
        if (status == LOG_FILE_BUSY) {
            clock_arm(audit->retry, RETRY_MS);
            return false;
        }
        char *problem = status == LOG_FILE_FAILED ? give_up_on_target(audit) : NULL;
        if (status == LOG_FILE_FAILED && !problem) {
            line->written = 0;
            continue;
        }
        struct line *next = TAILQ_NEXT(line, link);
        settle(audit, line, problem);
        line = next;
    }
    return true;
}

static void on_retry(int fd, short what, void *audit)
{
    flush(audit);
}

struct audit *audit_open(struct event_base *base, const char *target, bool named_by_user,
                         char **problem)
{
    struct audit *audit = mem_alloc(sizeof *audit);
    *audit = (struct audit){
        .base = base,
        .target = text_copy(target),
        .named_by_user = named_by_user,
        .retry = clock_timer(base, on_retry, audit),
    };
    TAILQ_INIT(&audit->queue);
    AUTO_FD fd = is_file(audit) ? log_file_open(target) : -1;
    *problem = is_file(audit) && fd < 0 ? give_up_on_target(audit) : NULL;
    if (!*problem)
        return audit;
    audit_close(audit);
    return NULL;
}

const char *audit_target(const struct audit *audit)
{
    return audit->target;
}

void audit_close(struct audit *audit)
{
    if (!audit)
        return;
    for (int64_t deadline = clock_ms() + PATIENCE_MS; !flush(audit) && clock_ms() < deadline;)
        usleep(RETRY_MS * 1000);
    for (struct line *line = TAILQ_FIRST(&audit->queue), *next; line; line = next) {
        next = TAILQ_NEXT(line, link);
        settle(audit, line,
               text_format("the audit log %s stayed busy, and lacks a run's end", audit->target));
    }
    clock_release(&audit->retry);
    free(audit->target);
    free(audit);
}

/* Takes over `details`. */
static struct line *enqueue(struct audit_entry *entry, const char *event, json_t *details)
{
    AUTO_FREE char *time = clock_timestamp();
    AUTO_JSON *fields =
        json_pack("{si ss ss ss ss ss}", "v", FORMAT_VERSION, "time", time, "event", event, "run",
                  entry->id, "call", entry->call, "tool", entry->tool);
    json_object_update_new(fields, details);
    struct line *line = mem_alloc(sizeof *line);
    json_write_line(&line->text, fields);
    entry->start = entry->start ? entry->start : json_incref(fields);
    TAILQ_INSERT_TAIL(&entry->audit->queue, line, link);
    return line;
}

static json_t *bounded_word(const char *word)
{
    if (!word || strlen(word) <= MAX_WORD)
        return json_text(word);
    AUTO_FREE char *start = utf8_abridge(word, MAX_WORD);
    AUTO_FREE char *marked = text_format("%s[cut from %zu bytes]", start, strlen(word));
    return json_text(marked);
}

static json_t *bounded_words(const struct strv *argv)
{
    json_t *words = json_array();
    AUTO_BUF written = {0}; /* since escapes can make a word six times as long */
    size_t count = 0;
    for (; count < argv->count; count++) {
        AUTO_JSON *word = json_pack("[o]", bounded_word(argv->items[count]));
        json_write(&written, word);
        if (written.len > MAX_ARGV)
            break;
        json_array_extend(words, word);
    }
    if (count < argv->count)
        json_array_append_new(words, json_sprintf("...[%zu more words]", argv->count - count));
    return words;
}

/* A line that is partly through has to be finished, or the next would run into it. */
static void withdraw_start(struct audit_entry *entry)
{
    entry->is_in_log = entry->queued->written > 0;
    if (entry->is_in_log)
        entry->queued->waiter = NULL;
    else
        drop(entry->audit, entry->queued);
    entry->queued = NULL;
}

static void on_answer(int fd, short what, void *arg)
{
    struct audit_entry *entry = arg;
    if (entry->queued) {
        withdraw_start(entry);
        entry->problem = text_format("cannot write the audit log %s: another process has held its "
                                     "lock, or has not read from it, for a second",
                                     entry->audit->target);
    }
    entry->started(entry->arg, entry->problem);
}

struct audit_entry *audit_start(struct audit *audit, const struct audit_facts *facts,
                                audit_started_fn *started, void *arg)
{
    struct audit_entry *entry = mem_alloc(sizeof *entry);
    *entry = (struct audit_entry){
        .audit = audit,
        .tool = facts->tool,
        .id = text_random_id(),
        .call = facts->call ? text_copy(facts->call) : text_random_id(),
        .started_ms = clock_ms(),
        .answer = clock_timer(audit->base, on_answer, entry),
        .started = started,
        .arg = arg,
    };
    if (text_equal(audit->target, "off")) {
        clock_arm(entry->answer, 0);
        return entry;
    }
    entry->queued =
        enqueue(entry, "start",
                json_pack("{so so ss* ss}", "argv", bounded_words(facts->argv), "profile",
                          bounded_word(facts->profile), "access_key_id",
                          redact_key_id(facts->access_key_id), "backend", facts->backend));
    entry->queued->waiter = entry;
    clock_arm(entry->answer, PATIENCE_MS);
    flush(audit);
    return entry;
}

json_t *audit_describe(const struct audit_entry *entry)
{
    json_object_set_new(entry->start, "log", json_text(entry->audit->target));
    return entry->start ? entry->start : json_null();
}

void audit_note_request(struct audit_entry *entry, const json_t *report)
{
    if (entry)
        operations_add(json_object_get(json_object_get(report, "request"), "is_own_read")
                           ? &entry->own_reads
                           : &entry->operations,
                       report);
}

void audit_end(struct audit_entry **pointer, int exit_code)
{
    struct audit_entry *entry = *pointer;
    *pointer = NULL;
    if (!entry)
        return;
    if (entry->queued)
        withdraw_start(entry);
    if (entry->is_in_log) {
        json_t *details = json_pack("{si sI}", "exit_code", exit_code, "duration_ms",
                                    (json_int_t)(clock_ms() - entry->started_ms));
        operations_describe(&entry->operations, "operations", details);
        if (entry->own_reads.entries)
            operations_describe(&entry->own_reads, "own_reads", details);
        enqueue(entry, "end", details);
        flush(entry->audit);
    }
    clock_release(&entry->answer);
    free(entry->problem);
    free(entry->id);
    free(entry->call);
    json_decref(entry->start);
    operations_free(&entry->operations);
    operations_free(&entry->own_reads);
    free(entry);
}
