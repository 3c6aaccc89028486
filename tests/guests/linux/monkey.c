/* Makes random system calls with awkward arguments, and exits with 42. Every path that it can name
 * is in the current folder. */
#include "check.h"

#include <limits.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>

enum { CALLS = 8000, ROOM = 0x20000000, ROOM_BYTES = 4 * 4096 };

#ifdef __alpha__
enum { FIRST_CALL = 0, CALL_NUMBERS = 570 };
#else
enum { FIRST_CALL = __NR_Linux, CALL_NUMBERS = 460 };
#endif

/* These would end the guest, make it wait, load the host's disk, or reach a socket outside. */
static const int avoided[] = {
    SYS_exit,
    SYS_exit_group,
    SYS_clone,
    SYS_fork,
    SYS_rt_sigreturn,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_kill,
    SYS_tkill,
    SYS_tgkill,
    SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait,
    SYS_futex,
    SYS_nanosleep,
    SYS_clock_nanosleep,
    SYS_epoll_wait,
    SYS_epoll_pwait,
    SYS_epoll_pwait2,
    SYS_poll,
    SYS_ppoll,
    SYS_pselect6,
    SYS_pipe,
    SYS_pipe2,
    SYS_flock,
    SYS_bind,
    SYS_listen,
    SYS_connect,
    SYS_sendto,
    SYS_sendmsg,
    SYS_sendmmsg,
    SYS_shmat,
    SYS_mknod,
    SYS_mknodat,
    SYS_fallocate,
    SYS_sync,
    SYS_syncfs,
    SYS_fsync,
    SYS_fdatasync,
    SYS_sync_file_range,
    SYS_setrlimit,
    SYS_prlimit64,
#ifdef __alpha__
    SYS_select,
    SYS_vfork,
    SYS_sigreturn,
    SYS_sigsuspend,
#else
    SYS__newselect,
    SYS_pause,
    SYS_alarm,
    SYS_set_thread_area,
#endif
#ifndef __LP64__
    SYS_syscall,
    SYS_ipc,
    SYS_sigreturn,
    SYS_rt_sigtimedwait_time64,
    SYS_futex_time64,
    SYS_clock_nanosleep_time64,
    SYS_ppoll_time64,
    SYS_pselect6_time64,
#endif
};
/* These get only the room as their address, so that the program itself stays mapped. */
static const int unmapping[] = {SYS_munmap, SYS_mremap, SYS_mmap,
#ifndef __LP64__
                                SYS_mmap2
#endif
};

static int is_among(int number, const int *list, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *list; i++)
        if (list[i] == number)
            return 1;
    return 0;
}

static long argument(void)
{
    static const char *const names[] = {"a", "b", "a/b", ".", ""};
    static const long values[] = {AT_FDCWD,
                                  -1,
                                  0x102,
                                  0x802,
                                  0x1000,
                                  0x3000,
                                  1024,
                                  ROOM,
                                  ROOM,
                                  ROOM + 4096,
                                  ROOM + ROOM_BYTES - 2,
                                  0x7fffffff,
                                  0xfffff000,
                                  LONG_MAX,
                                  LONG_MIN,
                                  -4096};
    long choice = random();
    if (choice % 4 == 0)
        return (long)names[choice / 4 % (sizeof names / sizeof *names)];
    if (choice % 4 == 1)
        return values[choice / 4 % (sizeof values / sizeof *values)];
    return choice / 4 % 5;
}

/* Gives the lowest descriptors files of each kind in turn. */
static void open_some(int turn)
{
    if (turn % 2) {
        socketpair(AF_UNIX, turn % 4 == 1 ? SOCK_STREAM : SOCK_DGRAM, 0, (int[2]){0});
        epoll_create1(0);
        pipe((int[2]){0});
    } else {
        open("b", O_RDWR | O_CREAT, 0666);
        open(".", O_RDONLY);
        dup(0);
        open("/proc/self/maps", O_RDONLY);
    }
}

int main(void)
{
    unsigned seed = 0;
    CHECK(getrandom(&seed, sizeof seed, 0) == sizeof seed && close_range(0, 2, 0) == 0);
    CHECK(mkdir("in", 0777) == 0 && chdir("in") == 0);
    srandom(seed);
    for (int i = 0; i < CALLS; i++) {
        int number = FIRST_CALL + (int)(random() % CALL_NUMBERS);
        if (is_among(number, avoided, sizeof avoided))
            continue;
        long args[6];
        for (int k = 0; k < 6; k++)
            args[k] = argument();
        if (is_among(number, unmapping, sizeof unmapping)) {
            args[0] = ROOM;
            args[1] &= ROOM_BYTES - 1;
            args[2] &= ROOM_BYTES - 1;
            args[4] = number == SYS_mremap ? ROOM + ROOM_BYTES : args[4];
        }
        signal(SIGPIPE, SIG_IGN);
        for (int fd = 0; fd < 5; fd++)
            fcntl(fd, F_SETFL, O_NONBLOCK);
        syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
        /* Wipes what the call left there, which might be an absolute path. */
        (void)mmap((void *)ROOM, ROOM_BYTES, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        if (i % 500 == 0) {
            close_range(0, ~0U, 0);
            open_some(i / 500);
        }
    }
    _exit(42);
}
