/* Keeps the definitions of blocks and the placements of images. compile.c compiles the blocks. */
#include "traces/regenerate/code.h"

/* Far more than the largest programs need. */
enum { BLOCK_LIMIT = 1 << 21, DEFINITION_BYTES_LIMIT = 128 << 20, PLACEMENT_LIMIT = 1 << 16 };

static void forget_definition(struct code *code, struct traced_block *block)
{
    code->definition_bytes -= block->definition.size;
    buffer_clear(&block->definition);
    free(block->steps);
    free((void *)block->whole.insns);
    *block = (struct traced_block){
        .full_length = BLOCK_NOT_READY, .start = block->start, .number = block->number};
}

void code_clear(struct code *code)
{
    for (size_t i = 0; i < code->blocks.capacity; i++)
        if (code->blocks.slots[i].pointer)
            forget_definition(code, code->blocks.slots[i].pointer);
    map_clear_and_free(&code->blocks);
    ARRAY_CLEAR(code->placements);
}

struct traced_block *code_block_at(struct code *code, guest_addr start)
{
    struct traced_block *block = map_get(&code->blocks, start, 0);
    if (!block && code->blocks.count < BLOCK_LIMIT) {
        block = NEW(struct traced_block);
        block->full_length = BLOCK_NOT_READY;
        block->start = start;
        block->number = code->blocks.count;
        map_put(&code->blocks, start, 0, block);
    }
    return block;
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
        placement.image = (unsigned)reader_below(&in, code->trace->image_count);
        ARRAY_PUSH(code->placements, placement);
    }
    return !in.failed;
}

bool code_change(struct code *code, struct reader *in)
{
    enum change_kind kind = reader_below(in, CHANGE_KINDS);
    guest_addr address = reader_number(in);
    size_t size = reader_count(in);
    const uint8_t *body = reader_take(in, size);
    if (in->failed)
        return false;
    if (kind == CHANGE_PLACEMENTS)
        return read_placements(code, (struct reader){.next = body, .end = body + size});

    struct traced_block *block = code_block_at(code, address);
    if (!block || code->definition_bytes + size > DEFINITION_BYTES_LIMIT)
        return false;
    forget_definition(code, block);
    buffer_put(&block->definition, body, size);
    code->definition_bytes += size;
    return true;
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
