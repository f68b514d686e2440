/* Splitting a command line, and cleaning and keeping its output. */
#include "unit.h"

#include "base/path.h"
#include "output/cleaner.h"
#include "output/store.h"
#include "shell/aws_line.h"
#include "shell/pipeline.h"

/* Each word in <>, each assignment in (), and a | between stages; or the refusal. */
static char *split(const char *command)
{
    struct pipeline pipeline = {0};
    char *problem = pipeline_parse(&pipeline, command, "/h");
    AUTO_BUF shown = {0};
    for (size_t i = 0; i < pipeline.count; i++) {
        buf_separate(&shown, "|");
        STRV_FOREACH (entry, &pipeline.stages[i].assignments)
            buf_printf(&shown, "(%s)", entry);
        STRV_FOREACH (word, &pipeline.stages[i].argv)
            buf_printf(&shown, "<%s>", word);
    }
    pipeline_free(&pipeline);
    return problem ? problem : buf_take(&shown);
}

static void commands_split_as_in_bash(void **state)
{
    static const char *const cases[][2] = {
        {"A=1 B= a C=2|b", "(A=1)(B=)<a><C=2>|<b>"},
        {"'A'=1 a", "<A=1><a>"},
        {"a ~ ~/x x~ '~' k=~/y:~ --k=~ ~no-such-user",
         "<a></h></h/x><x~><~><k=/h/y:/h><--k=~><~no-such-user>"},
        {"a b#c #d", "<a><b#c>"},
        {"a 2>&1 |\n\n b 2> /dev/null", "<a>|<b>"},
        {"a |& b", "<a>|<b>"},
        {"a $ \"$\" \"a$'\" 5$", "<a><$><$><a$'><5$>"},
        {"a John’s–file '“q”'", "<a><John’s–file><“q”>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(split(cases[i][0]), cases[i][1]);
}

static void whatever_bash_would_expand_is_refused(void **state)
{
    for (const char *const *command =
             WORDS("a ${x}", "a $1", "a $\\\nx", "a $'x'", "a $[1]", "a \"$?\"", "a ~root", "a ~+",
                   "a 12>&1", "a '2'>&1", "a 2>&11", "a 2>/dev/nullx", "a <(b)", "(a)", "! a",
                   "time a", "A+=1 a", "A=1", "a |\\\n| b");
         *command; command++) {
        AUTO_FREE char *result = split(*command);
        if (!strstr(result, "aws_cli_script"))
            fail_msg("%s gave %s", *command, result);
    }
}

static char *clean(const char *raw, size_t piece)
{
    struct cleaner cleaner = {.max_chars = SIZE_MAX};
    for (size_t at = 0, len = strlen(raw); at < len; at += piece)
        cleaner_add(&cleaner, raw + at, len - at < piece ? len - at : piece);
    cleaner_finish(&cleaner);
    return buf_take(&cleaner.text);
}

static void output_is_cleaned_alike_in_any_pieces(void **state)
{
    static const char *const cases[][2] = {
        {"\033[1;31mé\033[0m\033(B日", "é日"},
        {"\033]8;;url\033\\link", "8;;urllink"},
        {"\033]never closed\nnext", "never closed\nnext"},
        {"Completed 1 with 2 file(s) remaining\rCompleted 2 with 1 file(s) remaining\rdone   "
         "\nkept  \r\n",
         "done\nkept  \r\n"},
        {"Completed backup with 3 errors remaining\rok",
         "Completed backup with 3 errors remaining\rok"},
        {"ERROR disk full\rok\r\r", "ERROR disk full\rok\r\r"},
        {"N\bNé\bé_\bu\nno\b\bok", "Néu\nno\b\bok"},
        {"\xE6\x97x\xE6", "\xEF\xBF\xBDx\xEF\xBF\xBD"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t piece = 1; piece < 40; piece += 2)
            expect_text(clean(cases[i][0], piece), cases[i][1]);
}

static bool names_aws(const char *const *words)
{
    AUTO_STRV argv = {0};
    strv_add_all(&argv, words);
    return aws_line_is_named_in(&argv);
}

static void a_stage_that_may_start_aws_is_recognised(void **state)
{
    assert_true(names_aws(WORDS("xargs", "-n1", "/usr/bin/aws", "s3")));
    assert_true(names_aws(WORDS("sh", "-c", "x=$(aws s3 ls)")));
    assert_false(names_aws(WORDS("grep", "aws")));
    assert_false(names_aws(WORDS("tee", "arn:aws:s3", "laws", "aws.txt")));
}

static void the_oldest_kept_output_is_removed_first(void **state)
{
    struct scratch *scratch = scratch_new("/tmp");
    struct store *store = store_new(scratch, (struct store_limits){.one_file = 4, .all_files = 8});
    AUTO_STRV paths = {0};
    for (int i = 0; i < 3; i++) {
        struct store_file *file = NULL;
        assert_null(store_write(store, &file, "abcd", 4));
        AUTO_FREE char *refusal = store_write(store, &file, "e", 1);
        assert_non_null(refusal);
        strv_adopt(&paths, store_keep(store, file, &refusal));
        assert_int_equal(path_exists(paths.items[0]), i < 2);
    }
    assert_true(path_exists(strv_at(&paths, 1)) && path_exists(strv_at(&paths, 2)));
    store_free(store);
    scratch_free(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_split_as_in_bash),
        cmocka_unit_test(whatever_bash_would_expand_is_refused),
        cmocka_unit_test(output_is_cleaned_alike_in_any_pieces),
        cmocka_unit_test(a_stage_that_may_start_aws_is_recognised),
        cmocka_unit_test(the_oldest_kept_output_is_removed_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
