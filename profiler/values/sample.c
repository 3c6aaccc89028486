/* Coins are not tossed one by one. The refusals before the next success are drawn at once, and the
 * occurrences of a value that a concise sample holds take their chance together, when it is next
 * thinned. Neither changes the distribution. */
#include "profiler/values/sample.h"

#include <math.h>
#include <string.h>

#include "sim/base/random.h"

static const double RISE = 1.1;
/* From this threshold on, a concise sample tosses first, and looks up only the winners. */
static const double TOSS_FIRST = 32;

/* Chance. */

/* Above 0 and below 1. */
static double draw_fraction(uint64_t *random)
{
    return ((double)(int64_t)(random_next(random) >> 12) + 0.5) * 0x1p-52;
}

/* The failures before a success, given the logarithm of the chance of one failure. */
static uint64_t draw_failures(uint64_t *random, double log_failure)
{
    double failures = log(draw_fraction(random)) / log_failure;
    return failures < 0x1p62 ? (uint64_t)failures : (uint64_t)1 << 62;
}

/* Box and Muller's. */
static double draw_normal(uint64_t *random)
{
    double radius = sqrt(-2 * log(draw_fraction(random)));
    return radius * cos(2 * M_PI * draw_fraction(random));
}

static uint64_t draw_successes(uint64_t *random, uint64_t trials, double chance)
{
    enum { FEW = 16, NEARLY_NORMAL = 64 };
    uint64_t rare = 0;
    double rare_chance = MIN(chance, 1 - chance), mean = (double)trials * rare_chance;
    if (rare_chance <= 0) {
        rare = 0;
    } else if (trials <= FEW) {
        for (uint64_t i = 0; i < trials; i++)
            rare += draw_fraction(random) < rare_chance;
    } else if (mean < NEARLY_NORMAL) {
        double log_failure = log1p(-rare_chance);
        for (uint64_t left = trials, gap; (gap = draw_failures(random, log_failure)) < left; rare++)
            left -= gap + 1;
    } else {
        double drawn = mean + sqrt(mean * (1 - rare_chance)) * draw_normal(random);
        rare = MIN((uint64_t)MAX(round(drawn), 0), trials);
    }
    return chance <= 1 - chance ? rare : trials - rare;
}

/* Thinning. */

double sample_threshold(unsigned rises)
{
    double threshold = 1;
    while (rises--)
        threshold *= RISE;
    return threshold;
}

static void toss_the_rest(struct sample *sample)
{
    ARRAY_EACH (entry, sample->entries) {
        if (sample->is_concise && entry->count > entry->tossed)
            entry->count =
                entry->tossed + draw_successes(&sample->random, entry->count - entry->tossed,
                                               1 / sample->threshold);
        entry->tossed = entry->count;
    }
}

/* What is left of a count, once the threshold has risen. */
static uint64_t thin(struct sample *sample, uint64_t count)
{
    if (sample->is_concise)
        return draw_successes(&sample->random, count, 1 / RISE);
    if (draw_fraction(&sample->random) < 1 / RISE)
        return count;
    if (--count == 0)
        return 0;
    uint64_t lost = draw_failures(&sample->random, sample->log_refusal);
    return count - MIN(count, lost);
}

static void rise(struct sample *sample)
{
    toss_the_rest(sample);
    sample->rises++;
    sample->threshold *= RISE;
    sample->log_refusal = log1p(-1 / sample->threshold);
    size_t kept = 0;
    ARRAY_EACH (entry, sample->entries) {
        entry->count = entry->tossed = thin(sample, entry->count);
        sample->entries.items[kept] = *entry;
        kept += entry->count != 0;
    }
    sample->entries.count = kept;
}

/* Finding a value. */

static inline size_t slot_of(struct sample_key multipliers, struct sample_key key)
{
    return (key.value * multipliers.value + key.context * multipliers.context) >>
           (64 - SAMPLE_SLOT_BITS);
}

static inline bool is_same(struct sample_key a, struct sample_key b)
{
    return ((a.value ^ b.value) | (a.context ^ b.context)) == 0;
}

/* A free slot leads to the first entry, which does no harm. Returns false if another has it. */
static bool take_slot(struct sample *sample, size_t index)
{
    size_t slot = slot_of(sample->multipliers, sample->entries.items[index].key);
    if (index &&
        (sample->slots[slot] || slot == slot_of(sample->multipliers, sample->entries.items[0].key)))
        return false;
    sample->slots[slot] = (uint8_t)index;
    return true;
}

static void index_entries(struct sample *sample)
{
    for (;;) {
        memset(sample->slots, 0, sizeof sample->slots);
        size_t done = 1;
        while (done < sample->entries.count && take_slot(sample, done))
            done++;
        if (done >= sample->entries.count)
            return;
        sample->multipliers.value = random_next(&sample->random);
        sample->multipliers.context = random_next(&sample->random);
    }
}

static struct sample_entry *find(const struct sample *sample, struct sample_key key)
{
    if (!sample->entries.count)
        return NULL;
    struct sample_entry *entry =
        &sample->entries.items[sample->slots[slot_of(sample->multipliers, key)]];
    return is_same(entry->key, key) ? entry : NULL;
}

/* Adding. */

struct sample sample_begin(bool is_concise, enum context_choice by, uint64_t seed)
{
    return (struct sample){.is_concise = is_concise, .by = by, .threshold = 1, .random = seed};
}

struct sample sample_copy(const struct sample *sample)
{
    struct sample copy = *sample;
    copy.entries.items =
        alloc_copy(sample->entries.items, sample->entries.count * sizeof(struct sample_entry));
    copy.entries.capacity = copy.entries.count;
    return copy;
}

