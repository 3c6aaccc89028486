/* From a tally to a profile: what a run cannot easily be made to show. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "profiler/profile/flow.h"
#include "profiler/tally.h"

enum { BASE = 0x1000, ADDIU = 0x25080001, ORI = 0x35080001, BNEZ_SELF = 0x1500ffff };

static struct image *image_called(const char *path)
{
    return image_create_anonymous(isa_find("mips32el"), path);
}

static struct place at(struct image *image, unsigned index)
{
    return (struct place){image, BASE + index * INSN_BYTES};
}

static struct profile *finish(struct tally *tally)
{
    struct profile *profile = profile_create_from_tally(tally, &(struct events){0}, "test");
    tally_destroy(tally);
    return profile;
}

static void rewritten_code_keeps_each_word_and_makes_one_block(void **state)
{
    (void)state;
    struct image *image = image_called("code");
    struct tally *tally = tally_create();
    tally_add_insn(tally, at(image, 0), ORI, 3);
    tally_add_insn(tally, at(image, 0), ADDIU, 4);
    tally_add_insn(tally, at(image, 1), ADDIU, 7);
    struct profile *profile = finish(tally);

    assert_int_equal(profile->insns.count, 3);
    assert_int_equal(profile->insns.items[0].word, ADDIU);
    assert_int_equal(profile->insns.items[0].count, 4);
    assert_int_equal(profile_insn_count(profile, at(image, 0)), 7);
    struct flow *flow = flow_create(profile);
    assert_int_equal(flow->blocks.count, 1);
    assert_int_equal(flow->blocks.items[0].length, 2);
    assert_int_equal(flow->blocks.items[0].count, 7);
    flow_destroy(flow);
    profile_destroy(profile);
    image_destroy(image);
}

static void a_count_taken_back_leaves_no_mark(void **state)
{
    (void)state;
    struct image *image = image_called("code");
    struct tally *tally = tally_create();
    tally_add_insn(tally, at(image, 0), ORI, -(uint64_t)2);
    tally_add_insn(tally, at(image, 0), ORI, 2);
    struct profile *profile = finish(tally);
    assert_int_equal(profile->images.count + profile->procedures.count + profile->insns.count, 0);
    profile_destroy(profile);
    image_destroy(image);
}

static void tallies_add_up_past_32_bits(void **state)
{
    (void)state;
    const uint64_t big = 3ULL << 32;
    struct image *a = image_called("a"), *b = image_called("b");
    const struct procedure *in_a = image_procedure_at(a, 0), *in_b = image_procedure_at(b, 0);
    struct tally *sum = tally_create();
    tally_add_insn(sum, at(b, 1), ORI, 1);
    for (int twice = 0; twice < 2; twice++) {
        tally_add_insn(sum, at(a, 0), ORI, big);
        tally_add_edge(sum, at(a, 0), at(b, 1), true, big);
        tally_add_procedure(sum, in_b, 1, big);
        tally_add_arc(sum, in_a, in_b, 0, big);
    }
    struct profile *profile = finish(sum);

    assert_int_equal(profile->procedures.items[0].self, 2 * big);
    assert_int_equal(profile->procedures.items[1].self, 1);
    assert_int_equal(profile->procedures.items[1].calls, 2);
    assert_int_equal(profile->procedures.items[1].inclusive, 2 * big);
    assert_int_equal(profile->arcs.count, 1);
    assert_string_equal(profile->arcs.items[0].callee->name, "b");
    assert_int_equal(profile->arcs.items[0].inclusive, 2 * big);
    assert_int_equal(profile_edge_count(profile, at(a, 0), true), 2 * big);
    profile_destroy(profile);
    image_destroy(a);
    image_destroy(b);
}

static void weights_match_images_by_name(void **state)
{
    (void)state;
    struct image *old = image_called("/old/prog"), *new = image_called("/new/prog");
    struct image *other = image_called("/old/other");
    struct tally *tally = tally_create();
    tally_add_insn(tally, at(old, 1), BNEZ_SELF, 10);
    tally_add_edge(tally, at(old, 1), at(old, 1), true, 9);
    tally_add_edge(tally, at(old, 1), at(old, 3), false, 1);
    struct profile *profile = finish(tally);
    image_destroy(old);

    assert_int_equal(profile_insn_count(profile, at(new, 1)), 10);
    assert_int_equal(profile_edge_count(profile, at(new, 1), true), 9);
    assert_int_equal(profile_edge_count(profile, at(new, 1), false), 1);
    for (unsigned index = 0; index <= 2; index += 2) {
        assert_int_equal(profile_insn_count(profile, at(new, index)), 0);
        assert_int_equal(profile_edge_count(profile, at(new, index), true), 0);
    }
    assert_int_equal(profile_insn_count(profile, at(other, 1)), 0);
    assert_int_equal(profile_edge_count(profile, at(other, 1), true), 0);
    profile_destroy(profile);
    image_destroy(new);
    image_destroy(other);
}

static void clones_match_their_function(void **state)
{
    (void)state;
    assert_true(symbol_name_matches("f", "f"));
    assert_true(symbol_name_matches("f.cold", "f"));
    assert_true(symbol_name_matches("f.constprop.0.isra.1", "f"));
    assert_false(symbol_name_matches("f.partner", "f"));
    assert_false(symbol_name_matches("fg", "f"));
    assert_false(symbol_name_matches("f", "f.cold"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewritten_code_keeps_each_word_and_makes_one_block),
        cmocka_unit_test(a_count_taken_back_leaves_no_mark),
        cmocka_unit_test(tallies_add_up_past_32_bits),
        cmocka_unit_test(weights_match_images_by_name),
        cmocka_unit_test(clones_match_their_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
