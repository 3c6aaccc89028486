/* Checks what Linux promises of signals, faults and timers. */
#include "../linux/check.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#ifdef __alpha__
#define PC(context) (context)->uc_mcontext.sc_pc
#define REGISTER(context, number) (context)->uc_mcontext.sc_regs[number]
#define FLOAT(context, number) (context)->uc_mcontext.sc_fpregs[number]
#else
#define PC(context) (context)->uc_mcontext.pc
#define REGISTER(context, number) (context)->uc_mcontext.gregs[number]
#define FLOAT(context, number) (context)->uc_mcontext.fpregs.fp_r.fp_dregs[number]
#endif

static volatile int count, order[8];
static siginfo_t last;
static ucontext_t interrupted;
static sigset_t mask_inside;
static stack_t stack_inside;
static sigjmp_buf escape;
static char *page;
static int ends[2];

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigaddset(&action.sa_mask, SIGHUP);
    CHECK(sigaction(number, &action, NULL) == 0);
    count = 0;
}

static sigset_t *only(int number)
{
    static sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return &set;
}

static void note(int number, siginfo_t *info, void *context)
{
    CHECK(number == info->si_signo);
    last = *info;
    interrupted = *(ucontext_t *)context;
    sigprocmask(SIG_BLOCK, NULL, &mask_inside);
    sigaltstack(NULL, &stack_inside);
    order[count++ % 8] = info->si_value.sival_int;
}

static void note_and_leave(int number, siginfo_t *info, void *context)
{
    note(number, info, context);
    siglongjmp(escape, 1);
}

static void plain(int number)
{
    count += number;
}

static void check_masks(void)
{
    signal(SIGUSR2, plain);
    CHECK(raise(SIGUSR2) == 0 && count == SIGUSR2);

    handle(SIGUSR1, note, 0);
    CHECK(kill(getpid(), SIGUSR1) == 0 && count == 1);
    CHECK(last.si_code == SI_USER && last.si_pid == getpid() && last.si_uid == getuid());
    CHECK(sigismember(&mask_inside, SIGUSR1) && sigismember(&mask_inside, SIGHUP));
    CHECK(!sigismember(&interrupted.uc_sigmask, SIGUSR1));

    sigset_t set;
    sigprocmask(SIG_BLOCK, only(SIGUSR1), NULL);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR1) == 0 && count == 1);
    CHECK(sigpending(&set) == 0 && sigismember(&set, SIGUSR1));
    FAILS(sigsuspend(only(SIGUSR2)), EINTR);
    CHECK(count == 2 && last.si_code == SI_TKILL && sigismember(&mask_inside, SIGUSR2));
    sigprocmask(SIG_UNBLOCK, only(SIGUSR1), &set);
    CHECK(count == 2 && sigismember(&set, SIGUSR1) && !sigismember(&set, SIGUSR2));

    handle(SIGUSR1, note, SA_NODEFER | SA_RESETHAND);
    CHECK(raise(SIGUSR1) == 0 && !sigismember(&mask_inside, SIGUSR1));
    CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
}

static void check_queues(void)
{
    int number = SIGRTMIN + 3;
    handle(number, note, 0);
    sigprocmask(SIG_BLOCK, only(number), NULL);
    for (int i = 10; i < 14; i++)
        CHECK(sigqueue(getpid(), number, (union sigval){.sival_int = i}) == 0);
    CHECK(sigwaitinfo(only(number), &last) == number && last.si_value.sival_int == 10);
    sigprocmask(SIG_UNBLOCK, only(number), NULL);
    CHECK(count == 3 && order[0] == 11 && order[2] == 13 && last.si_code == SI_QUEUE);
    FAILS(sigtimedwait(only(number), NULL, &(struct timespec){0, 1000}), EAGAIN);
}

/* Faults. */

