/* A stack or a change set is shown by its resources. */
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "gateway/effect/draft.h"
#include "gateway/effect/masking.h"
#include "gateway/effect/sections.h"

enum { MAX_PAGES = 20, MAX_NESTING = 4, MAX_NAMED_LOSSES = 3 };

enum fate { REMOVED, REPLACED, MAY_GO, CHANGED, ADDED, KEPT, FATES };
static const struct {
    const char *title, *mark, *verb;
} fates[] = {
    [REMOVED] = {"Resources that are DELETED", "removed", "deletes"},
    [REPLACED] = {"Resources that are REPLACED by new, empty ones", "removed", "replaces"},
    [MAY_GO] = {"Resources that may be replaced or deleted", "changed", "may replace"},
    [CHANGED] = {"Resources that are changed", "changed", "changes"},
    [ADDED] = {"Resources that are added", "added", "adds"},
    [KEPT] = {"Resources that leave the stack, and are kept", "changed", "lets go of"},
};

struct stack {
    struct draft *draft;
    json_t *rows[FATES];
    bool is_unread; /* some of it could not be read */
};

/* Both are masked resources of CloudFormation's: a summary, a change, or a template's. */
static void add_resource(struct stack *stack, enum fate fate, const char *name, json_t *resource,
                         const char *detail)
{
    const char *type = json_text_at(resource, "ResourceType");
    AUTO_BUF text = {0};
    for (const char *const *word =
             WORDS(type ? type : json_text_or_empty(resource, "Type"),
                   json_text_or_empty(resource, "PhysicalResourceId"), detail);
         *word; word++)
        buf_printf(&text, "%s%s", text.len && **word ? " " : "", *word);
    AUTO_FREE char *quoted = sections_quote(name);
    json_array_append_new(stack->rows[fate], json_pack("{so so}", "name", json_text(quoted),
                                                       "value", json_text(buf_text(&text))));
}

/* Returns the last page, whose member `list` then holds the entries of all pages. NULL if a page
 * could not be read. Takes over `inputs`. */
static json_t *read_pages(struct stack *stack, const char *operation, json_t *inputs,
                          const char *list)
{
    AUTO_JSON *asked = inputs;
    AUTO_JSON *all = json_array();
    for (int page = 0; page < MAX_PAGES; page++) {
        AUTO_JSON *reply = present_read(stack->draft, operation, json_incref(asked), NULL);
        if (!reply)
            break;
        json_array_extend(all, json_object_get(reply, list));
        json_t *token = json_object_get(reply, "NextToken");
        if (!token) {
            json_object_set(reply, list, all);
            return json_incref(reply);
        }
        json_object_set_new(asked, "NextToken", masking_unwrap(token, MASKING_TO_COMPARE));
    }
    stack->is_unread = true;
    return NULL;
}

static enum fate fate_of_change(const json_t *change)
{
    const char *action = json_text_at(change, "Action");
    const char *replacement = json_text_at(change, "Replacement");
    if (text_equal(action, "Remove"))
        return text_equal(json_text_at(change, "PolicyAction"), "Retain") ? KEPT : REMOVED;
    if (text_equal(action, "Add") || text_equal(action, "Import"))
        return ADDED;
    if (text_equal(replacement, "True"))
        return REPLACED;
    return text_equal(action, "Modify") && !text_equal(replacement, "Conditional") ? CHANGED
                                                                                   : MAY_GO;
}

static char *changed_properties(const json_t *change)
{
    AUTO_STRV names = {0};
    size_t i;
    const json_t *detail;
    json_array_foreach (json_object_get(change, "Details"), i, detail) {
        const json_t *target = json_object_get(detail, "Target");
        const char *name = json_text_at(target, "Name");
        strv_add_unique(&names, name ? name : json_text_or_empty(target, "Attribute"));
    }
    AUTO_FREE char *joined = strv_join(&names, ", ");
    return names.count ? text_format("(%s)", joined) : NULL;
}

