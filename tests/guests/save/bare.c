/* The program of tests/golden/bare-1.qsave, for 32-bit MIPS and with no C library. After `here` it
 * prints what its files, a child and a mapping have kept, and exits with the eventfd's count. */
#include <asm/unistd.h>

enum { UNIX = 1, DATAGRAMS = 1, READ_WRITE = 3, SHARED = 1, ADD = 1, USR1 = 16, BLOCK = 1 };

static long call(long number, long a, long b, long c, long d, long e)
{
    register long v0 __asm__("$2") = number, a0 __asm__("$4") = a, a1 __asm__("$5") = b,
                     a2 __asm__("$6") = c, a3 __asm__("$7") = d;
    __asm__ volatile("addiu $sp, -32; sw %5, 16($sp); sw $0, 20($sp); syscall; addiu $sp, 32"
                     : "+r"(v0), "+r"(a3)
                     : "r"(a0), "r"(a1), "r"(a2), "r"(e)
                     : "$1", "$3", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24",
                       "$25", "hi", "lo", "memory");
    return v0;
}

#define FIVE(name, a, b, c, d, e, ...) \
    call(__NR_##name, (long)(a), (long)(b), (long)(c), (long)(d), e)
#define CALL(...) FIVE(__VA_ARGS__, 0, 0, 0, 0, 0)

static int ends[2], pair[2], words[32], set[4] = {1 << (USR1 - 1)}, interest[4] = {1};

__attribute__((noipa)) void here(void)
{
}

static void pass_on(int fd, int size)
{
    CALL(write, 1, words, CALL(read, fd, words, size));
}

void __start(void)
{
    CALL(pipe2, ends);
    CALL(socketpair, UNIX, DATAGRAMS, 0, pair);
    CALL(write, pair[0], "socket\n", 7);
    long event = CALL(eventfd2, 5), poll = CALL(epoll_create1, 0), memory = CALL(memfd_create, "m");
    long version = CALL(open, "/proc/version"), signals = CALL(signalfd4, -1, set, sizeof set);
    CALL(timerfd_create, 1);
    CALL(epoll_ctl, poll, ADD, event, interest);
    CALL(write, memory, "mapping\n", 8);
    long mapped = CALL(mmap2, 0, 8, READ_WRITE, SHARED, memory);
    CALL(alarm, 100);
    if (!CALL(fork, 0)) {
        pass_on(ends[0], 8);
        CALL(exit, 0);
    }
    CALL(sched_yield, 0);
    CALL(rt_sigprocmask, BLOCK, set, 0, sizeof set);
    CALL(kill, CALL(getpid, 0), USR1);
    CALL(read, version, words, 1);
    here();
    CALL(write, ends[1], "child\n", 6);
    CALL(wait4, -1);
    pass_on(pair[1], 8);
    CALL(write, 1, mapped, 8);
    pass_on(version, 4);
    CALL(read, signals, words, sizeof words);
    if (words[0] == USR1 && CALL(epoll_wait, poll, words, 1) == 1)
        CALL(read, event, words, 8);
    CALL(exit_group, words[0]);
}
