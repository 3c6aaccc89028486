/* Waiting for descriptors. */
#include <fcntl.h>
#include <poll.h>

#include "sim/linux/calls/calls.h"

enum { MILLISECOND = NANOSECONDS / 1000 };

const struct layout poll_layout = {
    .size = 8,
    .is_signed = true,
    .fields = {[POLL_FD] = {0, 4}, [POLL_EVENTS] = {4, 2}, [POLL_RESULTS] = {6, 2}}};

/* For each of select's three sets, what it asks and what answers it. */
enum { SETS = 3 };
static const struct {
    short asks, answers;
} select_sets[SETS] = {
    {POLLIN, POLLIN | POLLHUP | POLLERR}, {POLLOUT, POLLOUT | POLLERR}, {POLLPRI, POLLPRI}};

/* Returns how many of the guest's descriptors are ready, or wait_block's result. `overlooked` are
 * the events that end no wait for a descriptor which is not asked to be readable. */
static int wait_for(struct call *call, struct pollfd *requests, size_t count, int64_t timeout,
                    unsigned overlooked)
{
    const struct files *files = &call->process->files;
    int ready = 0;
    for (struct pollfd *request = requests; request < requests + count; request++) {
        struct file *file = files_get(files, request->fd);
        unsigned events = request->fd < 0 ? 0 : POLLNVAL;
        if (file)
            events = file_poll(call, file, (unsigned short)request->events);
        request->revents = (short)events;
        ready += (request->events & POLLIN ? events : events & ~overlooked) != 0;
    }
    int64_t deadline = wait_deadline(call, timeout);
    if (ready || system_now(call->process->system) >= deadline)
        return ready;
    for (struct pollfd *request = requests; request < requests + count; request++)
        if (request->fd >= 0 && !request->revents)
            file_watch(call, files_get(files, request->fd), (unsigned short)request->events);
    wait_until(call, deadline);
    return wait_block(call, WAIT_INTERRUPTED);
}

int64_t poll_get_timeout(const struct call *call, int64_t argument)
{
    if (call->row->layout == LAYOUT_NONE)
        return argument < 0 ? WAIT_FOREVER : argument * MILLISECOND;
    return argument ? time_get_duration(call, argument) : WAIT_FOREVER;
}

/* Linux ignores a failure to say how much time is left. */
static void put_time_left(struct call *call, int64_t argument, int64_t timeout, int result)
{
    if (result != -EWAITING && call->row->layout != LAYOUT_NONE && argument && timeout)
        time_put(call, argument,
                 MAX(wait_deadline(call, timeout) - system_now(call->process->system), 0));
}

/* requests, count, timeout, signal mask, its size */
int64_t sys_poll(struct call *call)
{
    int64_t timeout = poll_get_timeout(call, call->args[2]);
    TRY(timeout);
    TRY(wait_with_mask(call, call->args[3], call->args[4]));
    const struct constants *events = &call->abi->poll_events;
    uint64_t count = call->args[1];
    if (count > call->process->limits[RLIMIT_NOFILE].rlim_cur)
        return -EINVAL;
    struct pollfd requests[GUEST_FILES_MAX];
    for (size_t i = 0; i < count; i++) {
        int64_t fields[FIELDS_MAX] = {0};
        TRY(call_get_struct(call, call->args[0] + i * poll_layout.size, &poll_layout, fields));
        requests[i] =
            (struct pollfd){.fd = (int)fields[POLL_FD],
                            .events = (short)abi_flags_to_host(events, fields[POLL_EVENTS])};
    }
    int ready = wait_for(call, requests, count, timeout, 0);
    put_time_left(call, call->args[2], timeout, ready);
    TRY(ready);
    struct field results = poll_layout.fields[POLL_RESULTS];
    for (size_t i = 0; i < count; i++)
        TRY(call_put_number(call, call->args[0] + i * poll_layout.size + results.offset,
                            results.size, abi_flags_to_guest(events, requests[i].revents)));
    return ready;
}

/* Reads select's sets, which are arrays of the guest's words, into a request for each descriptor.
 */
static int get_sets(const struct call *call, struct pollfd *requests, int count)
{
    unsigned size = call->process->isa->word_bytes, bits = size * CHAR_BIT;
    for (int fd = 0; fd < count; fd++) {
        requests[fd] = (struct pollfd){.fd = -1};
        for (int set = 0; set < SETS; set++) {
            uint64_t word = 0;
            if (call->args[1 + set])
                TRY(call_get_number(call, call->args[1 + set] + (guest_addr)fd / bits * size, size,
                                    &word));
            if (!(word >> fd % bits & 1))
                continue;
            if (!files_get(&call->process->files, fd))
                return -EBADF;
            requests[fd].fd = fd;
            requests[fd].events = (short)(requests[fd].events | select_sets[set].asks);
        }
    }
    return 0;
}

/* Returns the number of bits that it set. */
static int put_set(const struct call *call, int set, const struct pollfd *requests, unsigned count)
{
    unsigned size = call->process->isa->word_bytes, bits = size * CHAR_BIT;
    int ready = 0;
    for (unsigned first = 0; call->args[1 + set] && first < count; first += bits) {
        uint64_t word = 0;
        for (unsigned fd = first; fd < MIN(count, first + bits); fd++)
            if (requests[fd].events & select_sets[set].asks &&
                requests[fd].revents & select_sets[set].answers)
                word |= (uint64_t)1 << (fd - first);
        TRY(call_put_number(call, call->args[1 + set] + first / CHAR_BIT, size, word));
        ready += __builtin_popcountll(word);
    }
    return ready;
}

/* pselect has no room for two more arguments, so they lie in memory as an iovec's fields do. */
static int use_mask(struct call *call, guest_addr address)
{
    int64_t mask[FIELDS_MAX] = {0};
    if (address)
        TRY(call_get_struct(call, address, &call->abi->layouts[LAYOUT_IOVEC], mask));
    return wait_with_mask(call, mask[IOV_BASE], mask[IOV_LEN]);
}

/* count, readable, writable, exceptional, timeout, signal mask */
int64_t sys_select(struct call *call)
{
    if (call->args[0] < 0)
        return -EINVAL;
    int count = (int)MIN(call->args[0], GUEST_FILES_MAX);
    int64_t timeout = poll_get_timeout(call, call->args[4]);
    struct pollfd requests[GUEST_FILES_MAX];
    TRY(timeout);
    TRY(use_mask(call, call->args[5]));
    TRY(get_sets(call, requests, count));
    int answered = wait_for(call, requests, count, timeout, POLLHUP);
    put_time_left(call, call->args[4], timeout, answered);
    TRY(answered);

    int total = 0;
    for (int set = 0; set < SETS; set++) {
        int ready = put_set(call, set, requests, count);
        TRY(ready);
        total += ready;
    }
    return total;
}
