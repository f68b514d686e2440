/* What a shim and a warm copy send. A request that is accepted encodes to the same bytes. */
#include "fuzz.h"

#include "aws/environment.h"
#include "broker/wire.h"
#include "cli/worker.h"

static void check_request(const struct wire_request *request, const char *data, size_t size)
{
    AUTO_BUF again = {0};
    wire_encode(request, &again);
    require(again.len == size && memcmp(again.data, data, size) == 0);
    AUTO_STRV for_cli = {0};
    AUTO_BUF notice = {0};
    free(environment_forward(&for_cli, &(struct strv){0}, &request->env, &notice));
    STRV_FOREACH (entry, &for_cli)
        require(text_matches_one_of(entry, WORDS("AWS_*", "TZ=*", "LANG=*", "LC_ALL=*")) &&
                !text_matches_one_of(entry,
                                     WORDS("AWS_CONFIG*", "AWS_DATA*", "AWS_CA*", "AWS_PAGER*")));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    for (size_t count = 3; count <= 4; count++) {
        struct wire_request request = {.fds = {.count = count, .here = {-1, -1, -1, -1}}};
        if (wire_decode(data, size, &request) == WIRE_COMPLETE)
            check_request(&request, data, size);
        wire_request_free(&request);
    }
    struct warm_news news = {0};
    warm_news_add(&news, data, size);
    require(news.started == (size > 0) && !(news.ended && news.garbled));
    return 0;
}
