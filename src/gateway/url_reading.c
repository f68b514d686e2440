#include "gateway/url_reading.h"

#include <string.h>

#include "base/text.h"
#include "gateway/reply.h"

/* An endpoint of the user's serves other APIs too, where a GET with an Action can be a change. */
static bool asks_only_for_an_object(const struct url *url)
{
    AUTO_STRV fields = strv_split(text_after(url->rest, "?"), "&;");
    STRV_FOREACH (field, &fields) {
        AUTO_FREE char *name = text_slice(field, strcspn(field, "="));
        text_lower(name);
        if (!text_matches_one_of(name,
                                 WORDS("x-amz-*", "x-id", "response-*", "versionid", "partnumber",
                                       "awsaccesskeyid", "expires", "signature")))
            return false;
    }
    return text_matches_one_of(url->rest, WORDS("/[!?]*"));
}

static bool is_in_s3(const struct request *request, const char *text)
{
    const struct permit *permit = request->permit;
    AUTO_URL url = {0};
    const json_t *service;
    size_t i;
    if (!url_parse(text, &url) || !asks_only_for_an_object(&url))
        return false;
    json_array_foreach (table_services(permit->parts->table, "s3"), i, service)
        if (json_is_true(json_object_get(service, "has_buckets")))
            return hosts_match(&permit->hosts, service, &url, "/").is_allowed;
    return false;
}

/* These replies name the host to which session-manager-plugin opens its WebSocket. */
static void note_session(const struct request *request, const struct buf *content)
{
    AUTO_JSON *reply = json_loadb(buf_text(content), content->len, 0, NULL);
    const char *stream = text_equal(request->operation.service, "ecs")
                             ? json_text_at(json_object_get(reply, "session"), "streamUrl")
                             : json_text_at(reply, "StreamUrl");
    AUTO_FREE char *text = stream && text_starts(stream, "wss://")
                               ? text_format("https%s", stream + strlen("wss"))
                               : NULL;
    AUTO_URL url = {0};
    const char *call = json_text_at(request->permit->rules, "call");
    if (text && call && url_parse(text, &url))
        given_urls_add_session(request->parts->given_urls, call, &url);
}

void url_reading_note(void *arg, const struct buf *content)
{
    const struct request *request = arg;
    const struct operation *operation = &request->operation;
    if (operation->name && text_is_one_of(operation->service, WORDS("ssm", "ecs")) &&
        text_is_one_of(operation->name, WORDS("StartSession", "ResumeSession", "ExecuteCommand")))
        note_session(request, content);
    AUTO_STRV urls = reply_signed_urls(content);
    STRV_FOREACH (url, &urls)
        if (is_in_s3(request, url))
            given_urls_add(request->parts->given_urls,
                           (struct given_url){url, request->credential.profile});
}

char *url_reading_stand_in(void *arg, const char *value)
{
    const struct request *request = arg;
    return is_in_s3(request, value)
               ? given_urls_add_hidden(request->parts->given_urls,
                                       (struct given_url){value, request->credential.profile})
               : NULL;
}
