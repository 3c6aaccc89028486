/* Expressions, against the compiler that builds this test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "shell/repl/expression.h"
#include "sim/base/alloc.h"
#include "sim/base/bytes.h"
#include "tests/unit/edge_values.h"

/* The cases leave out parentheses and mix signs on purpose. */
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"

enum { WORD_BYTES = 4, N_ADDRESS = 8, MEMORY_BYTES = 16 };

/* A tiny guest, with one int called "n". */
struct guest {
    struct expression_scope scope;
    uint8_t memory[MEMORY_BYTES];
    struct error error;
    const char *mistake;
};

static bool find(struct expression_scope *scope, const char *name, struct value *value,
                 struct error *error)
{
    (void)scope;
    *value = (struct value){type_basic(TYPE_SIGNED, SIZE_INT), .home = HOME_MEMORY,
                            .where = N_ADDRESS, .unread = true};
    return strcmp(name, "n") == 0 || error_set(error, "no symbol");
}

static uint8_t *bytes_of(struct expression_scope *scope, const struct value *value)
{
    struct guest *guest = CONTAINER_OF(scope, struct guest, scope);
    bool inside =
        value->where < MEMORY_BYTES && value->where + type_size(value->type) <= MEMORY_BYTES;
    return inside ? guest->memory + value->where : NULL;
}

static bool load(struct expression_scope *scope, struct value *value, struct error *error)
{
    if (!bytes_of(scope, value))
        return error_set(error, "unmapped");
    value->bits = bytes_load(bytes_of(scope, value), type_size(value->type), false);
    return true;
}

static bool store(struct expression_scope *scope, struct value *value, struct error *error)
{
    if (!bytes_of(scope, value))
        return error_set(error, "unmapped");
    bytes_store(bytes_of(scope, value), type_size(value->type), false, value->bits);
    return true;
}

static struct guest new_guest(void)
{
    return (struct guest){.scope = {WORD_BYTES, find, load, .store = store}};
}

static bool try(struct guest *guest, const char *text, enum expression_mode mode,
                struct value *value)
{
    return expression_evaluate(&guest->scope, text, mode, value, &guest->mistake, &guest->error);
}

static struct value evaluate(struct guest *guest, const char *text)
{
    struct value value;
    if (!try(guest, text, EXPRESSION_EVALUATE, &value))
        fail_msg("%s: %s", text, guest->error.message);
    return value;
}

static void check(const char *text, double expected, size_t size)
{
    struct guest guest = new_guest();
    struct value value = evaluate(&guest, text);
    if (value_real(value) != expected || type_size(value.type) != size)
        fail_msg("%s is %g of size %u", text, value_real(value), type_size(value.type));
}

