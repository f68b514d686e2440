/* Limits that take too long to reach with the real CLI. */
#include "unit.h"

#include "approval/consent.h"
#include "audit/operations.h"
#include "base/fd.h"
#include "base/os.h"

/* A person who never answers. */
struct person {
    bool has_question, holds_deadline;
};

static bool on_ask(void *person, struct consent *consent, const char *text, json_t *choices)
{
    ((struct person *)person)->has_question = true;
    return true;
}

static void on_withdraw(void *person)
{
    ((struct person *)person)->has_question = false;
}

static void on_waiting(void *person, bool is_waiting)
{
    ((struct person *)person)->holds_deadline = is_waiting;
}

static int find_timer(const struct event_base *base, const struct event *event, void *found)
{
    if (event_get_fd(event) < 0)
        *(const struct event **)found = event;
    return 0;
}

/* Fires the loop's one timer now, and returns in how many seconds it was due. */
static long skip_to_timer(struct event_base *base)
{
    struct event *timer = NULL;
    struct timeval now, due = {0};
    event_base_foreach_event(base, find_timer, (void *)&timer);
    assert_true(timer && evtimer_pending(timer, &due));
    evutil_gettimeofday(&now, NULL);
    event_active(timer, EV_TIMEOUT, 0);
    event_base_loop(base, EVLOOP_NONBLOCK);
    return due.tv_sec - now.tv_sec;
}

/* Returns the gateway's end of the question's socket. */
static int add_question(struct consent *consent)
{
    int ends[2];
    assert_true(os_socket_pair(ends));
    AUTO_JSON *facts =
        json_pack("{ss ss sb}", "service", "s3", "operation", "PutObject", "needs_yes", true);
    consent_add(consent, facts, ends[1]);
    return ends[0];
}

static void send_view(struct event_base *base, int socket)
{
    AUTO_BUF wish = {0};
    fd_read_some(socket, &wish);
    assert_non_null(strstr(buf_text(&wish), "wants_view"));
    assert_true(fd_write_all(socket, "{}\n", 3));
    event_base_loop(base, EVLOOP_NONBLOCK);
}

static void expect_silent_no(int socket)
{
    AUTO_BUF line = {0};
    fd_set_nonblocking(socket);
    fd_read_some(socket, &line);
    AUTO_JSON *answer = json_loads(buf_text(&line), 0, NULL);
    assert_null(json_object_get(answer, "yes"));
    assert_non_null(strstr(json_text_or_empty(answer, "reason"), "ten minutes"));
}

static void ten_minutes_of_silence_are_a_no_for_the_rest_of_the_call(void **state)
{
    struct event_base *base = event_base_new();
    struct person person = {0};
    struct control_socket *control = control_socket_new(base, &(struct strv){0}, "/");
    struct consent *consent = consent_new(&(struct consent_options){
        base, {on_ask, on_withdraw, &person}, control, .waiting = on_waiting, .arg = &person});
    AUTO_FD asked = add_question(consent);
    AUTO_FD queued = add_question(consent);
    send_view(base, asked);
    assert_true(person.has_question && person.holds_deadline);

    long seconds = skip_to_timer(base);
    assert_true(seconds > 540 && seconds <= 601);
    AUTO_FD later = add_question(consent);
    assert_false(person.has_question || person.holds_deadline);
    expect_silent_no(asked);
    expect_silent_no(queued);
    expect_silent_no(later);
    consent_free(consent);
    control_socket_free(control);
    event_base_free(base);
}

static void add_request(struct operations *operations, int operation, int resource)
{
    AUTO_FREE char *name = text_format("Operation%d", operation);
    AUTO_FREE char *arn = text_format("arn:aws:s3:::bucket/%d", resource);
    AUTO_JSON *report = json_pack("{s{ss ss} s[s]}", "request", "service", "s3", "operation", name,
                                  "resources", arn);
    operations_add(operations, report);
}

static void a_log_line_lists_100_operations_with_20_resources_and_counts_the_rest(void **state)
{
    struct operations operations = {0};
    for (int resource = 0; resource < 23; resource++)
        add_request(&operations, 0, resource);
    for (int operation = 1; operation < 105; operation++)
        add_request(&operations, operation, 0);
    AUTO_JSON *line = json_object();
    operations_describe(&operations, "operations", line);
    operations_free(&operations);

    const json_t *listed = json_object_get(line, "operations"), *first = json_array_get(listed, 0);
    assert_int_equal(json_array_size(listed), 100);
    assert_int_equal(json_integer_value(json_object_get(line, "unlisted_requests")), 5);
    assert_int_equal(json_integer_value(json_object_get(first, "count")), 23);
    assert_int_equal(json_array_size(json_object_get(first, "resources")), 20);
    assert_int_equal(json_integer_value(json_object_get(first, "unlisted_resources")), 3);
}

static void add_with_access(struct operations *operations, int operation, const char *access,
                            const char *decision)
{
    AUTO_FREE char *name = text_format("Operation%d", operation);
    AUTO_JSON *report = json_pack("{s{ss ss ss*}}", "request", "operation", name, "access", access,
                                  "decision", decision);
    operations_add(operations, report);
}

static json_t *entries_of(struct operations *operations)
{
    AUTO_JSON *line = json_object();
    operations_describe(operations, "operations", line);
    operations_free(operations);
    return json_incref(json_object_get(line, "operations"));
}

