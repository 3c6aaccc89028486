/* Sending and receiving. All that a guest receives comes from its socket's queue, into which guests
 * send, and into which it fetches what the host has. */
#include <string.h>
#include <sys/ioctl.h>

#include "sim/linux/kinds/kinds.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/saved/saving.h"

enum {
    QUEUE_BYTES = 212992, /* Linux's net.core.wmem_default */
    PACKET_COST = 64,     /* so that empty datagrams fill a queue too */
    UDP_BYTES_MAX = 65507,
    PASSED_FLAGS = MSG_OOB | MSG_DONTROUTE | MSG_MORE | MSG_EOR,
};

void envelope_clear(struct envelope *envelope)
{
    ARRAY_EACH (file, envelope->rights)
        file_release(*file);
    ARRAY_CLEAR(envelope->rights);
}

static size_t cost_of(const struct socket *socket, const struct packet *packet)
{
    return packet->size - packet->taken + (socket->type == SOCK_STREAM ? 0 : PACKET_COST);
}

static struct packet *create_packet(size_t size)
{
    struct packet *packet = alloc_resize(NULL, 1, sizeof *packet + size);
    *packet = (struct packet){.size = size};
    return packet;
}

static void add_packet(struct socket *socket, struct packet *packet)
{
    *(socket->first ? &socket->last->next : &socket->first) = packet;
    socket->last = packet;
    socket->held += cost_of(socket, packet);
}

static void drop_first(struct socket *socket)
{
    struct packet *packet = socket->first;
    socket->first = packet->next;
    socket->held -= cost_of(socket, packet);
    envelope_clear(&packet->envelope);
    free(packet);
}

void socket_drop_packets(struct socket *socket)
{
    while (socket->first)
        drop_first(socket);
}

ARCHIVE_COVERS(struct packet, sizeof(struct address) + 60);
void socket_archive_packets(struct archive *archive, struct socket *socket)
{
    struct packet *packet = socket->first;
    for (; archive_number(archive, packet != NULL, true); packet = packet->next) {
        size_t size = archive_size(archive, packet ? packet->size - packet->taken : 0);
        if (!packet) {
            packet = create_packet(size);
            add_packet(socket, packet);
        }
        archive_bytes(archive, packet->data + packet->taken, size);
        address_archive(archive, &packet->envelope.address);
        ARCHIVE_EACH(archive, right, packet->envelope.rights)
        saving_file(archive, right);
    }
}

static size_t room_in(const struct socket *socket)
{
    size_t capacity = MAX(socket->wanted, QUEUE_BYTES);
    return capacity - MIN(capacity, socket->held);
}

bool socket_has_room(const struct socket *receiver)
{
    return room_in(receiver) > 0;
}

int64_t socket_count_unread(struct file *file)
{
    const struct socket *socket = file->state;
    int on_host = 0;
    if (socket->type == SOCK_DGRAM && socket->first)
        return (int64_t)socket->first->size;
    if (socket->state != SOCKET_JOINED)
        TRY(host_result(ioctl(file->host, FIONREAD, &on_host)));
    int64_t count = on_host;
    for (const struct packet *packet = socket->first; packet; packet = packet->next)
        count += (int64_t)(packet->size - packet->taken);
    return count;
}

/* Queues one message from the host, or up to `size` bytes of a stream. Returns 1 if it has, 0 at
 * the end, or minus an errno. */
static int fetch(struct socket *socket, size_t size)
{
    int host = socket->file->host;
    int64_t count = socket->type == SOCK_STREAM
                        ? (int64_t)MIN(size, FILE_CHUNK_BYTES)
                        : host_result(recv(host, NULL, 0, MSG_PEEK | MSG_TRUNC));
    struct packet *packet = create_packet(MAX(count, 0));
    struct address *from = &packet->envelope.address;
    from->size = sizeof from->local;
    if (count >= 0)
        count = host_result(recvfrom(host, packet->data, count, 0, &from->any, &from->size));
    if (count < (int64_t)packet->size)
        file_note_exhausted(socket->file, POLLIN);
    if (count < 0 || (!count && socket->type != SOCK_DGRAM)) {
        free(packet);
        return (int)count;
    }
    packet->size = count;
    add_packet(socket, packet);
    return 1;
}

