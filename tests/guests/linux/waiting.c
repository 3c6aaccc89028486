/* Pipes, counters, locks, and the calls that wait for them. */
#include "check.h"

#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

static char big[300000], copy[sizeof big];

static int events_of(int fd, int events, int timeout)
{
    struct pollfd request = {fd, events};
    return poll(&request, 1, timeout) < 0 ? -1 : request.revents;
}

static void ignore(int number)
{
    (void)number;
}

static void pipes(void)
{
    int ends[2], count = 0;
    for (size_t i = 0; i < sizeof big; i++)
        big[i] = i % 251;
    CHECK(pipe(ends) == 0);
    struct iovec halves[] = {{big, 1000}, {big + 1000, sizeof big - 1000}};
    pid_t writer = IN_CHILD(CHECK(writev(ends[1], halves, 2) == sizeof big));
    close(ends[1]);
    size_t done = 0;
    for (ssize_t size; (size = read(ends[0], copy + done, 7000)) > 0;)
        done += size;
    CHECK(done == sizeof big && memcmp(big, copy, done) == 0 && reap(writer) == 0);
    CHECK(events_of(ends[0], POLLIN, -1) == POLLHUP);

    CHECK(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 16384) == 16384);
    CHECK(write(ends[1], big, sizeof big) == 16384 && events_of(ends[1], POLLOUT, 0) == 0);
    FAILS(write(ends[1], big, 1), EAGAIN);
    CHECK(ioctl(ends[0], FIONREAD, &count) == 0 && count == 16384);
    FAILS(write(ends[0], big, 1), EBADF);
    close(ends[0]);
    CHECK(events_of(ends[1], 0, 0) == POLLERR);
    CHECK(WTERMSIG(reap(IN_CHILD(CHECK(write(ends[1], big, 1) == 1)))) == SIGPIPE);

    char path[32];
    CHECK(pipe(ends) == 0 && sprintf(path, "/dev/fd/%d", ends[1]));
    CHECK(write(open(path, O_WRONLY), "again", 5) == 5);
    CHECK(splice(ends[0], NULL, create("spliced", ""), NULL, 3, 0) == 3);
    CHECK(holds("spliced", "aga") && gives(ends[0], "in"));

    /* A signal ends a write with the count so far. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    FAILS(read(ends[0], copy, 1), EINTR);
    CHECK(write(ends[1], big, sizeof big) == 65536);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void named_pipes(void)
{
    CHECK(mkfifo("fifo", 0600) == 0);
    FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
    for (int reader_is_first = 0; reader_is_first < 2; reader_is_first++) {
        pid_t writer =
            IN_CHILD(usleep(reader_is_first * 5000);
                     CHECK(write(open("fifo", O_WRONLY), big, sizeof big) == sizeof big));
        usleep(!reader_is_first * 5000);
        int fd = open("fifo", O_RDONLY);
        size_t done = 0;
        for (ssize_t size; (size = read(fd, copy, sizeof copy)) > 0;)
            done += size;
        CHECK(done == sizeof big && reap(writer) == 0 && fcntl(fd, F_GETFL) % 4 == O_RDONLY);
        CHECK(!(fcntl(fd, F_GETFL) & O_NONBLOCK) && close(fd) == 0);
    }
}

static void counters(void)
{
    uint64_t value = 0;
    int event = eventfd(3, EFD_NONBLOCK), semaphore = eventfd(2, EFD_SEMAPHORE);
    CHECK(eventfd_write(event, 1ULL << 40) == 0 && eventfd_read(event, &value) == 0);
    CHECK(value == (1ULL << 40) + 3 && eventfd_read(semaphore, &value) == 0 && value == 1);
    FAILS(eventfd_read(event, &value), EAGAIN);
    pid_t child = IN_CHILD(usleep(1000); eventfd_write(event, 1));
    CHECK(events_of(event, POLLIN, -1) == POLLIN && reap(child) == 0);

    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec setting = {{0, 2000000}, {0, 1000000}}, old;
    CHECK(timerfd_settime(timer, 0, &setting, NULL) == 0 && read(timer, &value, 8) == 8 && value);
    usleep(7000);
    CHECK(read(timer, &value, 8) == 8 && value >= 3);
    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){0}, &old) == 0);
    CHECK(old.it_interval.tv_nsec == 2000000 && events_of(timer, POLLIN, 5) == 0);

    sigset_t set;
    struct signalfd_siginfo info;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, 0);
    child = IN_CHILD(usleep(1000); kill(getppid(), SIGUSR1));
    CHECK(read(signals, &info, sizeof info) == sizeof info && reap(child) == 0);
    CHECK(info.ssi_signo == SIGUSR1 && info.ssi_pid == (unsigned)child);
}

static int add(int epoll, int operation, int fd, unsigned events)
{
    return epoll_ctl(epoll, operation, fd,
                     &(struct epoll_event){events, {.u64 = (1ULL << 33) + fd}});
}

static void many_at_once(void)
{
    int ends[2], epoll = epoll_create1(EPOLL_CLOEXEC), outer = epoll_create(1);
    struct epoll_event got[4];
    CHECK(pipe(ends) == 0 && add(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN) == 0);
    CHECK(add(outer, EPOLL_CTL_ADD, epoll, EPOLLIN) == 0 && epoll_wait(epoll, got, 4, 2) == 0);
    FAILS(add(epoll, EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
    FAILS(add(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN), EEXIST);
    FAILS(add(epoll, EPOLL_CTL_MOD, ends[1], EPOLLIN), ENOENT);
    FAILS(add(epoll, EPOLL_CTL_ADD, create("plain", ""), EPOLLIN), EPERM);
    pid_t child = IN_CHILD(usleep(1000); CHECK(write(ends[1], "x", 1) == 1));
    CHECK(epoll_wait(outer, got, 4, -1) == 1 && reap(child) == 0);
    CHECK(epoll_wait(epoll, got, 4, 0) == 1 && epoll_wait(epoll, got, 4, 0) == 1);
    CHECK(got[0].events == EPOLLIN && got[0].data.u64 == (1ULL << 33) + ends[0]);

    CHECK(add(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLET) == 0);
    CHECK(epoll_wait(epoll, got, 4, 0) == 1);
    CHECK(epoll_wait(epoll, got, 4, 0) == 0);
    CHECK(write(ends[1], "y", 1) == 1 && epoll_wait(epoll, got, 4, 0) == 1);
    CHECK(add(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLONESHOT) == 0);
    CHECK(epoll_wait(epoll, got, 4, 0) == 1);
    CHECK(epoll_wait(epoll, got, 4, 0) == 0);

    fd_set readable, writable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    FD_SET(epoll, &readable);
    FD_ZERO(&writable);
    FD_SET(ends[1], &writable);
    CHECK(select(FD_SETSIZE, &readable, &writable, NULL, NULL) == 2 && !FD_ISSET(epoll, &readable));
    CHECK(add(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN) == 0 && close(ends[0]) == 0);
    CHECK(epoll_wait(epoll, got, 4, 0) == 0);

    /* A signal that is pending arrives only within the call whose mask lets it. */
    sigset_t none;
    sigemptyset(&none);
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
    raise(SIGUSR1);
    FAILS(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
    raise(SIGUSR1);
    FAILS(epoll_pwait(epoll, got, 4, -1, &none), EINTR);
}

