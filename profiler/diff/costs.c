#include "profiler/diff/costs.h"

#include "profiler/report/report.h"
#include "sim/base/text.h"

/* JSON holds only UTF-8, and a name must match whichever kind of file it came from. */
char *costs_keep(struct costs *costs, const char *text)
{
    char *copy = text_as_utf8(text);
    ARRAY_PUSH(costs->strings, copy);
    return copy;
}

void costs_add_setting(struct costs *costs, const char *name, const char *value)
{
    ARRAY_PUSH(costs->settings,
               (struct profile_setting){costs_keep(costs, name), costs_keep(costs, value)});
}

void costs_destroy(struct costs *costs)
{
    if (!costs)
        return;
    ARRAY_EACH (text, costs->strings)
        free(*text);
    ARRAY_CLEAR(costs->strings);
    ARRAY_CLEAR(costs->settings);
    ARRAY_CLEAR(costs->procedures);
    ARRAY_CLEAR(costs->lines);
    ARRAY_CLEAR(costs->arcs);
    ARRAY_CLEAR(costs->contexts);
    free(costs);
}

/* From a profile. */

static void add_procedure(struct costs *costs, const struct profile_procedure *procedure,
                          bool chosen)
{
    const char *name = costs_keep(costs, procedure->name);
    const char *image = costs_keep(costs, procedure->image->name);
    uint64_t cost = costs->event == EVENT_INSTRUCTIONS
                        ? procedure->self
                        : profile_procedure_events(procedure).of[costs->event];
    ARRAY_PUSH(costs->procedures,
               (struct costs_procedure){name, image, procedure->start, procedure->calls, cost,
                                        procedure->self, procedure->inclusive, chosen});
    const char *file = NULL, *copy = NULL;
    ARRAY_EACH (insn, procedure->insns) {
        if (!insn->file || !insn->count)
            continue;
        copy = insn->file == file ? copy : costs_keep(costs, insn->file);
        file = insn->file;
        ARRAY_PUSH(costs->lines, (struct costs_line){name, image, copy, insn->line,
                                                     profile_insn_events(insn).of[costs->event]});
    }
}

static void add_calls(struct costs *costs, const struct profile *profile)
{
    const struct profile_procedure *all = profile->procedures.items;
    ARRAY_EACH (arc, profile->arcs)
        ARRAY_PUSH(costs->arcs, (struct costs_arc){(size_t)(arc->caller - all),
                                                   (size_t)(arc->callee - all), arc->inclusive});
    ARRAY_EACH (context, profile->contexts) {
        size_t parent =
            context->parent ? (size_t)(context->parent - profile->contexts.items) : COSTS_NONE;
        ARRAY_PUSH(costs->contexts,
                   (struct costs_context){parent, (size_t)(context->procedure - all), context->self,
                                          context->inclusive});
    }
}

struct costs *costs_create_from_profile(const struct profile *profile, enum event_kind event,
                                        const char *function, struct error *error)
{
    if (!profile_knows_event(profile, event)) {
        error_set(error,
                  "it has no count of %s; `qsim info` says what it lacks, and --event "
                  "chooses another kind",
                  event_name(event));
        return NULL;
    }
    bool *chosen = function ? report_choose(profile, function, error) : NULL;
    if (function && !chosen)
        return NULL;

    struct costs *costs = NEW(struct costs);
    costs->event = event;
    costs->command = costs_keep(costs, profile->command);
    costs->total = profile->events.of[event];
    costs->lacks = profile->lacks;
    costs->by_procedure = !(profile->lacks & LACKS_INSTRUCTIONS);
    costs->has_arcs = !(profile->lacks & LACKS_DETAIL);
    costs->by_line = costs->by_procedure && costs->has_arcs;
    ARRAY_EACH (setting, profile->settings)
        costs_add_setting(costs, setting->name, setting->value);
    if (profile->images.count)
        costs_add_setting(costs, "isa", profile->images.items[0].isa->name);
    for (size_t i = 0; i < profile->procedures.count; i++)
        add_procedure(costs, &profile->procedures.items[i], chosen && chosen[i]);
    add_calls(costs, profile);
    free(chosen);
    return costs;
}

