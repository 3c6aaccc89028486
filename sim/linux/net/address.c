/* Addresses: the guest's form of them, binding to one, and finding the guest that has one. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/net/socket.h"

/* The ports that qsim chooses lie above those that Linux does, so they are seldom taken. */
enum { FIRST_PORT = 61000, PORT_COUNT = UINT16_MAX + 1 - FIRST_PORT };
enum { PATH_OFFSET = offsetof(struct sockaddr_un, sun_path), AUTOMATIC_NAME_DIGITS = 5 };
enum { MAPPED_V4_OFFSET = 12 };

/* Only two fields are in the machine's own byte order. Swapping them twice restores them. */
static void swap_fields(const struct call *call, struct address *address, int family)
{
    bool is_big = call->process->isa->big_endian;
    address->any.sa_family =
        bytes_load((uint8_t *)&address->any.sa_family, sizeof(sa_family_t), is_big);
    if (family == AF_INET6 || (!family && address->any.sa_family == AF_INET6))
        address->v6.sin6_scope_id =
            bytes_load((uint8_t *)&address->v6.sin6_scope_id, sizeof(uint32_t), is_big);
}

int address_get(const struct call *call, guest_addr from, int64_t size, struct address *address)
{
    if (size < (int64_t)sizeof(sa_family_t) || size > (int64_t)sizeof(struct sockaddr_storage))
        return -EINVAL;
    memset(address, 0, sizeof *address);
    address->size = MIN((size_t)size, sizeof address->local);
    TRY(call_get_bytes(call, from, address->bytes, address->size));
    swap_fields(call, address, 0);
    if (address->any.sa_family == AF_UNIX && address->local.sun_path[0])
        address->size =
            MIN(PATH_OFFSET + strlen(address->bytes + PATH_OFFSET) + 1, sizeof address->local);
    return 0;
}

int address_put(const struct call *call, const struct address *address, guest_addr to,
                guest_addr size_at)
{
    uint64_t room = 0;
    TRY(call_get_number(call, size_at, sizeof(int), &room));
    if (room > INT_MAX)
        return -EINVAL;
    struct address guest = *address;
    guest.size = MIN(guest.size, sizeof guest.local);
    swap_fields(call, &guest, address->any.sa_family);
    TRY(call_put_bytes(call, to, guest.bytes, MIN(room, guest.size)));
    return call_put_number(call, size_at, sizeof(int), guest.size);
}

/* IP addresses are compared in IPv6's form, in which IPv4's are "mapped". */

static struct in6_addr mapped(in_addr_t v4)
{
    struct in6_addr ip = {.s6_addr16[MAPPED_V4_OFFSET / 2 - 1] = UINT16_MAX};
    memcpy(ip.s6_addr + MAPPED_V4_OFFSET, &v4, sizeof v4);
    return ip;
}

static struct in6_addr ip_of(const struct address *address)
{
    return address->any.sa_family == AF_INET ? mapped(address->v4.sin_addr.s_addr)
                                             : address->v6.sin6_addr;
}

static bool is_v4(struct in6_addr ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip);
}

static bool is_same_ip(struct in6_addr a, struct in6_addr b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool is_any(struct in6_addr ip)
{
    return is_same_ip(ip, in6addr_any) || is_same_ip(ip, mapped(INADDR_ANY));
}

static bool is_loopback(struct in6_addr ip)
{
    return is_v4(ip) ? ip.s6_addr[MAPPED_V4_OFFSET] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&ip);
}

static struct in6_addr loopback_like(struct in6_addr ip)
{
    return is_v4(ip) ? mapped(htonl(INADDR_LOOPBACK)) : in6addr_loopback;
}

/* To send to "any" address is to send to oneself. */
static struct in6_addr destination_of(const struct address *to)
{
    return is_any(ip_of(to)) ? loopback_like(ip_of(to)) : ip_of(to);
}

