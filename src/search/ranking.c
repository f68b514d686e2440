/* Two passes. The first scores every command by where the query's words occur. The second reads the
 * names of the best of those, and adds how well each fits the query as a whole. */
#include "search/ranking.h"

#include "base/mem.h"
#include "base/text.h"
#include "search/score.h"
#include "search/stem.h"

enum { SHORTLIST = 150 };

struct candidate {
    size_t number;
    double score;
    struct indexed_command command;
};

struct shortlist {
    struct candidate *candidates; /* best first */
    size_t count, capacity;
};

static void offer(struct shortlist *list, size_t number, double score)
{
    if (list->count == list->capacity && score <= list->candidates[list->count - 1].score)
        return;
    list->count += list->count < list->capacity;
    size_t at = list->count - 1;
    for (; at && list->candidates[at - 1].score < score; at--)
        list->candidates[at] = list->candidates[at - 1];
    list->candidates[at] = (struct candidate){.number = number, .score = score};
}

static void fill_shortlist(struct shortlist *list, struct index_reader *reader,
                           const struct query *query)
{
    struct evidence evidence = {0};
    evidence_gather(&evidence, reader, query);
    struct concept_values values = score_concepts(query, &evidence);
    for (size_t number = 0; number < reader->command_count; number++)
        if (evidence.commands[number].is_found)
            offer(list, number, score_evidence(query, &values, &evidence.commands[number]));
    evidence_free(&evidence);
}

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->score > b->score || a->score < b->score)
        return a->score > b->score ? -1 : 1;
    return a->number < b->number ? -1 : a->number > b->number;
}

static void weigh_names(struct shortlist *list, struct index_reader *reader,
                        const struct query *query)
{
    for (size_t i = 0; i < list->count; i++) {
        struct candidate *candidate = &list->candidates[i];
        candidate->command = index_reader_command(reader, candidate->number);
        struct name_match match = name_match_measure(query, &candidate->command);
        candidate->score += score_name(&match);
    }
    qsort(list->candidates, list->count, sizeof *list->candidates, best_first);
}

static json_t *match_of(const struct indexed_command *command)
{
    AUTO_FREE char *line = text_format("aws %s", command->name);
    bool has_class = text_is_one_of(command->access, WORDS("read", "secret", "write"));
    return json_pack("{so so ss*}", "command", json_text(line), "summary",
                     json_text(command->summary), "access", has_class ? command->access : NULL);
}

json_t *ranking_search(sqlite3 *db, const char *text, size_t limit)
{
    struct index_reader reader = {0};
    index_reader_open(&reader, db);
    struct query query = {.service_names = buf_text(&reader.service_names)};
    query_parse(&query, text);

    struct shortlist list = {.capacity =
                                 limit < reader.command_count ? limit : reader.command_count};
    list.capacity = list.capacity > SHORTLIST ? list.capacity : SHORTLIST;
    list.candidates = mem_alloc(list.capacity * sizeof *list.candidates);
    fill_shortlist(&list, &reader, &query);
    weigh_names(&list, &reader, &query);

    AUTO_JSON *matches = json_array();
    for (size_t i = 0; i < list.count; i++) {
        if (i < limit)
            json_array_append_new(matches, match_of(&list.candidates[i].command));
        indexed_command_free(&list.candidates[i].command);
    }
    free(list.candidates);
    query_free(&query);
    index_reader_close(&reader);
    stem_release();
    return reader.damaged ? NULL : json_incref(matches);
}
