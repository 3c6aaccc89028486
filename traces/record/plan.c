/* The tags of a plan, and its form in a file. */
#include "traces/record/plan.h"

void planner_clear(struct planner *planner)
{
    map_clear(&planner->tags);
    map_clear_and_free(&planner->effects);
}

/* `slot` tells apart the instructions of the block and, after them, its edges. */
static uint32_t tag_of(struct planner *planner, const struct block *block, unsigned slot,
                       enum tag_kind kind, int source)
{
    uint64_t site = ((uint64_t)slot << 16 | (uint16_t)source) << TAG_KIND_BITS | kind;
    uint64_t tag = map_get_number(&planner->tags, block->start, site);
    if (!tag) {
        tag = (planner->tags.count + 1) << TAG_KIND_BITS | kind;
        assert(tag <= UINT32_MAX);
        map_put_number(&planner->tags, block->start, site, tag);
    }
    return (uint32_t)tag;
}

void plan_record_in_block(struct planner *planner, struct block *block, unsigned at, int source)
{
    uint32_t tag = tag_of(planner, block, at, TAG_REGISTER, source);
    ARRAY_PUSH(block->records, (struct record){tag, (int16_t)source, (uint16_t)at});
}

void plan_record_on_edge(struct planner *planner, struct edge *edge, enum tag_kind kind, int source)
{
    uint32_t tag = tag_of(planner, edge->from, BLOCK_MAX_INSNS + edge->taken, kind, source);
    ARRAY_PUSH(edge->records, (struct record){.tag = tag, .source = (int16_t)source});
}

/* Tags that were made together are consecutive, so each is written against the one before. */
static void put_tag(struct buffer *out, uint32_t tag, uint32_t *previous)
{
    buffer_put_signed(out, (int64_t)tag - (*previous >> TAG_KIND_BITS << TAG_KIND_BITS));
    *previous = tag;
}

static void put_records(struct buffer *out, const struct records *records, bool in_block,
                        uint32_t *previous_tag)
{
    buffer_put_number(out, records->count);
    ARRAY_EACH (record, *records) {
        put_tag(out, record->tag, previous_tag);
        if (tag_kind(record->tag) == TAG_REGISTER)
            buffer_put_number(out, (uint64_t)record->source);
        if (in_block)
            buffer_put_number(out, record->at);
    }
}

void plan_encode_block(const struct block *block, const struct block_plan *plan, unsigned image,
                       struct buffer *out)
{
    buffer_put_number(out, image);
    buffer_put_number(out, block->region->bias);
    buffer_put_number(out, block->length);
    for (unsigned i = 0; i < block->length; i++)
        bytes_store(buffer_extend(out, INSN_BYTES), INSN_BYTES, false, block->insns[i].word);

    uint32_t previous_tag = TAG_NOTHING;
    put_records(out, &block->records, true, &previous_tag);
    buffer_put_number(out, block->edge_count);
    for (unsigned i = 0; i < block->edge_count; i++) {
        const struct edge *edge = &block->edges[i];
        bool tested = block->edge_count == 2 && plan->test_edge == i;
        buffer_put_number(out, (edge->taken ? EDGE_TAKEN : 0) | (edge->annuls ? EDGE_ANNULS : 0) |
                                   (edge->indirect ? EDGE_INDIRECT : 0) |
                                   (edge->to ? 0 : EDGE_LEAVES) | (tested ? EDGE_TESTED : 0));
        if (!edge->indirect)
            buffer_put_signed(out, (int64_t)(edge->target - block_end(block)));
        buffer_put_number(out, plan->live[i]);
        put_records(out, &edge->records, false, &previous_tag);
        if (tested)
            put_tag(out, plan->test_tag, &previous_tag);
    }
}
