/* An observer that puts taps of every sort in places that depend on the code alone, on two plain
 * logs and a sampled one, and keeps a digest of what each log gets. */
#pragma once

#include "sim/base/random.h"
#include "sim/machine.h"
#include "sim/taps.h"

enum { DIGEST_LOGS = 3, DIGEST_PERIOD = 5 };

struct tap_digest {
    struct observer observer;
    struct machine *machine;
    struct tap_log logs[DIGEST_LOGS];
    uint64_t of[DIGEST_LOGS];
};

static inline struct tap tap_digest_choose(const struct isa *isa, uint64_t *random, bool on_edge)
{
    static const uint8_t sources[2][5] = {
        {TAP_NUMBER, TAP_AFTER, TAP_MEMORY, TAP_BEFORE, TAP_ADDRESS},
        {TAP_NUMBER, TAP_AFTER, TAP_MEMORY, TAP_TARGET, TAP_AFTER}};
    struct tap tap = {.source = sources[on_edge][random_below(random, COUNT_OF(sources[0]))],
                      .bytes = random_below(random, 2) ? TAP_NARROW : isa->word_bytes,
                      .reg = random_below(random, 2) ? isa->sp : random_below(random, 32),
                      .index = random_below(random, 2) ? isa->zero : random_below(random, 32),
                      .number = (int32_t)random_below(random, 32) * 2 - 32};
    if (tap.source == TAP_BEFORE || tap.source == TAP_AFTER) {
        tap.reg = random_below(random, isa->thread_pointer);
        if (tap.reg == isa->float_status)
            tap.reg = isa->thread_pointer;
        if (isa->registers[tap.reg].kind == REGISTER_FLOAT && random_below(random, 2))
            tap.bytes = TAP_WIDE;
    }
    return tap;
}

static inline void tap_digest_plan(struct observer *self, struct region *region)
{
    struct tap_digest *digest = CONTAINER_OF(self, struct tap_digest, observer);
    const struct isa *isa = machine_isa(digest->machine);
    for (struct tap_log *log = digest->logs; log < digest->logs + DIGEST_LOGS; log++) {
        ARRAY_EACH (each, region->blocks) {
            struct block *block = *each;
            uint64_t random = random_split(block->start, (uint64_t)(log - digest->logs));
            for (unsigned i = 0; i < block->length; i++)
                for (uint64_t count = random_below(&random, 3); count--;)
                    taps_add(log, block, i, tap_digest_choose(isa, &random, false));
            for (unsigned i = 0; i < block->edge_count; i++)
                for (uint64_t count = random_below(&random, 3); count--;)
                    taps_add_to_edge(log, &block->edges[i], tap_digest_choose(isa, &random, true));
        }
    }
}

static inline void tap_digest_drain(struct observer *self, const struct logs *logs,
                                    struct cursor at)
{
    (void)logs, (void)at;
    struct tap_digest *digest = CONTAINER_OF(self, struct tap_digest, observer);
    for (size_t i = 0; i < DIGEST_LOGS; i++) {
        for (const uint8_t *next = digest->logs[i].start; next < digest->logs[i].next;)
            digest->of[i] = random_split(digest->of[i], tap_read(&next, TAP_NARROW));
        digest->logs[i].next = digest->logs[i].start;
    }
}

static inline void tap_digest_attach(struct tap_digest *digest, struct machine *machine)
{
    *digest = (struct tap_digest){.observer = {.plan = tap_digest_plan, .drain = tap_digest_drain},
                                  .machine = machine};
    tap_log_sample(&digest->logs[1], DIGEST_PERIOD, 0);
    machine_attach(machine, &digest->observer);
}

/* It need not have been attached. */
static inline void tap_digest_detach(struct tap_digest *digest)
{
    if (digest->machine)
        machine_detach(digest->machine, &digest->observer);
    for (size_t i = 0; i < DIGEST_LOGS; i++)
        tap_log_clear(&digest->logs[i]);
}
