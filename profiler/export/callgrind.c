/* The Callgrind format, version 1, as Valgrind's manual specifies it: a cost for each instruction
 * and source line, and for each call site. */
#include <inttypes.h>

#include "profiler/export/export.h"
#include "sim/base/text.h"

static const char unknown_file[] = "???";

/* Each kind of name is numbered apart. */
enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION };

struct writer {
    const struct profile *profile;
    enum event_kind event;
    FILE *out;
    struct labels labels;
    struct map numbers;  /* from a kind and a string to its number */
    uint64_t *arc_costs; /* in step with the arcs */
    const char *file;    /* that cost lines are in */
};

/* A name always follows its number, so none can be taken for a number itself. */
static void put_name(struct writer *writer, const char *key, enum name_kind kind, const char *name)
{
    uint64_t number = map_get_number(&writer->numbers, kind, (uintptr_t)name);
    if (number) {
        fprintf(writer->out, "%s=(%" PRIu64 ")\n", key, number);
        return;
    }
    number = writer->numbers.count + 1;
    map_put_number(&writer->numbers, kind, (uintptr_t)name, number);
    fprintf(writer->out, "%s=(%" PRIu64 ") ", key, number);
    text_print(writer->out, name[0] ? name : unknown_file);
    fputc('\n', writer->out);
}

static const char *file_of(const struct profile_insn *insn)
{
    return insn && insn->file ? insn->file : unknown_file;
}

static unsigned line_of(const struct profile_insn *insn)
{
    return insn && insn->file ? insn->line : 0;
}

static void enter_file(struct writer *writer, const char *file)
{
    if (file != writer->file)
        put_name(writer, "fi", NAME_FILE, file);
    writer->file = file;
}

static void put_cost(struct writer *writer, guest_addr address, unsigned line, uint64_t cost)
{
    fprintf(writer->out, "0x%" PRIx64 " %u %" PRIu64 "\n", address, line, cost);
}

/* Each arc's cost in the calls that found its callee not yet on the stack. */
static uint64_t *outermost_costs(const struct profile *profile)
{
    uint64_t *costs = alloc_zeroed(profile->arcs.count, sizeof *costs);
    /* For each procedure, the first context that is not below its last outermost one. */
    size_t *open_until = alloc_zeroed(profile->procedures.count, sizeof *open_until);
    ARRAY_EACH (context, profile->contexts) {
        size_t index = (size_t)(context - profile->contexts.items);
        size_t *until = &open_until[context->procedure - profile->procedures.items];
        if (index < *until)
            continue;
        *until = index + 1 + context->descendants;
        const struct profile_arc *arc =
            context->parent ? profile_arc(profile, context->parent->procedure, context->procedure)
                            : NULL;
        if (arc)
            costs[arc - profile->arcs.items] += context->inclusive;
    }
    free(open_until);
    return costs;
}

/* Readers take a function's inclusive cost to be the sum over its callers, so where arcs overlap, a
 * recursive call must cost nothing. */
static uint64_t *find_arc_costs(const struct profile *profile)
{
    uint64_t *costs = outermost_costs(profile);
    uint64_t *incoming = alloc_zeroed(profile->procedures.count, sizeof *incoming);
    ARRAY_EACH (arc, profile->arcs)
        incoming[arc->callee - profile->procedures.items] += arc->inclusive;
    ARRAY_EACH (arc, profile->arcs) {
        bool overlaps = incoming[arc->callee - profile->procedures.items] > arc->callee->inclusive;
        if (arc->caller != arc->callee && (!overlaps || !profile->contexts.count))
            costs[arc - profile->arcs.items] = arc->inclusive;
    }
    free(incoming);
    return costs;
}

/* The part of its arc's cost that so many of its calls have. */
static uint64_t cost_of_calls(const struct writer *writer, const struct profile_arc *arc,
                              uint64_t calls)
{
    unsigned __int128 cost = writer->arc_costs[arc - writer->profile->arcs.items];
    return (uint64_t)(cost * calls / MAX(arc->calls, 1));
}

