#include "traces/cache/references.h"

#include "sim/threads.h"

/* No ISA's `user_size` is larger. */
enum { SPACE_BITS = 40 };

enum { GROUP = 64 };

/* What to add to the batch's addresses so that no other address space has them. A board has
 * one space, and its batches come through a lens. */
static guest_addr base_of(const struct batch *batch)
{
    return (guest_addr)batch->thread->space << SPACE_BITS;
}

static struct reference *make_room(references *kept, size_t most)
{
    if (kept->capacity <= most) {
        kept->capacity = 2 * most + 1;
        kept->items = alloc_resize(kept->items, kept->capacity, sizeof *kept->items);
    }
    return kept->items;
}

static inline struct reference *offer(const struct line_filter *filter, struct reference *next,
                                      uint64_t line, size_t index)
{
    uint64_t *latest = &filter->latest[line & filter->mask];
    if (__builtin_expect(*latest == line, true))
        return next;
    *latest = line;
    *next = (struct reference){line, (uint32_t)index};
    return next + 1;
}

void references_filter_fetches(const struct batch *batch, struct line_filter filter,
                               references *kept)
{
    struct reference *next = make_room(kept, batch->insn_count);
    const struct span *const *spans = batch->spans;
    const guest_addr base = base_of(batch);
    for (size_t i = 0, count = batch->span_count; i < count; i++) {
        if (spans[i]->start == ADDRESS_NONE)
            continue;
        guest_addr start = base + spans[i]->start;
        uint64_t line = start >> filter.line_bits;
        uint64_t last =
            (start + (guest_addr)(spans[i]->length - 1) * INSN_BYTES) >> filter.line_bits;
        /* Most spans lie in one line or two. Offering a line twice costs less than asking which. */
        next = offer(&filter, next, line, i);
        while (++line < last)
            next = offer(&filter, next, line, i);
        next = offer(&filter, next, last, i);
    }
    kept->count = (size_t)(next - kept->items);
}

/* Which data references are kept is too hard for the host to predict. So a group of them is judged
 * without a branch, into the bits of a word, with the first one highest. */
static inline uint64_t judge_group(const struct line_filter *filter, const guest_addr *addresses,
                                   guest_addr base)
{
    uint64_t chosen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) {
        uint64_t line = (base + addresses[i]) >> filter->line_bits;
        uint64_t *latest = &filter->latest[line & filter->mask];
        chosen = 2 * chosen + (*latest != line);
        *latest = line;
    }
    return chosen;
}

void references_filter_data(const struct batch *batch, struct line_filter filter, references *kept)
{
    struct reference *next = make_room(kept, batch->address_count);
    const guest_addr *addresses = batch->addresses, base = base_of(batch);
    size_t done = 0;
    for (; !batch->failed_stores && done + GROUP <= batch->address_count; done += GROUP) {
        for (uint64_t chosen = judge_group(&filter, addresses + done, base); chosen;) {
            unsigned first = (unsigned)__builtin_clzll(chosen);
            chosen ^= (uint64_t)1 << (GROUP - 1 - first);
            *next++ = (struct reference){(base + addresses[done + first]) >> filter.line_bits,
                                         (uint32_t)(done + first)};
        }
    }
    for (; done < batch->address_count; done++)
        if (addresses[done] != ADDRESS_NONE)
            next = offer(&filter, next, (base + addresses[done]) >> filter.line_bits, done);
    kept->count = (size_t)(next - kept->items);
}

/* An instruction is fetched before it refers to data. */
static uint32_t order_of(size_t span, unsigned index, bool is_data)
{
    return 2 * ((uint32_t)span * BLOCK_MAX_INSNS + index) + is_data;
}

void references_locate_fetches(const struct batch *batch, const references *missed,
                               unsigned line_bits, misses *located)
{
    ARRAY_EACH (reference, *missed) {
        const struct span *span = batch->spans[reference->index];
        guest_addr address = reference->line << line_bits, start = base_of(batch) + span->start;
        unsigned index = address > start ? (unsigned)((address - start) / INSN_BYTES) : 0;
        ARRAY_PUSH(*located, (struct miss){address, span, (int)index,
                                           order_of(reference->index, index, false)});
    }
}

/* The index of the instruction that takes the span's address of this number. */
static unsigned index_of_reference(const struct span *span, size_t number)
{
    unsigned index = 0;
    while (!(span->insns[index].flags & (INSN_LOADS | INSN_STORES)) || number--)
        index++;
    return index;
}

void references_locate_data(const struct batch *batch, const references *missed, unsigned line_bits,
                            misses *located)
{
    size_t at = 0, earlier = 0; /* a span, and the addresses that those before it take */
    ARRAY_EACH (reference, *missed) {
        while (earlier + batch->spans[at]->references <= reference->index)
            earlier += batch->spans[at++]->references;
        unsigned index = index_of_reference(batch->spans[at], reference->index - earlier);
        ARRAY_PUSH(*located, (struct miss){reference->line << line_bits, batch->spans[at],
                                           (int)index, order_of(at, index, true)});
    }
}
