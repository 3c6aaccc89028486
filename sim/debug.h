/* What an image's DWARF says beyond source lines: inlined functions, variables, their types, and
 * how to unwind. Addresses are the image's own unless they are said to be the run's. The DWARF is
 * untrusted: where it makes no sense, the answer is that nothing is known. */
#pragma once

#include "sim/image.h"

struct debug;

/* NULL if the image has neither DWARF nor an unwind table. It lasts as long as the image, and so
 * does all that it gives, unless it is held. */
struct debug *image_debug(struct image *image);
void debug_hold(struct debug *debug);
void debug_release(struct debug *debug);

/* For a trace: the sections that all this comes from. docs/trace-format.md gives the bytes. */
bool image_has_dwarf(const struct image *image);
/* Writes nothing if there are none. */
void image_encode_debug(struct image *image, struct buffer *buffer);
/* Takes the bytes over, and returns whether they are well formed. */
bool image_adopt_debug(struct image *image, struct buffer *bytes);

/* Types. */

enum data_kind {
    DATA_VOID,
    DATA_INTEGER,
    DATA_BOOLEAN,
    DATA_ENUM,
    DATA_FLOAT,
    DATA_COMPLEX,
    DATA_POINTER,
    DATA_REFERENCE,
    DATA_ARRAY,
    DATA_STRUCT, /* or union, or class */
    DATA_FUNCTION,
    DATA_TYPEDEF,
    DATA_QUALIFIED,
};

enum { DATA_MAX_SIZE = INT32_MAX };

/* A chain of targets is short, and ends in NULL. */
struct data_type {
    enum data_kind kind;
    const char *name; /* "int", "struct node", "const"; NULL for pointers, arrays and the like */
    uint64_t size;    /* 0 if it is not known */
    uint64_t count;   /* of an array's elements */
    bool is_signed;
    const struct data_type *target; /* what it points at, holds, returns, names or qualifies */
    struct debug *debug;
};

/* A struct's member or base class, an enum's constant, or a function's parameter. */
struct data_member {
    const char *name; /* NULL if it has none */
    const struct data_type *type;
    uint64_t first_bit; /* counted in the guest's byte order; the member lies inside its struct */
    unsigned bit_count; /* 0 unless it is a bit field */
    bool is_base;
    uint64_t constant;
};

/* What is left without typedefs and qualifiers. */
const struct data_type *data_type_plain(const struct data_type *type);
const struct data_member *data_type_members(const struct data_type *type, size_t *count);
/* As C spells the type with this many more stars. The caller frees it. */
char *data_type_spell(const struct data_type *type, unsigned stars);

/* Functions. At one address they are numbered by level: 0 is the most deeply inlined, and the last
 * is the procedure itself. */

struct inlined_call {
    const char *name;        /* of the function that was inlined */
    struct source_line call; /* its `file` may be NULL */
};

/* One for each level but the last. */
const struct inlined_call *debug_inlined_at(struct debug *debug, guest_addr address, size_t *count);

/* Variables. */

struct variable {
    const char *name;
    bool is_argument;
    struct debug *debug;
    uint64_t entry, function; /* where the DWARF describes it, and its procedure or 0 */
};

/* The variables of the function at that level, from the innermost block outward. */
const struct variable *debug_locals_at(struct debug *debug, guest_addr address, size_t level,
                                       size_t *count);

/* Where a name is used: that decides between statics, and between C++ namespaces. */
struct debug_context {
    guest_addr address;
    const char *function; /* NULL if the use is in another image */
};
/* A variable outside any function, or an enum's constant. */
bool debug_find_global(struct debug *debug, const char *name, const struct debug_context *context,
                       struct variable *variable);
/* `name` is "node", "struct node", "union u" or "enum e". NULL if there is none. */
const struct data_type *debug_find_type(struct debug *debug, const char *name,
                                        const struct debug_context *context);

/* Locations. DWARF numbers the 32 integer registers, and then the 32 floating-point ones. */

enum { DEBUG_FIRST_FLOAT = 32, DEBUG_REGISTERS = 64, DEBUG_MAX_PIECES = 32 };

/* DWARF's number for one of the ISA's; DEBUG_REGISTERS if it has none. */
unsigned debug_register_number(const struct isa *isa, unsigned number);

/* One activation of a procedure. Each function returns whether the answer is known. */
struct activation {
    guest_addr address; /* in a call, one before its end */
    guest_addr bias;
    bool (*read_register)(struct activation *self, unsigned number, unsigned size, uint64_t *value);
    /* These addresses are the run's. */
    bool (*read_memory)(struct activation *self, guest_addr address, unsigned size,
                        uint64_t *value);
    bool (*find_entry_sp)(struct activation *self, guest_addr *sp);
    bool (*find_thread_data)(struct activation *self, guest_addr *start);
    /* What the register held when the procedure was called. */
    bool (*read_argument)(struct activation *self, unsigned number, uint64_t *value);
};

struct piece {
    enum piece_kind {
        PIECE_MISSING,
        PIECE_MEMORY,   /* at the run's address `number` */
        PIECE_REGISTER, /* of that number */
        PIECE_NUMBER,
        PIECE_BYTES,
        PIECE_ELSEWHERE, /* the variable is only declared, so a symbol says where it is */
    } kind;
    uint64_t number;
    const uint8_t *bytes;
    uint64_t size; /* the sizes add up to at most the type's */
};

struct whereabouts {
    const struct data_type *type;
    struct piece pieces[DEBUG_MAX_PIECES];
    size_t count;
};

void debug_locate(const struct variable *variable, struct activation *activation,
                  struct whereabouts *whereabouts);
/* What `caller` passed in a register, if the call that it is in went to `callee`, which lies `bias`
 * above its own addresses. */
bool debug_passed_value(struct debug *debug, struct activation *caller,
                        const struct procedure *callee, guest_addr bias, unsigned number,
                        uint64_t *value);

/* Unwinding. */

/* Where a procedure has put its caller's registers by the time that it reaches some address. */
struct unwind_rules {
    bool knows_entry_sp;
    unsigned base; /* the stack pointer on entry was this register plus `offset` */
    int64_t offset;
    uint64_t saved;                    /* a bit for each register that is in memory ... */
    int64_t saved_at[DEBUG_REGISTERS]; /* ... this far from the stack pointer on entry */
};

/* From the call frame information; where that is missing, from the procedure's code. */
void image_unwind_rules(struct image *image, guest_addr address, struct unwind_rules *rules);
