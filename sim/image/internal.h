/* What the files of this folder share. Everything else uses sim/image.h. */
#pragma once

#include <gelf.h>

#include "sim/base/alloc.h"
#include "sim/base/map.h"
#include "sim/base/search.h"
#include "sim/debug.h"

#define IMAGE_END UINT64_MAX
#define NOT_CODE_NAME "[data]"
#define STUB_SUFFIX "@plt"
#define TABLE_HEAD_NAME ".plt"

struct code_range {
    guest_addr start, end;
    const uint8_t *bytes; /* inside the image's `bytes` */
};

/* Holds from its address up to the next row's. Of several at one address, the last holds, and the
 * others are statements that have no code of their own. */
struct line_row {
    guest_addr address;
    uint32_t file; /* an index into the image's `files` */
    uint32_t line; /* 0 where no line is known */
    bool is_statement;
};

/* In rising order of what they tell about the code that follows. */
enum anchor_kind {
    ANCHOR_LABEL,   /* a local label: it starts a procedure only if it is called */
    ANCHOR_UNKNOWN, /* a procedure starts, and others may follow unannounced */
    ANCHOR_LISTED,  /* a procedure starts, and the next one has an anchor too */
};

/* An address in the code where a procedure does or may start. */
struct anchor {
    guest_addr address;
    uint64_t size; /* 0 if that is not known */
    enum anchor_kind kind;
};

struct debug_section {
    char *name;
    guest_addr address;
    bool is_compressed; /* as ELF does that */
    const uint8_t *bytes;
    size_t size;
};

typedef ARRAY(struct anchor) anchor_list;
typedef ARRAY(guest_addr) address_list;

struct image {
    const struct isa *isa;
    char *path;
    struct buffer bytes;           /* the whole ELF file, or only the code */
    Elf *elf;                      /* NULL unless `bytes` is an ELF file */
    struct image *separate;        /* the debug file, or NULL */
    ARRAY(struct code_range) code; /* in order, apart, and made of whole instructions */

    /* Built together on first use, after which there is at least one procedure. A `name` is NULL
     * until it is handed out, since demangling all of libstdc++ would slow every start. */
    ARRAY(struct symbol) symbols; /* by address, and then the best name first */
    ARRAY(struct procedure) procedures;
    bool is_demangled; /* none of those is NULL */

    bool has_lines; /* they have been built, though there may be none */
    ARRAY(char *) files;
    ARRAY(struct line_row) rows;

    bool has_sections; /* they have been looked for */
    ARRAY(struct debug_section) sections;
    struct buffer section_bytes; /* holds those that are in no ELF file */
    struct debug *debug;         /* NULL until it is needed */
};

/* image.c */
struct image *image_create_empty(const struct isa *isa, const char *path);
const struct code_range *image_code_at(const struct image *image, guest_addr address);
/* The best-named symbol that starts exactly there, or NULL. It builds no tables. */
const struct symbol *image_symbol_starting(const struct image *image, guest_addr address);
/* "sub_START", which the caller frees. */
char *image_name_for_address(guest_addr start);
/* Ends the last procedure at `start`, where the new one begins. A NULL name means "sub_START". */
void image_add_procedure(struct image *image, guest_addr start, const char *name);

/* Gives every symbol and procedure its `name`, after which looking them up changes nothing. */
void image_demangle_all(struct image *image);

/* elf.c */
Elf_Scn *image_find_section(const struct image *image, const char *name, GElf_Shdr *header);

/* symbols.c */
/* Fills `symbols`, and adds an anchor for each of those that are in code. */
void image_read_symbols(struct image *image, anchor_list *anchors);
/* Writes the name and offset of each thread-local symbol. */
void image_list_thread_symbols(const struct image *image, struct buffer *list);

/* unwind_table.c: adds an anchor for each function that can be unwound. */
void image_read_unwind_table(const struct image *image, anchor_list *anchors);

/* procedures.c: builds the symbols and procedures, unless that has been done. */
void image_need_procedures(struct image *image);

/* sweep.c */
/* The first address from `start` on that holds no padding, or else `end`. */
guest_addr sweep_padding(const struct image *image, guest_addr start, guest_addr end);

/* The targets of direct calls. Empty when zeroed. */
struct call_targets {
    struct map set;
    guest_addr scanned; /* no code below this is left to scan */
};
/* Takes in the calls in and around a range. Ranges must come in address order. */
void sweep_calls_near(const struct image *image, guest_addr start, guest_addr end,
                      struct call_targets *targets);
bool sweep_is_called(const struct call_targets *targets, guest_addr address);
/* Guesses where the procedures start that follow the one at `start`. The caller clears the list. */
address_list sweep_procedures(const struct image *image, guest_addr start, guest_addr end,
                              const struct call_targets *targets);

/* lines.c */
/* Builds the files and rows, unless that has been done. */
void image_need_lines(struct image *image);
/* `folder` may be NULL. The caller frees the result. */
char *image_complete_path(const char *folder, const char *name);
uint64_t image_hash_text(const char *text);
