/* UTF-8, quoting, paths, the scratch folder and spelling suggestions. */
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/os.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/utf8.h"

static void invalid_utf8_is_replaced_byte_by_byte(void **state)
{
    expect_text(utf8_repair("é日\xF0\x9F\x98\x80"), "é日\xF0\x9F\x98\x80");
    expect_text(utf8_repair("\xC0\x80"), UTF8_REPLACEMENT UTF8_REPLACEMENT);
    assert_int_equal(utf8_measure("\xED\xA0\x80", 3), 0);
    assert_int_equal(utf8_measure("\xF4\x90\x80\x80", 4), 0);
    assert_int_equal(utf8_measure("\xE6\x97", 2), -1);
    assert_true(utf8_is_valid("") && utf8_is_valid("aé日" UTF8_REPLACEMENT));
    assert_false(utf8_is_valid("a\xC0\x80") || utf8_is_valid("é\xE6\x97"));
    expect_text(utf8_abridge("aéb", 2), "a...");
}

static void quoted_words_read_back_as_themselves(void **state)
{
    AUTO_STRV words = {0};
    strv_add_all(&words, WORDS("aws", "", "it's", "$x", "a=b,c"));
    expect_text(strv_quote(&words), "aws '' 'it'\\''s' '$x' a=b,c");
}

static void a_folder_covers_only_what_is_below_it(void **state)
{
    assert_true(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
    assert_false(path_within("/ab", "/a") || path_within("/", "/a"));
}

static void resolving_follows_links_and_notes_them(void **state)
{
    struct scratch *scratch = scratch_new("/tmp");
    const char *root = scratch_path(scratch);
    assert_int_equal(chdir(root), 0);
    assert_true(file_make_folders("real/deep"));
    assert_int_equal(symlink("real/deep", "link") | symlink("loop", "loop"), 0);
    AUTO_FREE char *through = path_join(root, "link/.././missing//end");
    AUTO_FREE char *real = path_join(root, "real/missing/end");
    AUTO_FREE char *link = path_join(root, "link");
    AUTO_FREE char *loop = path_join(root, "loop");
    AUTO_STRV links = {0};
    expect_text(path_resolve(through, &links), real);
    expect_text(strv_join(&links, ":"), link);
    assert_null(path_resolve(loop, NULL));
    expect_text(path_resolve("/../..", NULL), "/");
    assert_int_equal(chdir("/"), 0);
    scratch_free(scratch);
}

/* A file that once had a name cannot be linked again, so it stands for the file systems that have
 * no nameless files. */
static void a_nameless_file_gets_a_name_by_a_link_or_a_copy(void **state)
{
    struct scratch *scratch = scratch_new("/tmp");
    int folder = scratch_folder(scratch);
    int files[] = {scratch_open_nameless(scratch), openat(folder, "f", O_RDWR | O_CREAT, 0600)};
    for (size_t i = 0; i < 2; i++) {
        AUTO_FD file = files[i];
        unlinkat(folder, "f", 0);
        assert_true(fd_write_all(file, "abc", 3) && scratch_give_name(scratch, file, "f"));
        AUTO_FD named = openat(folder, "f", O_RDONLY);
        AUTO_BUF text = {0};
        fd_read_some(named, &text);
        assert_string_equal(buf_text(&text), "abc");
        assert_false(scratch_give_name(scratch, file, "f"));
    }
    scratch_free(scratch);
}

static void only_near_names_are_suggested(void **state)
{
    AUTO_STRV names = words_of("lambda logs dynamodb s3 s3api");
    expect_text(nearest_names("Lamdba", &names), "lambda");
    expect_text(nearest_names("dynamo", &names), "dynamodb");
    expect_text(nearest_names("kubernetes", &names), NULL);
    expect_text(nearest_names("", &names), NULL);
}

static void a_socket_pair_takes_a_long_message_with_nobody_reading(void **state)
{
    enum { LENGTH = 128 * KIB };
    AUTO_FREE char *message = mem_alloc(LENGTH);
    int ends[2];
    assert_true(os_socket_pair(ends));
    AUTO_FD first = ends[0];
    AUTO_FD second = ends[1];
    for (size_t i = 0; i < 2; i++) {
        fd_set_nonblocking(ends[i]);
        assert_int_equal(fd_send_now(ends[i], message, LENGTH, NULL, 0), LENGTH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_utf8_is_replaced_byte_by_byte),
        cmocka_unit_test(quoted_words_read_back_as_themselves),
        cmocka_unit_test(a_folder_covers_only_what_is_below_it),
        cmocka_unit_test(resolving_follows_links_and_notes_them),
        cmocka_unit_test(a_nameless_file_gets_a_name_by_a_link_or_a_copy),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(a_socket_pair_takes_a_long_message_with_nobody_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
