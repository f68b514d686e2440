/* The queue and the states of a run, with fake workers that do only what a test tells them to. */
#include "unit.h"

#include <unistd.h>

#include "base/os.h"
#include "cli/run.h"

enum { MAX_RUNS = 40, GROUPS = 3, FOR_EVER_MS = 1000000, TURNS_TO_SETTLE = 2 * MAX_RUNS };
enum { SEEDS = 300, STEPS = 250 };

/* One run, and its worker while it has one. */
struct fake {
    struct worker worker;
    struct run_group *group;
    struct process *run; /* NULL once it has ended */
    bool has_worker, is_cold, has_asked, is_interrupted, is_killed, was_stopped;
    int workers_started, times_allowed, times_ended, code;
    bool had_problem, acted, stopped;
};

struct world {
    struct launcher launcher;
    struct run_services services;
    struct run_group groups[GROUPS];
    struct fake fakes[MAX_RUNS];
    size_t count;
};

static void fake_answer(struct worker *worker, bool is_yes)
{
    assert_true(is_yes);
    struct fake *fake = (struct fake *)worker;
    assert_false(fake->was_stopped || fake->group->is_closed || fake->is_killed);
    fake->times_allowed++;
}

static void fake_interrupt(struct worker *worker)
{
    struct fake *fake = (struct fake *)worker;
    assert_true(fake->times_allowed > 0);
    fake->is_interrupted = true;
}

static void fake_kill(struct worker *worker)
{
    ((struct fake *)worker)->is_killed = true;
}

static struct worker *fake_start(struct launcher *launcher, const struct launch *launch,
                                 struct worker_listener listener, char **problem)
{
    struct fake *fake = &((struct world *)launcher)->fakes[launch->umask];
    assert_false(fake->was_stopped || fake->group->is_closed);
    assert_false(fake->has_worker || fake->times_allowed);
    fake->worker = (struct worker){fake_answer, fake_interrupt, .kill = fake_kill, listener};
    fake->has_worker = true;
    fake->is_cold = launch->must_be_cold;
    fake->has_asked = false;
    fake->workers_started++;
    return &fake->worker;
}

static void on_summary(void *arg, const struct run_summary *summary)
{
    struct fake *fake = arg;
    fake->acted = summary->acted;
    fake->stopped = summary->stopped;
}

static void on_end(void *arg, const struct process_end *end)
{
    struct fake *fake = arg;
    assert_false(fake->has_worker);
    fake->run = NULL;
    fake->times_ended++;
    fake->code = end->code;
    fake->had_problem = end->problem != NULL;
}

static struct world *world_new(size_t limit, int64_t grace_ms, int64_t patience_ms)
{
    struct world *world = mem_alloc(sizeof *world);
    struct event_base *base = event_base_new();
    AUTO_FREE char *problem = NULL;
    world->launcher = (struct launcher){.start = fake_start, .refusals = -1};
    world->services = (struct run_services){
        .base = base,
        .queue = run_queue_new(base, limit, patience_ms),
        .background_queue = run_queue_new(base, limit, patience_ms),
        .audit = audit_open(base, "off", true, &problem),
        .backend = "none",
        .grace_ms = grace_ms,
        .cleanup_grace_ms = FOR_EVER_MS,
    };
    return world;
}

