/* The Trace Event Format, which Perfetto and chrome://tracing read: a track for each thread, with a
 * slice for each call. An event of the run is a microsecond.
 *
 * A slice is written when it ends, as a "complete" event. Readers sort those by time. */
#include <inttypes.h>

#include "sim/base/map.h"
#include "sim/base/text.h"
#include "traces/counts.h"
#include "traces/dump/formats.h"

/* A process whose "threads" are the processors, and whose slices are the threads' turns. No guest
 * has an id from here on. */
enum { PROCESSORS_PID = INT32_MAX - MACHINE_MAX_PROCESSORS };

struct slice {
    const struct procedure *procedure;
    size_t depth; /* in the call stack */
    uint64_t start;
};

struct track {
    struct thread thread;
    ARRAY(struct slice) open; /* the last is the procedure that runs */
    uint64_t end;             /* of the thread's latest instruction */
};

struct chrome {
    struct counter *counter;
    uint64_t events;       /* written so far */
    struct map names;      /* as JSON members, by procedure */
    struct map tracks;     /* by the thread's number */
    struct track *running; /* NULL during a batch that is not selected */

    struct track *turn; /* who has run without a break since `turn_start` */
    uint64_t turn_start;
    uint64_t processors; /* a bit for each that has had a turn written */
};

/* A JSON string, cut to fit a line. The caller frees it. */
static char *quote(const char *text)
{
    char start[NAME_MAX_BYTES], quoted[LINE_MAX_BYTES / 2] = "";
    snprintf(start, sizeof start, "%s", text);
    FILE *stream = fmemopen(quoted, sizeof quoted, "w");
    if (!stream)
        return alloc_string("\"\"");
    text_print_json(stream, start);
    fclose(stream);
    return alloc_string(quoted);
}

static char *begin_event(struct dump *dump)
{
    struct chrome *chrome = dump->state;
    char *out = dump_begin_line(dump);
    return chrome->events++ ? PUT_LITERAL(out, ",\n") : out;
}

static void put_name(struct dump *dump, const char *kind, uint32_t pid, uint32_t tid,
                     const char *name)
{
    char *quoted = quote(name), *out = begin_event(dump);
    out += snprintf(out, LINE_MAX_BYTES,
                    "{\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
                    ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}",
                    pid, tid, kind, quoted);
    dump_end_line(dump, out);
    free(quoted);
}

static void put_slice(struct dump *dump, uint32_t pid, uint32_t tid, uint64_t start, uint64_t end,
                      const char *members)
{
    char *out = put_decimal(PUT_LITERAL(begin_event(dump), "{\"ph\":\"X\",\"pid\":"), pid, 0);
    out = put_decimal(PUT_LITERAL(out, ",\"tid\":"), tid, 0);
    out = put_decimal(PUT_LITERAL(out, ",\"ts\":"), start, 0);
    out = put_decimal(PUT_LITERAL(out, ",\"dur\":"), end - start, 0);
    out = put_bytes(out, members, strlen(members));
    dump_end_line(dump, PUT_LITERAL(out, "}"));
}

/* The caller frees it. */
static char *name_members(const char *name, const char *category)
{
    char *quoted_name = quote(name), *quoted_category = quote(category);
    char *members = alloc_printf(",\"name\":%s,\"cat\":%s", quoted_name, quoted_category);
    free(quoted_category);
    free(quoted_name);
    return members;
}

static void close_slice(struct dump *dump, struct track *track, uint64_t now)
{
    struct chrome *chrome = dump->state;
    struct slice slice = track->open.items[--track->open.count];
    if (now - slice.start < MAX(dump->options->shortest, 1))
        return;
    char *members = map_get(&chrome->names, (uintptr_t)slice.procedure, 0);
    if (!members) {
        members = name_members(slice.procedure->name, image_name(slice.procedure->image));
        map_put(&chrome->names, (uintptr_t)slice.procedure, 0, members);
    }
    put_slice(dump, track->thread.process, track->thread.id, slice.start, now, members);
}

