/* Children make random calls about threads, signals and processes until they are killed. The first
 * process then exits with 42. */
#include "../linux/check.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/wait.h>

#define ANY_OF(array) (array)[random() % (sizeof(array) / sizeof *(array))]

enum { CHILDREN = 10, CALLS = 100 };

static const int calls[] = {
    SYS_futex,
    SYS_clone,
    SYS_fork,
    SYS_tgkill,
    SYS_tkill,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_rt_sigtimedwait,
    SYS_rt_sigsuspend,
    SYS_sigaltstack,
    SYS_setitimer,
    SYS_timer_create,
    SYS_timer_settime,
    SYS_timer_delete,
    SYS_clock_nanosleep,
    SYS_wait4,
    SYS_waitid,
    SYS_set_robust_list,
    SYS_set_tid_address,
    SYS_sched_setaffinity,
};
static long room[256];

static long argument(void)
{
    static const long values[] = {-1, -6, 16, 17, 18, 23, 128, 0x100, 0x4111, 0x10f00, LONG_MAX};
    const long choices[] = {(long)&room[random() % 200], (long)room,    ANY_OF(values),
                            getpid() + random() % 4,     random() % 14, random() % 9};
    return ANY_OF(choices);
}

static void do_nothing(int number)
{
    (void)number;
}

static void *misbehave(void *unused)
{
    for (int i = 0; i < CALLS; i++) {
        ANY_OF(room) = argument();
        long args[6];
        for (int k = 0; k < 6; k++)
            args[k] = argument();
        syscall(ANY_OF(calls), args[0], args[1], args[2], args[3], args[4], args[5]);
    }
    return unused;
}

int main(void)
{
    unsigned seed = 0;
    CHECK(getrandom(&seed, sizeof seed, 0) == sizeof seed);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0) {
            setsid();
            srandom(seed + i);
            for (int number = 1; number < 32; number++)
                signal(number, do_nothing);
            pthread_t thread;
            pthread_create(&thread, NULL, misbehave, NULL);
            _exit(misbehave(NULL) != NULL);
        }
        usleep(100);
        kill(child, SIGKILL);
        killpg(child, SIGKILL);
    }
    _exit(42);
}
