/* What is to be modelled: caches, TLBs and branch predictors, which are all called units. */
#pragma once

#include <stdint.h>

#include "sim/base/alloc.h"

/* A second level comes after the first levels that feed it. */
enum unit_role { UNIT_L1I, UNIT_L1D, UNIT_L2, UNIT_ITLB, UNIT_DTLB, UNIT_PREDICTOR, UNIT_ROLES };

enum replacement { REPLACE_LRU, REPLACE_FIFO, REPLACE_RANDOM, REPLACEMENTS };
enum prediction { PREDICT_BIMODAL, PREDICT_GSHARE, PREDICTIONS };

enum { UNIT_MAX_ENTRIES = 1 << 24, UNIT_MAX_LINE_BYTES = 1 << 30 };

/* A TLB is a cache whose lines are pages. What does not apply is 0. */
struct unit_spec {
    enum unit_role role;
    unsigned entries; /* lines, pages or counters */
    unsigned ways;    /* divides `entries` into a power of two of sets */
    unsigned line_bits;
    enum replacement replacement;
    enum prediction prediction;
    unsigned history_bits;
};

struct model_spec {
    /* Configuration N has the Nth unit of each role, or the last where there are fewer. */
    ARRAY(struct unit_spec) units[UNIT_ROLES];
    uint64_t seed;
    bool kinds, curves; /* what to find out besides the number of misses */
    bool places;
};

/* The names that options and reports use. */
const char *spec_role_name(enum unit_role role);
const char *spec_replacement_name(enum replacement replacement);
const char *spec_prediction_name(enum prediction prediction);

static inline bool spec_is_tlb(const struct unit_spec *spec)
{
    return spec->role == UNIT_ITLB || spec->role == UNIT_DTLB;
}

/* As it would be typed in full: "32K:8:64:lru". The caller frees these two. */
char *spec_describe(const struct unit_spec *spec);
char *spec_describe_size(uint64_t bytes);

size_t spec_configuration_count(const struct model_spec *spec);
/* NULL if the model has none in that role. */
const struct unit_spec *spec_unit(const struct model_spec *spec, size_t configuration,
                                  enum unit_role role);
/* Fails if the levels of a configuration do not fit together. */
bool spec_check(const struct model_spec *spec, struct error *error);
void spec_clear(struct model_spec *spec);
