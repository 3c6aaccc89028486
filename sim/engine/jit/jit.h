/* What the files of the translating engine share. docs/jit.md describes the whole.
 *
 * Beyond values.h: the GS base is guest address 0, R11 holds an indirect transfer's target, and RSP
 * is a stack of its own that mirrors the guest's calls. */
#pragma once

#include "sim/engine/engine.h"
#include "sim/engine/jit/values.h"
#include "sim/shortcuts.h"

enum { JIT_TARGETS = 1 << 16, FLOAT_OPERANDS = 3 };

/* A frame of the host stack, for one call of the guest's. */
struct jit_frame {
    const uint8_t *host_return;
    guest_addr return_address;
    struct crossing *crossing; /* where the log stood; there only if the core is `stack_only` */
};

#define FLOAT_SETTLED INT64_MIN

/* What generated code addresses absolutely. It lies beside the code. */
struct jit_data {
    uint64_t memory_size;
    const uint8_t *pages;
    void *host_stack;
    struct jit_frame *empty_stack;
    uint64_t target;                   /* R11, on leaving */
    const struct departure *departure; /* why it left; NULL for a host fault */
    const uint8_t *fault_at;
    guest_addr peek_address; /* of a TAP_MEMORY */

    struct shortcuts shortcuts; /* lent for each run, if the core has any */
    uint64_t golden;            /* MAP_GOLDEN */

    /* The last floating-point operation, until its cause bits are in the status. */
    int64_t float_request; /* or FLOAT_SETTLED */
    uint64_t float_operands[FLOAT_OPERANDS];
    uint32_t float_trapped;

    /* See float.c. */
    uint32_t float_permits, float_permits_once_inexact;
    uint32_t float_watching, host_flags;
    uint32_t host_modes[FORM_DYNAMIC_ROUNDING + 1]; /* MXCSR, by rounding */
    uint64_t inexact_flags;

    struct jit_target {
        guest_addr pc;
        const uint8_t *code;
    } targets[JIT_TARGETS]; /* by word number; only entries */
};

enum departure_kind {
    DEPART_STEP,        /* before an instruction, after its records */
    DEPART_BLOCK,       /* before a block, which the machine is to step */
    DEPART_OUT_OF_FUEL, /* having crossed an edge */
    DEPART_TO_TWIN,     /* before a block, whose run is a sample; see taps.c */
    DEPART_TO_ADDRESS,  /* for a block that has no code */
    DEPART_TO_TARGET,   /* the same, by the address in R11 */
};

/* Follows the call that leaves generated code. */
struct __attribute__((packed)) departure {
    union {
        struct block *block;
        const struct edge *edge;
        guest_addr address;
    };
    uint8_t kind, index;
};

/* A host instruction that touches guest memory. */
struct access_point {
    struct block *block;
    uint64_t offset; /* in the hot code */
    unsigned index;
};

/* A jump to another translation. */
struct link {
    uint8_t *jump;
    const uint8_t *stub; /* where it goes while that has no code */
    guest_addr from;     /* the block that it belongs to, ... */
    const uint8_t *code; /* ... for as long as that has this code */
    size_t earlier;      /* one more than the index of the previous link to the same address */
};

struct jit {
    struct engine engine;
    struct core *core;
    struct values values;
    struct jit_data *data;

    /* The cache. Code for rare paths is kept apart, so that the rest is dense. */
    uint8_t *mapping, *hot_start, *cold_start;
    struct x86 hot, cold;
    ARRAY(struct access_point) accesses; /* in address order */
    ARRAY(struct link) links;
    struct map last_links; /* address -> one more than an index into `links` */
    struct map host_code;  /* a block's address -> its code */
    struct map units;      /* region -> struct unit, if it was translated whole */

    /* Stubs that outlast the cache. */
    void (*enter)(const uint8_t *code);
    const uint8_t *depart, *depart_at_fault, *depart_to_target, *call_helper;
    const uint8_t *cross_call, *cross_return, *cross_tail_call, *cross_local_jump;

    struct tap_log *sampled;
    bool checks_stores; /* some code is writable, so the host's protection does not guard it */
};