/* A tail call, or a stub's jump to its function, ends one slice and starts another beside it. */
static void follow(void *context, struct place to, size_t depth, uint64_t now)
{
    struct dump *dump = context;
    struct track *track = ((struct chrome *)dump->state)->running;
    if (!track)
        return;
    const struct procedure *procedure = place_procedure(to);
    while (track->open.count) {
        const struct slice *last = &track->open.items[track->open.count - 1];
        if (last->depth == depth && last->procedure == procedure)
            return;
        if (last->depth < depth)
            break;
        close_slice(dump, track, now);
    }
    ARRAY_PUSH(track->open, (struct slice){procedure, depth, now});
}

static void end_turn(struct dump *dump)
{
    struct chrome *chrome = dump->state;
    const struct thread *thread = &chrome->turn->thread;
    if (!chrome->processors)
        put_name(dump, "process", PROCESSORS_PID, PROCESSORS_PID, "processors");
    uint32_t tid = PROCESSORS_PID + thread->processor;
    if (!(chrome->processors >> thread->processor & 1)) {
        char *name = alloc_printf("processor %u", thread->processor);
        put_name(dump, "thread", PROCESSORS_PID, tid, name);
        free(name);
    }
    chrome->processors |= (uint64_t)1 << thread->processor;
    if (chrome->turn->end - chrome->turn_start < dump->options->shortest)
        return;
    char *name = alloc_printf("%s %" PRIu32, thread->name, thread->id);
    char *members = name_members(name, "turn");
    put_slice(dump, PROCESSORS_PID, tid, chrome->turn_start, chrome->turn->end, members);
    free(members);
    free(name);
}

static struct track *track_of(struct dump *dump, const struct thread *thread)
{
    struct chrome *chrome = dump->state;
    struct track *track = map_get(&chrome->tracks, thread->number, 0);
    bool is_new = !track;
    if (is_new) {
        track = NEW(struct track);
        map_put(&chrome->tracks, thread->number, 0, track);
    }
    if (is_new || strcmp(track->thread.name, thread->name) != 0) {
        put_name(dump, "process", thread->process, thread->id, thread->name);
        put_name(dump, "thread", thread->process, thread->id, thread->name);
    }
    return track;
}

static void write_batch(struct dump *dump, const struct batch *batch)
{
    struct chrome *chrome = dump->state;
    struct track *track = chrome->running = track_of(dump, batch->thread);
    if (track != chrome->turn || track->end != batch->first ||
        track->thread.processor != batch->thread->processor) {
        if (chrome->turn)
            end_turn(dump);
        chrome->turn = track;
        chrome->turn_start = batch->first;
    }
    track->thread = *batch->thread;
    track->end = batch->first + batch->insn_count;
    counter_add(chrome->counter, batch);
}

static void skip_batch(struct dump *dump, const struct batch *batch)
{
    struct chrome *chrome = dump->state;
    chrome->running = NULL;
    counter_add(chrome->counter, batch);
}

static bool start(struct dump *dump, struct error *error)
{
    struct chrome *chrome = dump->state = NEW(struct chrome);
    chrome->counter = counter_create(dump->trace, error);
    if (!chrome->counter)
        return false;
    counter_listen(chrome->counter, follow, dump);
    dump_end_line(dump, PUT_LITERAL(dump_begin_line(dump), "{\"traceEvents\":[\n"));
    return true;
}

static void finish(struct dump *dump)
{
    struct chrome *chrome = dump->state;
    MAP_EACH (slot, chrome->tracks) {
        struct track *track = slot->pointer;
        while (track->open.count)
            close_slice(dump, track, track->end);
    }
    if (chrome->processors)
        end_turn(dump);
    dump_end_line(dump, PUT_LITERAL(dump_begin_line(dump),
                                    "\n],\"otherData\":{\"microsecond\":\"one instruction\"}}\n"));
}

static void clear(void *state)
{
    struct chrome *chrome = state;
    MAP_EACH (slot, chrome->tracks)
        ARRAY_CLEAR(((struct track *)slot->pointer)->open);
    map_clear_and_free(&chrome->tracks);
    map_clear_and_free(&chrome->names);
    counter_destroy(chrome->counter);
}

const struct dump_format dump_chrome = {"chrome",           .start = start,   .write = write_batch,
                                        .skip = skip_batch, .finish = finish, .clear = clear};
