/* A socket as a file: its life, and when it is ready. */
#include "sim/linux/net/socket.h"

#include <unistd.h>

#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

int socket_create(struct call *call, int host, int family, int type, struct socket **created)
{
    if (host < 0)
        host = (int)host_result(socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    TRY(host);
    const struct process *process = call->process;
    if (process->system->commons.sockets.count >= SOCKETS_MAX) {
        close(host);
        return -ENFILE;
    }
    struct socket *socket = *created = NEW(struct socket);
    *socket = (struct socket){.file = file_simulate(call, &socket_kind, socket, S_IFSOCK, O_RDWR),
                              .family = family,
                              .type = type,
                              .owner = {process->id, process->euid, process->egid}};
    socket->file->host = host;
    ARRAY_PUSH(process->system->commons.sockets, socket);
    return 0;
}

int socket_of(const struct call *call, struct socket **socket)
{
    *socket = call->files[0]->state;
    return call->files[0]->kind == &socket_kind ? 0 : -ENOTSOCK;
}

void socket_join(struct socket *a, struct socket *b)
{
    a->state = SOCKET_JOINED;
    a->peer = b;
    a->peer_name = b->name;
    a->peer_owner = b->owner;
}

void socket_note(const struct socket *socket, unsigned events)
{
    activity_note(socket->file->system, socket->file->activity, events);
}

static unsigned poll_socket(struct call *call, struct file *file, unsigned events)
{
    (void)call;
    const struct socket *socket = file->state;
    unsigned ready = socket->first || socket->backlog.count ? FILE_READABLE : 0;
    if (socket->state != SOCKET_JOINED)
        return ready | host_poll(file->host, events);
    if (!socket->peer || socket->is_write_shut || socket_has_room(socket->peer))
        ready |= FILE_WRITABLE;
    if (socket->is_read_shut)
        ready |= FILE_READABLE | POLLRDHUP | (socket->is_write_shut ? POLLHUP : 0);
    return ready | (socket->error ? POLLERR : 0);
}

static void watch_socket(struct call *call, struct file *file, unsigned events)
{
    const struct socket *socket = file->state;
    /* A datagram socket that is not joined is always writable on the host. If a send must wait, it
     * is for the guest that it goes to. */
    bool is_held_up =
        socket->type == SOCK_DGRAM && events == POLLOUT && host_poll(file->host, POLLOUT);
    if (socket->state != SOCKET_JOINED && !is_held_up)
        wait_on_host(call, file->host, (short)events);
    if (socket->peer && events & FILE_WRITABLE)
        wait_on(call, socket->peer->file->activity);
}

/* A TCP socket learns that its peer has gone only by writing to it. */
static void lose_peer(struct socket *socket, bool left_unread)
{
    socket->peer = NULL;
    if (socket->type != SOCK_DGRAM) {
        socket->is_read_shut = true;
        socket->is_write_shut |= socket->family == AF_UNIX || left_unread;
        socket->error = left_unread ? ECONNRESET : 0;
    }
    socket_note(socket, POLLIN | POLLOUT);
}

static void close_socket(struct file *file)
{
    struct socket *socket = file->state;
    struct commons *commons = &file->system->commons;
    size_t kept = 0;
    ARRAY_EACH (other, commons->sockets) {
        if ((*other)->peer == socket)
            lose_peer(*other, socket->first != NULL);
        if (*other != socket)
            commons->sockets.items[kept++] = *other;
    }
    commons->sockets.count = kept;
    socket->peer = NULL;
    socket_note(socket, POLLIN | POLLOUT);
    socket_drop_packets(socket);
    ARRAY_EACH (connection, socket->backlog)
        file_release(*connection);
    ARRAY_CLEAR(socket->backlog);
    free(socket);
}

const struct file_kind socket_kind = {.name = "socket",
                                      .read = socket_read,
                                      .write = socket_write,
                                      .poll = poll_socket,
                                      .watch = watch_socket,
                                      .count_unread = socket_count_unread,
                                      .close = close_socket,
                                      .archive = socket_archive,
                                      .archive_links = socket_archive_links,
                                      .can_peek = true};

void sockets_clear(struct system *system)
{
    struct commons *commons = &system->commons;
    for (size_t i = 0; i < commons->sockets.count;) {
        struct socket *socket = commons->sockets.items[i++];
        if (!socket->first)
            continue;
        struct file *file = file_share(socket->file);
        socket_drop_packets(socket);
        file_release(file);
        i = 0;
    }
    ARRAY_CLEAR(commons->sockets);
}
