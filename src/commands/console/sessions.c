#include "commands/console/sessions.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"

enum { COMMAND_LINE_LIFE_MS = 60000 };

struct session {
    SLIST_ENTRY(session) link;
    char *code, *token;
    int64_t made_ms;
    bool is_for_command_line;
    enum { UNUSED, STARTED, REVOKED } state;
};

struct sessions {
    SLIST_HEAD(, session) all;
};

struct sessions *sessions_new(void)
{
    return mem_alloc(sizeof(struct sessions));
}

const char *sessions_add_code(struct sessions *sessions, bool is_for_command_line)
{
    struct session *session = mem_alloc(sizeof *session);
    *session = (struct session){.code = text_random_id(),
                                .token = text_random_id(),
                                .made_ms = clock_ms(),
                                .is_for_command_line = is_for_command_line};
    SLIST_INSERT_HEAD(&sessions->all, session, link);
    return session->code;
}

struct session_start sessions_start(struct sessions *sessions, const char *code)
{
    struct session *session = SLIST_FIRST(&sessions->all);
    while (session && !text_equals_secret(code, session->code))
        session = SLIST_NEXT(session, link);
    if (!session)
        return (struct session_start){0};
    bool is_second_use = session->state == STARTED;
    bool is_late =
        session->is_for_command_line && clock_ms() - session->made_ms > COMMAND_LINE_LIFE_MS;
    session->state = session->state == UNUSED && !is_late ? STARTED : REVOKED;
    return (struct session_start){session->state == STARTED ? session->token : NULL, is_second_use,
                                  session->is_for_command_line};
}

bool sessions_have(const struct sessions *sessions, const char *token)
{
    const struct session *session = SLIST_FIRST(&sessions->all);
    while (session && !text_equals_secret(token, session->token))
        session = SLIST_NEXT(session, link);
    return session && session->state == STARTED;
}

void sessions_free(struct sessions *sessions)
{
    for (struct session *session = SLIST_FIRST(&sessions->all), *next; session; session = next) {
        next = SLIST_NEXT(session, link);
        free(session->code);
        free(session->token);
        free(session);
    }
    free(sessions);
}
