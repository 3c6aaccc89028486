/* The cache of host code, and the links within it. When it is full, it is emptied. */
#include "traces/regenerate/translator.h"

#include <string.h>
#include <sys/mman.h>

#include "traces/regenerate/emit.h"

enum { STUB_BYTES = 4096, HOT_BYTES = 16 << 20, COLD_BYTES = 8 << 20 };

struct link {
    uint8_t *jump;
    const uint8_t *stub; /* where it led before */
};

/* A translated block. */
struct unit {
    const uint8_t *code;
    ARRAY(struct link) links; /* to it */
};

struct translator {
    uint8_t *mapping;
    struct map units; /* by start */
    struct emitter emitter;
    struct frame frame;
};

static void destroy_unit(struct unit *unit)
{
    ARRAY_CLEAR(unit->links);
    free(unit);
}

static void empty(struct translator *translator)
{
    MAP_EACH (slot, translator->units)
        destroy_unit(slot->pointer);
    map_clear(&translator->units);
    for (size_t i = 0; i < FRAME_TARGETS; i++)
        translator->frame.targets[i].code = translator->emitter.leave;
    translator->frame.jump = NULL;
    translator->emitter.hot.next = translator->mapping + STUB_BYTES;
    translator->emitter.cold.next = translator->mapping + HOT_BYTES;
}

struct translator *translator_create(const struct isa *isa)
{
    if (!x86_is_host())
        return NULL;
    uint8_t *mapping = mmap(NULL, HOT_BYTES + COLD_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    struct translator *translator = NEW(struct translator);
    translator->mapping = mapping;
    emitter_init(&translator->emitter, isa, (struct x86){mapping});
    empty(translator);
    return translator;
}

void translator_destroy(struct translator *translator)
{
    if (!translator)
        return;
    empty(translator);
    munmap(translator->mapping, HOT_BYTES + COLD_BYTES);
    free(translator);
}

static struct frame_target *target_for(struct translator *translator, guest_addr pc)
{
    return &translator->frame.targets[pc / INSN_BYTES % FRAME_TARGETS];
}

void translator_forget(struct translator *translator, guest_addr start)
{
    struct unit *unit = map_get(&translator->units, start, 0);
    if (!unit)
        return;
    ARRAY_EACH (link, unit->links)
        x86_patch(link->jump, link->stub);
    target_for(translator, start)->code = translator->emitter.leave;
    map_put(&translator->units, start, 0, NULL);
    destroy_unit(unit);
}

static struct unit *unit_of(struct translator *translator, const struct traced_block *block)
{
    struct unit *unit = map_get(&translator->units, block->start, 0);
    if (unit)
        return unit;
    struct emitter *emitter = &translator->emitter;
    const uint8_t *hot_end = translator->mapping + HOT_BYTES, *cold_end = hot_end + COLD_BYTES;
    if (MIN(hot_end - emitter->hot.next, cold_end - emitter->cold.next) < EMIT_MOST_BYTES)
        empty(translator);
    unit = NEW(struct unit);
    unit->code = emitter->hot.next;
    emit_block(emitter, block);
    map_put(&translator->units, block->start, 0, unit);
    return unit;
}

void translator_run(struct translator *translator, struct code *code, uint64_t *regs,
                    struct run *run)
{
    struct frame *frame = &translator->frame;
    memcpy(frame->regs, regs, SLICE_REGISTERS * sizeof *regs);
    frame->run = *run;
    frame->jump = NULL;
    while (frame->run.left && frame->run.ports.log < frame->run.log_end) {
        const struct traced_block *block = code_block_at(code, frame->run.next);
        if (!block || block->full_length > frame->run.left)
            break;
        struct unit *unit = unit_of(translator, block);
        if (frame->jump) {
            ARRAY_PUSH(unit->links, (struct link){frame->jump, x86_target(frame->jump)});
            x86_patch(frame->jump, unit->code);
        } else {
            *target_for(translator, block->start) = (struct frame_target){block->start, unit->code};
        }
        translator->emitter.enter(unit->code, frame);
    }
    *run = frame->run;
    values_widen(&translator->emitter.values, frame->regs);
    memcpy(regs, frame->regs, SLICE_REGISTERS * sizeof *regs);
}
