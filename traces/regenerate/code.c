/* Keeps the definitions of blocks and the placements of images. compile.c compiles the blocks. */
#include "traces/regenerate/code.h"

#include <string.h>

#include "sim/mmu.h"
#include "traces/regenerate/translator.h"

/* Far more than the largest programs need. */
enum { BLOCK_LIMIT = 1 << 21, DEFINITION_BYTES_LIMIT = 128 << 20, PLACEMENT_LIMIT = 1 << 16 };

struct definition {
    size_t number, size;
    uint8_t bytes[];
};

/* Replaced blocks stay until the links to them are cut, which is done for many at once. */
static void free_replaced(struct code *code)
{
    MAP_EACH (slot, code->blocks) {
        struct traced_block *block = slot->pointer;
        block->ways[0].to = block->ways[1].to = NULL;
    }
    ARRAY_EACH (block, code->replaced)
        traced_block_destroy(*block);
    ARRAY_CLEAR(code->replaced);
}

void code_clear(struct code *code)
{
    free_replaced(code);
    MAP_EACH (slot, code->blocks)
        traced_block_destroy(slot->pointer);
    map_clear(&code->blocks);
    MAP_EACH (slot, code->definitions) {
        const struct definition *definition = slot->pointer;
        code->pool->definition_bytes -= definition->size;
        ARRAY_PUSH(code->pool->free_numbers, definition->number);
    }
    map_clear_and_free(&code->definitions);
    map_clear(&code->frames);
    ARRAY_CLEAR(code->placements);
}

static uint64_t frame_of(const struct code *code, guest_addr start)
{
    return map_get_number(&code->frames, start & -(guest_addr)MMU_PAGE_BYTES, 0);
}

struct traced_block *code_block_at(struct code *code, guest_addr start)
{
    struct traced_block *block = map_get(&code->blocks, start, 0);
    const struct definition *definition =
        block ? NULL : map_get(&code->definitions, start, frame_of(code, start));
    if (definition) {
        struct reader in = {.next = definition->bytes, .end = definition->bytes + definition->size};
        block = traced_block_create(code->pool->trace, start, definition->number, in);
        if (block)
            block->spans[0].version = block->spans[1].version = ++code->pool->compilations;
        map_put(&code->blocks, start, 0, block);
    }
    return block;
}

static size_t take_number(struct code_pool *pool)
{
    return pool->free_numbers.count ? pool->free_numbers.items[--pool->free_numbers.count]
                                    : pool->numbers_given++;
}

static void forget_block(struct code *code, guest_addr start)
{
    struct traced_block *block = map_get(&code->blocks, start, 0);
    if (!block)
        return;
    if (code->translator)
        translator_forget(code->translator, start);
    map_put(&code->blocks, start, 0, NULL);
    block->start = BLOCK_REPLACED;
    ARRAY_PUSH(code->replaced, block);
    if (code->replaced.count > code->blocks.capacity / 8)
        free_replaced(code);
}

static bool define(struct code *code, guest_addr start, const uint8_t *bytes, size_t size)
{
    struct definition *definition = map_get(&code->definitions, start, frame_of(code, start));
    struct code_pool *pool = code->pool;
    size_t number = definition ? definition->number : take_number(pool);
    pool->definition_bytes += size - (definition ? definition->size : 0);
    if (start == BLOCK_REPLACED || number >= BLOCK_LIMIT ||
        pool->definition_bytes > DEFINITION_BYTES_LIMIT)
        return false;
    definition = alloc_resize(definition, sizeof *definition + size, 1);
    definition->number = number;
    definition->size = size;
    memcpy(definition->bytes, bytes, size);
    map_put(&code->definitions, start, frame_of(code, start), definition);
    forget_block(code, start);
    return true;
}

static bool change_frame(struct code *code, guest_addr page, struct reader in)
{
    if (!isa_is_system(code->pool->trace->isa) || page % MMU_PAGE_BYTES || page > UINT32_MAX)
        return false;
    map_put_number(&code->frames, page, 0, reader_number(&in));
    for (guest_addr start = page; start < page + MMU_PAGE_BYTES; start += INSN_BYTES)
        forget_block(code, start);
    return !in.failed;
}

static bool read_placements(struct code *code, struct reader in)
{
    code->placements.count = 0;
    code->placements_changed = true;
    for (size_t count = reader_below(&in, PLACEMENT_LIMIT); count && !in.failed; count--) {
        struct traced_placement placement;
        placement.start = reader_number(&in);
        placement.end = reader_number(&in);
        placement.bias = reader_number(&in);
        placement.image = (unsigned)reader_below(&in, code->pool->trace->image_count);
        ARRAY_PUSH(code->placements, placement);
    }
    return !in.failed;
}

bool code_change(struct code *code, enum change_kind kind, guest_addr address, struct reader body)
{
    if (kind == CHANGE_FRAME)
        return change_frame(code, address, body);
    return kind == CHANGE_PLACEMENTS
               ? read_placements(code, body)
               : define(code, address, body.next, (size_t)(body.end - body.next));
}

struct span span_part(const struct span *span, unsigned from, unsigned to)
{
    struct span part = {.start = span->start + (guest_addr)from * INSN_BYTES,
                        .length = to - from,
                        .insns = span->insns + from,
                        .image = span->image,
                        .bias = span->bias};
    for (unsigned i = 0; i < part.length; i++)
        part.references += (part.insns[i].flags & (INSN_LOADS | INSN_STORES)) != 0;
    return part;
}
