/* The files in the scratch folder that hold whole outputs for later calls. A file has no name until
 * it is kept, so no command can change or remove one that the server still writes and reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/scratch.h"

struct store_limits {
    uint64_t one_file;
    uint64_t all_files;
};
#define STORE_LIMITS ((struct store_limits){.one_file = 1ULL << 30, .all_files = 4ULL << 30})

struct store;
struct store_file;

struct store *store_new(struct scratch *scratch, struct store_limits limits);
struct scratch *store_scratch(const struct store *store);
/* The files go with the scratch folder. */
void store_free(struct store *store);

/* Adds bytes to `*file`, which is created if it is NULL. The oldest kept files are removed to make
 * room. Returns NULL, or an allocated message. */
char *store_write(struct store *store, struct store_file **file, const void *bytes, size_t len);
/* Adds `len` of its bytes to `out`, and returns whether it could. */
bool store_read(const struct store_file *file, uint64_t offset, size_t len, struct buf *out);
/* Each of these ends the writing and takes the file over. The first returns its allocated path,
 * or NULL and an allocated `*problem`; the second a descriptor at its start. */
char *store_keep(struct store *store, struct store_file *file, char **problem);
int store_detach(struct store *store, struct store_file *file);
/* Does nothing for NULL. */
void store_discard(struct store *store, struct store_file *file);
