/* The system call handlers, by the file that holds them. They serve every ABI. The comment above
 * each definition lists the arguments that it gets. */
#pragma once

#include "sim/linux/call.h"
#include "sim/linux/exec.h"

/* The usual row for the call of that name, or NULL if qsim does not support it (table.c). */
const struct syscall *calls_find(const char *name);

/* Structs that are the same on every ABI of a guest, each defined beside its calls. */
enum { POLL_FD, POLL_EVENTS, POLL_RESULTS };
enum { EPOLL_EVENTS, EPOLL_DATA };
extern const struct layout poll_layout, epoll_event_layout, statx_layout;

/* io.c */
syscall_handler sys_read, sys_pread, sys_readv, sys_preadv, sys_write, sys_pwrite, sys_writev,
    sys_pwritev, sys_lseek, sys_llseek, sys_sendfile, sys_sendfile64, sys_copy_file_range,
    sys_splice;
/* descriptors.c */
syscall_handler sys_openat, sys_creat, sys_memfd_create, sys_close, sys_close_range, sys_dup,
    sys_dup2, sys_dup3, sys_fcntl;
/* In ../kinds, each beside its kind of file; and ../locks.c */
syscall_handler sys_pipe2, sys_pipe_in_registers, sys_eventfd, sys_timerfd_create,
    sys_timerfd_gettime, sys_timerfd_settime, sys_signalfd, sys_epoll_create, sys_epoll_create1,
    sys_epoll_ctl, sys_epoll_wait, sys_inotify_init, sys_inotify_add_watch, sys_inotify_rm_watch,
    sys_flock;
/* names.c */
syscall_handler sys_mkdirat, sys_mknodat, sys_unlinkat, sys_renameat, sys_linkat, sys_symlinkat,
    sys_readlinkat, sys_chdir, sys_getcwd, sys_umask, sys_getdents64;
/* status.c */
syscall_handler sys_fstatat, sys_statx, sys_statfs, sys_statfs64, sys_faccessat, sys_fchmodat,
    sys_fchownat, sys_utimensat, sys_utime, sys_truncate, sys_ftruncate, sys_fallocate, sys_fsync,
    sys_sync;
/* poll.c */
syscall_handler sys_poll, sys_select;
/* Takes milliseconds, or a pointer if the row has a layout. It may give WAIT_FOREVER. */
int64_t poll_get_timeout(const struct call *call, int64_t argument);
/* sockets.c, socket_options.c and messages.c */
syscall_handler sys_socket, sys_socketpair, sys_bind, sys_listen, sys_accept, sys_connect,
    sys_shutdown, sys_getsockname, sys_getpeername, sys_setsockopt, sys_getsockopt, sys_sendto,
    sys_recvfrom, sys_sendmsg, sys_recvmsg, sys_sendmmsg, sys_recvmmsg;
/* shared_memory.c */
syscall_handler sys_shmget, sys_shmat, sys_shmdt, sys_shmctl, sys_ipc;
/* terminal.c */
syscall_handler sys_ioctl;
/* memory.c */
syscall_handler sys_brk, sys_mmap, sys_mmap2, sys_munmap, sys_mremap, sys_mprotect, sys_madvise,
    sys_msync, sys_mincore;
/* Returns the address for a new mapping, or minus an errno. */
int64_t memory_choose_address(const struct process *process, guest_addr wish, uint64_t size,
                              bool is_fixed);
/* time.c */
syscall_handler sys_time, sys_gettimeofday, sys_clock_gettime, sys_clock_getres,
    sys_clock_nanosleep, sys_times, sys_getrusage;
/* timers.c */
syscall_handler sys_alarm, sys_getitimer, sys_setitimer, sys_timer_create, sys_timer_settime,
    sys_timer_gettime, sys_timer_getoverrun, sys_timer_delete;
/* signals.c */
syscall_handler sys_sigaction, sys_sigprocmask, sys_sigpending, sys_sigaltstack, sys_sigreturn,
    sys_rt_sigreturn, sys_kill, sys_tgkill, sys_sigqueueinfo, sys_pause, sys_sigsuspend,
    sys_sigtimedwait;
/* identity.c */
syscall_handler sys_getuid, sys_geteuid, sys_getgid, sys_getegid, sys_getresuid, sys_getresgid,
    sys_setuid, sys_setgid, sys_getgroups, sys_uname, sys_sysinfo, sys_getrlimit, sys_setrlimit,
    sys_prlimit, sys_getrandom, sys_prctl, sys_getpriority;
/* tasks.c */
syscall_handler sys_clone, sys_fork, sys_exit, sys_exit_group, sys_set_thread_area, sys_gettid,
    sys_sched_getaffinity, sys_sched_setaffinity, sys_getcpu, sys_sched_yield,
    sys_sched_get_priority_min, sys_sched_get_priority_max, sys_sched_setscheduler,
    sys_sched_getparam, sys_sched_rr_get_interval, sys_membarrier;
/* children.c */
syscall_handler sys_wait4, sys_waitid, sys_getpid, sys_getppid, sys_getpgid, sys_getsid,
    sys_setpgid, sys_setsid;
/* stubs.c */
syscall_handler sys_succeed, sys_not_permitted, sys_no_attributes, sys_absent;

/* Time (time.c). It is counted in nanoseconds, and the arguments have the row's layout. */

/* When, by system_now, a clock that exists will read `time`; or WAIT_FOREVER. */
int64_t time_deadline(const struct process *process, int64_t clock, int64_t time);
/* Reads a time as seconds and nanoseconds, which it does not check. */
int time_get_pair(const struct call *call, guest_addr address, int64_t pair[2]);
/* Returns the duration, or minus an errno. */
int64_t time_get_duration(const struct call *call, guest_addr address);
int time_put(const struct call *call, guest_addr address, int64_t time);

/* Signals (signals.c), by the guest's numbers. */

int signals_change_mask(struct call *call, int64_t command, signal_set set);
