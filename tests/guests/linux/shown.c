/* Makes a call with each kind of struct that --strace spells out, and dies of SIGTERM. */
#include "check.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

int main(void)
{
    struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_RESTART};
    sigaddset(&action.sa_mask, SIGINT);
    sigaction(SIGUSR1, &action, NULL);
    kill(getpid(), SIGUSR1);
    setitimer(ITIMER_REAL, &(struct itimerval){{1, 2}, {3, 4}}, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){5, 6});

    int ends[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    sendmsg(ends[0], &(struct msghdr){.msg_iov = &(struct iovec){"hi", 2}, .msg_iovlen = 1}, 0);
    poll((struct pollfd[]){{ends[0], POLLIN}, {ends[1], POLLIN}}, 2, 0);
    fd_set set = {0};
    FD_SET(ends[1], &set);
    select(ends[1] + 1, &set, NULL, NULL, NULL);
    int epoll = epoll_create(1);
    struct epoll_event event = {EPOLLIN, {.u64 = 7}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &event);
    epoll_wait(epoll, &event, 1, 0);
    struct sockaddr_un name = {AF_UNIX, "s"};
    (void)bind(ends[0], (void *)&name, sizeof name);
    getsockname(ends[0], (void *)&name, &(socklen_t){sizeof name});

    int *volatile nowhere = (int *)8;
    reap(IN_CHILD(*nowhere = 0));
    kill(getpid(), SIGTERM);
}
