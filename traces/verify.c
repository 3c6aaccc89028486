/* A trace tells of one run twice: by abstract execution from witnesses, and by real execution from
 * inputs. Neither stream is derived from the other, so each checks the other. */
#include "traces/verify.h"

#include <inttypes.h>
#include <stdarg.h>

#include "sim/base/meter.h"
#include "sim/base/text.h"
#include "traces/regenerator.h"
#include "traces/replay.h"
#include "traces/verify/paging.h"
#include "traces/verify/race.h"

enum { DESCRIPTION_MAX = INSN_TEXT_MAX + 100, STEPS_AT_ONCE = 256 };

/* Up to so many instructions are stepped. That is as quick as translating them with taps, and
 * shares no code with the engines that translate. */
enum { MOST_STEPPED = 1 << 24 };

PRINTF_LIKE(3, 4)
static bool fail(const struct trace *trace, struct error *error, const char *format, ...)
{
    char problem[sizeof error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    return error_set_kind(error, ERROR_DAMAGED, "%s does not verify: %s", trace->container->path,
                          problem);
}

static bool check_chunks(const struct container *container, struct meter *meter,
                         struct error *error)
{
    bool good = container_check(container, meter, error);
    if (good && !container->complete)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s is incomplete: it was cut short after %s whole chunks, whose "
                              "checksums are good; record it again, or use it as far as it goes",
                              container->path, text_count(container->chunk_count).text);
    return good;
}

static bool check_images(const struct trace *trace, struct error *error)
{
    for (size_t number = 1; number < trace->image_count; number++) {
        struct image *image = trace_create_image(trace, number, error);
        if (!image)
            return false;
        image_destroy(image);
    }
    return true;
}

/* Cycles are an estimate, and the release that made the trace may have had another model. */
static bool check_counts(const struct trace *trace, const char *what, const struct events *found,
                         const struct events *recorded, struct error *error)
{
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        if (kind != EVENT_CYCLES && found->of[kind] != recorded->of[kind])
            return fail(trace, error, "%s with %s %s, but %s were recorded", what,
                        text_count(found->of[kind]).text, event_name(kind),
                        text_count(recorded->of[kind]).text);
    return true;
}

/* The address stream alone. */

static bool check_regeneration(const struct trace *trace, struct regenerator *regenerator,
                               struct error *error)
{
    struct events found = trace->first;
    /* Whether a conditional call was taken does not show in the stream when it leads to where it
     * would return, or when a window opens in its delay slot. */
    uint64_t possible_calls = found.of[EVENT_INSTRUCTIONS] != 0;
    struct completion step;
    while (regenerator_step(regenerator, &step)) {
        events_add_insn(&found, &step.insn, 1);
        found.of[EVENT_STORES] -= step.insn.flags & INSN_STORES && step.access == ACCESS_NONE;
        possible_calls += step.insn.flow == FLOW_CALL && step.insn.flags & INSN_CONDITIONAL;
    }
    if (trace->last.of[EVENT_CALLS] - found.of[EVENT_CALLS] <= possible_calls)
        found.of[EVENT_CALLS] = trace->last.of[EVENT_CALLS];
    /* Nor do the exceptions after the last instruction. */
    for (int kind = EVENT_INSN_KINDS; kind < EVENT_KINDS; kind++)
        found.of[kind] = trace->last.of[kind];
    return regenerator_check(regenerator, error) &&
           check_counts(trace, "its address stream ends", &found, &trace->last, error);
}

/* The input log, alone or beside the address stream. */

static bool is_same_end(const struct trace *trace, const struct stop *replayed)
{
    const struct stop *recorded = &trace->stop;
    switch (replayed->reason) {
    case STOP_END_OF_TRACE:
        return true;
    case STOP_REFUSED:
        return !replay_has_departed(trace, replayed);
    default:
        return replayed->reason == recorded->reason && replayed->status == recorded->status &&
               replayed->signal == recorded->signal;
    }
}

static bool replay_failed(const struct trace *trace, const struct machine *machine,
                          const struct stop *stop, struct error *error)
{
    if (stop->lacks_room)
        return error_set_kind(error, ERROR_NO_ROOM, "%s", stop->detail);
    return fail(trace, error, "its replay %s at event %s, unlike the recorded run%s%s",
                stop->reason == STOP_LIMIT ? "still runs" : "stops",
                text_count(machine_now(machine)).text, stop->detail[0] ? ": " : "", stop->detail);
}

