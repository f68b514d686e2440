#include "tools/gather.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/lookup.h"

/* Leaves room to answer within five seconds. */
enum { DEADLINE_MS = 4000 };

struct part {
    struct gather *gather;
    struct lookup *lookup;
    char *output;
    json_t *findings;
};

struct gather {
    struct mcp_call *call;
    struct tools *tools;
    gather_finish_fn *finish;
    char *subject;
    struct part parts[GATHER_MAX_COMMANDS];
    struct catalog_question *question;
    json_t *catalog_answer;
    struct event *deadline;
    size_t unanswered;
    bool has_timed_out; /* a lookup has, just ahead of the deadline */
};

static void gather_free(void *arg)
{
    struct gather *gather = arg;
    for (size_t i = 0; i < GATHER_MAX_COMMANDS; i++) {
        lookup_cancel(&gather->parts[i].lookup);
        free(gather->parts[i].output);
        json_decref(gather->parts[i].findings);
    }
    catalog_cancel(&gather->question);
    json_decref(gather->catalog_answer);
    clock_release(&gather->deadline);
    free(gather->subject);
    free(gather);
}

static void finish(int fd, short what, void *arg)
{
    struct gather *gather = arg;
    struct gather_results results = {.catalog_answer = gather->catalog_answer,
                                     .subject = gather->subject,
                                     .is_late = gather->unanswered || gather->has_timed_out};
    for (size_t i = 0; i < GATHER_MAX_COMMANDS; i++) {
        lookup_cancel(&gather->parts[i].lookup);
        results.outputs[i] = gather->parts[i].output;
        results.findings[i] = gather->parts[i].findings;
    }
    gather->finish(gather->call, gather->tools, &results);
    gather_free(gather);
}

static void count_answer(struct gather *gather)
{
    if (!--gather->unanswered)
        finish(-1, 0, gather);
}

static void on_lookup(void *arg, const struct lookup_result *result)
{
    struct part *part = arg;
    part->lookup = NULL;
    part->gather->has_timed_out |= result->timed_out;
    part->output = result->succeeded ? text_copy(result->output) : NULL;
    part->findings = json_deep_copy(result->findings);
    count_answer(part->gather);
}

static void on_catalog(void *arg, json_t *answer, const char *problem)
{
    struct gather *gather = arg;
    gather->question = NULL;
    gather->catalog_answer = json_incref(answer);
    count_answer(gather);
}

void gather_start(struct mcp_call *call, struct tools *tools, const struct gather_options *options)
{
    struct gather *gather = mem_alloc(sizeof *gather);
    *gather = (struct gather){
        .call = call,
        .tools = tools,
        .finish = options->finish,
        .subject = text_copy(options->subject),
        .deadline = clock_timer(spawner_base(tools->cli->spawner), finish, gather),
    };
    for (size_t i = 0; i < GATHER_MAX_COMMANDS && options->commands[i]; i++) {
        AUTO_STRV words = strv_of(options->commands[i]);
        strv_add_all(&words, WORDS("--output", "json"));
        struct part *part = &gather->parts[i];
        part->gather = gather;
        part->lookup = lookup_start(tools->cli, "resources/read", strv_items(&words), DEADLINE_MS,
                                    on_lookup, part);
        gather->unanswered++;
    }
    if (options->catalog_question) {
        gather->question =
            catalog_ask(tools->catalog, options->catalog_question, on_catalog, gather);
        gather->unanswered++;
    }
    clock_arm(gather->deadline, gather->unanswered ? DEADLINE_MS : 0);
    mcp_call_on_cancel(call, gather_free, gather);
}

json_t *gather_json(const struct gather_results *results, size_t index)
{
    return results->outputs[index] ? json_loads(results->outputs[index], 0, NULL) : NULL;
}
