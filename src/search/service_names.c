#include "search/service_names.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

/* Products and features that go by a name which their service's model does not give. */
static const struct {
    const char *service, *names;
} nicknames[] = {
    {"accessanalyzer", "iamaccessanalyzer"},
    {"acm-pca", "privateca pca acmprivateca"},
    {"amp", "prometheus"},
    {"apigateway", "apigw"},
    {"apigatewayv2", "apigw"},
    {"autoscaling", "ec2autoscaling"},
    {"cloudformation", "cfn"},
    {"cloudwatch", "cw"},
    {"cognito-idp", "cognito"},
    {"docdb", "documentdb"},
    {"dynamodb", "dynamo ddb"},
    {"ec2", "ebs"},
    {"ecs", "fargate"},
    {"elasticbeanstalk", "beanstalk"},
    {"elbv2", "alb nlb"},
    {"events", "cloudwatchevents"},
    {"firehose", "datafirehose"},
    {"identitystore", "identitycenter iamidentitycenter"},
    {"iot", "iotcore"},
    {"kafka", "msk"},
    {"kinesisanalyticsv2", "flink"},
    {"lexv2-models", "lex"},
    {"lexv2-runtime", "lex"},
    {"mq", "rabbitmq activemq"},
    {"mwaa", "airflow"},
    {"opensearch", "elasticsearch"},
    {"pi", "performanceinsights"},
    {"rds", "aurora"},
    {"route53", "r53"},
    {"secretsmanager", "secretmanager"},
    {"ssm", "systemsmanager parameterstore sessionmanager patchmanager"},
    {"sso-admin", "sso identitycenter iamidentitycenter"},
    {"stepfunctions", "stepfunction"},
    {"transfer", "transferfamily sftp"},
};

static const char ordinary_names[] =
    " account accountaccess artifact backup backupsearch batch billing budgets cloudtraildata "
    "config configure connect deadline deploy detective discovery events forecast health history "
    "importexport interconnect invoicing location login logout logs machinelearning notifications "
    "personalize pipes pricing s3files scheduler schemas shield signer signin sms support "
    "sustainability transfer translate transcribe update dynamodbstreams ebs glacier "
    "workspaces ";

char *service_name_join(const char *text)
{
    struct buf joined = {0};
    for (; *text; text++)
        if (isascii(*text) && isalnum((unsigned char)*text))
            buf_add_char(&joined, (char)tolower((unsigned char)*text));
    return buf_take(&joined);
}

/* Adds the name, and what is left of it without the words that people leave out. */
static void add_name(struct strv *names, const char *title)
{
    AUTO_FREE char *before_bracket = text_slice(title, strcspn(title, "("));
    AUTO_FREE char *joined = service_name_join(before_bracket);
    char *name = joined;
    if (text_starts(name, "amazon") || text_starts(name, "aws"))
        name += strlen(text_starts(name, "aws") ? "aws" : "amazon");
    strv_add_unique(names, name);
    const char *const *endings = WORDS("service", "api", "v2", "2");
    for (; *endings; endings++) {
        /* The digit of "ec2" is no version. */
        size_t shortest = text_equal(*endings, "v2") ? 3 : 5;
        if (text_ends(name, *endings) && strlen(name) >= strlen(*endings) + shortest) {
            name[strlen(name) - strlen(*endings)] = '\0';
            strv_add_unique(names, name);
        }
    }
}

char *service_names_of(const char *service, const struct strv *titles)
{
    AUTO_STRV names = {0};
    add_name(&names, service);
    STRV_FOREACH (title, titles)
        add_name(&names, title);
    for (size_t i = 0; i < COUNT_OF(nicknames); i++)
        if (text_equal(nicknames[i].service, service))
            strv_add_split(&names, nicknames[i].names, " ");
    AUTO_FREE char *list = strv_join(&names, " ");
    return text_format(" %s ", list);
}

bool service_name_is_ordinary(const char *name)
{
    return text_has_words(ordinary_names, name);
}
