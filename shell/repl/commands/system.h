/* What the shell has only for a board. */
#pragma once

#include "shell/repl/command.h"

bool command_info_tlb(struct repl *repl, char *args);
bool command_info_cp0(struct repl *repl, char *args);
bool command_info_placements(struct repl *repl);

/* Fails unless the machine is a board. */
bool system_check(struct repl *repl);
/* False if CP0 has no register of that name, in any case, or the machine is no board. */
bool system_read_register(const struct machine *machine, const char *name, uint32_t *value);

/* A set has a bit for each of board_exception_name's kinds. */
bool system_take_exceptions(struct repl *repl, char *args, uint64_t *set);
void system_show_exceptions(uint64_t set);