/* The port is in network order, and lies alike in both families. */
static struct address ip_address(int family, struct in6_addr ip, in_port_t port)
{
    struct address address = {.size = sizeof address.v6,
                              .v6 = {.sin6_family = family, .sin6_port = port}};
    if (family == AF_INET6) {
        address.v6.sin6_addr = ip;
    } else {
        address.size = sizeof address.v4;
        memcpy(&address.v4.sin_addr, ip.s6_addr + MAPPED_V4_OFFSET, sizeof address.v4.sin_addr);
    }
    return address;
}

static bool takes_v4(const struct socket *socket)
{
    int is_v6_only = 0;
    if (socket->family == AF_INET6)
        getsockopt(socket->file->host, IPPROTO_IPV6, IPV6_V6ONLY, &is_v6_only,
                   &(socklen_t){sizeof is_v6_only});
    return !is_v6_only;
}

static bool has_ip_address(const struct socket *socket, const struct address *to)
{
    if (socket->family == AF_UNIX || socket->name.v4.sin_port != to->v4.sin_port)
        return false;
    struct in6_addr own = ip_of(&socket->name), wanted = destination_of(to);
    if (!is_any(own))
        return is_same_ip(own, wanted);
    return is_loopback(wanted) && (is_v4(wanted) ? takes_v4(socket) : !is_v4(own));
}

static bool is_path(const struct address *address)
{
    return address->any.sa_family == AF_UNIX && address->local.sun_path[0];
}

