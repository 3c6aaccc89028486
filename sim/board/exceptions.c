/* Exceptions: which one a fault is, entering and leaving its handler, and noticing a guest that
 * does nothing else. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#include "sim/base/bytes.h"
#include "sim/board/malta.h"

enum {
    VECTOR_REFILL = 0,
    VECTOR_GENERAL = 0x180,
    VECTOR_INTERRUPT = 0x200,
    VECTOR_SPAN = 0x200, /* no handler starts with so many zeros */
};

static const uint32_t BOOT_VECTORS = 0xbfc00200;

static const struct {
    const char *name;
    int signal;
    const char *word;
} kinds[EXCEPTION_CODES] = {
    [EXCEPTION_INTERRUPT] = {"an interrupt", SIGILL, "interrupt"},
    [EXCEPTION_TLB_MODIFIED] = {"a store to a clean page", SIGSEGV, "tlb-modified"},
    [EXCEPTION_TLB_LOAD] = {"a TLB miss on a load or fetch", SIGSEGV, "tlb-load"},
    [EXCEPTION_TLB_STORE] = {"a TLB miss on a store", SIGSEGV, "tlb-store"},
    [EXCEPTION_ADDRESS_LOAD] = {"an address error on a load or fetch", SIGBUS, "address-load"},
    [EXCEPTION_ADDRESS_STORE] = {"an address error on a store", SIGBUS, "address-store"},
    [EXCEPTION_BUS_FETCH] = {"a bus error on a fetch", SIGBUS, "bus-fetch"},
    [EXCEPTION_BUS_DATA] = {"a bus error on a load", SIGBUS, "bus-data"},
    [EXCEPTION_SYSCALL] = {"a system call", SIGSYS, "syscall"},
    [EXCEPTION_BREAK] = {"a break instruction", SIGTRAP, "break"},
    [EXCEPTION_RESERVED] = {"a reserved instruction", SIGILL, "reserved"},
    [EXCEPTION_COPROCESSOR] = {"a coprocessor that Status does not enable", SIGILL, "coprocessor"},
    [EXCEPTION_OVERFLOW] = {"integer overflow", SIGFPE, "overflow"},
    [EXCEPTION_TRAP] = {"a trap instruction", SIGTRAP, "trap"},
    [EXCEPTION_FLOAT] = {"a floating-point exception", SIGFPE, "float"},
};

static const char *const advice_without_handler[EXCEPTION_CODES] = {
    [EXCEPTION_SYSCALL] = "; for a Linux program, leave out --machine",
    [EXCEPTION_COPROCESSOR] = "; for floating point, set Status.CU1 or build with -msoft-float",
};

const char *board_exception_name(unsigned kind)
{
    return kind == BOARD_TLB_MISS ? "tlb-miss" : kind < EXCEPTION_CODES ? kinds[kind].word : NULL;
}

uint64_t board_latest_exception(const struct machine *machine)
{
    const struct exception *latest = &board_of(machine_kernel(machine))->state.exception;
    return (uint64_t)1 << latest->code | (uint64_t)latest->is_refill << BOARD_TLB_MISS;
}

static bool is_about_memory(enum exception_code code)
{
    return code >= EXCEPTION_TLB_MODIFIED && code <= EXCEPTION_BUS_DATA;
}

static uint32_t restart_of(const struct exception *exception)
{
    return exception->pc - (exception->in_slot ? INSN_BYTES : 0);
}

static uint32_t vector_of(const struct cp0 *cp0, const struct exception *exception)
{
    const uint32_t *regs = cp0->regs;
    bool boots = regs[CP0_STATUS] & STATUS_BEV;
    uint32_t base = boots ? BOOT_VECTORS : regs[CP0_EBASE];
    if (exception->is_refill && !(regs[CP0_STATUS] & STATUS_EXL))
        return base + VECTOR_REFILL;
    if (exception->code != EXCEPTION_INTERRUPT || !(regs[CP0_CAUSE] & CAUSE_IV))
        return base + VECTOR_GENERAL;
    uint32_t highest = 31 - (uint32_t)__builtin_clz(cp0_pending_lines(cp0) | 1);
    return base + VECTOR_INTERRUPT + (boots ? 0 : highest * (regs[CP0_INT_CTL] & INT_CTL_SPACING));
}

/* Entering and leaving. */

static void note_address(uint32_t *regs, const struct exception *exception)
{
    uint32_t pages = exception->address & ENTRY_HI_PAGES;
    if (is_about_memory(exception->code) && exception->code < EXCEPTION_BUS_FETCH)
        regs[CP0_BAD_VADDR] = exception->address;
    if (is_about_memory(exception->code) && exception->code < EXCEPTION_ADDRESS_LOAD) {
        regs[CP0_CONTEXT] = (regs[CP0_CONTEXT] & ~CONTEXT_PAGE) | pages >> CONTEXT_PAGE_SHIFT;
        regs[CP0_ENTRY_HI] = (regs[CP0_ENTRY_HI] & ENTRY_HI_ASID) | pages;
    }
}

