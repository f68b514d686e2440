#include "cli/run_group.h"

#include "audit/redact.h"
#include "base/mem.h"
#include "base/text.h"
#include "gateway/control.h"

enum { MAX_KEPT = 20, MAX_COUNTED = 1000 };

static void keep(struct strv *list, const char *text)
{
    if (text && list->count < MAX_KEPT)
        strv_add_unique(list, text);
}

static void add_to_count(json_t **counts, const json_t *request, int more)
{
    AUTO_FREE char *name = text_format("%s %s", json_text_or_empty(request, "service"),
                                       json_text_or_empty(request, "operation"));
    *counts = *counts ? *counts : json_object();
    if (json_object_get(*counts, name) || json_object_size(*counts) < MAX_COUNTED)
        json_object_set_new(*counts, name, json_integer(json_integer_at(*counts, name) + more));
}

void run_group_note(struct run_group *group, struct audit_entry *entry, const json_t *report)
{
    const json_t *request = json_object_get(report, "request");
    const char *decision = json_text_or_empty(request, "decision");
    audit_note_request(entry, report);
    bool is_sent = request && !json_object_get(request, "is_own_read") &&
                   !text_is_one_of(decision, WORDS("refused", "declined", "rehearsed"));
    bool has_error = json_object_get(report, "error");
    group->request_count += is_sent && !has_error;
    if (is_sent && text_equal(json_text_at(request, "access"), "write")) {
        /* A request is reported before it is sent, and once more if it fails. */
        bool is_unsure = json_is_true(json_object_get(report, "may_have_worked"));
        group->change_count += !has_error ? 1 : is_unsure ? 0 : -1;
        add_to_count(&group->changes, request, has_error ? -1 : 1);
        add_to_count(&group->unsure, request, has_error && is_unsure);
    }
    if (text_is_one_of(decision, WORDS("refused", "declined")) && !has_error &&
        !json_object_get(request, "is_own_read"))
        add_to_count(&group->refused, request, 1);
    group->has_secrets |= is_sent && text_equal(json_text_at(request, "access"), "secret");
    keep(&group->refusals, json_text_at(report, "refusal"));
    keep(&group->hidden, json_text_at(report, "hidden"));
    keep(&group->awaited, json_text_at(report, "awaited"));
    keep(&group->notes, json_text_at(report, "note"));
    keep(&group->closed_hosts, json_text_at(report, "closed_host"));
    keep(&group->host_advice, json_text_at(report, "host_advice"));
    keep(&group->hints, json_text_at(report, "hint"));
    json_t *finding = json_object_get(report, "finding");
    if (finding && !group->findings)
        group->findings = json_array();
    if (finding && json_array_size(group->findings) < MAX_KEPT)
        json_array_append(group->findings, finding);
}

void run_group_ask(const struct run_group *group, bool may_ask, const struct strv *command,
                   json_t *question, int socket)
{
    AUTO_FREE char *line = redact_quote(command);
    json_object_set_new(question, "command", json_text(line));
    if (may_ask && group->ask && !group->is_closed)
        group->ask(group->ask_arg, question, socket);
    else
        control_hang_up(&socket);
}

void run_group_add_root(struct run_group *group, pid_t root)
{
    group->roots = mem_resize(group->roots, group->root_count + 1, sizeof root);
    group->roots[group->root_count] = root;
    group->root_count += root != 0;
}

void run_group_remove_root(struct run_group *group, pid_t root)
{
    for (size_t i = group->root_count; i--;)
        if (group->roots[i] == root)
            group->roots[i] = group->roots[--group->root_count];
}

void run_group_free(struct run_group *group)
{
    idle_workers_free(&group->idle_workers);
    free(group->roots);
    strv_free(&group->refusals);
    strv_free(&group->hidden);
    strv_free(&group->awaited);
    strv_free(&group->notes);
    strv_free(&group->closed_hosts);
    strv_free(&group->host_advice);
    strv_free(&group->hints);
    json_decref(group->findings);
    json_decref(group->changes);
    json_decref(group->unsure);
    json_decref(group->refused);
    free(group->id);
    free(group->first_command);
}
