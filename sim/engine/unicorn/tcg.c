#include "sim/engine/unicorn/tcg.h"

static uintptr_t argument(const struct unicorn *unicorn, tcg_var var)
{
    return (uintptr_t)unicorn->tcg + (uintptr_t)var;
}

tcg_var tcg_temporary(const struct unicorn *unicorn, enum tcg_type type)
{
    uintptr_t description = unicorn->shim->tcg_temp_new_internal(unicorn->tcg, type, false);
    return (tcg_var)(description - (uintptr_t)unicorn->tcg);
}

tcg_var tcg_word(const struct unicorn *unicorn, uint32_t value)
{
    return unicorn->shim->tcg_const_i32(unicorn->tcg, (int32_t)value);
}

tcg_var tcg_pointer(const struct unicorn *unicorn, const void *pointer)
{
    return unicorn->shim->tcg_const_i64(unicorn->tcg, (intptr_t)pointer);
}

void tcg_release(const struct unicorn *unicorn, tcg_var temporary)
{
    unicorn->shim->tcg_temp_free_internal(unicorn->tcg, argument(unicorn, temporary));
}

void tcg_set(const struct unicorn *unicorn, tcg_var to, uint32_t value)
{
    unicorn->shim->tcg_gen_op2(unicorn->tcg, TCG_MOVI_I32, argument(unicorn, to),
                               (uintptr_t)(int32_t)value);
}

void tcg_move(const struct unicorn *unicorn, tcg_var to, tcg_var from)
{
    unicorn->shim->tcg_gen_op2(unicorn->tcg, TCG_MOV_I32, argument(unicorn, to),
                               argument(unicorn, from));
}

void tcg_add(const struct unicorn *unicorn, tcg_var to, tcg_var word)
{
    unicorn->shim->tcg_gen_op3(unicorn->tcg, TCG_ADD_I32, argument(unicorn, to),
                               argument(unicorn, to), argument(unicorn, word));
}

void tcg_discard(const struct unicorn *unicorn, tcg_var var)
{
    unicorn->shim->tcg_gen_op1(unicorn->tcg, TCG_DISCARD, argument(unicorn, var));
}

void tcg_access(const struct unicorn *unicorn, enum tcg_opcode opcode, tcg_var value, tcg_var base,
                size_t offset)
{
    unicorn->shim->tcg_gen_op3(unicorn->tcg, opcode, argument(unicorn, value),
                               argument(unicorn, base), offset);
}

void tcg_add_pointer(const struct unicorn *unicorn, tcg_var to, const void *pointer)
{
    unicorn->shim->tcg_gen_addi_i64(unicorn->tcg, to, to, (intptr_t)pointer);
}

struct tcg_label *tcg_new_label(const struct unicorn *unicorn)
{
    return unicorn->shim->gen_new_label(unicorn->tcg);
}

void tcg_label(const struct unicorn *unicorn, struct tcg_label *label)
{
    unicorn->shim->tcg_gen_op1(unicorn->tcg, TCG_SET_LABEL, (uintptr_t)label);
}

void tcg_branch_on(const struct unicorn *unicorn, tcg_var var, enum tcg_condition condition,
                   uint32_t value, struct tcg_label *label)
{
    tcg_var constant = tcg_word(unicorn, value);
    unicorn->shim->tcg_gen_brcond_i32(unicorn->tcg, condition, var, constant, label);
    tcg_release(unicorn, constant);
}

void tcg_jump_to(const struct unicorn *unicorn, tcg_var host_code)
{
    unicorn->shim->tcg_gen_op1(unicorn->tcg, TCG_GOTO_PTR, argument(unicorn, host_code));
}

void tcg_call(struct unicorn *unicorn, unsigned call, const void *data)
{
    tcg_var vars[] = {tcg_pointer(unicorn, unicorn),
                      unicorn->shim->tcg_const_i64(unicorn->tcg, call), tcg_word(unicorn, 0),
                      tcg_pointer(unicorn, data)};
    uintptr_t arguments[COUNT_OF(vars)];
    for (size_t i = 0; i < COUNT_OF(vars); i++)
        arguments[i] = argument(unicorn, vars[i]);
    /* The first way declares the hook to the translator, and leaks a little each time. */
    if (unicorn->hook_is_known)
        unicorn->shim->tcg_gen_callN(unicorn->tcg, unicorn_on_call, NULL, COUNT_OF(vars),
                                     arguments);
    else
        unicorn->shim->uc_add_inline_hook(unicorn->uc, unicorn->hook, arguments, COUNT_OF(vars));
    unicorn->hook_is_known = true;
    for (size_t i = 0; i < COUNT_OF(vars); i++)
        tcg_release(unicorn, vars[i]);
}
