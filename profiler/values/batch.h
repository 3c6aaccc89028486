/* Some occurrences of values, laid out so that the host's vector unit can count those of one. */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BATCH_MOST = 64, BATCH_COLUMNS = 4 };

typedef uint32_t batch_column[BATCH_MOST];

/* An occurrence has two contexts, and a sample goes by one of them or by neither. */
enum context_choice { BY_FIRST_CONTEXT, BY_SECOND_CONTEXT, BY_NO_CONTEXT };

struct occurrence {
    uint64_t value;
    uint32_t contexts[BY_NO_CONTEXT];
};

struct sample_key {
    uint64_t value, context;
};

struct batch_of_values {
    alignas(BATCH_MOST) batch_column low;
    batch_column high, contexts[BY_NO_CONTEXT];
    size_t count;
    struct occurrence first;
    struct occurrence varying; /* the bits in which any differs from the first */
};

/* Of 1 to BATCH_MOST occurrences. Only the bits of their values that are in `mask` count. */
void batch_fill(struct batch_of_values *batch, const struct occurrence *occurrences, size_t count,
                uint64_t mask);
/* To move a batch between cores: the columns that vary, and how many those are. For unpacking, the
 * batch has its `first` and `varying`. */
size_t batch_pack(const struct batch_of_values *batch, batch_column *columns);
size_t batch_unpack(struct batch_of_values *batch, const batch_column *columns);
/* How many of a full batch have this key, which batch_may_hold. */
unsigned batch_count(const struct batch_of_values *batch, enum context_choice by,
                     struct sample_key key);

static inline struct sample_key occurrence_key(const struct occurrence *occurrence,
                                               enum context_choice by)
{
    return (struct sample_key){occurrence->value,
                               by == BY_NO_CONTEXT ? 0 : occurrence->contexts[by]};
}

static inline struct sample_key batch_key(const struct batch_of_values *batch,
                                          enum context_choice by, size_t index)
{
    return (struct sample_key){(uint64_t)batch->high[index] << 32 | batch->low[index],
                               by == BY_NO_CONTEXT ? 0 : batch->contexts[by][index]};
}

/* Pointers and counters that are near in time share their high bits, so this rules out most keys.
 */
static inline bool batch_may_hold(struct sample_key first, struct sample_key varying,
                                  struct sample_key key)
{
    return !(((key.value ^ first.value) & ~varying.value) |
             ((key.context ^ first.context) & ~varying.context));
}
