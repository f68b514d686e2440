/* The object that a copy in S3 reads. A request names it in its CopySource, as a percent-encoded
 * BUCKET/KEY, perhaps with a slash before it and ?versionId=ID after it. */
#pragma once

struct copy_source {
    char *bucket;  /* never NULL */
    char *key;     /* NULL if no slash follows the bucket */
    char *version; /* NULL if none is named */
};

/* Any text can be read. The parts are decoded. */
struct copy_source copy_source_parse(const char *text);
void copy_source_free(struct copy_source *source);
#define AUTO_COPY_SOURCE __attribute__((cleanup(copy_source_free))) struct copy_source