/* The translation of one block or region. */
struct translation {
    struct jit *jit;
    struct values *values;
    bool is_whole; /* so every jump inside the region is one inside the translation */
    bool is_twin;  /* it has the sampled taps too */
    struct block *block, *following; /* being translated, and next in the host code */
    const uint8_t *code;             /* the block's */
    unsigned index;                  /* of the instruction */
    const uint8_t *step;             /* its way out to the machine, once there is one */
    uint32_t bounded;                /* the integer registers known to lie inside guest memory */
    ARRAY(struct inner_jump {
        uint8_t *jump;
        const struct block *to;
    })
    inner_jumps;
};

#define CORE_FIELD(field)                                   \
    x86_memory(RBP, (int64_t)offsetof(struct core, field) - \
                        (int64_t)offsetof(struct core, cpu.regs[VALUES_RBP_REGISTER]))

/* cache.c */
bool jit_cache_create(struct jit *jit, struct error *error);
void jit_cache_destroy(struct jit *jit);
void jit_cache_empty(struct jit *jit);
bool jit_cache_has_room(const struct jit *jit); /* for any one block */
bool jit_cache_holds(const struct jit *jit, const uint8_t *code);
void jit_cache_add_block(struct jit *jit, const struct block *block, const uint8_t *code);
/* `code` is by block index. */
void jit_cache_add_region(struct jit *jit, const struct region *region, const uint8_t *const *code);
bool jit_cache_has_region(const struct jit *jit, const struct region *region);
/* If it was translated with its whole region, all of that goes. */
void jit_cache_remove(struct jit *jit, const struct block *block);
/* Keeps the jump leading to the code for `address`, whenever there is any, and else to its stub. */
void jit_cache_link(struct jit *jit, struct link link, guest_addr address);
struct jit_target *jit_target_for(const struct jit *jit, guest_addr pc);

/* stubs.c */
void jit_write_stubs(struct jit *jit);
void jit_set_bottom_frame(struct jit *jit);
/* Adds cold code that leaves, and returns it. */
const uint8_t *jit_write_departure(struct jit *jit, struct departure departure);
/* Its result is in RAX. Only RAX, RCX and the XMM registers change. */
void jit_write_helper_call(struct jit *jit, uint64_t (*helper)(struct jit *jit));

/* translate.c */
void jit_translate_block(struct jit *jit, struct block *block);
void jit_translate_region(struct jit *jit, const struct region *region);
/* After DEPART_TO_TWIN, so that the block's samples go there directly. */
void jit_translate_twin(struct jit *jit, const struct departure *departure);
/* These leave the instruction to the machine. It must have changed nothing. */
const uint8_t *jit_step_stub(struct translation *t);
void jit_step_if(struct translation *t, enum x86_condition condition);

/* edges.c */
struct value jit_target_of(const struct edge *edge);
void jit_write_records(struct translation *t, const struct records *records,
                       const struct edge *edge);
void jit_write_edge(struct translation *t, struct edge *edge);
/* Crosses the edge if the condition holds, and otherwise goes on. */
void jit_write_side_edge(struct translation *t, struct edge *edge, enum x86_condition condition);

/* crossings.c */
void jit_write_crossing_stubs(struct jit *jit);
/* Keeps the sign flag of the fuel. If the core is `stack_only`, the log's earlier end is in RAX. */
void jit_write_crossing(struct translation *t, const struct edge *edge);

/* taps.c. Late taps leave the flags alone. */
void jit_write_countdown(struct translation *t);
void jit_begin_taps(struct translation *t);
void jit_write_insn_taps(struct translation *t, bool early);
/* For a block that is left before this instruction. */
void jit_take_back_taps(struct cursor at);
void jit_write_edge_taps(struct translation *t, const struct edge *edge);
bool jit_edge_has_taps(const struct translation *t, const struct edge *edge);

/* access.c */
void jit_write_access(struct translation *t, unsigned index);

/* float.c */
void jit_write_float(struct translation *t, unsigned index);
/* Sets the host's rounding for a run, and puts it back. */
void jit_float_begin(struct jit *jit);
void jit_float_end(struct jit *jit);
/* Brings the status register's cause bits up to date. */
uint64_t jit_float_settle(struct jit *jit);
