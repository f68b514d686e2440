/* The text is valid, has no escape, and is the same however the bytes were divided. */
#include "fuzz.h"

#include "catalog/spelling.h"
#include "output/cleaner.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct cleaner whole = {.max_chars = size % 2 ? SIZE_MAX : size / 3}, pieces = whole;
    cleaner_add(&whole, data, size);
    for (size_t i = 0; i < size; i++)
        cleaner_add(&pieces, data + i, 1);
    cleaner_finish(&whole);
    cleaner_finish(&pieces);
    const char *text = buf_text(&whole.text);
    require_utf8(text);
    require(strlen(text) == whole.text.len && !strchr(text, '\033'));
    require(text_equal(text, buf_text(&pieces.text)));
    /* The byte that fills it can bring three: for a broken character, and for a line's end. */
    require(!cleaner_is_full(&whole) || whole.chars - whole.max_chars <= 3);
    free(spelling_drop_usage(text));
    buf_free(&whole.text);
    buf_free(&pieces.text);
    return 0;
}