/* Returns 1 once the queue has `needed` bytes or a message, 0 if no more will come, or minus an
 * errno. */
static int fill(struct socket *socket, size_t needed, size_t size)
{
    /* What a peek has left in the queue may be less than the host has. */
    if (socket->first && socket->type == SOCK_STREAM && socket->state != SOCKET_JOINED &&
        socket->held < size) {
        int result = fetch(socket, size - socket->held);
        if (result < 0 && result != -EAGAIN)
            socket->error = -result;
    }
    while (!socket->first || (socket->type == SOCK_STREAM && socket->held < needed)) {
        if (socket->state == SOCKET_JOINED)
            return socket->is_read_shut ? 0 : -EAGAIN;
        int result = fetch(socket, size - socket->held);
        if (result <= 0)
            return result;
    }
    return 1;
}

/* Copies from the queue: one message, or bytes up to the end of a packet that has rights. */
static int64_t take(struct socket *socket, const struct transfer *transfer)
{
    struct envelope *envelope = transfer->envelope;
    size_t done = 0;
    for (struct packet *packet = socket->first, *next; packet; packet = next) {
        size_t left = packet->size - packet->taken, size = MIN(left, transfer->size - done);
        bool is_message = socket->type != SOCK_STREAM;
        memcpy(transfer->data + done, packet->data + packet->taken, size);
        done += is_message && transfer->flags & MSG_TRUNC ? left : size;
        next = is_message || packet->envelope.rights.count || done == transfer->size ? NULL
                                                                                     : packet->next;
        if (envelope) {
            envelope->address = packet->envelope.address;
            envelope->is_truncated = is_message && size < left;
            ARRAY_EACH (file, packet->envelope.rights)
                ARRAY_PUSH(envelope->rights, file_share(*file));
        }
        if (transfer->flags & MSG_PEEK)
            continue;
        packet->taken += size;
        socket->held -= size;
        envelope_clear(&packet->envelope);
        if (is_message || size == left)
            drop_first(socket);
    }
    return (int64_t)done;
}

static int take_error(struct socket *socket)
{
    int error = socket->error;
    socket->error = 0;
    return -error;
}

int64_t socket_read(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct socket *socket = file->state;
    if (transfer->flags & (MSG_OOB | MSG_ERRQUEUE))
        return transfer->flags & MSG_OOB ? -EINVAL : -EAGAIN;
    if (!transfer->size && (socket->type == SOCK_STREAM || !transfer->envelope))
        return 0;
    bool waits_for_all = (transfer->flags & (MSG_WAITALL | MSG_DONTWAIT)) == MSG_WAITALL &&
                         !(file->flags & O_NONBLOCK) &&
                         !(file->read_timeout &&
                           system_now(file->system) >= wait_deadline(call, file->read_timeout));
    bool was_full = !socket_has_room(socket);
    int filled = fill(socket, waits_for_all ? transfer->size : 1, transfer->size);
    socket->wanted = filled == -EAGAIN && waits_for_all ? transfer->size : 0;
    int64_t count = filled;
    if (socket->first && filled != -EAGAIN)
        count = take(socket, transfer);
    else if (socket->error)
        count = take_error(socket);
    if (was_full && socket_has_room(socket)) {
        wait_wake(file->system, file->activity);
        if (socket->peer)
            socket_note(socket->peer, POLLOUT);
    }
    return count;
}

