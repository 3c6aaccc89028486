/* Making, naming, connecting and shutting sockets. */
#include <string.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/net/socket.h"

enum { TYPE_BITS = 0xf };

static_assert(SOCK_NONBLOCK == O_NONBLOCK && SOCK_CLOEXEC == O_CLOEXEC, "they serve as O_ flags");

static int flags_of(const struct call *call, int64_t guest)
{
    const struct constants *types = &call->abi->socket_types;
    uint64_t flags = abi_flags_to_host(types, guest) & (SOCK_NONBLOCK | SOCK_CLOEXEC);
    return abi_flags_to_guest(types, flags) == (uint64_t)guest ? (int)flags : -EINVAL;
}

static int add_socket(struct call *call, struct file *file, int flags)
{
    file->flags |= flags & O_NONBLOCK;
    return files_add(call->process, file, 0, flags & O_CLOEXEC);
}

/* Takes the family, type and protocol from the call. */
static int create(struct call *call, struct socket **socket)
{
    int family = (int)call->args[0], protocol = (int)call->args[2];
    int type = (int)abi_to_host(&call->abi->socket_types, call->args[1] & TYPE_BITS, 0);
    bool is_ip = family == AF_INET || family == AF_INET6;
    /* The C library asks netlink for the machine's addresses, and does as well without. */
    if (family != AF_UNIX && !is_ip && family != AF_NETLINK)
        process_warn(call->process, "sockets of family %d are not supported", family);
    if (family != AF_UNIX && !is_ip)
        return -EAFNOSUPPORT;
    if (!type || (is_ip && type == SOCK_SEQPACKET))
        return -ESOCKTNOSUPPORT;
    if (protocol && protocol != (!is_ip                ? AF_UNIX
                                 : type == SOCK_STREAM ? IPPROTO_TCP
                                                       : IPPROTO_UDP))
        return -EPROTONOSUPPORT;
    return socket_create(call, -1, family, type, socket);
}

/* family, type and flags, protocol */
int64_t sys_socket(struct call *call)
{
    struct socket *socket = NULL;
    int flags = flags_of(call, call->args[1] & ~TYPE_BITS);
    TRY(flags);
    TRY(create(call, &socket));
    return add_socket(call, socket->file, flags);
}

/* family, type and flags, protocol, where the two descriptors go */
int64_t sys_socketpair(struct call *call)
{
    struct socket *a = NULL, *b = NULL;
    int numbers[2], flags = flags_of(call, call->args[1] & ~TYPE_BITS);
    TRY(flags);
    if (call->args[0] != AF_UNIX || !call->args[3])
        return call->args[3] ? -EOPNOTSUPP : -EFAULT;
    TRY(create(call, &a));
    int result = create(call, &b);
    if (result < 0) {
        file_release(a->file);
        return result;
    }
    socket_join(a, b);
    socket_join(b, a);
    a->file->flags = b->file->flags |= flags & O_NONBLOCK;
    return files_add_pair(call, (struct file *[]){a->file, b->file}, flags & O_CLOEXEC,
                          call->args[3], numbers);
}

/* socket, address, its size */
int64_t sys_bind(struct call *call)
{
    struct socket *socket = NULL;
    struct address name;
    TRY(socket_of(call, &socket));
    TRY(address_get(call, call->args[1], call->args[2], &name));
    return socket_bind(call, socket, name);
}

/* socket, backlog */
int64_t sys_listen(struct call *call)
{
    struct socket *socket = NULL;
    TRY(socket_of(call, &socket));
    if (socket->type == SOCK_DGRAM || socket->state == SOCKET_JOINED)
        return socket->type == SOCK_DGRAM ? -EOPNOTSUPP : -EINVAL;
    TRY(socket_bind_somewhere(call, socket));
    TRY(host_result(listen(socket->file->host, (int)call->args[1])));
    socket->state = SOCKET_LISTENING;
    return 0;
}

static int get_name(const struct socket *socket, bool of_peer, struct address *name)
{
    bool is_known = socket->state == SOCKET_JOINED ||
                    (!of_peer && socket->family == AF_UNIX && socket->is_bound);
    *name = of_peer ? socket->peer_name : socket->name;
    if (is_known && !name->size)
        *name = (struct address){.size = sizeof(sa_family_t), .any.sa_family = AF_UNIX};
    if (is_known)
        return 0;
    *name = (struct address){.size = sizeof name->local};
    return (int)host_result(of_peer ? getpeername(socket->file->host, &name->any, &name->size)
                                    : getsockname(socket->file->host, &name->any, &name->size));
}

static int put_name(struct call *call, const struct socket *socket, bool of_peer)
{
    struct address name;
    TRY(get_name(socket, of_peer, &name));
    return address_put(call, &name, call->args[1], call->args[2]);
}

/* These two: socket, address, pointer to its size. */

int64_t sys_getsockname(struct call *call)
{
    struct socket *socket = NULL;
    TRY(socket_of(call, &socket));
    return put_name(call, socket, false);
}

int64_t sys_getpeername(struct call *call)
{
    struct socket *socket = NULL;
    TRY(socket_of(call, &socket));
    return put_name(call, socket, true);
}

