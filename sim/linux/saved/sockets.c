/* Sockets. One that is restored gets a new socket of the host, with the options and name it had. */
#include <netinet/tcp.h>
#include <unistd.h>

#include "sim/linux/net/socket.h"
#include "sim/linux/saved/saving.h"

enum { ERRNO_MAX = 4095 };

void address_archive(struct archive *archive, struct address *address)
{
    ARCHIVE_UP_TO(archive, address->size, sizeof address->local);
    archive_bytes(archive, address->bytes, address->size);
}

static void archive_owner(struct archive *archive, struct ucred *owner)
{
    ARCHIVE_SIGNED(archive, owner->pid);
    ARCHIVE_UNSIGNED(archive, owner->uid);
    ARCHIVE_UNSIGNED(archive, owner->gid);
}

static bool has_path(const struct socket *socket)
{
    return socket->family == AF_UNIX && socket->name.local.sun_path[0];
}

static bool is_connected_outside(const struct socket *socket)
{
    int host = socket->file->host;
    if (socket->state != SOCKET_ON_HOST)
        return false;
    if (socket->family == AF_UNIX)
        return getpeername(host, &(struct sockaddr){0}, &(socklen_t){sizeof(struct sockaddr)}) == 0;
    struct tcp_info info = {.tcpi_state = TCP_CLOSE};
    getsockopt(host, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_state != TCP_CLOSE;
}

static void check_can_be_kept(struct archive *archive, const struct socket *socket)
{
    if (is_connected_outside(socket))
        archive_refuse(archive, "the program is connected to a process outside, and that cannot be "
                                "kept; save before it connects, or record a trace");
    if (socket->is_bound && has_path(socket))
        machine_notice(socket->file->system->machine,
                       "warning: after a restore, only guests will reach the socket %s",
                       socket->name.local.sun_path);
}

/* A socket's file cannot be bound to again, so the host is left to choose a name. Guests find it by
 * the file's inode, as before. */
static bool take_name(const struct socket *socket)
{
    int host = socket->file->host;
    const struct address *name = &socket->name, *peer = &socket->peer_name;
    if (socket->state == SOCKET_JOINED)
        return true;
    if (socket->is_bound &&
        bind(host, &name->any, has_path(socket) ? sizeof(sa_family_t) : name->size) != 0)
        return false;
    if (socket->state == SOCKET_LISTENING)
        return listen(host, SOMAXCONN) == 0;
    return socket->type != SOCK_DGRAM || socket->family == AF_UNIX || !peer->size ||
           connect(host, &peer->any, peer->size) == 0;
}

static int create_host(struct archive *archive, int family, int type)
{
    if (!archive_require(archive,
                         (family == AF_UNIX || family == AF_INET || family == AF_INET6) &&
                             (type == SOCK_STREAM || type == SOCK_DGRAM || type == SOCK_SEQPACKET)))
        return -1;
    int host = socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (host < 0)
        archive_refuse(archive, "cannot make the saved program's socket: %s", strerror(errno));
    return host;
}

static void add_socket(struct archive *archive, struct file *file)
{
    struct commons *commons = &file->system->commons;
    struct socket *socket = file->state = NEW(struct socket);
    socket->file = file;
    ARRAY_PUSH(commons->sockets, socket);
    archive_require(archive, commons->sockets.count <= SOCKETS_MAX);
}

ARCHIVE_COVERS(struct socket, 2 * sizeof(struct address) + 136);
void socket_archive(struct archive *archive, struct file *file)
{
    if (archive->reads)
        add_socket(archive, file);
    else
        check_can_be_kept(archive, file->state);
    struct socket *socket = file->state;
    ARCHIVE_UP_TO(archive, socket->family, INT_MAX);
    ARCHIVE_UP_TO(archive, socket->type, INT_MAX);
    ARCHIVE_UP_TO(archive, socket->state, SOCKET_JOINED);
    address_archive(archive, &socket->name);
    address_archive(archive, &socket->peer_name);
    ARCHIVE_UNSIGNED(archive, socket->is_bound);
    ARCHIVE_UNSIGNED(archive, socket->device);
    ARCHIVE_UNSIGNED(archive, socket->inode);
    archive_owner(archive, &socket->owner);
    archive_owner(archive, &socket->peer_owner);
    ARCHIVE_UP_TO(archive, socket->wanted, INT_MAX);
    ARCHIVE_UNSIGNED(archive, socket->is_read_shut);
    ARCHIVE_UNSIGNED(archive, socket->is_write_shut);
    ARCHIVE_UP_TO(archive, socket->error, ERRNO_MAX);
    if (archive->reads)
        file->host = create_host(archive, socket->family, socket->type);
    socket_archive_options(archive, socket);
    if (!archive->reads || !archive_is_good(archive) || take_name(socket))
        return;
    if (socket->family == AF_UNIX)
        archive_refuse(archive, "cannot give the saved program's socket its name: %s",
                       strerror(errno));
    else
        archive_refuse(archive, "cannot give the saved program port %u again: %s",
                       ntohs(socket->name.v4.sin_port), strerror(errno));
}

static bool is_younger(const struct file *file, const struct file *than)
{
    return file && file->kind == &socket_kind && file->opened.st_ino > than->opened.st_ino;
}

/* A connection is younger than the socket at which it waits, so backlogs form no cycle. */
void socket_archive_links(struct archive *archive, struct file *file)
{
    struct socket *socket = file->state;
    if (archive_number(archive, socket->peer != NULL, true)) {
        struct file *peer = socket->peer ? socket->peer->file : NULL;
        saving_file_pointer(archive, &peer);
        if (archive_require(archive, peer && peer->kind == &socket_kind))
            socket->peer = peer->state;
    }
    ARCHIVE_EACH(archive, connection, socket->backlog)
    {
        struct file *waiting = *connection;
        saving_file_pointer(archive, &waiting);
        if (archive_require(archive, is_younger(waiting, file)) && archive->reads)
            *connection = file_share(waiting);
    }
    socket_archive_packets(archive, socket);
}
