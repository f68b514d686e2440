#include "search/evidence.h"

#include <string.h>

#include "base/mem.h"

/* The long fields hold so many words that only what was typed, term 0, means anything there. */
static bool is_searched(const struct query_concept *part, size_t term, enum index_field field)
{
    if (field == FIELD_VERB)
        return true;
    if (part->role == ROLE_IMPLIED_ACTION)
        return false;
    if (concept_is_action(part))
        return field == FIELD_KEYWORDS || (term == 1 && field == FIELD_SUMMARY) ||
               (!term &&
                (field == FIELD_NOUNS || field == FIELD_EXAMPLES || field == FIELD_SUMMARY));
    return !term || field < FIELD_BODY;
}

static void find_concept(struct evidence *evidence, struct index_reader *reader,
                         const struct query *query, size_t index)
{
    const struct query_concept *part = &query->concepts[index];
    /* Backwards, so that the likeliest term is the one that stays. */
    for (size_t term = part->terms.count; term--;) {
        for (enum index_field field = 0; field < FIELD_COUNT; field++) {
            if (!is_searched(part, term, field))
                continue;
            index_reader_find(reader, field, part->terms.items[term]);
            for (struct index_hit hit; index_reader_next(reader, field, &hit);) {
                struct command_evidence *command = &evidence->commands[hit.number];
                command->terms[index][field] = (unsigned char)(term + 1);
                command->is_found = true;
                command->prominence = hit.prominence;
                command->popularity = (unsigned char)hit.popularity;
            }
        }
    }
}

static double frequency_of(const struct evidence *evidence, size_t command_count, size_t index)
{
    size_t count = 0;
    for (size_t number = 0; number < command_count; number++) {
        const unsigned char *terms = evidence->commands[number].terms[index];
        count += terms[FIELD_VERB] || terms[FIELD_NOUNS] || terms[FIELD_SUMMARY];
    }
    return (double)count / (double)command_count;
}

static enum naming naming_by(const struct query_concept *part,
                             const struct indexed_service *service)
{
    enum naming naming = NAMING_NONE;
    size_t len = strlen(part->joined);
    for (const char *at = service->names; (at = strchr(at, ' ')); at++) {
        if (strncmp(at + 1, part->joined, len) != 0)
            continue;
        if (at[1 + len] == ' ' && !part->names_service)
            return NAMING_ORDINARY_WORD;
        if (at[1 + len] == ' ')
            return part->role == ROLE_CONTEXT ? NAMING_IN_CONTEXT : NAMING_DIRECT;
        naming = part->names_service ? NAMING_RELATIVE : NAMING_NONE;
    }
    return naming;
}

static void note_service(struct evidence *evidence, const struct query *query,
                         const struct indexed_service *service)
{
    enum naming strongest = NAMING_NONE;
    for (size_t i = 0; i < query->count; i++) {
        const struct query_concept *part = &query->concepts[i];
        enum naming naming = concept_is_action(part) ? NAMING_NONE : naming_by(part, service);
        strongest = naming > strongest ? naming : strongest;
        /* However the name was spelt, it counts as found. */
        for (size_t number = service->first; naming >= NAMING_IN_CONTEXT && number < service->end;
             number++) {
            evidence->commands[number].terms[i][FIELD_SERVICE] = 1;
            evidence->commands[number].is_found = true;
        }
    }
    for (size_t number = service->first; number < service->end; number++) {
        evidence->commands[number].naming = (unsigned char)strongest;
        evidence->commands[number].service_popularity = (unsigned char)service->popularity;
    }
}

void evidence_gather(struct evidence *evidence, struct index_reader *reader,
                     const struct query *query)
{
    size_t count = reader->command_count;
    evidence->commands = mem_alloc((count + 1) * sizeof *evidence->commands);
    evidence->storage = mem_alloc((count * query->count + 1) * sizeof *evidence->storage);
    for (size_t number = 0; number < count; number++)
        evidence->commands[number].terms = evidence->storage + number * query->count;
    for (size_t i = 0; i < query->count; i++) {
        find_concept(evidence, reader, query, i);
        evidence->frequencies[i] = frequency_of(evidence, count, i);
    }
    for (size_t i = 0; i < reader->service_count; i++)
        note_service(evidence, query, &reader->services[i]);
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->commands);
    free(evidence->storage);
}
