/* Makes parameters fit to be shown. A blob becomes its text or its size, a text that is JSON
 * becomes that JSON, and each secret is wrapped. A wrapped value can still be compared, and cannot
 * be written as JSON by mistake, since its key is no UTF-8. */
#pragma once

#include "model/shapes.h"

struct masking {
    struct model model;
    bool is_reply; /* then all is hidden that aws_cli_read would hide */
    /* The keys are the names of parameters, SSM's or a stack's, that are known to be no secrets. */
    const json_t *plain;
};

/* `members` are those of the structure that the parameters have. A new reference. */
json_t *masking_apply(const struct masking *masking, const json_t *members, json_t *parameters);
bool masking_is_wrapped(const json_t *value);

enum masking_use {
    MASKING_TO_SHOW,
    MASKING_TO_COMPARE, /* with all secrets */
    MASKING_FOR_PLAN,   /* with those that are settings, and not with passwords and the like */
};
/* A copy with nothing wrapped. */
json_t *masking_unwrap(json_t *value, enum masking_use use);

#define MASKING_HIDDEN "(hidden)"
/* The text with the passwords and keys in it hidden, allocated; or NULL if it has none. Nothing is
 * hidden that could be a command with arguments, so that a secret cannot cover one up. */
char *masking_text(const char *text);
