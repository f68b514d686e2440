/* NUL-terminated strings. Whatever returns `char *` allocates it for the caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A list of strings for the functions below, which all expect a NULL at the end. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL gives NULL. */
char *text_copy(const char *text);
/* The first `len` bytes, or fewer if a NUL comes first. */
char *text_slice(const char *text, size_t len);
/* A copy without the white space at either end. */
char *text_trimmed(const char *text);
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "WHAT: the reason in errno". */
char *text_errno(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* 32 unguessable hexadecimal digits. */
char *text_random_id(void);

/* FNV-1a: to notice a change, and no defence against anyone. */
uint64_t text_hash(const char *text);

/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);
/* Compares in a time that tells nothing of the secret, which must not be empty. */
bool text_equals_secret(const char *sent, const char *secret);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* What follows the first `marker`, or NULL. */
const char *text_after(const char *text, const char *marker);
bool text_is_one_of(const char *text, const char *const *words);
bool text_has_one_of(const char *text, const char *const *parts);
/* Whether `words`, which spaces separate, has `part` as whole words. An empty `part` is in none. */
bool text_has_words(const char *words, const char *part);
/* Patterns are as for fnmatch(3). */
bool text_matches_one_of(const char *text, const char *const *patterns);
/* Likewise, for patterns with spaces between them. NULL has none. */
bool text_matches_list(const char *text, const char *patterns);
/* Whether the text is not empty and has only ASCII letters, digits and the `others`. */
bool text_is_word(const char *text, const char *others);
/* Whether it has the form of a service, an operation, a region or an error code: a short word
 * that is safe in a log or a message, whoever sent it. False for NULL. */
bool text_is_plain_name(const char *text);

void text_lower(char *text);
/* A copy in lower case. */
char *text_lowered(const char *text);
/* Accepts only decimal digits that give a number from `min` to `max`. */
bool text_to_number(const char *text, long min, long max, long *number);
