/* Several configurations of caches, TLBs and predictors, run over a trace in one pass. */
#pragma once

#include "profiler/profile.h"
#include "traces/cache/unit.h"
#include "traces/lens.h"
#include "traces/window.h"

struct configuration {
    struct unit *units[UNIT_ROLES]; /* NULL for a role that it lacks */
};

struct model {
    const struct model_spec *spec;
    ARRAY(struct configuration) configurations;
    ARRAY(struct unit *) units; /* each once, however many configurations share it */
    struct lens cached, mapped;

    uint64_t first;                /* the event where counting began */
    uint64_t instructions, warmup; /* that it has been given, after and before that */
    /* If the spec asks for places: that of the window, with the misses of `units` in their order.
     */
    struct profile *profile;
};

/* `spec` must have passed spec_check, and outlive it. */
struct model *model_create(const struct model_spec *spec);
void model_destroy(struct model *model); /* takes NULL */
/* Call it once. The `warmup` events before the window fill the units, and are not counted. */
bool model_run(struct model *model, const struct trace *trace, const struct trace_window *window,
               uint64_t warmup, struct error *error);
