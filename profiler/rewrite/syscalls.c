#include "profiler/rewrite/syscalls.h"

void syscalls_enter(struct translation *t, const char *name)
{
    uint64_t number = 0;
    bool is_known = abi_find_syscall(t->survey->program->abi, name, &number);
    assert(is_known);
    asm_constant(&t->as, t->survey->program->abi->number_register, number);
    asm_op(&t->as, OP_SYSCALL, 0, 0, 0);
}

void syscalls_call(struct translation *t, const char *name, label failed,
                   const struct argument *arguments, unsigned count)
{
    struct assembler *as = &t->as;
    const struct abi *abi = t->survey->program->abi;
    for (unsigned i = 0; i < count; i++) {
        bool has_register = i < abi->argument_register_count;
        unsigned d =
            has_register ? abi->argument_registers[i] : as->target->work[WORK_REGISTERS - 1];
        if (arguments[i].is_register)
            asm_move(as, d, (unsigned)arguments[i].value);
        else
            asm_constant(as, d, arguments[i].value);
        if (!has_register)
            asm_imm(as, OP_STORE, d, as->isa->sp,
                    abi->stack_arguments +
                        (i - abi->argument_register_count) * as->isa->word_bytes);
    }
    syscalls_enter(t, name);
    if (failed)
        asm_if(as, OP_IF_NOT_ZERO, abi->failure_register, failed);
}
