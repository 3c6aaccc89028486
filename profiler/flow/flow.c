/* Orders, adds up and describes the rows of a profile's data flow. */
#include "profiler/flow/rows.h"

#include <inttypes.h>
#include <stdio.h>

/* Orders. */

static int first_difference(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

#define IN_TURN(...) first_difference((int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

int flow_compare_names(const void *left, const void *right)
{
    const struct flow_name *a = left, *b = right;
    return IN_TURN(COMPARE(a->kind, b->kind), strcmp(a->image, b->image),
                   COMPARE(a->address, b->address), strcmp(a->name, b->name),
                   COMPARE(a->size, b->size),
                   COMPARE((uintptr_t)a->procedure, (uintptr_t)b->procedure));
}

static int compare_seats(struct flow_seat a, struct flow_seat b)
{
    return IN_TURN(COMPARE(a.cpu, b.cpu), COMPARE((uintptr_t)a.thread, (uintptr_t)b.thread));
}

static int compare_transfers(const void *left, const void *right)
{
    const struct flow_transfer *a = left, *b = right;
    return IN_TURN(COMPARE(a->from, b->from), COMPARE(a->to, b->to),
                   compare_seats(a->writer, b->writer), compare_seats(a->reader, b->reader));
}

static int compare_uses(const void *left, const void *right)
{
    const struct flow_use *a = left, *b = right;
    return IN_TURN(COMPARE(a->global, b->global), COMPARE(a->party, b->party),
                   compare_seats(a->seat, b->seat));
}

static int compare_passed(const void *left, const void *right)
{
    const struct flow_passed *a = left, *b = right;
    return IN_TURN(COMPARE(a->caller, b->caller), COMPARE(a->callee, b->callee),
                   COMPARE(a->is_result, b->is_result), COMPARE(a->order, b->order),
                   strcmp(a->place, b->place), compare_seats(a->seat, b->seat));
}

static int compare_moves(const void *left, const void *right)
{
    const struct flow_move *a = left, *b = right;
    return IN_TURN(COMPARE(a->datum, b->datum), COMPARE(a->from_cpu, b->from_cpu),
                   COMPARE(a->to_cpu, b->to_cpu));
}

static int compare_lines(const void *left, const void *right)
{
    const struct flow_line *a = left, *b = right;
    return IN_TURN(COMPARE(a->address, b->address), COMPARE(a->datum, b->datum),
                   COMPARE(a->offset, b->offset));
}

static int compare_sharers(const void *left, const void *right)
{
    const struct flow_sharer *a = left, *b = right;
    return IN_TURN(COMPARE(a->cpu, b->cpu), COMPARE(a->datum, b->datum),
                   COMPARE(a->party, b->party));
}

static int compare_values(const void *left, const void *right)
{
    const struct flow_value *a = left, *b = right;
    return COMPARE(a->value, b->value);
}

static int compare_frequencies(const void *left, const void *right)
{
    const struct flow_value *a = left, *b = right;
    return IN_TURN(COMPARE(b->count, a->count), COMPARE(a->value, b->value));
}

/* Sums. */

static void absorb_transfer(void *kept, void *repeat)
{
    ((struct flow_transfer *)kept)->bytes += ((struct flow_transfer *)repeat)->bytes;
}

static void absorb_use(void *kept, void *repeat)
{
    struct flow_use *sum = kept, *more = repeat;
    sum->reads += more->reads;
    sum->writes += more->writes;
}

static void absorb_value(void *kept, void *repeat)
{
    ((struct flow_value *)kept)->count += ((struct flow_value *)repeat)->count;
}

static void absorb_passed(void *kept, void *repeat)
{
    struct flow_passed *sum = kept, *more = repeat;
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        sum->kinds[kind] += more->kinds[kind];
    struct flow_value values[2 * FLOW_MOST_VALUES];
    memcpy(values, sum->values, sizeof sum->values);
    memcpy(values + sum->value_count, more->values, sizeof more->values);
    size_t count = alloc_combine(values, sum->value_count + more->value_count, sizeof *values,
                                 compare_values, absorb_value);
    qsort(values, count, sizeof *values, compare_frequencies);
    sum->value_count = (unsigned)MIN(count, FLOW_MOST_VALUES);
    memcpy(sum->values, values, sizeof sum->values);
}

static void absorb_move(void *kept, void *repeat)
{
    ((struct flow_move *)kept)->bytes += ((struct flow_move *)repeat)->bytes;
}

static void absorb_sharer(void *kept, void *repeat)
{
    struct flow_sharer *sum = kept, *more = repeat;
    sum->loaded |= more->loaded;
    sum->stored |= more->stored;
    sum->accesses += more->accesses;
}

static void absorb_line(void *kept, void *repeat)
{
    struct flow_line *sum = kept, *more = repeat;
    sum->moves += more->moves;
    sum->false_moves += more->false_moves;
    ARRAY_EACH (sharer, more->sharers)
        ARRAY_PUSH(sum->sharers, *sharer);
    ARRAY_CLEAR(more->sharers);
}

void dataflow_combine_rows(struct dataflow *flow)
{
    ARRAY_COMBINE(flow->transfers, compare_transfers, absorb_transfer);
    ARRAY_COMBINE(flow->uses, compare_uses, absorb_use);
    ARRAY_COMBINE(flow->passed, compare_passed, absorb_passed);
    ARRAY_COMBINE(flow->moves, compare_moves, absorb_move);
    ARRAY_COMBINE(flow->lines, compare_lines, absorb_line);
    ARRAY_EACH (passed, flow->passed)
        qsort(passed->values, passed->value_count, sizeof *passed->values, compare_frequencies);
    ARRAY_EACH (line, flow->lines)
        ARRAY_COMBINE(line->sharers, compare_sharers, absorb_sharer);
}

static void blur(struct flow_seat *seat, enum flow_detail detail)
{
    if (!(detail & FLOW_BY_CPU))
        seat->cpu = FLOW_ANY_CPU;
    if (!(detail & FLOW_BY_THREAD))
        seat->thread = NULL;
}

struct dataflow *dataflow_create_sum(const struct dataflow *flow, enum flow_detail detail)
{
    struct dataflow *sum = NEW(struct dataflow);
    ARRAY_EACH (transfer, flow->transfers)
        ARRAY_PUSH(sum->transfers, *transfer);
    ARRAY_EACH (use, flow->uses)
        ARRAY_PUSH(sum->uses, *use);
    ARRAY_EACH (passed, flow->passed)
        ARRAY_PUSH(sum->passed, *passed);
    ARRAY_EACH (transfer, sum->transfers) {
        blur(&transfer->writer, detail);
        blur(&transfer->reader, detail);
    }
    ARRAY_EACH (use, sum->uses)
        blur(&use->seat, detail);
    ARRAY_EACH (passed, sum->passed)
        blur(&passed->seat, detail);
    dataflow_combine_rows(sum);
    return sum;
}

static void clear_name(struct flow_name *name)
{
    free(name->name);
    free(name->image);
}

void dataflow_destroy(struct dataflow *flow)
{
    if (!flow)
        return;
    ARRAY_EACH (name, flow->parties)
        clear_name(name);
    ARRAY_EACH (name, flow->data)
        clear_name(name);
    ARRAY_EACH (line, flow->lines)
        ARRAY_CLEAR(line->sharers);
    ARRAY_CLEAR(flow->parties);
    ARRAY_CLEAR(flow->data);
    ARRAY_CLEAR(flow->transfers);
    ARRAY_CLEAR(flow->uses);
    ARRAY_CLEAR(flow->passed);
    ARRAY_CLEAR(flow->moves);
    ARRAY_CLEAR(flow->lines);
    free(flow);
}

/* What was passed. */

uint64_t flow_passed_total(const struct flow_passed *passed)
{
    uint64_t total = 0;
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        total += passed->kinds[kind];
    return total;
}

enum passed_kind flow_passed_kind(const struct flow_passed *passed)
{
    enum passed_kind best = 0;
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        if (passed->kinds[kind] > passed->kinds[best])
            best = kind;
    return best;
}

const char *flow_kind_name(enum passed_kind kind)
{
    static const char *const names[PASSED_KINDS] = {
        [PASSED_SMALL] = "small integer",  [PASSED_INTEGER] = "integer",
        [PASSED_FLOAT] = "floating point", [PASSED_GLOBAL] = "global pointer",
        [PASSED_HEAP] = "heap pointer",    [PASSED_STACK] = "stack pointer"};
    return names[kind];
}

void flow_spell_value(const struct flow_passed *passed, uint64_t value, char text[FLOW_VALUE_TEXT])
{
    double number;
    memcpy(&number, &value, sizeof number);
    if (passed->kinds[PASSED_FLOAT])
        snprintf(text, FLOW_VALUE_TEXT, "%.9g", number);
    else if (flow_is_small(value))
        snprintf(text, FLOW_VALUE_TEXT, "%" PRId64, (int64_t)value);
    else
        snprintf(text, FLOW_VALUE_TEXT, "0x%" PRIx64, value);
}
