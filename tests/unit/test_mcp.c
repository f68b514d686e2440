/* The protocol on its own, with a tool that never answers. */
#include "unit.h"

#include "mcp/server.h"

#define STATELESS_META                                                                             \
    ",\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","                      \
    "\"io.modelcontextprotocol/clientCapabilities\":{}}"

enum { MAX_CALLS = 2 };

struct fixture {
    struct mcp_features features;
    struct event_base *base;
    struct mcp_server *server;
    int started, cancelled, last_error;
};

static void count_cancellation(void *fixture)
{
    ((struct fixture *)fixture)->cancelled++;
}

static void wait_for_ever(struct mcp_call *call, void *fixture)
{
    ((struct fixture *)fixture)->started++;
    mcp_call_on_cancel(call, count_cancellation, fixture);
}

static const struct mcp_tool waiting_tool = {
    .name = "wait",
    .parameters = (const struct mcp_parameter[]){{0}},
    .call = wait_for_ever,
};

static int set_up(void **state)
{
    static const struct mcp_tool *const tools[] = {&waiting_tool, NULL};
    struct fixture *fixture = *state = mem_alloc(sizeof *fixture);
    fixture->features = (struct mcp_features){.tools = tools, .context = fixture};
    fixture->base = event_base_new();
    fixture->server = mcp_server_new(fixture->base, &fixture->features, MAX_CALLS);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    mcp_server_free(fixture->server);
    event_base_free(fixture->base);
    free(fixture);
    return 0;
}

static void note_error(void *fixture, const struct mcp_reply *reply)
{
    ((struct fixture *)fixture)->last_error = reply->error;
}

/* Calls the tool, and holds the session no longer than that takes. Returns an error code or 0. */
static int call(struct fixture *fixture, const char *session_id, int id, const char *more_params)
{
    AUTO_FREE char *text = text_format("{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"tools/call\","
                                       "\"params\":{\"name\":\"wait\"%s}}",
                                       id, more_params);
    struct mcp_session *session = mcp_session_open(fixture->server, session_id);
    fixture->last_error = 0;
    mcp_server_receive(session, NULL, text, strlen(text),
                       (struct mcp_sink){.finish = note_error, .arg = fixture});
    mcp_session_release(session);
    return fixture->last_error;
}

static void calls_start_at_once_until_the_server_is_busy(void **state)
{
    struct fixture *fixture = *state;
    for (int id = 0; id < MAX_CALLS + MCP_MAX_WAITING; id++)
        assert_int_equal(call(fixture, "a", id, ""), 0);
    assert_int_equal(call(fixture, "b", 1, ""), -32000);
    assert_int_equal(call(fixture, "b", 1, STATELESS_META), -31000);
    assert_int_equal(fixture->started, MAX_CALLS + MCP_MAX_WAITING);
}

static void a_session_answers_only_for_its_own_requests(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(call(fixture, "a", 1, ""), 0);
    assert_int_equal(call(fixture, "a", 2, ""), 0);
    assert_int_equal(call(fixture, "a", 1, ""), -32600);
    assert_int_equal(call(fixture, "b", 1, ""), 0);
    assert_int_equal(call(fixture, NULL, 1, ""), 0);
    assert_int_equal(call(fixture, NULL, 1, ""), 0);

    struct mcp_session *session = mcp_session_open(fixture->server, "a");
    mcp_session_cancel_all(session);
    mcp_session_release(session);
    assert_int_equal(fixture->cancelled, 2);
    mcp_server_cancel_all(fixture->server);
    assert_int_equal(fixture->cancelled, 5);
    assert_true(mcp_server_is_idle(fixture->server));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(calls_start_at_once_until_the_server_is_busy, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_session_answers_only_for_its_own_requests, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
