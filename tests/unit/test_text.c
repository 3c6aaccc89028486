/* Counts, harmless text and suggestions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "sim/base/alloc.h"
#include "sim/base/text.h"

static void counts_have_separators(void **state)
{
    (void)state;
    assert_string_equal(text_count(0).text, "0");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(1000).text, "1,000");
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void only_well_formed_and_visible_text_passes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a\t\u00e9\u20ac\U0001f600", "a\t\u00e9\u20ac\U0001f600"},
        {"\r\x7f", "\\x0d\\x7f"},
        {"\xc0\x9b", "\\xc0\\x9b"},                   /* an escape, written too long */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past the end of Unicode */
        {"\xe2\x82", "\\xe2\\x82"},                   /* cut short */
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},          /* the line separator */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *harmless = text_harmless(cases[i][0]);
        assert_string_equal(harmless, cases[i][1]);
        free(harmless);
    }
}

static const char *suggest(const char *typed)
{
    static const char *const known[] = {"run",  "replay",       "report",
                                        "list", "solve.part.0", "area(int)"};
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        text_suggest(&suggestion, known[i]);
    return suggestion.best;
}

static void the_nearest_word_is_suggested_if_it_is_near(void **state)
{
    (void)state;
    assert_string_equal(suggest("rnu"), "run");
    assert_string_equal(suggest("reprt"), "report");
    assert_string_equal(suggest("LIST"), "list");
    assert_string_equal(suggest("sovle"), "solve.part.0");
    assert_string_equal(suggest("aera"), "area(int)");
    assert_null(suggest("frobnicate"));
    assert_null(suggest(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_have_separators),
        cmocka_unit_test(only_well_formed_and_visible_text_passes),
        cmocka_unit_test(the_nearest_word_is_suggested_if_it_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
