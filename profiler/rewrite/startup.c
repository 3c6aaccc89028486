/* The rewritten program's entry point. It appends the record, with whatever has been counted so
 * far, to the counts file, and maps that part of the file over it. From then on the kernel has the
 * counts, however the program ends, and a child shares them.
 *
 * The mapping keeps a shared lock on the file, and a spare descriptor keeps it through `execve`.
 * A process that finds no lock starts the file afresh, and one that does adds its record to those
 * of the processes that are still running. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/rewrite/syscalls.h"

enum {
    FILE_MODE = 0666,
    KEPT_DESCRIPTOR = 1000, /* out of the program's way, and below the usual limit */
    /* The frame: room for a system call's arguments, the registers, and a path. */
    SAVED_AT = SYSCALL_FRAME,
    PATH_AT = SAVED_AT + SAVED_REGISTERS_BYTES,
    STARTUP_FRAME = PATH_AT + PATH_MAX + 16,
};

/* What the work registers are used for. */
enum { CURSOR, NAMED, PROGRAM, A, B, C, D, FILE_NUMBER = CURSOR, OFFSET = NAMED };

static unsigned reg(const struct translation *t, unsigned role)
{
    return t->survey->target->work[role];
}

static const struct abi *abi_of(const struct translation *t)
{
    return t->survey->program->abi;
}

/* Finding the file's name. */

/* Sets NAMED to the value of QSIM_COUNTS, or to 0 if it has none, and moves CURSOR past the
 * environment. */
static void search_environment(struct translation *t)
{
    struct assembler *as = &t->as;
    const unsigned cursor = reg(t, CURSOR), a = reg(t, A), b = reg(t, B), c = reg(t, C);
    const unsigned width = as->isa->word_bytes;
    asm_imm(as, OP_LOAD, cursor, as->isa->sp, STARTUP_FRAME);
    asm_imm(as, OP_SHL, cursor, cursor, __builtin_ctz(width));
    asm_op(as, OP_ADD, cursor, cursor, as->isa->sp);
    asm_imm(as, OP_ADD_IMM, cursor, cursor, STARTUP_FRAME + 2 * width);
    asm_constant(as, reg(t, NAMED), 0);

    label next = asm_here(as), matched = asm_label(as), done = asm_label(as);
    asm_imm(as, OP_LOAD, a, cursor, 0);
    asm_imm(as, OP_ADD_IMM, cursor, cursor, width);
    asm_if(as, OP_IF_ZERO, a, done);
    asm_constant(as, b, pool_add_string(t, "QSIM_COUNTS="));
    label compare = asm_here(as);
    asm_op(as, OP_LOAD_BYTE, c, a, 0);
    asm_op(as, OP_LOAD_BYTE, reg(t, D), b, 0);
    asm_if(as, OP_IF_ZERO, reg(t, D), matched);
    asm_if_different(as, c, reg(t, D), next);
    asm_imm(as, OP_ADD_IMM, a, a, 1);
    asm_imm(as, OP_ADD_IMM, b, b, 1);
    asm_goto(as, compare);
    asm_bind(as, matched);
    asm_if(as, OP_IF_ZERO, c, next);
    asm_move(as, reg(t, NAMED), a);
    asm_goto(as, next);
    asm_bind(as, done);
}

/* Sets PROGRAM to the path that it was started by, or to 0. A set-user-ID program would write
 * wherever its caller says, so that goes to `failed`. */
