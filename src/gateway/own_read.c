#include "gateway/own_read.h"

#include <string.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/keys.h"
#include "gateway/relay.h"
#include "gateway/reply.h"
#include "gateway/route.h"
#include "gateway/signing.h"
#include "model/arns.h"
#include "model/encode.h"

enum { PATIENCE_MS = 3000, ALL_READS_MS = 10000, MAX_REPLY = 8 * MIB };

/* Where a read goes, and how it is signed. */
struct destination {
    const char *service, *signing_name, *region;
    const char *origin; /* with any path that an endpoint's URL has */
    bool has_bucket;    /* in its host */
};

struct own_reads own_reads_for(struct request *held)
{
    return (struct own_reads){held, clock_ms() + ALL_READS_MS};
}

bool own_reads_are_possible(const struct own_reads *reads)
{
    const struct request *held = reads->held;
    return held->credential.secret && held->signature.key_id && !held->is_presigning &&
           !request_has_unsure_bucket(held);
}

static void prepare_signature(struct request *read, const struct request *held,
                              struct destination to)
{
    struct http_head *head = &read->head;
    AUTO_FREE char *host = url_authority(&read->url);
    AUTO_FREE char *length = text_format("%zu", read->body.len);
    read->payload = signing_hash(read->body.bytes, read->body.len);
    bool is_asymmetric = held->signature.is_asymmetric && to.region == held->signature.region;
    http_head_set(head, "Host", host);
    http_head_set(head, "X-Amz-Region-Set", is_asymmetric ? to.region : NULL);
    http_head_set(head, "X-Amz-Content-SHA256",
                  signature_is_for_s3(to.signing_name) ? read->payload : NULL);
    read->signature = (struct signature){
        .is_asymmetric = is_asymmetric,
        .key_id = text_copy(held->signature.key_id),
        .region = text_copy(to.region),
        .service = text_copy(to.signing_name),
        .time = text_copy(held->signature.time),
    };
    STRV_FOREACH (name, &head->names)
        strv_adopt(&read->signature.signed_headers, text_lowered(name));
    http_head_set(head, "User-Agent", "aws-mcp/" AWS_MCP_VERSION " app/aws-mcp");
    http_head_set(head, "Content-Length", text_equal(head->method, "POST") ? length : NULL);
    read->credential = held->credential;
    json_incref(read->credential.record);
}

static bool write_request(struct request *read, struct destination to, const char *operation,
                          json_t *parameters)
{
    struct http_head *head = &read->head;
    struct model model = {read->permit->parts->table, to.service};
    if (!url_parse(to.origin, &read->url) ||
        !encode_request(model, operation, parameters, head, &read->body.recent) ||
        !spool_finish(&read->body))
        return false;
    AUTO_FREE char *target = head->target;
    const char *rest = to.has_bucket ? target + 1 + strcspn(target + 1, "/?") : target;
    head->target = text_format("%s%s%s", read->url.rest, *rest == '/' ? "" : "/", rest);
    return http_is_target(head->target);
}

/* Returns NULL, or a few words on why it may not be sent. */
static const char *check(struct request *read)
{
    request_name(read);
    struct operation *operation = &read->operation;
    /* masking.c hides what aws_cli_read would. */
    if (operation->access == ACCESS_SECRET && json_is_array(operation->hiding))
        operation->access = ACCESS_READ;
    if (!operation->is_host_allowed || operation->access != ACCESS_READ || operation->issues_keys)
        return "no answer, since it is no plain read of this host";
    AUTO_FREE char *refusal = operation->is_denied ? NULL : keys_sign(read);
    return operation->is_denied || refusal ? "no answer, since the server may not send it" : NULL;
}

/* False if no whole response came. */
static bool fetch(struct request *read, const char *ca_file, struct relay *relay, struct buf *body)
{
    struct pool *pool = read->permit->parts->pool;
    struct route route = {0};
    struct upstream_failure failure = {0};
    AUTO_FREE char *problem = route_choose(&route, read->permit, &read->url, ca_file);
    relay->upstream =
        problem ? NULL
                : pool_take(pool, &route.upstream, true,
                            (struct wait_limit){PATIENCE_MS, read->permit->link}, &failure);
    free(failure.detail);
    AUTO_FREE char *unlogged = relay->upstream ? request_report(read) : NULL;
    AUTO_BUF bytes = {0};
    route_write_head(&route, &read->url, &read->head, &bytes);
    buf_add(&bytes, read->body.bytes, read->body.len);
    bool is_sent = relay->upstream && !unlogged;
    bool is_whole = is_sent && relay_send(relay, bytes.data, bytes.len) &&
                    relay_await(relay, read->head.method) && relay_collect(relay, MAX_REPLY, body);
    if (is_sent && !is_whole)
        request_report_error(read, "NoAnswer");
    route_release(&route, pool, relay);
    route_free(&route);
    return is_whole;
}

static struct effect_reply failure(const char *error)
{
    return (struct effect_reply){.error = text_copy(error)};
}

