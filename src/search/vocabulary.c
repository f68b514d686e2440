#include "search/vocabulary.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

/* Each entry is "what people say, or this=what AWS says,or this". */
static const char *const actions[] = {
#include "search/vocabulary_actions.inc"
};
static const char *const things[] = {
#include "search/vocabulary_things.inc"
};

static const char fillers[] =
    " a an the of for to in on at by with from into onto out up and or is are was were be been do "
    "does did i we my our me us you your it its this that these those there they them their all "
    "any some something anything everything every each which whether if can could may should "
    "would will want need please aws amazon cli have has had as so inside within about via using "
    "use another other existing specific given certain one how many much when where why not no "
    "without automatically currently s t back over than more new old once last next just only own ";

/* By how widely they are used. The rest, some three hundred, are niche. */
static const struct {
    double weight;
    const char *names;
} tiers[] = {
    {1.0, " s3 s3api ec2 iam sts lambda rds dynamodb cloudformation cloudwatch logs ecs eks ecr "
          "route53 sqs sns kms secretsmanager ssm elbv2 cloudfront ce "},
    {0.95, " autoscaling acm apigateway events stepfunctions cloudtrail organizations athena "
           "elasticache efs sesv2 ses cognito-idp kinesis configservice service-quotas budgets "
           "resourcegroupstaggingapi scheduler codebuild codepipeline guardduty securityhub wafv2 "
           "backup sso configure bedrock-runtime apigatewayv2 "},
    {0.78, " glue redshift account accessanalyzer bedrock sagemaker emr firehose batch "
           "elasticbeanstalk deploy "
           "codecommit codeartifact opensearch kafka application-autoscaling route53domains "
           "sso-admin identitystore support health pricing inspector2 macie2 xray rds-data "
           "resource-explorer-2 compute-optimizer savingsplans amplify appsync apprunner ddb dms "
           "redshift-data transcribe translate polly rekognition textract comprehend iot login "
           "ec2-instance-connect route53resolver datasync transfer fsx ram shield elb "},
};
static const double NICHE = 0.6;

static const char *look_up(const char *const *entries, size_t count, const char *phrase, size_t len)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *at = entries[i];; at++) {
            size_t key_len = strcspn(at, ",=");
            if (key_len == len && strncmp(at, phrase, len) == 0)
                return strchr(at, '=') + 1;
            at += key_len;
            if (*at == '=')
                break;
        }
    }
    return NULL;
}

static const char *look_up_any_form(const char *const *entries, size_t count, const char *phrase,
                                    const char *const *endings)
{
    const char *found = NULL;
    for (; *endings && !found; endings++)
        if (text_ends(phrase, *endings) && strlen(phrase) > strlen(*endings) + 1)
            found = look_up(entries, count, phrase, strlen(phrase) - strlen(*endings));
    return found;
}

const char *vocabulary_action(const char *phrase)
{
    return look_up_any_form(actions, COUNT_OF(actions), phrase, WORDS(""));
}

const char *vocabulary_thing(const char *phrase)
{
    return look_up_any_form(things, COUNT_OF(things), phrase,
                            WORDS("", "s", "es", "d", "ed", "ing"));
}

static bool is_listed(const char *list, const char *word)
{
    AUTO_FREE char *spaced = text_format(" %s ", word);
    return strstr(list, spaced) != NULL;
}

bool vocabulary_is_filler(const char *word)
{
    return is_listed(fillers, word);
}

double vocabulary_service_weight(const char *service)
{
    for (size_t i = 0; i < COUNT_OF(tiers); i++)
        if (is_listed(tiers[i].names, service))
            return tiers[i].weight;
    return NICHE;
}
