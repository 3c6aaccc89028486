/* The text report's sections on data flow, for the run as a whole. */
#include "profiler/report/flow.h"

#include "profiler/report/table.h"
#include "profiler/report/totals.h"
#include "profiler/report/values.h"
#include "sim/base/text.h"

enum { USERS_SHOWN = 3, VALUES_SHOWN = 3 };

static void print_transfers(const struct dataflow *sum, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"bytes", false}, {"%", false}, {"stored by", true}, {"loaded by", true}};
    ranking largest = {0};
    uint64_t between = 0, own = 0;
    ARRAY_EACH (transfer, sum->transfers) {
        *(transfer->from == transfer->to ? &own : &between) += transfer->bytes;
        if (transfer->from != transfer->to)
            ARRAY_PUSH(largest, (struct ranked){transfer, transfer->bytes});
    }
    totals_sort(&largest);
    table_title("Data flow: bytes between functions", rows, largest.count, "pairs", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, largest.count); i++) {
        const struct flow_transfer *transfer = largest.items[i].item;
        table_count(&table, transfer->bytes);
        table_percent(&table, transfer->bytes, between);
        table_text(&table, "%s", transfer->from->name);
        table_text(&table, "%s", transfer->to->name);
    }
    table_end(&table, out);
    fprintf(out, "  Functions also loaded %s bytes that they had stored themselves.\n",
            text_count(own).text);
    ARRAY_CLEAR(largest);
}

/* Globals. The rows of each are together, and its first stands for it. */

static void add_users(struct table *table, const struct dataflow *sum, const struct flow_use *first,
                      bool writers)
{
    ranking users = {0};
    for (const struct flow_use *use = first;
         use < sum->uses.items + sum->uses.count && use->global == first->global; use++)
        if (writers ? use->writes : use->reads)
            ARRAY_PUSH(users, (struct ranked){use, writers ? use->writes : use->reads});
    totals_sort(&users);
    uint64_t total = 0;
    ARRAY_EACH (user, users)
        total += user->cost;
    table_count(table, total);
    table_blanks(table, 1);
    for (size_t i = 0; i < MIN(users.count, USERS_SHOWN); i++)
        table_append(table, "%s%s %s", i ? ", " : "",
                     ((const struct flow_use *)users.items[i].item)->party->name,
                     text_count(users.items[i].cost).text);
    if (users.count > USERS_SHOWN)
        table_append(table, " and %zu more", users.count - USERS_SHOWN);
    ARRAY_CLEAR(users);
}

static void print_globals(const struct dataflow *sum, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"global", true}, {"", true}, {"accesses", false}, {"by", true}};
    ranking busiest = {0};
    ARRAY_EACH (use, sum->uses) {
        if (use == sum->uses.items || use[-1].global != use->global)
            ARRAY_PUSH(busiest, (struct ranked){use, 0});
        busiest.items[busiest.count - 1].cost += use->reads + use->writes;
    }
    totals_sort(&busiest);
    table_title("Data flow: globals", rows, busiest.count, "globals", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, busiest.count); i++) {
        const struct flow_use *first = busiest.items[i].item;
        table_text(&table, "%s", first->global->name);
        table_text(&table, "read");
        add_users(&table, sum, first, false);
        table_blanks(&table, 1);
        table_text(&table, "written");
        add_users(&table, sum, first, true);
    }
    table_end(&table, out);
    ARRAY_CLEAR(busiest);
}

/* Calls. The rows of each edge are together too. */

static bool is_same_edge(const struct flow_passed *a, const struct flow_passed *b)
{
    return a->caller == b->caller && a->callee == b->callee;
}

static void add_passed(struct table *table, const struct flow_passed *passed)
{
    uint64_t total = flow_passed_total(passed);
    enum passed_kind kind = flow_passed_kind(passed);
    table_text(table, "  %s %s", passed->is_result ? "result" : "argument", passed->place);
    table_text(table, "%s", flow_kind_name(kind));
    if (passed->kinds[kind] < total)
        table_append(table, " %.0f%%", values_percent(passed->kinds[kind], total));
    table_blanks(table, 1);
    for (unsigned i = 0; i < MIN(passed->value_count, VALUES_SHOWN); i++) {
        char text[FLOW_VALUE_TEXT];
        double share = values_percent(passed->values[i].count, total);
        flow_spell_value(passed, passed->values[i].value, text);
        if (share >= 1)
            table_append(table, "%s(%.1f%% %s)", i ? " " : "", share, text);
    }
}

static void print_passed(const struct dataflow *sum, size_t rows, FILE *out)
{
    static const struct column columns[] = {
        {"calls", false}, {"edge", true}, {"kind", true}, {"common values", true}};
    ranking busiest = {0};
    ARRAY_EACH (passed, sum->passed)
        if (passed == sum->passed.items || !is_same_edge(passed - 1, passed))
            ARRAY_PUSH(busiest, (struct ranked){passed, flow_passed_total(passed)});
    totals_sort(&busiest);
    table_title("Data flow: arguments and results", rows, busiest.count, "call edges", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, busiest.count); i++) {
        const struct flow_passed *first = busiest.items[i].item;
        table_count(&table, busiest.items[i].cost);
        table_text(&table, "%s -> %s", first->caller->name, first->callee->name);
        table_blanks(&table, 2);
        for (const struct flow_passed *passed = first;
             passed < sum->passed.items + sum->passed.count && is_same_edge(first, passed);
             passed++) {
            table_blanks(&table, 1);
            add_passed(&table, passed);
        }
    }
    table_end(&table, out);
    ARRAY_CLEAR(busiest);
}

void flow_print(const struct profile *profile, size_t rows, FILE *out)
{
    if (!profile->flow)
        return;
    struct dataflow *sum = dataflow_create_sum(profile->flow, FLOW_IN_ALL);
    print_transfers(sum, rows, out);
    if (sum->uses.count)
        print_globals(sum, rows, out);
    if (sum->passed.count)
        print_passed(sum, rows, out);
    dataflow_destroy(sum);
    flow_print_seats(profile, rows, out);
}
