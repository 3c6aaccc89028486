/* Finds procedures from the shape of code that has no symbols. A wrong guess moves cost between two
 * made-up names, and changes no count. */
#include "sim/image/internal.h"

enum {
    CALL_WINDOW = 32 << 10, /* how far from doubtful code its callers are looked for, in bytes */
    PROLOGUE_INSNS = 6,
};

static struct insn insn_at(const struct image *image, guest_addr address)
{
    struct insn insn = {.flow = FLOW_FAULT, .class = CLASS_SYSTEM};
    uint32_t word = 0;
    if (image_word_at(image, address, &word))
        image->isa->decode(image->isa, word, address, &insn);
    return insn;
}

static bool is_direct(const struct insn *insn, enum insn_flow flow)
{
    return insn->flow == flow && !(insn->flags & INSN_INDIRECT);
}

guest_addr sweep_padding(const struct image *image, guest_addr start, guest_addr end)
{
    for (; start < end; start += INSN_BYTES) {
        struct insn insn = insn_at(image, start);
        if (insn.word && insn.class != CLASS_NOP)
            return start;
    }
    return end;
}

/* A call may skip the first instructions. */
static guest_addr start_of_callee(const struct image *image, guest_addr target)
{
    return target - image_skippable_at(image, target - image->isa->skippable_bytes);
}

void sweep_calls_near(const struct image *image, guest_addr start, guest_addr end,
                      struct call_targets *targets)
{
    const struct code_range *range = image_code_at(image, start);
    start -= MIN(CALL_WINDOW, start - range->start);
    end += MIN(CALL_WINDOW, range->end - end);
    for (guest_addr at = MAX(start, targets->scanned); at < end; at += INSN_BYTES) {
        struct insn insn = insn_at(image, at);
        if (is_direct(&insn, FLOW_CALL))
            map_put_number(&targets->set, start_of_callee(image, insn.target), 0, true);
    }
    targets->scanned = MAX(targets->scanned, end);
}

bool sweep_is_called(const struct call_targets *targets, guest_addr address)
{
    return map_get_number(&targets->set, address, 0);
}

static bool lowers_stack(const struct isa *isa, const struct insn *insn, guest_addr address)
{
    if (insn->class != CLASS_ALU)
        return false;
    struct uop uops[UOP_MAX];
    return isa->lift(isa, insn, address, uops) == 1 && uops->code == UOP_ADD &&
           uops->dst == isa->sp && uops->a == isa->sp && uops->b == UOP_IMM && uops->imm < 0;
}

static bool opens_frame(const struct image *image, guest_addr address)
{
    for (int i = 0; i < PROLOGUE_INSNS; i++, address += INSN_BYTES) {
        struct insn insn = insn_at(image, address);
        if (insn.flow != FLOW_NEXT)
            return false;
        if (lowers_stack(image->isa, &insn, address))
            return true;
    }
    return false;
}

struct sweep {
    const struct image *image;
    const struct call_targets *targets;
    guest_addr start, end;
    address_list starts;

    /* Of the procedure being swept. */
    guest_addr reach; /* the furthest that its branches go */
    bool has_table;   /* it jumps to addresses that cannot be seen */
    bool has_frame;
};

static bool is_sure_start(const struct sweep *sweep, guest_addr address)
{
    return sweep_is_called(sweep->targets, address) || image_skippable_at(sweep->image, address);
}

static void begin_procedure(struct sweep *sweep, guest_addr address)
{
    address_list *starts = &sweep->starts;
    if (address > (starts->count ? starts->items[starts->count - 1] : sweep->start))
        ARRAY_PUSH(*starts, address);
    sweep->reach = address;
    sweep->has_table = sweep->has_frame = false;
}

static void note_jump(struct sweep *sweep, const struct insn *insn)
{
    if (insn->flags & INSN_INDIRECT) {
        sweep->has_table |= !(insn->flags & INSN_TAIL_CALL);
        return;
    }
    bool conditional = insn->flags & INSN_CONDITIONAL;
    if (insn->target < sweep->start || insn->target >= sweep->end)
        return;
    if (!conditional && (is_sure_start(sweep, start_of_callee(sweep->image, insn->target)) ||
                         opens_frame(sweep->image, insn->target)))
        return; /* a tail call */
    sweep->reach = MAX(sweep->reach, insn->target);

    /* A branch back over a guessed start shows that the guess was wrong. */
    address_list *starts = &sweep->starts;
    while (conditional && starts->count && starts->items[starts->count - 1] > insn->target &&
           !is_sure_start(sweep, starts->items[starts->count - 1]))
        starts->count--;
}

/* Whether a procedure starts at `next`, which no branch so far reaches or passes. */
static bool starts_after(const struct sweep *sweep, const struct insn *last, guest_addr next)
{
    if (last->flow == FLOW_CALL) /* it may never return */
        return sweep->has_frame && opens_frame(sweep->image, next);
    return !sweep->has_table || opens_frame(sweep->image, next);
}

address_list sweep_procedures(const struct image *image, guest_addr start, guest_addr end,
                              const struct call_targets *targets)
{
    struct sweep sweep = {.image = image, .targets = targets, .start = start, .end = end};
    for (guest_addr at = start; at < end;) {
        if (is_sure_start(&sweep, at))
            begin_procedure(&sweep, at);
        struct insn insn = insn_at(image, at);
        sweep.has_frame = sweep.has_frame || lowers_stack(image->isa, &insn, at);
        if (insn.flow == FLOW_JUMP)
            note_jump(&sweep, &insn);

        at += INSN_BYTES;
        if (insn.flags & INSN_DELAYED && at < end)
            at += INSN_BYTES;
        bool may_be_last =
            (insn_transfers(&insn) || insn.flow == FLOW_FAULT) && !(insn.flags & INSN_CONDITIONAL);
        if (!may_be_last || sweep.reach >= at)
            continue;
        guest_addr next = at;
        while (next < end && !sweep_is_called(targets, next) &&
               sweep_padding(image, next, next + INSN_BYTES) != next)
            next += INSN_BYTES;
        if (next < end && starts_after(&sweep, &insn, next))
            begin_procedure(&sweep, next);
        at = next;
    }
    return sweep.starts;
}
