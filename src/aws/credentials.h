/* What the server's variables and the AWS files say about credentials. The files can change while
 * the server runs, and are read again only when they have. */
#pragma once

#include <stdint.h>

#include "aws/config.h"
#include "aws/environment.h"

/* Read-only to others. Pointers into it last until the next refresh. */
struct credentials {
    enum credentials_mode mode;
    const struct strv *env; /* the CLI's variables, before a command changes any */
    const char *home;
    char *config_path, *credentials_path;

    struct aws_config config;
    struct strv named_files;    /* absolute; config files, tokens and the arguments of helpers */
    struct strv secret_files;   /* of these, all but the arguments */
    struct strv ca_files;       /* absolute */
    struct strv named_folders;  /* absolute; models, certificates and plugins */
    struct strv plugin_folders; /* of these, the ones with code that the CLI runs */
    struct strv helpers;        /* the program of each credential_process, as it is written */
    struct strv inner_helpers;  /* the programs among its other words */
    bool keeps_history;         /* some profile has cli_history on */
    struct buf version;         /* of the two files */
};

/* `env` and `home` must outlive it. No file is read until the first refresh. */
void credentials_init(struct credentials *credentials, enum credentials_mode mode,
                      const struct strv *env, const char *home);
void credentials_refresh(struct credentials *credentials);
/* The profile of a command that names none. */
const char *credentials_profile(const struct credentials *credentials);
/* The region that the variables or that profile give, or NULL. */
const char *credentials_region(const struct credentials *credentials);
/* Whether a resolved path is one of the AWS files, or lies in ~/.aws. */
bool credentials_are_at(const struct credentials *credentials, const char *path);
/* Changes when the two files, a file that they name, or a sign-in does. */
uint64_t credentials_fingerprint(const struct credentials *credentials);
void credentials_free(struct credentials *credentials);
