/* Adds operations to the translation that Unicorn is making. A temporary lasts until the next
 * label, and must be released. */
#pragma once

#include "sim/engine/unicorn/unicorn.h"

tcg_var tcg_temporary(const struct unicorn *unicorn, enum tcg_type type);
tcg_var tcg_word(const struct unicorn *unicorn, uint32_t value);
tcg_var tcg_pointer(const struct unicorn *unicorn, const void *pointer);
void tcg_release(const struct unicorn *unicorn, tcg_var temporary);

void tcg_set(const struct unicorn *unicorn, tcg_var to, uint32_t value);
void tcg_move(const struct unicorn *unicorn, tcg_var to, tcg_var from);
void tcg_add(const struct unicorn *unicorn, tcg_var to, tcg_var word);
/* The variable's value is of no more use, so it need not be stored. */
void tcg_discard(const struct unicorn *unicorn, tcg_var var);
/* A host load or store of `value`, at `base` + `offset`. */
void tcg_access(const struct unicorn *unicorn, enum tcg_opcode opcode, tcg_var value, tcg_var base,
                size_t offset);
void tcg_add_pointer(const struct unicorn *unicorn, tcg_var to, const void *pointer);

struct tcg_label *tcg_new_label(const struct unicorn *unicorn);
void tcg_label(const struct unicorn *unicorn, struct tcg_label *label);
void tcg_branch_on(const struct unicorn *unicorn, tcg_var var, enum tcg_condition condition,
                   uint32_t value, struct tcg_label *label);
void tcg_jump_to(const struct unicorn *unicorn, tcg_var host_code);
/* Calls unicorn_on_call. */
void tcg_call(struct unicorn *unicorn, unsigned call, const void *data);

static inline tcg_var var_of(const struct unicorn *unicorn, int var)
{
    return unicorn->vars[var].var;
}
