#include "gateway/program.h"

#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"

enum { MAX_ANSWER = 16 * KIB };

char *program_enter_run(struct program *program, const char *profile, const char *key_id)
{
    struct permit *permit = program->permit;
    AUTO_JSON *run =
        json_pack("{sO? so so*}", "program", program->facts, "profile",
                  json_text(profile ? profile : json_text_or_empty(permit->rules, "profile")),
                  "access_key_id", key_id ? json_text(key_id) : NULL);
    if (json_equal(run, program->run))
        return NULL;
    program_free(program);
    int ends[2];
    if (!os_socket_pair(ends))
        return text_errno("the request cannot be logged");
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    AUTO_JSON *answer = permit_ask(permit, json_pack("{sO}", "run", run), theirs)
                            ? control_hear(ours, MAX_ANSWER, permit->link)
                            : NULL;
    if (!json_object_get(answer, "logged"))
        return text_copy(json_text_at(answer, "problem") ? json_text_at(answer, "problem")
                                                         : "the command has ended.");
    program->run = json_incref(run);
    program->logged = json_incref(json_object_get(answer, "logged"));
    return NULL;
}

bool program_report(const struct program *program, json_t *report)
{
    json_object_set(report, "run", program->run);
    return permit_report(program->permit, report);
}

void program_hint(const struct program *program, char *hint, bool is_certain)
{
    permit_report(program->permit,
                  json_pack("{so}", is_certain ? "note" : "hint", json_text(hint)));
    free(hint);
}

void program_free(struct program *program)
{
    json_decref(program->run);
    json_decref(program->logged);
    program->run = program->logged = NULL;
}