static void locks(void)
{
    int fd = create("locked", "");
    struct flock64 lock = {.l_type = F_WRLCK, .l_start = 5, .l_len = 10},
                   seen = {.l_type = F_RDLCK};
    CHECK(fcntl64(fd, F_SETLK64, &lock) == 0 && fcntl64(fd, F_SETLK64, &lock) == 0);
    CHECK(reap(IN_CHILD(FAILS(fcntl64(fd, F_SETLK64, &lock), EAGAIN);
                        CHECK(fcntl64(fd, F_GETLK64, &seen) == 0 && seen.l_pid == getppid());
                        CHECK(seen.l_type == F_WRLCK && seen.l_start == 5))) == 0);
    pid_t child = IN_CHILD(CHECK(fcntl64(fd, F_SETLKW64, &lock) == 0 && write(fd, "2", 1) == 1));
    usleep(5000);
    CHECK(write(fd, "1", 1) == 1 && close(dup(fd)) == 0 && reap(child) == 0);

    CHECK(flock(fd, LOCK_EX) == 0);
    child =
        IN_CHILD(CHECK(flock(open("locked", O_RDONLY), LOCK_SH) == 0 && write(fd, "4", 1) == 1));
    usleep(5000);
    CHECK(write(fd, "3", 1) == 1 && flock(fd, LOCK_UN) == 0 && reap(child) == 0);
    CHECK(holds("locked", "1234"));
}

static void changes(void)
{
    union {
        struct inotify_event event;
        char with_name[sizeof(struct inotify_event) + 16];
    } got;
    int fd = inotify_init1(IN_CLOEXEC), watch = inotify_add_watch(fd, ".", IN_CREATE);
    pid_t child = IN_CHILD(usleep(1000); create("new", ""));
    CHECK(read(fd, &got, sizeof got) == sizeof got && reap(child) == 0);
    CHECK(got.event.wd == watch && got.event.mask == IN_CREATE &&
          strcmp(got.event.name, "new") == 0);
    CHECK(inotify_rm_watch(fd, watch) == 0);
}

int main(void)
{
    pipes();
    named_pipes();
    counters();
    many_at_once();
    locks();
    changes();
    return finish();
}
