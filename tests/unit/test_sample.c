/* The samplers' estimates, on skewed and uniform streams. Expected values come from the streams'
 * own counts, and tolerances are some five standard errors of a mean over many seeds. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profiler/values/site.h"
#include "sim/base/random.h"
#include "sim/taps.h"

enum { SEEDS = 400, LENGTH = 5000, HOT = 7, WARM = 8, RARE = 1000, UNIFORM_VALUES = 40 };

typedef struct occurrence (*stream)(uint64_t index);

/* 60% and 20%, and then values that come once. The context is 1 in three quarters of each. */
static struct occurrence skewed(uint64_t i)
{
    uint64_t value = i % 5 < 3 ? HOT : i % 5 == 3 ? WARM : RARE + (i << 32);
    return (struct occurrence){value, {i % 4 ? 1 : 2, 3}};
}

static struct occurrence uniform(uint64_t i)
{
    return (struct occurrence){i * 7 % UNIFORM_VALUES, {1, 1}};
}

/* A value that is hot only at the end. */
static struct occurrence late(uint64_t i)
{
    return (struct occurrence){i < LENGTH / 2 ? RARE + i : HOT, {1, 1}};
}

static struct occurrence sixteen(uint64_t i)
{
    uint64_t value = i < LENGTH / 2 ? 0 : i % SAMPLE_MOST;
    return (struct occurrence){value << 29, {1, i < LENGTH / 4 ? 1 : 1 + (value == 0)}};
}

static void take(stream next, uint64_t seed, struct sample samples[VALUE_VIEWS])
{
    struct value_site site = {.seed = seed};
    struct occurrence occurrences[BATCH_MOST];
    size_t count = 0;
    struct batch_of_values batch;
    for (uint64_t i = 0; i < LENGTH; i++) {
        if (count == BATCH_MOST) {
            batch_fill(&batch, occurrences, count, UINT64_MAX);
            value_site_add(&site, &batch);
            count = 0;
        }
        occurrences[count++] = next(i);
    }
    batch_fill(&batch, occurrences, count, UINT64_MAX);
    assert_int_equal(value_site_take(&site, &batch, samples), LENGTH);
    value_site_clear(&site);
}

static void clear(struct sample samples[VALUE_VIEWS])
{
    for (int view = 0; view < VALUE_VIEWS; view++)
        sample_clear(&samples[view]);
}

static uint64_t count_of(const struct sample *sample, struct sample_key key)
{
    ARRAY_EACH (entry, sample->entries)
        if (entry->key.value == key.value && entry->key.context == key.context)
            return entry->count;
    return 0;
}

static uint64_t true_count(stream next, enum context_choice by, struct sample_key key)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < LENGTH; i++) {
        struct occurrence occurrence = next(i);
        struct sample_key found = occurrence_key(&occurrence, by);
        count += found.value == key.value && found.context == key.context;
    }
    return count;
}

/* The papers' estimates of how often a value came. */
static double estimate(const struct sample *sample, struct sample_key key)
{
    double count = (double)count_of(sample, key), threshold = sample_threshold(sample->rises);
    return sample->is_concise ? count * threshold : count + (count ? threshold - 1 : 0);
}

struct mean {
    double count, sum, squares;
};

static void add(struct mean *mean, double value)
{
    *mean = (struct mean){mean->count + 1, mean->sum + value, mean->squares + value * value};
}

static void assert_mean(const struct mean *mean, double truth)
{
    double found = mean->sum / mean->count;
    double error = sqrt(fmax(mean->squares / mean->count - found * found, 0) / mean->count);
    if (fabs(found - truth) > 5 * error + 1e-6 || error > truth / 10)
        fail_msg("the mean is %g +- %g, and should be %g", found, error, truth);
}

static void sixteen_values_are_counted_exactly(void **state)
{
    (void)state;
    struct sample samples[VALUE_VIEWS];
    take(sixteen, 0, samples);
    for (int view = 0; view <= VIEW_BY_RA; view++) {
        assert_int_equal(samples[view].rises, 0);
        assert_int_equal(samples[view].entries.count, SAMPLE_MOST);
        ARRAY_EACH (entry, samples[view].entries)
            assert_int_equal(entry->count, true_count(sixteen, samples[view].by, entry->key));
    }
    assert_true(samples[VIEW_BY_STACK].rises > 0); /* one value has two contexts there */
    clear(samples);
}

