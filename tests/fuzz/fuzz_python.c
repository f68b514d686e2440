/* What Python in a script asks of the server. A message never passes for a run of `aws` in the log.
 */
#include "fuzz.h"

#include "base/text.h"
#include "base/utf8.h"
#include "cli/python_message.h"

static void check_name(const char *name)
{
    require(*name && strlen(name) <= PYTHON_MESSAGE_MAX_NAME && utf8_is_valid(name));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct python_message message = {0};
    if (python_message_parse(data, size, &message) && message.ask == PYTHON_ASKS_PERMIT) {
        check_name(message.profile);
        if (message.access_key_id)
            check_name(message.access_key_id);
        require(message.safe_argv.count <= 2 &&
                text_equal(strv_at(&message.safe_argv, 0), "python"));
        require(utf8_is_valid(strv_at(&message.safe_argv, 1)));
    }
    python_message_free(&message);
    return 0;
}
