#include "profiler/rewrite/plan.h"

enum { MAX_SLOTS = 1 << 24 };
enum { BLOCK_ENTRY = 1 << 0, BLOCK_TWO_EDGES = 1 << 1, BLOCK_HAS_SLOT = 1 << 2 };
enum { EDGE_TAKEN = 1 << 0, EDGE_ANNULS = 1 << 1, EDGE_IN_TREE = 1 << 2, EDGE_INSIDE = 1 << 3 };

struct record_layout plan_layout(const struct plan *plan)
{
    struct record_layout layout = {.counters = RECORD_HEADER_BYTES};
    uint64_t slot_bytes = (uint64_t)SLOT_WORDS * image_isa(plan->image)->word_bytes;
    layout.sites =
        ROUND_UP(layout.counters + (uint64_t)plan->counter_count * COUNTER_BYTES, SITE_BYTES);
    layout.slots = layout.sites + (uint64_t)plan->site_count * SITE_BYTES;
    layout.size = ROUND_UP(layout.slots + plan->slot_count * slot_bytes, RECORD_UNIT);
    return layout;
}

/* Writing. */

static void put_edge(const struct edge *edge, struct buffer *out)
{
    buffer_put_number(out, edge->taken * EDGE_TAKEN | edge->annuls * EDGE_ANNULS |
                               edge->in_tree * EDGE_IN_TREE | (edge->to ? EDGE_INSIDE : 0));
    if (edge->to)
        buffer_put_signed(out, (int64_t)edge->to->index - edge->from->index);
}

static void put_blocks(const struct plan *plan, struct buffer *out)
{
    uint64_t last = 0, counter = 0;
    buffer_put_number(out, plan->all.blocks.count);
    ARRAY_EACH (each, plan->all.blocks) {
        const struct block *block = *each;
        const struct probes *probes = &plan->probes[block->index];
        buffer_put_rising(out, &last, block->start - plan->bias);
        buffer_put_number(out, block->length);
        buffer_put_number(out,
                          block->entry * BLOCK_ENTRY | (block->edge_count - 1) * BLOCK_TWO_EDGES |
                              (block_exit_index(block) + 1 < block->length ? BLOCK_HAS_SLOT : 0));
        for (unsigned i = 0; i < block->edge_count; i++)
            put_edge(&block->edges[i], out);
        unsigned present = 0;
        for (enum probe probe = 0; probe < PROBES; probe++) {
            assert(!probes->counters[probe] || probes->counters[probe] == counter + 1);
            present |= (probes->counters[probe] != 0) << probe;
            counter += probes->counters[probe] != 0;
        }
        buffer_put_number(out, present);
        buffer_put_number(out, probes->aim);
        if (probes->aim != AIM_UNKNOWN)
            buffer_put_number(out, probes->number);
    }
}

static void put_marks(const struct plan *plan, struct buffer *out)
{
    uint64_t last = 0;
    int64_t block = 0;
    buffer_put_number(out, plan->marks.count);
    ARRAY_EACH (mark, plan->marks) {
        buffer_put_rising(out, &last, mark->address);
        buffer_put_signed(out, mark->progress.block - block);
        buffer_put_number(out, (uint64_t)mark->progress.index << PROBES | mark->progress.counted);
        block = mark->progress.block;
    }
}

