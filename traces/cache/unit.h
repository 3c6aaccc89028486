/* A cache, TLB or predictor at work. Each processor has a copy of its own, but for the second
 * level, which they share. The counts are those of all copies together. */
#pragma once

#include "sim/base/map.h"
#include "sim/threads.h"
#include "traces/cache/references.h"
#include "traces/cache/reuse.h"
#include "traces/cache/spec.h"

/* Hill's three: the line's first use; a miss that a fully associative LRU cache of the same size
 * has too; and any other. */
enum miss_kind { MISS_COMPULSORY, MISS_CAPACITY, MISS_CONFLICT, MISS_KINDS };

struct unit_counts {
    uint64_t accesses, misses;
    uint64_t kinds[MISS_KINDS];
    uint64_t levels[REUSE_LEVELS]; /* of reuse; level 0 is not complete */
    struct map places;             /* misses, by the keys of unit_place */
};

struct unit {
    struct unit_spec spec;
    char *name, *shape; /* as in a profile */
    const struct model_spec *model;
    struct unit *feeders[UNIT_L2]; /* of a second level, by role; one may be NULL */
    bool locates;                  /* it must fill `missed` */
    struct unit_counts counts;

    struct reuse_limits limits; /* none if it needs no reuse distances */
    struct copy *copies[MACHINE_MAX_PROCESSORS];
    references references;
    misses missed; /* in the latest batch */
};

/* `number`, unless 0, goes into its name. `model` must outlive it. */
struct unit *unit_create(const struct unit_spec *spec, size_t number,
                         const struct model_spec *model);
void unit_destroy(struct unit *unit);
/* Its feeders must have had the batch already. */
void unit_run(struct unit *unit, const struct batch *batch);
/* What it holds stays. */
void unit_reset_counts(struct unit *unit);

/* The misses of a fully associative LRU cache of `lines`, a power of two. It needs `curves`. */
uint64_t unit_curve_at(const struct unit *unit, uint64_t lines);

/* An instruction, by its image's number in the trace. */
struct unit_place {
    unsigned image;
    guest_addr address;
    uint32_t word;
};

/* What an entry of `counts.places` stands for. */
struct unit_place unit_place(const struct map_slot *slot);
