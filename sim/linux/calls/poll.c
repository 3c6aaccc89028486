/* Waiting for descriptors. */
#include <fcntl.h>
#include <poll.h>

#include "sim/linux/calls/calls.h"

enum { FOREVER = -1, MILLISECOND = NANOSECONDS / 1000 };

/* struct pollfd, which is the same on every ABI. */
enum { POLL_FD, POLL_EVENTS, POLL_RESULTS };
static const struct layout poll_layout = {
    .size = 8,
    .is_signed = true,
    .fields = {[POLL_FD] = {0, 4}, [POLL_EVENTS] = {4, 2}, [POLL_RESULTS] = {6, 2}}};

/* For each of select's three sets, what it asks and what answers it. */
enum { SETS = 3 };
static const struct {
    short asks, answers;
} select_sets[SETS] = {
    {POLLIN, POLLIN | POLLHUP | POLLERR}, {POLLOUT, POLLOUT | POLLERR}, {POLLPRI, POLLPRI}};

/* The answer for a descriptor that the host need not be asked about. */
static short known_events(const struct file *file, struct pollfd request)
{
    if (!file)
        return request.fd < 0 ? 0 : POLLNVAL;
    if (file->kind != FILE_STREAM)
        return 0;
    int ready = file->access == O_RDONLY ? POLLIN | POLLRDNORM : POLLOUT | POLLWRNORM;
    return (short)(request.events & ready);
}

/* Polls the guest's descriptors for the host's events, and returns how many are ready. Real time
 * passes only if something outside the guest could end the wait; the guest's, only on a timeout. */
static int wait_for(struct call *call, struct pollfd *requests, size_t count, int64_t timeout)
{
    struct pollfd host[GUEST_FILES_MAX];
    bool is_outside = false, is_answered = false;
    for (size_t i = 0; i < count; i++) {
        const struct file *file = files_get(&call->process->files, requests[i].fd);
        bool asks_host = file && file->kind != FILE_STREAM;
        requests[i].revents = known_events(file, requests[i]);
        host[i] = (struct pollfd){.fd = asks_host ? file->host : -1, .events = requests[i].events};
        is_outside |= asks_host && file->kind != FILE_PIPE;
        is_answered |= requests[i].revents != 0;
    }
    int64_t wait = is_outside && !is_answered ? timeout : 0;
    struct timespec limit = {wait / NANOSECONDS, wait % NANOSECONDS};
    TRY(host_result(ppoll(host, count, wait == FOREVER ? NULL : &limit, NULL)));

    int ready = 0;
    for (size_t i = 0; i < count; i++) {
        requests[i].revents = (short)(requests[i].revents | host[i].revents);
        ready += requests[i].revents != 0;
    }
    if (!ready && timeout == FOREVER)
        return call_refuse_to_hang(call);
    if (!ready)
        time_sleep(call->process, timeout);
    return ready;
}

static int poll_array(struct call *call, int64_t timeout)
{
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
    int ready = wait_for(call, requests, count, timeout);
    TRY(ready);
    struct field results = poll_layout.fields[POLL_RESULTS];
    for (size_t i = 0; i < count; i++)
        TRY(call_put_number(call, call->args[0] + i * poll_layout.size + results.offset,
                            results.size, abi_flags_to_guest(events, requests[i].revents)));
    return ready;
}

/* requests, count, milliseconds */
int64_t sys_poll(struct call *call)
{
    return poll_array(call, call->args[2] < 0 ? FOREVER : call->args[2] * MILLISECOND);
}

static int get_timeout(const struct call *call, guest_addr address, int64_t *timeout)
{
    *timeout = address ? time_get_duration(call, address) : FOREVER;
    return address && *timeout < 0 ? (int)*timeout : 0;
}

/* requests, count, timeout */
int64_t sys_ppoll(struct call *call)
{
    int64_t timeout = 0;
    TRY(get_timeout(call, call->args[2], &timeout));
    return poll_array(call, timeout);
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

/* count, readable, writable, exceptional, timeout */
int64_t sys_select(struct call *call)
{
    if (call->args[0] < 0)
        return -EINVAL;
    int count = (int)MIN(call->args[0], GUEST_FILES_MAX);
    int64_t timeout = 0;
    struct pollfd requests[GUEST_FILES_MAX];
    TRY(get_timeout(call, call->args[4], &timeout));
    TRY(get_sets(call, requests, count));
    int answered = wait_for(call, requests, count, timeout);
    TRY(answered);
    /* Linux ignores a failure to say how much time is left. */
    if (!answered)
        time_put(call, call->args[4], 0);

    int total = 0;
    for (int set = 0; set < SETS; set++) {
        int ready = put_set(call, set, requests, count);
        TRY(ready);
        total += ready;
    }
    return total;
}