/* One function's inclusive cost. */

static bool is_chosen(const struct costs *costs, size_t procedure)
{
    return costs->procedures.items[procedure].chosen;
}

static bool calls_others(const struct costs *costs)
{
    ARRAY_EACH (arc, costs->arcs)
        if (is_chosen(costs, arc->caller) && !is_chosen(costs, arc->callee))
            return true;
    return !costs->has_arcs;
}

/* Inclusive costs are only kept in instructions. So a procedure that ran both inside the function
 * and outside it has its cost divided as its instructions were. */
static struct function_cost cost_by_contexts(const struct costs *costs)
{
    bool *inside = alloc_zeroed(costs->contexts.count, sizeof *inside);
    uint64_t *parts = alloc_zeroed(costs->procedures.count, sizeof *parts);
    uint64_t inclusive = 0, kept = 0;
    for (size_t i = 0; i < costs->contexts.count; i++) {
        const struct costs_context *context = &costs->contexts.items[i];
        bool below = context->parent != COSTS_NONE && inside[context->parent];
        inside[i] = below || is_chosen(costs, context->procedure);
        inclusive += inside[i] && !below ? context->inclusive : 0;
        parts[context->procedure] += inside[i] ? context->self : 0;
        kept += context->self;
    }
    struct function_cost result = {0};
    uint64_t instructions = 0;
    ARRAY_EACH (procedure, costs->procedures) {
        uint64_t part = parts[procedure - costs->procedures.items];
        instructions += procedure->self;
        if (!part || !procedure->self || !procedure->cost)
            continue;
        result.cost += (uint64_t)((unsigned __int128)procedure->cost * part / procedure->self);
        result.is_estimate |= part != procedure->self;
    }
    if (costs->event == EVENT_INSTRUCTIONS)
        result = (struct function_cost){inclusive, false};
    result.is_estimate |= kept != instructions;
    free(parts);
    free(inside);
    return result;
}

/* Right unless clones reach each other through other procedures. */
static uint64_t cost_by_arcs(const struct costs *costs, uint64_t sum, uint64_t most)
{
    ARRAY_EACH (arc, costs->arcs)
        if (arc->caller != arc->callee && is_chosen(costs, arc->caller) &&
            is_chosen(costs, arc->callee))
            sum -= MIN(sum, arc->inclusive);
    return MAX(sum, most);
}

bool costs_of_function(const struct costs *costs, struct function_cost *result, struct error *error)
{
    uint64_t own = 0, inclusive = 0, most = 0;
    bool is_measured = true;
    ARRAY_EACH (procedure, costs->procedures) {
        if (!procedure->chosen)
            continue;
        own += procedure->cost;
        inclusive += procedure->inclusive;
        most = MAX(most, procedure->inclusive);
        is_measured &= procedure->self || !(costs->lacks & LACKS_LIBRARIES);
    }
    bool is_direct = costs->event == EVENT_INSTRUCTIONS && !(costs->lacks & LACKS_INCLUSIVE);
    if (is_direct && inclusive == most)
        *result = (struct function_cost){inclusive, false};
    else if (costs->by_procedure && costs->contexts.count)
        *result = cost_by_contexts(costs);
    else if (is_direct)
        *result = (struct function_cost){cost_by_arcs(costs, inclusive, most), true};
    else if (costs->by_procedure && is_measured && !calls_others(costs))
        *result = (struct function_cost){own, false};
    else
        return error_set(error,
                         "it has no inclusive costs in %s; leave out --function, or profile with "
                         "`qsim --profile`",
                         event_name(costs->event));
    return true;
}