void exceptions_enter(struct board *board)
{
    const struct exception *exception = &board->state.exception;
    uint32_t *regs = board->state.cp0.regs, vector = vector_of(&board->state.cp0, exception);
    note_address(regs, exception);
    if (!(regs[CP0_STATUS] & STATUS_EXL)) {
        regs[CP0_EPC] = restart_of(exception);
        regs[CP0_CAUSE] = (regs[CP0_CAUSE] & ~CAUSE_BD) | (exception->in_slot ? CAUSE_BD : 0);
    }
    regs[CP0_CAUSE] = (regs[CP0_CAUSE] & ~(CAUSE_CODE | CAUSE_CE)) |
                      exception->code << CAUSE_CODE_SHIFT |
                      exception->coprocessor << CAUSE_CE_SHIFT;
    regs[CP0_STATUS] |= STATUS_EXL;
    processor_update_mode(board);
    board->state.next = NEXT_RUN;
    board->state.diversions++;
    machine_take_exception(board->machine, vector);
}

struct privilege exceptions_privilege(struct mmu *mmu)
{
    const struct board_state *state = &board_with(mmu)->state;
    enum exception_class class = state->exception.is_refill                     ? CLASS_REFILL
                                 : state->exception.code == EXCEPTION_INTERRUPT ? CLASS_INTERRUPT
                                 : state->exception.code == EXCEPTION_SYSCALL   ? CLASS_SYSCALL
                                                                                : CLASS_FAULT;
    uint8_t asid = state->cp0.regs[CP0_ENTRY_HI] & ENTRY_HI_ASID;
    return (struct privilege){cp0_mode(&state->cp0), asid, class, state->tlb.eras[asid]};
}

void exceptions_return(struct board *board)
{
    uint32_t *regs = board->state.cp0.regs;
    bool from_error = regs[CP0_STATUS] & STATUS_ERL;
    regs[CP0_STATUS] &= ~(from_error ? STATUS_ERL : STATUS_EXL);
    if (from_error)
        mmu_forget(&board->mmu, 0, KSEG0);
    processor_update_mode(board);
    board->state.next = NEXT_RUN;
    board->state.progress.returned_at = machine_now(board->machine);
    board->state.diversions++;
    uint32_t pc = regs[from_error ? CP0_ERROR_EPC : CP0_EPC];
    if (cp0_mode(&board->state.cp0) == MODE_USER)
        programs_follow(board, pc);
    machine_divert(board->machine, pc, DIVERSION_RESUME);
}

/* Guests that can never get on. */

/* Stops with the exception's name and then the text. Returns false. */
PRINTF_LIKE(3, 4)
static bool diagnose(struct stop *stop, const struct exception *exception, const char *format, ...)
{
    bool has_address = is_about_memory(exception->code);
    *stop = (struct stop){STOP_FAULT, .signal = kinds[exception->code].signal,
                          .fault = has_address ? FAULT_UNMAPPED : FAULT_ILLEGAL,
                          .address = has_address ? exception->address : exception->pc};
    size_t length = (size_t)snprintf(stop->detail, sizeof stop->detail, "%s at pc 0x%08x",
                                     kinds[exception->code].name, exception->pc);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stop->detail + length, sizeof stop->detail - length, format, arguments);
    va_end(arguments);
    return false;
}

static bool has_handler(struct board *board, uint32_t vector)
{
    uint32_t place;
    if (!bus_find_memory(board, vector % KSEG_BYTES, &place))
        return false;
    const uint8_t *bytes = memory_view(machine_memory(board->machine), place, VECTOR_SPAN, 0);
    for (size_t i = 0; bytes && i < VECTOR_SPAN; i++)
        if (bytes[i])
            return true;
    return false;
}

/* A kernel may have a call made again until it can be served, so the run goes on. */
static void pardon_repeated_call(struct board *board, uint32_t pc, uint32_t vector)
{
    board->state.progress.repeats = 0;
    if (board->log || board->told_of_call)
        return;
    board->told_of_call = true;
    machine_notice(board->machine,
                   "the system call at pc 0x%08x has come %d times in a row; if that is not meant, "
                   "the handler at 0x%08x must add 4 to EPC, and make no such call itself",
                   pc, MOST_REPEATS, vector);
}

/* Makes it the next thing to happen, or returns false with a diagnosis. Nothing is gained if a
 * handler returns and the same instruction fails at once, or if it fails while at its own level. */
