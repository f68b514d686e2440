/* This is Porter's algorithm, from the tokenizer that SQLite's FTS5 has built in. */
#include "search/stem.h"

#include <sqlite3.h>
#include <string.h>

#include "base/buf.h"

/* Made on first use. The database is empty: SQLite lends tokenizers only through one. */
static struct {
    sqlite3 *db;
    fts5_tokenizer methods;
    Fts5Tokenizer *instance;
} porter;

static void open_porter(void)
{
    fts5_api *api = NULL;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_open(":memory:", &porter.db) == SQLITE_OK &&
        sqlite3_prepare_v2(porter.db, "SELECT fts5(?)", -1, &statement, NULL) == SQLITE_OK) {
        sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
        sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
    void *context = NULL;
    if (api && api->xFindTokenizer(api, "porter", &context, &porter.methods) == SQLITE_OK)
        porter.methods.xCreate(context, NULL, 0, &porter.instance);
}

static int add_stem(void *stems, int flags, const char *stem, int len, int start, int end)
{
    buf_separate(stems, " ");
    buf_add(stems, stem, (size_t)len);
    return SQLITE_OK;
}

char *stem_text(const char *text)
{
    if (!porter.db)
        open_porter();
    struct buf stems = {0};
    if (porter.instance)
        porter.methods.xTokenize(porter.instance, &stems, FTS5_TOKENIZE_DOCUMENT, text,
                                 (int)strlen(text), add_stem);
    return buf_take(&stems);
}

void stem_release(void)
{
    if (porter.instance)
        porter.methods.xDelete(porter.instance);
    sqlite3_close(porter.db);
    memset(&porter, 0, sizeof porter);
}
