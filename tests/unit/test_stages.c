/* The states of a pipeline, with fake stages that end only when a test tells them to. */
#include "unit.h"

#include <poll.h>
#include <unistd.h>

#include "run/stages.h"

enum { MAX_STAGES = 3, FOR_EVER_MS = 1000000 };

struct fake_stage {
    struct process process;
    struct stage_runs *runs;
    int input;
    bool has_started, is_stopped;
};

struct scene {
    struct event_base *base;
    struct scratch *scratch;
    struct store *store;
    struct pipeline pipeline;
    struct run_group group;
    struct capture output;
    struct stages *stages;
    struct fake_stage fakes[MAX_STAGES];
    const struct stages_result *result;
    bool is_done;
};

static void fake_stop(struct process *process)
{
    ((struct fake_stage *)process)->is_stopped = true;
}

static struct process *fake_start(void *arg, size_t index, const struct fd_map *fds,
                                  struct stage_runs *runs, struct process_listener listener)
{
    struct scene *scene = arg;
    runs->is_cli = text_equal(scene->pipeline.stages[index].argv.items[0], "aws");
    scene->fakes[index] = (struct fake_stage){
        .process = {fake_stop, listener},
        .runs = runs,
        .input = dup(fd_map_get(fds, STDIN_FILENO)),
        .has_started = true,
    };
    return &scene->fakes[index].process;
}

static void on_done(void *arg, const struct stages_result *result)
{
    struct scene *scene = arg;
    assert_false(scene->is_done);
    scene->is_done = true;
    scene->result = result;
}

static void scene_start(struct scene *scene, const char *command, int64_t timeout_ms)
{
    *scene = (struct scene){.base = event_base_new(), .scratch = scratch_new("/tmp")};
    scene->store = store_new(scene->scratch, STORE_LIMITS);
    expect_text(pipeline_parse(&scene->pipeline, command, "/h"), NULL);
    scene->stages = stages_start(&(struct stages_options){
        .base = scene->base,
        .store = scene->store,
        .pipeline = &scene->pipeline,
        .group = &scene->group,
        .timeout_ms = timeout_ms,
        .output = &scene->output,
        .start = fake_start,
        .done = on_done,
        .arg = scene,
    });
}

static void scene_free(struct scene *scene)
{
    assert_true(scene->is_done);
    stages_free(scene->stages);
    pipeline_free(&scene->pipeline);
    store_free(scene->store);
    scratch_free(scene->scratch);
    event_base_free(scene->base);
}

static void end_stage(struct fake_stage *fake, int code)
{
    fake->runs->result = code ? RUN_FAILED : RUN_SUCCEEDED;
    fd_close(&fake->input);
    process_tell(fake->process.listener, &(struct process_end){.code = code});
}

static void await_stop(struct scene *scene, size_t index)
{
    while (!scene->fakes[index].is_stopped)
        event_base_loop(scene->base, EVLOOP_ONCE);
}

static bool sees_end_of_input(const struct fake_stage *fake)
{
    return fd_poll(fake->input, POLLIN, 0) != 0;
}

static void a_later_aws_starts_only_after_success(void **state)
{
    for (int code = 0; code <= 1; code++) {
        struct scene scene;
        scene_start(&scene, "cat | aws s3 cp - x", FOR_EVER_MS);
        assert_false(scene.fakes[1].has_started);
        end_stage(&scene.fakes[0], code);
        assert_int_equal(scene.fakes[1].has_started, code == 0);
        if (code == 0)
            end_stage(&scene.fakes[1], 0);
        assert_int_equal(stages_succeeded(scene.result), code == 0);
        scene_free(&scene);
    }
}

static void a_stage_that_succeeds_after_the_deadline_starts_nothing(void **state)
{
    struct scene scene;
    scene_start(&scene, "cat | aws s3 cp - x", 0);
    await_stop(&scene, 0);
    end_stage(&scene.fakes[0], 0);
    assert_true(scene.group.is_closed && scene.result->timed_out && !scene.fakes[1].has_started);
    scene_free(&scene);
}

static void at_the_deadline_the_filters_outlast_the_cli(void **state)
{
    struct scene scene;
    scene_start(&scene, "aws logs tail | sort", 0);
    await_stop(&scene, 0);
    end_stage(&scene.fakes[0], EXIT_KILLED);
    assert_true(!scene.fakes[1].is_stopped && sees_end_of_input(&scene.fakes[1]));
    await_stop(&scene, 1);
    end_stage(&scene.fakes[1], EXIT_KILLED);
    assert_int_equal(scene.result->stages[0].status, STATUS_STOPPED);
    scene_free(&scene);
}

static void a_cancelled_stage_never_sees_its_input_end(void **state)
{
    struct scene scene;
    scene_start(&scene, "cat | tee", FOR_EVER_MS);
    stages_cancel(scene.stages);
    assert_true(scene.group.is_closed && scene.fakes[0].is_stopped && scene.fakes[1].is_stopped);
    end_stage(&scene.fakes[0], EXIT_KILLED);
    assert_false(sees_end_of_input(&scene.fakes[1]) || scene.is_done);
    end_stage(&scene.fakes[1], EXIT_KILLED);
    assert_true(scene.result->is_cancelled && !stages_succeeded(scene.result));
    scene_free(&scene);
}

static enum exit_status judge(const char *line, int code, const char *errors, bool pipe_closed,
                              struct stage_runs runs)
{
    AUTO_STRV argv = words_of(line);
    return exit_status_judge(&(struct stage_end){
        .argv = &argv,
        .process = &(struct process_end){.code = code},
        .runs = &runs,
        .errors = errors,
        .pipe_closed = pipe_closed,
    });
}

static void only_the_stated_exceptions_are_not_failures(void **state)
{
    const struct stage_runs none = {0}, one_failed = {.any_failed = true};
    assert_int_equal(judge("/bin/grep x", 1, "", false, none), STATUS_NO_MATCH);
    assert_int_equal(judge("cmp a b", 1, "", false, none), STATUS_DIFFERENT);
    assert_int_equal(judge("yes", 141, "", true, none), STATUS_CUT_SHORT);
    assert_int_equal(judge("yes", 141, "", false, none), STATUS_FAILED);
    assert_int_equal(judge("grep x", 1, "warning", false, none), STATUS_FAILED);
    assert_int_equal(judge("xargs aws", 123, "Broken pipe", true, one_failed), STATUS_FAILED);
}

static void the_cli_is_judged_by_its_report_and_not_by_its_words(void **state)
{
    struct stage_runs runs = {.is_cli = true, .result = RUN_FAILED};
    assert_int_equal(judge("aws s3 ls", 1, "", true, runs), STATUS_FAILED);
    assert_int_equal(judge("aws s3 sync", 1, "Broken pipe", true, runs), STATUS_FAILED);
    runs.result = RUN_NO_MATCH;
    assert_int_equal(judge("aws my-alias", 1, "", false, runs), STATUS_NO_MATCH);
    runs.result = RUN_CUT_SHORT;
    assert_int_equal(judge("aws iam list-users", 255, "?", true, runs), STATUS_CUT_SHORT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_aws_starts_only_after_success),
        cmocka_unit_test(a_stage_that_succeeds_after_the_deadline_starts_nothing),
        cmocka_unit_test(at_the_deadline_the_filters_outlast_the_cli),
        cmocka_unit_test(a_cancelled_stage_never_sees_its_input_end),
        cmocka_unit_test(only_the_stated_exceptions_are_not_failures),
        cmocka_unit_test(the_cli_is_judged_by_its_report_and_not_by_its_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
