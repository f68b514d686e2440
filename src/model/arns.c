#include "model/arns.h"

#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "model/arn_table.h"
#include "model/arn_template.h"
#include "model/arns_s3.h"

/* Where DynamoDB's operations have their PartiQL. */
static const struct {
    const char *operation, *path;
} statements[] = {
    {"ExecuteStatement", "Statement"},
    {"BatchExecuteStatement", "Statements.Statement"},
    {"ExecuteTransaction", "TransactStatements.Statement"},
};

/* EC2's tags go on ids of any type, and the start of an id tells which. IAM takes no wildcard in
 * place of the type. */
static const struct {
    const char *start, *account_and_type;
} ec2_ids[] = {
    {"acl-", "%:network-acl"},
    {"ami-", ":image"},
    {"dopt-", "%:dhcp-options"},
    {"eipalloc-", "%:elastic-ip"},
    {"eni-", "%:network-interface"},
    {"i-", "%:instance"},
    {"igw-", "%:internet-gateway"},
    {"key-", "%:key-pair"},
    {"lt-", "%:launch-template"},
    {"nat-", "%:natgateway"},
    {"rtb-", "%:route-table"},
    {"sg-", "*:security-group"},
    {"sgr-", "*:security-group-rule"},
    {"snap-", ":snapshot"},
    {"subnet-", "*:subnet"},
    {"vol-", "%:volume"},
    {"vpc-", "*:vpc"},
};

const char *arns_partition(const char *region)
{
    if (text_starts(region, "cn-"))
        return "aws-cn";
    if (text_starts(region, "us-gov-"))
        return "aws-us-gov";
    return text_starts(region, "eusc-") ? "aws-eusc" : "aws";
}

static const char *path_of_statements(const char *service, const char *operation)
{
    for (size_t i = 0; text_equal(service, "dynamodb") && i < COUNT_OF(statements); i++)
        if (text_equal(operation, statements[i].operation))
            return statements[i].path;
    return NULL;
}

/* A statement's first word decides its action. */
static void add_partiql_needs(const char *path, const json_t *parameters, struct strv *needs)
{
    AUTO_STRV texts = arn_template_values(path, parameters);
    STRV_FOREACH (text, &texts)
        for (const char *const *verb = WORDS("Select", "Insert", "Update", "Delete"); *verb; verb++)
            if (strncasecmp(text + strspn(text, " \t\r\n"), *verb, strlen(*verb)) == 0)
                strv_adopt(needs, text_format("dynamodb:PartiQL%s", *verb));
}

static bool is_for_ec2_tags(const char *service, const char *operation)
{
    return text_equal(service, "ec2") &&
           text_is_one_of(operation, WORDS("CreateTags", "DeleteTags"));
}

/* It adds none unless each id is of a known type. */
static void add_tagged(const struct arn_request *request, struct strv *resources)
{
    AUTO_STRV ids = arn_template_values("Resources", request->parameters);
    struct arn_findings findings = {0};
    STRV_FOREACH (id, &ids) {
        AUTO_JSON *parameters = json_pack("{so}", "Id", json_text(id));
        struct arn_request for_one = *request;
        for_one.parameters = parameters;
        for (size_t i = 0; i < COUNT_OF(ec2_ids); i++)
            if (text_starts(id, ec2_ids[i].start)) {
                AUTO_FREE char *template =
                    text_format(":ec2:%%:%s/{Id}", ec2_ids[i].account_and_type);
                arn_template_fill(template, &for_one, &findings);
            }
    }
    if (findings.named.count == ids.count)
        strv_add_all(resources, strv_items(&findings.named));
    arn_findings_free(&findings);
}

/* `template` is ACTION?PARAMETERS>TEMPLATE, with at least one of the last two parts. */
static void add_need(const char *template, const struct arn_request *request, struct strv *needs)
{
    AUTO_FREE char *action = text_slice(template, strcspn(template, "?>"));
    AUTO_FREE char *start = text_slice(template, strcspn(template, ">"));
    const char *condition = text_after(start, "?"), *form = text_after(template, ">");
    if (condition && !arn_template_is_given(condition, request->parameters))
        return;
    if (!form) {
        strv_add(needs, action);
        return;
    }
    struct arn_findings findings = {0};
    arn_template_fill(form, request, &findings);
    STRV_FOREACH (arn, condition ? &findings.open : &findings.named)
        strv_adopt(needs, text_format("%s %s", action, arn));
    arn_findings_free(&findings);
}

static void add_by_table(const struct strv *templates, const struct arn_request *request,
                         struct strv *resources, struct strv *needs)
{
    struct arn_findings findings = {0};
    STRV_FOREACH (template, templates)
        if (*template == '+')
            add_need(template + 1, request, needs);
        else
            arn_template_fill(template, request, &findings);
    if (!findings.is_lost && (findings.named.count || !findings.open.count)) {
        strv_add_all(resources, strv_items(&findings.named));
        strv_add_all(resources, strv_items(&findings.fixed));
        strv_add_all(resources, strv_items(&findings.open));
    }
    arn_findings_free(&findings);
}

/* Each text comes once, in the order in which it came first. */
static void set_list(json_t *report, const char *name, const struct strv *texts)
{
    if (!texts->count)
        return;
    AUTO_JSON *seen = json_object();
    json_t *list = json_array();
    STRV_FOREACH (text, texts)
        if (!json_object_get(seen, text)) {
            json_object_set_new_nocheck(seen, text, json_true());
            json_array_append_new(list, json_text(text));
        }
    json_object_set_new(report, name, list);
}

static bool is_for_a_bucket(const char *service, const char *operation)
{
    return text_equal(service, "s3") && !text_equal(operation, "WriteGetObjectResponse");
}

bool arns_are_known(const char *service, const char *operation)
{
    if (is_for_a_bucket(service, operation) || is_for_ec2_tags(service, operation) ||
        path_of_statements(service, operation))
        return true;
    AUTO_STRV templates = arn_table_templates(service, operation);
    return templates.count;
}

void arns_add(json_t *report, const json_t *parameters)
{
    const json_t *facts = json_object_get(report, "request");
    const char *service = json_text_or_empty(facts, "service");
    const char *operation = json_text_or_empty(facts, "operation");
    const char *region = json_text_or_empty(facts, "region");
    const char *account = json_text_or_empty(facts, "account");
    struct arn_request request = {
        .partition = arns_partition(region),
        .region = text_is_word(region, "-") && !text_ends(region, "global") ? region : "*",
        .account = text_is_word(account, "") ? account : "*",
        .parameters = parameters,
    };
    AUTO_STRV resources = {0};
    AUTO_STRV sources = {0};
    AUTO_STRV needs = {0};
    AUTO_STRV templates = arn_table_templates(service, operation);
    /* A request that could not be decoded may name anything. */
    if (json_is_object(parameters))
        add_by_table(&templates, &request, &resources, &needs);
    if (is_for_a_bucket(service, operation))
        arns_s3_add(&request, operation, (struct s3_arns){&resources, &sources, &needs});
    if (is_for_ec2_tags(service, operation))
        add_tagged(&request, &resources);
    if (path_of_statements(service, operation))
        add_partiql_needs(path_of_statements(service, operation), parameters, &needs);
    set_list(report, "resources", &resources);
    set_list(report, "sources", &sources);
    set_list(report, "needs", &needs);
    json_t *denied = arns_denied(json_text_at(report, "message"));
    if (denied)
        json_object_set_new(report, "denied", denied);
}
