/* The loops here have a fixed length and no branch, so that the compiler makes vector code. */
#include "profiler/values/batch.h"

#ifdef __x86_64__
#define FOR_EACH_VECTOR_UNIT __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_UNIT
#endif

FOR_EACH_VECTOR_UNIT static void fill_whole(struct batch_of_values *restrict batch,
                                            const struct occurrence *restrict occurrences,
                                            uint64_t mask)
{
    typedef uint32_t __attribute__((may_alias)) word;
    enum { WORDS = sizeof *occurrences / sizeof(word) };
    enum { LOW = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, HIGH = !LOW, FIRST = 2, SECOND };
    const word *words = (const word *)occurrences;
    const uint32_t low_mask = (uint32_t)mask, high_mask = (uint32_t)(mask >> 32);
    for (size_t i = 0; i < BATCH_MOST; i++) {
        batch->low[i] = words[WORDS * i + LOW] & low_mask;
        batch->high[i] = words[WORDS * i + HIGH] & high_mask;
        batch->contexts[0][i] = words[WORDS * i + FIRST];
        batch->contexts[1][i] = words[WORDS * i + SECOND];
    }
    uint32_t low = 0, high = 0, first = 0, second = 0;
    for (size_t i = 0; i < BATCH_MOST; i++) {
        low |= batch->low[i] ^ batch->low[0];
        high |= batch->high[i] ^ batch->high[0];
        first |= batch->contexts[0][i] ^ batch->contexts[0][0];
        second |= batch->contexts[1][i] ^ batch->contexts[1][0];
    }
    batch->varying = (struct occurrence){(uint64_t)high << 32 | low, {first, second}};
}

void batch_fill(struct batch_of_values *batch, const struct occurrence *occurrences, size_t count,
                uint64_t mask)
{
    struct occurrence padded[BATCH_MOST];
    if (count < BATCH_MOST) {
        for (size_t i = 0; i < BATCH_MOST; i++)
            padded[i] = occurrences[i < count ? i : 0];
        occurrences = padded;
    }
    fill_whole(batch, occurrences, mask);
    batch->count = count;
    batch->first = *occurrences;
    batch->first.value &= mask;
}

static inline uint32_t part_of(const struct occurrence *occurrence, size_t column)
{
    const uint32_t parts[BATCH_COLUMNS] = {(uint32_t)occurrence->value,
                                           (uint32_t)(occurrence->value >> 32),
                                           occurrence->contexts[0], occurrence->contexts[1]};
    return parts[column];
}

/* Packing writes a column whether or not it varies, since that is quicker than guessing. */
FOR_EACH_VECTOR_UNIT static size_t pack(const struct batch_of_values *restrict batch,
                                        batch_column *restrict columns)
{
    const uint32_t *all[BATCH_COLUMNS] = {batch->low, batch->high, batch->contexts[0],
                                          batch->contexts[1]};
    size_t count = 0;
    for (size_t column = 0; column < BATCH_COLUMNS; column++) {
        for (size_t i = 0; i < BATCH_MOST; i++)
            columns[count][i] = all[column][i];
        count += part_of(&batch->varying, column) != 0;
    }
    return count;
}

size_t batch_pack(const struct batch_of_values *batch, batch_column *columns)
{
    return pack(batch, columns);
}

FOR_EACH_VECTOR_UNIT static size_t unpack(struct batch_of_values *restrict batch,
                                          const batch_column *restrict columns)
{
    uint32_t *all[BATCH_COLUMNS] = {batch->low, batch->high, batch->contexts[0],
                                    batch->contexts[1]};
    size_t count = 0;
    for (size_t column = 0; column < BATCH_COLUMNS; column++) {
        uint32_t varying = part_of(&batch->varying, column);
        uint32_t fixed = part_of(&batch->first, column) & ~varying;
        uint32_t *restrict to = all[column];
        for (size_t i = 0; i < BATCH_MOST; i++)
            to[i] = (columns[count][i] & varying) | fixed;
        count += varying != 0;
    }
    return count;
}

size_t batch_unpack(struct batch_of_values *batch, const batch_column *columns)
{
    return unpack(batch, columns);
}

FOR_EACH_VECTOR_UNIT static unsigned count_whole(const struct batch_of_values *batch,
                                                 enum context_choice by, struct sample_key key)
{
    const uint32_t low = (uint32_t)key.value, high = (uint32_t)(key.value >> 32);
    struct sample_key varying = occurrence_key(&batch->varying, by);
    unsigned count = 0;
    if (varying.context) {
        const uint32_t *contexts = batch->contexts[by], context = (uint32_t)key.context;
        for (size_t i = 0; i < BATCH_MOST; i++)
            count += !((batch->low[i] ^ low) | (batch->high[i] ^ high) | (contexts[i] ^ context));
    } else if (varying.value >> 32) {
        for (size_t i = 0; i < BATCH_MOST; i++)
            count += !((batch->low[i] ^ low) | (batch->high[i] ^ high));
    } else {
        for (size_t i = 0; i < BATCH_MOST; i++)
            count += batch->low[i] == low;
    }
    return count;
}

unsigned batch_count(const struct batch_of_values *batch, enum context_choice by,
                     struct sample_key key)
{
    return count_whole(batch, by, key);
}
