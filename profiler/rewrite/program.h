/* The executable being rewritten. A position-independent one is first moved to a fixed address, so
 * that every address here is that of the run. */
#pragma once

#include "profiler/rewrite/target.h"
#include "sim/base/map.h"
#include "sim/image.h"
#include "sim/linux/elf_file.h"

#define LAZY_BINDING "[lazy binding]" /* the import that is the loader's resolver */

struct span {
    guest_addr start, end;
};
typedef ARRAY(struct span) span_list;

struct program {
    struct elf_file file; /* its header and segments have moved with the program */
    const struct abi *abi;
    const struct isa *isa;
    const struct target *target;
    struct image *image; /* its addresses have not moved */
    guest_addr bias;
    struct buffer bytes; /* the file, as far as it is loaded */

    struct span text; /* from the first instruction that can be rewritten to the last */
    struct span got;  /* the global offset tables, if the sections tell */
    span_list data;   /* where pointers to code may lie */

    /* From dynamic.c. */
    bool is_dynamic;
    guest_addr init, fini; /* the linker puts these procedures first and last in the code; or 0 */
    ARRAY(const char *) import_names; /* the first stands for any that is not known */
    struct map imports; /* from an address that the loader fills in, to 1 + an index of those */
    ARRAY(guest_addr) exports; /* what the loader and libraries may call */
    const char *concurrency;   /* a name that it imports or needs, and that may bring threads */
    bool may_use_signals;      /* by what it imports or needs */
    struct meter *meter;       /* may be NULL */
};

struct program *program_create(const char *path, struct error *error);
void program_destroy(struct program *program);

/* NULL unless all of them are in the file. */
uint8_t *program_bytes(const struct program *program, guest_addr address, uint64_t size);
/* What is not in the file reads as 0, and is not written. */
uint64_t program_load(const struct program *program, guest_addr address, unsigned size);
void program_store(struct program *program, guest_addr address, unsigned size, uint64_t value);
/* Whether an instruction may lie there, in `text`. */
bool program_has_code(const struct program *program, guest_addr address);
/* Empty if there is none of that name. */
struct span program_section(const struct program *program, const char *name);

/* What the symbols of this type, such as STT_FUNC, cover, if anything. The caller clears the list.
 */
span_list program_symbols(const struct program *program, unsigned type);

/* Sets an error that says why the program cannot be rewritten, and returns false. */
PRINTF_LIKE(3, 4)
bool program_refuse(const struct program *program, struct error *error, const char *format, ...);

/* dynamic.c: reads what the loader will, and adds the bias to every address among that. */
bool program_read_dynamic(struct program *program, struct error *error);

/* unwind.c: the code that has unwinding tables, and the landing pads for exceptions. */
struct call_site {
    struct span guarded;
    guest_addr pad;
};
struct unwinding {
    span_list functions;
    ARRAY(struct call_site) sites;
};
struct unwinding program_read_unwinding(const struct program *program);

static inline bool span_holds(struct span span, guest_addr address)
{
    return address >= span.start && address < span.end;
}

/* Rewriting is many passes over all of the code. The meter counts each as a share of it: these are
 * their percentages of the time, for a large program. */
enum pass_share {
    SHARE_GRAPH = 8,
    SHARE_CONSTANTS = 13,
    SHARE_CLASSIFY = 6,
    SHARE_LIVE = 23,
    SHARE_PLAN = 12,
    SHARE_CODE = 13
};
void program_start_meter(struct program *program, struct meter *meter);
void program_note_pass(const struct program *program, enum pass_share share);
