/* The part of a profile that says what values its instructions gave. */
#pragma once

#include "isa/operands.h"
#include "profiler/profile.h"
#include "profiler/values/sample.h"

/* The samples that an instruction has; see sample.h. Files hold them in this order. */
enum value_view {
    VIEW_COUNTING,
    VIEW_CONCISE,
    /* Counting samples of a value and its context together. */
    VIEW_BY_RA,    /* the return address register */
    VIEW_BY_STACK, /* the return address on top of the stack; see docs/values.md */
    VALUE_VIEWS
};

struct profile_value {
    uint64_t value, count;
    struct profile_place context; /* the image is NULL for none, or for no address of code */
};

struct profile_sample {
    unsigned rises; /* sample_threshold gives its threshold; the counts are exact if this is 0 */
    ARRAY(struct profile_value) values; /* at most SAMPLE_MOST, most frequent first */
};

/* Of an instruction's result, or of what a store stored. */
struct profile_values {
    const struct profile_insn *insn;
    uint64_t total; /* the executions that were seen, which is not 0 */
    struct profile_sample samples[VALUE_VIEWS];
};

/* NULL if the instruction has none. */
const struct profile_values *values_of_insn(const struct profile *profile,
                                            const struct profile_insn *insn);
/* The name of the register that they went to, or that a store took them from. */
const char *values_register_name(const struct profile_values *values);
/* What the counts of one of the samples are shares of. It is at least their sum. */
uint64_t values_whole(const struct profile_values *values, enum value_view view);

/* Where the value that is profiled for an instruction lies. */
static inline struct value_place values_place(const struct insn_operands *operands)
{
    return operands->stored.reg != UOP_NONE ? operands->stored : operands->result;
}

/* For those who make the part. */

/* A sample's context is an image's number plus 1, above an address; or 0 for none. */
enum { CONTEXT_ADDRESS_BITS = 48 };
/* Takes a finished sample, whose contexts have the profile's own numbers of images. */
struct profile_sample values_keep_sample(const struct profile *profile,
                                         const struct sample *sample);
uint64_t values_context_of(const struct profile *profile, struct profile_place place);
int values_compare(const void *left, const void *right);
