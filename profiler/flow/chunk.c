/* A profile's data flow as a chunk; docs/profile-format.md gives the bytes. */
#include "profiler/flow/rows.h"
#include "sim/threads.h"

#include <stdio.h>

/* Writing. */

#define PUT_INDEX(out, array, item) buffer_put_number(out, (uint64_t)((item) - (array).items))
#define PUT_OPTIONAL(out, array, item) \
    buffer_put_number(out, (item) ? (uint64_t)((item) - (array).items) + 1 : 0)

static void put_names(const struct profile *profile, const flow_names *names, struct buffer *out)
{
    buffer_put_number(out, names->count);
    ARRAY_EACH (name, *names) {
        buffer_put_number(out, name->kind);
        buffer_put_string(out, name->name);
        buffer_put_string(out, name->image);
        buffer_put_number(out, name->address);
        buffer_put_number(out, name->size);
        PUT_OPTIONAL(out, profile->procedures, name->procedure);
    }
}

static void put_seat(const struct profile *profile, struct flow_seat seat, struct buffer *out)
{
    buffer_put_number(out, seat.cpu == FLOW_ANY_CPU ? 0 : seat.cpu + 1);
    PUT_OPTIONAL(out, profile->threads, seat.thread);
}

static void put_passed(const struct profile *profile, const struct flow_passed *passed,
                       struct buffer *out)
{
    PUT_INDEX(out, profile->flow->parties, passed->caller);
    PUT_INDEX(out, profile->flow->parties, passed->callee);
    buffer_put_number(out, passed->is_result);
    buffer_put_number(out, passed->order);
    buffer_put_string(out, passed->place);
    put_seat(profile, passed->seat, out);
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        buffer_put_number(out, passed->kinds[kind]);
    buffer_put_number(out, passed->value_count);
    for (unsigned i = 0; i < passed->value_count; i++) {
        buffer_put_signed(out, (int64_t)passed->values[i].value);
        buffer_put_number(out, passed->values[i].count);
    }
}

static void put_line(const struct dataflow *flow, const struct flow_line *line, struct buffer *out)
{
    buffer_put_number(out, line->address);
    PUT_INDEX(out, flow->data, line->datum);
    buffer_put_signed(out, line->offset);
    buffer_put_number(out, line->moves);
    buffer_put_number(out, line->false_moves);
    buffer_put_number(out, line->sharers.count);
    ARRAY_EACH (sharer, line->sharers) {
        PUT_INDEX(out, flow->data, sharer->datum);
        PUT_INDEX(out, flow->parties, sharer->party);
        buffer_put_number(out, sharer->cpu);
        buffer_put_number(out, sharer->loaded);
        buffer_put_number(out, sharer->stored);
        buffer_put_number(out, sharer->accesses);
    }
}

static void put(const struct profile *profile, struct buffer *out)
{
    const struct dataflow *flow = profile->flow;
    if (!flow)
        return;
    put_names(profile, &flow->parties, out);
    put_names(profile, &flow->data, out);
    buffer_put_number(out, flow->transfers.count);
    ARRAY_EACH (transfer, flow->transfers) {
        PUT_INDEX(out, flow->parties, transfer->from);
        PUT_INDEX(out, flow->parties, transfer->to);
        put_seat(profile, transfer->writer, out);
        put_seat(profile, transfer->reader, out);
        buffer_put_number(out, transfer->bytes);
    }
    buffer_put_number(out, flow->uses.count);
    ARRAY_EACH (use, flow->uses) {
        PUT_INDEX(out, flow->data, use->global);
        PUT_INDEX(out, flow->parties, use->party);
        put_seat(profile, use->seat, out);
        buffer_put_number(out, use->reads);
        buffer_put_number(out, use->writes);
    }
    buffer_put_number(out, flow->passed.count);
    ARRAY_EACH (passed, flow->passed)
        put_passed(profile, passed, out);
    buffer_put_number(out, flow->moves.count);
    ARRAY_EACH (move, flow->moves) {
        PUT_INDEX(out, flow->data, move->datum);
        buffer_put_number(out, move->from_cpu);
        buffer_put_number(out, move->to_cpu);
        buffer_put_number(out, move->bytes);
    }
    buffer_put_number(out, flow->lines.count);
    ARRAY_EACH (line, flow->lines)
        put_line(flow, line, out);
}

/* Reading. Each function takes one row. */

static unsigned take_cpu(struct reader *in)
{
    return (unsigned)reader_below(in, MACHINE_MAX_PROCESSORS);
}

static struct flow_name take_name(const struct profile *profile, unsigned kinds, struct reader *in)
{
    struct flow_name name = {.kind = (unsigned)reader_below(in, kinds)};
    name.name = reader_string(in);
    name.image = reader_string(in);
    name.address = reader_number(in);
    name.size = reader_number(in);
    size_t procedure = reader_below(in, profile->procedures.count + 1);
    name.procedure = procedure ? &profile->procedures.items[procedure - 1] : NULL;
    return name;
}