static void turn(struct world *world)
{
    event_base_loop(world->services.base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static void settle(struct world *world)
{
    for (int i = 0; i < TURNS_TO_SETTLE; i++)
        turn(world);
}

/* The run takes over `fds`. Its umask tells the fake launcher which run it is. */
static struct fake *start_with(struct world *world, size_t group, struct fd_map fds)
{
    struct fake *fake = &world->fakes[world->count];
    fake->group = &world->groups[group];
    struct run_spec spec = {
        .launcher = &world->launcher,
        .tool = "test",
        .group = fake->group,
        .launch = {.argv = words_of("aws s3 ls"), .fds = fds, .umask = (mode_t)world->count++},
        .summarise = on_summary,
        .arg = fake,
    };
    fake->run = run_start(&world->services, &spec, (struct process_listener){on_end, fake});
    return fake;
}

static struct fake *start(struct world *world, size_t group)
{
    return start_with(world, group, (struct fd_map){0});
}

static void report(struct fake *fake, enum plugin_event event)
{
    struct plugin_report said = {.event = event, .result = RUN_SUCCEEDED};
    fake->has_asked |= event == PLUGIN_COMMAND;
    fake->worker.listener.heard(fake->worker.listener.arg, &said);
}

static void end_worker(struct fake *fake, int code, bool declined)
{
    fake->has_worker = false;
    fake->worker.listener.ended(fake->worker.listener.arg, &(struct process_end){.code = code},
                                declined);
}

static void let_act(struct world *world, struct fake *fake)
{
    report(fake, PLUGIN_COMMAND);
    settle(world);
    assert_int_equal(fake->times_allowed, 1);
}

static void complete(struct world *world, struct fake *fake)
{
    let_act(world, fake);
    report(fake, PLUGIN_ENDED);
    end_worker(fake, 0, false);
    settle(world);
}

static void stop(struct fake *fake)
{
    fake->was_stopped = true;
    process_stop(fake->run);
}

/* Every run must have ended exactly once, and left nothing behind. */
static void world_free(struct world *world)
{
    for (size_t i = 0; i < world->count; i++)
        stop(&world->fakes[i]);
    for (size_t i = 0; i < world->count; i++)
        if (world->fakes[i].has_worker)
            end_worker(&world->fakes[i], EXIT_KILLED, false);
    settle(world);
    for (size_t i = 0; i < world->count; i++) {
        assert_int_equal(world->fakes[i].times_ended, 1);
        assert_int_equal(world->fakes[i].acted, world->fakes[i].times_allowed > 0);
    }
    assert_int_equal(world->services.unfinished + run_queue_running(world->services.queue), 0);
    audit_close(world->services.audit);
    run_queue_free(world->services.queue);
    run_queue_free(world->services.background_queue);
    event_base_free(world->services.base);
    for (size_t i = 0; i < GROUPS; i++)
        run_group_free(&world->groups[i]);
    json_decref(world->services.facts.report);
    free(world);
}

static void a_queued_run_that_is_stopped_never_starts(void **state)
{
    struct world *world = world_new(1, 0, FOR_EVER_MS);
    struct fake *first = start(world, 0), *second = start(world, 0);
    stop(second);
    assert_int_equal(second->times_ended, 0); /* only from the loop */
    complete(world, first);
    assert_int_equal(first->code, 0);
    assert_true(second->times_ended && second->stopped && !second->workers_started);
    world_free(world);
}

static void no_run_acts_once_its_group_is_closed(void **state)
{
    struct world *world = world_new(2, 0, FOR_EVER_MS);
    struct fake *asking = start(world, 0), *loading = start(world, 0), *queued = start(world, 0);
    report(asking, PLUGIN_COMMAND);
    world->groups[0].is_closed = true;
    report(loading, PLUGIN_COMMAND);
    settle(world);
    assert_true(asking->is_killed && loading->is_killed);
    end_worker(asking, EXIT_KILLED, false);
    settle(world);
    assert_true(queued->times_ended && !queued->workers_started);
    world_free(world);
}

static void a_run_that_has_acted_is_interrupted_and_later_killed(void **state)
{
    struct world *world = world_new(2, 0, FOR_EVER_MS);
    struct fake *plain = start(world, 0), *transfer = start(world, 0);
    let_act(world, plain);
    let_act(world, transfer);
    report(transfer, PLUGIN_NEEDS_CLEANUP);
    stop(plain);
    stop(transfer);
    assert_true(plain->is_interrupted && transfer->is_interrupted && !plain->is_killed);
    settle(world);
    assert_true(plain->is_killed && !transfer->is_killed);
    end_worker(transfer, 0, false);
    assert_int_equal(transfer->code, EXIT_KILLED);
    world_free(world);
}

static void another_worker_gets_a_command_only_before_it_has_acted(void **state)
{
    struct world *world = world_new(1, 0, FOR_EVER_MS);
    struct fake *fake = start(world, 0);
    end_worker(fake, 1, true);
    assert_true(fake->has_worker && fake->is_cold);
    let_act(world, fake);
    end_worker(fake, 0, true);
    assert_int_equal(fake->workers_started, 2);
    assert_true(fake->times_ended && fake->had_problem && fake->code != 0);
    world_free(world);
}

static void a_free_place_goes_to_the_call_with_the_fewest(void **state)
{
    struct world *world = world_new(2, 0, FOR_EVER_MS);
    struct fake *first = start(world, 0);
    for (int i = 0; i < 5; i++)
        start(world, 0);
    struct fake *latecomer = start(world, 1);
    complete(world, first);
    assert_true(latecomer->has_worker && !world->fakes[2].has_worker);
    world_free(world);
}

static void the_runs_of_a_job_hold_up_no_other(void **state)
{
    struct world *world = world_new(1, 0, FOR_EVER_MS);
    world->groups[0].is_background = true;
    struct fake *first = start(world, 0), *second = start(world, 0), *quick = start(world, 1);
    assert_true(first->has_worker && !second->has_worker && quick->has_worker);
    complete(world, quick);
    assert_false(second->has_worker);
    complete(world, first);
    assert_true(second->has_worker);
    world_free(world);
}

static void a_call_with_nothing_running_does_not_wait_for_ever(void **state)
{
    struct world *world = world_new(1, 0, 0);
    start(world, 0);
    struct fake *same_call = start(world, 0), *other_call = start(world, 1);
    while (!other_call->has_worker)
        event_base_loop(world->services.base, EVLOOP_ONCE);
    assert_false(same_call->has_worker);
    world_free(world);
}

static void a_run_that_waits_on_a_full_pipe_gives_up_its_place(void **state)
{
    struct world *world = world_new(1, 0, FOR_EVER_MS);
    int ends[2];
    assert_true(os_pipe(ends));
    struct fd_map fds = {0};
    fd_map_set(&fds, STDOUT_FILENO, ends[1]);
    start_with(world, 0, fds);
    struct fake *reader = start(world, 0);
    event_base_loop(world->services.base, EVLOOP_ONCE);
    assert_false(reader->has_worker);
    fd_set_nonblocking(ends[1]);
    while (write(ends[1], world, sizeof *world) > 0)
        continue;
    event_base_loop(world->services.base, EVLOOP_ONCE);
    assert_true(reader->has_worker);
    world_free(world);
    close(ends[0]);
}

static size_t roll(uint64_t *dice, size_t sides)
{
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*dice >> 33) % sides;
}

static void move_worker(struct fake *fake, uint64_t *dice)
{
    if (!fake->has_asked && roll(dice, 4)) {
        report(fake, PLUGIN_COMMAND);
    } else if (fake->times_allowed && roll(dice, 2)) {
        report(fake, roll(dice, 2) ? PLUGIN_CONFIRM : PLUGIN_NEEDS_CLEANUP);
    } else {
        if (fake->times_allowed && roll(dice, 2))
            report(fake, PLUGIN_ENDED);
        end_worker(fake, 0, roll(dice, 2));
    }
}

static void take_a_step(struct world *world, uint64_t *dice)
{
    size_t step = roll(dice, 100), group = roll(dice, GROUPS);
    struct fake *fake = &world->fakes[roll(dice, world->count + 1) % MAX_RUNS];
    if (step < 15 && world->count < MAX_RUNS)
        start(world, group);
    else if (step == 15)
        world->groups[group].is_closed = true; /* the deadline */
    else if (step < 22 && fake->run)
        stop(fake);
    else if (step < 80 && fake->has_worker)
        move_worker(fake, dice);
    else if (step >= 80)
        turn(world);
}

/* The fakes and world_free() hold most of the assertions. */
static void start_cancel_and_deadline_in_any_order(void **state)
{
    size_t acted = 0, never_started = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t dice = seed;
        size_t limit = 1 + roll(&dice, 6);
        struct world *world = world_new(limit, roll(&dice, 2) ? 0 : FOR_EVER_MS, FOR_EVER_MS);
        for (int i = 0; i < STEPS; i++) {
            take_a_step(world, &dice);
            assert_true(run_queue_running(world->services.queue) <= limit);
        }
        settle(world);
        size_t working = 0, waiting = 0;
        for (const struct fake *fake = world->fakes; fake < world->fakes + world->count; fake++) {
            working += fake->has_worker;
            waiting += fake->run && !fake->has_worker;
            acted += fake->acted;
            never_started += fake->times_ended && !fake->workers_started;
        }
        assert_true(working <= limit && (!waiting || working == limit));
        world_free(world);
    }
    assert_true(acted > SEEDS && never_started > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queued_run_that_is_stopped_never_starts),
        cmocka_unit_test(no_run_acts_once_its_group_is_closed),
        cmocka_unit_test(a_run_that_has_acted_is_interrupted_and_later_killed),
        cmocka_unit_test(another_worker_gets_a_command_only_before_it_has_acted),
        cmocka_unit_test(a_free_place_goes_to_the_call_with_the_fewest),
        cmocka_unit_test(the_runs_of_a_job_hold_up_no_other),
        cmocka_unit_test(a_call_with_nothing_running_does_not_wait_for_ever),
        cmocka_unit_test(a_run_that_waits_on_a_full_pipe_gives_up_its_place),
        cmocka_unit_test(start_cancel_and_deadline_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
