/* Socket options. Most are ints that the host's socket keeps. */
#include <netinet/tcp.h>
#include <string.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/saved/saving.h"

enum { MICROSECOND = 1000, OPTION_INTS_MAX = 3 };

/* Beyond SOL_SOCKET, numbers are the same on every ABI. These take one int. */
static const struct option {
    int level, name;
} protocol_options[] = {
    {IPPROTO_IP, IP_TOS},
    {IPPROTO_IP, IP_TTL},
    {IPPROTO_IP, IP_RECVERR},
    {IPPROTO_IP, IP_MTU_DISCOVER},
    {IPPROTO_IP, IP_MULTICAST_TTL},
    {IPPROTO_IP, IP_MULTICAST_LOOP},
    {IPPROTO_IPV6, IPV6_V6ONLY},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS},
    {IPPROTO_IPV6, IPV6_TCLASS},
    {IPPROTO_IPV6, IPV6_RECVERR},
    {IPPROTO_TCP, TCP_NODELAY},
    {IPPROTO_TCP, TCP_MAXSEG},
    {IPPROTO_TCP, TCP_CORK},
    {IPPROTO_TCP, TCP_KEEPIDLE},
    {IPPROTO_TCP, TCP_KEEPINTVL},
    {IPPROTO_TCP, TCP_KEEPCNT},
    {IPPROTO_TCP, TCP_DEFER_ACCEPT},
    {IPPROTO_TCP, TCP_QUICKACK},
    {IPPROTO_TCP, TCP_USER_TIMEOUT},
    {IPPROTO_TCP, TCP_FASTOPEN},
};

static int find_option(struct call *call, struct option *option)
{
    *option = (struct option){(int)call->args[1], (int)call->args[2]};
    bool is_known = false;
    if (option->level == call->abi->socket_level) {
        *option = (struct option){SOL_SOCKET,
                                  (int)abi_to_host(&call->abi->socket_options, call->args[2], 0)};
        is_known = option->name != 0;
    }
    for (size_t i = 0; i < COUNT_OF(protocol_options); i++)
        is_known |= memcmp(option, &protocol_options[i], sizeof *option) == 0;
    if (!is_known)
        process_warn(call->process,
                     "socket option %d of level %d is not supported; it returns ENOPROTOOPT",
                     (int)call->args[2], (int)call->args[1]);
    return is_known ? 0 : -ENOPROTOOPT;
}

static bool is(struct option option, int name)
{
    return option.level == SOL_SOCKET && option.name == name;
}

/* Saved states. */

/* Those that a guest can set, beside the timeouts. */
static const int settable[] = {SO_DEBUG,     SO_REUSEADDR, SO_KEEPALIVE, SO_PRIORITY,
                               SO_DONTROUTE, SO_BROADCAST, SO_LINGER,    SO_OOBINLINE,
                               SO_REUSEPORT, SO_SNDBUF,    SO_RCVBUF,    SO_RCVLOWAT};

/* Only one that differs from a new socket's is set, as setting may mean more than the value. */
static void archive_option(struct archive *archive, int host, struct option option)
{
    int present[2] = {0};
    socklen_t size = is(option, SO_LINGER) ? sizeof(struct linger) : sizeof(int);
    getsockopt(host, option.level, option.name, present, &(socklen_t){size});
    int saved[] = {present[0], present[1]};
    ARCHIVE_SIGNED(archive, saved[0]);
    ARCHIVE_SIGNED(archive, saved[1]);
    if (!archive_is_good(archive) || !memcmp(saved, present, size))
        return;
    if (is(option, SO_SNDBUF) || is(option, SO_RCVBUF))
        saved[0] /= 2; /* Linux doubles them */
    setsockopt(host, option.level, option.name, saved, size);
}

/* A saved state has them in the order of the two tables, so new ones go at their ends. */
void socket_archive_options(struct archive *archive, struct socket *socket)
{
    size_t count = archive_number(archive, COUNT_OF(settable), COUNT_OF(settable));
    for (size_t i = 0; i < count; i++)
        archive_option(archive, socket->file->host, (struct option){SOL_SOCKET, settable[i]});
    count = archive_number(archive, COUNT_OF(protocol_options), COUNT_OF(protocol_options));
    for (size_t i = 0; i < count; i++)
        archive_option(archive, socket->file->host, protocol_options[i]);
}

/* The calls. */

