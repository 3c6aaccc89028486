/* The report's data on one procedure: its source lines, instructions and control-flow graph. */
#include "profiler/cycles.h"
#include "profiler/procedure_graph.h"
#include "profiler/report/html/writers.h"
#include "profiler/report/totals.h"
#include "profiler/values/values.h"
#include "sim/source.h"

enum {
    CONTEXT_LINES = 2,   /* of source, around those that have code */
    LONGEST_LINE = 1000, /* in bytes; many procedures may repeat one line */
    MAX_GAP = 24,        /* source lines without code that are kept between two with some */
};

struct html_code {
    const struct profile *profile;
    struct flow *flow;
    struct source_cache sources;
};

struct html_code *html_code_create(const struct profile *profile)
{
    struct html_code *code = NEW(struct html_code);
    code->profile = profile;
    code->flow = flow_create(profile);
    return code;
}

void html_code_destroy(struct html_code *code)
{
    source_cache_clear(&code->sources);
    flow_destroy(code->flow);
    free(code);
}

/* Lines from `first` up to `end`, as far as the file can be read. */
static void put_text_lines(struct json *json, struct html_code *code, const char *file,
                           uint64_t first, uint64_t end)
{
    const struct source *source = source_cache_get(&code->sources, file);
    for (uint64_t line = MAX(first, 1); source && line < end && line <= source_line_count(source);
         line++) {
        json_begin_row(json);
        html_put_line(json, file, (unsigned)line);
        char text[LONGEST_LINE + 1];
        snprintf(text, sizeof text, "%s", source_line(source, (unsigned)line));
        html_put_text(json, "text", text);
    }
}

static bool is_near(const struct line_total *line, const struct line_total *next)
{
    return line->file == next->file && next->line - line->line <= MAX_GAP;
}

static void put_source(struct json *json, struct html_code *code, const line_totals *lines)
{
    json_begin_array(json, "source");
    ARRAY_EACH (line, *lines) {
        bool is_first = line == lines->items || !is_near(line - 1, line);
        bool is_last = line + 1 == lines->items + lines->count || !is_near(line, line + 1);
        put_text_lines(json, code, line->file,
                       line->line - (is_first ? MIN(line->line, CONTEXT_LINES) : 0),
                       is_last ? (uint64_t)line->line + 1 + CONTEXT_LINES : line[1].line);
    }
    json_end_array(json);

    json_begin_array(json, "lines");
    ARRAY_EACH (line, *lines) {
        json_begin_row(json);
        html_put_line(json, line->file, line->line);
    }
    json_end_array(json);
}

static void put_target(struct json *json, const struct profile *profile,
                       const struct profile_insn *from, struct profile_place to, uint64_t count)
{
    const struct profile_procedure *procedure = profile_procedure_at(to);
    if (!procedure)
        return;
    json_begin_row(json);
    html_put_flag(json, "call",
                  procedure != from->procedure || profile_decode(from).flow == FLOW_CALL);
    html_put_place(json, profile, to);
    json_put_count(json, "count", count);
}

static void put_targets(struct json *json, const struct profile *profile,
                        const struct profile_insn *insn)
{
    struct insn decoded = profile_decode(insn);
    if (!insn_transfers(&decoded) || decoded.flow == FLOW_RETURN)
        return;
    html_put_flag(json, "conditional", decoded.flags & INSN_CONDITIONAL);
    size_t count = 0;
    const struct profile_transfer *outcomes =
        profile_transfers_from(profile_place_of(insn), &count);
    struct json inner = {.out = json->out};
    json_begin_array(&inner, "targets");
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].taken)
            put_target(&inner, profile, insn, outcomes[i].to, outcomes[i].count);
    if (!inner.rows && !(decoded.flags & INSN_INDIRECT))
        put_target(&inner, profile, insn,
                   (struct profile_place){insn->procedure->image, decoded.target}, 0);
    json_end_array(&inner);
}

static void put_insn(struct json *json, const struct profile *profile,
                     const struct profile_insn *insn, const line_totals *lines)
{
    json_begin_row(json);
    json_put_count(json, "offset", insn->address - insn->procedure->start);
    html_put_assembly(json, insn);
    json_put_count(json, "count", insn->count);
    json_put_count(json, "cycles", profile_insn_cycles(insn));
    if (insn->file)
        HTML_PUT_INDEX(json, "line", *lines, totals_find_line(lines, insn));
    html_put_misses(json, profile, insn, 1);
    const struct profile_values *values = values_of_insn(profile, insn);
    if (values)
        html_put_values(json, values, SAMPLE_MOST);
    put_targets(json, profile, insn);
}

static void put_graph(struct json *json, const struct flow *flow,
                      const struct profile_procedure *procedure)
{
    struct procedure_graph *graph = procedure_graph_create(flow, procedure);
    json_begin_array(json, "blocks");
    ARRAY_EACH (block, graph->blocks) {
        json_begin_row(json);
        json_put_count(json, "offset", block->start - procedure->start);
        json_put_count(json, "count", block->count);
    }
    json_end_array(json);

    json_begin_array(json, "edges");
    ARRAY_EACH (edge, graph->edges) {
        json_begin_row(json);
        if (edge->from != GRAPH_OUTSIDE)
            json_put_count(json, "from", edge->from);
        if (edge->to != GRAPH_OUTSIDE)
            json_put_count(json, "to", edge->to);
        json_put_text(json, "kind", flow_edge_kind(edge->flow));
        json_put_count(json, "count", edge->count);
        html_put_flag(json, "chosen", edge->chosen);
    }
    json_end_array(json);
    procedure_graph_destroy(graph);
}

void html_put_code(struct json *json, struct html_code *code,
                   const struct profile_procedure *procedure)
{
    line_totals lines = totals_lines(procedure);
    put_source(json, code, &lines);
    json_begin_array(json, "insns");
    ARRAY_EACH (insn, procedure->insns)
        put_insn(json, code->profile, insn, &lines);
    json_end_array(json);
    put_graph(json, code->flow, procedure);
    ARRAY_CLEAR(lines);
}
