/* Sockets between guests: unix ones, and IP over loopback. */
#include "check.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
};

static char big[700000], copy[sizeof big];

static int option(int fd, int level, int name)
{
    int value = -1;
    CHECK(getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) == 0);
    return value;
}

/* Binds a new socket to loopback or to a path, and gives the address that it got. */
static int bound(int family, int type, const char *path, union address *address, socklen_t *size)
{
    int fd = socket(family, type, 0);
    *address = (union address){.local.sun_family = family};
    *size = family == AF_UNIX ? sizeof address->local : sizeof address->v6;
    if (family == AF_UNIX)
        strcpy(address->local.sun_path, path);
    else if (family == AF_INET)
        address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    else
        address->v6.sin6_addr = in6addr_loopback;
    unlink(path);
    CHECK(bind(fd, &address->any, *size) == 0 && getsockname(fd, &address->any, size) == 0);
    CHECK(address->any.sa_family == family && option(fd, SOL_SOCKET, SO_TYPE) == type);
    return fd;
}

static void stream(int family)
{
    union address address, peer = {0}, own = {0};
    socklen_t size, peer_size = sizeof peer, own_size = sizeof own;
    int listener = bound(family, SOCK_STREAM, "stream", &address, &size);
    int client = socket(family, SOCK_STREAM, 0);
    FAILS(connect(client, &address.any, size), ECONNREFUSED);
    FAILS(getpeername(client, &peer.any, &peer_size), ENOTCONN);
    FAILS(bind(socket(family, SOCK_STREAM, 0), &address.any, size), EADDRINUSE);
    CHECK(listen(listener, 5) == 0 && option(listener, SOL_SOCKET, SO_ACCEPTCONN));

    pid_t child = IN_CHILD(
        client = socket(family, SOCK_STREAM, 0); CHECK(connect(client, &address.any, size) == 0);
        CHECK(getsockname(client, &own.any, &own_size) == 0);
        CHECK(write(client, &own, sizeof own) == sizeof own);
        CHECK(send(client, big, sizeof big, 0) == sizeof big && shutdown(client, SHUT_WR) == 0);
        CHECK(gives(client, "thanks")));
    int server = accept4(listener, &peer.any, &peer_size, SOCK_CLOEXEC);
    CHECK(recv(server, &own, sizeof own, MSG_WAITALL) == sizeof own);
    CHECK(memcmp(&own, &peer, peer_size) == 0 && fcntl(server, F_GETFD) == FD_CLOEXEC);
    CHECK(recv(server, copy, 1, MSG_PEEK) == 1);
    CHECK(recv(server, copy, sizeof copy, MSG_WAITALL) == sizeof big);
    CHECK(memcmp(big, copy, sizeof big) == 0 && read(server, copy, 1) == 0);
    CHECK(write(server, "thanks", 6) == 6 && reap(child) == 0);

    client = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK(connect(client, &address.any, size) == 0 || errno == EINPROGRESS);
    CHECK(poll(&(struct pollfd){client, POLLOUT}, 1, -1) == 1);
    CHECK(option(client, SOL_SOCKET, SO_ERROR) == 0 && write(client, "unread", 6) == 6);
    FAILS(read(client, copy, 1), EAGAIN);
    server = accept(listener, NULL, NULL);
    CHECK(poll(&(struct pollfd){server, POLLIN}, 1, -1) == 1 && close(server) == 0);
    CHECK(poll(&(struct pollfd){client, POLLIN}, 1, -1) == 1);
    FAILS(read(client, copy, 1), ECONNRESET);
    FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);
    close(listener);
}

