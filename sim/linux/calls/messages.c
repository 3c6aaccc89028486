/* The calls that send and receive with flags, addresses and descriptors. The MSG_ flags are the
 * same on every ABI. */
#include "sim/linux/calls/calls.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/transfer.h"

enum { RIGHTS_MAX = 253 }; /* Linux's SCM_MAX_FD */

static struct transfer transfer_with(int64_t flags, struct envelope *envelope)
{
    return (struct transfer){.offset = FILE_POSITION, .flags = (int)flags, .envelope = envelope};
}

/* socket, buffer, size, flags, address, its size */
int64_t sys_sendto(struct call *call)
{
    struct socket *socket = NULL;
    struct envelope envelope = {0};
    struct spans spans;
    TRY(socket_of(call, &socket));
    TRY(spans_of_buffer(call, (struct span){call->args[1], call->args[2]}, MEMORY_READ, &spans));
    if (call->args[4])
        TRY(address_get(call, call->args[4], call->args[5], &envelope.address));
    return transfer_out(call, socket->file, &spans, transfer_with(call->args[3], &envelope));
}

/* socket, buffer, size, flags, address, pointer to its size */
int64_t sys_recvfrom(struct call *call)
{
    struct socket *socket = NULL;
    struct envelope envelope = {0};
    struct spans spans;
    TRY(socket_of(call, &socket));
    TRY(spans_of_buffer(call, (struct span){call->args[1], call->args[2]}, MEMORY_WRITE, &spans));
    int64_t count =
        transfer_in(call, socket->file, &spans, transfer_with(call->args[3], &envelope));
    envelope_clear(&envelope);
    if (count >= 0 && call->args[4])
        TRY(address_put(call, &envelope.address, call->args[4], call->args[5]));
    return count;
}

static uint64_t whole_words(const struct call *call, uint64_t size)
{
    uint64_t word = call->process->isa->word_bytes;
    return ROUND_UP(size, word);
}

static int get_rights(const struct call *call, guest_addr address, uint64_t count,
                      struct envelope *envelope)
{
    if (envelope->rights.count + count > RIGHTS_MAX)
        return -EINVAL;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = 0;
        TRY(call_get_number(call, address + i * sizeof(int), sizeof(int), &number));
        struct file *file = files_get(&call->process->files, (int64_t)number);
        if (!file)
            return -EBADF;
        ARRAY_PUSH(envelope->rights, file_share(file));
    }
    return 0;
}

/* Takes the descriptors from a message's control data, and passes over all else. */
static int get_control(const struct call *call, const int64_t *message, struct envelope *envelope)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_CMSGHDR];
    uint64_t size = message[MESSAGE_CONTROLLEN];
    if (size > INT_MAX)
        return -ENOBUFS;
    for (uint64_t at = 0; at + layout->size <= size;) {
        int64_t header[FIELDS_MAX] = {0};
        TRY(call_get_struct(call, message[MESSAGE_CONTROL] + at, layout, header));
        uint64_t length = header[CONTROL_LEN];
        if (length < layout->size || length > size - at)
            return -EINVAL;
        if (header[CONTROL_LEVEL] == call->abi->socket_level && header[CONTROL_TYPE] == SCM_RIGHTS)
            TRY(get_rights(call, message[MESSAGE_CONTROL] + at + layout->size,
                           (length - layout->size) / sizeof(int), envelope));
        at += whole_words(call, length);
    }
    return 0;
}

static int64_t send_message(struct call *call, guest_addr address, int64_t flags)
{
    struct socket *socket = NULL;
    int64_t message[FIELDS_MAX] = {0};
    struct envelope envelope = {0};
    struct spans spans;
    TRY(socket_of(call, &socket));
    TRY(call_get_struct(call, address, &call->abi->layouts[LAYOUT_MSGHDR], message));
    TRY(spans_of_vector(call, message[MESSAGE_IOV], message[MESSAGE_IOVLEN], MEMORY_READ, &spans));
    if (message[MESSAGE_NAME] && message[MESSAGE_NAMELEN])
        TRY(address_get(call, message[MESSAGE_NAME], message[MESSAGE_NAMELEN], &envelope.address));
    int64_t result = socket->family == AF_UNIX ? get_control(call, message, &envelope) : 0;
    if (result == 0)
        result = transfer_out(call, socket->file, &spans, transfer_with(flags, &envelope));
    envelope_clear(&envelope);
    return result;
}

