/* A process that ends takes its other threads with it, wherever they are, and leaves their flow
 * unfinished. So just before that they get a signal, whose handler notes where each one was and
 * holds it there.
 *
 * The start of a process counts as an interruption at ADDRESS_UNKNOWN, and an end at which every
 * thread is accounted for takes that back. Whatever else happens, the report can then tell. */
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>

#include "profiler/rewrite/seal.h"
#include "profiler/rewrite/syscalls.h"

enum {
    /* C libraries keep it for themselves, and let no thread block it or wait for it. */
    STOP_SIGNAL = 33,
    ROUND_NANOSECONDS = 1000000,
    MAX_ROUNDS = 1000,
    /* A thread that is held may have a lock that the C library needs before it can exit. */
    HOLD_SECONDS = 2,
    LEAST_LINKS = 3, /* of the folder of threads: two, and one for each */

    SAVED_AT = SYSCALL_FRAME,
    SCRATCH_AT = SAVED_AT + SAVED_REGISTERS_BYTES,
    ENDING_FRAME = SCRATCH_AT + LAYOUT_BYTES_MAX,
};

/* What the work registers are used for. Setting a handler uses the first three. */
enum { A, B, MISSING, POOL, ROUNDS };

static const struct {
    const char *pattern; /* of a system call or an import */
    enum hook hook;
} hooks[] = {
    {"exit_group", HOOK_END}, {"_[eE]xit", HOOK_END},          {"exec[lv]*", HOOK_LEAVE},
    {"fexecve", HOOK_LEAVE},  {"daemon", HOOK_LEAVE},          {"clone", HOOK_THREAD},
    {"clone3", HOOK_THREAD},  {"pthread_create", HOOK_THREAD}, {"thrd_create", HOOK_THREAD},
};

static unsigned reg(const struct translation *t, unsigned role)
{
    return t->survey->target->work[role];
}

static const struct abi *abi_of(const struct translation *t)
{
    return t->survey->program->abi;
}

static bool minds_threads(const struct translation *t)
{
    return t->is_atomic && t->plan->mechanism != MECHANISM_CALLS;
}

static void find_pool(struct translation *t)
{
    asm_constant(&t->as, reg(t, POOL), t->pool_address);
}

static void move_entry(struct translation *t, enum op op, unsigned value, enum pool_entry entry)
{
    asm_imm(&t->as, op, value, reg(t, POOL), (int64_t)entry * POOL_STRIDE);
}

static void get_process(struct translation *t, unsigned d)
{
    syscalls_enter(t, t->as.target->getpid);
    asm_move(&t->as, d, abi_of(t)->result_register);
}

static void sleep_for(struct translation *t, unsigned seconds, unsigned nanoseconds)
{
    struct assembler *as = &t->as;
    const unsigned parts[] = {seconds, nanoseconds};
    for (unsigned i = 0; i < COUNT_OF(parts); i++) {
        asm_constant(as, reg(t, A), parts[i]);
        asm_imm(as, OP_STORE, reg(t, A), as->isa->sp, SCRATCH_AT + i * as->isa->word_bytes);
    }
    asm_imm(as, OP_ADD_IMM, reg(t, A), as->isa->sp, SCRATCH_AT);
    CALL("nanosleep", 0, IN(A), NUMBER(0));
}

/* Each process raises its doubt at most once, and can settle only its own. */

static void raise_doubt(struct translation *t)
{
    struct assembler *as = &t->as;
    label done = asm_label(as);
    find_pool(t);
    get_process(t, reg(t, A));
    move_entry(t, OP_LOAD, reg(t, B), POOL_DOUBTED);
    asm_op(as, OP_SUB, reg(t, B), reg(t, B), reg(t, A));
    asm_if(as, OP_IF_ZERO, reg(t, B), done);
    move_entry(t, OP_STORE, reg(t, A), POOL_DOUBTED);
    runtime_count_unknown(t, SITE_INTERRUPTED);
    asm_bind(as, done);
}

