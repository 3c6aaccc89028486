/* Graphs in Graphviz's language: of calls, of one procedure's control flow, or of data flow. */
#include <inttypes.h>

#include "profiler/export/export.h"
#include "profiler/flow/flow.h"
#include "profiler/procedure_graph.h"
#include "profiler/report/table.h"
#include "profiler/report/totals.h"
#include "sim/base/search.h"
#include "sim/base/text.h"

enum {
    USUAL_ROWS = 200, /* the time that a layout takes grows steeply */
    MOST_NAME_BYTES = 200,
    MOST_BLOCK_LINES = 100, /* dot limits a string's length */
};
static const double MOST_SATURATION = 0.7, MOST_EXTRA_WIDTH = 4;

bool export_check_dot(const struct profile *profile, const struct report_options *options,
                      struct error *error)
{
    if (options->data_flow && options->function)
        return error_set(error, "--function and --graph data are different graphs; leave one out");
    if (options->data_flow && !profile->flow)
        return error_set(error, "this profile has no data flow; make one with `qsim --flow "
                                "--profile FILE PROG`");
    if (!options->function)
        return true;
    if (profile->lacks & LACKS_INSTRUCTIONS)
        return error_set(error, "this profile has only calls, so no control flow; leave out "
                                "--function for its call graph");
    bool *chosen = report_choose(profile, options->function, error);
    bool found = chosen != NULL;
    free(chosen);
    return found;
}

/* Within a quoted label, where a backslash and an ampersand would start escapes. */
static void put_text(const char *text, FILE *out)
{
    char *start =
        alloc_printf("%.*s%s", MOST_NAME_BYTES, text, strlen(text) > MOST_NAME_BYTES ? "..." : "");
    char *harmless = text_harmless(start);
    for (const char *next = harmless; *next; next++)
        if (*next == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", strchr("\"\\", *next) ? "\\" : "", *next);
    free(harmless);
    free(start);
}

static double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)MIN(part, whole) / (double)whole : 0;
}

/* Each of these two closes a label, and its statement. */
static void end_node(uint64_t cost, uint64_t whole, FILE *out)
{
    fprintf(out, "\", fillcolor=\"0.05 %.3f 1\"];\n", MOST_SATURATION * share_of(cost, whole));
}

static void end_edge(uint64_t cost, uint64_t whole, const char *attributes, FILE *out)
{
    fprintf(out, "\", penwidth=%.2f%s];\n", 1 + MOST_EXTRA_WIDTH * share_of(cost, whole),
            attributes);
}

static size_t rows_of(const struct report_options *options, size_t count, const char *things)
{
    size_t rows = options->has_rows ? options->rows : USUAL_ROWS;
    if (rows < count)
        export_notice(options, "note: the graph has the first %s of %s %s; --rows sets how many",
                      text_count(rows).text, text_count(count).text, things);
    return MIN(rows, count);
}

/* Calls. */

static void put_cost(const char *name, uint64_t cost, uint64_t total, FILE *out)
{
    fprintf(out, "\\n%s %s (%.1f%%)", name, text_count(cost).text, percent_of(cost, total));
}

static void put_calls(const struct profile *profile, const struct report_options *options,
                      FILE *out)
{
    const struct profile_procedure *all = profile->procedures.items;
    uint64_t total = profile->events.of[EVENT_INSTRUCTIONS];
    bool has_inclusive = export_has_inclusive(profile, options);
    bool *shown = alloc_zeroed(profile->procedures.count, sizeof *shown);
    ranking procedures = totals_rank_procedures(profile, has_inclusive);
    procedures.count = rows_of(options, procedures.count, "procedures");
    ARRAY_EACH (ranked, procedures) {
        const struct profile_procedure *procedure = ranked->item;
        shown[procedure - all] = true;
        fprintf(out, "  p%td [label=\"", procedure - all);
        put_text(procedure->name, out);
        fputs("\\n", out);
        put_text(procedure->image->name, out);
        if (profile_knows_self(profile, procedure))
            put_cost("self", procedure->self, total, out);
        if (has_inclusive)
            put_cost("inclusive", procedure->inclusive, total, out);
        fprintf(out, "\\ncalls %s", text_count(procedure->calls).text);
        end_node(procedure->self, total, out);
    }
    ARRAY_EACH (arc, profile->arcs) {
        if (!shown[arc->caller - all] || !shown[arc->callee - all])
            continue;
        fprintf(out, "  p%td -> p%td [label=\"%s", arc->caller - all, arc->callee - all,
                text_count(arc->calls).text);
        end_edge(arc->inclusive, total, "", out);
    }
    ARRAY_CLEAR(procedures);
    free(shown);
}

/* Control flow. */