/* `earlier` is how many calls the arc's other sites have written. After "calls=0",
 * callgrind_annotate would take the cost for the caller's own. */
static void put_call(struct writer *writer, const struct arc_site *site, uint64_t earlier)
{
    const struct profile_arc *arc = site->arc;
    uint64_t calls = MAX(site->calls, 1);
    uint64_t cost =
        cost_of_calls(writer, arc, earlier + calls) - cost_of_calls(writer, arc, earlier);
    if (!site->calls && !cost)
        return;
    const struct profile_insn *from = site->insn ? site->insn : export_first_line(arc->caller);
    const struct profile_insn *to = export_first_line(arc->callee);
    enter_file(writer, file_of(from));
    if (arc->callee->image != arc->caller->image)
        put_name(writer, "cob", NAME_OBJECT, arc->callee->image->path);
    if (file_of(to) != writer->file)
        put_name(writer, "cfi", NAME_FILE, file_of(to));
    put_name(writer, "cfn", NAME_FUNCTION, label_of(&writer->labels, arc->callee));
    fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", calls, arc->callee->start,
            line_of(to));
    put_cost(writer, site->insn ? site->insn->address : arc->caller->start, line_of(from), cost);
}

static void put_procedure(struct writer *writer, const struct profile_procedure *procedure)
{
    fputc('\n', writer->out);
    writer->file = file_of(export_first_line(procedure));
    put_name(writer, "ob", NAME_OBJECT, procedure->image->path);
    put_name(writer, "fl", NAME_FILE, writer->file);
    put_name(writer, "fn", NAME_FUNCTION, label_of(&writer->labels, procedure));
    ARRAY_EACH (insn, procedure->insns) {
        uint64_t cost = profile_insn_events(insn).of[writer->event];
        if (!cost)
            continue;
        enter_file(writer, file_of(insn));
        put_cost(writer, insn->address, line_of(insn), cost);
    }
}

static void put_header(const struct profile *profile, enum event_kind event, FILE *out)
{
    fputs("# callgrind format\nversion: 1\ncreator: qsim\ncmd: ", out);
    text_print(out, profile->command);
    char *lacks = profile_describe_lacks(profile);
    if (lacks)
        fprintf(out, "\ndesc: Lacks: %s", lacks);
    free(lacks);
    const char *name = event == EVENT_INSTRUCTIONS ? "Ir" : event_name(event);
    fprintf(out, "\npositions: instr line\nevent: %s : %s\nevents: %s\nsummary: %" PRIu64 "\n",
            name, event_name(event), name, profile->events.of[event]);
}

void export_callgrind(const struct profile *profile, const struct report_options *options,
                      FILE *out)
{
    struct writer writer = {profile, options->event, out, .labels = labels_create(profile)};
    writer.arc_costs = export_has_inclusive(profile, options)
                           ? find_arc_costs(profile)
                           : alloc_zeroed(profile->arcs.count, sizeof(uint64_t));
    if (options->event != EVENT_INSTRUCTIONS)
        export_notice(options, "note: the profile has no inclusive costs in %s, so calls cost 0",
                      event_name(options->event));
    put_header(profile, options->event, out);

    call_sites sites = export_call_sites(profile);
    size_t next = 0;
    ARRAY_EACH (procedure, profile->procedures) {
        put_procedure(&writer, procedure);
        for (uint64_t earlier = 0; next < sites.count; next++) {
            const struct arc_site *site = &sites.items[next];
            if (site->arc->caller != procedure)
                break;
            earlier = next && site[-1].arc == site->arc ? earlier + site[-1].calls : 0;
            put_call(&writer, site, earlier);
        }
    }
    ARRAY_CLEAR(sites);
    free(writer.arc_costs);
    map_clear(&writer.numbers);
    labels_destroy(&writer.labels);
}
