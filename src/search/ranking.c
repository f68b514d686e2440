/* FTS5 finds where each word occurs; the scoring is done here. BM25 alone favours the short texts
 * of obscure services, and cannot treat a word and its synonyms as one piece of evidence. */
#include "search/ranking.h"

#include <math.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "search/index_file.h"
#include "search/query.h"
#include "search/vocabulary.h"

static const double field_weights[FIELD_COUNT] = {
    [FIELD_VERB] = 1,       [FIELD_NOUNS] = 1,     [FIELD_SERVICE] = 1,
    [FIELD_EXAMPLES] = 0.7, [FIELD_SUMMARY] = 0.5, [FIELD_BODY] = 0.375,
};
/* An action that is found elsewhere than in the verb is weak evidence. */
static const double OUT_OF_PLACE = 0.7;
/* A word that only points to a service is true of all its commands, and so says less. */
static const double IMPLIED_SERVICE = 0.85;
static const double ACTION_WEIGHT = 0.85;
/* The share of the score that depends on how much of the command's name the query explains. */
static const double NAME_SHARE = 0.3;
static const double SECOND_FIELD = 0.15;
static const double PER_PROMINENCE = 0.028;
/* Low, since the rare words of a query are mostly its incidental ones. */
static const double RARITY_POWER = 0.25;

struct tally {
    float score;
    float best, runner_up; /* of the concept at hand */
    unsigned char best_field, prominence;
    unsigned char nouns, nouns_hit, nouns_hit_now, verb_hit;
};

struct ranking {
    sqlite3 *db;
    sqlite3_stmt *find[FIELD_COUNT];
    struct tally *tallies;
    size_t count;
    bool damaged;
};

static sqlite3_stmt *prepare(struct ranking *search, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    search->damaged |= sqlite3_prepare_v2(search->db, sql, -1, &statement, NULL) != SQLITE_OK;
    return statement;
}

static bool next_row(struct ranking *search, sqlite3_stmt *statement)
{
    int status = search->damaged ? SQLITE_DONE : sqlite3_step(statement);
    search->damaged |= status != SQLITE_ROW && status != SQLITE_DONE;
    return status == SQLITE_ROW;
}

