#include "profiler/rewrite/assembler.h"

enum { HALF_BITS = 16, ISLAND_SPACING = 1 << 18, ISLAND_WORDS = 1 << 16 };

void assembler_clear(struct assembler *as)
{
    for (enum section section = 0; section < SECTIONS; section++) {
        ARRAY_CLEAR(as->sections[section].items);
        ARRAY_CLEAR(as->sections[section].labels);
    }
    ARRAY_CLEAR(as->labels);
    ARRAY_CLEAR(as->islands);
    map_clear(&as->hops);
}

/* Labels. */

label asm_label(struct assembler *as)
{
    ARRAY_PUSH(as->labels, (struct label_place){0});
    return (label)as->labels.count;
}

label asm_label_at(struct assembler *as, guest_addr address)
{
    ARRAY_PUSH(as->labels, (struct label_place){address, .is_fixed = true, .is_bound = true});
    return (label)as->labels.count;
}

void asm_bind(struct assembler *as, label name)
{
    struct label_place *place = &as->labels.items[name - 1];
    assert(!place->is_bound);
    *place = (struct label_place){as->sections[as->section].items.count, .is_bound = true};
    ARRAY_PUSH(as->sections[as->section].labels, name);
    as->can_move = false;
}

label asm_here(struct assembler *as)
{
    label name = asm_label(as);
    asm_bind(as, name);
    return name;
}

guest_addr asm_address(const struct assembler *as, label name)
{
    const struct label_place *place = &as->labels.items[name - 1];
    assert(place->is_bound);
    return place->is_fixed ? place->where : as->start + place->where * INSN_BYTES;
}

/* Words. */

static struct item *last_item(struct assembler *as)
{
    return &as->sections[as->section].items.items[as->sections[as->section].items.count - 1];
}

void asm_word(struct assembler *as, uint32_t word)
{
    ARRAY_PUSH(as->sections[as->section].items, (struct item){.word = word,
                                                              .progress = as->progress,
                                                              .rewind = as->rewind,
                                                              .is_vague = as->is_vague});
    as->rewind += as->rewind ? INSN_BYTES : 0;
    as->can_move = false;
}

static uint32_t encode(const struct op_word *form, unsigned d, unsigned a, unsigned b, int64_t imm)
{
    assert(imm == (int16_t)imm);
    return form->fixed + d * form->d + a * form->a + b * form->b + (uint16_t)imm * form->imm;
}

uint32_t asm_encode(const struct assembler *as, enum op op, unsigned d, unsigned a, int64_t imm)
{
    assert(as->target->codes[op].count == 1);
    return encode(as->target->codes[op].words, d, a, 0, imm);
}

void asm_op(struct assembler *as, enum op op, unsigned d, unsigned a, unsigned b)
{
    const struct op_code *code = &as->target->codes[op];
    for (unsigned i = 0; i < code->count; i++)
        asm_word(as, encode(&code->words[i], d, a, b, 0));
}

void asm_imm(struct assembler *as, enum op op, unsigned d, unsigned a, int64_t imm)
{
    asm_word(as, asm_encode(as, op, d, a, imm));
}

void asm_move(struct assembler *as, unsigned d, unsigned a)
{
    asm_imm(as, OP_ADD_IMM, d, a, 0);
}

void asm_constant(struct assembler *as, unsigned d, uint64_t value)
{
    int16_t low = (int16_t)value;
    int64_t high = uop_signed(window_of(value), as->isa->word_bytes) >> HALF_BITS;
    if (high != (int16_t)high) {
        asm_constant(as, d, (uint64_t)high);
        asm_imm(as, OP_SHL, d, d, HALF_BITS);
    } else if (high) {
        asm_imm(as, OP_HIGH, d, 0, high);
    }
    if (low || !high)
        asm_imm(as, OP_ADD_IMM, d, high ? d : as->isa->zero, low);
}

/* Transfers. */

void asm_fill_slot(struct assembler *as)
{
    if (as->target->has_slots)
        asm_op(as, OP_NOP, 0, 0, 0);
}

/* Each place keeps what it said of signals, since none is delivered in a delay slot. */
static void jump(struct assembler *as, uint32_t word, label to)
{
    bool moves = as->can_move && as->target->has_slots;
    if (!moves)
        asm_word(as, asm_encode(as, OP_NOP, 0, 0, 0));
    struct item *item = last_item(as);
    uint32_t slot = item->word;
    item->word = word;
    item->to = to;
    if (as->target->has_slots)
        asm_word(as, slot);
}

void asm_goto(struct assembler *as, label to)
{
    jump(as, asm_encode(as, OP_GOTO, 0, 0, 0), to);
}

void asm_call(struct assembler *as, label to)
{
    jump(as, asm_encode(as, OP_CALL, as->isa->ra, 0, 0), to);
}

void asm_through(struct assembler *as, enum op op, unsigned d, unsigned a)
{
    jump(as, asm_encode(as, op, d, a, 0), 0);
}

void asm_branch_word(struct assembler *as, uint32_t word, label to, bool is_far)
{
    asm_word(as, word);
    last_item(as)->to = to;
    if (!is_far || !as->target->has_short_branches)
        return;
    enum section section = as->section;
    as->section = SECTION_VENEERS;
    label veneer = asm_here(as);
    asm_goto(as, to);
    as->section = section;
    last_item(as)->veneer = veneer;
}

void asm_if(struct assembler *as, enum op op, unsigned d, label to)
{
    asm_branch_word(as, asm_encode(as, op, d, 0, 0), to, false);
    asm_fill_slot(as);
}

void asm_if_different(struct assembler *as, unsigned d, unsigned a, label to)
{
    asm_op(as, OP_IF_DIFFERENT, d, a, 0);
    last_item(as)->to = to;
    asm_fill_slot(as);
}

/* Sections. */

size_t asm_unflushed(const struct assembler *as)
{
    size_t count = 0;
    for (enum section section = 0; section < SECTIONS; section++)
        count += as->sections[section].items.count;
    return count - as->flushed;
}

void asm_add_island(struct assembler *as)
{
    size_t first = as->sections[SECTION_HOT].items.count;
    ARRAY_PUSH(as->islands, (struct island){first, first + ISLAND_WORDS});
    for (size_t i = 0; i < ISLAND_WORDS; i++)
        ARRAY_PUSH(as->sections[SECTION_HOT].items,
                   (struct item){.word = asm_encode(as, OP_TRAP, 0, 0, 0)});
    as->flushed = as->sections[SECTION_HOT].items.count;
}

void asm_flush(struct assembler *as)
{
    __typeof__(as->sections[0]) *hot = &as->sections[SECTION_HOT];
    for (__typeof__(hot) other = hot + 1; other < as->sections + SECTIONS; other++) {
        ARRAY_EACH (name, other->labels)
            as->labels.items[*name - 1].where += hot->items.count;
        ARRAY_EACH (item, other->items)
            ARRAY_PUSH(hot->items, *item);
        other->labels.count = other->items.count = 0;
    }
    hot->labels.count = 0;
    size_t last = as->islands.count ? as->islands.items[as->islands.count - 1].next : 0;
    if (as->has_islands && hot->items.count - last >= ISLAND_SPACING)
        asm_add_island(as);
    as->flushed = hot->items.count;
    as->can_move = false;
}
