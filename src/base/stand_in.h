/* The texts that a command gets in place of a secret. The server and the gateway both need them,
 * and share no other layer. plugin/sealed.py has the same. */
#pragma once

/* The value of a variable such as AWS_BEARER_TOKEN_BEDROCK. It tells the plugin to ask the gateway
 * for a stand-in for the server's own token. */
#define STAND_IN_PLACEHOLDER "aws-mcp-stand-in"
/* Every stand-in is this, followed by a random id. */
#define STAND_IN_PREFIX STAND_IN_PLACEHOLDER "-"
/* What aws_cli_read shows for a hidden value. No request that holds it is sent. */
#define HIDDEN_MARK "aws-mcp-hidden-value"
