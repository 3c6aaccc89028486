/* The optional parts of a profile. To add one, give `struct profile` a field that is zero when the
 * part is absent, define a `struct profile_part` in a file of its own, and list it in
 * parts.c. The required parts are complete whenever one of these functions is called, and
 * so are the optional parts listed before it. */
#pragma once

#include "profiler/profile.h"

/* Profiles being added up. */
struct profile_merge {
    struct profile *const *sources;
    size_t count;
    struct profile *sum;
    struct map images; /* from each source's to the sum's */
};

/* The sum's own for something of a source. */
struct profile_place profile_merge_place(const struct profile_merge *merge,
                                         struct profile_place place);
const struct profile_procedure *profile_merge_procedure(const struct profile_merge *merge,
                                                        const struct profile_procedure *procedure);
const struct profile_insn *profile_merge_insn(const struct profile_merge *merge,
                                              const struct profile_insn *insn);

struct profile_part {
    uint32_t type;    /* of its chunk */
    const char *name; /* for messages */
    /* Writes nothing if the profile lacks the part. */
    void (*put)(const struct profile *profile, struct buffer *out);
    /* Only if the file has the chunk. Sets `in->failed` for anything that reports could not trust.
     */
    void (*take)(struct profile *profile, struct reader *in);
    /* Makes the sum's part. Any or all of the sources may lack theirs. */
    void (*merge)(const struct profile_merge *merge);
    /* Frees the part, which may be absent or half taken. NULL for a required part. */
    void (*clear)(struct profile *profile);
};

/* Ends with NULL. */
extern const struct profile_part *const profile_parts[];

/* Reads an index into one of the profile's arrays. NULL once the reader has failed. */
#define TAKE_ITEM(reader, array) \
    profile_take_item(reader, (array).items, (array).count, sizeof *(array).items)
const void *profile_take_item(struct reader *reader, const void *items, size_t count, size_t size);
