/* The shape of JSON that is too long to show, so that the next call can ask for the right part. */
#pragma once

/* A short text with the keys of the objects and the lengths of the lists in all the documents of
 * `text`, outermost first, under their paths as jq writes them. Allocated; NULL if the text has
 * no document. */
char *outline_of(const char *text);