static void settle_doubt(struct translation *t)
{
    struct assembler *as = &t->as;
    label done = asm_label(as);
    get_process(t, reg(t, A));
    move_entry(t, OP_LOAD, reg(t, B), POOL_DOUBTED);
    asm_if_different(as, reg(t, A), reg(t, B), done);
    move_entry(t, OP_STORE, as->isa->zero, POOL_DOUBTED);
    runtime_count_unknown(t, SITE_RESUMED);
    asm_bind(as, done);
}

/* The other threads. */

static void count_links(struct translation *t, label failed)
{
    struct assembler *as = &t->as;
    const struct field *links = &abi_of(t)->layouts[LAYOUT_STAT].fields[STAT_NLINK];
    asm_imm(as, OP_ADD_IMM, reg(t, A), as->isa->sp, SCRATCH_AT);
    CALL("stat", failed, NUMBER(pool_add_string(t, "/proc/self/task")), IN(A));
    asm_imm(as, OP_LOAD_WORD, reg(t, MISSING), reg(t, A), links->offset);
    asm_imm(as, OP_BELOW_IMM, reg(t, A), reg(t, MISSING), LEAST_LINKS);
    asm_if(as, OP_IF_NOT_ZERO, reg(t, A), failed);
}

/* Sets MISSING to how many other threads are not held, or goes to `none`. Those that were there at
 * the start are an emulator's. A first thread that has ended is still listed, and has no folder. */
static void count_missing(struct translation *t, label none, label failed)
{
    struct assembler *as = &t->as;
    const struct isa *isa = as->isa;
    const unsigned a = reg(t, A), b = reg(t, B), missing = reg(t, MISSING);
    label has_first = asm_label(as);
    move_entry(t, OP_LOAD, b, POOL_FIRST_LINKS);
    asm_if(as, OP_IF_ZERO, b, failed);
    asm_imm(as, OP_LOAD, a, reg(t, POOL),
            POOL_HELD * POOL_STRIDE + (isa->big_endian ? COUNTER_BYTES - isa->word_bytes : 0));
    asm_op(as, OP_ADD, b, b, a);
    CALL("access", 0, NUMBER(pool_add_string(t, "/proc/self/cwd")), NUMBER(0));
    asm_imm(as, OP_ADD_IMM, a, abi_of(t)->result_register,
            -abi_to_guest(&abi_of(t)->errnos, ENOENT, ENOENT));
    asm_if(as, OP_IF_NOT_ZERO, a, has_first);
    asm_imm(as, OP_ADD_IMM, b, b, 1);
    asm_bind(as, has_first);
    count_links(t, failed);
    asm_op(as, OP_BELOW, a, b, missing);
    asm_if(as, OP_IF_ZERO, a, none);
    asm_op(as, OP_SUB, missing, missing, b);
}

static void block_stop_signal(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned width = as->isa->word_bytes, size = abi_of(t)->signal_count / CHAR_BIT;
    const unsigned bit = STOP_SIGNAL - 1, word_bits = width * CHAR_BIT;
    for (unsigned i = 0; i < size / width; i++) {
        asm_constant(as, reg(t, A), (uint64_t)(i == bit / word_bits) << bit % word_bits);
        asm_imm(as, OP_STORE, reg(t, A), as->isa->sp, SCRATCH_AT + i * width);
    }
    asm_imm(as, OP_ADD_IMM, reg(t, A), as->isa->sp, SCRATCH_AT);
    CALL("rt_sigprocmask", 0, NUMBER(abi_to_guest(&abi_of(t)->mask_commands, SIG_BLOCK, 0)), IN(A),
         NUMBER(0), NUMBER(size));
}

/* The signal is sent to the process, and so finds a thread that is not held yet. Of two threads
 * that end the process at once, the second waits to be held like any other. */