static bool is_same_address(const struct address *a, const struct address *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* Walks the guest's path. The host's name for it is the real one if that fits, as a process outside
 * may be told it. */
static int locate(struct call *call, const struct address *address, int64_t flags,
                  struct route *route)
{
    struct location *at = &route->location;
    TRY(paths_find(call->process, AT_FDCWD, address->bytes + PATH_OFFSET, flags, at));
    char link[NAME_MAX], real[PATH_MAX] = "";
    path_of_descriptor(at->folder, link);
    char *path = route->host.local.sun_path;
    const int room = sizeof route->host.local.sun_path;
    route->host.size = sizeof route->host.local;
    if (at->folder >= 0 && readlink(link, real, sizeof real - 1) > 0 &&
        (snprintf(path, room, "%s/%s", real, at->name) < room ||
         snprintf(path, room, "%s/%s", link, at->name) < room))
        return 0;
    int error = at->folder < 0 ? -ECONNREFUSED : -ENAMETOOLONG;
    location_close(at);
    return error;
}

static int check_family(const struct socket *socket, const struct address *address)
{
    int family = address->any.sa_family;
    if (socket->family == AF_UNIX)
        return family == AF_UNIX ? 0 : -EINVAL;
    if (family != socket->family)
        return -EAFNOSUPPORT;
    size_t least =
        family == AF_INET ? sizeof address->v4 : offsetof(struct sockaddr_in6, sin6_scope_id);
    return address->size < least ? -EINVAL : 0;
}

int route_find(struct call *call, const struct socket *from, const struct address *to,
               struct route *route)
{
    *route = (struct route){.host = *to, .location.folder = AT_FDCWD};
    struct stat status = {0};
    TRY(check_family(from, to));
    if (is_path(to)) {
        TRY(locate(call, to, 0, route));
        location_status(call->process, &route->location, &status);
    }
    ARRAY_EACH (each, call->process->system->commons.sockets) {
        struct socket *socket = *each;
        if (!socket->is_bound || socket->type != from->type ||
            (socket->type != SOCK_DGRAM && socket->state != SOCKET_LISTENING))
            continue;
        if (is_path(to) ? S_ISSOCK(status.st_mode) && socket->inode == status.st_ino &&
                              socket->device == status.st_dev
            : from->family == AF_UNIX ? is_same_address(&socket->name, to)
                                      : has_ip_address(socket, to)) {
            route->guest = socket;
            break;
        }
    }
    return 0;
}

void route_close(struct route *route)
{
    location_close(&route->location);
}

static in_port_t next_port(struct system *system)
{
    return htons(FIRST_PORT + system->commons.ports_given++ % PORT_COUNT);
}

static int bind_to_path(struct call *call, struct socket *socket, const struct address *name)
{
    struct route route = {.host = *name};
    TRY(locate(call, name, PATH_ENTRY | PATH_NEW, &route));
    mode_t host_umask = umask(call->process->paths.umask);
    int result = (int)host_result(bind(socket->file->host, &route.host.any, route.host.size));
    umask(host_umask);
    struct stat status;
    if (result == 0 && location_status(call->process, &route.location, &status) == 0) {
        socket->device = status.st_dev;
        socket->inode = status.st_ino;
    }
    route_close(&route);
    return result;
}

static int bind_to_number(struct socket *socket, struct address *name)
{
    bool is_unix = socket->family == AF_UNIX;
    bool chooses = is_unix ? name->size == PATH_OFFSET : !name->v4.sin_port;
    int result = -EADDRINUSE;
    for (int tries = chooses ? PORT_COUNT : 1; tries && result == -EADDRINUSE; tries--) {
        if (chooses && is_unix)
            name->size = PATH_OFFSET + 1 +
                         snprintf(name->local.sun_path + 1, AUTOMATIC_NAME_DIGITS + 1, "%05x",
                                  next_port(socket->file->system));
        else if (chooses)
            name->v4.sin_port = next_port(socket->file->system);
        result = (int)host_result(bind(socket->file->host, &name->any, name->size));
    }
    return result;
}

/* With SO_REUSEADDR the host would give a port that another socket has, if that does not listen. */
static int bind_alone(struct socket *socket, struct address *name)
{
    int host = socket->file->host, reuses = 0;
    if (socket->family != AF_UNIX && !name->v4.sin_port)
        getsockopt(host, SOL_SOCKET, SO_REUSEADDR, &reuses, &(socklen_t){sizeof reuses});
    if (reuses)
        setsockopt(host, SOL_SOCKET, SO_REUSEADDR, &(int){0}, sizeof(int));
    int result = bind_to_number(socket, name);
    if (reuses)
        setsockopt(host, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses);
    return result;
}

int socket_bind(struct call *call, struct socket *socket, struct address name)
{
    TRY(check_family(socket, &name));
    TRY(is_path(&name) ? bind_to_path(call, socket, &name) : bind_alone(socket, &name));
    socket->name = socket->family == AF_UNIX
                       ? name
                       : ip_address(socket->family, ip_of(&name), name.v4.sin_port);
    socket->is_bound = true;
    return 0;
}

int socket_bind_somewhere(struct call *call, struct socket *socket)
{
    if (socket->is_bound || socket->family == AF_UNIX)
        return 0;
    return socket_bind(call, socket, ip_address(socket->family, in6addr_any, 0));
}

struct address socket_name_for(const struct socket *sender, const struct socket *receiver,
                               const struct address *to)
{
    if (sender->family == AF_UNIX)
        return sender->name;
    struct in6_addr ip = ip_of(&sender->name), destination = destination_of(to);
    if (is_any(ip))
        ip = is_loopback(destination) ? loopback_like(destination) : destination;
    return ip_address(receiver->family, ip, sender->name.v4.sin_port);
}

void socket_name_ends(struct socket *client, struct socket *server, const struct socket *listener,
                      const struct address *to)
{
    server->owner = listener->owner;
    server->name = listener->name;
    if (client->family != AF_UNIX) {
        if (!client->is_bound)
            client->name = ip_address(client->family, in6addr_any, next_port(client->file->system));
        client->name = socket_name_for(client, client, to);
        server->name = ip_address(server->family, destination_of(to), to->v4.sin_port);
    }
    socket_join(client, server);
    socket_join(server, client);
    if (client->family != AF_UNIX) {
        client->peer_name = ip_address(client->family, destination_of(to), to->v4.sin_port);
        server->peer_name = socket_name_for(client, server, to);
    }
}

bool socket_hears(const struct socket *receiver, const struct socket *sender,
                  const struct address *from)
{
    if (receiver->family == AF_UNIX)
        return receiver->state != SOCKET_JOINED || receiver->peer == sender;
    const struct address *peer = &receiver->peer_name;
    return !peer->size || (peer->v4.sin_port == from->v4.sin_port &&
                           is_same_ip(destination_of(peer), ip_of(from)));
}
