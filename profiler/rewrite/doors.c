/* Decides where the old text gets doors. With delay slots a door takes two words, so they compete:
 * those that the outside world needs come first, and a jump within the program that may miss one
 * looks its target up instead. */
#include <inttypes.h>

#include "profiler/rewrite/survey.h"

enum { MAX_MOVED_DOORS = 16 };
enum need { NEED_NONE, NEED_POSSIBLE, NEED_LIKELY, NEED_CERTAIN };

static unsigned door_bytes(const struct survey *survey)
{
    return survey->target->has_slots ? 2 * INSN_BYTES : INSN_BYTES;
}

static uint64_t own_address(const struct survey *survey, guest_addr address)
{
    return address - survey->program->bias;
}

static bool is_return_site(const struct survey *survey, const struct block *block)
{
    const struct block *before = spot_of(survey, block)->before;
    return before && block_calls(before) && spot_of(survey, before)->is_code;
}

/* The unwinder must know the address at which a signal interrupts a system call. */
static bool wants_hosting(const struct survey *survey, const struct block *block)
{
    unsigned last = block->length - 1;
    return block_calls(block) || (block->insns[last].flow == FLOW_SYSCALL &&
                                  word_of(survey, block, last)->flags & WORD_UNWOUND);
}

static enum need need_of(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    unsigned flags = word_of(survey, block, 0)->flags;
    if (flags & WORD_PAD || is_return_site(survey, block) ||
        (block_starts_procedure(block) && flags & WORD_TAKEN) ||
        block->start == survey->program->file.header.e_entry)
        return NEED_CERTAIN;
    if (flags & (WORD_TAKEN | WORD_FUNCTION) || block_starts_procedure(block) ||
        (spot->before ? wants_hosting(survey, spot->before) : !spot->follows_code))
        return NEED_LIKELY;
    return spot->before || spot->part->has_jump || spot->part->is_open ? NEED_POSSIBLE : NEED_NONE;
}

static bool is_free(const struct survey *survey, guest_addr address)
{
    if (!program_has_code(survey->program, address))
        return false;
    const struct word *word = word_at(survey, address);
    if (word->flags & (WORD_PATCHED | WORD_KEPT | WORD_READ))
        return false;
    return word->flags & WORD_CODE || (word->block && survey_is_padding(survey, word->block) &&
                                       !(word->flags & (WORD_DATA | WORD_TAKEN)));
}

static bool claim(struct survey *survey, guest_addr start, unsigned size)
{
    for (guest_addr at = start; at < start + size; at += INSN_BYTES)
        if (!is_free(survey, at))
            return false;
    for (guest_addr at = start; at < start + size; at += INSN_BYTES)
        word_at(survey, at)->flags |= WORD_PATCHED;
    return true;
}

static bool has_door_at(const struct survey *survey, guest_addr address)
{
    const struct block *block = survey_block_at(survey, address);
    const struct block *early = survey_block_at(survey, address - INSN_BYTES);
    return (block && spot_of(survey, block)->door == address) ||
           (early && spot_of(survey, early)->door == address);
}

/* A door's delay slot is harmless, so a block may start there and run on to a door that is one word
 * late. To free a word for a slot, this makes the door there late. */
static bool claim_slot(struct survey *survey, guest_addr address, unsigned depth)
{
    const struct block *block = survey_block_at(survey, address);
    if (!block || spot_of(survey, block)->door != address)
        return claim(survey, address, INSN_BYTES);
    if (!depth || !claim_slot(survey, address + door_bytes(survey), depth - 1))
        return false;
    spot_of(survey, block)->door += INSN_BYTES;
    return true;
}

static bool cut_door(struct survey *survey, const struct block *block)
{
    const bool has_slots = survey->target->has_slots;
    bool is_late = has_slots && has_door_at(survey, block->start - INSN_BYTES);
    guest_addr door = block->start + (is_late ? INSN_BYTES : 0);
    if (!is_free(survey, door) ||
        (has_slots && !claim_slot(survey, door + INSN_BYTES, MAX_MOVED_DOORS)))
        return false;
    claim(survey, door, INSN_BYTES);
    spot_of(survey, block)->door = door;
    return true;
}

/* A word of padding after a call that never returns would only crowd the door that follows. */
static bool is_mere_padding(const struct survey *survey, const struct block *block)
{
    const struct block *next = survey_block_at(survey, block_end(block));
    return survey->target->has_slots && block->length == 1 && survey_is_padding(survey, block) &&
           next && block_starts_procedure(next);
}

static bool refuse_reading(const struct survey *survey, const struct block *block,
                           struct error *error)
{
    return program_refuse(survey->program, error,
                          "it reads its own code at 0x%" PRIx64 ", which would have to change; "
                          "profile it with 'qsim --profile'",
                          own_address(survey, block->start));
}

static bool refuse_door(const struct survey *survey, const struct block *block, struct error *error)
{
    uint64_t address = own_address(survey, block->start);
    if (word_of(survey, block, 0)->flags & WORD_READ ||
        word_of(survey, block, 1)->flags & WORD_READ)
        return refuse_reading(survey, block, error);
    return program_refuse(survey->program, error,
                          "control may come to 0x%" PRIx64 " from outside, and there is no room "
                          "for a jump there; put a nop before and after that instruction",
                          address);
}

