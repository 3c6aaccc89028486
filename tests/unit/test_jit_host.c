/* On a host that cannot run translated code, interp takes the jit's place. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "sim/machine.h"

/* What __builtin_cpu_supports reads, in the runtimes of both gcc and clang. */
extern struct cpu_model {
    unsigned vendor, type, subtype, features;
} __cpu_model;

static void count_notice(void *context, const char *message)
{
    assert_non_null(strstr(message, "x86-64"));
    assert_non_null(strstr(message, "interp"));
    ++*(int *)context;
}

static void assert_default_engine(const char *expected, int expected_notices)
{
    int notices = 0;
    struct error error;
    struct machine_options options = {.notice = count_notice, .context = &notices};
    struct machine *machine = machine_create(isa_find("mips64el"), &options, &error);
    assert_non_null(machine);
    assert_string_equal(machine_engine_name(machine), expected);
    assert_int_equal(notices, expected_notices);
    machine_destroy(machine);
}

static void an_unable_host_gets_interp_and_one_notice(void **state)
{
    (void)state;
    assert_default_engine("jit", 0);
    __cpu_model.features = 0;
    assert_default_engine("interp", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_unable_host_gets_interp_and_one_notice)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
