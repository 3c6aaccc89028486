/* The text report's sections on how processors and threads differ, and on what goes between them.
 */
#include <inttypes.h>

#include "profiler/report/flow.h"
#include "profiler/report/table.h"
#include "profiler/report/totals.h"
#include "sim/base/text.h"

/* Side by side. */

struct seat_total {
    uint64_t loaded, from_others, reads, writes;
    const struct flow_transfer *largest; /* of those between two functions */
};

/* In a sum by thread or by processor. It is `count` for none of those. */
static size_t index_of(const struct profile *profile, struct flow_seat seat, size_t count)
{
    if (seat.thread)
        return (size_t)(seat.thread - profile->threads.items);
    return seat.cpu == FLOW_ANY_CPU ? count : MIN(seat.cpu, count);
}

static bool is_foreign(const struct flow_transfer *transfer)
{
    return transfer->from->kind != PARTY_INITIAL &&
           (transfer->writer.cpu != transfer->reader.cpu ||
            transfer->writer.thread != transfer->reader.thread);
}

static struct seat_total *create_totals(const struct profile *profile, const struct dataflow *sum,
                                        size_t count)
{
    struct seat_total *totals = alloc_zeroed(count + 1, sizeof *totals);
    ARRAY_EACH (transfer, sum->transfers) {
        struct seat_total *total = &totals[index_of(profile, transfer->reader, count)];
        total->loaded += transfer->bytes;
        total->from_others += is_foreign(transfer) ? transfer->bytes : 0;
        if (transfer->from != transfer->to &&
            (!total->largest || transfer->bytes > total->largest->bytes))
            total->largest = transfer;
    }
    ARRAY_EACH (use, sum->uses) {
        struct seat_total *total = &totals[index_of(profile, use->seat, count)];
        total->reads += use->reads;
        total->writes += use->writes;
    }
    return totals;
}

static void print_side_by_side(const struct profile *profile, bool by_cpu, size_t rows, FILE *out)
{
    const struct column columns[] = {{by_cpu ? "cpu" : "thread", false},
                                     {"instructions", false},
                                     {"bytes loaded", false},
                                     {"from others", false},
                                     {"global reads", false},
                                     {"global writes", false},
                                     {"largest flow", true}};
    size_t count = by_cpu ? profile->cpus.count : profile->threads.count;
    struct dataflow *sum =
        dataflow_create_sum(profile->flow, by_cpu ? FLOW_BY_CPU : FLOW_BY_THREAD);
    struct seat_total *totals = create_totals(profile, sum, count);
    ranking shown = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(shown,
                   (struct ranked){&totals[i], by_cpu ? profile->cpus.items[i].instructions
                                                      : profile->threads.items[i].instructions});
    if (!by_cpu)
        totals_sort(&shown);
    rows = by_cpu ? count : rows;
    table_title(by_cpu ? "Data flow: by processor" : "Data flow: by thread", rows, count, "threads",
                out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, count); i++) {
        const struct seat_total *total = shown.items[i].item;
        size_t index = (size_t)(total - totals);
        table_text(&table, "%zu", by_cpu ? index : profile->threads.items[index].id);
        table_count(&table, shown.items[i].cost);
        table_count(&table, total->loaded);
        table_count(&table, total->from_others);
        table_count(&table, total->reads);
        table_count(&table, total->writes);
        table_blanks(&table, 1);
        if (total->largest)
            table_append(&table, "%s -> %s %s", total->largest->from->name,
                         total->largest->to->name, text_count(total->largest->bytes).text);
    }
    table_end(&table, out);
    ARRAY_CLEAR(shown);
    free(totals);
    dataflow_destroy(sum);
}

/* Time. */

struct spread {
    const struct profile_procedure *procedure;
    uint64_t least, most;
    size_t least_cpu, most_cpu;
};

