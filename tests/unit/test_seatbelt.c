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
    assert_null(seatbelt_backend.prepare(NULL, &policy, &launch));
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

static void only_a_resolver_reaches_the_users_agents(void **state)
{
    const char *rule = "(allow network-outbound (remote unix-socket))";
    AUTO_FREE char *usual = profile_for("/usr", true);
    AUTO_FREE char *resolver =
        profile_with((struct sandbox_policy){.network = true, .local_sockets = true}, "/usr");
    assert_null(strstr(usual, rule));
    assert_non_null(strstr(resolver, rule));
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
    assert_true(text_ends(offline, "(allow file-read* file-write* (subpath \"/work\"))\n"));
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

static void every_rule_is_one_whole_list(void **state)
{
    AUTO_FREE char *profile = profile_for("/usr", true);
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
        cmocka_unit_test(every_rule_is_one_whole_list),
        cmocka_unit_test(only_a_resolver_reaches_the_users_agents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