void sample_clear(struct sample *sample)
{
    ARRAY_CLEAR(sample->entries);
}

static void push_entry(struct sample *sample, struct sample_key key)
{
    enum { FIRST_ROOM = 2 }; /* most samples never hold more */
    if (sample->entries.count == sample->entries.capacity) {
        sample->entries.capacity =
            sample->entries.count < FIRST_ROOM ? FIRST_ROOM : SAMPLE_MOST + 1;
        sample->entries.items = alloc_resize(sample->entries.items, sample->entries.capacity,
                                             sizeof(struct sample_entry));
    }
    sample->entries.items[sample->entries.count++] = (struct sample_entry){key, 1, 1};
}

/* This occurrence has won its toss. */
static void admit(struct sample *sample, struct sample_key key)
{
    struct sample_entry *held = find(sample, key);
    if (held) {
        held->count++;
        held->tossed++;
    } else {
        push_entry(sample, key);
        bool overflows = sample->entries.count > SAMPLE_MOST;
        while (sample->entries.count > SAMPLE_MOST)
            rise(sample);
        if (overflows || !take_slot(sample, sample->entries.count - 1))
            index_entries(sample);
    }
    sample->refusals = sample->rises ? draw_failures(&sample->random, sample->log_refusal) : 0;
}

static bool tosses_first(const struct sample *sample)
{
    return sample->is_concise && sample->threshold >= TOSS_FIRST;
}

bool sample_add_quickly(struct sample *sample, const struct batch_of_values *batch)
{
    struct sample_key first = occurrence_key(&batch->first, sample->by);
    struct sample_key varying = occurrence_key(&batch->varying, sample->by);
    if (batch->count < BATCH_MOST)
        return false;
    unsigned counts[SAMPLE_MOST], others = BATCH_MOST;
    size_t looked = 0;
    for (; looked < sample->entries.count && others; looked++) {
        struct sample_key key = sample->entries.items[looked].key;
        counts[looked] =
            batch_may_hold(first, varying, key) ? batch_count(batch, sample->by, key) : 0;
        others -= counts[looked];
    }
    if (others > sample->refusals)
        return false;
    sample->refusals -= others;
    for (size_t i = 0; i < looked && others < BATCH_MOST; i++)
        sample->entries.items[i].count += counts[i];
    return true;
}

void sample_add(struct sample *sample, const struct batch_of_values *batch)
{
    struct sample_key varying = occurrence_key(&batch->varying, sample->by);
    if (!varying.value && !varying.context) {
        sample_add_repeated(sample, occurrence_key(&batch->first, sample->by), batch->count);
        return;
    }
    if (!tosses_first(sample) && sample_add_quickly(sample, batch))
        return;
    for (size_t i = 0; i < batch->count; i++) {
        if (tosses_first(sample)) {
            uint64_t refused = MIN(sample->refusals, batch->count - i);
            sample->refusals -= refused;
            i += refused;
            if (i < batch->count)
                admit(sample, batch_key(batch, sample->by, i));
            continue;
        }
        struct sample_key key = batch_key(batch, sample->by, i);
        struct sample_entry *held = find(sample, key);
        if (held)
            held->count++;
        else if (sample->refusals)
            sample->refusals--;
        else
            admit(sample, key);
    }
}

void sample_add_repeated(struct sample *sample, struct sample_key key, uint64_t times)
{
    struct sample_entry *held;
    while (!(held = find(sample, key)) && sample->refusals < times) {
        times -= sample->refusals + 1;
        admit(sample, key);
    }
    if (held)
        held->count += times;
    else
        sample->refusals -= times;
}

void sample_take_over(struct sample *sample, const struct sample *counting, uint64_t context)
{
    assert(!counting->is_concise && !(sample->is_concise && counting->rises));
    struct sample copy = sample_copy(counting);
    copy.is_concise = sample->is_concise;
    copy.by = sample->by;
    copy.random = sample->random;
    copy.multipliers.context = 0; /* so the slots still hold */
    ARRAY_EACH (entry, copy.entries)
        entry->key.context = context;
    *sample = copy;
}

/* Finished samples. */

static int most_frequent_first(const void *left, const void *right)
{
    const struct sample_entry *a = left, *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->key.value != b->key.value ? COMPARE(a->key.value, b->key.value)
                                        : COMPARE(a->key.context, b->key.context);
}

void sample_finish(struct sample *sample)
{
    toss_the_rest(sample);
    ARRAY_SORT(sample->entries, most_frequent_first);
}

void sample_restore(struct sample *sample, unsigned rises)
{
    sample->rises = rises;
    sample->threshold = sample_threshold(rises);
}

void sample_merge(struct sample *sum, struct sample *other)
{
    while (sum->rises != other->rises)
        rise(sum->rises < other->rises ? sum : other);
    ARRAY_EACH (entry, other->entries) {
        size_t i = 0;
        while (i < sum->entries.count && !is_same(sum->entries.items[i].key, entry->key))
            i++;
        if (i == sum->entries.count)
            ARRAY_PUSH(sum->entries, (struct sample_entry){.key = entry->key});
        sum->entries.items[i].tossed = sum->entries.items[i].count += entry->count;
    }
    while (sum->entries.count > SAMPLE_MOST && sum->rises < SAMPLE_MOST_RISES)
        rise(sum);
    sample_finish(sum);
    sum->entries.count = MIN(sum->entries.count, SAMPLE_MOST);
}
