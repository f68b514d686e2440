#include "model/arns_s3.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/copy_source.h"

#define VERSION_MARK "?versionId"

/* Allocated. NULL for an access point, since a request through one needs leave on its bucket too,
 * and does not name that. */
static char *bucket_arn(const struct arn_request *request, const char *bucket)
{
    if (!*bucket || text_matches_one_of(bucket, WORDS("*:*", "*--xa-s3", "*-s3alias")))
        return NULL;
    AUTO_FREE char *name = arn_literal(bucket);
    return text_ends(bucket, "--x-s3")
               ? text_format("arn:%s:s3express:%s:%s:bucket/%s", request->partition,
                             request->region, request->account, name)
               : text_format("arn:%s:s3:::%s", request->partition, name);
}

static char *object_arn(const char *bucket, const char *key, bool is_version)
{
    AUTO_FREE char *name = arn_literal(key);
    return text_format("%s/%s%s", bucket, name, is_version ? VERSION_MARK : "");
}

static void add_source(const struct arn_request *request, const char *text, struct strv *sources)
{
    AUTO_COPY_SOURCE source = copy_source_parse(text);
    AUTO_FREE char *bucket = bucket_arn(request, source.bucket);
    if (bucket && source.key)
        strv_adopt(sources, object_arn(bucket, source.key, source.version != NULL));
}

static void add_objects(const char *bucket, const json_t *parameters, struct strv *resources)
{
    const json_t *objects = json_object_get(json_object_get(parameters, "Delete"), "Objects");
    for (size_t i = 0; i < (objects ? json_array_size(objects) : 1); i++) {
        const json_t *object = objects ? json_array_get(objects, i) : parameters;
        if (json_text_at(object, "Key"))
            strv_adopt(resources, object_arn(bucket, json_text_at(object, "Key"),
                                             *json_text_or_empty(object, "VersionId")));
    }
}

void arns_s3_add(const struct arn_request *request, const char *operation, struct s3_arns arns)
{
    const json_t *parameters = request->parameters;
    AUTO_FREE char *bucket = bucket_arn(request, json_text_or_empty(parameters, "Bucket"));
    if (bucket)
        add_objects(bucket, parameters, arns.resources);
    if (bucket && !arns.resources->count)
        strv_add(arns.resources, bucket);
    if (json_text_at(parameters, "CopySource"))
        add_source(request, json_text_at(parameters, "CopySource"), arns.sources);
    /* A copy takes the source's tags along, and the request does not say whether there are any. */
    if (text_equal(operation, "CopyObject") &&
        !text_equal(json_text_at(parameters, "TaggingDirective"), "REPLACE")) {
        strv_add(arns.needs, "s3:PutObjectTagging");
        strv_adopt(arns.needs, text_format("s3:GetObjectTagging %s",
                                           arns.sources->count ? arns.sources->items[0] : "*"));
    }
}
