/* Fills a template of arn_table.h with a request's parameters. ARNs are in a policy's notation. */
#pragma once

#include "base/json.h"

/* A request. Its region and account are * where they are not known. */
struct arn_request {
    const char *partition, *region, *account;
    const json_t *parameters; /* of any form */
};

/* What templates have given so far. A zeroed struct is empty, and an ARN may come twice. */
struct arn_findings {
    struct strv named; /* ARNs with a part that a parameter gave */
    struct strv fixed; /* those with no place and no wildcard, such as Glue's catalog */
    struct strv open;  /* those that stand for whatever else the request may use */
    bool is_lost;      /* a resource could not be told, so the lists are too narrow */
};

void arn_template_fill(const char *template, const struct arn_request *request,
                       struct arn_findings *findings);
void arn_findings_free(struct arn_findings *findings);

/* Whether any of the parameters, with commas between them, has a value other than false or []. */
bool arn_template_is_given(const char *paths, const json_t *parameters);
/* The texts of a parameter. Any other value that is given comes as "". */
struct strv arn_template_values(const char *path, const json_t *parameters);
/* The name, written so that a policy sees no wildcard or variable in it. Allocated. */
char *arn_literal(const char *name);