static void put_insns(const struct flow_block *block, FILE *out)
{
    const struct profile_procedure *procedure = block->procedure;
    const struct isa *isa = procedure->image->isa;
    size_t lines = 0;
    for (size_t i = COUNT_BELOW(procedure->insns, address, block->start);
         i < procedure->insns.count; i++) {
        const struct profile_insn *insn = &procedure->insns.items[i];
        if ((insn->address - block->start) / INSN_BYTES >= block->length)
            break;
        if (++lines > MOST_BLOCK_LINES) {
            fputs("...\\l", out);
            break;
        }
        char text[INSN_TEXT_MAX];
        struct insn decoded = profile_decode(insn);
        isa->print(isa, &decoded, insn->address, text);
        fprintf(out, "%" PRIx64 "  ", insn->address);
        put_text(text, out);
        fputs("\\l", out);
    }
}

static void put_end(size_t number, size_t block, const char *outside, FILE *out)
{
    if (block == GRAPH_OUTSIDE)
        fprintf(out, "%s%zu", outside, number);
    else
        fprintf(out, "b%zu_%zu", number, block);
}

static void put_control(const struct flow *flow, const struct profile_procedure *procedure,
                        size_t number, FILE *out)
{
    struct procedure_graph *graph = procedure_graph_create(flow, procedure);
    fprintf(out, "  subgraph cluster%zu {\n  label=\"", number);
    put_text(procedure->name, out);
    fputs("\\nred edges are chosen for counters; dashed ones pass through a call\";\n", out);
    fprintf(out, "  in%zu [label=in, shape=oval];\n  out%zu [label=out, shape=oval];\n", number,
            number);
    uint64_t most = 0;
    ARRAY_EACH (block, graph->blocks) {
        fprintf(out, "  b%zu_%td [fontname=monospace, label=\"count %s\\l", number,
                block - graph->blocks.items, text_count(block->count).text);
        put_insns(block, out);
        end_node(block->count * block->length, procedure->self, out);
        most = MAX(most, block->count);
    }
    static const char *const looks[2][2] = {{"", ", style=dashed"},
                                            {", color=red", ", color=red, style=dashed"}};
    ARRAY_EACH (edge, graph->edges) {
        fputs("  ", out);
        put_end(number, edge->from, "in", out);
        fputs(" -> ", out);
        put_end(number, edge->to, "out", out);
        fprintf(out, " [label=\"%s", text_count(edge->count).text);
        bool calls = edge->flow == FLOW_CALL && edge->from != GRAPH_OUTSIDE;
        end_edge(edge->count, most, looks[edge->chosen][calls], out);
    }
    fputs("  }\n", out);
    procedure_graph_destroy(graph);
}

static void put_controls(const struct profile *profile, const char *function, FILE *out)
{
    bool *chosen = report_choose(profile, function, &(struct error){0});
    struct flow *flow = flow_create(profile);
    for (size_t i = 0; i < profile->procedures.count; i++)
        if (chosen[i])
            put_control(flow, &profile->procedures.items[i], i, out);
    flow_destroy(flow);
    free(chosen);
}

/* Data flow. */

static void put_party(const struct flow_name *party, ptrdiff_t number, FILE *out)
{
    fprintf(out, "  d%td [%slabel=\"", number, party->kind == PARTY_CODE ? "" : "shape=oval, ");
    put_text(party->name, out);
    fputs(party->image[0] ? "\\n" : "", out);
    put_text(party->image, out);
    fputs("\"];\n", out);
}

static void put_data(const struct dataflow *flow, const struct report_options *options, FILE *out)
{
    const struct flow_name *parties = flow->parties.items;
    struct dataflow *sum = dataflow_create_sum(flow, FLOW_IN_ALL);
    ranking transfers = {0};
    ARRAY_EACH (transfer, sum->transfers)
        ARRAY_PUSH(transfers, (struct ranked){transfer, transfer->bytes});
    totals_sort(&transfers);
    transfers.count = rows_of(options, transfers.count, "flows");
    bool *shown = alloc_zeroed(flow->parties.count, sizeof *shown);
    ARRAY_EACH (ranked, transfers) {
        const struct flow_transfer *transfer = ranked->item;
        shown[transfer->from - parties] = shown[transfer->to - parties] = true;
        fprintf(out, "  d%td -> d%td [label=\"%s bytes", transfer->from - parties,
                transfer->to - parties, text_count(transfer->bytes).text);
        end_edge(transfer->bytes, transfers.items[0].cost, "", out);
    }
    ARRAY_EACH (party, flow->parties)
        if (shown[party - parties])
            put_party(party, party - parties, out);
    free(shown);
    ARRAY_CLEAR(transfers);
    dataflow_destroy(sum);
}

void export_dot(const struct profile *profile, const struct report_options *options, FILE *out)
{
    fputs("digraph qsim {\n  labelloc=t;\n  label=\"", out);
    put_text(profile->command, out);
    char *lacks = profile_describe_lacks(profile);
    if (lacks)
        fprintf(out, "\\nThis profile lacks %s", lacks);
    free(lacks);
    fputs("\";\n  node [shape=box, style=filled, fillcolor=white];\n", out);
    if (options->data_flow)
        put_data(profile->flow, options, out);
    else if (options->function)
        put_controls(profile, options->function, out);
    else
        put_calls(profile, options, out);
    fputs("}\n", out);
}
