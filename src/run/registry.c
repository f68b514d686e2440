#include "run/registry.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "base/text.h"

enum { MAX_UNCOUNTED = 64 };

struct registry_entry {
    TAILQ_ENTRY(registry_entry) link;
    struct registry *registry;
    struct call_request request;
    char *text, *plan;
    bool has_question;
    struct call_watcher watcher;
    struct call *call; /* NULL while it waits */
};

TAILQ_HEAD(entry_list, registry_entry);

struct registry {
    struct run_context *context;
    size_t limit;
    struct entry_list waiting, running;
    struct event *next_turn;
};

static void entry_free(struct registry_entry *entry)
{
    struct registry *registry = entry->registry;
    struct entry_list *list = entry->call ? &registry->running : &registry->waiting;
    TAILQ_REMOVE(list, entry, link);
    clock_arm(registry->next_turn, 0);
    free(entry->text);
    free(entry->plan);
    free(entry);
}

static void on_call_done(void *arg, const struct result *result)
{
    struct call_watcher watcher = ((struct registry_entry *)arg)->watcher;
    entry_free(arg);
    if (watcher.done)
        watcher.done(watcher.arg, result);
}

static size_t count_places_taken(const struct registry *registry)
{
    size_t taken = 0, asking = 0;
    const struct registry_entry *entry;
    TAILQ_FOREACH (entry, &registry->running, link)
        taken +=
            !entry->request.is_background && (!entry->has_question || ++asking > MAX_UNCOUNTED);
    return taken;
}

/* NULL if none may start. */
static struct registry_entry *next_in_turn(const struct registry *registry)
{
    bool has_place = count_places_taken(registry) < registry->limit;
    struct registry_entry *entry;
    TAILQ_FOREACH (entry, &registry->waiting, link)
        if (entry->request.is_background || has_place)
            break;
    return entry;
}

/* One call in each turn of the loop, since starting one takes a while. */
static void on_next_turn(int fd, short what, void *arg)
{
    struct registry *registry = arg;
    struct registry_entry *entry = next_in_turn(registry);
    if (!entry)
        return;
    struct call_watcher watcher = entry->watcher;
    AUTO_FREE char *problem = NULL;
    entry->call = call_start(registry->context, &entry->request, on_call_done, entry, &problem);
    if (!entry->call) {
        entry_free(entry);
        watcher.refused(watcher.arg, problem);
        return;
    }
    TAILQ_REMOVE(&registry->waiting, entry, link);
    TAILQ_INSERT_TAIL(&registry->running, entry, link);
    if (!TAILQ_EMPTY(&registry->waiting))
        clock_arm(registry->next_turn, 0);
}

struct registry *registry_new(struct run_context *context, size_t limit)
{
    struct registry *registry = mem_alloc(sizeof *registry);
    registry->context = context;
    registry->limit = limit;
    TAILQ_INIT(&registry->waiting);
    TAILQ_INIT(&registry->running);
    registry->next_turn = clock_timer(spawner_base(context->cli->spawner), on_next_turn, registry);
    return registry;
}

struct registry_entry *registry_submit(struct registry *registry,
                                       const struct call_request *request,
                                       struct call_watcher watcher)
{
    struct registry_entry *entry = mem_alloc(sizeof *entry);
    *entry = (struct registry_entry){
        .registry = registry,
        .request = *request,
        .text = text_copy(request->text),
        .plan = text_copy(request->plan),
        .watcher = watcher,
    };
    entry->request.text = entry->text;
    entry->request.plan = entry->plan;
    TAILQ_INSERT_TAIL(&registry->waiting, entry, link);
    clock_arm(registry->next_turn, 0);
    return entry;
}

void registry_note_question(struct registry_entry *entry, bool is_open)
{
    entry->has_question = is_open;
    clock_arm(entry->registry->next_turn, 0);
}

struct call *registry_call(const struct registry_entry *entry)
{
    return entry->call;
}

bool registry_cancel(struct registry_entry *entry)
{
    if (!entry->call) {
        entry_free(entry);
        return false;
    }
    call_cancel(entry->call);
    return true;
}

void registry_cancel_all(struct registry *registry)
{
    struct registry_entry *entry, *next;
    for (entry = TAILQ_FIRST(&registry->waiting); entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        entry_free(entry);
    }
    TAILQ_FOREACH (entry, &registry->running, link) {
        entry->watcher = (struct call_watcher){0};
        call_cancel(entry->call);
    }
}

bool registry_is_idle(const struct registry *registry)
{
    return TAILQ_EMPTY(&registry->waiting) && TAILQ_EMPTY(&registry->running);
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    clock_release(&registry->next_turn);
    free(registry);
}
