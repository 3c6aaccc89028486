#include "profiler/rewrite/finder.h"

#include "sim/code.h"

struct code_finder {
    struct code_listener listener;
    struct memory *memory;
    struct placements *placements;
    struct code *code;
};

static void ignore_block(struct code_listener *listener, struct block *block)
{
    (void)listener, (void)block;
}

static void ignore_page(struct code_listener *listener, guest_addr page)
{
    (void)listener, (void)page;
}

static void load_text(struct code_finder *finder, const struct program *program)
{
    guest_addr page = memory_page_size(finder->memory), start = program->text.start & -page;
    guest_addr end = (program->text.end + page - 1) & -page;
    memory_map(finder->memory, start, end - start, MEMORY_EXEC);
    ARRAY_EACH (segment, program->file.segments) {
        guest_addr from = MAX(segment->p_vaddr, program->text.start);
        guest_addr to = MIN(segment->p_vaddr + segment->p_filesz, program->text.end);
        if (segment->p_type == PT_LOAD && from < to)
            memory_poke(finder->memory, from, program_bytes(program, from, to - from), to - from);
    }
    placements_add(finder->placements, &(struct placement){.start = program->text.start,
                                                           .end = program->text.end,
                                                           .bias = program->bias,
                                                           .image = program->image});
}

struct code_finder *code_finder_create(const struct program *program, struct error *error)
{
    struct memory *memory = memory_create(program->isa, error);
    if (!memory)
        return NULL;
    struct code_finder *finder = NEW(struct code_finder);
    /* No region is ever planned, so none is said to be changing. */
    finder->listener = (struct code_listener){.dropping = ignore_block, .page_marked = ignore_page};
    finder->memory = memory;
    finder->placements = placements_create(program->image);
    load_text(finder, program);
    finder->code = code_create(program->isa, memory, finder->placements, &finder->listener);
    return finder;
}

void code_finder_destroy(struct code_finder *finder)
{
    code_destroy(finder->code);
    placements_destroy(finder->placements);
    memory_destroy(finder->memory);
    free(finder);
}

void code_finder_reach(struct code_finder *finder, guest_addr address)
{
    code_reach(finder->code, address);
}

void code_finder_reach_targets(struct code_finder *finder, const struct program *program)
{
    ARRAY(guest_addr) missing = {0};
    do {
        missing.count = 0;
        MAP_EACH (entry, finder->code->entries)
            if (!code_block_holding(finder->code, entry->key[0]) &&
                program_has_code(program, entry->key[0]))
                ARRAY_PUSH(missing, entry->key[0]);
        ARRAY_EACH (address, missing)
            code_reach(finder->code, *address);
    } while (missing.count);
    ARRAY_CLEAR(missing);
}

bool code_finder_holds(const struct code_finder *finder, guest_addr address)
{
    return code_block_holding(finder->code, address) || code_block_with_slot(finder->code, address);
}

bool code_finder_follows_call(const struct code_finder *finder, guest_addr address)
{
    const struct block *block = code_block_with_slot(finder->code, address - INSN_BYTES);
    if (!block)
        block = code_block_holding(finder->code, address - INSN_BYTES);
    return block && block_end(block) == address && block->branch &&
           block->branch->flow == FLOW_CALL;
}

struct block *code_finder_block_at(const struct code_finder *finder, guest_addr address)
{
    struct block *block = code_block_holding(finder->code, address);
    return block && block->start == address ? block : NULL;
}