static void print_spreads(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {{"most", false}, {"cpu", false},  {"least", false},
                                            {"cpu", false},  {"mean", false}, {"procedure", true}};
    size_t count = profile->procedures.count;
    struct spread *spreads = alloc_zeroed(count, sizeof *spreads);
    for (size_t cpu = 0; cpu < profile->cpus.count; cpu++) {
        const profile_costs *costs = &profile->cpus.items[cpu].costs;
        for (size_t i = 0, next = 0; i < count; i++) {
            struct spread *spread = &spreads[i];
            spread->procedure = &profile->procedures.items[i];
            bool ran = next < costs->count && costs->items[next].procedure == spread->procedure;
            uint64_t self = ran ? costs->items[next++].self : 0;
            if (!cpu || self < spread->least) {
                spread->least = self;
                spread->least_cpu = cpu;
            }
            if (self > spread->most) {
                spread->most = self;
                spread->most_cpu = cpu;
            }
        }
    }
    ranking widest = {0};
    for (const struct spread *spread = spreads; spread < spreads + count; spread++)
        if (spread->most > spread->least)
            ARRAY_PUSH(widest, (struct ranked){spread, spread->most - spread->least});
    totals_sort(&widest);
    table_title("Instructions that processors share unevenly", rows, widest.count, "procedures",
                out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, widest.count); i++) {
        const struct spread *spread = widest.items[i].item;
        table_count(&table, spread->most);
        table_count(&table, spread->most_cpu);
        table_count(&table, spread->least);
        table_count(&table, spread->least_cpu);
        table_count(&table, spread->procedure->self / profile->cpus.count);
        table_text(&table, "%s", spread->procedure->name);
    }
    table_end(&table, out);
    ARRAY_CLEAR(widest);
    free(spreads);
}

/* Between processors. */

static void print_moves(const struct dataflow *flow, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"bytes", false}, {"from cpu", false}, {"to cpu", false}, {"data", true}};
    ranking largest = {0};
    ARRAY_EACH (move, flow->moves)
        ARRAY_PUSH(largest, (struct ranked){move, move->bytes});
    totals_sort(&largest);
    table_title("Data flow: between processors", rows, largest.count, "moves", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, largest.count); i++) {
        const struct flow_move *move = largest.items[i].item;
        table_count(&table, move->bytes);
        table_count(&table, move->from_cpu);
        table_count(&table, move->to_cpu);
        table_text(&table, "%s", move->datum->name);
    }
    table_end(&table, out);
    ARRAY_CLEAR(largest);
}

static void add_span(struct table *table, const char *verb, uint64_t bytes)
{
    if (bytes)
        table_append(table, ", %s bytes %d-%d", verb, __builtin_ctzll(bytes),
                     FLOW_LINE_BYTES - 1 - __builtin_clzll(bytes));
}

static void add_line(struct table *table, const struct flow_line *line, size_t rows)
{
    table_count(table, line->moves);
    table_count(table, line->false_moves);
    table_text(table, "0x%" PRIx64, line->address);
    table_text(table, "%s", line->datum->name);
    if (line->offset)
        table_append(table, "%+" PRId64, line->offset);
    for (size_t i = 0; i < MIN(rows, line->sharers.count); i++) {
        const struct flow_sharer *sharer = &line->sharers.items[i];
        table_blanks(table, 3);
        table_text(table, "  cpu %u: %s uses %s", sharer->cpu, sharer->party->name,
                   sharer->datum->name);
        add_span(table, "loading", sharer->loaded);
        add_span(table, "storing", sharer->stored);
    }
}

static void print_false_sharing(const struct dataflow *flow, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"moves", false}, {"false", false}, {"line", false}, {"data", true}};
    ranking worst = {0};
    ARRAY_EACH (line, flow->lines)
        if (flow_line_is_falsely_shared(line))
            ARRAY_PUSH(worst, (struct ranked){line, line->false_moves});
    totals_sort(&worst);
    table_title("Data flow: falsely shared cache lines", rows, worst.count, "lines", out);
    if (!worst.count) {
        fputs("  None was seen.\n", out);
        return;
    }
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, worst.count); i++)
        add_line(&table, worst.items[i].item, rows);
    table_end(&table, out);
    ARRAY_CLEAR(worst);
}

void flow_print_seats(const struct profile *profile, size_t rows, FILE *out)
{
    if (profile->threads.count > 1)
        print_side_by_side(profile, false, rows, out);
    if (profile->cpus.count > 1) {
        print_side_by_side(profile, true, rows, out);
        print_spreads(profile, rows, out);
    }
    if (profile->flow->moves.count)
        print_moves(profile->flow, rows, out);
    if (profile->cpus.count > 1)
        print_false_sharing(profile->flow, rows, out);
}
