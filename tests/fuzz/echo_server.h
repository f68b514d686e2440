/* A server for the transports' fuzz targets. Its one tool, `echo`, answers with its argument `say`:
 * at once, or in the event loop's next turn if `later` is given. */
#pragma once

#include "fuzz.h"

#include "base/clock.h"
#include "mcp/server.h"

struct echo_server {
    struct event_base *base;
    struct mcp_features features;
    struct mcp_server *server;
    size_t calls; /* how often the tool has been called */
};

struct echo_delay {
    struct mcp_call *call;
    struct event *timer;
};

static inline void echo_answer(struct mcp_call *call)
{
    mcp_tool_succeed(call, json_pack("{so}", "said", json_text(mcp_tool_string(call, "say"))));
}

static inline void echo_delay_free(void *delay)
{
    clock_release(&((struct echo_delay *)delay)->timer);
    free(delay);
}

static inline void echo_on_timer(int fd, short what, void *delay)
{
    echo_answer(((struct echo_delay *)delay)->call);
    echo_delay_free(delay);
}

static inline void echo_call(struct mcp_call *call, void *context)
{
    struct echo_server *echo = context;
    echo->calls++;
    if (!mcp_tool_string(call, "later")) {
        echo_answer(call);
        return;
    }
    struct echo_delay *delay = mem_alloc(sizeof *delay);
    *delay = (struct echo_delay){call, clock_timer(echo->base, echo_on_timer, delay)};
    clock_arm(delay->timer, 0);
    mcp_call_on_cancel(call, echo_delay_free, delay);
}

static inline void echo_complete(struct mcp_call *call, void *context, const char *argument)
{
    mcp_completion_succeed(call, &(struct strv){0});
}

static inline void echo_server_start(struct echo_server *echo)
{
    static const struct mcp_parameter parameters[] = {
        {.name = "say", .description = ""}, {.name = "later", .description = ""}, {0}};
    static const struct mcp_tool tool = {
        .name = "echo",
        .title = "",
        .description = "",
        .parameters = parameters,
        .output_schema = "{}",
        .call = echo_call,
    };
    static const struct mcp_tool *const tools[] = {&tool, NULL};
    static const struct mcp_resource *const no_resources[] = {NULL};
    static const struct mcp_prompt no_prompts[] = {{0}};
    *echo = (struct echo_server){
        .base = mem_check(event_base_new()),
        .features = {.name = "fuzz",
                     .version = "1",
                     .instructions = "",
                     .tools = tools,
                     .resources = no_resources,
                     .prompts = no_prompts,
                     .complete = echo_complete,
                     .context = echo},
    };
    echo->server = mcp_server_new(echo->base, &echo->features, 2);
}

static inline void echo_server_stop(struct echo_server *echo)
{
    mcp_server_free(echo->server);
    event_base_free(echo->base);
}
