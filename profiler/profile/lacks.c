/* The part of a profile that says what its run could not measure. */
#include "profiler/profile/parts.h"

static const struct profile_lack_row rows[] = {
    {LACKS_INCLUSIVE, "inclusive", "inclusive costs, calling contexts and threads"},
    {LACKS_INSTRUCTIONS, "instructions", "instruction counts and self costs"},
    {LACKS_LIBRARIES, "libraries", "all that ran in libraries"},
    {LACKS_TARGETS, "targets", "the targets of returns and of jumps through tables"},
    {LACKS_DETAIL, "detail", "all that is finer than a procedure, the call graph and processors"},
};

const struct profile_lack_row *profile_lack_rows(size_t *count)
{
    *count = COUNT_OF(rows);
    return rows;
}

char *profile_describe_lacks(const struct profile *profile)
{
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!(profile->lacks & rows[i].lack))
            continue;
        char *longer = alloc_printf("%s%s%s", text ? text : "", text ? "; " : "", rows[i].words);
        free(text);
        text = longer;
    }
    return text;
}

bool profile_knows_self(const struct profile *profile, const struct profile_procedure *procedure)
{
    return !(profile->lacks & LACKS_INSTRUCTIONS) &&
           (procedure->image->self || !(profile->lacks & LACKS_LIBRARIES));
}

enum event_kind profile_event_kinds(const struct profile *profile)
{
    enum event_kind kinds = EVENT_INSN_KINDS;
    ARRAY_EACH (image, profile->images)
        kinds = MAX(kinds, event_kinds_of(image->isa));
    return kinds;
}

bool profile_knows_event(const struct profile *profile, enum event_kind kind)
{
    return kind < profile_event_kinds(profile) &&
           (kind == EVENT_CALLS || !(profile->lacks & LACKS_INSTRUCTIONS)) &&
           (kind == EVENT_INSTRUCTIONS || !(profile->lacks & LACKS_DETAIL));
}

static void put(const struct profile *profile, struct buffer *out)
{
    if (profile->lacks)
        buffer_put_number(out, profile->lacks);
}

static void take(struct profile *profile, struct reader *in)
{
    profile->lacks = (unsigned)reader_number(in);
}

/* An inclusive cost from only some of the runs would pass for the whole. */
static void merge(const struct profile_merge *merge)
{
    struct profile *sum = merge->sum;
    for (size_t i = 0; i < merge->count; i++)
        sum->lacks |= merge->sources[i]->lacks;
    if (!(sum->lacks & LACKS_INCLUSIVE))
        return;
    ARRAY_EACH (procedure, sum->procedures)
        procedure->inclusive = 0;
    ARRAY_EACH (arc, sum->arcs)
        arc->inclusive = 0;
}

static void clear(struct profile *profile)
{
    profile->lacks = 0;
}

const struct profile_part profile_lacks_part = {
    CHUNK_TYPE('P', 'L', 'A', 'C'), "list of what it lacks", put, take, merge, clear};
