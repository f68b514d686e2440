#include "gateway/undo/origin.h"

#include <string.h>

#include "base/text.h"
#include "gateway/effect/rows.h"

#define READS_DATA                                                                                 \
    "s3:GetObject s3:SelectObjectContent s3:UploadPartCopy dynamodb:*Get* dynamodb:Query "         \
    "dynamodb:Scan dynamodb:Execute* ssm:GetParameter* secretsmanager:*GetSecretValue "            \
    "logs:*LogEvents sqs:ReceiveMessage kinesis:GetRecords"
enum { MAX_NOTES = 4096 };

/* What one request tells of later ones. With a value, it notes that. Returns the note, allocated,
 * or NULL. */
static char *note(const char *subject, const char *id, const char *value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *notes;
    AUTO_FREE char *key = text_format("%s %.1024s", subject, id);
    pthread_mutex_lock(&lock);
    notes = notes ? notes : json_object();
    if (value)
        json_object_set_new_nocheck(notes, key, json_sprintf("%.4096s", value));
    if (json_object_size(notes) > MAX_NOTES)
        json_object_del(notes, json_object_iter_key(json_object_iter(notes)));
    char *known = text_copy(json_text_at(notes, key));
    pthread_mutex_unlock(&lock);
    return known;
}

void origin_note(const struct request *request)
{
    AUTO_FREE char *name =
        text_format("%s:%s", request->operation.service ? request->operation.service : "",
                    request->operation.name ? request->operation.name : "");
    if (!request->is_own_read && text_matches_list(name, READS_DATA))
        free(note("reader", json_text_or_empty(request->permit->rules, "call"), ""));
}

bool origin_has_read_data(const struct request *request)
{
    AUTO_FREE char *has = note("reader", json_text_or_empty(request->permit->rules, "call"), NULL);
    return has;
}

/* The source of a copy in parts, which only its parts name. Allocated, or NULL. */
static char *source_of_parts(const struct request *request)
{
    const json_t *given = request->decoded.parameters;
    return request_is_for_s3(request, WORDS("UploadPartCopy", "CompleteMultipartUpload"))
               ? note("upload", json_text_or_empty(given, "UploadId"),
                      json_text_at(given, "CopySource"))
               : NULL;
}

/* The CLI names its command in the user agent. */
static bool is_by_command(const struct request *request, const char *pattern)
{
    const char *agent = http_head_get(&request->head, "User-Agent");
    return agent && text_matches_list(agent, pattern);
}

bool origin_is_a_moved_file(const struct request *request)
{
    AUTO_FREE char *source = source_of_parts(request);
    return !source && request_is_for_s3(request, WORDS("PutObject", "CompleteMultipartUpload")) &&
           is_by_command(request, "*command?s3.mv*");
}

json_t *origin_parameters(const struct request *request)
{
    AUTO_FREE char *source = source_of_parts(request);
    json_t *parameters = json_copy(request->decoded.parameters);
    if (origin_is_a_moved_file(request))
        json_object_set_new(parameters, "IsMovedFile", json_true());
    if (source)
        json_object_update_new(parameters, json_pack("{ss sb}", "CopySource", source, "MayBePart",
                                                     !is_by_command(request, "*command?s3.*")));
    return parameters;
}

const char *origin_maker(const struct request *request)
{
    const char *agent = http_head_get(&request->head, "User-Agent");
    if (agent && text_has_one_of(agent, WORDS("Terraform", "OpenTofu", "terraform-provider")))
        return "Terraform";
    return text_equal(request->operation.service, "cloudformation") &&
                   text_matches_one_of(request->operation.name ? request->operation.name : "",
                                       WORDS("*Stack", "ExecuteChangeSet"))
               ? "A stack"
               : NULL;
}

bool origin_is_a_backend(const struct request *request)
{
    return request->program && text_equal(origin_maker(request), "Terraform") &&
           !strstr(http_head_get(&request->head, "User-Agent"), "terraform-provider");
}

bool origin_is_for_a_lock(const struct request *request)
{
    json_t *given = request->decoded.parameters;
    if (!origin_is_a_backend(request))
        return false;
    return text_is_one_of(request->operation.name, WORDS("PutItem", "DeleteItem"))
               ? row_value_at(given, "Item.LockID") || row_value_at(given, "Key.LockID")
               : text_ends(json_text_or_empty(given, "Key"), ".tflock");
}
