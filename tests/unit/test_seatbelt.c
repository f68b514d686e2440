/* The text of Seatbelt's profiles, which can be checked on any system. */
#include "unit.h"

#include "sandbox/backend.h"

static char *profile_with(struct sandbox_policy policy, const char *readable)
{
    strv_add(&policy.readable, readable);
    strv_add(&policy.writable, "/work");
    strv_add(&policy.socket_folders, "/work/tmp");
    struct sandbox_launch launch = {0};
    strv_add_all(&launch.argv, WORDS("-p", "x"));
    struct sandbox sandbox = {.others_in_tmp = strv_of(WORDS("com.apple.launchd.x"))};
    assert_null(seatbelt_backend.prepare(&sandbox, &policy, &launch));
    sandbox_close(&sandbox);
    assert_string_equal(launch.program, "/usr/bin/sandbox-exec");
    assert_string_equal(strv_at(&launch.argv, 3), "--");
    char *profile = text_copy(strv_at(&launch.argv, 2));
    sandbox_launch_free(&launch);
    sandbox_policy_free(&policy);
    return profile;
}

static char *profile_for(const char *readable, bool network)
{
    return profile_with((struct sandbox_policy){.network = network}, readable);
}

static void only_the_terminal_that_was_made_for_a_jail_is_open_to_it(void **state)
{
    AUTO_FREE char *usual = profile_for("/usr", false);
    AUTO_FREE char *with_one =
        profile_with((struct sandbox_policy){.terminals = strv_of(WORDS("/dev/ttys007"))}, "/usr");
    for (const char *const *part =
             WORDS("file-ioctl (literal \"/dev/ttys007\"))", "file-ioctl (literal \"/dev/tty\"))");
         *part; part++) {
        assert_null(strstr(usual, *part));
        assert_non_null(strstr(with_one, *part));
    }
}

static void only_a_resolver_reaches_the_users_agents(void **state)
{
    const char *rule = "(allow network-outbound (remote unix-socket))";
    AUTO_FREE char *usual = profile_for("/usr", true);
    AUTO_FREE char *resolver =
        profile_with((struct sandbox_policy){.network = true, .local_sockets = true}, "/usr");
    for (const char *const *part =
             WORDS(rule, "com.apple.secd", "/var/db/mds", "AppleDatabaseChanged");
         *part; part++) {
        assert_null(strstr(usual, *part));
        assert_non_null(strstr(resolver, *part));
    }
}

static void a_path_cannot_add_a_rule(void **state)
{
    AUTO_FREE char *profile = profile_for("/é\\\"))\n(allow default)", false);
    assert_non_null(strstr(profile, "(subpath \"/é\\\\\\\"))\\x0a(allow default)\"))\n"));
    assert_null(strstr(profile, "\n(allow default)"));
}

static void the_profile_allows_only_what_the_policy_does(void **state)
{
    AUTO_FREE char *offline = profile_for("/usr", false);
    AUTO_FREE char *online = profile_for("/usr", true);
    assert_true(text_starts(offline, "(version 1)\n(deny default)\n"));
    assert_true(text_ends(offline, "file-write* file-link (subpath \"/work\"))\n"));
    assert_null(strstr(offline, "network"));
    assert_non_null(strstr(online, "(allow network-outbound (remote ip)"));
}

static void other_processes_and_their_sockets_stay_closed(void **state)
{
    AUTO_FREE char *profile = profile_for("/usr", true);
    const char *denial = strstr(profile, "(deny process-info*");
    assert_non_null(denial);
    assert_ptr_equal(strstr(profile, "(allow process-info"),
                     strstr(denial, "(allow process-info* (target self))"));
    assert_non_null(
        strstr(profile, "(allow network-outbound (remote unix-socket (subpath \"/work/tmp\")))\n"));
    assert_null(strstr(profile, "dirhelper")); /* with it, mktemp picks a folder that is closed */
}

