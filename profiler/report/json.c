/* The JSON report: one object of arrays, with a row on each line. docs/profiles.md lists its keys,
 * which scripts rely on. */
#include <inttypes.h>

#include "profiler/profile_flow.h"
#include "profiler/report/formats.h"
#include "profiler/report/totals.h"
#include "sim/base/text.h"

struct json {
    FILE *out;
    size_t rows;   /* in the open array */
    size_t fields; /* in the open row */
};

static void begin_array(struct json *json, const char *key)
{
    fprintf(json->out, ",\n  \"%s\": [", key);
    json->rows = 0;
}

static void begin_row(struct json *json)
{
    fputs(json->rows++ ? "},\n    {" : "\n    {", json->out);
    json->fields = 0;
}

static void end_array(struct json *json)
{
    fputs(json->rows ? "}\n  ]" : "]", json->out);
}

static void put_key(struct json *json, const char *key)
{
    fprintf(json->out, "%s\"%s\": ", json->fields++ ? ", " : "", key);
}

static void put_text(struct json *json, const char *key, const char *text)
{
    put_key(json, key);
    text_print_json(json->out, text);
}

static void put_count(struct json *json, const char *key, uint64_t count)
{
    put_key(json, key);
    fprintf(json->out, "%" PRIu64, count);
}

static void put_address(struct json *json, const char *key, guest_addr address)
{
    put_key(json, key);
    fprintf(json->out, "\"0x%" PRIx64 "\"", address);
}

static void put_images(struct json *json, const struct profile *profile)
{
    begin_array(json, "images");
    ranking images = totals_rank_images(profile);
    ARRAY_EACH (ranked, images) {
        const struct profile_image *image = ranked->item;
        begin_row(json);
        put_text(json, "name", image->name);
        put_text(json, "path", image->path);
        put_text(json, "isa", image->isa->name);
        put_count(json, "self", image->self);
    }
    ARRAY_CLEAR(images);
    end_array(json);
}

static void put_procedures(struct json *json, const struct profile *profile)
{
    begin_array(json, "procedures");
    ranking procedures = totals_rank_procedures(profile, false);
    ARRAY_EACH (ranked, procedures) {
        const struct profile_procedure *procedure = ranked->item;
        begin_row(json);
        put_text(json, "name", procedure->name);
        put_text(json, "image", procedure->image->name);
        put_address(json, "address", procedure->start);
        put_count(json, "calls", procedure->calls);
        put_count(json, "self", procedure->self);
        put_count(json, "inclusive", procedure->inclusive);
    }
    ARRAY_CLEAR(procedures);
    end_array(json);
}

static void put_arcs(struct json *json, const struct profile *profile)
{
    begin_array(json, "arcs");
    ARRAY_EACH (arc, profile->arcs) {
        begin_row(json);
        put_text(json, "caller", arc->caller->name);
        put_text(json, "caller_image", arc->caller->image->name);
        put_address(json, "caller_address", arc->caller->start);
        put_text(json, "callee", arc->callee->name);
        put_text(json, "callee_image", arc->callee->image->name);
        put_address(json, "callee_address", arc->callee->start);
        put_count(json, "calls", arc->calls);
        put_count(json, "inclusive", arc->inclusive);
    }
    end_array(json);
}

static void put_lines(struct json *json, const struct profile *profile)
{
    begin_array(json, "lines");
    line_totals lines = totals_all_lines(profile);
    ARRAY_EACH (line, lines) {
        begin_row(json);
        put_text(json, "file", line->file);
        put_count(json, "line", line->line);
        put_text(json, "procedure", line->procedure->name);
        put_text(json, "image", line->procedure->image->name);
        put_count(json, "count", line->count);
    }
    ARRAY_CLEAR(lines);
    end_array(json);
}

static void put_flow(struct json *json, const struct profile *profile)
{
    static const char *const kinds[] = {
        [FLOW_NEXT] = "next", [FLOW_JUMP] = "jump", [FLOW_CALL] = "call", [FLOW_RETURN] = "return"};
    struct flow *flow = flow_create(profile);
    begin_array(json, "blocks");
    ARRAY_EACH (block, flow->blocks) {
        begin_row(json);
        put_text(json, "image", block->procedure->image->name);
        put_address(json, "address", block->start);
        put_count(json, "length", block->length);
        put_text(json, "procedure", block->procedure->name);
        put_count(json, "count", block->count);
    }
    end_array(json);

    begin_array(json, "edges");
    ARRAY_EACH (edge, flow->edges) {
        begin_row(json);
        put_text(json, "image", edge->from->procedure->image->name);
        put_address(json, "from", edge->from->start);
        put_text(json, "to_image", edge->to.image->name);
        put_address(json, "to", edge->to.address);
        put_text(json, "kind", kinds[edge->flow]);
        put_count(json, "count", edge->count);
    }
    end_array(json);
    flow_destroy(flow);
}

static void put_insns(struct json *json, const struct profile *profile)
{
    begin_array(json, "instructions");
    const struct profile_insn *next = profile->insns.items;
    while (next && next < profile->insns.items + profile->insns.count) {
        struct profile_place place = profile_place_of(next);
        uint64_t count = profile_sum_versions(&next);
        if (!count)
            continue;
        begin_row(json);
        put_text(json, "image", place.image->name);
        put_address(json, "address", place.address);
        put_count(json, "count", count);
    }
    end_array(json);
}

static void put_mix(struct json *json, const struct profile *profile)
{
    begin_array(json, "mix");
    mix_totals mix = totals_mix(profile, true);
    ARRAY_EACH (total, mix) {
        begin_row(json);
        put_text(json, "class", isa_class_name(total->class));
        put_text(json, "mnemonic", total->mnemonic);
        put_count(json, "count", total->count);
    }
    ARRAY_CLEAR(mix);
    end_array(json);
}

void report_write_json(const struct profile *profile, const struct report_options *options,
                       FILE *out)
{
    (void)options;
    struct json json = {.out = out};
    fputs("{\n  \"command\": ", out);
    text_print_json(out, profile->command);
    fputs(",\n  \"events\": {", out);
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
        put_count(&json, event_name(kind), profile->events.of[kind]);
    fputc('}', out);

    begin_array(&json, "cpus");
    begin_row(&json);
    put_count(&json, "cpu", 0);
    put_count(&json, "instructions", profile->events.of[EVENT_INSTRUCTIONS]);
    end_array(&json);

    put_images(&json, profile);
    put_procedures(&json, profile);
    put_arcs(&json, profile);
    put_lines(&json, profile);
    put_mix(&json, profile);
    put_flow(&json, profile);
    put_insns(&json, profile);
    fputs("\n}\n", out);
}