static struct flow_seat take_seat(const struct profile *profile, bool may_be_any, struct reader *in)
{
    unsigned cpu = (unsigned)reader_below(in, MACHINE_MAX_PROCESSORS + 1);
    size_t thread = reader_below(in, profile->threads.count + 1);
    in->failed |= !cpu && !may_be_any;
    return (struct flow_seat){cpu ? cpu - 1 : FLOW_ANY_CPU,
                              thread ? &profile->threads.items[thread - 1] : NULL};
}

static struct flow_transfer take_transfer(const struct profile *profile, struct reader *in)
{
    struct flow_transfer transfer = {.from = TAKE_ITEM(in, profile->flow->parties)};
    transfer.to = TAKE_ITEM(in, profile->flow->parties);
    transfer.writer = take_seat(profile, true, in);
    transfer.reader = take_seat(profile, false, in);
    transfer.bytes = reader_number(in);
    return transfer;
}

static struct flow_use take_use(const struct profile *profile, struct reader *in)
{
    struct flow_use use = {.global = TAKE_ITEM(in, profile->flow->data)};
    use.party = TAKE_ITEM(in, profile->flow->parties);
    use.seat = take_seat(profile, false, in);
    use.reads = reader_number(in);
    use.writes = reader_number(in);
    return use;
}

static struct flow_passed take_passed(const struct profile *profile, struct reader *in)
{
    struct flow_passed passed = {.caller = TAKE_ITEM(in, profile->flow->parties)};
    passed.callee = TAKE_ITEM(in, profile->flow->parties);
    passed.is_result = reader_below(in, 2);
    passed.order = (unsigned)reader_below(in, UINT8_MAX);
    char *place = reader_string(in);
    in->failed |= snprintf(passed.place, sizeof passed.place, "%s", place) >= FLOW_PLACE_TEXT;
    free(place);
    passed.seat = take_seat(profile, false, in);
    for (enum passed_kind kind = 0; kind < PASSED_KINDS; kind++)
        passed.kinds[kind] = reader_number(in);
    uint64_t left = flow_passed_total(&passed);
    in->failed |= !left;
    passed.value_count = (unsigned)reader_below(in, FLOW_MOST_VALUES + 1);
    for (struct flow_value *value = passed.values; value < passed.values + passed.value_count;
         value++) {
        value->value = (uint64_t)reader_signed(in);
        value->count = reader_number(in);
        in->failed |= value->count > left;
        left -= value->count;
    }
    return passed;
}

static struct flow_move take_move(const struct profile *profile, struct reader *in)
{
    struct flow_move move = {.datum = TAKE_ITEM(in, profile->flow->data)};
    move.from_cpu = take_cpu(in);
    move.to_cpu = take_cpu(in);
    move.bytes = reader_number(in);
    return move;
}

static struct flow_sharer take_sharer(const struct profile *profile, struct reader *in)
{
    struct flow_sharer sharer = {.datum = TAKE_ITEM(in, profile->flow->data)};
    sharer.party = TAKE_ITEM(in, profile->flow->parties);
    sharer.cpu = take_cpu(in);
    sharer.loaded = reader_number(in);
    sharer.stored = reader_number(in);
    sharer.accesses = reader_number(in);
    return sharer;
}

#define TAKE_ROWS(array, in, row)                                       \
    for (size_t left = reader_count(in); left && !(in)->failed; left--) \
    ARRAY_PUSH(array, row)

static struct flow_line take_line(const struct profile *profile, struct reader *in)
{
    struct flow_line line = {.address = reader_number(in)};
    line.datum = TAKE_ITEM(in, profile->flow->data);
    line.offset = reader_signed(in);
    line.moves = reader_number(in);
    line.false_moves = reader_number(in);
    in->failed |= line.false_moves > line.moves;
    TAKE_ROWS(line.sharers, in, take_sharer(profile, in));
    return line;
}

static void take(struct profile *profile, struct reader *in)
{
    struct dataflow *flow = profile->flow = NEW(struct dataflow);
    TAKE_ROWS(flow->parties, in, take_name(profile, PARTY_KINDS, in));
    TAKE_ROWS(flow->data, in, take_name(profile, DATUM_KINDS, in));
    TAKE_ROWS(flow->transfers, in, take_transfer(profile, in));
    TAKE_ROWS(flow->uses, in, take_use(profile, in));
    TAKE_ROWS(flow->passed, in, take_passed(profile, in));
    TAKE_ROWS(flow->moves, in, take_move(profile, in));
    TAKE_ROWS(flow->lines, in, take_line(profile, in));
    if (!in->failed)
        dataflow_combine_rows(flow);
}

static void clear(struct profile *profile)
{
    dataflow_destroy(profile->flow);
    profile->flow = NULL;
}

const struct profile_part profile_dataflow_part = {
    CHUNK_TYPE('P', 'F', 'L', 'O'), "data flow", put, take, dataflow_merge, clear};
