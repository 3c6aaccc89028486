/* Runs random instructions until it is stopped. They may write to themselves. After a fault it goes
 * on with the next, and a timer gets it out of loops. Stdin has a mask and a match for each row of
 * the instruction table. */
#include "wild.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#ifdef __alpha__
#define PC sc_pc
#define REGISTERS sc_regs
#define FLOATS sc_fpregs
#else
#define PC pc
#define REGISTERS gregs
#define FLOATS fpregs.fp_r.fp_dregs
#endif

/* No offset of 16 bits leads from the arena to anything else. */
enum { ARENA = 0x20000000, WORDS = 4096, ARENA_BYTES = 64 << 10, TICK_MICROSECONDS = 3 };

static uint32_t *const code = (uint32_t *)ARENA;
static struct row {
    uint32_t mask, match;
} rows[1024];
static unsigned row_count;

/* Where an offset would be, a small one is common, so that many branches stay in the code. */
static uint32_t any_word(void)
{
    const struct row *row = &rows[roll() % row_count];
    uint32_t bits = roll();
    const uint32_t operands[] = {bits, bits & 0xffe0001f, bits | 0x001fffe0, bits & roll()};
    return roll() % 64 ? row->match | (ANY_OF(operands) & ~row->mask) : roll();
}

static unsigned long any_value(void)
{
    unsigned long data = ARENA + ARENA_BYTES / 2 + roll() % 1024 * 8;
    const unsigned long values[] = {data, data, data, (unsigned long)&code[roll() % WORDS], edge()};
    return ANY_OF(values);
}

static void go_on(int number, siginfo_t *info, void *context)
{
    (void)info;
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    unsigned long next = ((unsigned long)state->PC - ARENA) / sizeof *code + 1;
    state->PC = (long)&code[number == SIGALRM || next >= WORDS ? roll() % WORDS : next];
    for (int i = 0; i < 3; i++)
        state->REGISTERS[1 + roll() % 31] = (long)any_value();
    uint64_t bits = (uint64_t)edge() << roll() % 2 * 32;
    __builtin_memcpy(&state->FLOATS[roll() % 31], &bits, sizeof bits);
}

int main(void)
{
    static char stack[1 << 16];
    row_count = read(STDIN_FILENO, rows, sizeof rows) / sizeof *rows;
    begin();
    CHECK(mmap(code, ARENA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == code);
    for (int i = 0; i < WORDS; i++)
        code[i] = any_word();

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = go_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (int number = 1; number < 32; number++)
        sigaction(number, &action, NULL);
    struct timeval tick = {.tv_usec = TICK_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
    for (;;)
        pause();
}