static void reads_and_refusals_leave_room_for_a_change(void **state)
{
    struct operations operations = {0};
    for (int operation = 0; operation < 102; operation++) {
        add_with_access(&operations, operation, "read", NULL);
        add_with_access(&operations, operation, "write", "refused");
    }
    add_with_access(&operations, 0, "write", "confirmed");
    AUTO_JSON *entries = entries_of(&operations);
    assert_int_equal(json_array_size(entries), 201);
    assert_string_equal(json_text_at(json_array_get(entries, 200), "decision"), "confirmed");
}

static void expect_json(const json_t *value, const char *expected)
{
    AUTO_BUF text = {0};
    json_write(&text, value);
    assert_string_equal(text.data, expected);
}

static void an_entry_keeps_what_its_unlisted_resources_have_in_common(void **state)
{
    struct operations operations = {0};
    for (int i = 0; i < 3000; i++) {
        AUTO_FREE char *arn = i == 99 ? text_copy("arn:aws:s3:::b/top")
                                      : text_format("arn:aws:s3:::b/%s/%d%s", i % 2 ? "a/x" : "old",
                                                    i, i % 2 ? "" : "?versionId");
        AUTO_JSON *report = json_pack("{s{ss} s[s] s[s+]}", "request", "operation", "Get",
                                      "resources", arn, "needs", "s3:More ", arn);
        operations_add(&operations, report);
    }
    AUTO_JSON *entries = entries_of(&operations);
    const json_t *entry = json_array_get(entries, 0), *needs = json_object_get(entry, "needs");
    expect_json(json_object_get(entry, "other_resources"),
                "[\"arn:aws:s3:::b/old/*?versionId\",\"arn:aws:s3:::b/a/x/*\","
                "\"arn:aws:s3:::b/top\"]");
    assert_int_equal(json_array_size(needs), 23);
    assert_string_equal(json_string_value(json_array_get(needs, 21)),
                        "s3:More arn:aws:s3:::b/a/x/*");
}

static void long_arns_give_way_to_patterns(void **state)
{
    struct operations operations = {0};
    for (int i = 0; i < 100 * 45; i++) {
        AUTO_FREE char *name = text_format("Operation%d", i % 100);
        AUTO_FREE char *arn = text_format("arn:aws:s3:::b/tmp/%01000d", i);
        AUTO_JSON *report =
            json_pack("{s{ss} s[s]}", "request", "operation", name, "resources", arn);
        operations_add(&operations, report);
    }
    AUTO_JSON *entries = entries_of(&operations);
    assert_int_equal(json_array_size(entries), 100);
    expect_json(json_array_get(entries, 99),
                "{\"operation\":\"Operation99\",\"count\":45,\"other_resources\":"
                "[\"arn:aws:s3:::b/tmp/*\"],\"unlisted_resources\":45}");
}

static void the_lists_of_an_entry_cover_each_of_its_resources(void **state)
{
    static const char *const starts[] = {"arn:aws:s3:::b/",
                                         "arn:aws:s3:::", "arn:aws:ec2:r:1:", "arn:"};
    for (int round = 1; round <= 200; round++) {
        struct operations operations = {0};
        AUTO_STRV arns = {0};
        for (int i = 0; i < 3 * round; i++) {
            AUTO_FREE char *seed = text_format("%d %d", i, round);
            uint64_t bits = text_hash(seed) >> 8;
            struct buf arn = {0};
            buf_add_text(&arn, starts[bits % (size_t)(round % 4 + 1)]);
            for (bits /= 12; bits % 7; bits /= 7)
                buf_add_char(&arn, " ab-//:"[bits % 7]);
            AUTO_JSON *report =
                json_pack("{s{ss} s[s]}", "request", "operation", "Get", "resources", arn.data);
            operations_add(&operations, report);
            strv_adopt(&arns, buf_take(&arn));
        }
        AUTO_JSON *entries = entries_of(&operations);
        const json_t *entry = json_array_get(entries, 0);
        AUTO_STRV listed = json_strings(json_object_get(entry, "resources"), NULL);
        AUTO_STRV others = json_strings(json_object_get(entry, "other_resources"), NULL);
        assert_true(listed.count <= 20 && others.count <= 20);
        STRV_FOREACH (arn, &arns)
            assert_true(strv_has(&listed, arn) || text_matches_one_of(arn, strv_items(&others)));
    }
}

static void an_error_moves_its_request_with_what_is_known_of_it(void **state)
{
    struct operations operations = {0};
    AUTO_JSON *report = json_pack("{s{ss sb}}", "request", "operation", "Put", "is_presigned", 1);
    operations_add(&operations, report);
    json_object_update_new(report, json_pack("{ss sb s[s]}", "error", "500", "may_have_worked", 1,
                                             "denied", "kms:Decrypt *"));
    operations_add(&operations, report);
    AUTO_JSON *entries = entries_of(&operations);
    expect_json(entries, "[{\"operation\":\"Put\",\"is_presigned\":true,\"error\":\"500\","
                         "\"may_have_worked\":true,\"count\":1,\"denied\":[\"kms:Decrypt *\"]}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_minutes_of_silence_are_a_no_for_the_rest_of_the_call),
        cmocka_unit_test(a_log_line_lists_100_operations_with_20_resources_and_counts_the_rest),
        cmocka_unit_test(reads_and_refusals_leave_room_for_a_change),
        cmocka_unit_test(an_entry_keeps_what_its_unlisted_resources_have_in_common),
        cmocka_unit_test(long_arns_give_way_to_patterns),
        cmocka_unit_test(the_lists_of_an_entry_cover_each_of_its_resources),
        cmocka_unit_test(an_error_moves_its_request_with_what_is_known_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
