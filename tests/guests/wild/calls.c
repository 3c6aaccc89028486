/* Children make system calls of random numbers, with random arguments, until they are killed. The
 * first process then exits with 42. */
#include "wild.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/un.h>

enum { CHILDREN = 12, LIFE_MICROSECONDS = 400, TICK_MICROSECONDS = 10, DESCRIPTORS = 20 };
enum { ROOM = 0x20000000, PAGE = 8192, ROOM_PAGES = 4, STRUCT_WORDS = 16, ARGUMENTS = 6 };

#ifdef __alpha__
enum { FIRST_CALL = 0, CALL_NUMBERS = 570 };
#else
enum { FIRST_CALL = __NR_Linux, CALL_NUMBERS = 460 };
#endif

/* A number with this bit is no call of another ABI either, at which qsim would stop to explain. */
enum { NO_CALL = 1 << 16 };

/* The only addresses that it names. Both sockets are its own. */
static const struct sockaddr_un names[] = {{AF_UNIX, "stream"}, {AF_UNIX, "datagrams"}};
static long structs[4][STRUCT_WORDS], own_id;

static long argument(void)
{
    static const char *const paths[] = {
        "a", "b", "a/b", "file", "fifo", "link", ".", "", "/proc/self/fd/3", "/proc/self/maps"};
    unsigned long flag = edge();
    const long choices[] = {
        roll() % 3,
        roll() % 8,
        roll() % DESCRIPTORS,
        roll() % 70,
        (long)edge(),
        (long)(flag | edge()),
        roll() % 2 ? AT_FDCWD : own_id + roll() % 2,
        (long)ANY_OF(paths),
        (long)ANY_OF(structs),
        (long)ANY_OF(structs),
        ROOM + roll() % (ROOM_PAGES + 1) * PAGE - (roll() % 8 ? 0 : 2),
        roll() % ROOM_PAGES * PAGE,
    };
    return ANY_OF(choices);
}

static void open_one_of_each(void)
{
    sigset_t all;
    sigfillset(&all);
    int file = open("file", O_RDWR | O_CREAT, 0777), pair[2];
    ftruncate(file, (off_t)ROOM_PAGES * PAGE);
    (void)mmap((void *)ROOM, (size_t)ROOM_PAGES * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
               MAP_FIXED | (roll() % 2 ? MAP_SHARED : MAP_PRIVATE), file, 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int fd = socket(AF_UNIX, i ? SOCK_DGRAM : SOCK_STREAM, 0);
        unlink(names[i].sun_path);
        (void)bind(fd, (const struct sockaddr *)&names[i], sizeof names[i]);
        listen(fd, 1);
    }
    socket(AF_UNIX, SOCK_STREAM, 0);
    socketpair(AF_UNIX, roll() % 2 ? SOCK_STREAM : SOCK_DGRAM, 0, pair);
    pipe(pair);
    open(".", O_RDONLY);
    open("fifo", O_RDWR);
    open("/proc/self", O_RDONLY);
    epoll_create1(0);
    eventfd(0, 0);
    timerfd_create(CLOCK_MONOTONIC, 0);
    signalfd(-1, &all, 0);
    memfd_create("memory", MFD_ALLOW_SEALING);
    inotify_init();
    shmget(IPC_PRIVATE, PAGE, 0600);
}

static int is_unix_socket(int fd)
{
    int family = 0;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    return family == AF_UNIX;
}

/* Keeps the call from other addresses, the first process and the host's disks. Returns whether it
 * may be made. */
static int tame(int number, long *args)
{
    static struct mmsghdr message;
    switch (number) {
    case SYS_bind:
    case SYS_connect:
        args[1] = (long)&ANY_OF(names);
        args[2] = sizeof *names;
        return is_unix_socket((int)args[0]);
    case SYS_sendto:
        args[4] = roll() % 2 ? 0 : (long)&ANY_OF(names);
        args[5] = args[4] ? sizeof *names : 0;
        return is_unix_socket((int)args[0]);
    case SYS_sendmmsg:
        args[2] = 1;
        /* fall through */
    case SYS_sendmsg:
        message.msg_hdr = (struct msghdr){.msg_iov = (void *)ANY_OF(structs),
                                          .msg_iovlen = roll() % 3,
                                          .msg_control = ANY_OF(structs),
                                          .msg_controllen = argument()};
        args[1] = (long)&message;
        /* fall through */
    case SYS_listen:
        return is_unix_socket((int)args[0]);
    case SYS_kill:
        return (int)args[0] >= 0;
#ifdef SYS_syscall
    case SYS_syscall:
#endif
    case SYS_sync:
        return 0;
    default:
        return 1;
    }
}

static void do_nothing(int number)
{
    (void)number;
}

/* The timer ends each wait. */
static _Noreturn void misbehave(void)
{
    own_id = setsid();
    open_one_of_each();
    static const int caught[] = {SIGALRM, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = do_nothing}, NULL);
    struct timeval tick = {.tv_usec = TICK_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
    for (;;) {
        long args[ARGUMENTS];
        for (int i = 0; i < ARGUMENTS; i++)
            args[i] = argument();
        args[0] = roll() % 2 ? args[0] : roll() % DESCRIPTORS;
        ANY_OF(structs)[roll() % (roll() % 2 ? 4 : STRUCT_WORDS)] = argument();
        int number =
            roll() % 256 ? FIRST_CALL + (int)(roll() % CALL_NUMBERS) : (int)edge() | NO_CALL;
        if (number != SYS_exit && number != SYS_exit_group && tame(number, args))
            syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
    }
}

int main(void)
{
    begin();
    CHECK(mkfifo("fifo", 0600) == 0 && symlink("a", "link") == 0);
    for (int i = 0; i < CHILDREN; i++) {
        dice = roll() * 69069 | 1;
        if (fork() == 0)
            misbehave();
        /* Two at a time, so that they meet. */
        if (i % 2) {
            usleep(LIFE_MICROSECONDS);
            kill(-1, SIGKILL);
        }
    }
    _exit(42);
}
