/* The config file of sealed commands: the user's, with only the settings that are known to be no
 * secret and to name no program. */
#pragma once

#include "aws/config.h"

void sealed_config_write(const struct aws_config *config, struct buf *text);
/* One profile for other programs, with nothing in it that an SDK would take for a way to its keys.
 * `settings` may be NULL. */
void sealed_config_write_for_sdks(const char *profile, json_t *settings, struct buf *text);
/* Adds each endpoint_url that it has. */
void sealed_config_endpoints(const struct aws_config *config, struct strv *urls);
