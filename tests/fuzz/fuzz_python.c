/* What Python in a script orders. An accepted order never passes for a run of `aws` in the log. */
#include "fuzz.h"

#include "base/text.h"
#include "base/utf8.h"
#include "cli/python_order.h"

static void check_name(const char *name)
{
    require(*name && strlen(name) <= PYTHON_ORDER_MAX_NAME && utf8_is_valid(name));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct python_order order = {0};
    if (python_order_parse(data, size, &order) && order.ask == PYTHON_ASKS_PASS) {
        check_name(order.profile);
        if (order.access_key_id)
            check_name(order.access_key_id);
        require(order.safe_argv.count <= 2 && text_equal(strv_at(&order.safe_argv, 0), "python"));
        require(utf8_is_valid(strv_at(&order.safe_argv, 1)));
    }
    python_order_free(&order);
    return 0;
}
