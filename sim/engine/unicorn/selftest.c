/* Proves that the shim has taken effect, by running a few blocks that use every kind of probe. */
#include <string.h>

#include "isa/mips/mips.h"
#include "sim/base/bytes.h"
#include "sim/engine/unicorn/unicorn.h"

enum { START = 0x10000, TRIPS = 3, TAG = 7, FUEL = 100, STACK = 0x1234 };
enum { LOAD = 5 * INSN_BYTES };

static const uint32_t program[] = {
    0x24420001, /* loop: addiu v0,v0,1 */
    0x1443fffe, /*       bne   v0,v1,loop */
    0x00000000, /*       nop */
    0x00800008, /*       jr    a0 */
    0x00000000, /*       nop */
    0x24050001, /* load: li    a1,1 */
    0x8c060000, /*       lw    a2,0(zero) */
    0x0000000d, /*       break */
};

struct test {
    struct code_listener listener;
    struct engine *engine;
};

static void on_changing(struct code_listener *listener, struct region *region)
{
    (void)listener, (void)region;
}

static void on_dropping(struct code_listener *listener, struct block *block)
{
    struct engine *engine = CONTAINER_OF(listener, struct test, listener)->engine;
    engine->forget_block(engine, block);
}

static void on_page_marked(struct code_listener *listener, guest_addr page)
{
    (void)listener, (void)page;
}

static bool runs_as_planned(struct engine *engine, struct core *core)
{
    struct block *loop = code_reach(core->code, START),
                 *load = code_reach(core->code, START + LOAD);
    struct edge *back = &loop->edges[1], *jump = &loop->edges[0].to->edges[0];
    ARRAY_PUSH(loop->records, (struct record){.tag = TAG, .source = MIPS_V0, .at = 1});
    jump->site = jump;
    clock_plan(&core->clock, loop->region);

    /* By the third round, the jump finds its target in the table. */
    bool passes = true;
    for (uint64_t round = 1; round <= 3; round++) {
        uint32_t words[2 * TRIPS];
        struct crossing crossing;
        core->cpu = (struct cpu){.pc = START};
        core->cpu.regs[MIPS_V1] = TRIPS;
        core->cpu.regs[MIPS_A0] = START + LOAD;
        core->cpu.regs[MIPS_SP] = STACK;
        core->clock.fuel = FUEL;
        core->next_word = words;
        core->next_crossing = &crossing;
        passes = passes && engine->run(engine) == ENGINE_NEEDS_STEP && core->at.block == load &&
                 core->at.index == 1 && core->cpu.regs[MIPS_A1] == 1 &&
                 back->count == round * (TRIPS - 1) && core->clock.fuel == FUEL - 3 * TRIPS - 2 &&
                 core->next_word == words + COUNT_OF(words) &&
                 !memcmp(words, (uint32_t[]){TAG, 1, TAG, 2, TAG, 3}, sizeof words) &&
                 core->next_crossing == &crossing + 1 && crossing.site == jump &&
                 (uint32_t)crossing.sp == STACK && crossing.fuel == core->clock.fuel;
    }
    return passes;
}

bool unicorn_passes_selftest(struct unicorn *unicorn)
{
    struct core *core = unicorn->core, before = *core;
    struct test test = {{on_changing, on_dropping, on_page_marked}, &unicorn->engine};
    uint64_t page_size = memory_page_size(core->memory);
    uint8_t bytes[sizeof program];
    for (size_t i = 0; i < COUNT_OF(program); i++)
        bytes_store(&bytes[i * INSN_BYTES], INSN_BYTES, core->isa->big_endian, program[i]);
    memory_map(core->memory, START, page_size, MEMORY_EXEC);
    memory_poke(core->memory, START, bytes, sizeof bytes);
    core->code = code_create(core->isa, core->memory, before.code->placements, &test.listener);

    bool passes = runs_as_planned(&unicorn->engine, core);

    while (core->code->regions.count)
        code_drop(core->code, core->code->regions.items[0]);
    code_destroy(core->code);
    memory_unmap(core->memory, START, page_size);
    unicorn_forget_pages(&unicorn->engine, START, page_size);
    *core = before;
    return passes;
}
