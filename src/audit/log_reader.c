#include "audit/log_reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

#include "audit/log_file.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

/* Lines of different runs are interleaved, so the latest runs are held in a window, where each
 * waits for its end line and for the other runs of its call. When the window is full, its oldest
 * call is handed over. A run of that call which has not ended moves to the stragglers, and returns
 * to the window with its end line. */
enum { MAX_WINDOW = 256, MAX_STRAGGLERS = 2048, MAX_HELD_BYTES = 4 * MIB };

struct held_run {
    TAILQ_ENTRY(held_run) link;
    char *start_line, *end_line;
    size_t size;
    uint64_t call_hash, run_hash;
    struct logged_run facts;
};

struct held_list {
    TAILQ_HEAD(held_runs, held_run) runs;
    size_t count, size;
};

struct reader {
    struct log_reading *reading;
    struct held_list window, stragglers;
};

static void add(struct held_list *list, struct held_run *run)
{
    TAILQ_INSERT_TAIL(&list->runs, run, link);
    list->count++;
    list->size += run->size;
}

static struct held_run *take_out(struct held_list *list, struct held_run *run)
{
    TAILQ_REMOVE(&list->runs, run, link);
    list->count--;
    list->size -= run->size;
    return run;
}

static void hand_over(const struct reader *reader, struct held_run *run)
{
    const char *since = reader->reading->since;
    if (!since || strncmp(run->facts.time.start + 1, since, strlen(since)) >= 0)
        reader->reading->take(reader->reading->arg, &run->facts);
    free(run->start_line);
    free(run->end_line);
    free(run);
}

/* Hands over the oldest call in the window. */
static void advance(struct reader *reader, bool is_at_end)
{
    struct held_list *window = &reader->window, *stragglers = &reader->stragglers;
    uint64_t call = TAILQ_FIRST(&window->runs)->call_hash;
    for (struct held_run *run = TAILQ_FIRST(&window->runs), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (run->call_hash == call && (run->end_line || is_at_end))
            hand_over(reader, take_out(window, run));
        else if (run->call_hash == call)
            add(stragglers, take_out(window, run));
    }
    while (stragglers->count > MAX_STRAGGLERS || stragglers->size > MAX_HELD_BYTES)
        hand_over(reader, take_out(stragglers, TAILQ_FIRST(&stragglers->runs)));
}

static struct held_run *find_unended(struct held_list *list, uint64_t id)
{
    struct held_run *run;
    TAILQ_FOREACH_REVERSE(run, &list->runs, held_runs, link)
    if (run->run_hash == id && !run->end_line)
        break;
    return run;
}

static uint64_t hash_of(struct json_slice id)
{
    AUTO_FREE char *text = json_scan_text(id);
    return text_hash(text ? text : "");
}

/* The run gets none of the facts that only an end line gives. */
static struct held_run *new_run(const struct logged_run *facts, size_t size)
{
    struct held_run *run = mem_alloc(sizeof *run);
    run->size = size;
    run->facts = (struct logged_run){
        .time = facts->time,
        .call = facts->call.start ? facts->call : facts->run,
        .run = facts->run,
        .tool = facts->tool,
        .argv = facts->argv,
        .profile = facts->profile,
        .access_key_id = facts->access_key_id,
    };
    run->call_hash = hash_of(run->facts.call);
    run->run_hash = hash_of(run->facts.run);
    return run;
}

/* Takes over `line`, into which the facts point. */
static void take_end(struct reader *reader, char *line, size_t len, const struct logged_run *facts)
{
    uint64_t id = hash_of(facts->run);
    struct held_run *run = find_unended(&reader->window, id);
    if (!run) {
        run = find_unended(&reader->stragglers, id);
        run = run ? take_out(&reader->stragglers, run) : new_run(facts, 0);
        add(&reader->window, run);
    }
    run->end_line = line;
    run->size += len;
    reader->window.size += len;
    run->facts.exit_code = facts->exit_code;
    run->facts.duration_ms = facts->duration_ms;
    run->facts.operations = facts->operations;
    run->facts.own_reads = facts->own_reads;
    run->facts.unlisted_requests = facts->unlisted_requests;
}

