#include "model/copy_source.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "net/url.h"

#define BEFORE_VERSION "?versionId="

struct copy_source copy_source_parse(const char *text)
{
    const char *version = text_after(text, BEFORE_VERSION);
    size_t len = version ? (size_t)(version - text) - strlen(BEFORE_VERSION) : strlen(text);
    AUTO_FREE char *path = url_decode(text, len);
    const char *start = path + strspn(path, "/");
    return (struct copy_source){
        .bucket = text_slice(start, strcspn(start, "/")),
        .key = text_copy(text_after(start, "/")),
        .version = version ? url_decode(version, strlen(version)) : NULL,
    };
}

void copy_source_free(struct copy_source *source)
{
    free(source->bucket);
    free(source->key);
    free(source->version);
}
