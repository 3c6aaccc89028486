/* The bound on the costs that a profile keeps for its threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profiler/activity.h"

enum { PROCEDURES = 512, THREADS = 2 * ACTIVITY_MOST_COSTS / PROCEDURES };

static void the_smallest_threads_lose_their_costs_and_no_total_is_lost(void **state)
{
    (void)state;
    static const struct procedure procedures[PROCEDURES];
    struct activity activity = {0};
    uint64_t now = 0;
    for (unsigned number = 0; number < THREADS; number++) {
        uint64_t each = number % 4 ? 1 : 2, end = now + each * PROCEDURES;
        activity_add_stretch(&activity, (struct stretch){activity_thread(&activity, number), 0,
                                                         procedures, now, .end = end});
        now = end;
        for (size_t i = 0; i < PROCEDURES; i++)
            activity_add_cost(&activity, number,
                              &(struct procedure_cost){&procedures[i], .self = each});
        activity_trim(&activity, number);
    }

    size_t kept = 0;
    for (unsigned number = 0; number < THREADS; number++) {
        const struct thread_activity *thread = activity_thread(&activity, number);
        kept += thread->costs.count;
        assert_int_equal(thread->instructions, (number % 4 ? 1 : 2) * PROCEDURES);
        assert_true(number % 4 || thread->costs.count == PROCEDURES);
    }
    assert_in_range(kept, ACTIVITY_MOST_COSTS / 2, ACTIVITY_MOST_COSTS);
    const struct procedure_cost *total = map_get(&activity.self, (uintptr_t)procedures, 0);
    assert_int_equal(total->self, now / PROCEDURES);
    activity_clear(&activity);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_threads_lose_their_costs_and_no_total_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