static void add_change_set(struct stack *stack, json_t *inputs, const char *prefix, int depth)
{
    AUTO_JSON *set = read_pages(stack, "DescribeChangeSet", inputs, "Changes");
    if (!depth && json_text_at(set, "StackName")) {
        AUTO_FREE char *name = sections_quote(json_text_at(set, "StackName"));
        stack->draft->title = text_format("Deploy stack %s", name);
    }
    size_t i;
    const json_t *entry;
    json_array_foreach (json_object_get(set, "Changes"), i, entry) {
        json_t *change = json_object_get(entry, "ResourceChange");
        AUTO_FREE char *name =
            text_format("%s%s", prefix, json_text_or_empty(change, "LogicalResourceId"));
        AUTO_FREE char *detail = changed_properties(change);
        AUTO_FREE char *inner_prefix = text_format("%s/", name);
        const char *nested = json_text_at(change, "ChangeSetId");
        enum fate fate = fate_of_change(change);
        bool is_stack =
            text_equal(json_text_at(change, "ResourceType"), "AWS::CloudFormation::Stack");
        bool is_followed = nested && depth < MAX_NESTING;
        if (is_stack && fate == CHANGED && !is_followed)
            add_resource(stack, MAY_GO, name, change, "(what changes inside it is not known)");
        else
            add_resource(stack, fate, name, change, detail);
        if (is_followed)
            add_change_set(stack, json_pack("{ss}", "ChangeSetName", nested), inner_prefix,
                           depth + 1);
    }
}

static json_t *stack_inputs(const struct stack *stack)
{
    return json_pack("{sO*}", "StackName",
                     json_object_get(stack->draft->effect->parameters, "StackName"));
}

/* The resources of the stack's template, if that is JSON, which masking has parsed. */
static json_t *resources_in_template(struct stack *stack)
{
    AUTO_JSON *reply = present_read(stack->draft, "GetTemplate", stack_inputs(stack), NULL);
    if (strstr(json_text_or_empty(reply, "TemplateBody"), "Retain"))
        warnings_add(
            stack->draft,
            "The template is YAML, and may retain some resources that are listed as deleted.");
    return json_incref(row_value_at(reply, "TemplateBody.Resources"));
}

static enum fate fate_if_removed(const json_t *resource)
{
    return text_equal(json_text_at(resource, "DeletionPolicy"), "Retain") ? KEPT : REMOVED;
}

static void add_update(struct stack *stack, const char *name, json_t *summary, json_t *before)
{
    const struct draft *draft = stack->draft;
    const char *text = json_text_at(draft->effect->parameters, "TemplateBody");
    json_t *template = json_object_get(draft->masked, "TemplateBody");
    json_t *resources = json_object_get(template, "Resources");
    json_t *after = json_object_get(resources, name);
    /* A transform makes resources under other names. */
    bool is_exact = text && !strstr(text, "Transform");
    AUTO_JSON *differences = json_array();
    sections_add_differences(differences, "", before, after, true);
    AUTO_STRV names = json_strings(differences, "name");
    AUTO_FREE char *joined = strv_join(&names, ", ");
    AUTO_FREE char *detail = before && after && names.count ? text_format("(%s)", joined) : NULL;
    /* A parameter, a condition or another resource may change it even if its own text stays. */
    if (is_exact && (resources ? !after : !strstr(text, name)))
        add_resource(stack, fate_if_removed(before), name, summary, NULL);
    else
        add_resource(stack, MAY_GO, name, summary,
                     detail || !before || !after ? detail : "(its own text is unchanged)");
}

/* Returns the names of those that there are, as the keys of an object. */
static json_t *add_existing(struct stack *stack, bool is_deleted)
{
    const char *list = "StackResourceSummaries";
    AUTO_JSON *reply = read_pages(stack, "ListStackResources", stack_inputs(stack), list);
    AUTO_JSON *template = reply ? resources_in_template(stack) : NULL;
    AUTO_STRV retained =
        json_strings(json_object_get(stack->draft->effect->parameters, "RetainResources"), NULL);
    json_t *names = json_object(), *summary;
    size_t i;
    json_array_foreach (json_object_get(reply, list), i, summary) {
        const char *name = json_text_or_empty(summary, "LogicalResourceId");
        json_t *before = json_object_get(template, name);
        json_object_set_new(names, name, json_true());
        if (is_deleted)
            add_resource(stack, strv_has(&retained, name) ? KEPT : fate_if_removed(before), name,
                         summary, NULL);
        else
            add_update(stack, name, summary, before);
    }
    return names;
}

