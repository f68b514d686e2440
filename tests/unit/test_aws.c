#include "unit.h"

#include "audit/redact.h"
#include "aws/environment.h"
#include "catalog/markup.h"
#include "cli/worker.h"

static void expect_redacted(const char *line, const char *wanted)
{
    AUTO_STRV argv = words_of(line);
    AUTO_STRV safe = {0};
    redact_argv(&argv, &safe);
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
        {"aws lambda x --environment Variables={A=b}", "aws lambda x --environment ***"},
        {"aws glue x --input {\"PASSWORD\":\"p\"}", "aws glue x --input ***"},
        {"aws c x --settings=User=u,Password=p", "aws c x --settings=***"},
        {"aws s3 ls --endpoint-url https://u:p@h", "aws s3 ls --endpoint-url ***"},
        {"aws configure set --profile p key v", "aws configure set --profile p key ***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_redacted(cases[i][0], cases[i][1]);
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
    assert_null(environment_forward(&cli, &given, &asked, &notice));
    expect_text(strv_join(&cli, " "), "HOME=/h AWS_PROFILE=p AWS_ENDPOINT_URL_S3=u LANG=l");
    assert_true(text_starts(notice.data, "aws-mcp: HOME, LD_PRELOAD ignored"));
}

static void a_chosen_profile_sets_the_servers_identity_aside(void **state)
{
    AUTO_STRV cli = words_of("AWS_ACCESS_KEY_ID=k AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=t");
    AUTO_STRV asked = words_of("AWS_PROFILE=p LANG=l");
    AUTO_BUF notice = {0};
    assert_null(environment_forward(&cli, &(struct strv){0}, &asked, &notice));
    expect_text(strv_join(&cli, " "), "AWS_PROFILE=p LANG=l");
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

static void a_warm_run_that_said_anything_counts_as_started(void **state)
{
    struct warm_news news = {0};
    warm_news_add(&news, "S\0L", 3);
    assert_true(news.started && !news.ended);
    warm_news_add(&news, "\xFE", 1);
    assert_true(news.ended && news.left_processes && news.code == 254);
    news = (struct warm_news){0};
    warm_news_add(&news, "X\0", 2);
    assert_true(news.started && news.garbled && !news.ended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_hidden_in_every_form),
        cmocka_unit_test(what_an_auditor_needs_stays),
        cmocka_unit_test(only_the_listed_variables_are_forwarded),
        cmocka_unit_test(a_chosen_profile_sets_the_servers_identity_aside),
        cmocka_unit_test(documentation_becomes_plain_text),
        cmocka_unit_test(a_warm_run_that_said_anything_counts_as_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
