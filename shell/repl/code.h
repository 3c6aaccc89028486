/* The guest's code, at the addresses of the run. */
#pragma once

#include "sim/machine.h"

/* False if nothing is mapped there. */
bool code_fetch(struct machine *machine, guest_addr address, struct insn *insn);
/* The procedure that holds `address`, cut to what its image has placed there. */
struct procedure code_procedure_at(const struct machine *machine, guest_addr address);
bool code_starts_statement(const struct machine *machine, guest_addr address);
/* Whether the address is in executable memory that an image was loaded into. */
bool code_is_in_file(struct machine *machine, guest_addr address);