static void search_auxiliary_vector(struct translation *t, label failed)
{
    struct assembler *as = &t->as;
    const unsigned cursor = reg(t, CURSOR), type = reg(t, A), value = reg(t, B), c = reg(t, C);
    const int width = (int)as->isa->word_bytes;
    asm_constant(as, reg(t, PROGRAM), 0);
    label next = asm_here(as), other = asm_label(as), done = asm_label(as);
    asm_imm(as, OP_LOAD, type, cursor, 0);
    asm_imm(as, OP_LOAD, value, cursor, width);
    asm_imm(as, OP_ADD_IMM, cursor, cursor, (int64_t)2 * width);
    asm_if(as, OP_IF_ZERO, type, done);
    asm_imm(as, OP_ADD_IMM, c, type, -AT_EXECFN);
    asm_if(as, OP_IF_NOT_ZERO, c, other);
    asm_move(as, reg(t, PROGRAM), value);
    asm_bind(as, other);
    asm_imm(as, OP_ADD_IMM, c, type, -AT_SECURE);
    asm_if(as, OP_IF_NOT_ZERO, c, next);
    asm_if(as, OP_IF_NOT_ZERO, value, failed);
    asm_goto(as, next);
    asm_bind(as, done);
}

/* Copies the string at A to CURSOR, which is left at its end. */
static void append_string(struct translation *t, label too_long)
{
    struct assembler *as = &t->as;
    const unsigned cursor = reg(t, CURSOR), a = reg(t, A), b = reg(t, B), c = reg(t, C);
    label next = asm_here(as), done = asm_label(as);
    asm_op(as, OP_LOAD_BYTE, b, a, 0);
    asm_move(as, c, b);
    asm_op(as, OP_STORE_BYTE, c, cursor, reg(t, D));
    asm_if(as, OP_IF_ZERO, b, done);
    asm_imm(as, OP_ADD_IMM, a, a, 1);
    asm_imm(as, OP_ADD_IMM, cursor, cursor, 1);
    asm_imm(as, OP_ADD_IMM, c, as->isa->sp, PATH_AT + PATH_MAX);
    asm_if_different(as, c, cursor, next);
    asm_goto(as, too_long);
    asm_bind(as, done);
}

static void open_named(struct translation *t, label failed)
{
    uint64_t flags = O_RDWR | abi_flags_to_guest(&abi_of(t)->open_flags,
                                                 O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK);
    CALL("open", failed, IN(NAMED), NUMBER(flags), NUMBER(FILE_MODE));
}

/* Beside the program, or else in the current folder, unless the user names the file. */
static void open_file(struct translation *t, const char *fallback_name, label failed)
{
    struct assembler *as = &t->as;
    label fallback = asm_label(as), last_try = asm_label(as), opened = asm_label(as);
    asm_if(as, OP_IF_NOT_ZERO, reg(t, NAMED), last_try);
    asm_if(as, OP_IF_ZERO, reg(t, PROGRAM), fallback);
    asm_imm(as, OP_ADD_IMM, reg(t, NAMED), as->isa->sp, PATH_AT);
    asm_move(as, reg(t, CURSOR), reg(t, NAMED));
    asm_move(as, reg(t, A), reg(t, PROGRAM));
    append_string(t, fallback);
    asm_constant(as, reg(t, A), pool_add_string(t, COUNTS_SUFFIX));
    append_string(t, fallback);
    open_named(t, fallback);
    asm_goto(as, opened);

    asm_bind(as, fallback);
    asm_constant(as, reg(t, NAMED), pool_add_string(t, fallback_name));
    asm_bind(as, last_try);
    open_named(t, failed);
    asm_bind(as, opened);
    asm_move(as, reg(t, FILE_NUMBER), abi_of(t)->result_register);
}

/* Using the file. */

/* A slip in QSIM_COUNTS must not empty some other file, such as the program. */
static void check_contents(struct translation *t, label foreign)
{
    struct assembler *as = &t->as;
    const unsigned a = reg(t, A), b = reg(t, B);
    label empty = asm_label(as);
    asm_imm(as, OP_ADD_IMM, a, as->isa->sp, PATH_AT);
    asm_imm(as, OP_STORE, as->isa->zero, a, 0);
    CALL("read", foreign, IN(FILE_NUMBER), IN(A), NUMBER(as->isa->word_bytes));
    asm_if(as, OP_IF_ZERO, abi_of(t)->result_register, empty);
    asm_imm(as, OP_LOAD, a, a, 0);
    asm_constant(as, b, t->record);
    asm_imm(as, OP_LOAD, b, b, 0);
    asm_if_different(as, a, b, foreign);
    asm_bind(as, empty);
}

