/* Counts as people type them. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "shell/number.h"
#include "sim/base/alloc.h"
#include "sim/base/text.h"

static void expect_count(const char *text, uint64_t expected)
{
    struct error error;
    uint64_t count = ~expected;
    if (!number_parse_count(text, &count, &error))
        fail_msg("%s", error.message);
    assert_int_equal(count, expected);
}

static void expect_refusals(const char *const *texts, size_t text_count, const char *reason)
{
    for (size_t i = 0; i < text_count; i++) {
        struct error error;
        uint64_t count;
        if (number_parse_count(texts[i], &count, &error))
            fail_msg("'%s' was read as %" PRIu64, texts[i], count);
        if (!strstr(error.message, reason))
            fail_msg("%s", error.message);
    }
}

static void every_spelling_of_a_million_is_the_same(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "1000000", "1,000,000", "1_000_000", "1e6",    "1E+6",    "1M",       "1m",      "1000k",
        "1,000K",  "0.001G",    "0.000001T", "10.0e5", "0xf4240", "0XF_4240", "01000000"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_count(texts[i], 1000000);
}

static void counts_are_exact_up_to_the_largest(void **state)
{
    (void)state;
    expect_count("0", 0);
    expect_count("0.0", 0);
    expect_count("0e99999999999999999999", 0);
    expect_count("9007199254740993", (1ULL << 53) + 1);
    expect_count("1.8446744073709551615e19", UINT64_MAX);
    expect_count("0xffffffffffffffff", UINT64_MAX);
    expect_count("1.500000000000000000000000000000M", 1500000);
}

static void overflow_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"18446744073709551616", "0x10000000000000000", "2e19",
                                        "18446745T", "1e99999999999999999999"};
    expect_refusals(texts, COUNT_OF(texts), "too large");
}

static void fractions_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"1.5", "1.0000001M", "2.55e1"};
    expect_refusals(texts, COUNT_OF(texts), "not a whole number");
}

static void malformed_counts_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",     "-1",  "+1",   " 1",   "1 ",   "M",
                                        "1MM",  "1e",  "1e-3", "1e3K", "1,5M", "1,0000",
                                        ",100", "1_",  "1__0", "1.",   ".5M",  "1.000.000",
                                        "0x",   "0xg", "0x1_", "0x_1", "1Mi"};
    expect_refusals(texts, COUNT_OF(texts), "is not a count");
}

static void what_printf_writes_reads_back(void **state)
{
    (void)state;
    unsigned short seed[] = {1, 2, 3};
    for (int round = 0; round < 2000; round++) {
        uint64_t count = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
        count >>= round % 64;
        char *texts[] = {
            alloc_printf("%" PRIu64, count), alloc_printf("0x%" PRIx64, count),
            alloc_string(text_count(count).text),
            alloc_printf("%" PRIu64 ".%06" PRIu64 "M", count / 1000000, count % 1000000)};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            expect_count(texts[i], count);
            free(texts[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_million_is_the_same),
        cmocka_unit_test(counts_are_exact_up_to_the_largest),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(fractions_are_refused),
        cmocka_unit_test(malformed_counts_are_refused),
        cmocka_unit_test(what_printf_writes_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
