/* The words of the progress line. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "shell/progress.h"

static void expect(uint64_t total, uint64_t done, double rate, const char *expected)
{
    char *text = progress_describe((struct meter_job){"doing", "things", total}, done, rate);
    assert_string_equal(text, expected);
    free(text);
}

static void a_known_end_gives_the_share_and_the_time_left(void **state)
{
    (void)state;
    expect(2000000000, 500000000, 3e8, "qsim: doing: 25% of 2.00G things, 300M/s, 5 s left");
    expect(50000, 49999, 12345, "qsim: doing: 99% of 50.0K things, 12.3K/s, 1 s left");
    expect(1000, 250, 10, "qsim: doing: 25% of 1.00K things, 10/s, 1 min 15 s left");
    expect(999999, 0, 100, "qsim: doing: 0% of 1.00M things, 100/s, 2 h 46 min left");
}

static void without_one_there_is_only_the_amount(void **state)
{
    (void)state;
    expect(0, 1250000, 1e6, "qsim: doing: 1.25M things, 1.00M/s");
    expect(10, UINT64_MAX, 1e9, "qsim: doing: 18.4E things, 1.00G/s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_end_gives_the_share_and_the_time_left),
        cmocka_unit_test(without_one_there_is_only_the_amount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
