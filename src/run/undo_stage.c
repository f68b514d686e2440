#include "run/undo_stage.h"

#include <string.h>

#include "approval/view.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "proxy/handover.h"

struct undo_stage {
    struct process process;
    struct undo_stage_options options;
    struct program_runs *runs;
    struct handover *handover;
    int socket;
    struct buf answer;
    struct event *watch, *stopped;
};

/* A dry run starts with the question that the real one would put. */
static void print(const struct undo_stage_options *options, const char *text, bool is_dry_run)
{
    AUTO_JSON *view =
        is_dry_run && json_array_size(options->plan->steps) ? plan_view(options->plan) : NULL;
    view_group_items(view);
    AUTO_FREE char *question = view ? view_text(view) : NULL;
    AUTO_FREE char *all = text_format("%s%s%s", view ? question : "", view ? "\n\n" : "", text);
    free(capture_add(options->output, all, strlen(all)));
}

static void finish(int fd, short what, void *arg)
{
    struct undo_stage *stage = arg;
    AUTO_JSON *answer = json_loadb(buf_text(&stage->answer), stage->answer.len, 0, NULL);
    bool is_dry_run = json_is_true(json_object_get(stage->options.message, "is_dry_run"));
    struct process_end end = {!json_is_true(json_object_get(answer, "is_whole")),
                              json_text_at(answer, "problem")};
    if (!answer)
        end = (struct process_end){EXIT_KILLED,
                                   "the undo was interrupted. Running it again does the rest."};
    else if (is_dry_run && !end.problem)
        end.code = EXIT_SUCCESS;
    handover_free(stage->handover);
    program_runs_free(stage->runs, end.code);
    if (json_text_at(answer, "output"))
        print(&stage->options, json_text_at(answer, "output"), is_dry_run);
    clock_release(&stage->watch);
    clock_release(&stage->stopped);
    fd_close(&stage->socket);
    buf_free(&stage->answer);
    struct process_listener listener = stage->process.listener;
    free(stage);
    process_tell(listener, &end);
}

static void on_answer(int fd, short what, void *arg)
{
    struct undo_stage *stage = arg;
    ssize_t got = fd_read_some(fd, &stage->answer);
    if (got == 0 || (got < 0 && !fd_would_block()))
        finish(fd, what, stage);
}

static void stop(struct process *process)
{
    clock_arm(((struct undo_stage *)process)->stopped, 0);
}

struct process *undo_stage_start(struct undo_stage_options options,
                                 struct process_listener listener)
{
    int ends[2];
    if (!os_socket_pair(ends))
        return child_refuse(options.owner.cli->spawner, text_errno("cannot make a socket"),
                            listener);
    struct event_base *base = options.owner.cli->runs.base;
    struct undo_stage *stage = mem_alloc(sizeof *stage);
    *stage = (struct undo_stage){
        {stop, listener}, options, program_runs_new(options.owner), .socket = ends[0]};
    fd_set_nonblocking(stage->socket);
    stage->watch = clock_watch(base, stage->socket, on_answer, stage);
    stage->stopped = clock_timer(base, finish, stage);
    stage->handover = handover_new(options.owner, stage->runs, -1);
    handover_add(stage->handover,
                 json_pack("{sO s{si so}}", "undo", options.message, "program", "id", 0, "argv",
                           json_texts(options.argv)),
                 ends[1]);
    return &stage->process;
}
