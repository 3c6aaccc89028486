/* Checks what Linux and pthreads promise of threads and futexes. */
#include "../linux/check.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

enum { THREADS = 4, ROUNDS = 200, MILLISECOND = 1000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t started;
static __thread long own = 7;
static long total;
static int turn, word, other_word;

static void run_all(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long i = 0; i < THREADS; i++) {
        void *result = NULL;
        CHECK(pthread_join(threads[i], &result) == 0 && (long)result == i);
    }
}

static pthread_t start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static long join(pthread_t thread)
{
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return (long)result;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    CHECK(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static struct timespec soon(clockid_t clock)
{
    int64_t time = read_clock(clock) + 2 * MILLISECOND;
    return (struct timespec){time / 1000000000, time % 1000000000};
}

static void *count_with_lock(void *index)
{
    CHECK(own == 7 && gettid() != getpid());
    own = (long)index;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(pthread_mutex_lock(&mutex) == 0);
        long seen = *(volatile long *)&total;
        if (i % 16 == 0)
            sched_yield();
        total = seen + 1;
        CHECK(pthread_mutex_unlock(&mutex) == 0);
        __atomic_fetch_sub(&word, 1, __ATOMIC_SEQ_CST);
    }
    return (void *)own;
}

static void check_lock(int protocol)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, protocol);
    CHECK(pthread_mutex_init(&mutex, &kind) == 0);
    total = word = 0;
    run_all(count_with_lock);
    CHECK(total == THREADS * ROUNDS && word == -THREADS * ROUNDS && own == 7);
}

static void *take_turns(void *index)
{
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < 10; i++, turn++) {
        while (turn % THREADS != (long)index)
            pthread_cond_wait(&changed, &mutex);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&mutex);
    return index;
}

static void check_conditions(void)
{
    run_all(take_turns);
    CHECK(turn == 10 * THREADS);
    struct timespec end = soon(CLOCK_REALTIME);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&changed, &mutex, &end) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    CHECK(read_clock(CLOCK_REALTIME) >= end.tv_sec * 1000000000LL + end.tv_nsec);
    end = soon(CLOCK_MONOTONIC);
    FAILS(sem_clockwait(&started, CLOCK_MONOTONIC, &end), ETIMEDOUT);
}

static long futex(int *address, int operation, int value, long second, int last)
{
    return syscall(SYS_futex, address, operation, value, second, &other_word, last);
}

static void *wait_for_bit(void *index)
{
    CHECK(futex(&word, FUTEX_WAIT_BITSET, 0, 0, 1 << (long)index) == 0);
    return index;
}

static void check_futexes(void)
{
    word = other_word = 0;
    FAILS(futex(&word, FUTEX_WAIT, 1, 0, 0), EAGAIN);
    FAILS(futex(&word, FUTEX_WAIT, 0, (long)&(struct timespec){0, 1000}, 0), ETIMEDOUT);
    FAILS(futex((int *)((char *)&word + 1), FUTEX_WAKE, 1, 0, 0), EINVAL);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        threads[i] = start(wait_for_bit, (void *)i);
    for (long moved = 0; moved < THREADS; sched_yield())
        moved += futex(&word, FUTEX_CMP_REQUEUE, 0, THREADS, 0);
    FAILS(futex(&word, FUTEX_CMP_REQUEUE, 0, THREADS, 1), EAGAIN);
    CHECK(futex(&word, FUTEX_WAKE, THREADS, 0, 0) == 0);
    CHECK(futex(&other_word, FUTEX_WAKE_BITSET, THREADS, 0, 1 << 2) == 1 && join(threads[2]) == 2);
    CHECK(futex(&word, FUTEX_WAKE_OP, 1, 9, FUTEX_OP(FUTEX_OP_ADD, -5, FUTEX_OP_CMP_NE, 0)) == 0);
    CHECK(futex(&word, FUTEX_WAKE_OP, 1, 9, FUTEX_OP(FUTEX_OP_XOR, 1, FUTEX_OP_CMP_LT, -4)) == 3);
    CHECK(other_word == (-5 ^ 1) && join(threads[0]) + join(threads[1]) + join(threads[3]) == 4);
}

static void *die_with_lock(void *unused)
{
    pthread_mutex_lock(&mutex);
    sem_post(&started);
    usleep(1000);
    return unused;
}

static void check_robust_lock(int protocol)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&kind, protocol);
    CHECK(pthread_mutex_init(&mutex, &kind) == 0);
    pthread_t thread = start(die_with_lock, NULL);
    sem_wait(&started);
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0 && join(thread) == 0);
}

static void tidy(void *flag)
{
    ++*(int *)flag;
}

static void *wait_for_cancel(void *spins)
{
    pthread_cleanup_push(tidy, &turn);
    if (spins)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&started);
    while (spins)
        __asm__ volatile("");
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static void check_cancelling(void)
{
    turn = 0;
    for (long spins = 0; spins < 2; spins++) {
        pthread_t thread = start(wait_for_cancel, (void *)spins);
        sem_wait(&started);
        usleep(100);
        CHECK(pthread_cancel(thread) == 0 && join(thread) == (long)PTHREAD_CANCELED);
    }
    CHECK(turn == 2);
}

static volatile int handler_thread;

static void note_thread(int number)
{
    (void)number;
    handler_thread = gettid();
}

static void *take_signal(void *set)
{
    sigset_t none;
    sigemptyset(&none);
    int number = 0;
    CHECK(sigwait(set, &number) == 0 && number == SIGUSR1);
    sem_post(&started);
    FAILS(sigsuspend(&none), EINTR);
    CHECK(handler_thread == gettid());
    return NULL;
}

static void check_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    signal(SIGUSR1, note_thread);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    pthread_t thread = start(take_signal, &set);
    CHECK(pthread_kill(thread, SIGUSR1) == 0 && sem_wait(&started) == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0 && join(thread) == 0);
    CHECK(setuid(geteuid()) == 0);
}

static void *use_time(void *unused)
{
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < MILLISECOND / 4)
        for (volatile int i = 0; i < 1000; i++) {
        }
    return unused;
}

static void check_clocks(void)
{
    int64_t before = read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
    join(start(use_time, NULL));
    int64_t after = -read_clock(CLOCK_THREAD_CPUTIME_ID);
    CHECK(after + read_clock(CLOCK_PROCESS_CPUTIME_ID) - before >= MILLISECOND / 4);
}

static void *outlive(void *main_thread)
{
    join((pthread_t)main_thread);
    finish();
    return NULL;
}

/* With an argument, it leaves out robust locks, which qemu-user does not have. */
int main(int argc, char **argv)
{
    (void)argv;
    pthread_barrier_init(&barrier, NULL, THREADS);
    sem_init(&started, 0, 0);
    check_lock(PTHREAD_PRIO_INHERIT);
    check_lock(PTHREAD_PRIO_NONE);
    check_conditions();
    check_futexes();
    if (argc == 1) {
        check_robust_lock(PTHREAD_PRIO_NONE);
        check_robust_lock(PTHREAD_PRIO_INHERIT);
    }
    check_cancelling();
    check_signals();
    check_clocks();
    start(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}