static struct effect_reply reply_in(const struct request *read, struct model model,
                                    const char *operation, const struct http_head *response,
                                    const struct buf *body)
{
    if (response->status >= RELAY_FIRST_FAILING_STATUS) {
        AUTO_FREE char *code = reply_error_code(response, body);
        request_report_error(read, code);
        return failure(text_is_plain_name(code) ? code : "an error");
    }
    struct decoded reply = decode_reply(
        &(struct decode_input){model, operation, response, "", buf_text(body), body->len});
    return reply.parameters ? (struct effect_reply){reply.parameters}
                            : failure("a reply that cannot be decoded");
}

static struct effect_reply send_read(const struct own_reads *reads, struct destination to,
                                     const char *operation, json_t *parameters)
{
    const struct request *held = reads->held;
    AUTO_JSON *names = json_pack("{ss ss}", "service", to.service, "operation", operation);
    __attribute__((cleanup(request_free))) struct request read =
        REQUEST_OF(held->permit, names, -1);
    read.program = held->program;
    read.is_own_read = true;
    if (clock_ms() > reads->deadline_ms)
        return failure("no answer in time");
    if (!write_request(&read, to, operation, parameters))
        return failure("no answer, since the server cannot write that request");
    prepare_signature(&read, held, to);
    const char *obstacle = check(&read);
    /* The relay watches a client for signs that it has given up. This one never does. */
    int ends[2];
    if (obstacle || !os_socket_pair(ends))
        return failure(obstacle ? obstacle : "no answer");
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    struct downstream client = {ours, held->permit->link};
    struct relay relay = {&client, PATIENCE_MS, PATIENCE_MS};
    AUTO_BUF body = {0};
    const char *ca_file =
        held->ca_file ? held->ca_file : route_ca_file(held->permit, held->credential.profile);
    struct effect_reply reply =
        fetch(&read, ca_file, &relay, &body)
            ? reply_in(&read, (struct model){held->permit->parts->table, to.service}, operation,
                       &relay.response, &body)
            : failure("no answer");
    relay_reset(&relay);
    downstream_free(&client);
    return reply;
}

/* Allocated. */
static char *origin_of(const struct request *held)
{
    AUTO_FREE char *base = text_slice(held->head.target, held->operation.match.base_len);
    return url_with_target(&held->url, base);
}

struct effect_reply own_read(void *reads, const char *operation, json_t *parameters)
{
    const struct request *held = ((struct own_reads *)reads)->held;
    AUTO_FREE char *origin = origin_of(held);
    return send_read(reads,
                     (struct destination){held->operation.service, held->signature.service,
                                          held->signature.region, origin,
                                          request_has_bucket_in_host(held)},
                     operation, parameters);
}

/* A request to AWS itself shows that the keys are AWS's. At any other endpoint, only that endpoint
 * is asked, so that keys for an emulator never lead to AWS. */
static json_t *ask_about_identity(const struct own_reads *reads, const char *service,
                                  const char *operation)
{
    static const struct {
        const char *partition, *region, *iam, *sts;
    } homes[] = {
        {"aws", "us-east-1", "iam.amazonaws.com", "sts.us-east-1.amazonaws.com"},
        {"aws-cn", "cn-north-1", "iam.cn-north-1.amazonaws.com.cn",
         "sts.cn-north-1.amazonaws.com.cn"},
        {"aws-us-gov", "us-gov-west-1", "iam.us-gov.amazonaws.com",
         "sts.us-gov-west-1.amazonaws.com"},
    };
    const struct request *held = reads->held;
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        if (!text_equal(homes[i].partition, arns_partition(held->signature.region)))
            continue;
        const char *host = text_equal(service, "iam") ? homes[i].iam : homes[i].sts;
        AUTO_FREE char *origin =
            held->operation.match.is_at_aws ? text_format("https://%s", host) : origin_of(held);
        struct effect_reply reply =
            send_read(reads, (struct destination){service, service, homes[i].region, origin},
                      operation, NULL);
        free(reply.error);
        return reply.parameters;
    }
    return NULL;
}

json_t *own_read_account(struct own_reads *reads)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *known;
    const struct request *held = reads->held;
    const char *account = held->credential.account;
    if (!own_reads_are_possible(reads) || held->credential.is_express)
        return json_pack("{ss*}", "account", account);
    AUTO_FREE char *origin = held->operation.match.is_at_aws ? text_copy("AWS") : origin_of(held);
    AUTO_FREE char *key = text_format("%s %s", account ? account : held->credential.key_id, origin);
    pthread_mutex_lock(&lock);
    known = known ? known : json_object();
    json_t *found = json_deep_copy(json_object_get(known, key));
    pthread_mutex_unlock(&lock);
    if (found)
        return found;
    AUTO_JSON *caller = account ? NULL : ask_about_identity(reads, "sts", "GetCallerIdentity");
    AUTO_JSON *aliases = ask_about_identity(reads, "iam", "ListAccountAliases");
    found = json_pack(
        "{ss* ss*}", "account", account ? account : json_text_at(caller, "Account"), "alias",
        json_string_value(json_array_get(json_object_get(aliases, "AccountAliases"), 0)));
    pthread_mutex_lock(&lock);
    json_object_set_new(known, key, json_deep_copy(found));
    pthread_mutex_unlock(&lock);
    return found;
}
