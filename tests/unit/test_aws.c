/* Hiding secrets, forwarding variables, and reading the CLI's documentation and reports. */
#include "unit.h"

#include "audit/redact.h"
#include "aws/script_variables.h"
#include "catalog/markup.h"
#include "cli/plugin_report.h"

static void expect_redacted(const char *line, const char *wanted)
{
    AUTO_STRV argv = words_of(line);
    AUTO_STRV safe = {0};
    redact_reported(&argv, NULL, 0, &safe);
    expect_text(strv_join(&safe, " "), wanted);
}

static void secrets_are_hidden_in_every_form(void **state)
{
    static const char *const cases[][2] = {
        {"aws rds x --master-user-password p --port 1",
         "aws rds x --master-user-password *** --port 1"},
        {"aws rds x --tde-credential-pass=p", "aws rds x --tde-credential-pass=***"},
        {"aws iam x --password -p --Xy", "aws iam x --password *** ***"},
        {"aws iam x --password --hunter2", "aws iam x --password ***"},
        {"aws s3 cp a b --sse-c-key k", "aws s3 cp a b --sse-c-key ***"},
        {"aws glue x --input {\"PASSWORD\":\"p\"}", "aws glue x --input ***"},
        {"aws c x --settings=User=u,Password=p", "aws c x --settings=***"},
        {"aws s3 ls --endpoint-url https://u:p@h", "aws s3 ls --endpoint-url ***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_redacted(cases[i][0], cases[i][1]);
}

static void without_a_report_every_value_is_hidden(void **state)
{
    static const char *const cases[][2] = {
        {"aws lambda x --environment Variables={A=b}", "aws lambda x --environment ***"},
        {"aws configure set --profile p key v", "aws configure set --profile p *** ***"},
        {"xargs -n1 aws s3 cp a s3://b/k --new=v", "xargs -n1 aws s3 cp *** s3://b/k --new=***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_STRV argv = words_of(cases[i][0]);
        AUTO_STRV safe = {0};
        redact_unreported(&argv, &safe);
        expect_text(strv_join(&safe, " "), cases[i][1]);
    }
}

static void what_an_auditor_needs_stays(void **state)
{
    for (const char *const *line = WORDS(
             "aws secretsmanager get-secret-value --secret-id arn:aws:secretsmanager:r:1:secret:db",
             "aws s3api get-object --bucket b --key k --starting-token t out",
             "aws s3 cp a s3://b/me@example --sse AES256", "aws configure set region eu-west-1",
             "aws iam create-login-profile --password-reset-required --user-name u");
         *line; line++)
        expect_redacted(*line, *line);
}

static void only_the_listed_variables_are_forwarded(void **state)
{
    AUTO_STRV cli = words_of("HOME=/h AWS_REGION=a AWS_PROFILE=p LANG=l");
    AUTO_STRV given = words_of("HOME=/h AWS_REGION=a AWS_PROFILE=p LANG=l");
    AUTO_STRV asked =
        words_of("HOME=/x AWS_PROFILE=p AWS_ENDPOINT_URL_S3=u TZ= LANG=l MINE=1 LD_PRELOAD=e");
    AUTO_BUF notice = {0};
    assert_null(script_variables_forward(&cli, &given, &asked, "p", &notice));
    expect_text(strv_join(&cli, " "), "HOME=/h AWS_PROFILE=p AWS_ENDPOINT_URL_S3=u LANG=l");
    assert_true(text_starts(notice.data, "aws-mcp: HOME, LD_PRELOAD ignored"));
}

static void a_chosen_profile_sets_the_servers_identity_aside(void **state)
{
    AUTO_STRV cli = words_of("AWS_ACCESS_KEY_ID=k AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=t");
    AUTO_STRV asked = words_of("AWS_PROFILE=p LANG=l");
    AUTO_BUF notice = {0};
    assert_null(script_variables_forward(&cli, &(struct strv){0}, &asked, "default", &notice));
    expect_text(strv_join(&cli, " "), "AWS_PROFILE=p LANG=l _AWS_MCP_NAMES_PROFILE=1");
}

static void documentation_becomes_plain_text(void **state)
{
    const char *html =
        "<note><p>Aside.</p></note><p>Uses <code>a &lt; b</code>\nin <S3Uri>. Then more.</p>"
        "<ul><li><p>One</p></li><li> <p>``Two``</p></li></ul>";
    expect_text(markup_text(html), "Aside.\nUses a < b in <S3Uri>. Then more.\n- One\n- Two");
    expect_text(markup_sentence(html, 100), "Uses a < b in <S3Uri>.");
    expect_text(markup_brief(html, 35), "Uses a < b in <S3Uri>. Then more.");
    expect_text(markup_brief(html, 12), "Uses a < b...");
}

static bool is_report(const char *line)
{
    struct plugin_report report = {0};
    bool valid = plugin_report_parse(line, strlen(line), &report);
    plugin_report_free(&report);
    return valid;
}

static void a_report_that_contradicts_itself_is_refused(void **state)
{
    assert_true(is_report("{\"event\":\"ended\",\"code\":1,\"result\":\"failed\"}"));
    assert_false(is_report("{\"event\":\"ended\",\"code\":1,\"result\":\"succeeded\"}"));
    assert_false(is_report("{\"event\":\"ended\",\"code\":256,\"result\":\"failed\"}"));
    assert_false(is_report("{\"event\":\"command\",\"inputs\":[256]}"));
    assert_false(is_report("X"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_hidden_in_every_form),
        cmocka_unit_test(without_a_report_every_value_is_hidden),
        cmocka_unit_test(what_an_auditor_needs_stays),
        cmocka_unit_test(only_the_listed_variables_are_forwarded),
        cmocka_unit_test(a_chosen_profile_sets_the_servers_identity_aside),
        cmocka_unit_test(documentation_becomes_plain_text),
        cmocka_unit_test(a_report_that_contradicts_itself_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