static void open_page(int number, siginfo_t *info, void *context)
{
    note(number, info, context);
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

/* Stands in for the load, and changes a floating-point register and the mask too. */
static void emulate(int number, siginfo_t *info, void *pointer)
{
    ucontext_t *context = pointer;
    note(number, info, context);
    double value;
    memcpy(&value, &FLOAT(context, 2), sizeof value);
    value *= 3;
    memcpy(&FLOAT(context, 2), &value, sizeof value);
    REGISTER(context, 3) += 40;
    PC(context) += 4;
    sigaddset(&context->uc_sigmask, SIGWINCH);
    fesetround(FE_DOWNWARD);
}

static void check_changed_context(void)
{
    handle(SIGSEGV, emulate, 0);
    register long number __asm__("$3") = 2;
    register double value __asm__("$f2") = 1.1;
#ifdef __alpha__
    __asm__ volatile("ldl %0, 24($31)" : "+r"(number), "+f"(value) : : "memory");
#else
    __asm__ volatile("lw %0, 24($0)" : "+r"(number), "+f"(value) : : "memory");
#endif
    CHECK(number == 42 && value == 1.1 * 3);
    CHECK(last.si_code == SEGV_MAPERR && last.si_addr == (void *)24);
    sigset_t set;
    CHECK(sigprocmask(SIG_UNBLOCK, only(SIGWINCH), &set) == 0 && sigismember(&set, SIGWINCH));
}

static void check_restarted_access(void)
{
    page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, open_page, 0);
    ((volatile char *)page)[8] = 9;
    CHECK(count == 1 && page[8] == 9 && last.si_code == SEGV_ACCERR && last.si_addr == page + 8);
#ifdef __mips__
    mprotect(page, 1, PROT_NONE);
    unsigned long branch, value;
    __asm__ volatile(".set push; .set noreorder; bal 1f; nop; 1: move %0, $31; b 2f; lb %1, 8(%2);"
                     "li %1, 0; 2: .set pop"
                     : "=&r"(branch), "=&r"(value)
                     : "r"(page)
                     : "$31", "memory");
    CHECK(count == 2 && value == 9 && (unsigned long)PC(&interrupted) == branch + 4);
#endif
}

