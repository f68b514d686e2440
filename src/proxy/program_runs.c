#include "proxy/program_runs.h"

#include <string.h>
#include <sys/queue.h>

#include "audit/redact.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "gateway/control.h"

enum { MAX_OPEN = 1024, MAX_WORD = 256 };

struct program_run {
    TAILQ_ENTRY(program_run) link;
    struct program_runs *all;
    json_t *name;
    struct audit_entry *entry;
    bool is_logged;
    int *waiting; /* the sockets on which the gateway waits for that */
    size_t waiting_count;
};

struct program_runs {
    struct program_owner owner;
    TAILQ_HEAD(, program_run) open; /* the oldest first */
    size_t count;
};

struct program_runs *program_runs_new(struct program_owner owner)
{
    struct program_runs *runs = mem_alloc(sizeof *runs);
    runs->owner = owner;
    TAILQ_INIT(&runs->open);
    return runs;
}

/* Nothing says which of a program's arguments are secret, so only this one is kept. */
static const char *script_or_subcommand(const char *name, const struct strv *argv)
{
    const char *word = strv_at(argv, 1);
    if (!text_is_one_of(name, WORDS("python", "node")))
        return text_is_word(word, "-") && word[0] >= 'a' && strlen(word) < MAX_WORD / 8 ? word : "";
    for (size_t i = 2; word[0] == '-' && !text_is_one_of(word, WORDS("-", "-c", "-e", "-p")); i++) {
        if (text_starts(word, "--eval") || text_starts(word, "--print") ||
            text_matches_one_of(word, WORDS("-[cep]?*", "-[!-]*[cep]")))
            return "";
        word = strv_at(argv, i);
    }
    return word;
}

json_t *program_runs_describe(json_int_t id, const struct strv *argv)
{
    const char *name = path_name(strv_at(argv, 0));
    if (text_matches_one_of(name, WORDS("[Pp]ython", "[Pp]ython[0-9]*")))
        name = "python";
    /* So that no program passes for a run of the CLI. */
    if (text_is_one_of(name, WORDS("aws", "")))
        name = "program";
    AUTO_STRV words = {0};
    for (const char *const *word = WORDS(name, script_or_subcommand(name, argv)); *word && **word;
         word++)
        strv_adopt(&words, utf8_abridge(*word, MAX_WORD));
    AUTO_STRV safe = {0};
    redact_reported(&words, NULL, 0, &safe);
    return json_pack("{sI so}", "id", id, "argv", json_texts(&safe));
}

static void answer(struct program_run *run, const char *problem)
{
    while (run->waiting_count) {
        int *socket = &run->waiting[--run->waiting_count];
        control_tell(*socket,
                     json_pack("{sO* so}", "logged",
                               run->is_logged ? audit_describe(run->entry) : NULL, "problem",
                               json_text(problem)),
                     -1);
        control_hang_up(socket);
    }
}

static void finish(struct program_run *run, int code)
{
    answer(run, NULL);
    audit_end(&run->entry, code);
    TAILQ_REMOVE(&run->all->open, run, link);
    run->all->count--;
    json_decref(run->name);
    free(run->waiting);
    free(run);
}

static void on_logged(void *arg, const char *problem)
{
    struct program_run *run = arg;
    run->is_logged = !problem;
    answer(run, problem);
    if (problem)
        finish(run, EXIT_CANNOT_RUN);
}

/* A run that has ended starts again, as when a child goes on with its parent's connection. */
static struct program_run *find_or_start(struct program_runs *runs, json_t *name)
{
    struct program_run *run;
    TAILQ_FOREACH (run, &runs->open, link)
        if (json_equal(run->name, name))
            return run;
    if (runs->count == MAX_OPEN)
        finish(TAILQ_FIRST(&runs->open), EXIT_SUCCESS);
    const struct program_owner *owner = &runs->owner;
    AUTO_STRV argv = json_strings(json_object_get(json_object_get(name, "program"), "argv"), NULL);
    struct audit_facts facts = {
        .tool = owner->tool,
        .call = owner->group->id,
        .argv = &argv,
        .profile = json_text_or_empty(name, "profile"),
        .access_key_id = json_text_at(name, "access_key_id"),
        .backend = owner->cli->runs.backend,
    };
    run = mem_alloc(sizeof *run);
    *run = (struct program_run){.all = runs, .name = json_incref(name)};
    run->entry = audit_start(owner->cli->runs.audit, &facts, on_logged, run);
    TAILQ_INSERT_TAIL(&runs->open, run, link);
    runs->count++;
    return run;
}

void program_runs_enter(struct program_runs *runs, json_t *name, int socket)
{
    struct program_run *run = find_or_start(runs, name);
    run->waiting = mem_resize(run->waiting, run->waiting_count + 1, sizeof socket);
    run->waiting[run->waiting_count++] = socket;
    if (run->is_logged)
        answer(run, NULL);
}

void program_runs_note(struct program_runs *runs, const json_t *report)
{
    json_t *name = json_object_get(report, "run");
    run_group_note(runs->owner.group, name ? find_or_start(runs, name)->entry : NULL, report);
}

void program_runs_end(struct program_runs *runs, json_int_t id, int code)
{
    for (struct program_run *run = TAILQ_FIRST(&runs->open), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (json_integer_at(json_object_get(run->name, "program"), "id") == id)
            finish(run, code);
    }
}

void program_runs_free(struct program_runs *runs, int code)
{
    for (struct program_run *run = TAILQ_FIRST(&runs->open), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        finish(run, code);
    }
    free(runs);
}
