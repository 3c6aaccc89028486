/* Holds one of everything that a saved state keeps while it calls `here`, and then uses it all. It
 * has no socket of the internet's, and opens no file of the host but /dev/urandom. */
#include "../linux/check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>

int answer = 42;
static volatile int alarms;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noipa)) void here(int depth)
{
    if (depth)
        here(depth - 1);
    answer++;
}

static void count_alarm(int number)
{
    alarms += number == SIGALRM;
}

static void *take_mutex(void *result)
{
    pthread_mutex_lock(&mutex);
    return result;
}

int main(void)
{
    int ends[2] = {0}, pair[2] = {0}, status = 0;
    CHECK(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    CHECK(write(pair[0], "one", 3) == 3 && write(pair[0], "two", 3) == 3);
    int event = eventfd(5, 0), timer = timerfd_create(CLOCK_MONOTONIC, 0), poll = epoll_create(1);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 2}, NULL);
    epoll_ctl(poll, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN, {.u32 = 7}});

    int memory = memfd_create("kept", 0), limits = open("/proc/self/maps", O_RDONLY);
    int random = open("/dev/urandom", O_RDONLY);
    CHECK(write(memory, "nameless", 8) == 8);
    char *shared = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    char *system_v = shmat(shmget(IPC_PRIVATE, 100, 0600), NULL, 0);
    shared[0] = 'N';
    CHECK(read(limits, &status, 1) == 1);

    pid_t zombie = IN_CHILD(exit(3));
    pid_t reader = IN_CHILD(CHECK(gives(ends[0], "go")); strcpy(system_v, "seen"));
    pthread_t thread;
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, take_mutex, &answer);
    usleep(1000);

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, 0);
    raise(SIGUSR1);
    signal(SIGALRM, count_alarm);
    alarm(1);

    here(2);

    struct signalfd_siginfo info;
    struct epoll_event ready;
    eventfd_t count;
    void *result;
    CHECK(read(signals, &info, sizeof info) > 0 && info.ssi_signo == SIGUSR1);
    CHECK(gives(pair[1], "one") && gives(pair[1], "two"));
    CHECK(eventfd_read(event, &count) == 0 && count == 5);
    CHECK(write(ends[1], "go", 2) == 2 && reap(reader) == 0 && !strcmp(system_v, "seen"));
    CHECK(WEXITSTATUS(reap(zombie)) == 3);
    pthread_mutex_unlock(&mutex);
    CHECK(pthread_join(thread, &result) == 0 && result == &answer);
    FAILS(epoll_wait(poll, &ready, 1, -1), EINTR);
    CHECK(alarms == 1 && epoll_wait(poll, &ready, 1, -1) == 1 && ready.data.u32 == 7);
    shared[1] = 'A';
    CHECK(lseek(memory, 0, SEEK_CUR) == 8 && lseek(memory, 0, SEEK_SET) == 0);
    CHECK(gives(memory, "NAmeless") && read(limits, &status, 1) == 1);
    CHECK(read(random, &status, sizeof status) == sizeof status);
    printf("%d %x\n", answer, status);
    return finish();
}
