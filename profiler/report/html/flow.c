/* The report's data on data flow. The page adds the rows up, for whichever processor or thread the
 * reader picks. */
#include "profiler/flow/flow.h"

#include <inttypes.h>

#include "profiler/report/html/writers.h"

static void put_name(struct json *json, const struct profile *profile, const struct flow_name *name)
{
    json_begin_row(json);
    html_put_text(json, "name", name->name);
    html_put_text(json, "image", name->image);
    json_put_address(json, "address", name->address);
    json_put_count(json, "size", name->size);
    HTML_PUT_INDEX(json, "procedure", profile->procedures, name->procedure);
}

static void put_seat(struct json *json, const struct profile *profile, struct flow_seat seat)
{
    if (seat.cpu != FLOW_ANY_CPU)
        json_put_count(json, "cpu", seat.cpu);
    HTML_PUT_INDEX(json, "thread", profile->threads, seat.thread);
}

static void put_memory(struct json *json, const struct profile *profile)
{
    const struct dataflow *flow = profile->flow;
    json_begin_array(json, "transfers");
    ARRAY_EACH (transfer, flow->transfers) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "from", flow->parties, transfer->from);
        HTML_PUT_INDEX(json, "to", flow->parties, transfer->to);
        put_seat(json, profile, transfer->reader);
        json_put_count(json, "bytes", transfer->bytes);
    }
    json_end_array(json);

    json_begin_array(json, "uses");
    ARRAY_EACH (use, flow->uses) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "datum", flow->data, use->global);
        HTML_PUT_INDEX(json, "party", flow->parties, use->party);
        put_seat(json, profile, use->seat);
        json_put_count(json, "reads", use->reads);
        json_put_count(json, "writes", use->writes);
    }
    json_end_array(json);
}

static void put_sharers(struct json *json, const struct dataflow *flow,
                        const struct flow_line *line)
{
    struct json inner = {.out = json->out};
    json_begin_array(&inner, "sharers");
    ARRAY_EACH (sharer, line->sharers) {
        json_begin_row(&inner);
        HTML_PUT_INDEX(&inner, "datum", flow->data, sharer->datum);
        HTML_PUT_INDEX(&inner, "party", flow->parties, sharer->party);
        json_put_count(&inner, "cpu", sharer->cpu);
        json_put_address(&inner, "loaded", sharer->loaded);
        json_put_address(&inner, "stored", sharer->stored);
        json_put_count(&inner, "accesses", sharer->accesses);
    }
    json_end_array(&inner);
}

static void put_sharing(struct json *json, const struct dataflow *flow)
{
    json_begin_array(json, "moves");
    ARRAY_EACH (move, flow->moves) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "datum", flow->data, move->datum);
        json_put_count(json, "from", move->from_cpu);
        json_put_count(json, "to", move->to_cpu);
        json_put_count(json, "bytes", move->bytes);
    }
    json_end_array(json);

    json_begin_array(json, "lines");
    ARRAY_EACH (line, flow->lines) {
        json_begin_row(json);
        json_put_address(json, "address", line->address);
        HTML_PUT_INDEX(json, "datum", flow->data, line->datum);
        json_put_count(json, "moves", line->moves);
        json_put_count(json, "falseMoves", line->false_moves);
        html_put_flag(json, "falselyShared", flow_line_is_falsely_shared(line));
        put_sharers(json, flow, line);
    }
    json_end_array(json);
}

void html_put_flow(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "parties");
    ARRAY_EACH (party, profile->flow->parties)
        put_name(json, profile, party);
    json_end_array(json);

    json_begin_array(json, "data");
    ARRAY_EACH (datum, profile->flow->data) {
        put_name(json, profile, datum);
        html_put_flag(json, "global", datum->kind == DATUM_GLOBAL);
    }
    json_end_array(json);

    put_memory(json, profile);
    put_sharing(json, profile->flow);
}

static void put_kinds_and_values(struct json *json, const struct flow_passed *passed)
{
    const char *comma = "";
    json_put_key(json, "kinds");
    fputc('[', json->out);
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++) {
        if (!passed->kinds[kind])
            continue;
        fprintf(json->out, "%s[\"%s\",%" PRIu64 "]", comma, flow_kind_name(kind),
                passed->kinds[kind]);
        comma = ",";
    }
    fputc(']', json->out);

    json_put_key(json, "values");
    fputc('[', json->out);
    for (unsigned i = 0; i < passed->value_count; i++) {
        char text[FLOW_VALUE_TEXT];
        flow_spell_value(passed, passed->values[i].value, text);
        fprintf(json->out, "%s[\"%s\",%" PRIu64 "]", i ? "," : "", text, passed->values[i].count);
    }
    fputc(']', json->out);
}

void html_put_passed(struct json *json, const struct profile *profile)
{
    const struct dataflow *flow = profile->flow;
    json_begin_array(json, "passed");
    ARRAY_EACH (passed, flow->passed) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "from", flow->parties, passed->caller);
        HTML_PUT_INDEX(json, "to", flow->parties, passed->callee);
        html_put_flag(json, "result", passed->is_result);
        html_put_text(json, "place", passed->place);
        put_seat(json, profile, passed->seat);
        put_kinds_and_values(json, passed);
    }
    json_end_array(json);
}
