/* The registry owns every call, waiting or running. Whoever submitted one only watches it, so a
 * call can outlive the request: a cancelled one stays here until its commands have cleaned up. */
#pragma once

#include "run/call.h"

/* Both are called from the loop. Exactly one of `done` and `refused` is, and the entry is gone
 * after either. */
struct call_watcher {
    void (*done)(void *arg, const struct result *result);
    void (*refused)(void *arg, const char *problem);
    void *arg;
};

struct registry;
struct registry_entry;

/* At most `limit` calls run at once, and the others start in the order in which they came.
 * Background calls neither count nor wait. Neither do up to 64 that wait for the person. */
struct registry *registry_new(struct run_context *context, size_t limit);
/* Copies the request. Its timeout counts from when the call starts. */
struct registry_entry *registry_submit(struct registry *registry,
                                       const struct call_request *request,
                                       struct call_watcher watcher);
void registry_note_question(struct registry_entry *entry, bool is_open);
/* NULL while it waits. */
struct call *registry_call(const struct registry_entry *entry);
/* Returns whether the call had started, in which case its watcher hears of its end. Otherwise it
 * never starts, and the entry is gone. */
bool registry_cancel(struct registry_entry *entry);
/* No watcher hears any more. */
void registry_cancel_all(struct registry *registry);
bool registry_is_idle(const struct registry *registry);
/* It must be idle. Does nothing for NULL. */
void registry_free(struct registry *registry);