static void with_the_proxy_only_its_port_and_the_calls_own_sockets_are_open(void **state)
{
    struct sandbox_policy policy = {
        .proxy = {.is_open = true, .listener_port = 50123, .broker_socket = "/work/private/a1"}};
    AUTO_FREE char *profile = profile_with(policy, "/usr");
    AUTO_STRV lines = strv_split(profile, "\n");
    AUTO_BUF network = {0};
    STRV_FOREACH (line, &lines)
        if (strstr(line, "network"))
            buf_printf(&network, "%s\n", line);
    assert_string_equal(
        network.data,
        "(allow network-outbound (remote tcp4 \"localhost:50123\"))\n"
        "(allow network-outbound (remote unix-socket (literal \"/work/private/a1\")))\n"
        "(allow network-bind network-inbound (local unix-socket (subpath \"/work/tmp\")))\n"
        "(allow network-outbound (remote unix-socket (subpath \"/work/tmp\")))\n");
}

static char *profile_for_workspace(bool only_reads)
{
    struct sandbox_policy policy = {
        .shared = {.workspace = "/Users/a/p", .tmp = "/private/tmp", .only_reads = only_reads},
        .network = true};
    if (!only_reads)
        strv_add(&policy.unprotected, "/Users/a/p/.venv");
    return profile_with(policy, "/Users/a/p/.github");
}

static void assert_in_order(const char *profile, const char *const *parts)
{
    for (; *parts; parts++) {
        profile = text_after(profile, *parts);
        if (!profile)
            fail_msg("missing, or too early: %s", *parts);
    }
}

static void the_workspaces_rules_come_after_its_grant_and_before_the_exceptions(void **state)
{
    AUTO_FREE char *profile = profile_for_workspace(false);
    assert_in_order(
        profile,
        WORDS("(deny system-fcntl (fcntl-command 80 110))", "kern.sysv.",
              "file-link (subpath \"/private/tmp\"))\n(deny ",
              "(subpath \"/private/tmp/com.apple.launchd.x\"))",
              "file-link (subpath \"/Users/a/p\"))\n(deny ",
              "(prefix \"/private/tmp/aws-mcp-scratch-\"))", "(subpath \"/work\"))",
              "(deny file-write* file-link (require-all (prefix \"/Users/a/p/.\") (require-not "
              "(prefix "
              "\"/Users/a/p/.terraform\")) (require-not (subpath \"/Users/a/p/.aws-sam\"))))",
              "(subpath \"/Users/a/p\") (regex #\"/\\.[gG][iI][tT](/|$)\")))",
              "/[mM][iI][sS][eE][^/]*\\.[tT][oO][mM][lL](/|$)",
              "(allow file-write* file-link (subpath \"/Users/a/p/.venv\"))",
              "(deny file-write* file-link (literal \"/Users/a/p\"))", "(literal \"/Users\"))"));
}

static void the_read_tool_gets_here_documents_and_no_hidden_entry(void **state)
{
    AUTO_FREE char *profile = profile_for_workspace(true);
    assert_in_order(profile,
                    WORDS("(allow file-read* file-clone (subpath \"/private/tmp\"))",
                          "file-link (prefix \"/private/tmp/sh-thd\"))",
                          "(allow file-read* file-clone (subpath \"/Users/a/p\"))",
                          "(deny file-read* file-clone", "(prefix \"/Users/a/p/.\")",
                          "(require-not (subpath \"/Users/a/p/.venv\"))",
                          "(allow file-read* file-clone (subpath \"/Users/a/p/.github\"))"));
}

static void every_rule_is_one_whole_list(void **state)
{
    AUTO_FREE char *profile = profile_for_workspace(false);
    int depth = 0;
    for (const char *at = profile; *at; at++) {
        if (at > profile && at[-1] == '\n')
            assert_int_equal(depth == 0, *at == '(');
        depth += (*at == '(') - (*at == ')');
    }
    assert_int_equal(depth, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_cannot_add_a_rule),
        cmocka_unit_test(the_profile_allows_only_what_the_policy_does),
        cmocka_unit_test(other_processes_and_their_sockets_stay_closed),
        cmocka_unit_test(the_workspaces_rules_come_after_its_grant_and_before_the_exceptions),
        cmocka_unit_test(the_read_tool_gets_here_documents_and_no_hidden_entry),
        cmocka_unit_test(with_the_proxy_only_its_port_and_the_calls_own_sockets_are_open),
        cmocka_unit_test(every_rule_is_one_whole_list),
        cmocka_unit_test(only_a_resolver_reaches_the_users_agents),
        cmocka_unit_test(only_the_terminal_that_was_made_for_a_jail_is_open_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
