/* What is found out about a program's code, and decided for it, before any new code is written.
 *
 * Every word of the text is translated, whatever it is, and the program goes on seeing only its
 * original addresses. So control comes back to the old text with every return, callback and jump
 * through a table, and there a *door*, a jump that replaces the old instruction, leads on to the
 * translation. Doors are cut only in what is known to be code, and the rest of that becomes traps:
 * a way in that nobody foresaw stops the program, and cannot go uncounted. */
#pragma once

#include "profiler/rewrite/plan.h"
#include "profiler/rewrite/program.h"

enum word_flag {
    WORD_TAKEN = 1 << 0,     /* something holds or computes its address */
    WORD_PAD = 1 << 1,       /* an exception may land here */
    WORD_FUNCTION = 1 << 2,  /* a symbol or an unwinding table says that one starts here */
    WORD_DESCRIBED = 1 << 3, /* it lies in such a function */
    WORD_UNWOUND = 1 << 4,   /* it has an unwinding table */
    WORD_DATA = 1 << 5,      /* a symbol or a reference, perhaps with an index, suggests data */
    WORD_READ = 1 << 6,      /* the program refers to this very word */
    WORD_WRITTEN = 1 << 7,
    WORD_LINK_USED = 1 << 8, /* it is a return address, and the callee computes with it */
    WORD_CODE = 1 << 9,
    WORD_PATCHED = 1 << 10,  /* it is part of a door, or of a call that stays in the old text */
    WORD_KEPT = 1 << 11,     /* it stays as it is, though it is code */
    WORD_LINKED = 1 << 12,   /* it runs after a load-linked, up to the store-conditional */
    WORD_CONSTANT = 1 << 13, /* its result is known */
};

struct word {
    struct block *block;    /* the one that starts here, or NULL */
    uint32_t uses, defines; /* integer registers */
    unsigned flags;
};

/* Where the address for an indirect transfer comes from. */
enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_CONSTANT,
    ORIGIN_IMPORT, /* the loader, which finds it in a library */
    ORIGIN_LOADED,
    ORIGIN_TABLE, /* an offset that is loaded and added to gp */
    ORIGIN_COMPUTED,
};

/* The blocks of one procedure. */
struct part {
    struct region region;
    guest_addr gp;    /* 0 if it is not known */
    bool has_jump;    /* an indirect one that is no return or tail call */
    bool is_open;     /* it computes where it jumps, so any of its instructions may be a target */
    bool lacks_doors; /* for some likely target of its jumps */
    bool takes_start, takes_end; /* it computes where the program starts, and its text ends */
    uint32_t return_live;        /* the spare registers that its callers expect it to keep */
    uint32_t jump_live;          /* the spare registers that those targets read */
};

/* How a call leaves its return address. */
enum link {
    LINK_CONSTANT, /* the old one is put in the register */
    LINK_HOSTED,   /* the call is made from its old place */
    LINK_NATIVE,   /* it is an address in the new code */
};

/* What goes with each block. */
struct spot {
    struct part *part;
    unsigned predecessors; /* by direct edges */
    unsigned callers;      /* the calls among those */
    struct block *before;  /* the call, system call or trap that control may go on from to here */
    bool is_code;
    bool follows_code; /* one of its predecessors is code, and no mere padding or data */

    /* Of its last instruction: an indirect transfer's target, or a system call's number. */
    enum origin origin;
    uint64_t constant;

    bool is_enterable; /* control may come other than by an edge */
    guest_addr door;   /* the jump of its door, which may be a word late; or 0 */
    bool looks_up;     /* its indirect transfer finds and counts each target as it goes */
    uint8_t linked;    /* by bit, the edges that lie between a load-linked and its store */
    enum link link;    /* also for a system call */
    uint32_t live;     /* the registers whose values matter at its start */
    uint32_t unread;   /* the spare ones that are written on the way to its end, and not read */
    guest_addr window; /* what the base register holds at its start, unless that is live */
};

struct survey {
    struct program *program;
    const struct isa *isa;
    const struct target *target;
    struct code_finder *finder;
    struct word *words; /* of the text */
    struct region all;  /* every block, by address. Direct calls are edges too */
    struct spot *spots; /* by block */
    ARRAY(struct part *) parts;
    uint32_t spare; /* the registers that carry nothing through a call or a return */
};

/* survey.c: divides the text into blocks, and tells code from data. */
struct survey *survey_create(struct program *program, struct error *error);
void survey_destroy(struct survey *survey);
/* Sets flags on the word at `address`, if the text has one. */
void survey_flag(struct survey *survey, guest_addr address, unsigned flags);
/* NULL if none starts there. */
struct block *survey_block_at(const struct survey *survey, guest_addr address);
/* Whether all of the block only fills room. */
bool survey_is_padding(const struct survey *survey, const struct block *block);
/* Whether some word of the block has one of these flags. */
bool survey_has_flag(const struct survey *survey, const struct block *block, unsigned flags);

/* landmarks.c: the second needs to know each `origin`. */
void survey_flag_landmarks(struct survey *survey);
void survey_flag_jump_tables(struct survey *survey);
/* constants.c: follows constants, to find the addresses that code takes and each `origin`. */
void survey_follow_constants(struct survey *survey);
/* pointers.c: follows an address in the text, which a register has just been given, for a short
 * way, and flags the words that are referred to through it. */
void survey_follow_pointer(struct survey *survey, struct cursor from, unsigned reg,
                           guest_addr address);
/* classify.c: sets `is_code`, and WORD_CODE. */
void survey_classify(struct survey *survey);
/* doors.c: decides how control comes in, and how calls and indirect transfers go out. */
bool survey_place_doors(struct survey *survey, struct error *error);
/* liveness.c */
void survey_find_live(struct survey *survey);
/* The registers that matter on an edge, and before one of a block's instructions. */
uint32_t survey_live_on(const struct survey *survey, const struct edge *edge);
uint32_t survey_live_at(const struct survey *survey, const struct block *block, unsigned index);

static inline struct word *word_at(const struct survey *survey, guest_addr address)
{
    return &survey->words[(address - survey->program->text.start) / INSN_BYTES];
}

static inline struct word *word_of(const struct survey *survey, const struct block *block,
                                   unsigned index)
{
    return word_at(survey, block_address(block, index));
}

static inline struct spot *spot_of(const struct survey *survey, const struct block *block)
{
    return &survey->spots[block->index];
}

static inline bool block_starts_procedure(const struct block *block)
{
    return block_place(block, 0).address == block->region->procedure->start;
}

static inline bool block_calls(const struct block *block)
{
    return block->branch && block->branch->flow == FLOW_CALL;
}

/* Whether it ends in a system call or a trap, after which control may or may not go on. */
static inline bool block_enters_kernel(const struct block *block)
{
    return !block->branch && block->insns[block->length - 1].flow != FLOW_NEXT;
}

static inline bool block_is_indirect(const struct block *block)
{
    return block->branch && block->branch->flags & INSN_INDIRECT;
}

/* Whether it ends in an indirect jump that is not likely to leave the procedure. */
static inline bool block_jumps_within(const struct survey *survey, const struct block *block)
{
    enum origin origin = spot_of(survey, block)->origin;
    return block_is_indirect(block) && block->branch->flow == FLOW_JUMP &&
           (origin == ORIGIN_TABLE || origin == ORIGIN_COMPUTED ||
            (origin != ORIGIN_IMPORT && !(block->branch->flags & INSN_TAIL_CALL)));
}