/* Runs what is left of the replay. */
static bool check_end(const struct trace *trace, struct machine *machine, struct error *error)
{
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = MIN(trace->last.of[EVENT_INSTRUCTIONS], EVENT_NEVER - 1) + 1;
    struct stop stop = machine_run(machine, &limits);
    if (!is_same_end(trace, &stop))
        return replay_failed(trace, machine, &stop, error);
    struct events found = machine_events(machine);
    return check_counts(trace, "its replay ends", &found, &trace->last, error);
}

static bool is_same_step(const struct completion *a, const struct completion *b)
{
    return a->pc == b->pc && a->insn.word == b->insn.word && a->access == b->access &&
           (a->access == ACCESS_NONE || a->address == b->address);
}

static const char *describe(const struct isa *isa, const struct completion *step,
                            char text[DESCRIPTION_MAX])
{
    char insn[INSN_TEXT_MAX];
    isa->print(isa, &step->insn, step->pc, insn);
    int length = snprintf(text, DESCRIPTION_MAX, "`%s` at 0x%08" PRIx64, insn, step->pc);
    if (step->access != ACCESS_NONE)
        snprintf(text + length, DESCRIPTION_MAX - (size_t)length, " %s 0x%08" PRIx64,
                 step->access == ACCESS_LOAD ? "loading from" : "storing to", step->address);
    return text;
}

static bool streams_differ(const struct trace *trace, uint64_t event, struct completion regenerated,
                           const struct completion *executed, struct error *error)
{
    char one[DESCRIPTION_MAX], other[DESCRIPTION_MAX];
    return fail(trace, error, "at event %s its address stream has %s, but its replay has %s",
                text_count(event).text, describe(trace->isa, &regenerated, one),
                describe(trace->isa, executed, other));
}

static bool compare_batch(const struct trace *trace, const struct batch *batch,
                          struct machine *machine, struct error *error)
{
    struct completion executed[STEPS_AT_ONCE];
    struct stop stop = {0};
    size_t next = 0, count = 0;
    uint64_t event = machine_now(machine), end = event + batch->insn_count;
    const guest_addr *addresses = batch->addresses;
    for (size_t s = 0; s < batch->span_count; s++) {
        const struct span *span = batch->spans[s];
        for (unsigned i = 0; i < span->length; i++, next++, event++) {
            if (next == count) {
                next = 0;
                count =
                    machine_step_many(machine, executed, MIN(end - event, STEPS_AT_ONCE), &stop);
            }
            if (!count)
                return replay_failed(trace, machine, &stop, error);
            struct completion regenerated = span_completion(span, i, &addresses);
            if (!is_same_step(&regenerated, &executed[next]))
                return streams_differ(trace, event, regenerated, &executed[next], error);
        }
    }
    return true;
}

static bool compare_streams(const struct trace *trace, struct regenerator *regenerator,
                            struct machine *machine, struct error *error)
{
    bool is_board = isa_is_system(trace->isa), good = true;
    struct paging_check check;
    if (is_board)
        paging_check_start(&check, machine);
    for (struct batch batch; good && regenerator_next(regenerator, &batch);) {
        if (is_board)
            paging_check_expect(&check, &batch);
        good = compare_batch(trace, &batch, machine, error);
        if (good && is_board && !paging_check_holds(&check, &batch))
            good = fail(
                trace, error,
                "from event %s its address stream has another mode, ASID or TLB than its replay",
                text_count(batch.first).text);
    }
    if (is_board)
        paging_check_stop(&check);
    return good && regenerator_check(regenerator, error);
}

/* Steps from where a race last agreed, to find what differs. Returns false. */
static bool explain_race(const struct trace *trace, uint64_t agreed, const char *engine,
                         const struct machine_options *options, struct error *error)
{
    struct regenerator *regenerator = regenerator_create(trace, agreed, MOST_STEPPED, error);
    struct machine *machine = regenerator ? replay_create_machine(trace, options, error) : NULL;
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = agreed;
    if (machine)
        machine_run(machine, &limits);
    if (machine && compare_streams(trace, regenerator, machine, error))
        fail(trace, error,
             "soon after event %s its replay on %s differs from its address stream, though not "
             "when it is stepped; try another --engine",
             text_count(agreed).text, engine);
    machine_destroy(machine);
    regenerator_destroy(regenerator);
    return false;
}

