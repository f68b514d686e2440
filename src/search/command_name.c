#include "search/command_name.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

struct command_name command_name_parse(const char *command)
{
    size_t service_len = strcspn(command, " ");
    struct command_name name = {.service = text_slice(command, service_len)};
    strv_add_split(&name.nouns, command + service_len, " -");
    if (!name.nouns.count) {
        name.verb = text_copy(name.service);
        return name;
    }
    bool has_prefix = name.nouns.count > 1 &&
                      text_is_one_of(name.nouns.items[0], WORDS("batch", "admin", "transact"));
    size_t verb_at = has_prefix ? 1 : 0;
    name.verb = text_copy(name.nouns.items[verb_at]);
    strv_remove(&name.nouns, verb_at);
    return name;
}

void command_name_free(struct command_name *name)
{
    free(name->service);
    free(name->verb);
    strv_free(&name->nouns);
}
