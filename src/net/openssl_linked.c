#include "net/openssl.h"

struct openssl openssl;

char *openssl_load(void)
{
#define OPENSSL_ASSIGN(name) openssl.name = name;
    OPENSSL_FUNCTIONS(OPENSSL_ASSIGN)
    return NULL;
}
