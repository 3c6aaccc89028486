#include "traces/cache/branches.h"

enum counter { STRONGLY_NOT_TAKEN, WEAKLY_NOT_TAKEN, WEAKLY_TAKEN, STRONGLY_TAKEN };

struct branches {
    uint32_t mask, history_mask;
    uint32_t history;   /* the latest outcome is the lowest bit */
    uint8_t counters[]; /* enum counter */
};

struct branches *branches_create(const struct unit_spec *spec)
{
    struct branches *branches = alloc_zeroed(1, sizeof *branches + spec->entries);
    branches->mask = spec->entries - 1;
    branches->history_mask = (1U << spec->history_bits) - 1;
    memset(branches->counters, WEAKLY_NOT_TAKEN, spec->entries);
    return branches;
}

void branches_destroy(struct branches *branches)
{
    free(branches);
}

/* Returns the prediction. */
static bool predict_and_learn(struct branches *branches, guest_addr pc, bool taken)
{
    static const uint8_t after[][2] = {
        [STRONGLY_NOT_TAKEN] = {STRONGLY_NOT_TAKEN, WEAKLY_NOT_TAKEN},
        [WEAKLY_NOT_TAKEN] = {STRONGLY_NOT_TAKEN, WEAKLY_TAKEN},
        [WEAKLY_TAKEN] = {WEAKLY_NOT_TAKEN, STRONGLY_TAKEN},
        [STRONGLY_TAKEN] = {WEAKLY_TAKEN, STRONGLY_TAKEN},
    };
    uint8_t *counter = &branches->counters[(pc / INSN_BYTES ^ branches->history) & branches->mask];
    bool predicted = *counter >= WEAKLY_TAKEN;
    *counter = after[*counter][taken];
    branches->history = (branches->history << 1 | taken) & branches->history_mask;
    return predicted;
}

uint64_t branches_predict(struct branches *branches, const struct batch *batch, misses *wrong)
{
    uint64_t count = 0;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        if (!span->branch || !(span->branch->flags & INSN_CONDITIONAL))
            continue;
        count++;
        int index = (int)(span->branch - span->insns);
        guest_addr pc = span->start + (guest_addr)index * INSN_BYTES;
        if (predict_and_learn(branches, pc, span->taken) != span->taken)
            ARRAY_PUSH(*wrong, (struct miss){.span = span, .index = index});
    }
    return count;
}