static int64_t deliver(struct socket *receiver, const struct transfer *transfer, size_t size,
                       struct address from)
{
    struct packet *packet = create_packet(size);
    if (size)
        memcpy(packet->data, transfer->data, size);
    packet->envelope.address = from;
    if (transfer->envelope)
        ARRAY_EACH (file, transfer->envelope->rights)
            ARRAY_PUSH(packet->envelope.rights, file_share(*file));
    add_packet(receiver, packet);
    socket_note(receiver, POLLIN);
    return (int64_t)size;
}

static int64_t send_outside(struct call *call, struct socket *socket,
                            const struct transfer *transfer, const struct address *to)
{
    if (transfer->envelope && transfer->envelope->rights.count) {
        process_warn(call->process, "descriptors can be passed only between guests; sendmsg "
                                    "returns EOPNOTSUPP");
        return -EOPNOTSUPP;
    }
    int64_t count = host_result(sendto(socket->file->host, transfer->data, transfer->size,
                                       (transfer->flags & PASSED_FLAGS) | MSG_NOSIGNAL,
                                       to ? &to->any : NULL, to ? to->size : 0));
    if (count == -EAGAIN)
        file_note_exhausted(socket->file, POLLOUT);
    if (count == -EAGAIN && socket->type == SOCK_DGRAM)
        host_watch_for_a_moment(call);
    return count;
}

static int64_t send_to_peer(struct socket *socket, const struct transfer *transfer)
{
    struct socket *peer = socket->peer;
    bool is_stream = socket->type == SOCK_STREAM;
    TRY(take_error(socket));
    if (transfer->flags & MSG_OOB)
        return -EOPNOTSUPP;
    if (socket->is_write_shut)
        return -EPIPE;
    if (!peer && socket->type == SOCK_DGRAM)
        return -ECONNREFUSED;
    if (!peer || (is_stream && !transfer->size)) {
        socket->is_write_shut = transfer->size > 0;
        return (int64_t)transfer->size;
    }
    if (!socket_has_room(peer))
        return -EAGAIN;
    return deliver(peer, transfer, is_stream ? MIN(transfer->size, room_in(peer)) : transfer->size,
                   socket->family == AF_UNIX && socket->is_bound ? socket->name
                                                                 : (struct address){0});
}

/* Where UDP would lose a datagram, a unix socket waits or fails. */
static int64_t send_datagram(struct call *call, const struct socket *socket,
                             struct socket *receiver, const struct transfer *transfer,
                             const struct address *to)
{
    struct address from = socket_name_for(socket, receiver, to);
    bool is_heard = socket_hears(receiver, socket, &from);
    if (is_heard && socket_has_room(receiver))
        return deliver(receiver, transfer, transfer->size, from);
    if (socket->family != AF_UNIX)
        return (int64_t)transfer->size;
    wait_on(call, receiver->file->activity);
    return is_heard ? -EAGAIN : -EPERM;
}

int64_t socket_write(struct call *call, struct file *file, const struct transfer *transfer)
{
    struct socket *socket = file->state;
    if (socket->type != SOCK_STREAM &&
        transfer->size > (socket->family == AF_UNIX ? QUEUE_BYTES : UDP_BYTES_MAX))
        return -EMSGSIZE;
    const struct address *to = transfer->envelope ? &transfer->envelope->address : NULL;
    bool has_address = socket->type == SOCK_DGRAM && to && to->size;
    if (!has_address && socket->state == SOCKET_JOINED)
        return send_to_peer(socket, transfer);
    if (!has_address && (socket->family == AF_UNIX || !socket->peer_name.size))
        return send_outside(call, socket, transfer, NULL);

    to = has_address ? to : &socket->peer_name;
    struct route route;
    TRY(socket_bind_somewhere(call, socket));
    TRY(route_find(call, socket, to, &route));
    int64_t count = route.guest ? send_datagram(call, socket, route.guest, transfer, to)
                                : send_outside(call, socket, transfer, &route.host);
    route_close(&route);
    return count;
}