/* The jump that leads to a block is in its procedure, or in the last that has one if the code was
 * divided wrongly. */
static bool cut_doors(struct survey *survey, enum need need, struct error *error)
{
    struct part *jumping = NULL;
    ARRAY_EACH (each, survey->all.blocks) {
        struct block *block = *each;
        struct spot *spot = spot_of(survey, block);
        unsigned flags = word_of(survey, block, 0)->flags;
        jumping = spot->part->has_jump ? spot->part : jumping;
        if (need_of(survey, block) != need)
            continue;
        spot->is_enterable = true;
        if (spot->is_code && is_mere_padding(survey, block))
            word_of(survey, block, 0)->flags |= WORD_KEPT;
        else if (spot->is_code && cut_door(survey, block))
            continue;
        else if (need == NEED_CERTAIN && spot->is_code &&
                 (flags & (WORD_PAD | WORD_UNWOUND | WORD_READ) || !is_return_site(survey, block)))
            return refuse_door(survey, block, error);
        bool is_target = spot->is_code
                             ? flags & WORD_TAKEN || (!spot->predecessors && !spot->before)
                             : flags & WORD_TAKEN && !(flags & WORD_DATA);
        if (is_target && jumping)
            jumping->lacks_doors = true;
    }
    return true;
}

/* Whether the delay slot can run before the call, as it touches nothing that the call does. */
static bool has_plain_slot(const struct survey *survey, const struct block *block)
{
    unsigned exit = block_exit_index(block);
    const struct word *call = word_of(survey, block, exit), *slot = call + 1;
    return exit == block->length - 1 ||
           !((slot->uses | slot->defines) & call->defines || slot->defines & call->uses);
}

/* With no door to return to, a call has to return to the new code, unless its old return address
 * serves as a pointer. */
static enum link choose_link(struct survey *survey, const struct block *block)
{
    const struct block *resume = block->resume;
    const struct word *call = word_of(survey, block, block_exit_index(block));
    guest_addr site = block_address(block, block_exit_index(block));
    if (!resume || !has_plain_slot(survey, block))
        return LINK_CONSTANT;
    if (spot_of(survey, resume)->door)
        return block->edge_count == 1 && spot_of(survey, block)->is_code &&
                       claim(survey, site, (unsigned)(resume->start - site))
                   ? LINK_HOSTED
                   : LINK_CONSTANT;
    if (!block_calls(block) || call->defines != register_bit(survey->isa->ra))
        return LINK_CONSTANT;
    const struct word *next = word_of(survey, resume, 0);
    bool is_pointer =
        next->flags & (WORD_KEPT | WORD_DATA | WORD_LINK_USED) || next->uses & call->defines;
    return is_pointer ? LINK_CONSTANT : LINK_NATIVE;
}

static bool must_look_up(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    if (spot->origin == ORIGIN_IMPORT)
        return false;
    if (spot->origin == ORIGIN_CONSTANT) {
        const struct block *to = survey_block_at(survey, spot->constant);
        return !to || !spot_of(survey, to)->door;
    }
    if (block->branch->flow == FLOW_RETURN)
        return spot->origin == ORIGIN_COMPUTED;
    return !block_jumps_within(survey, block) || spot->part->is_open || spot->part->lacks_doors;
}

static bool check_code(const struct survey *survey, const struct block *block, struct error *error)
{
    for (unsigned i = 0; i < block->length; i++) {
        const struct insn *insn = &block->insns[i];
        uint64_t address = own_address(survey, block_address(block, i));
        const char *extension =
            insn->flow == FLOW_FAULT ? survey->isa->extension_of_word(insn->word) : NULL;
        if (extension)
            return program_refuse(survey->program, error,
                                  "the instruction at 0x%" PRIx64 " belongs to the %s extension, "
                                  "which qsim cannot decode; build it without that",
                                  address, extension);
        if (!i && word_of(survey, block, 0)->flags & WORD_DATA && block_starts_procedure(block))
            return refuse_reading(survey, block, error);
        if (word_of(survey, block, i)->flags & WORD_WRITTEN)
            return program_refuse(survey->program, error,
                                  "it stores into its own code at 0x%" PRIx64 "; profile it with "
                                  "'qsim --profile'",
                                  address);
    }
    return true;
}

bool survey_place_doors(struct survey *survey, struct error *error)
{
    ARRAY_EACH (block, survey->all.blocks)
        if (spot_of(survey, *block)->is_code && !check_code(survey, *block, error))
            return false;
    if (!cut_doors(survey, NEED_CERTAIN, error))
        return false;
    cut_doors(survey, NEED_LIKELY, error);
    ARRAY_EACH (block, survey->all.blocks)
        if (wants_hosting(survey, *block))
            spot_of(survey, *block)->link = choose_link(survey, *block);
    cut_doors(survey, NEED_POSSIBLE, error);
    ARRAY_EACH (block, survey->all.blocks) {
        struct spot *spot = spot_of(survey, *block);
        spot->looks_up = block_is_indirect(*block) && must_look_up(survey, *block);
        spot->is_enterable |= !spot->is_code;
    }
    return true;
}