void plan_encode(const struct plan *plan, struct buffer *out)
{
    const uint64_t numbers[] = {PLAN_VERSION,       plan->bias,       plan->entry,
                                plan->mechanism,    plan->site_count, plan->slot_count,
                                plan->imports.count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_number(out, numbers[i]);
    ARRAY_EACH (name, plan->imports)
        buffer_put_string(out, *name);

    struct buffer image = {0};
    image_encode(plan->image, true, &image);
    buffer_put_number(out, image.size);
    buffer_put(out, image.data, image.size);
    buffer_clear(&image);
    put_blocks(plan, out);
    put_marks(plan, out);
}

/* Reading. */

/* The slot of a branch in the last word of the code reads as 0. */
static void decode_block(const struct plan *plan, struct block *block, bool has_slot)
{
    const struct isa *isa = image_isa(plan->image);
    block->insns = alloc_zeroed(block->length, sizeof *block->insns);
    for (unsigned i = 0; i < block->length; i++) {
        uint32_t word = 0;
        image_word_at(plan->image, block_address(block, i) - plan->bias, &word);
        isa->decode(isa, word, block_address(block, i), &block->insns[i]);
    }
    const struct insn *exit = &block->insns[block->length - 1 - has_slot];
    block->branch = insn_transfers(exit) ? exit : NULL;
}

static void take_edge(struct plan *plan, struct reader *in, struct block *block, struct edge *edge)
{
    uint64_t flags = reader_number(in);
    *edge = (struct edge){.from = block,
                          .target = block_end(block),
                          .taken = flags & EDGE_TAKEN,
                          .annuls = flags & EDGE_ANNULS,
                          .in_tree = flags & EDGE_IN_TREE};
    uint64_t to = flags & EDGE_INSIDE ? block->index + (uint64_t)reader_signed(in) : 0;
    in->failed |= to >= plan->all.blocks.count || (edge->taken && !block->branch);
    if (in->failed)
        return;
    edge->to = flags & EDGE_INSIDE ? plan->all.blocks.items[to] : NULL;
    if (edge->taken) {
        edge->target = block->branch->target;
        edge->indirect = block->branch->flags & INSN_INDIRECT;
    }
}

static void take_probes(struct plan *plan, struct reader *in, struct probes *probes)
{
    uint64_t present = reader_below(in, 1 << PROBES);
    for (enum probe probe = 0; probe < PROBES; probe++)
        probes->counters[probe] = present >> probe & 1 ? plan->counter_count++ : 0;
    probes->aim = (enum aim)reader_below(in, AIMS);
    if (probes->aim != AIM_UNKNOWN)
        probes->number =
            reader_below(in, probes->aim == AIM_IMPORT ? plan->imports.count
                             : probes->aim == AIM_SITE ? SITE_FIRST + (uint64_t)plan->site_count
                                                       : UINT64_MAX);
}

/* A block may share only its delay slot with the next, which bounds the room that they take. */
static void take_blocks(struct plan *plan, struct reader *in)
{
    enum { LEAST_BYTES = 6 };
    size_t count = reader_count(in);
    in->failed |= count > (size_t)(in->end - in->next) / LEAST_BYTES;
    if (in->failed)
        return;
    plan->probes = alloc_zeroed(count, sizeof *plan->probes);
    for (size_t i = 0; i < count; i++) {
        struct block *block = NEW(struct block);
        *block = (struct block){.region = &plan->all, .index = (unsigned)i};
        ARRAY_PUSH(plan->all.blocks, block);
    }
    uint64_t last = 0, reached = 0;
    for (size_t i = 0; i < count && !in->failed; i++) {
        struct block *block = plan->all.blocks.items[i];
        block->start = reader_rising(in, &last) + plan->bias;
        block->length = (unsigned)reader_below(in, BLOCK_MAX_INSNS + 1);
        uint64_t flags = reader_number(in);
        bool has_slot = flags & BLOCK_HAS_SLOT;
        in->failed |= block->length <= has_slot || last < reached ||
                      !image_word_at(plan->image, last, &(uint32_t){0});
        if (in->failed)
            return;
        reached = last + (uint64_t)(block->length - has_slot) * INSN_BYTES;
        decode_block(plan, block, has_slot);
        block->entry = flags & BLOCK_ENTRY;
        block->edge_count = flags & BLOCK_TWO_EDGES ? 2 : 1;
        for (unsigned k = 0; k < block->edge_count; k++)
            take_edge(plan, in, block, &block->edges[k]);
        take_probes(plan, in, &plan->probes[i]);
    }
}

static void take_marks(struct plan *plan, struct reader *in)
{
    uint64_t last = 0, block = 0;
    for (size_t count = reader_count(in); count && !in->failed; count--) {
        guest_addr address = reader_rising(in, &last);
        block += (uint64_t)reader_signed(in);
        uint64_t packed = reader_number(in), index = packed >> PROBES;
        in->failed |= block > plan->all.blocks.count ||
                      (block && index > plan->all.blocks.items[block - 1]->length);
        ARRAY_PUSH(
            plan->marks,
            (struct mark){address, {(uint32_t)block, (uint8_t)index, packed % (1 << PROBES)}});
    }
}

static void take_image(struct plan *plan, struct reader *in)
{
    size_t size = reader_size(in);
    const uint8_t *bytes = reader_take(in, size);
    if (!in->failed)
        plan->image = image_create_from_bytes(&(struct reader){.next = bytes, .end = bytes + size});
    in->failed |= !plan->image;
}

struct plan *plan_create_from_bytes(struct reader *in)
{
    struct plan *plan = NEW(struct plan);
    in->failed |= reader_number(in) != PLAN_VERSION;
    plan->all.bias = plan->bias = reader_number(in);
    plan->entry = reader_number(in);
    plan->mechanism = (enum mechanism)reader_below(in, MECHANISMS);
    plan->counter_count = COUNTER_LOST + 1;
    plan->site_count = (uint32_t)reader_below(in, MAX_SLOTS);
    plan->slot_count = (uint32_t)reader_below(in, MAX_SLOTS + 1);
    for (size_t count = reader_count(in); count && !in->failed; count--)
        ARRAY_PUSH(plan->imports, reader_string(in));
    take_image(plan, in);
    if (!in->failed)
        take_blocks(plan, in);
    if (!in->failed)
        take_marks(plan, in);
    if (!in->failed && in->next == in->end && plan->imports.count)
        return plan;
    plan_destroy(plan);
    return NULL;
}

void plan_clear(struct plan *plan)
{
    ARRAY_EACH (name, plan->imports)
        free(*name);
    ARRAY_CLEAR(plan->imports);
    ARRAY_CLEAR(plan->marks);
    free(plan->probes);
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    ARRAY_EACH (block, plan->all.blocks) {
        free((*block)->insns);
        free(*block);
    }
    ARRAY_CLEAR(plan->all.blocks);
    image_destroy(plan->image);
    plan_clear(plan);
    free(plan);
}