static const char *text_in(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

static void note_hit(struct tally *tally, enum index_field field, float weight, size_t words)
{
    if (weight > tally->best) {
        if (field != tally->best_field)
            tally->runner_up = tally->best;
        tally->best = weight;
        tally->best_field = (unsigned char)field;
    } else if (field != tally->best_field && weight > tally->runner_up) {
        tally->runner_up = weight;
    }
    if (field == FIELD_NOUNS && words > tally->nouns_hit_now)
        tally->nouns_hit_now = (unsigned char)words;
    tally->verb_hit |= field == FIELD_VERB;
}

/* A term has only letters, digits and spaces, so in quotes it is a phrase and never syntax. */
static void find_term(struct ranking *search, const char *term, enum index_field field,
                      double weight)
{
    AUTO_FREE char *phrase = text_format("\"%s\"", term);
    size_t words = 1;
    for (const char *at = term; *at; at++)
        words += *at == ' ';
    sqlite3_stmt *find = search->find[field];
    sqlite3_bind_text(find, 1, phrase, -1, SQLITE_STATIC);
    while (next_row(search, find)) {
        size_t id = (size_t)sqlite3_column_int64(find, 0);
        size_t number = id / INDEX_ID_BASE / INDEX_ID_BASE;
        if (number >= search->count)
            continue;
        struct tally *tally = &search->tallies[number];
        tally->prominence = id / INDEX_ID_BASE % INDEX_ID_BASE;
        tally->nouns = id % INDEX_ID_BASE;
        note_hit(tally, field, (float)weight, words);
    }
    sqlite3_reset(find);
}

static void find_concept(struct ranking *search, const struct concept *concept)
{
    for (size_t i = 0; i < concept->terms.count; i++) {
        for (enum index_field field = 0; field < FIELD_COUNT; field++) {
            bool is_typed = i == 0 && !concept->is_implied;
            if ((field == FIELD_BODY && (!is_typed || concept->is_action)) ||
                (field != FIELD_VERB && concept->is_action && !is_typed))
                continue;
            bool in_place = !concept->is_action || field == FIELD_VERB;
            find_term(search, concept->terms.items[i], field,
                      concept_term_weight(concept, i) * field_weights[field] *
                          (in_place ? 1 : OUT_OF_PLACE) *
                          (field == FIELD_SERVICE && !is_typed ? IMPLIED_SERVICE : 1));
        }
    }
}

static void add_concept(struct ranking *search, const struct concept *concept)
{
    find_concept(search, concept);
    size_t hits = 1;
    for (size_t i = 0; i < search->count; i++)
        hits += search->tallies[i].best > field_weights[FIELD_BODY];
    double rarity = pow(log(2 + (double)search->count / (double)(hits + 30)), RARITY_POWER);
    double weight = concept->weight * rarity * (concept->is_action ? ACTION_WEIGHT : 1);
    for (struct tally *tally = search->tallies; tally < search->tallies + search->count; tally++) {
        tally->score += (float)(weight * (tally->best + SECOND_FIELD * tally->runner_up));
        tally->nouns_hit += tally->nouns_hit_now;
        tally->best = tally->runner_up = 0;
        tally->nouns_hit_now = 0;
    }
}

static void weigh_names_and_services(struct ranking *search, const struct query *query)
{
    sqlite3_stmt *services = prepare(search, "SELECT last_number, name FROM services ORDER BY 1");
    for (size_t number = 0; next_row(search, services);) {
        const char *name = text_in(services, 1);
        double prior = strv_has(&query->words, name) ? 1.05 : vocabulary_service_weight(name);
        size_t last = (size_t)sqlite3_column_int64(services, 0);
        for (; number <= last && number < search->count; number++) {
            struct tally *tally = &search->tallies[number];
            double hit = tally->nouns_hit < tally->nouns ? tally->nouns_hit : tally->nouns;
            double explained = (hit + tally->verb_hit) / (tally->nouns + 1);
            tally->score *= (float)(prior * (1 + PER_PROMINENCE * tally->prominence) *
                                    (1 - NAME_SHARE + NAME_SHARE * explained));
        }
    }
    sqlite3_finalize(services);
}

static json_t *best_matches(struct ranking *search, size_t limit)
{
    json_t *matches = json_array();
    sqlite3_stmt *fetch =
        prepare(search, "SELECT name, summary, access FROM commands WHERE number = ?");
    for (; limit; limit--) {
        size_t best = 0;
        for (size_t i = 1; i < search->count; i++)
            best = search->tallies[i].score > search->tallies[best].score ? i : best;
        sqlite3_reset(fetch);
        sqlite3_bind_int64(fetch, 1, (sqlite3_int64)best);
        if (search->tallies[best].score <= 0 || !next_row(search, fetch))
            break;
        search->tallies[best].score = 0;
        AUTO_FREE char *command = text_format("aws %s", text_in(fetch, 0));
        json_array_append_new(
            matches, json_pack("{so so ss*}", "command", json_text(command), "summary",
                               json_text(text_in(fetch, 1)), "access",
                               text_is_one_of(text_in(fetch, 2), WORDS("read", "secret", "write"))
                                   ? text_in(fetch, 2)
                                   : NULL));
    }
    sqlite3_finalize(fetch);
    return matches;
}

static void open_tables(struct ranking *search)
{
    sqlite3_stmt *last = prepare(search, "SELECT max(number) FROM commands");
    sqlite3_int64 number = next_row(search, last) ? sqlite3_column_int64(last, 0) : 0;
    sqlite3_finalize(last);
    search->damaged |= number <= 0 || number >= INDEX_MAX_COMMANDS;
    search->count = search->damaged ? 1 : (size_t)number + 1;
    search->tallies = mem_alloc(search->count * sizeof *search->tallies);
    for (int field = 0; field < FIELD_COUNT; field++) {
        AUTO_FREE char *sql = text_format("SELECT rowid FROM %s(?)", index_tables[field]);
        search->find[field] = prepare(search, sql);
    }
}

json_t *ranking_search(sqlite3 *db, const char *text, size_t limit)
{
    struct ranking search = {.db = db};
    struct query query = {0};
    query_parse(&query, text);
    open_tables(&search);
    for (size_t i = 0; i < query.count; i++)
        add_concept(&search, &query.concepts[i]);
    weigh_names_and_services(&search, &query);
    AUTO_JSON *matches = best_matches(&search, limit);
    for (int field = 0; field < FIELD_COUNT; field++)
        sqlite3_finalize(search.find[field]);
    free(search.tallies);
    query_free(&query);
    return search.damaged ? NULL : json_incref(matches);
}
