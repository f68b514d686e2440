/* The gateway's pure functions: hosts, URLs, proxies and the framing of bodies. */
#include "unit.h"

#include <string.h>

#include "gateway/chunks.h"
#include "gateway/hosts.h"
#include "net/http_body.h"
#include "net/openssl.h"
#include "net/proxy.h"

static const char table_text[] =
    "svc\t[{\"hosts\":[\"svc.{region}.{suffix}\",\"{label}.x.{region}.{suffix}\"],"
    "\"prefixes\":[\"data-\",\"api.\"]}]\n"
    "~\t{\"regions\":\"^(us-[a-z]+-[0-9]+)$\",\"suffixes\":[\"amazonaws.com\"]}\n";

static struct host_match match_of(const char *endpoint, const char *pattern, const char *text)
{
    static struct table *table;
    table = table ? table : table_of_text(table_text, strlen(table_text));
    struct host_rules rules = {.table = table};
    strv_add_all(&rules.endpoints, WORDS(endpoint));
    strv_add_all(&rules.patterns, WORDS(pattern));
    AUTO_URL url = {0};
    struct host_match match = {0};
    if (url_parse(text, &url))
        match =
            hosts_match(&rules, json_array_get(table_services(table, "svc"), 0), &url, url.rest);
    strv_free(&rules.endpoints);
    strv_free(&rules.patterns);
    return match;
}

static void a_host_has_to_fit_a_template_whole(void **state)
{
    for (const char *const *url = WORDS(
             "https://svc.us-east-1.amazonaws.com/", "https://SVC.us-new-9.amazonaws.com:443/",
             "https://data-svc.us-east-1.amazonaws.com/", "https://123.x.us-east-1.amazonaws.com/");
         *url; url++)
        assert_true(match_of(NULL, NULL, *url).is_allowed);
    for (const char *const *url = WORDS(
             "http://svc.us-east-1.amazonaws.com/", "https://svc.us-east-1.amazonaws.com:444/",
             "https://svc.s3-us-west-2.amazonaws.com/", "https://svc.us-east-1.amazonaws.com.a/",
             "https://svc.us-east-1.amazonaws.com./", "https://a.svc.us-east-1.amazonaws.com/",
             "https://a.b.x.us-east-1.amazonaws.com/", "https://.x.us-east-1.amazonaws.com/",
             "https://svc.us-east-1.amazonaws.com@a/", "https://a\\@svc.us-east-1.amazonaws.co/",
             "https://svc.us-east-1.amazonaws.com%2ea/");
         *url; url++)
        assert_false(match_of(NULL, NULL, *url).is_allowed);
}

static void an_endpoint_allows_its_own_origin_and_the_services_prefixes(void **state)
{
    const char *endpoint = "http://local.test:4566/base/";
    assert_int_equal(match_of(endpoint, NULL, "http://local.test:4566/base/a").base_len, 5);
    assert_int_equal(match_of(endpoint, NULL, "http://local.test:4566/based").base_len, 0);
    assert_true(match_of(endpoint, NULL, "http://api.local.test:4566/").is_allowed);
    assert_false(match_of(endpoint, NULL, "http://data-local.test:4566/").is_allowed);
    assert_false(match_of("https://cloud", NULL, "https://api.cloud/").is_allowed);
    for (const char *const *url = WORDS("https://local.test:4566/", "http://local.test/",
                                        "http://a.local.test:4566/", "http://mylocal.test:4566/");
         *url; url++)
        assert_false(match_of(endpoint, NULL, *url).is_allowed);
}