static void lock_file(struct translation *t)
{
    struct assembler *as = &t->as;
    const struct abi *abi = abi_of(t);
    label in_use = asm_label(as);
    CALL("flock", 0, IN(FILE_NUMBER), NUMBER(LOCK_EX | LOCK_NB));
    asm_imm(as, OP_ADD_IMM, reg(t, A), abi->result_register,
            -abi_to_guest(&abi->errnos, EWOULDBLOCK, EWOULDBLOCK));
    asm_if(as, OP_IF_ZERO, reg(t, A), in_use);
    CALL("ftruncate", 0, IN(FILE_NUMBER), NUMBER(0));
    asm_bind(as, in_use);
    CALL("flock", 0, IN(FILE_NUMBER), NUMBER(LOCK_SH));
}

/* A fixed mapping that fails may take the old one with it, so another is tried first. */
static void map_record(struct translation *t, label failed)
{
    struct assembler *as = &t->as;
    const struct abi *abi = abi_of(t);
    const uint64_t size = t->layout.size, access = PROT_READ | PROT_WRITE;
    CALL("write", failed, IN(FILE_NUMBER), NUMBER(t->record), NUMBER(size));
    asm_constant(as, reg(t, A), size);
    asm_if_different(as, abi->result_register, reg(t, A), failed);
    CALL("lseek", failed, IN(FILE_NUMBER), NUMBER(0), NUMBER(SEEK_CUR));
    asm_op(as, OP_SUB, reg(t, OFFSET), abi->result_register, reg(t, A));
    CALL("mmap", failed, NUMBER(0), NUMBER(size), NUMBER(access), NUMBER(MAP_SHARED),
         IN(FILE_NUMBER), IN(OFFSET));
    asm_move(as, reg(t, A), abi->result_register);
    CALL("munmap", 0, IN(A), NUMBER(size));
    CALL("mmap", failed, NUMBER(t->record), NUMBER(size), NUMBER(access),
         NUMBER(MAP_SHARED | abi_flags_to_guest(&abi->map_flags, MAP_FIXED)), IN(FILE_NUMBER),
         IN(OFFSET));
}

void startup_write(struct translation *t, const char *fallback_name)
{
    static const char message[] =
        "qsim: this run is not counted, as its counts file holds something else, or cannot be "
        "written and mapped; set QSIM_COUNTS to another, as in /tmp\n";
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp;
    label unusable = asm_label(as), failed = asm_label(as), done = asm_label(as);
    t->startup = asm_here(as);
    asm_imm(as, OP_ADD_IMM, sp, sp, -STARTUP_FRAME);
    runtime_move_registers(t, OP_STORE, SAVED_AT);
    search_environment(t);
    search_auxiliary_vector(t, failed);
    open_file(t, fallback_name, failed);
    check_contents(t, unusable);
    lock_file(t);
    map_record(t, unusable);
    CALL("fcntl", 0, IN(FILE_NUMBER), NUMBER(F_DUPFD), NUMBER(KEPT_DESCRIPTOR));
    CALL("close", 0, IN(FILE_NUMBER));
    fatal_catch_signals(t, PATH_AT);
    ending_prepare(t, (int)(SAVED_AT + abi_of(t)->result_register * sizeof(uint64_t)));
    asm_goto(as, done);

    asm_bind(as, unusable);
    CALL("close", 0, IN(FILE_NUMBER));
    asm_bind(as, failed);
    CALL("write", 0, NUMBER(STDERR_FILENO), NUMBER(pool_add_string(t, message)),
         NUMBER(sizeof message - 1));

    asm_bind(as, done);
    runtime_move_registers(t, OP_LOAD, SAVED_AT);
    asm_imm(as, OP_ADD_IMM, sp, sp, STARTUP_FRAME);
    if (t->survey->program->is_dynamic)
        asm_constant(as, as->target->callee, t->plan->entry);
    asm_goto(as, asm_label_at(as, t->plan->entry));
}
