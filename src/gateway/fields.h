/* The names and values in a request's query and body, as far as they can be read with no model. */
#pragma once

#include "net/http_head.h"

/* A name is a path such as Tags.member.1.Key, or in XML that of the element alone. */
struct fields_reader {
    void (*add)(void *arg, const char *name, const char *value);
    void *arg;
};

void fields_of_query(const struct http_head *head, struct fields_reader reader);
/* False if the body is over 1 MiB, or is no plain form, JSON object or XML. */
bool fields_of_body(const struct http_head *head, const char *body, size_t len,
                    struct fields_reader reader);