static int take_connection(struct call *call, struct socket *listener, struct socket **socket)
{
    if (listener->backlog.count) {
        struct file **first = listener->backlog.items;
        *socket = (*first)->state;
        memmove(first, first + 1, --listener->backlog.count * sizeof(struct file *));
        socket_note(listener, 0);
        return 0;
    }
    int host =
        (int)host_result(accept4(listener->file->host, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
    file_note_exhausted(listener->file, POLLIN);
    TRY(host);
    return socket_create(call, host, listener->family, listener->type, socket);
}

/* socket, the peer's address, pointer to its size, flags */
int64_t sys_accept(struct call *call)
{
    struct socket *listener = NULL, *socket = NULL;
    int flags = flags_of(call, call->args[3]);
    TRY(flags);
    TRY(socket_of(call, &listener));
    int result = take_connection(call, listener, &socket);
    if (!socket)
        return result == -EAGAIN ? file_wait(call, listener->file, POLLIN) : result;
    result = call->args[1] ? put_name(call, socket, true) : 0;
    if (result == 0)
        return add_socket(call, socket->file, flags);
    file_release(socket->file);
    return result == -ENOTCONN ? -ECONNABORTED : result;
}

static int connect_to_guest(struct call *call, struct socket *client, struct socket *listener,
                            const struct address *to)
{
    bool may_wait = !(client->file->flags & O_NONBLOCK);
    if (listener->backlog.count >= SOMAXCONN) {
        if (!may_wait)
            return -EAGAIN;
        wait_on(call, listener->file->activity);
        return wait_block(call, WAIT_RESTARTS);
    }
    struct socket *server = NULL;
    TRY(socket_create(call, -1, listener->family, listener->type, &server));
    socket_name_ends(client, server, listener, to);
    ARRAY_PUSH(listener->backlog, server->file);
    socket_note(listener, POLLIN);
    socket_note(client, POLLOUT);
    return may_wait || client->family == AF_UNIX ? 0 : -EINPROGRESS;
}

/* The host answers each later try with how the first has fared. */
static int connect_outside(struct call *call, struct socket *socket, const struct address *to)
{
    struct file *file = socket->file;
    int result = (int)host_result(connect(file->host, &to->any, to->size));
    file_note_exhausted(file, POLLOUT);
    if (result == -EISCONN && call->task->wait.tries)
        return 0;
    if (file->flags & O_NONBLOCK)
        return result;
    if (result == -EAGAIN) {
        host_watch_for_a_moment(call);
        return wait_block(call, WAIT_RESTARTS);
    }
    if (result != -EINPROGRESS && result != -EALREADY)
        return result;
    result = file_wait(call, file, POLLOUT);
    return result == -EAGAIN ? -EINPROGRESS : result;
}

static int connect_datagrams(struct call *call, struct socket *socket, const struct address *to,
                             const struct route *route)
{
    if (socket->family == AF_UNIX && route->guest) {
        socket_join(socket, route->guest);
        return 0;
    }
    TRY(socket_bind_somewhere(call, socket));
    TRY(host_result(connect(socket->file->host, &route->host.any, route->host.size)));
    socket->state = SOCKET_ON_HOST;
    socket->peer = NULL;
    socket->peer_name = to->any.sa_family == AF_UNSPEC ? (struct address){0} : *to;
    return 0;
}

/* socket, address, its size */
int64_t sys_connect(struct call *call)
{
    struct socket *socket = NULL;
    struct address to, peer;
    TRY(socket_of(call, &socket));
    TRY(address_get(call, call->args[1], call->args[2], &to));
    if (socket->type == SOCK_DGRAM && to.any.sa_family == AF_UNSPEC)
        return connect_datagrams(call, socket, &to, &(struct route){.host = to});
    if (socket->type != SOCK_DGRAM && socket->state != SOCKET_ON_HOST)
        return -EISCONN;
    struct route route;
    TRY(route_find(call, socket, &to, &route));
    int result = 0;
    if (socket->type == SOCK_DGRAM)
        result = connect_datagrams(call, socket, &to, &route);
    else if (route.guest && get_name(socket, true, &peer) == -ENOTCONN)
        result = connect_to_guest(call, socket, route.guest, &to);
    else
        result = connect_outside(call, socket, &route.host);
    route_close(&route);
    return result;
}

/* socket, how */
int64_t sys_shutdown(struct call *call)
{
    struct socket *socket = NULL;
    TRY(socket_of(call, &socket));
    int64_t how = call->args[1];
    if (how < SHUT_RD || how > SHUT_RDWR)
        return -EINVAL;
    socket_note(socket, POLLIN | POLLOUT);
    if (socket->state == SOCKET_LISTENING && how != SHUT_WR)
        socket->state = SOCKET_ON_HOST;
    if (socket->state != SOCKET_JOINED)
        return host_result(shutdown(socket->file->host, (int)how));
    socket->is_read_shut |= how != SHUT_WR;
    socket->is_write_shut |= how != SHUT_RD;
    struct socket *peer = socket->peer;
    if (peer && socket->type != SOCK_DGRAM) {
        peer->is_read_shut |= how != SHUT_RD;
        peer->is_write_shut |= how != SHUT_WR && socket->family == AF_UNIX;
        socket_note(peer, POLLIN | POLLOUT);
    }
    return 0;
}
