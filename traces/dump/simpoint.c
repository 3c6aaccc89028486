/* Basic block vectors for SimPoint (Sherwood and others, 2002): for each interval of the run, a
 * line "T:block:instructions :block:instructions ", with blocks numbered from 1.
 *
 * A block here runs from where control arrives to the next transfer, so it does not depend on how
 * the recorder happened to split the code. */
#include "sim/base/map.h"
#include "traces/dump/formats.h"

struct simpoint {
    struct map numbers;      /* of blocks, by place */
    ARRAY(uint64_t) counts;  /* in this interval, by number; [0] is not used */
    ARRAY(uint64_t) touched; /* the numbers whose count is not 0 */
    uint64_t interval, left;

    /* The present block goes on if this thread comes to `next`. It is 0 after a transfer. */
    uint64_t block;
    guest_addr next;
    unsigned thread;
};

static bool start(struct dump *dump, struct error *error)
{
    (void)error;
    struct simpoint *simpoint = dump->state = NEW(struct simpoint);
    simpoint->interval = dump->options->interval ? dump->options->interval : DUMP_DEFAULT_INTERVAL;
    simpoint->left = simpoint->interval;
    ARRAY_PUSH(simpoint->counts, 0);
    return true;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void end_interval(struct dump *dump)
{
    struct simpoint *simpoint = dump->state;
    if (!simpoint->touched.count)
        return;
    ARRAY_SORT(simpoint->touched, compare_numbers);
    dump_end_line(dump, PUT_LITERAL(dump_begin_line(dump), "T"));
    ARRAY_EACH (number, simpoint->touched) {
        char *out = put_decimal(PUT_LITERAL(dump_begin_line(dump), ":"), *number, 0);
        out = put_decimal(PUT_LITERAL(out, ":"), simpoint->counts.items[*number], 0);
        dump_end_line(dump, PUT_LITERAL(out, " "));
        simpoint->counts.items[*number] = 0;
    }
    dump_end_line(dump, PUT_LITERAL(dump_begin_line(dump), "\n"));
    simpoint->touched.count = 0;
    simpoint->left = simpoint->interval;
}

static uint64_t number_of(struct simpoint *simpoint, const struct span *span)
{
    guest_addr address = span->start - span->bias;
    uint64_t number = map_get_number(&simpoint->numbers, address, span->image);
    if (!number) {
        number = simpoint->counts.count;
        map_put_number(&simpoint->numbers, address, span->image, number);
        ARRAY_PUSH(simpoint->counts, 0);
    }
    return number;
}

static void count(struct dump *dump, uint64_t block, uint64_t insns)
{
    struct simpoint *simpoint = dump->state;
    while (insns) {
        uint64_t fitting = MIN(insns, simpoint->left);
        if (!simpoint->counts.items[block])
            ARRAY_PUSH(simpoint->touched, block);
        simpoint->counts.items[block] += fitting;
        simpoint->left -= fitting;
        insns -= fitting;
        if (!simpoint->left)
            end_interval(dump);
    }
}

static void write_batch(struct dump *dump, const struct batch *batch)
{
    struct simpoint *simpoint = dump->state;
    if (batch->thread->number != simpoint->thread)
        simpoint->block = 0;
    simpoint->thread = batch->thread->number;
    for (size_t i = 0; i < batch->span_count; i++) {
        const struct span *span = batch->spans[i];
        bool goes_on = simpoint->block && span->start == simpoint->next;
        uint64_t block = goes_on ? simpoint->block : number_of(simpoint, span);
        count(dump, block, span->length);
        simpoint->block = span->branch ? 0 : block;
        simpoint->next = span->start + (guest_addr)span->length * INSN_BYTES;
    }
}

static void clear(void *state)
{
    struct simpoint *simpoint = state;
    map_clear(&simpoint->numbers);
    ARRAY_CLEAR(simpoint->counts);
    ARRAY_CLEAR(simpoint->touched);
}

const struct dump_format dump_simpoint = {"simpoint", .start = start, .write = write_batch,
                                          .finish = end_interval, .clear = clear};