/* Gives the guest as many of the descriptors as there is room for. Returns how many. */
static size_t put_rights(struct call *call, const struct envelope *envelope, int64_t flags,
                         int64_t *message)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_CMSGHDR];
    guest_addr start = message[MESSAGE_CONTROL];
    uint64_t room = message[MESSAGE_CONTROLLEN], used = layout->size;
    size_t given = 0;
    for (; given < envelope->rights.count && used + sizeof(int) <= room &&
           memory_allows(call->process->memory, start, used + sizeof(int), MEMORY_WRITE);
         given++, used += sizeof(int)) {
        int number = files_add(call->process, file_share(envelope->rights.items[given]), 0,
                               flags & MSG_CMSG_CLOEXEC);
        if (number < 0)
            break;
        call_put_number(call, start + used, sizeof(int), number);
    }
    const int64_t header[FIELDS_MAX] = {[CONTROL_LEN] = (int64_t)used,
                                        [CONTROL_LEVEL] = call->abi->socket_level,
                                        [CONTROL_TYPE] = SCM_RIGHTS};
    if (given)
        call_put_struct(call, start, layout, header);
    message[MESSAGE_CONTROLLEN] = given ? (int64_t)MIN(whole_words(call, used), room) : 0;
    return given;
}

static int64_t receive_message(struct call *call, guest_addr address, int64_t flags)
{
    const struct layout *layout = &call->abi->layouts[LAYOUT_MSGHDR];
    struct socket *socket = NULL;
    int64_t message[FIELDS_MAX] = {0};
    struct envelope envelope = {0};
    struct spans spans;
    TRY(socket_of(call, &socket));
    TRY(call_get_struct(call, address, layout, message));
    TRY(spans_of_vector(call, message[MESSAGE_IOV], message[MESSAGE_IOVLEN], MEMORY_WRITE, &spans));
    int64_t count = transfer_in(call, socket->file, &spans, transfer_with(flags, &envelope));
    TRY(count);
    bool lost_rights = put_rights(call, &envelope, flags, message) < envelope.rights.count;
    envelope_clear(&envelope);
    message[MESSAGE_FLAGS] = (envelope.is_truncated ? MSG_TRUNC : 0) |
                             (lost_rights ? MSG_CTRUNC : 0) | (flags & MSG_CMSG_CLOEXEC);
    TRY(call_put_struct(call, address, layout, message));
    if (message[MESSAGE_NAME])
        TRY(address_put(call, &envelope.address, message[MESSAGE_NAME],
                        address + layout->fields[MESSAGE_NAMELEN].offset));
    return count;
}

/* These two: socket, message, flags. */

int64_t sys_sendmsg(struct call *call)
{
    return send_message(call, call->args[1], call->args[2]);
}

int64_t sys_recvmsg(struct call *call)
{
    return receive_message(call, call->args[1], call->args[2]);
}

/* Serves an array of messages, each followed by its count. Only the first may wait. */
static int64_t serve_many(struct call *call, int64_t (*serve)(struct call *, guest_addr, int64_t))
{
    uint64_t size = call->abi->layouts[LAYOUT_MSGHDR].size;
    int64_t done = 0;
    for (; done < MIN((uint32_t)call->args[2], SPANS_MAX); done++) {
        guest_addr address = call->args[1] + done * whole_words(call, size + sizeof(int));
        int64_t count = serve(call, address, call->args[3] | (done ? MSG_DONTWAIT : 0));
        if (count >= 0)
            count = call_put_number(call, address + size, sizeof(int), count);
        if (count < 0)
            return done ? done : count;
        call->task->wait.progress = 0;
    }
    return done;
}

/* These two: socket, messages, their number, flags. */

int64_t sys_sendmmsg(struct call *call)
{
    return serve_many(call, send_message);
}

int64_t sys_recvmmsg(struct call *call)
{
    return serve_many(call, receive_message);
}
