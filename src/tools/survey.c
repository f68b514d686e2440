#include "tools/survey.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "cli/lookup.h"

/* Leaves room to answer within five seconds. */
enum { DEADLINE_MS = 4000 };

struct part {
    struct survey *survey;
    struct lookup *lookup;
    char *output;
};

struct survey {
    struct mcp_call *call;
    struct tools *tools;
    struct survey_plan plan;
    char *subject;
    struct part parts[SURVEY_MAX_COMMANDS];
    struct catalog_question *question;
    json_t *catalog_answer;
    struct event *deadline;
    size_t unanswered;
};

static void survey_free(void *arg)
{
    struct survey *survey = arg;
    for (size_t i = 0; i < SURVEY_MAX_COMMANDS; i++) {
        lookup_cancel(&survey->parts[i].lookup);
        free(survey->parts[i].output);
    }
    catalog_cancel(&survey->question);
    json_decref(survey->catalog_answer);
    clock_release(&survey->deadline);
    free(survey->subject);
    free(survey);
}

static void finish(int fd, short what, void *arg)
{
    struct survey *survey = arg;
    struct survey_results results = {.catalog_answer = survey->catalog_answer,
                                     .subject = survey->subject};
    for (size_t i = 0; i < SURVEY_MAX_COMMANDS; i++) {
        lookup_cancel(&survey->parts[i].lookup);
        results.outputs[i] = survey->parts[i].output;
    }
    survey->plan.finish(survey->call, survey->tools, &results);
    survey_free(survey);
}

static void count_answer(struct survey *survey)
{
    if (!--survey->unanswered)
        finish(-1, 0, survey);
}

static void on_lookup(void *arg, bool succeeded, const char *output, const char *errors)
{
    struct part *part = arg;
    part->lookup = NULL;
    part->output = succeeded ? text_copy(output) : NULL;
    count_answer(part->survey);
}

static void on_catalog(void *arg, json_t *answer, const char *problem)
{
    struct survey *survey = arg;
    survey->question = NULL;
    survey->catalog_answer = json_incref(answer);
    count_answer(survey);
}

void survey_start(struct mcp_call *call, struct tools *tools, const struct survey_plan *plan)
{
    struct survey *survey = mem_alloc(sizeof *survey);
    *survey = (struct survey){
        .call = call,
        .tools = tools,
        .plan.finish = plan->finish,
        .subject = text_copy(plan->subject),
        .deadline = clock_timer(spawner_base(tools->cli->spawner), finish, survey),
    };
    for (size_t i = 0; i < SURVEY_MAX_COMMANDS && plan->commands[i]; i++) {
        AUTO_STRV words = {0};
        strv_add_all(&words, plan->commands[i]);
        strv_add_all(&words, WORDS("--output", "json"));
        struct part *part = &survey->parts[i];
        part->survey = survey;
        part->lookup = lookup_start(tools->cli, "resources/read", strv_items(&words), DEADLINE_MS,
                                    on_lookup, part);
        survey->unanswered++;
    }
    if (plan->catalog_question) {
        survey->question = catalog_ask(tools->catalog, plan->catalog_question, on_catalog, survey);
        survey->unanswered++;
    }
    clock_arm(survey->deadline, survey->unanswered ? DEADLINE_MS : 0);
    mcp_call_on_cancel(call, survey_free, survey);
}

json_t *survey_json(const struct survey_results *results, size_t index)
{
    return results->outputs[index] ? json_loads(results->outputs[index], 0, NULL) : NULL;
}