/* The timeout that the option is, with its layout; or NULL. */
static int64_t *timeout_of(const struct call *call, struct option option,
                           const struct layout **layout)
{
    struct file *file = call->files[0];
    bool is_wide = is(option, SO_RCVTIMEO_NEW) || is(option, SO_SNDTIMEO_NEW);
    /* With 64-bit longs, a timeval is wide already. */
    bool is_narrow = call->process->isa->word_bytes < sizeof(int64_t);
    *layout = &call->abi->layouts[is_wide && is_narrow ? LAYOUT_TIMESPEC64 : LAYOUT_TIMEVAL];
    if (is(option, SO_RCVTIMEO_OLD) || is(option, SO_RCVTIMEO_NEW))
        return &file->read_timeout;
    return is(option, SO_SNDTIMEO_OLD) || is(option, SO_SNDTIMEO_NEW) ? &file->write_timeout : NULL;
}

static int set_timeout(const struct call *call, const struct layout *layout, int64_t *timeout)
{
    int64_t time[FIELDS_MAX] = {0};
    if (call->args[4] < layout->size)
        return -EINVAL;
    TRY(call_get_struct(call, call->args[3], layout, time));
    if (time[TIME_FRACTION] < 0 || time[TIME_FRACTION] >= NANOSECONDS / MICROSECOND)
        return -EDOM;
    *timeout = time[TIME_SEC] < 0 ? 1
                                  : MIN(time[TIME_SEC], INT32_MAX) * NANOSECONDS +
                                        time[TIME_FRACTION] * MICROSECOND;
    return 0;
}

/* socket, level, name, value, its size */
int64_t sys_setsockopt(struct call *call)
{
    struct socket *socket = NULL;
    struct option option;
    const struct layout *layout = NULL;
    TRY(socket_of(call, &socket));
    TRY(find_option(call, &option));
    int64_t *timeout = timeout_of(call, option, &layout), size = call->args[4];
    if (timeout)
        return set_timeout(call, layout, timeout);
    /* Some take a single byte too. */
    int values[OPTION_INTS_MAX] = {0};
    unsigned width = size == 1 && option.level == IPPROTO_IP ? 1 : sizeof(int);
    size_t count = is(option, SO_LINGER) ? sizeof(struct linger) / sizeof(int) : 1;
    if (size < (int64_t)(count * width))
        return -EINVAL;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        TRY(call_get_number(call, call->args[3] + i * width, width, &value));
        values[i] = (int)value;
    }
    return host_result(
        setsockopt(socket->file->host, option.level, option.name, values, count * sizeof(int)));
}

/* Returns the number of bytes. */
static int64_t get_ints(struct call *call, struct socket *socket, struct option option,
                        uint8_t *bytes)
{
    int values[OPTION_INTS_MAX] = {0};
    socklen_t size = is(option, SO_LINGER) || is(option, SO_PEERCRED) ? sizeof values : sizeof(int);
    TRY(host_result(getsockopt(socket->file->host, option.level, option.name, values, &size)));
    if (is(option, SO_TYPE))
        values[0] = (int)abi_to_guest(&call->abi->socket_types, socket->type, 0);
    if (is(option, SO_ERROR)) {
        values[0] = (int)abi_errno(call->abi, values[0] ? values[0] : socket->error);
        socket->error = 0;
    }
    if (is(option, SO_PEERCRED) && socket->state == SOCKET_JOINED && socket->family == AF_UNIX)
        memcpy(values, &socket->peer_owner, sizeof socket->peer_owner);
    for (size_t i = 0; i < size / sizeof(int); i++)
        bytes_store(bytes + i * sizeof(int), sizeof(int), call->process->isa->big_endian,
                    values[i]);
    return size;
}

/* socket, level, name, value, pointer to its size */
int64_t sys_getsockopt(struct call *call)
{
    struct socket *socket = NULL;
    struct option option;
    const struct layout *layout = NULL;
    uint64_t room = 0;
    TRY(socket_of(call, &socket));
    TRY(find_option(call, &option));
    TRY(call_get_number(call, call->args[4], sizeof(int), &room));
    if (room > INT_MAX)
        return -EINVAL;
    uint8_t bytes[LAYOUT_BYTES_MAX];
    const int64_t *timeout = timeout_of(call, option, &layout);
    int64_t size = timeout ? layout->size : get_ints(call, socket, option, bytes);
    TRY(size);
    if (timeout) {
        const int64_t time[FIELDS_MAX] = {*timeout / NANOSECONDS,
                                          *timeout % NANOSECONDS / MICROSECOND};
        call_encode_struct(call, bytes, layout, time);
    }
    TRY(call_put_bytes(call, call->args[3], bytes, MIN(room, (uint64_t)size)));
    return call_put_number(call, call->args[4], sizeof(int), MIN(room, (uint64_t)size));
}
