/* `qsim list`: chooses the procedures that a name means. */
#include "profiler/report/listing.h"
#include "profiler/report/totals.h"
#include "sim/base/text.h"

/* Marks the procedures of that name, their clones, and those that hold an alias or a label of that
 * name. Returns whether the name is known at all. */
static bool mark_named(const struct profile *profile, const char *name, bool *chosen)
{
    bool known = false;
    for (size_t i = 0; i < profile->procedures.count; i++)
        known |= chosen[i] = symbol_name_matches(profile->procedures.items[i].name, name);
    ARRAY_EACH (image, profile->images) {
        ARRAY_EACH (symbol, image->symbols) {
            if (!symbol_name_matches(symbol->name, name))
                continue;
            known = true;
            const struct profile_procedure *procedure =
                profile_procedure_at((struct profile_place){image, symbol->address});
            if (procedure)
                chosen[procedure - profile->procedures.items] = true;
        }
    }
    return known;
}

static bool refuse(const struct profile *profile, const char *name, bool known, struct error *error)
{
    static const char cure[] = "`qsim report` shows the procedures that ran";
    if (!name)
        return error_set(error, "the profile is empty: no instruction ran");
    if (known)
        return error_set(error, "%s is in the program, but never ran%s; %s", name,
                         profile->lacks & LACKS_LIBRARIES
                             ? ", or is in a library, which this profile lacks"
                             : "",
                         cure);

    struct suggestion suggestion = {.typed = name};
    ARRAY_EACH (procedure, profile->procedures)
        text_suggest(&suggestion, procedure->name);
    ARRAY_EACH (image, profile->images)
        ARRAY_EACH (symbol, image->symbols)
            text_suggest(&suggestion, symbol->name);
    if (!suggestion.best)
        return error_set(error, "no procedure is named %s, though it may have been inlined; %s",
                         name, cure);
    char *best = text_harmless(suggestion.best);
    error_set(error, "no procedure is named %s; did you mean %s?", name, best);
    free(best);
    return false;
}

bool *report_choose(const struct profile *profile, const char *name, struct error *error)
{
    bool *chosen = alloc_zeroed(profile->procedures.count, sizeof *chosen);
    bool known = mark_named(profile, name, chosen);
    if (memchr(chosen, true, profile->procedures.count))
        return chosen;
    free(chosen);
    refuse(profile, name, known, error);
    return NULL;
}

bool report_list(const struct profile *profile, const struct list_options *options, FILE *out,
                 struct error *error)
{
    if (options->values.wanted && !profile->value_period)
        return error_set(error, "this profile has no values; make one with `qsim --values "
                                "--profile FILE PROG`, or see its cycles alone with --cycles");
    if (profile->lacks & LACKS_INSTRUCTIONS)
        return error_set(
            error,
            "this profile lacks instruction counts, as only calls were counted; "
            "`qsim report` shows those, and `qsim rewrite --counters quick` counts the rest");
    const char *name = options->all_procedures ? NULL : options->procedure;
    bool *chosen = name ? report_choose(profile, name, error) : NULL;
    if (name && !chosen)
        return false;

    struct listing *listing = listing_create(profile, options, out);
    ranking procedures = totals_rank_procedures(profile, false);
    size_t listed = 0, most = name || options->all_procedures ? SIZE_MAX : 1;
    ARRAY_EACH (ranked, procedures) {
        const struct profile_procedure *procedure = ranked->item;
        bool wanted = name ? chosen[procedure - profile->procedures.items] : procedure->self > 0;
        if (!wanted || listed == most || !profile_knows_self(profile, procedure))
            continue;
        if (listed++)
            fputc('\n', out);
        else
            report_lacks(profile, out);
        listing_print(listing, procedure, profile->events.of[EVENT_INSTRUCTIONS]);
    }
    ARRAY_CLEAR(procedures);
    listing_destroy(listing);
    free(chosen);
    return listed || refuse(profile, name, true, error);
}
