/* The input is read as an AWS config file, and as a credentials file. */
#include "fuzz.h"

#include "aws/sealed_config.h"

/* No name or value can break out of its place, and so bring a setting that is not allowed. */
static void check_sealed(const struct aws_config *config)
{
    AUTO_BUF text = {0};
    sealed_config_write(config, &text);
    struct aws_config sealed = {0};
    aws_config_parse(&sealed, buf_text(&text), "sealed", AWS_CONFIG_FILE);
    const char *name;
    json_t *profile;
    json_object_foreach (sealed.profiles, name, profile)
        require(!json_object_get(profile, "aws_secret_access_key") &&
                !json_object_get(profile, "credential_process"));
    aws_config_free(&sealed);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    struct aws_config config = {0};
    aws_config_parse(&config, text, "config", AWS_CONFIG_FILE);
    aws_config_parse(&config, text, "credentials", AWS_CREDENTIALS_FILE);
    const char *name;
    json_t *profile;
    json_object_foreach (config.profiles, name, profile) {
        AUTO_STRV words = {0};
        require_utf8(name);
        aws_config_split(json_text_or_empty(profile, "credential_process"), &words);
    }
    check_sealed(&config);
    aws_config_free(&config);
    return 0;
}