static void a_pattern_means_https_unless_it_names_a_port(void **state)
{
    static const struct {
        const char *pattern, *url;
        bool fits;
    } cases[] = {
        {"a.test", "https://A.test/", true},        {"a.test", "http://a.test/", false},
        {"a.test", "http://a.test:443/", false},    {"a.test", "https://a.test:8443/", false},
        {"a.test", "https://ba.test/", false},      {"a.test:80", "http://a.test/", true},
        {"a.test:*", "http://a.test:9/", true},     {"*.a.test", "https://b.c.a.test/", true},
        {"*.a.test", "https://a.test/", false},     {"*.a.test", "https://b.a.test.c/", false},
        {"[::1]:4566", "http://[::1]:4566/", true}, {"[::1]:4566", "http://1:4566/", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(hosts_is_pattern(cases[i].pattern));
        assert_int_equal(match_of(NULL, cases[i].pattern, cases[i].url).is_allowed, cases[i].fits);
    }
    for (const char *const *text = WORDS("https://a", "a/b", "a:0", "a:", ":1", "a?", "[a-z]b");
         *text; text++)
        assert_false(hosts_is_pattern(*text));
}

static void the_proxy_is_chosen_as_python_chooses_it(void **state)
{
    AUTO_STRV env = {0};
    strv_add_all(&env, WORDS("HTTPS_PROXY=upper", "https_proxy=lower", "HTTP_PROXY=plain",
                             "NO_PROXY=.a.test, B.test:8443"));
    static const char *const cases[][2] = {
        {"https://c.test", "lower"},  {"http://c.test", "plain"},   {"https://a.test", NULL},
        {"https://x.a.test:1", NULL}, {"https://xa.test", "lower"}, {"https://b.test:8443", NULL},
        {"https://b.test", "lower"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_URL url = {0};
        assert_true(url_parse(cases[i][0], &url));
        assert_true(text_equal(proxy_for(&env, &url), cases[i][1]));
    }
}

static enum http_body_state state_after_chunks(const char *chunks, const char *content)
{
    AUTO_HTTP_HEAD head = {0};
    http_head_add(&head, "transfer-encoding", "Chunked");
    struct http_body body = http_body_of_request(&head);
    AUTO_BUF taken = {0};
    for (const char *at = chunks; *at; at++)
        http_body_take(&body, at, 1, &taken);
    if (content)
        assert_string_equal(buf_text(&taken), content);
    return body.state;
}

static void a_requests_chunks_are_read_strictly(void **state)
{
    assert_int_equal(state_after_chunks("1\r\na\r\nA\r\n0123456789\r\n0\r\n\r\nGET", "a0123456789"),
                     HTTP_BODY_DONE);
    for (const char *const *chunks =
             WORDS("1\na", "1;x\r\n", "1 \r\n", "\r\n", "0x1\r\n", "1\r\nab", "1\r\na\n",
                   "0\r\nA: b\r\n", "10000000000000001\r\n", "1\r\r\n");
         *chunks; chunks++)
        assert_int_equal(state_after_chunks(*chunks, NULL), HTTP_BODY_MALFORMED);
}

/* The figures are those of the example in S3's documentation of trailers. */
static void chunks_get_the_signatures_that_aws_documents(void **state)
{
    static const char *const wanted[] = {
        "b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2",
        "1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7",
        "2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992",
        "d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435",
    };
    static const size_t sizes[] = {65536, 1024, 0};
    struct buf bodies[2] = {{0}};
    for (size_t is_signed = 0; is_signed < COUNT_OF(bodies); is_signed++) {
        struct buf *body = &bodies[is_signed];
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            buf_printf(body, "%zx;chunk-signature=%s\r\n", sizes[i], wanted[is_signed ? i : 3]);
            for (size_t left = sizes[i]; left; left--)
                buf_add_text(body, left > 1 ? "a" : "a\r\n");
        }
        buf_printf(body, "x-amz-checksum-crc32c:sOO8/Q==\r\nx-amz-trailer-signature:%s\r\n\r\n",
                   wanted[is_signed ? 3 : 0]);
    }
    assert_null(openssl_load());
    struct signature seed = {
        .region = "us-east-1",
        .service = "s3",
        .time = "20130524T000000Z",
        .value = "106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e"};
    struct chunks chunks = {&seed, "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", bodies[0]};
    AUTO_BUF sent = {0};
    assert_true(chunks_sign(&chunks, &sent) && chunks_are_complete(&chunks));
    assert_string_equal(sent.data, bodies[1].data);
    chunks_free(&chunks);
    buf_free(&bodies[1]);
}

static void only_the_apis_own_names_look_like_it(void **state)
{
    for (const char *const *host = WORDS("iam.amazonaws.com", "STS.eu-west-1.amazonaws.com:443",
                                         "a.b.s3.amazonaws.com", "ec2.cn-north-1.amazonaws.com.cn",
                                         "b.s3-us-west-2.amazonaws.com", "ec2.us-east-1.api.aws");
         *host; host++)
        assert_true(hosts_look_like_api(*host));
    for (const char *const *host =
             WORDS("0a.gr7.us-east-1.eks.amazonaws.com", "1.dkr.ecr.us-east-1.amazonaws.com",
                   "github.com", "d-1.d.codeartifact.us-east-1.amazonaws.com",
                   "b.s3-website-us-east-1.amazonaws.com", "amazonaws.com.example.test",
                   "notamazonaws.com");
         *host; host++)
        assert_false(hosts_look_like_api(*host));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_has_to_fit_a_template_whole),
        cmocka_unit_test(an_endpoint_allows_its_own_origin_and_the_services_prefixes),
        cmocka_unit_test(a_pattern_means_https_unless_it_names_a_port),
        cmocka_unit_test(the_proxy_is_chosen_as_python_chooses_it),
        cmocka_unit_test(a_requests_chunks_are_read_strictly),
        cmocka_unit_test(chunks_get_the_signatures_that_aws_documents),
        cmocka_unit_test(only_the_apis_own_names_look_like_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
