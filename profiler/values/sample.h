/* Bounded samples of a stream of values, after Gibbons and Matias, "New sampling-based summary
 * statistics for improving approximate query answers" (1998), as DCPI uses them.
 *
 * A sample holds at most SAMPLE_MOST values, and a threshold that starts at 1. A value that it
 * lacks is admitted with probability 1 / threshold. When one too many has been, the threshold rises
 * by a tenth and the sample is thinned, until it fits.
 *
 * A *counting* sample counts every occurrence of a value that it holds, so a count is a true lower
 * bound. In a *concise* sample every occurrence takes that chance, so it is a uniform sample of the
 * stream. Both are exact while the threshold is 1. */
#pragma once

#include "profiler/values/batch.h"
#include "sim/base/alloc.h"

enum {
    SAMPLE_MOST = 16,
    SAMPLE_MOST_RISES = 500, /* the threshold is then beyond any count */
    SAMPLE_SLOT_BITS = 7,
};

struct sample_entry {
    struct sample_key key;
    uint64_t count;
    uint64_t tossed; /* of a concise sample's `count`, those that have taken their chance */
};

struct sample {
    bool is_concise;
    enum context_choice by;
    unsigned rises;
    ARRAY(struct sample_entry) entries;

    /* The rest is sample.c's own. */
    uint64_t random;
    double threshold, log_refusal; /* the latter is log(1 - 1 / threshold) */
    uint64_t refusals;             /* before the next chance succeeds */
    struct sample_key multipliers; /* of a hash under which no entries collide */
    uint8_t slots[1 << SAMPLE_SLOT_BITS];
};

struct sample sample_begin(bool is_concise, enum context_choice by, uint64_t seed);
struct sample sample_copy(const struct sample *sample);
void sample_clear(struct sample *sample);

void sample_add(struct sample *sample, const struct batch_of_values *batch);
/* The same, unless that might admit a value: then it does nothing, and returns false. */
bool sample_add_quickly(struct sample *sample, const struct batch_of_values *batch);
void sample_add_repeated(struct sample *sample, struct sample_key key, uint64_t times);
/* A sample that has just begun gets the stream of a counting one, all in one context. If it is
 * concise, that must be exact. */
void sample_take_over(struct sample *sample, const struct sample *counting, uint64_t context);

/* Makes the counts final and sorts the entries, highest count first. Nothing more can be added. */
void sample_finish(struct sample *sample);
/* Makes `sum` a sample of both streams. Both have been finished, or made by sample_restore. */
void sample_merge(struct sample *sum, struct sample *other);
/* For a sample that has just begun, and whose entries are then pushed. */
void sample_restore(struct sample *sample, unsigned rises);

double sample_threshold(unsigned rises);
