#include "commands/options.h"

#include "base/env.h"
#include "base/mem.h"
#include "base/text.h"

char *options_read(const char *const *arguments, const struct command_option *options)
{
    for (; *arguments; arguments++) {
        AUTO_FREE char *name = env_entry_name(*arguments);
        const char *value = text_after(*arguments, "=");
        const struct command_option *option = options;
        while (option->name && !text_equal(option->name, name))
            option++;
        if (!option->name || (value && !option->value))
            return text_format("unknown argument %s; see aws-mcp --help", name);
        if (!option->value)
            *option->is_given = true;
        else if (!(*option->value = value ? value : *++arguments))
            return text_format("%s needs a value.", name);
    }
    return NULL;
}
