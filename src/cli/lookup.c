#include "cli/lookup.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "output/excerpt.h"
#include "proc/pipe_reader.h"

struct lookup {
    struct process *run;
    struct pipe_reader output_reader, error_reader;
    struct buf output;
    struct excerpt errors;
    json_t *findings;
    struct event *deadline;
    lookup_fn *done;
    void *arg;
};

void lookup_cancel(struct lookup **pointer)
{
    struct lookup *lookup = *pointer;
    *pointer = NULL;
    if (!lookup)
        return;
    process_abandon(&lookup->run);
    json_decref(lookup->findings);
    pipe_reader_close(&lookup->output_reader);
    pipe_reader_close(&lookup->error_reader);
    clock_release(&lookup->deadline);
    buf_free(&lookup->output);
    excerpt_free(&lookup->errors);
    free(lookup);
}

static void finish(struct lookup *lookup, struct lookup_result result, const char *problem)
{
    pipe_reader_close(&lookup->output_reader);
    pipe_reader_close(&lookup->error_reader);
    AUTO_FREE char *output = buf_take(&lookup->output);
    AUTO_FREE char *errors = problem ? text_copy(problem) : excerpt_text(&lookup->errors);
    lookup_fn *done = lookup->done;
    void *arg = lookup->arg;
    AUTO_JSON *findings = json_incref(lookup->findings);
    lookup_cancel(&lookup);
    result.output = output;
    result.errors = errors;
    result.findings = findings;
    done(arg, &result);
}

static void on_summary(void *lookup, const struct run_summary *summary)
{
    ((struct lookup *)lookup)->findings = json_incref(summary->findings);
}

static void on_end(void *arg, const struct process_end *end)
{
    struct lookup *lookup = arg;
    lookup->run = NULL;
    finish(lookup, (struct lookup_result){.succeeded = end->code == 0}, end->problem);
}

static void on_deadline(int fd, short what, void *arg)
{
    finish(arg, (struct lookup_result){.timed_out = true}, "no answer in time");
}

struct lookup *lookup_start(struct cli *cli, const char *tool, const char *const *words,
                            int64_t timeout_ms, lookup_fn *done, void *arg)
{
    struct event_base *base = spawner_base(cli->spawner);
    struct lookup *lookup = mem_alloc(sizeof *lookup);
    *lookup = (struct lookup){
        .done = done, .arg = arg, .deadline = clock_timer(base, on_deadline, lookup)};
    clock_arm(lookup->deadline, timeout_ms);
    AUTO_FD in = fd_open_null();
    AUTO_FD out =
        pipe_reader_open(&lookup->output_reader, base, pipe_reader_into_buf, &lookup->output);
    AUTO_FD err = pipe_reader_open(&lookup->error_reader, base, excerpt_add, &lookup->errors);
    struct process_listener listener = {on_end, lookup};
    if (in < 0 || out < 0 || err < 0) {
        lookup->run = child_refuse(cli->spawner, text_errno("cannot make a pipe"), listener);
        return lookup;
    }
    struct fd_map fds = fd_map_streams(in, out, err);
    AUTO_STRV argv = strv_of(WORDS("aws"));
    strv_add_all(&argv, words);
    struct cli_request request = {
        .tool = tool,
        .argv = &argv,
        .folder = "/",
        .fds = &fds,
        .summarise = on_summary,
        .arg = lookup,
    };
    lookup->run = cli_run(cli, &request, listener);
    return lookup;
}
