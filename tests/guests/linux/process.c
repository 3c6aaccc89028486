/* Signal state, limits, clocks and the calls of a single thread. */
#include "check.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>

#ifdef __alpha__
#define MACHINE "alpha"
#define PAGE 8192
#else
#define MACHINE (sizeof(long) == 8 ? "mips64" : "mips")
#define PAGE 4096
#endif

static _Thread_local int own = 5;

static void signals(void)
{
    struct sigaction wanted = {.sa_handler = exit, .sa_flags = SA_RESTART | SA_ONSTACK}, old;
    sigaddset(&wanted.sa_mask, SIGUSR2);
    sigaddset(&wanted.sa_mask, 40);
    CHECK(sigaction(SIGUSR1, &wanted, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGUSR1, NULL, &old) == 0 && old.sa_handler == exit);
    CHECK(old.sa_flags == wanted.sa_flags && sigismember(&old.sa_mask, 40));
    CHECK(sigismember(&old.sa_mask, SIGUSR2) && !sigismember(&old.sa_mask, SIGUSR1));
    FAILS(sigaction(SIGKILL, &wanted, NULL), EINVAL);

    sigset_t set;
    int taken = 0;
    CHECK(sigprocmask(SIG_BLOCK, &wanted.sa_mask, NULL) == 0 && raise(SIGUSR2) == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, SIGUSR2));
    CHECK(signal(SIGTERM, SIG_IGN) == SIG_DFL && raise(SIGTERM) == 0 && raise(SIGWINCH) == 0);
    CHECK(kill(getpid(), 0) == 0 && raise(40) == 0);
    CHECK(sigwait(&set, &taken) == 0 && taken == SIGUSR2);

    static char room[16384];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room}, before;
    CHECK(sigaltstack(&stack, &before) == 0 && before.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(NULL, &before) == 0 && before.ss_sp == room && before.ss_size == sizeof room);
}

static void limits(void)
{
    struct rlimit limit;
    struct rlimit64 wide = {0};
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 20;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0 && getrlimit64(RLIMIT_NOFILE, &wide) == 0);
    CHECK(wide.rlim_cur == 20 && dup2(0, 19) == 19);
    FAILS(fcntl(0, F_DUPFD, 19), EMFILE);
    CHECK(getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_max == RLIM_INFINITY);
}

static long long now(void)
{
    struct timespec time;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void waits(void)
{
    long long start = now();
    int word = 1;
    CHECK(usleep(2000) == 0);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT, 2, NULL), EAGAIN);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &(struct timespec){0, 3000000}), ETIMEDOUT);
    CHECK(now() - start >= 5000000 && syscall(SYS_futex, &word, FUTEX_WAKE, 1) == 0);
    FAILS(nanosleep(&(struct timespec){0, 1000000000}, NULL), EINVAL);
    FAILS(wait(NULL), ECHILD);
}

int main(void)
{
    signals();
    limits();
    waits();
    struct utsname names;
    struct sysinfo system;
    char name[16];
    CHECK(uname(&names) == 0 && strcmp(names.machine, MACHINE) == 0);
    CHECK(sysinfo(&system) == 0 && system.totalram && system.mem_unit && system.procs);
    CHECK(prctl(PR_SET_NAME, "a name that is too long") == 0 && prctl(PR_GET_NAME, name) == 0);
    CHECK(strcmp(name, "a name that is ") == 0);
    CHECK(getauxval(AT_PAGESZ) == PAGE && getauxval(AT_UID) == getuid() && gettid() == getpid());
    CHECK(++*(volatile int *)&own == 6);
    return finish();
}
