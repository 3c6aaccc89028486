#include "profiler/profile/parts.h"

extern const struct profile_part profile_contexts_part;
extern const struct profile_part profile_dataflow_part;
extern const struct profile_part profile_lacks_part;
extern const struct profile_part profile_misses_part;
extern const struct profile_part profile_settings_part;
extern const struct profile_part profile_system_part;
extern const struct profile_part profile_threads_part;
extern const struct profile_part profile_values_part;

const struct profile_part *const profile_parts[] = {
    &profile_settings_part, /* PSET */
    &profile_lacks_part,    /* PLAC */
    &profile_contexts_part, /* PCTX */
    &profile_threads_part,  /* PTHR */
    &profile_system_part,   /* PSYS */
    &profile_misses_part,   /* PMIS */
    &profile_values_part,   /* PVAL */
    &profile_dataflow_part, /* PFLO */
    NULL,
};

const void *profile_take_item(struct reader *reader, const void *items, size_t count, size_t size)
{
    size_t index = reader_below(reader, count);
    return reader->failed ? NULL : (const char *)items + index * size;
}