static void add_new(struct stack *stack, const json_t *existing)
{
    const char *name;
    json_t *resource;
    json_object_foreach (row_value_at(stack->draft->masked, "TemplateBody.Resources"), name,
                         resource)
        if (!json_object_get(existing, name))
            add_resource(stack, ADDED, name, resource, NULL);
}

static char *loss_of(const struct stack *stack)
{
    AUTO_STRV lost = json_strings(stack->rows[REMOVED], "name");
    AUTO_STRV replaced = json_strings(stack->rows[REPLACED], "name");
    strv_add_all(&lost, strv_items(&replaced));
    AUTO_FREE char *names = lost.count > MAX_NAMED_LOSSES ? text_format("%zu resources", lost.count)
                                                          : strv_join(&lost, ", ");
    if (lost.count)
        return text_format("Any data in %s is gone for good, unless the template retains it or "
                           "there is a backup.",
                           names);
    return stack->is_unread || json_array_size(stack->rows[MAY_GO])
               ? text_copy("A resource that is replaced or deleted loses its data for good.")
               : NULL;
}

static void conclude(struct stack *stack)
{
    struct draft *draft = stack->draft;
    AUTO_FREE char *start = draft->title ? draft->title : sentence_of(draft);
    AUTO_BUF counts = {0};
    draft->loss = loss_of(stack);
    for (enum fate fate = 0; fate < FATES; fate++) {
        json_t *rows = stack->rows[fate];
        if (json_array_size(rows)) {
            buf_separate(&counts, ", ");
            buf_printf(&counts, "%s %zu", fates[fate].verb, json_array_size(rows));
            json_array_append_new(draft->sections,
                                  json_pack("{ss ss sO}", "title", fates[fate].title, "mark",
                                            fates[fate].mark, "rows", rows));
        }
        json_decref(rows);
    }
    draft->title = counts.len ? text_format("%s, which %s", start, counts.data) : text_copy(start);
}

json_t *stacks_plain_parameters(const struct draft *draft)
{
    const struct effect *effect = draft->effect;
    json_t *plain = json_object(), *declared;
    if (!text_equal(effect->model.service, "cloudformation") ||
        !json_object_get(effect->parameters, "Parameters"))
        return plain;
    const char *const *source = WORDS("TemplateBody", "TemplateURL", "StackName");
    while (source[1] && !json_object_get(effect->parameters, *source))
        source++;
    AUTO_JSON *inputs = json_pack("{sO*}", *source, json_object_get(effect->parameters, *source));
    struct effect_reply reply = effect->read(effect->arg, "GetTemplateSummary", inputs);
    size_t i;
    json_array_foreach (json_object_get(reply.parameters, "Parameters"), i, declared)
        if (json_is_false(json_object_get(declared, "NoEcho")))
            json_object_set_new(plain, json_text_at(declared, "ParameterKey"), json_true());
    json_decref(reply.parameters);
    free(reply.error);
    return plain;
}

bool stacks_describe(struct draft *draft)
{
    const struct effect *effect = draft->effect;
    const char *operation = effect->operation;
    if (!text_equal(effect->model.service, "cloudformation") ||
        !text_is_one_of(operation,
                        WORDS("ExecuteChangeSet", "CreateStack", "UpdateStack", "DeleteStack")))
        return false;
    struct stack stack = {draft};
    for (enum fate fate = 0; fate < FATES; fate++)
        stack.rows[fate] = json_array();
    if (text_equal(operation, "ExecuteChangeSet")) {
        json_t *inputs = stack_inputs(&stack);
        json_object_set(inputs, "ChangeSetName",
                        json_object_get(effect->parameters, "ChangeSetName"));
        add_change_set(&stack, inputs, "", 0);
    } else {
        AUTO_JSON *existing = text_equal(operation, "CreateStack")
                                  ? NULL
                                  : add_existing(&stack, text_equal(operation, "DeleteStack"));
        add_new(&stack, existing);
    }
    if (text_equal(operation, "UpdateStack"))
        warnings_add(draft, "Only a change set says which resources an update replaces.");
    conclude(&stack);
    return true;
}
