#include "audit/iam_actions.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* Lists are separated by spaces. */
static const struct {
    const char *prefix; /* NULL for each service's own name */
    const char *services;
} prefixes[] = {
#include "audit/iam_services.inc"
};

/* The first row that fits counts. */
static const struct {
    const char *service;
    const char *operations; /* patterns */
    /* Under the service's prefix unless they have one. NULL is the operation's own name, and ""
     * says that they are not known. */
    const char *actions;
} exceptions[] = {
#include "audit/iam_actions.inc"
};

static const char *prefix_of(const char *service)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_matches_list(service, prefixes[i].services))
            return prefixes[i].prefix ? prefixes[i].prefix : service;
    return NULL;
}

static const char *names_of(const char *service, const char *operation)
{
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (text_equal(exceptions[i].service, service) &&
            text_matches_list(operation, exceptions[i].operations))
            return exceptions[i].actions ? exceptions[i].actions : operation;
    return operation;
}

void iam_actions_of(const char *service, const char *operation, struct strv *actions)
{
    const char *prefix = prefix_of(service);
    /* What the gateway could not name is in lower case. */
    if (!prefix || !text_is_word(operation, "") || !text_matches_one_of(operation, WORDS("[A-Z]*")))
        return;
    AUTO_STRV names = strv_split(names_of(service, operation), " ");
    STRV_FOREACH (name, &names)
        strv_adopt(actions,
                   strchr(name, ':') ? text_copy(name) : text_format("%s:%s", prefix, name));
}