static void hold_others(struct translation *t, label held, label failed)
{
    struct assembler *as = &t->as;
    label second = asm_label(as);
    syscalls_enter(t, "gettid");
    asm_move(as, reg(t, B), abi_of(t)->result_register);
    runtime_claim_word(t, reg(t, POOL), POOL_STOPPER * POOL_STRIDE, reg(t, B), second);
    block_stop_signal(t);
    fatal_set_exclusive_handler(t, SCRATCH_AT, STOP_SIGNAL, POOL_STOP);
    asm_constant(as, reg(t, ROUNDS), MAX_ROUNDS);

    label round = asm_here(as);
    count_missing(t, held, failed);
    get_process(t, reg(t, B));
    label send = asm_here(as);
    CALL("kill", 0, IN(B), NUMBER(STOP_SIGNAL));
    asm_imm(as, OP_ADD_IMM, reg(t, MISSING), reg(t, MISSING), -1);
    asm_if(as, OP_IF_NOT_ZERO, reg(t, MISSING), send);
    sleep_for(t, 0, ROUND_NANOSECONDS);
    asm_imm(as, OP_ADD_IMM, reg(t, ROUNDS), reg(t, ROUNDS), -1);
    asm_if(as, OP_IF_NOT_ZERO, reg(t, ROUNDS), round);
    asm_goto(as, failed);

    asm_bind(as, second);
    sleep_for(t, HOLD_SECONDS, 0);
    asm_goto(as, failed);
}

/* A thread whose place says too little goes on, until the next round. If the process is still there
 * after the wait, all go on. */
static void write_on_stop(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp, context = abi_of(t)->argument_registers[2];
    label go_on = asm_label(as);
    t->on_stop = asm_here(as);
    runtime_load_from_pool(t, reg(t, A), POOL_STOPPER);
    asm_if(as, OP_IF_ZERO, reg(t, A), go_on);
    runtime_check_place(t, context, go_on);
    runtime_count_interruption(t, context);
    find_pool(t);
    counters_add_at(t, &(struct count){0}, reg(t, POOL), POOL_HELD * POOL_STRIDE, reg(t, A));
    asm_imm(as, OP_ADD_IMM, sp, sp, -ENDING_FRAME);
    sleep_for(t, HOLD_SECONDS, 0);
    asm_imm(as, OP_ADD_IMM, sp, sp, ENDING_FRAME);
    move_entry(t, OP_STORE, as->isa->zero, POOL_STOPPER);
    runtime_count_unknown(t, SITE_INTERRUPTED);
    asm_goto(as, t->resumes[0]);

    asm_bind(as, go_on);
    runtime_return_from_signal(t, as->target->frames);
}

/* Hooks. They preserve every register. */

static void account_for_threads(struct translation *t, enum hook hook, label done)
{
    struct assembler *as = &t->as;
    label alone = asm_label(as), failed = hook == HOOK_END ? asm_label(as) : done;
    count_missing(t, alone, failed);
    if (hook == HOOK_END) {
        hold_others(t, alone, failed);
        asm_bind(as, failed);
        runtime_count_unknown(t, SITE_INTERRUPTED);
    }
    asm_goto(as, done);
    asm_bind(as, alone);
}

static void seal(struct translation *t)
{
    find_pool(t);
    asm_constant(&t->as, reg(t, A), 1);
    move_entry(t, OP_STORE, reg(t, A), POOL_SEALED);
    seal_write(t);
}

/* A first call of `_exit` or `execve` runs a stub after its hook, and that is counted too. */
static void seal_again(struct translation *t, label done)
{
    find_pool(t);
    move_entry(t, OP_LOAD, reg(t, A), POOL_SEALED);
    asm_if(&t->as, OP_IF_ZERO, reg(t, A), done);
    move_entry(t, OP_STORE, t->as.isa->zero, POOL_SEALED);
    seal_write(t);
}

