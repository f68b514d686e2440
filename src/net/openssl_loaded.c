#include "net/openssl.h"

#include <dlfcn.h>

#include "base/text.h"

struct openssl openssl;

char *openssl_load(void)
{
    /* libssl brings libcrypto with it. The build names the file that fits its headers. */
    void *library = dlopen(AWS_MCP_LIBSSL, RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define OPENSSL_FIND(name) is_whole = is_whole && (openssl.name = dlsym(library, #name)) != NULL;
    OPENSSL_FUNCTIONS(OPENSSL_FIND)
    return is_whole ? NULL : text_format("cannot load OpenSSL: %s", dlerror());
}
