/* The JSON report's keys on data flow; docs/flow.md lists them. */
#include "profiler/report/flow.h"

/* The keys of the arrays that one sum gives. NULL leaves one out. */
struct sum_keys {
    enum flow_detail detail;
    const char *transfers, *uses, *passed;
};

static void put_name(struct json *json, const char *key, const char *image_key,
                     const struct flow_name *name)
{
    json_put_text(json, key, name->name);
    json_put_text(json, image_key, name->image);
}

static void put_seat(struct json *json, const struct profile *profile, const char *cpu_key,
                     const char *thread_key, struct flow_seat seat)
{
    if (seat.cpu != FLOW_ANY_CPU)
        json_put_count(json, cpu_key, seat.cpu);
    if (seat.thread)
        json_put_count(json, thread_key, (uint64_t)(seat.thread - profile->threads.items));
}

static void put_transfer(struct json *json, const struct profile *profile,
                         const struct flow_transfer *transfer)
{
    json_begin_row(json);
    put_name(json, "from", "from_image", transfer->from);
    put_name(json, "to", "to_image", transfer->to);
    put_seat(json, profile, "from_cpu", "from_thread", transfer->writer);
    put_seat(json, profile, "cpu", "thread", transfer->reader);
    json_put_count(json, "bytes", transfer->bytes);
}

static void put_use(struct json *json, const struct profile *profile, const struct flow_use *use)
{
    json_begin_row(json);
    put_name(json, "name", "image", use->global);
    json_put_address(json, "address", use->global->address);
    json_put_count(json, "size", use->global->size);
    put_name(json, "procedure", "procedure_image", use->party);
    put_seat(json, profile, "cpu", "thread", use->seat);
    json_put_count(json, "reads", use->reads);
    json_put_count(json, "writes", use->writes);
}

static void put_passed(struct json *json, const struct profile *profile,
                       const struct flow_passed *passed)
{
    json_begin_row(json);
    put_name(json, "caller", "caller_image", passed->caller);
    put_name(json, "callee", "callee_image", passed->callee);
    put_seat(json, profile, "cpu", "thread", passed->seat);
    json_put_text(json, "role", passed->is_result ? "result" : "argument");
    json_put_text(json, "place", passed->place);
    json_put_count(json, "total", flow_passed_total(passed));
    json_put_text(json, "kind", flow_kind_name(flow_passed_kind(passed)));
    json_put_key(json, "kinds");
    struct json kinds = {.out = json->out};
    fputc('{', json->out);
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        if (passed->kinds[kind])
            json_put_count(&kinds, flow_kind_name(kind), passed->kinds[kind]);
    fputc('}', json->out);
    json_put_key(json, "top");
    fputc('[', json->out);
    for (unsigned i = 0; i < passed->value_count; i++) {
        struct json inner = {.out = json->out};
        char text[FLOW_VALUE_TEXT];
        flow_spell_value(passed, passed->values[i].value, text);
        fputs(i ? ", {" : "{", json->out);
        json_put_address(&inner, "value", passed->values[i].value);
        json_put_text(&inner, "text", text);
        json_put_count(&inner, "count", passed->values[i].count);
        fputc('}', json->out);
    }
    fputc(']', json->out);
}

static void put_sum(struct json *json, const struct profile *profile, const struct sum_keys *keys)
{
    struct dataflow *sum = dataflow_create_sum(profile->flow, keys->detail);
    json_begin_array(json, keys->transfers);
    ARRAY_EACH (transfer, sum->transfers)
        put_transfer(json, profile, transfer);
    json_end_array(json);
    if (keys->uses) {
        json_begin_array(json, keys->uses);
        ARRAY_EACH (use, sum->uses)
            put_use(json, profile, use);
        json_end_array(json);
    }
    if (keys->passed) {
        json_begin_array(json, keys->passed);
        ARRAY_EACH (passed, sum->passed)
            put_passed(json, profile, passed);
        json_end_array(json);
    }
    dataflow_destroy(sum);
}

static void put_line(struct json *json, const struct flow_line *line)
{
    json_begin_row(json);
    json_put_address(json, "address", line->address);
    put_name(json, "name", "image", line->datum);
    json_put_key(json, "offset");
    fprintf(json->out, "%lld", (long long)line->offset);
    json_put_count(json, "moves", line->moves);
    json_put_count(json, "false_moves", line->false_moves);
    json_put_key(json, "falsely_shared");
    fputs(flow_line_is_falsely_shared(line) ? "true" : "false", json->out);
    json_put_key(json, "sharers");
    fputc('[', json->out);
    ARRAY_EACH (sharer, line->sharers) {
        struct json inner = {.out = json->out};
        fputs(sharer == line->sharers.items ? "{" : ", {", json->out);
        json_put_count(&inner, "cpu", sharer->cpu);
        json_put_text(&inner, "procedure", sharer->party->name);
        json_put_text(&inner, "name", sharer->datum->name);
        json_put_address(&inner, "loaded", sharer->loaded);
        json_put_address(&inner, "stored", sharer->stored);
        json_put_count(&inner, "accesses", sharer->accesses);
        fputc('}', json->out);
    }
    fputc(']', json->out);
}

void flow_put_json(struct json *json, const struct profile *profile)
{
    static const struct sum_keys sums[] = {
        {FLOW_IN_ALL, "flows", NULL, "passed"},
        {FLOW_BY_CPU, "cpu_flows", "globals", NULL},
        {FLOW_BY_CPU | FLOW_BY_THREAD, "thread_flows", "thread_globals", "thread_passed"},
    };
    if (!profile->flow)
        return;
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        put_sum(json, profile, &sums[i]);
    json_begin_array(json, "cpu_moves");
    ARRAY_EACH (move, profile->flow->moves) {
        json_begin_row(json);
        put_name(json, "name", "image", move->datum);
        json_put_count(json, "from_cpu", move->from_cpu);
        json_put_count(json, "cpu", move->to_cpu);
        json_put_count(json, "bytes", move->bytes);
    }
    json_end_array(json);
    json_begin_array(json, "shared_lines");
    ARRAY_EACH (line, profile->flow->lines)
        put_line(json, line);
    json_end_array(json);
}
