/* What the files that implement sim/debug.h share. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "sim/debug.h"
#include "sim/image/internal.h"

/* How deep entries and types may nest. It bounds the host's stack. */
enum { DEBUG_MAX_DEPTH = 64 };

/* `child` is each entry directly inside `*parent` in turn. */
#define EACH_CHILD(child, parent)                                                          \
    for (Dwarf_Die child, *child##_left = dwarf_child(parent, &(child)) ? NULL : &(child); \
         child##_left; child##_left = debug_next_sibling(&(child)) ? child##_left : NULL)

struct global {
    const char *name; /* with its namespaces and classes */
    Dwarf_Off entry, unit;
    struct global *next;
};

struct debug {
    unsigned holders;
    const struct isa *isa;
    struct buffer file; /* an ELF file of only the sections that are needed */
    Elf *elf;
    Dwarf *dwarf;                 /* may be NULL */
    Dwarf_CFI *eh_frame;          /* may be NULL */
    struct buffer thread_symbols; /* see image_list_thread_symbols */

    ARRAY(void *) owned;
    /* All of these are filled as they are needed. */
    struct map types, arrays;
    struct map procedures_of_unit, scopes, locals;
    bool has_globals;
    struct map globals; /* from the hash of a name's last part to a chain of them */
    struct map enums;   /* from the offset of a constant to that of its enum */
};

/* sections.c */
/* Returns `block`, which is freed with `debug`. */
void *debug_own(struct debug *debug, void *block);

/* entries.c. An entry inherits attributes from its declaration, and from what it is a copy of. */
bool debug_next_sibling(Dwarf_Die *entry);
bool debug_number(Dwarf_Die *entry, unsigned attribute, uint64_t *number);
bool debug_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target);
/* The name that the linker knows; NULL if it has no name at all. */
const char *debug_linkage_name(Dwarf_Die *entry);

/* types.c. Without an activation, an array of variable length has no elements. */
struct evaluation {
    struct debug *debug;
    struct activation *activation;
    Dwarf_Off function; /* 0 if there is none */
    unsigned depth;
};
const struct data_type *debug_type(struct debug *debug, Dwarf_Die *entry);
/* The type that the entry has. */
const struct data_type *debug_type_of(const struct evaluation *evaluation, Dwarf_Die *entry);

/* scopes.c */
bool debug_unit_at(struct debug *debug, guest_addr address, Dwarf_Die *unit);
/* The blocks and functions that hold the address, innermost first; the last is the procedure. */
const Dwarf_Off *debug_scopes_at(struct debug *debug, guest_addr address, size_t *count);

/* globals.c: the full description of a struct that is only declared. */
bool debug_find_definition(struct debug *debug, Dwarf_Die *declaration, Dwarf_Die *definition);

/* expressions.c: runs the expression that the attribute has for the activation's address. */
void debug_evaluate(const struct evaluation *evaluation, Dwarf_Attribute *attribute,
                    struct whereabouts *whereabouts);
/* The same for an expression that gives a number. */
bool debug_evaluate_number(const struct evaluation *evaluation, Dwarf_Attribute *attribute,
                           uint64_t *number);
/* The register that the operation names as a location, or -1. */
int debug_register_named(const Dwarf_Op *operation);
