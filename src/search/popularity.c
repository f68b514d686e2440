#include "search/popularity.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

static const char *const services[POPULARITY_COUNT] = {
    [POPULARITY_EVERYDAY] =
        (" s3 s3api ec2 iam sts lambda rds dynamodb cloudformation cloudwatch logs ecs eks ecr "
         "route53 sqs sns kms secretsmanager ssm elbv2 cloudfront ce "),
    [POPULARITY_COMMON] =
        (" autoscaling acm apigateway events stepfunctions cloudtrail organizations athena glue "
         "elasticache efs sesv2 ses cognito-idp kinesis configservice service-quotas budgets "
         "resourcegroupstaggingapi scheduler codebuild codepipeline guardduty securityhub wafv2 "
         "backup sso configure bedrock-runtime apigatewayv2 "),
    [POPULARITY_KNOWN] =
        (" redshift account accessanalyzer bedrock sagemaker emr firehose batch elasticbeanstalk "
         "deploy codecommit codeartifact opensearch kafka application-autoscaling route53domains "
         "sso-admin identitystore support health pricing inspector2 macie2 xray rds-data "
         "resource-explorer-2 compute-optimizer savingsplans amplify appsync apprunner ddb dms "
         "redshift-data transcribe translate polly rekognition textract comprehend iot login "
         "ec2-instance-connect route53resolver datasync transfer fsx ram shield elb s3control "
         "sagemaker-runtime bedrock-agent bedrock-agent-runtime iot-data appconfig "),
};

static const struct {
    const char *service, *commands;
} listed[] = {
#include "search/popular_commands.inc"
};

enum popularity popularity_of_service(const char *service)
{
    for (enum popularity level = POPULARITY_KNOWN; level < POPULARITY_COUNT; level++)
        if (text_has_words(services[level], service))
            return level;
    return POPULARITY_NICHE;
}

static enum popularity find_entry(const char *entries, const char *name, char **keywords)
{
    for (const char *at = entries; *at; at += strspn(at, ", ")) {
        size_t stars = strspn(at, "*"), entry_len = strcspn(at, ","), name_end = strcspn(at, ":,");
        if (name_end - stars == strlen(name) && text_starts(at + stars, name)) {
            *keywords = text_slice(at + name_end, entry_len - name_end);
            return stars > 1 ? POPULARITY_EVERYDAY : stars ? POPULARITY_COMMON : POPULARITY_KNOWN;
        }
        at += entry_len;
    }
    return POPULARITY_NICHE;
}

/* Most services have these, so they are not listed for each. */
static bool is_tagging(const char *name)
{
    return text_is_one_of(name, WORDS("tag-resource", "untag-resource", "list-tags-for-resource",
                                      "add-tags", "remove-tags", "describe-tags", "list-tags",
                                      "add-tags-to-resource", "remove-tags-from-resource"));
}

enum popularity popularity_of_command(const char *command, char **keywords)
{
    size_t service_len = strcspn(command, " ");
    AUTO_FREE char *service = text_slice(command, service_len);
    const char *name = command[service_len] ? command + service_len + 1 : command;
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        if (strcmp(listed[i].service, service) != 0)
            continue;
        enum popularity popularity = find_entry(listed[i].commands, name, keywords);
        if (popularity != POPULARITY_NICHE)
            return popularity;
    }
    *keywords = text_copy("");
    return is_tagging(name) && popularity_of_service(service) > POPULARITY_KNOWN ? POPULARITY_KNOWN
                                                                                 : POPULARITY_NICHE;
}
