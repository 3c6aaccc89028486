/* An image is an executable or a library: its code, symbols, procedures and source lines.
 * Addresses here are the image's own, as objdump shows them, wherever it is loaded. */
#pragma once

#include <stdio.h>

#include "isa/isa.h"
#include "sim/base/bytes.h"
#include "sim/base/error.h"

struct image;

/* Names code or data independently of where it was loaded. */
struct place {
    struct image *image;
    guest_addr address;
};

struct symbol {
    const char *name; /* demangled */
    guest_addr address;
    uint64_t size; /* 0 for a plain label */
    bool is_code;
    const char *linkage_name; /* as the file spells it */
};

/* Procedures cover an image's addresses without gap or overlap, and never change. They come from
 * symbols, and where those are missing from the shape of the code; such a one is "sub_ADDRESS". */
#define UNNAMED_PREFIX "sub_"
struct procedure {
    const char *name; /* demangled */
    guest_addr start, end;
    struct image *image;
    const char *linkage_name;
};

struct source_line {
    const char *file; /* as complete a path as the image gives */
    unsigned line;
};

/* Reads the ELF file behind `fd`, and keeps no descriptor. `path` is the name to show. */
struct image *image_create_from_elf(const struct isa *isa, int fd, const char *path,
                                    struct error *error);
/* Looks for a separate file with the symbols and DWARF that this one lacks. Call it before anything
 * is asked of the image, with the same `fd`. */
void image_find_debug_file(struct image *image, int fd, const char *sysroot);
/* From the text of a System.map or /proc/kallsyms. It has no code. */
struct image *image_create_from_symbol_list(const struct isa *isa, FILE *file, const char *path,
                                            struct error *error);
/* For code that no file holds. It has one procedure, also called `name`. */
struct image *image_create_anonymous(const struct isa *isa, const char *name);
/* For code of which only the names are known. Each is a procedure of one instruction. */
struct image *image_create_from_names(const struct isa *isa, const char *path,
                                      const char *const *names, size_t count);
void image_destroy(struct image *image);

/* Writes all that the functions below need, but for the code itself unless `with_code`. */
void image_encode(struct image *image, bool with_code, struct buffer *buffer);
/* NULL if the bytes are malformed. */
struct image *image_create_from_bytes(struct reader *reader);

/* What these return lives as long as the image. Tables are built on first use. */
const struct isa *image_isa(const struct image *image);
const char *image_path(const struct image *image);
const char *image_name(const struct image *image); /* the path's last part */
bool image_word_at(const struct image *image, guest_addr address, uint32_t *word);

struct extent {
    guest_addr start, end; /* both 0 for none */
};
/* The next piece of code from `address` on, and its bytes. */
struct extent image_code_after(const struct image *image, guest_addr address);
const uint8_t *image_code_bytes(const struct image *image, guest_addr address);
/* The next run of code and symbols that has no wide gap. */
struct extent image_extent_after(struct image *image, guest_addr address);

const struct procedure *image_procedure_at(struct image *image, guest_addr address); /* not NULL */
static inline const struct procedure *place_procedure(struct place place)
{
    return image_procedure_at(place.image, place.address);
}
/* Whether calls come in at `address`: the procedure's start, or the end of what they may skip. */
bool procedure_is_entered_at(const struct procedure *procedure, guest_addr address);
/* Whether it is part of the linker's table of stubs, through which calls reach other images. */
bool procedure_is_linkage_table(const struct procedure *procedure);
/* How much of the code at `address` callers may skip; 0 if no such code is there. */
unsigned image_skippable_at(const struct image *image, guest_addr address);
/* The symbol or label that holds `address`, or NULL. */
const struct symbol *image_symbol_at(struct image *image, guest_addr address);
/* All of them, aliases too, in address order. */
const struct symbol *image_symbols(struct image *image, size_t *count);
/* A C++ name as c++filt shows it, which the caller frees; NULL for any other name. */
char *symbol_demangle(const char *name);
/* Whether `symbol` is `wanted`, or a compiler's clone of it, such as "wanted.constprop.0". A
 * demangled symbol also matches its mangled name, and its name without the parameters, the result's
 * type or the template arguments. */
bool symbol_name_matches(const char *symbol, const char *wanted);
/* How much of a clone's name is that of its original; all of any other name. */
size_t symbol_original_length(const char *symbol);
/* Whether its name or an alias matches in that way. */
bool procedure_is_named(const struct procedure *procedure, const char *wanted);

/* Inlined code has its own line. False if the address has none. */
bool image_line_at(struct image *image, guest_addr address, struct source_line *line);
/* The last statement that the line table starts at this address; false if it starts none. In
 * optimised code the instruction there may belong to another line. */
bool image_statement_at(struct image *image, guest_addr address, struct source_line *line);
/* Whether any of the statements that start at this address is on `line`. */
bool image_starts_line(struct image *image, guest_addr address, const struct source_line *line);
/* Where a breakpoint on a line goes: its first statement in each procedure that has one. A line
 * without code moves on to the next with some, and `line->file`, which may be any tail of a path,
 * is completed. Returns the number of addresses, which the caller frees. */
size_t image_find_line(struct image *image, struct source_line *line, guest_addr **addresses);