#define FAULTS(statement, signal, code)                                              \
    do {                                                                             \
        handle(signal, note_and_leave, SA_ONSTACK);                                  \
        if (!sigsetjmp(escape, 1))                                                   \
            statement; /* NOLINT(bugprone-macro-parentheses) */                      \
        check(count == 1 && last.si_code == (code), #statement " faults", __LINE__); \
    } while (0)

static int recurse(int depth)
{
    volatile char room[4000];
    room[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

static void check_traps(int is_qemu)
{
    static volatile int zero;
    static volatile double nothing;
    static char room[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    FAULTS(recurse(0), SIGSEGV, is_qemu ? last.si_code : SEGV_MAPERR);
    CHECK(stack_inside.ss_flags == SS_ONSTACK && interrupted.uc_stack.ss_sp == room);
    FAULTS(((void (*)(void))16)(), SIGSEGV, SEGV_MAPERR);
    CHECK(last.si_addr == (void *)16 && PC(&interrupted) == 16);
    if (!is_qemu) /* QEMU 7.2 for MIPS makes it a SIGTRAP */
        FAULTS(zero = 7 / zero, SIGFPE, FPE_INTDIV);
#ifdef __alpha__
    FAULTS(__asm__ volatile("bpt"), SIGTRAP, TRAP_BRKPT);
    CHECK(((unsigned *)PC(&interrupted))[-1] == 0x80);
    FAULTS(__asm__ volatile(".long 0x04000000"), SIGILL, ILL_ILLOPC);
#else
    FAULTS(__asm__ volatile("break"), SIGTRAP, TRAP_BRKPT);
    CHECK(*(unsigned *)(long)PC(&interrupted) == 0x0d);
    FAULTS(__asm__ volatile("add $2, %0, %0" : : "r"(1 << 30) : "$2"), SIGFPE, FPE_INTOVF);
    FAULTS(__asm__ volatile(".word 0x0000003d"), SIGILL, SI_KERNEL);
#endif
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO);
    FAULTS(nothing = 1 / nothing, SIGFPE, is_qemu ? last.si_code : FPE_FLTDIV);
    fedisableexcept(FE_DIVBYZERO);
}

/* Timers, and the calls that they interrupt. */

static void ring_in(int which, int microseconds, int interval)
{
    CHECK(setitimer(which, &(struct itimerval){{0, interval}, {0, microseconds}}, NULL) == 0);
}

static void feed_pipe(int number, siginfo_t *info, void *context)
{
    note(number, info, context);
    CHECK(write(ends[1], "x", 1) == 1);
}

static void check_interruptions(void)
{
    char letter;
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, feed_pipe, SA_RESTART);
    ring_in(ITIMER_REAL, 20000, 0);
    CHECK(read(ends[0], &letter, 1) == 1 && count == 1 && last.si_code == SI_KERNEL);

    handle(SIGALRM, note, 0);
    ring_in(ITIMER_REAL, 20000, 20000);
    FAILS(read(ends[0], &letter, 1), EINTR);
    FAILS(pause(), EINTR);
    handle(SIGALRM, note, SA_RESTART);
    struct timespec left;
    FAILS(nanosleep(&(struct timespec){100, 0}, &left), EINTR);
    CHECK(left.tv_sec == 99);
    struct itimerval setting;
    CHECK(getitimer(ITIMER_REAL, &setting) == 0 && setting.it_interval.tv_usec == 20000);
    alarm(50);
    CHECK(alarm(0) == 50);

    handle(SIGPIPE, note, 0);
    close(ends[0]);
    FAILS(write(ends[1], "x", 1), EPIPE);
    CHECK(count == 1);
}

static void spoil_registers(int number, siginfo_t *info, void *context)
{
    static volatile double spoilt = 1;
    (void)info, (void)context;
    fesetround(FE_UPWARD);
    spoilt = spoilt / 3 + number * (long long)count++ % 7;
}

/* Signals that land all over a loop, delay slots included, leave no mark on it. */
static void check_asynchronous(int is_qemu)
{
    fesetround(FE_TONEAREST);
    handle(SIGPROF, spoil_registers, 0);
    ring_in(ITIMER_PROF, 1, 1);
    unsigned steps = 0, product = 1, expected = 1;
    double sum = 0;
    for (; count < 20; steps++) {
        product *= steps | 1;
        sum += steps % 3 ? 0.5 : 2;
    }
    ring_in(ITIMER_PROF, 0, 0);
    for (unsigned i = 0; i < steps; i++)
        expected *= i | 1;
    long thirds = (steps + 2) / 3;
    CHECK(product == expected && sum == steps * 0.5 + thirds * 1.5);
    CHECK(is_qemu || fegetround() == FE_TONEAREST);
}

static void check_posix_timers(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_signo = SIGUSR1, .sigev_value.sival_ptr = &timer};
    struct itimerspec setting = {{0, 1000000}, {0, 1000000}};
    handle(SIGUSR1, note, 0);
    sigprocmask(SIG_BLOCK, only(SIGUSR1), NULL);
    CHECK(timer_create(CLOCK_REALTIME, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &setting, NULL) == 0 && usleep(10500) == 0);
    CHECK(sigwaitinfo(only(SIGUSR1), &last) == SIGUSR1 && last.si_code == SI_TIMER);
    CHECK(last.si_overrun >= 9 && timer_getoverrun(timer) >= 9);
    CHECK(timer_gettime(timer, &setting) == 0 && setting.it_interval.tv_nsec == 1000000);
    FAILS(sigsuspend(only(SIGUSR2)), EINTR);
    CHECK(last.si_value.sival_ptr == &timer && timer_delete(timer) == 0);
}

static ucontext_t main_context, side_context;

static void run_aside(void)
{
    for (count = 1;; count++)
        swapcontext(&side_context, &main_context);
}

/* Alpha's C library switches contexts with sigreturn. */
static void check_contexts(void)
{
    static char room[1 << 14];
    getcontext(&side_context);
    side_context.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    makecontext(&side_context, run_aside, 0);
    for (int i = 1; i <= 3; i++)
        CHECK(swapcontext(&main_context, &side_context) == 0 && count == i);
}

/* With an argument, it leaves out what qemu-user does otherwise than Linux. */
int main(int argc, char **argv)
{
    (void)argv;
    setvbuf(stdout, NULL, _IONBF, 0);
    check_masks();
    check_queues();
    check_changed_context();
    check_restarted_access();
    check_traps(argc > 1);
    check_interruptions();
    check_asynchronous(argc > 1);
    if (argc == 1)
        check_posix_timers();
    check_contexts();
    return finish();
}