static void take_line(struct reader *reader, const char *text, size_t len)
{
    char *line = text_slice(text, len);
    struct json_slice version = {0}, event = {0};
    struct logged_run facts = {0};
    const struct json_member members[] = {
        {"v", &version},
        {"event", &event},
        {"time", &facts.time},
        {"run", &facts.run},
        {"call", &facts.call},
        {"tool", &facts.tool},
        {"argv", &facts.argv},
        {"profile", &facts.profile},
        {"access_key_id", &facts.access_key_id},
        {"exit_code", &facts.exit_code},
        {"duration_ms", &facts.duration_ms},
        {"operations", &facts.operations},
        {"own_reads", &facts.own_reads},
        {"unlisted_requests", &facts.unlisted_requests},
        {0},
    };
    bool is_known = strlen(line) == len && utf8_is_valid(line) &&
                    json_scan_members((struct json_slice){line, line + len}, members) &&
                    json_scan_number(version) == 1 && facts.time.start;
    if (is_known && json_scan_is(event, "start")) {
        struct held_run *run = new_run(&facts, len);
        run->start_line = line;
        add(&reader->window, run);
    } else if (is_known && json_scan_is(event, "end")) {
        take_end(reader, line, len, &facts);
    } else {
        reader->reading->unreadable_lines +=
            line[strspn(line, " \r\n")] != '\0' || strlen(line) < len;
        free(line);
    }
    while (reader->window.count > MAX_WINDOW || reader->window.size > MAX_HELD_BYTES)
        advance(reader, false);
}

/* Returns false if reading failed. */
static bool take_file(struct reader *reader, FILE *file)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, file)) > 0;) {
        size_t mark = text_starts(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
        take_line(reader, line + mark, (size_t)len - mark);
    }
    return !ferror(file);
}

char *log_reader_read(struct log_reading *reading)
{
    /* All are opened first, so that a rotation meanwhile loses none. */
    FILE *files[LOG_FILE_OLD_FILES + 1];
    char *problem = NULL;
    bool has_any = false;
    for (size_t age = COUNT_OF(files); age-- > 0;) {
        AUTO_FREE char *path =
            age ? text_format("%s.%zu", reading->path, age) : text_copy(reading->path);
        files[age] = fopen(path, "re");
        has_any |= files[age] != NULL;
        if (!files[age] && !problem &&
            (errno != ENOENT || (!age && !has_any && !reading->may_be_missing)))
            problem = text_errno("cannot read the audit log %s", path);
    }
    struct reader reader = {reading};
    TAILQ_INIT(&reader.window.runs);
    TAILQ_INIT(&reader.stragglers.runs);
    for (size_t age = COUNT_OF(files); age-- > 0;) {
        if (files[age] && !problem && !take_file(&reader, files[age]))
            problem = text_errno("cannot read the audit log %s", reading->path);
        if (files[age])
            fclose(files[age]);
    }
    while (reader.stragglers.count)
        hand_over(&reader, take_out(&reader.stragglers, TAILQ_FIRST(&reader.stragglers.runs)));
    while (reader.window.count)
        advance(&reader, true);
    return problem;
}

bool logged_operation_next(struct json_slice *rest, struct logged_operation *operation)
{
    const struct json_member members[] = {
        {"service", &operation->service},
        {"operation", &operation->operation},
        {"region", &operation->region},
        {"access", &operation->access},
        {"account", &operation->account},
        {"count", &operation->count},
        {"error", &operation->error},
        {"decision", &operation->decision},
        {"answer", &operation->answer},
        {"resources", &operation->resources},
        {"host", &operation->host},
        {"sources", &operation->sources},
        {"unlisted_resources", &operation->unlisted_resources},
        {"may_have_worked", &operation->may_have_worked},
        {"is_presigned", &operation->is_presigned},
        {"needs", &operation->needs},
        {"denied", &operation->denied},
        {"other_resources", &operation->other_resources},
        {"other_sources", &operation->other_sources},
        {0},
    };
    struct json_slice entry;
    if (!json_scan_next(rest, NULL, &entry))
        return false;
    *operation = (struct logged_operation){0};
    json_scan_members(entry, members);
    return true;
}

bool logged_operation_was_held_back(const struct logged_operation *operation)
{
    return json_scan_is(operation->decision, "refused") ||
           json_scan_is(operation->decision, "rehearsed") ||
           json_scan_is(operation->decision, "declined");
}

char *log_reader_since(const char *text)
{
    static const char units[] = "smhdw";
    static const long seconds[] = {1, 60, 3600, 86400, 604800};
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] && !text[digits + 1] ? strchr(units, text[digits]) : NULL;
    struct tm day = {.tm_isdst = -1};
    const char *rest = strptime(text, "%Y-%m-%d", &day);
    time_t moment = time(NULL);
    if (text_is_one_of(text, WORDS("today", "yesterday")) && localtime_r(&moment, &day)) {
        day = (struct tm){.tm_year = day.tm_year,
                          .tm_mon = day.tm_mon,
                          .tm_mday = day.tm_mday - (*text == 'y'),
                          .tm_isdst = -1};
        rest = "";
    }
    if (unit && digits && digits < 6)
        moment -= strtol(text, NULL, 10) * seconds[unit - units];
    else if (rest && !*rest)
        moment = mktime(&day);
    else
        return NULL;
    moment = moment < 0 ? 0 : moment;
    gmtime_r(&moment, &day);
    return text_format("%04d-%02d-%02dT%02d:%02d:%02d", day.tm_year + 1900, day.tm_mon + 1,
                       day.tm_mday, day.tm_hour, day.tm_min, day.tm_sec);
}
