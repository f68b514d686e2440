#include "journal/expiry.h"

#include "base/mem.h"

#define DAYS_AGO(days) "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-" #days " days')"
#define STATE_IS_OLD "time < " DAYS_AGO(7)
#define ENTRY_IS_OLD "time < " DAYS_AGO(90)
enum { MAX_SAVED_BYTES = KIB * MIB };

static json_int_t number_from(struct journal *journal, const char *sql)
{
    AUTO_JSON *row = journal_row(journal, sql, NULL);
    return json_integer_at(row, "number");
}

/* A change loses all of its saved states at once, and then says so. */
static void forget_up_to(struct journal *journal, json_int_t change)
{
    journal_run(journal,
                "UPDATE changes SET why_final = 'what was saved has expired' WHERE id IN "
                "(SELECT change FROM things WHERE change <= ?)",
                json_pack("[I]", change));
    journal_run(journal, "DELETE FROM things WHERE change <= ?", json_pack("[I]", change));
}

char *expiry_by_age(struct journal *journal)
{
    if (!journal_exists(journal))
        return NULL;
    journal_begin(journal, JOURNAL_WRITE);
    json_int_t last_to_forget =
        number_from(journal, "SELECT max(change) AS number FROM things WHERE " STATE_IS_OLD);
    forget_up_to(journal, last_to_forget);
    journal_run(journal,
                "DELETE FROM changes WHERE " ENTRY_IS_OLD
                " AND run IN (SELECT number FROM runs WHERE " ENTRY_IS_OLD ")",
                NULL);
    journal_run(journal,
                "DELETE FROM runs WHERE " ENTRY_IS_OLD
                " AND NOT EXISTS (SELECT 1 FROM changes WHERE run = number)",
                NULL);
    journal_run(journal, "DELETE FROM undos WHERE " ENTRY_IS_OLD, NULL);
    char *problem = journal_end(journal);
    if (last_to_forget)
        journal_checkpoint(journal);
    return problem;
}

void expiry_by_size(struct journal *journal)
{
    json_int_t oldest;
    while (number_from(journal, "SELECT saved_bytes AS number FROM totals") > MAX_SAVED_BYTES &&
           (oldest = number_from(journal, "SELECT min(change) AS number FROM things")))
        forget_up_to(journal, oldest);
}