static bool raise_exception(struct board *board, struct exception exception, struct stop *stop)
{
    struct board_state *state = &board->state;
    struct progress *progress = &state->progress;
    uint32_t vector = vector_of(&state->cp0, &exception);
    const char *advice = advice_without_handler[exception.code];
    if (!has_handler(board, vector))
        return diagnose(stop, &exception,
                        " has no handler: there is no code at its vector, 0x%08x, which Status.BEV "
                        "and EBase choose%s",
                        vector, advice ? advice : "");
    bool nested = state->cp0.regs[CP0_STATUS] & STATUS_EXL;
    bool at_once = machine_now(board->machine) - progress->returned_at <= exception.in_slot;
    if (!nested && (restart_of(&exception) != progress->restart || !at_once))
        progress->repeats = 0;
    if (progress->repeats == MOST_REPEATS && exception.code == EXCEPTION_SYSCALL)
        pardon_repeated_call(board, exception.pc, vector);
    if (progress->repeats == MOST_REPEATS && nested)
        return diagnose(stop, &exception,
                        " repeats for ever: the handler at 0x%08x faults itself; it began with %s "
                        "at pc 0x%08x",
                        vector, kinds[progress->first.code].name, progress->first.pc);
    if (progress->repeats == MOST_REPEATS)
        return diagnose(stop, &exception,
                        " repeats for ever: the handler at 0x%08x has returned %d times without "
                        "removing the cause",
                        vector, MOST_REPEATS);
    if (!progress->repeats++)
        progress->first = exception;
    progress->restart = restart_of(&exception);
    state->exception = exception;
    state->next = NEXT_EXCEPTION;
    return true;
}

/* Which exception it is. */

static struct exception exception_here(const struct board *board, enum exception_code code)
{
    const struct cpu *cpu = machine_cpu(board->machine);
    return (struct exception){.code = code, .pc = (uint32_t)cpu->pc, .in_slot = cpu->in_slot};
}

static struct exception of_access(const struct board *board, uint32_t address, bool is_misaligned,
                                  bool is_store, enum exception_code bus_error)
{
    uint32_t physical;
    enum tlb_result result =
        tlb_translate(&board->state.tlb, &board->state.cp0, address, &physical);
    struct exception exception = exception_here(board, bus_error);
    exception.address = address;
    if (is_misaligned || result == TLB_FORBIDDEN) {
        exception.code = is_store ? EXCEPTION_ADDRESS_STORE : EXCEPTION_ADDRESS_LOAD;
    } else if (result == TLB_MISSING || result == TLB_INVALID) {
        exception.code = is_store ? EXCEPTION_TLB_STORE : EXCEPTION_TLB_LOAD;
        exception.is_refill = result == TLB_MISSING;
    } else if (result == TLB_CLEAN && is_store) {
        exception.code = EXCEPTION_TLB_MODIFIED;
    }
    return exception;
}

static enum exception_code code_of(enum mips_system_op op, enum fault_kind fault)
{
    static const uint8_t by_op[SYSTEM_OPS] = {[SYSTEM_SYSCALL] = EXCEPTION_SYSCALL,
                                              [SYSTEM_BREAK] = EXCEPTION_BREAK,
                                              [SYSTEM_TRAP] = EXCEPTION_TRAP};
    return by_op[op]                 ? by_op[op]
           : fault == FAULT_OVERFLOW ? EXCEPTION_OVERFLOW
           : fault == FAULT_FLOAT    ? EXCEPTION_FLOAT
                                     : EXCEPTION_RESERVED;
}

static bool raise_for_insn(struct board *board, const struct insn *insn, struct stop *stop)
{
    struct mips_system_insn described = mips_system_describe(insn);
    struct exception exception = exception_here(board, code_of(described.op, stop->fault));
    if (described.op == SYSTEM_SDBBP && stop->fault == FAULT_BREAK) {
        snprintf(
            stop->detail, sizeof stop->detail,
            "sdbbp calls a debugger; to exit, use `sdbbp 1` with 1 in t9 and the status in a0");
        return false;
    }
    if (described.coprocessor != MIPS_NO_COPROCESSOR &&
        !cp0_can_use(&board->state.cp0, described.coprocessor)) {
        exception.code = EXCEPTION_COPROCESSOR;
        exception.coprocessor = (unsigned)described.coprocessor;
    } else if (stop->fault == FAULT_UNMAPPED || stop->fault == FAULT_MISALIGNED) {
        uint64_t sum =
            machine_cpu(board->machine)->regs[described.base] + (uint64_t)described.offset;
        exception = of_access(board, (uint32_t)(described.is_partial ? sum : stop->address),
                              stop->fault == FAULT_MISALIGNED, insn->flags & INSN_STORES,
                              EXCEPTION_BUS_DATA);
    }
    return raise_exception(board, exception, stop);
}

bool exceptions_take_fault(struct kernel *kernel, struct machine *machine, struct stop *fault)
{
    struct board *board = board_of(kernel);
    const struct isa *isa = machine_isa(machine);
    uint32_t pc = (uint32_t)machine_cpu(machine)->pc;
    uint32_t word;
    if (!mmu_fetch(machine_memory(machine), pc, &word))
        return raise_exception(
            board, of_access(board, pc, pc % INSN_BYTES, false, EXCEPTION_BUS_FETCH), fault);
    struct insn insn;
    isa->decode(isa, word, pc, &insn);
    return raise_for_insn(board, &insn, fault);
}

void exceptions_on_syscall(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    struct board *board = board_of(kernel);
    if (raise_exception(board, exception_here(board, EXCEPTION_SYSCALL), stop))
        stop->reason = STOP_DIVERTED;
}

void exceptions_interrupt(struct board *board, struct stop *stop)
{
    raise_exception(board, exception_here(board, EXCEPTION_INTERRUPT), stop);
}
