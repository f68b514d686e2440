/* The texts that a command gets in place of a secret. The server and the gateway both need them,
 * and share no other layer. plugin/sealed.py has the same. */
#pragma once

/* The value of a variable such as AWS_BEARER_TOKEN_BEDROCK. It tells the plugin to ask the gateway
 * for a stand-in for the server's own token. */
#define STAND_IN_PLACEHOLDER "aws-mcp-stand-in"
/* Every stand-in is this, followed by a random id. */
#define STAND_IN_PREFIX STAND_IN_PLACEHOLDER "-"
/* Programs find fixed stand-ins in their AWS files. The key id says whose keys the gateway is to
 * sign with: those that `aws` has when no profile is named, or a profile's, whose name follows in
 * hexadecimal. Neither needs to be secret, since only the call's own connections can use them. */
#define STAND_IN_FOR_CURRENT STAND_IN_PREFIX "current"
#define STAND_IN_FOR_PROFILE STAND_IN_PREFIX "profile-"
#define STAND_IN_SECRET STAND_IN_PREFIX "secret"
/* What aws_cli_read shows for a hidden value. No request that holds it is sent. */
#define HIDDEN_MARK "aws-mcp-hidden-value"
/* The message of each refusal begins with this. */
#define REFUSED_PREFIX "refused by aws-mcp, not by IAM: "
