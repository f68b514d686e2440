/* The input is the catalog's answer if it is JSON. Otherwise it is every text within one. */
#include "fuzz.h"

#include "catalog/help_text.h"
#include "catalog/spelling.h"
#include "search/query.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    AUTO_JSON *answer = json_loadb(data, size, 0, NULL);
    AUTO_JSON *doc = json_text(text);
    if (!answer)
        answer = json_pack("{sO sO s[{ss sO}]}", "doc", doc, "examples", doc, "flags", "name",
                           "--filters", "doc", doc);
    AUTO_FREE char *help = help_text_render(answer, size % 2 ? 50000 : size);
    require_utf8(help);
    free(spelling_describe_unknown(answer));

    struct query query = {0};
    query_parse(&query, text);
    for (size_t i = 0; i < query.count; i++)
        STRV_FOREACH (term, &query.concepts[i].terms)
            require(text_is_word(term, " "));
    query_free(&query);
    return 0;
}