#define AS_IN_C(expression)                                \
    do {                                                   \
        __typeof__(expression) result = (expression);      \
        check(#expression, (double)result, sizeof result); \
    } while (0)

static void precedence_and_grouping_are_those_of_c(void **state)
{
    (void)state;
    AS_IN_C(1 + 2 * 3 - 8 / 4 % 3);
    AS_IN_C(100 - 10 - 1);
    AS_IN_C(1 << 2 + 3);
    AS_IN_C(64 >> 1 >> 2);
    AS_IN_C(1 << 4 > 15);
    AS_IN_C(2 == 1 < 3);
    AS_IN_C(6 & 2 == 2);
    AS_IN_C(1 | 6 ^ 3 & 5);
    AS_IN_C(1 || 0 && 0);
    AS_IN_C(0 && 1 | 2);
    AS_IN_C(1 ? 2 : 0 ? 3 : 4);
    AS_IN_C(!-~-1);
}

static void conversions_are_those_of_c(void **state)
{
    (void)state;
    AS_IN_C(-1 < 1U);
    AS_IN_C(-1LL < 1U);
    AS_IN_C(0xffffffff + 1);
    AS_IN_C(4294967295 + 1);
    AS_IN_C(-7 / 2 + -7 % 2);
    AS_IN_C(-8 >> 1);
    AS_IN_C(0x80000000 >> 4LL);
    AS_IN_C((unsigned char)300 + (short)0x18000);
    AS_IN_C((unsigned long long)-1 / 2);
    AS_IN_C(1 ? -1 : 0U);
    AS_IN_C(1 / 2.0 + .25 + 1e-1);
    AS_IN_C(0.1F * 3);
    AS_IN_C((int)-2.9);
    AS_IN_C(017 + 0b101 + 'a' + '\n' + '\x7f' + '\0');
}

static void counts_are_long_long(void **state)
{
    (void)state;
    static const char *const million[] = {"1,000,000", "1_000_000", "1e6", "1M", "0.001G"};
    for (size_t i = 0; i < COUNT_OF(million); i++)
        check(million[i], 1e6, SIZE_LONG_LONG);
    check("5 * 1G", 5e9, SIZE_LONG_LONG);
    check("0x1e+1", 0x1e + 1, SIZE_INT);
}

static void the_least_number_divides_by_minus_one(void **state)
{
    (void)state;
    check("(long long)0x8000000000000000 / -1", (double)INT64_MIN, SIZE_LONG_LONG);
    check("(long long)0x8000000000000000 % -1", 0, SIZE_LONG_LONG);
}

static void pointers_scale_and_assignments_store(void **state)
{
    (void)state;
    struct guest guest = new_guest();
    evaluate(&guest, "n = 0x01020304");
    evaluate(&guest, "((char *)&n)[1] += 2");
    assert_int_equal(evaluate(&guest, "n").bits, 0x01020504);
    assert_int_equal(evaluate(&guest, "*((short *)&n + 1)").bits, 0x0102);
    assert_int_equal(evaluate(&guest, "&n - (int *)0").bits, N_ADDRESS / sizeof(int));
    assert_int_equal(evaluate(&guest, "*8 <<= 4").bits, 0x10205040);
}

static void skipped_operands_have_no_effect(void **state)
{
    (void)state;
    struct guest guest = new_guest();
    assert_int_equal(evaluate(&guest, "0 && *100 / 0").bits, 0);
    assert_int_equal(evaluate(&guest, "2 || (n = 1)").bits, 1);
    assert_int_equal(evaluate(&guest, "n ? 1 / n : 9").bits, 9);
    assert_false(try(&guest, "(n = 1) +", EXPRESSION_EVALUATE, &(struct value){0}));
    assert_int_equal(evaluate(&guest, "n").bits, 0);
}

static void errors_point_at_their_cause(void **state)
{
    (void)state;
    static const struct {
        const char *text, *blamed, *message;
        enum expression_mode mode;
    } cases[] = {
        {"1 + m", "m", "no symbol", EXPRESSION_EVALUATE},
        {"1 / (2 - 2)", "/ (2 - 2)", "division by zero", EXPRESSION_EVALUATE},
        {"2 * *100", "*100", "unmapped", EXPRESSION_EVALUATE},
        {"(1 + 2", "", "expected ')'", EXPRESSION_EVALUATE},
        {"1 2", "2", "expected an operator", EXPRESSION_EVALUATE},
        {"1 + 08", "08", "octal", EXPRESSION_EVALUATE},
        {"1 << 32", "<< 32", "0 to 31", EXPRESSION_EVALUATE},
        {"1.5 % 2", "% 2", "integers", EXPRESSION_EVALUATE},
        {"3 = 4", "3 = 4", "assigned", EXPRESSION_EVALUATE},
        {"n == 4", "", "expected '='", EXPRESSION_ASSIGN},
        {"n = 4", "= 4", "'=='", EXPRESSION_CHECK},
        {"m + $x", "$x", "no symbol", EXPRESSION_CHECK_SYNTAX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct guest guest = new_guest();
        assert_false(try(&guest, cases[i].text, cases[i].mode, &(struct value){0}));
        assert_string_equal(guest.mistake, cases[i].blamed);
        assert_non_null(strstr(guest.error.message, cases[i].message));
    }
}

static void nesting_is_bounded(void **state)
{
    (void)state;
    static const char *const openings[] = {"(", "-", "&", "n=", "1?", "0?1:", "(int)", "(&n)["};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        struct buffer text = {0};
        for (int level = 0; level < 100000; level++)
            buffer_put(&text, openings[i], strlen(openings[i]));
        buffer_put(&text, "", 1);
        struct guest guest = new_guest();
        assert_false(try(&guest, (char *)text.data, EXPRESSION_EVALUATE, &(struct value){0}));
        assert_non_null(strstr(guest.error.message, "nests at most"));
        buffer_clear(&text);
    }
}

static void any_text_gives_a_value_or_a_place_in_it(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "n", "0", "9", "0x", "1e", ".", ",", "'", "\\", "(", ")", "[", "]",     "?",        ":",
        "*", "&", "-", "/",  "<",  ">", "=", "|", "$",  "u", "L", " ", "(char", "(double)", "\xff",
    };
    struct dice dice = {{1, 2, 3}};
    unsigned values = 0;
    for (int round = 0; round < 100000; round++) {
        struct buffer text = {0};
        for (uint32_t left = dice_below(&dice, 9); left; left--) {
            const char *piece = pieces[dice_below(&dice, COUNT_OF(pieces))];
            buffer_put(&text, piece, strlen(piece));
        }
        buffer_put(&text, "", 1);
        struct guest guest = new_guest();
        if (try(&guest, (char *)text.data, EXPRESSION_EVALUATE, &(struct value){0}))
            values++;
        else
            assert_in_range(guest.mistake - (char *)text.data, 0, text.size - 1);
        buffer_clear(&text);
    }
    assert_true(values > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precedence_and_grouping_are_those_of_c),
        cmocka_unit_test(conversions_are_those_of_c),
        cmocka_unit_test(counts_are_long_long),
        cmocka_unit_test(the_least_number_divides_by_minus_one),
        cmocka_unit_test(pointers_scale_and_assignments_store),
        cmocka_unit_test(skipped_operands_have_no_effect),
        cmocka_unit_test(errors_point_at_their_cause),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(any_text_gives_a_value_or_a_place_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