static void datagrams(int family)
{
    union address here, there, from;
    socklen_t here_size, there_size, from_size = sizeof from;
    int receiver = bound(family, SOCK_DGRAM, "here", &here, &here_size);
    int sender = bound(family, SOCK_DGRAM, "there", &there, &there_size);
    CHECK(sendto(sender, "first", 5, 0, &here.any, here_size) == 5);
    CHECK(connect(sender, &here.any, here_size) == 0 && send(sender, "second", 6, 0) == 6);
    CHECK(recvfrom(receiver, copy, 2, 0, &from.any, &from_size) == 2);
    CHECK(from_size == there_size && memcmp(&from, &there, from_size) == 0);
    CHECK(gives(receiver, "second") && sendto(receiver, "back", 4, 0, &from.any, from_size) == 4);
    CHECK(gives(sender, "back"));

    struct iovec parts[] = {{"one", 3}, {"three", 5}}, room[] = {{copy, 4}, {copy + 4, 4}};
    struct mmsghdr out[] = {{{.msg_iov = parts, 1}}, {{.msg_iov = parts + 1, 1}}};
    struct mmsghdr in[] = {{{.msg_iov = room, 1}}, {{.msg_iov = room + 1, 1}}};
    CHECK(sendmmsg(sender, out, 2, 0) == 2 && recvmmsg(receiver, in, 2, 0, NULL) == 2);
    CHECK(in[0].msg_len == 3 && in[1].msg_len == 4 && in[1].msg_hdr.msg_flags == MSG_TRUNC);

    struct timeval patience = {0, 4000};
    CHECK(setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    FAILS(read(receiver, copy, 1), EAGAIN);
    FAILS(send(sender, big, sizeof big, 0), EMSGSIZE);
}

static void rights(int type)
{
    int pair[2], ends[2];
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof ends)];
    } control = {.header = {CMSG_LEN(sizeof ends), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){copy, 1}, 1, &control, sizeof control};
    CHECK(socketpair(AF_UNIX, type, 0, pair) == 0);
    pid_t child = IN_CHILD(CHECK(pipe(ends) == 0 && write(ends[1], "piped", 5) == 5);
                           close(ends[1]); ends[1] = create("passed", "");
                           memcpy(CMSG_DATA(&control.header), ends, sizeof ends);
                           CHECK(sendmsg(pair[0], &message, 0) == 1));
    memset(&control, 0, sizeof control);
    CHECK(reap(child) == 0 && recvmsg(pair[1], &message, 0) == 1);
    CHECK(control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS);
    CHECK(control.header.cmsg_len == CMSG_LEN(sizeof ends) && message.msg_flags == 0);
    memcpy(ends, CMSG_DATA(&control.header), sizeof ends);
    CHECK(gives(ends[0], "piped") && read(ends[0], copy, 1) == 0);
    CHECK(write(ends[1], "mine", 4) == 4 && holds("passed", "mine"));

    struct ucred peer;
    CHECK(getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0);
    CHECK(peer.pid == getpid() && peer.uid == geteuid());
}

static void options(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
    struct linger linger = {1, 9}, seen = {0};
    CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    CHECK(setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){77}, sizeof(int)) == 0);
    CHECK(option(fd, SOL_SOCKET, SO_REUSEADDR) && !option(fd, SOL_SOCKET, SO_KEEPALIVE));
    CHECK(option(fd, IPPROTO_TCP, TCP_KEEPIDLE) == 77);
    CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger) == 0);
    CHECK(getsockopt(fd, SOL_SOCKET, SO_LINGER, &seen, &(socklen_t){sizeof seen}) == 0);
    CHECK(seen.l_onoff && seen.l_linger == 9);
    FAILS(listen(open(".", O_RDONLY), 1), ENOTSOCK);

    /* An error that is fetched as an option is spelled as the guest does too. */
    union address address;
    socklen_t size;
    bound(AF_INET, SOCK_STREAM, "", &address, &size);
    CHECK(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
    FAILS(connect(fd, &address.any, size), EINPROGRESS);
    CHECK(poll(&(struct pollfd){fd, POLLOUT}, 1, -1) == 1);
    if (!getenv("QEMU")) /* which leaves it as the host's */
        CHECK(option(fd, SOL_SOCKET, SO_ERROR) == ECONNREFUSED);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof big; i += 97)
        big[i] = i % 251;
    for (int i = 1; i < argc; i++) {
        stream(atoi(argv[i]));
        datagrams(atoi(argv[i]));
    }
    rights(SOCK_STREAM);
    rights(SOCK_DGRAM);
    rights(SOCK_SEQPACKET);
    options();
    return finish();
}
