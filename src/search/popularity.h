/* Which services and commands people use most. The CLI does not say, so these are a model's
 * estimates. What is not listed is still found, and a name that the CLI lacks does no harm. */
#pragma once

enum popularity {
    POPULARITY_NICHE,
    POPULARITY_KNOWN,
    POPULARITY_COMMON,
    POPULARITY_EVERYDAY,
    POPULARITY_COUNT
};

enum popularity popularity_of_service(const char *service);
/* For a command such as "s3 cp". `keywords` gets an allocated text, which may be empty: everyday
 * words for what the command is used for and its name does not say. */
enum popularity popularity_of_command(const char *command, char **keywords);
