/* Takes the indentation out of JSON, which is a third of what the CLI prints. */
#pragma once

/* A copy of the text in which each indented JSON object or list stands on one line. All else, and
 * every string and number, stays as it is. */
char *compact_json_in(const char *text);
