/* Regenerates a trace with its slices translated, and then interpreted. For each it prints the
 * count of instructions and a hash of all that the batches held. */
#include <inttypes.h>
#include <stdio.h>

#include "sim/base/map.h"
#include "traces/regenerator.h"

static void add(uint64_t *hash, uint64_t number)
{
    const uint64_t odd = MAP_GOLDEN;
    *hash = (*hash ^ *hash >> 29 ^ number) * odd;
}

static void add_batch(uint64_t *hash, const struct batch *batch)
{
    const guest_addr *address = batch->addresses;
    const struct landing *landing = batch->landings;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        add(hash, span->start);
        add(hash, span->length);
        add(hash, span->taken);
        for (unsigned left = span->references; left--;)
            add(hash, *address++);
        if (span->leaves) {
            add(hash, landing->pc);
            add(hash, landing++->sp);
        }
    }
    assert(address == batch->addresses + batch->address_count);
}

static bool regenerate(const struct trace *trace, bool interpreted, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, 0, EVENT_NEVER, error);
    if (!regenerator)
        return false;
    if (interpreted)
        regenerator_interpret(regenerator);
    uint64_t count = 0, hash = 0;
    for (struct batch batch; regenerator_next(regenerator, &batch); count += batch.insn_count)
        add_batch(&hash, &batch);
    printf("%" PRIu64 " %" PRIx64 "\n", count, hash);
    bool good = regenerator_check(regenerator, error);
    regenerator_destroy(regenerator);
    return good;
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    struct error error;
    struct container *container = container_create(argv[1], &error);
    struct trace *trace = container ? trace_create(container, &error) : NULL;
    bool good = trace && regenerate(trace, false, &error) && regenerate(trace, true, &error);
    if (!good)
        fprintf(stderr, "%s\n", error.message);
    trace_destroy(trace);
    container_destroy(container);
    return !good;
}
