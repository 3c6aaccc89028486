/* What Linux does in its own way on Alpha. */
#include "check.h"

#include <fenv.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

static void identity(void)
{
    uid_t real, effective, saved;
    CHECK(getresuid(&real, &effective, &saved) == 0 && getuid() == real && geteuid() == effective);
    CHECK(getresgid(&real, &effective, &saved) == 0 && getgid() == real && getegid() == effective);
    CHECK(getpid() == gettid() && getppid() > 0 && getppid() != getpid());

    struct utsname names;
    char name[sizeof names.nodename];
    CHECK(uname(&names) == 0 && strcmp(names.machine, "alpha") == 0);
    CHECK(gethostname(name, sizeof name) == 0 && strcmp(name, names.nodename) == 0);
    CHECK(getpriority(PRIO_PROCESS, 0) < 20);
}

static void errors(void)
{
    int ends[2];
    char byte;
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    FAILS(read(ends[0], &byte, 1), 35);

    long end = syscall(SYS_brk, 0);
    FAILS(syscall(SYS_brk, 1L << 60), ENOMEM);
    CHECK(syscall(SYS_brk, 0) == end);
}

static void signal_masks(void)
{
    const unsigned long mask = 1UL << (SIGUSR1 - 1) | 1UL << (SIGTERM - 1);
    sigset_t set;
    CHECK(syscall(SYS_osf_sigprocmask, SIG_SETMASK, mask) == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, SIGUSR1));
    CHECK(syscall(SYS_osf_sigprocmask, SIG_SETMASK, 0) == (long)mask);
}

static void floating_point(void)
{
    volatile double zero = 0, tiny = 0x1p-1022, result;
    CHECK(fegetround() == FE_TONEAREST && fegetexcept() == 0);
    CHECK(feclearexcept(FE_ALL_EXCEPT) == 0 && fetestexcept(FE_ALL_EXCEPT) == 0);
    result = 1 / zero;
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
    CHECK(feraiseexcept(FE_INVALID) == 0 && fetestexcept(FE_INVALID));

    CHECK(fesetround(FE_UPWARD) == 0 && feenableexcept(FE_OVERFLOW) == 0);
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == FE_OVERFLOW);
    result = tiny / 2;
    CHECK(result > 0 && fesetenv(FE_NONIEEE_ENV) == 0);
    result = tiny / 2;
    CHECK(result == 0);
}

/* Every address of the program's is above 4 GB. */
static void atomics(void)
{
    static int word = -5;
    static long quad = -5;
    CHECK((long)&word >> 32 && __atomic_add_fetch(&word, 2, __ATOMIC_SEQ_CST) == -3);
    CHECK(__atomic_add_fetch(&quad, 2, __ATOMIC_SEQ_CST) == -3);
}

int main(void)
{
    identity();
    errors();
    signal_masks();
    floating_point();
    atomics();
    return finish();
}
