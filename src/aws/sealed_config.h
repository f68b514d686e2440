/* The config file of sealed commands: the user's, with only the settings that are known to be no
 * secret and to name no program. */
#pragma once

#include "aws/config.h"

void sealed_config_write(const struct aws_config *config, struct buf *text);
/* Adds each endpoint_url that it has. */
void sealed_config_endpoints(const struct aws_config *config, struct strv *urls);
