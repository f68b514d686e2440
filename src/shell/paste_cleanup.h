/* Undoes what a chat window or an editor does to a command. */
#pragma once

/* A copy without a byte order mark, a code fence round it or a leading "$ " prompt. */
char *paste_cleanup_unwrap(const char *text);
/* Like paste_cleanup_unwrap(), and a script whose every line ends in CRLF gets plain line ends. */
char *paste_cleanup_script(const char *text);
/* If `at` points to a typographic look-alike of shell syntax, what it is; otherwise NULL.
 * `previous` is the byte before it in the same word, or 0. */
const char *paste_cleanup_look_alike(const char *at, char previous);