static bool compare(const struct trace *trace, struct regenerator *regenerator,
                    struct machine *machine, const struct machine_options *options,
                    struct error *error)
{
    uint64_t end = trace->last.of[EVENT_INSTRUCTIONS];
    if (end - machine_now(machine) <= MOST_STEPPED)
        return compare_streams(trace, regenerator, machine, error);
    uint64_t agreed = race_run(machine, regenerator, end);
    return regenerator_check(regenerator, error) &&
           (agreed == end ||
            explain_race(trace, agreed, machine_engine_name(machine), options, error));
}

static bool check_replay(const struct trace *trace, struct regenerator *regenerator,
                         const struct machine_options *options, struct error *error)
{
    struct machine *machine = replay_create_machine(trace, options, error);
    if (!machine)
        return false;
    struct events first = machine_events(machine);
    bool good = check_counts(trace, "its replay starts", &first, &trace->first, error) &&
                (!regenerator || compare(trace, regenerator, machine, options, error)) &&
                check_end(trace, machine, error);
    machine_destroy(machine);
    return good;
}

static bool check_streams(const struct trace *trace, const struct machine_options *options,
                          struct error *error)
{
    if (!(trace->content & TRACE_ADDRESSES)) {
        meter_start(options->meter, replay_job(trace));
        return check_replay(trace, NULL, options, error);
    }
    uint64_t end;
    if (!trace_find_stream_end(trace, &end, error))
        return false;
    if (end != trace->last.of[EVENT_INSTRUCTIONS])
        return fail(trace, error, "its address stream ends at event %s, but the recording at %s",
                    text_count(end).text, text_count(trace->last.of[EVENT_INSTRUCTIONS]).text);
    struct regenerator *regenerator = regenerator_create(trace, 0, EVENT_NEVER, error);
    if (!regenerator)
        return false;
    struct machine_options unwatched = *options; /* as the regenerator keeps pace with it */
    unwatched.meter = NULL;
    bool good = trace->content & TRACE_INPUTS ? check_replay(trace, regenerator, &unwatched, error)
                                              : check_regeneration(trace, regenerator, error);
    regenerator_destroy(regenerator);
    return good;
}

static bool check_trace(const struct container *container, const struct machine_options *options,
                        struct verdict *verdict, struct error *error)
{
    struct trace *trace = trace_create(container, error);
    if (!trace)
        return false;
    trace->meter = options->meter;
    *verdict = (struct verdict){.chunks = container->chunk_count,
                                .instructions = trace->last.of[EVENT_INSTRUCTIONS] -
                                                trace->first.of[EVENT_INSTRUCTIONS],
                                .regenerated = trace->content & TRACE_ADDRESSES,
                                .replayed = trace->content & TRACE_INPUTS};
    bool good = (trace->complete || fail(trace, error, "it has no record of its end")) &&
                check_images(trace, error) && check_streams(trace, options, error);
    trace_destroy(trace);
    return good;
}

bool verify_trace(const char *path, const struct machine_options *options, struct verdict *verdict,
                  struct error *error)
{
    struct container *container = container_create(path, error);
    if (!container)
        return false;
    bool good = check_chunks(container, options->meter, error) &&
                check_trace(container, options, verdict, error);
    meter_stop(options->meter);
    container_destroy(container);
    return good;
}

char *verdict_describe(const struct verdict *verdict)
{
    const char *finding =
        !verdict->replayed
            ? "regenerate with the recorded counts; it has no inputs, so nothing was re-executed"
        : !verdict->regenerated
            ? "replay to the recorded end and counts; it has no addresses to compare them with"
            : "regenerate exactly as they re-execute";
    return alloc_printf("%s chunks pass their checksums, and %s instructions %s",
                        text_count(verdict->chunks).text, text_count(verdict->instructions).text,
                        finding);
}