static void samples_are_bounded_sorted_and_never_above_the_truth(void **state)
{
    (void)state;
    const stream streams[] = {skewed, uniform, late};
    for (uint64_t seed = 0; seed < 4 * COUNT_OF(streams); seed++) {
        stream next = streams[seed % COUNT_OF(streams)];
        struct sample samples[VALUE_VIEWS];
        take(next, seed, samples);
        for (const struct sample *sample = samples; sample < samples + VALUE_VIEWS; sample++) {
            assert_in_range(sample->entries.count, 1, SAMPLE_MOST);
            uint64_t most = LENGTH;
            ARRAY_EACH (entry, sample->entries) {
                assert_in_range(entry->count, 1,
                                MIN(most, true_count(next, sample->by, entry->key)));
                most = entry->count;
            }
        }
        clear(samples);
    }
}

static void check_unbiased(stream next, uint64_t value)
{
    struct mean means[VALUE_VIEWS] = {0};
    struct occurrence wanted = {value, {1, next(0).contexts[1]}};
    double truths[VALUE_VIEWS];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sample samples[VALUE_VIEWS];
        take(next, seed, samples);
        for (int view = 0; view < VALUE_VIEWS; view++) {
            struct sample_key key = occurrence_key(&wanted, samples[view].by);
            add(&means[view], estimate(&samples[view], key));
            if (!seed)
                truths[view] = (double)true_count(next, samples[view].by, key);
        }
        clear(samples);
    }
    for (int view = 0; view < VALUE_VIEWS; view++)
        assert_mean(&means[view], truths[view]);
}

static void estimates_are_unbiased_on_a_skewed_stream(void **state)
{
    (void)state;
    check_unbiased(skewed, HOT);
    check_unbiased(skewed, WARM);
}

static void estimates_are_unbiased_on_a_uniform_stream(void **state)
{
    (void)state;
    check_unbiased(uniform, 0);
    check_unbiased(uniform, UNIFORM_VALUES - 1);
}

static void estimates_are_unbiased_for_a_value_that_comes_late(void **state)
{
    (void)state;
    check_unbiased(late, HOT);
}

static void merged_samples_are_unbiased(void **state)
{
    (void)state;
    const struct sample_key key = {HOT, 0};
    struct mean means[VIEW_CONCISE + 1] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sample first[VALUE_VIEWS], second[VALUE_VIEWS];
        take(skewed, seed, first);
        take(late, SEEDS + seed, second);
        for (int view = 0; view <= VIEW_CONCISE; view++) {
            sample_merge(&first[view], &second[view]);
            assert_true(first[view].entries.count <= SAMPLE_MOST);
            add(&means[view], view ? estimate(&first[view], key) : (double)count_of(first, key));
        }
        assert_true(count_of(first, key) <= LENGTH * 11 / 10);
        clear(first);
        clear(second);
    }
    assert_mean(&means[VIEW_CONCISE], LENGTH * 1.1);
    assert_true(means[VIEW_COUNTING].sum / SEEDS > LENGTH);
}

/* Of a period of 10: the first runs, and those of a loop whose length is the period. */
static void every_run_is_equally_likely_to_be_sampled(void **state)
{
    (void)state;
    enum { PERIOD = 10, RUNS = 4 * PERIOD, TRIES = 20000 };
    struct mean means[RUNS] = {0};
    for (uint64_t seed = 0; seed < TRIES; seed++) {
        struct tap_log log = {0};
        tap_log_sample(&log, PERIOD, random_split(seed, 0));
        for (int run = 0; run < RUNS; run++) {
            add(&means[run], log.countdown == 0);
            if (log.countdown-- == 0)
                tap_log_choose_next(&log);
        }
    }
    for (int run = 0; run < RUNS; run++)
        assert_mean(&means[run], 1.0 / PERIOD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_values_are_counted_exactly),
        cmocka_unit_test(samples_are_bounded_sorted_and_never_above_the_truth),
        cmocka_unit_test(estimates_are_unbiased_on_a_skewed_stream),
        cmocka_unit_test(estimates_are_unbiased_on_a_uniform_stream),
        cmocka_unit_test(estimates_are_unbiased_for_a_value_that_comes_late),
        cmocka_unit_test(merged_samples_are_unbiased),
        cmocka_unit_test(every_run_is_equally_likely_to_be_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
