/* The JSON report: one object of arrays, with a row on each line. docs/profiles.md lists its keys,
 * which scripts rely on. */
#include "profiler/profile/flow.h"
#include "profiler/report/flow.h"
#include "profiler/report/formats.h"
#include "profiler/report/json_writer.h"
#include "profiler/report/misses.h"
#include "profiler/report/threads.h"
#include "profiler/report/totals.h"
#include "profiler/report/values.h"
#include "sim/base/text.h"

static void put_images(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "images");
    ranking images = totals_rank_images(profile);
    ARRAY_EACH (ranked, images) {
        const struct profile_image *image = ranked->item;
        json_begin_row(json);
        json_put_text(json, "name", image->name);
        json_put_text(json, "path", image->path);
        json_put_text(json, "isa", image->isa->name);
        json_put_count(json, "self", image->self);
    }
    ARRAY_CLEAR(images);
    json_end_array(json);
}

static void put_procedures(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "procedures");
    ranking procedures = totals_rank_procedures(profile, false);
    ARRAY_EACH (ranked, procedures) {
        const struct profile_procedure *procedure = ranked->item;
        json_begin_row(json);
        json_put_text(json, "name", procedure->name);
        json_put_text(json, "image", procedure->image->name);
        json_put_address(json, "address", procedure->start);
        json_put_count(json, "calls", procedure->calls);
        json_put_if_known(json, "self", procedure->self, profile_knows_self(profile, procedure));
        json_put_if_known(json, "inclusive", procedure->inclusive,
                          !(profile->lacks & LACKS_INCLUSIVE));
    }
    ARRAY_CLEAR(procedures);
    json_end_array(json);
}

static void put_procedure_events(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "procedure_events");
    ARRAY_EACH (procedure, profile->procedures) {
        if (!procedure->insns.count)
            continue;
        struct events events = profile_procedure_events(procedure);
        json_begin_row(json);
        json_put_text(json, "name", procedure->name);
        json_put_text(json, "image", procedure->image->name);
        json_put_address(json, "address", procedure->start);
        for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
            json_put_count(json, event_name(kind), events.of[kind]);
    }
    json_end_array(json);
}

static void put_arcs(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "arcs");
    ARRAY_EACH (arc, profile->arcs) {
        json_begin_row(json);
        json_put_text(json, "caller", arc->caller->name);
        json_put_text(json, "caller_image", arc->caller->image->name);
        json_put_address(json, "caller_address", arc->caller->start);
        json_put_text(json, "callee", arc->callee->name);
        json_put_text(json, "callee_image", arc->callee->image->name);
        json_put_address(json, "callee_address", arc->callee->start);
        json_put_count(json, "calls", arc->calls);
        json_put_if_known(json, "inclusive", arc->inclusive, !(profile->lacks & LACKS_INCLUSIVE));
    }
    json_end_array(json);
}

static void put_contexts(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "contexts");
    ARRAY_EACH (context, profile->contexts) {
        json_begin_row(json);
        if (context->parent)
            json_put_count(json, "parent", (size_t)(context->parent - profile->contexts.items));
        json_put_text(json, "name", context->procedure->name);
        json_put_text(json, "image", context->procedure->image->name);
        json_put_address(json, "address", context->procedure->start);
        json_put_count(json, "calls", context->calls);
        json_put_count(json, "self", context->self);
        json_put_count(json, "inclusive", context->inclusive);
    }
    json_end_array(json);
}

static void put_settings(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "settings");
    ARRAY_EACH (setting, profile->settings) {
        json_begin_row(json);
        json_put_text(json, "name", setting->name);
        json_put_text(json, "value", setting->value);
    }
    json_end_array(json);
}

static void put_lines(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "lines");
    line_totals lines = totals_all_lines(profile);
    ARRAY_EACH (line, lines) {
        json_begin_row(json);
        json_put_text(json, "file", line->file);
        json_put_count(json, "line", line->line);
        json_put_text(json, "procedure", line->procedure->name);
        json_put_text(json, "image", line->procedure->image->name);
        json_put_count(json, "count", line->count);
    }
    ARRAY_CLEAR(lines);
    json_end_array(json);
}

static void put_flow(struct json *json, const struct profile *profile)
{
    struct flow *flow = flow_create(profile);
    json_begin_array(json, "blocks");
    ARRAY_EACH (block, flow->blocks) {
        json_begin_row(json);
        json_put_text(json, "image", block->procedure->image->name);
        json_put_address(json, "address", block->start);
        json_put_count(json, "length", block->length);
        json_put_text(json, "procedure", block->procedure->name);
        json_put_count(json, "count", block->count);
    }
    json_end_array(json);

    json_begin_array(json, "edges");
    ARRAY_EACH (edge, flow->edges) {
        json_begin_row(json);
        json_put_text(json, "image", edge->from->procedure->image->name);
        json_put_address(json, "from", edge->from->start);
        json_put_text(json, "to_image", edge->to.image->name);
        json_put_address(json, "to", edge->to.address);
        json_put_text(json, "kind", flow_edge_kind(edge->flow));
        json_put_count(json, "count", edge->count);
    }
    json_end_array(json);
    flow_destroy(flow);
}

static void put_insns(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "instructions");
    const struct profile_insn *next = profile->insns.items;
    while (next && next < profile->insns.items + profile->insns.count) {
        struct profile_place place = profile_place_of(next);
        uint64_t count = profile_sum_versions(&next);
        if (!count)
            continue;
        json_begin_row(json);
        json_put_text(json, "image", place.image->name);
        json_put_address(json, "address", place.address);
        json_put_count(json, "count", count);
    }
    json_end_array(json);
}

static void put_mix(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "mix");
    mix_totals mix = totals_mix(profile, true);
    ARRAY_EACH (total, mix) {
        json_begin_row(json);
        json_put_text(json, "class", isa_class_name(total->class));
        json_put_text(json, "mnemonic", total->mnemonic);
        json_put_count(json, "count", total->count);
    }
    ARRAY_CLEAR(mix);
    json_end_array(json);
}

static void put_lacks(struct json *json, const struct profile *profile)
{
    size_t count, shown = 0;
    const struct profile_lack_row *rows = profile_lack_rows(&count);
    json_begin_array(json, "lacks");
    for (size_t i = 0; i < count; i++)
        if (profile->lacks & rows[i].lack)
            fprintf(json->out, "%s\"%s\"", shown++ ? ", " : "", rows[i].key);
    json_end_array(json);
}

void report_write_json(const struct profile *profile, const struct report_options *options,
                       FILE *out)
{
    (void)options;
    struct json json = {.out = out};
    fputs("{\n  \"command\": ", out);
    text_print_json(out, profile->command);
    fputs(",\n  \"events\": {", out);
    for (enum event_kind kind = 0; kind < profile_event_kinds(profile); kind++)
        json_put_if_known(&json, event_name(kind), profile->events.of[kind],
                          profile_knows_event(profile, kind));
    fputc('}', out);

    put_lacks(&json, profile);
    put_settings(&json, profile);
    threads_put_json(&json, profile);
    put_images(&json, profile);
    put_procedures(&json, profile);
    put_procedure_events(&json, profile);
    put_arcs(&json, profile);
    put_contexts(&json, profile);
    put_lines(&json, profile);
    put_mix(&json, profile);
    put_flow(&json, profile);
    put_insns(&json, profile);
    values_put_all(&json, profile);
    flow_put_json(&json, profile);
    misses_put_all(&json, profile);
    fputs("\n}\n", out);
}
