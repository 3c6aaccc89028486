/* The guest's code, at the addresses of the run. */
#pragma once

#include "shell/view.h"

struct addresses {
    guest_addr *items;
    size_t count, capacity;
};

/* False if nothing is mapped there. */
bool code_fetch(struct view view, guest_addr address, struct insn *insn);
/* The same from the image's file, so it works while that is still being loaded. */
bool code_fetch_from_file(struct view view, guest_addr address, struct insn *insn);
/* The procedure that holds `address`, cut to what its image has placed there. */
struct procedure code_procedure_at(struct view view, guest_addr address);
bool code_statement_at(struct view view, guest_addr address, struct source_line *line);
/* The line that a stop here is at: the statement that starts here, or else the instruction's own.
 * Its `file` is NULL if there is neither. */
struct source_line code_stop_line(struct view view, guest_addr address);
/* Whether the address is in a procedure of a loaded file. */
bool code_is_in_file(struct view view, guest_addr address);

/* A compiler may copy a line into several paths through a procedure. Given the line's lowest
 * address there, adds the start of each copy that a path from the entry meets first. */
void code_add_line_entries(struct view view, guest_addr lowest, const struct source_line *line,
                           struct addresses *entries);