static void write_hook(struct translation *t, enum hook hook)
{
    struct assembler *as = &t->as;
    label done = asm_label(as);
    asm_bind(as, t->hooks[hook]);
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, -ENDING_FRAME);
    runtime_move_registers(t, OP_STORE, SAVED_AT);
    if (hook == HOOK_THREAD) {
        raise_doubt(t);
    } else if (hook == HOOK_BIND) {
        seal_again(t, done);
    } else {
        find_pool(t);
        if (minds_threads(t))
            account_for_threads(t, hook, done);
        settle_doubt(t);
        seal(t);
    }
    asm_bind(as, done);
    runtime_move_registers(t, OP_LOAD, SAVED_AT);
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, ENDING_FRAME);
    asm_through(as, OP_GOTO_REG, 0, as->isa->ra);
}

/* Stands in for the loader's function that runs destructors, the last that `exit` calls. */
static void write_on_exit(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp, ra = as->isa->ra;
    t->on_exit = asm_here(as);
    asm_imm(as, OP_ADD_IMM, sp, sp, -FRAME_BYTES);
    asm_imm(as, OP_STORE, ra, sp, SAVED_AT);
    runtime_load_from_pool(t, as->target->callee, POOL_DESTRUCTORS);
    asm_through(as, OP_CALL_REG, ra, as->target->callee);
    asm_imm(as, OP_LOAD, ra, sp, SAVED_AT);
    asm_imm(as, OP_ADD_IMM, sp, sp, FRAME_BYTES);
    asm_goto(as, t->hooks[HOOK_END]);
}

void ending_write(struct translation *t)
{
    for (enum hook hook = 0; hook < HOOKS; hook++) {
        t->hooks[hook] = asm_label(&t->as);
        write_hook(t, hook);
    }
    write_on_exit(t);
    write_on_stop(t);
}

void ending_prepare(struct translation *t, int destructors_at)
{
    struct assembler *as = &t->as;
    label counted = asm_label(as), done = asm_label(as);
    raise_doubt(t);
    find_pool(t);
    if (minds_threads(t)) {
        count_links(t, counted);
        move_entry(t, OP_STORE, reg(t, MISSING), POOL_FIRST_LINKS);
    }
    asm_bind(as, counted);
    if (t->survey->program->is_dynamic) {
        asm_imm(as, OP_LOAD, reg(t, A), as->isa->sp, destructors_at);
        asm_if(as, OP_IF_ZERO, reg(t, A), done);
        move_entry(t, OP_STORE, reg(t, A), POOL_DESTRUCTORS);
        move_entry(t, OP_LOAD, reg(t, A), POOL_EXIT);
        asm_imm(as, OP_STORE, reg(t, A), as->isa->sp, destructors_at);
    }
    asm_bind(as, done);
}

/* The library's `exit` is not the system call of that name, which ends one thread. */
static enum hook hook_of(const struct translation *t, const struct block *block)
{
    const struct spot *spot = spot_of(t->survey, block);
    const char *name = NULL;
    if (block_is_indirect(block) && spot->origin == ORIGIN_IMPORT)
        name = t->plan->imports.items[spot->constant];
    else if (block_enters_kernel(block) && spot->origin == ORIGIN_CONSTANT)
        name = abi_syscall(abi_of(t), spot->constant).name;
    if (name ? strcmp(name, LAZY_BINDING) == 0
             : block_is_indirect(block) && procedure_is_linkage_table(block->region->procedure))
        return HOOK_BIND;
    if (name && !block->branch && strcmp(name, "exit") == 0)
        return HOOK_LEAVE;
    for (size_t i = 0; name && i < COUNT_OF(hooks); i++)
        if (fnmatch(hooks[i].pattern, name, 0) == 0)
            return hooks[i].hook;
    return HOOKS;
}

void ending_watch(struct translation *t, const struct block *block)
{
    enum hook hook = hook_of(t, block);
    if (hook == HOOKS)
        return;
    t->as.progress = (struct progress){0};
    runtime_call(t, t->hooks[hook]);
}
