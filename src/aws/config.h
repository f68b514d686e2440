/* The AWS config and credentials files, read as the CLI reads them. Where the CLI would refuse a
 * file, this reads what it can and notes why. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* A zeroed struct is empty. */
struct aws_config {
    /* Name -> key -> value, which is an object for the likes of `s3 =`. It holds secrets. */
    json_t *profiles;
    json_t *services; /* the [services NAME] sections, likewise; NULL if there are none */
    json_t *plugins;  /* the [plugins] section, or NULL if that is missing or empty */
    bool unread;      /* a file could not be read, so this is incomplete */
    char *problem;    /* the first thing that the CLI will reject, or NULL; quotes no content */
};

enum aws_config_kind { AWS_CONFIG_FILE, AWS_CREDENTIALS_FILE };

/* Later files add to and override earlier ones. A missing file adds nothing. */
void aws_config_load(struct aws_config *config, const char *path, enum aws_config_kind kind);
void aws_config_parse(struct aws_config *config, const char *text, const char *path,
                      enum aws_config_kind kind);
/* NULL when unset or empty. */
const char *aws_config_value(const struct aws_config *config, const char *profile, const char *key);
/* The id of the profile's account, if its settings name it. Allocated, or NULL. */
char *aws_config_account(const struct aws_config *config, const char *profile);
/* Splits as the CLI splits section names and credential_process. False if a quote is left open. */
bool aws_config_split(const char *text, struct strv *words);
void aws_config_free(struct aws_config *config);
