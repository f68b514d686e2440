#include "catalog/catalog.h"

#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/lookup.h"

enum { MAX_AT_ONCE = 3, TIMEOUT_MS = 60000, MAX_REMEMBERED_BYTES = 1 * MIB };

struct catalog_question {
    TAILQ_ENTRY(catalog_question) link;
    struct catalog *catalog;
    struct strv words;
    char *key;
    struct lookup *lookup;
    catalog_fn *done;
    void *arg;
};

struct catalog {
    struct cli *cli;
    TAILQ_HEAD(, catalog_question) questions;
    struct event *next;
    json_t *remembered; /* key -> [size, answer], oldest first */
    size_t remembered_bytes;
};

void catalog_cancel(struct catalog_question **pointer)
{
    struct catalog_question *question = *pointer;
    *pointer = NULL;
    if (!question)
        return;
    struct catalog *catalog = question->catalog;
    lookup_cancel(&question->lookup);
    TAILQ_REMOVE(&catalog->questions, question, link);
    strv_free(&question->words);
    free(question->key);
    free(question);
    clock_arm(catalog->next, 0);
}

static void answer(struct catalog_question *question, json_t *value, const char *problem)
{
    AUTO_JSON *kept = json_incref(value);
    catalog_fn *done = question->done;
    void *arg = question->arg;
    catalog_cancel(&question);
    done(arg, kept, problem);
}

static void remember(struct catalog *catalog, const char *key, json_t *value, size_t size)
{
    if (json_object_get(catalog->remembered, key) ||
        json_object_set_new(catalog->remembered, key, json_pack("[IO]", (json_int_t)size, value)))
        return;
    catalog->remembered_bytes += size;
    while (catalog->remembered_bytes > MAX_REMEMBERED_BYTES) {
        void *oldest = json_object_iter(catalog->remembered);
        catalog->remembered_bytes -=
            (size_t)json_integer_value(json_array_get(json_object_iter_value(oldest), 0));
        json_object_del(catalog->remembered, json_object_iter_key(oldest));
    }
}

static void on_lookup(void *arg, const struct lookup_result *result)
{
    struct catalog_question *question = arg;
    const char *output = result->output, *errors = result->errors;
    question->lookup = NULL;
    AUTO_JSON *value = result->succeeded ? json_loads(output, 0, NULL) : NULL;
    if (value)
        remember(question->catalog, question->key, value, strlen(output) + strlen(question->key));
    AUTO_FREE char *problem =
        question->catalog->cli->basis->install.program
            ? text_format("The AWS CLI could not be asked about its commands: %s", errors)
            : text_copy(errors);
    answer(question, value, value ? NULL : problem);
}

static void on_next(int fd, short what, void *arg)
{
    struct catalog *catalog = arg;
    struct catalog_question *question;
    size_t place = 0; /* look-ups start in order, so those under way have the first places */
    TAILQ_FOREACH (question, &catalog->questions, link) {
        place++;
        if (question->lookup)
            continue;
        json_t *known = json_array_get(json_object_get(catalog->remembered, question->key), 1);
        if (known) {
            answer(question, known, NULL); /* which brings this function round again */
            return;
        }
        if (place <= MAX_AT_ONCE)
            question->lookup = lookup_start(catalog->cli, NULL, strv_items(&question->words),
                                            TIMEOUT_MS, on_lookup, question);
    }
}

struct catalog *catalog_new(struct cli *cli)
{
    struct catalog *catalog = mem_alloc(sizeof *catalog);
    catalog->cli = cli;
    TAILQ_INIT(&catalog->questions);
    catalog->next = clock_timer(spawner_base(cli->spawner), on_next, catalog);
    catalog->remembered = json_object();
    return catalog;
}

struct catalog_question *catalog_ask(struct catalog *catalog, const char *const *words,
                                     catalog_fn *done, void *arg)
{
    struct catalog_question *question = mem_alloc(sizeof *question);
    *question = (struct catalog_question){.catalog = catalog, .done = done, .arg = arg};
    strv_add_all(&question->words, words);
    /* With the CLI's version in the key, an upgrade leaves the old answers unused. */
    launch_basis_refresh(catalog->cli->basis);
    AUTO_FREE char *line = strv_quote(&question->words);
    AUTO_FREE char *key =
        text_format("%s%s", buf_text(&catalog->cli->basis->install.version), line);
    question->key = utf8_repair(key);
    TAILQ_INSERT_TAIL(&catalog->questions, question, link);
    clock_arm(catalog->next, 0);
    return question;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    clock_release(&catalog->next);
    json_decref(catalog->remembered);
    free(catalog);
}
