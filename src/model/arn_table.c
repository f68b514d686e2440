#include "model/arn_table.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* One text for each service needs far fewer relocations than a row for each template would. */
static const struct service {
    const char *name, *usual_start, *lines;
} services[] = {
#include "model/arn_table.inc"
};

static int compare_names(const void *name, const void *service)
{
    return strcmp(name, ((const struct service *)service)->name);
}

/* The template of the line that `within` points into. */
static char *template_at(const struct service *service, const char *within)
{
    while (within > service->lines && within[-1] != '\n')
        within--;
    return text_format("%s%.*s", strchr(":=+", *within) ? "" : service->usual_start,
                       (int)strcspn(within, " "), within);
}

struct strv arn_table_templates(const char *service, const char *operation)
{
    struct strv templates = {0};
    const struct service *found =
        bsearch(service, services, COUNT_OF(services), sizeof *services, compare_names);
    if (!found || !text_is_word(operation, ""))
        return templates;
    AUTO_FREE char *word = text_format(" %s", operation);
    size_t len = strlen(word);
    for (const char *at = found->lines; (at = strstr(at, word)); at += len)
        if (at[len] == ' ' || at[len] == '\n')
            strv_adopt(&templates, template_at(found, at));
    return templates;
}
