/* Stands in for libFuzzer where the seeds are only to be run: it gives a target each file named. */
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    require(argc > 1);
    for (int i = 1; i < argc; i++) {
        AUTO_BUF seed = {0};
        fprintf(stderr, "%s\n", argv[i]);
        require(file_read(argv[i], MIB, &seed));
        /* A copy of the exact size, so that a sanitizer sees a read past its end. */
        AUTO_FREE char *data = mem_check(malloc(seed.len));
        memcpy(data, seed.data, seed.len);
        LLVMFuzzerTestOneInput(data, seed.len);
    }
    return 0;
}
