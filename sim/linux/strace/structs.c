/* How --strace shows the structs that arguments point to. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/net/socket.h"
#include "sim/linux/signal_abi.h"
#include "sim/linux/strace/private.h"

static bool get_fields(struct argument argument, const struct layout *layout, int64_t *fields)
{
    return call_get_struct(argument.call, argument.value, layout, fields) == 0;
}

/* Writes the label, and then what lies at `address`, or else that itself. */
static void write_member(struct argument argument, const char *label, argument_shower *show,
                         int64_t address, int64_t size)
{
    fputs(label, argument.out);
    if (!show((struct argument){argument.out, argument.call, address, size, argument.result}))
        fprintf(argument.out, address ? "%#" PRIx64 : "NULL", address);
}

/* Times and files. */

bool strace_show_time(struct argument argument)
{
    enum layout_id id = argument.call->row->layout;
    int64_t time[FIELDS_MAX] = {0};
    if (!get_fields(argument, call_layout(argument.call), time))
        return false;
    fprintf(argument.out, "{tv_sec=%" PRId64 ", tv_%csec=%" PRId64 "}", time[TIME_SEC],
            id == LAYOUT_TIMEVAL || id == LAYOUT_RUSAGE ? 'u' : 'n', time[TIME_FRACTION]);
    return true;
}

static bool show_status(struct argument argument, const struct layout *layout, const char *prefix)
{
    int64_t status[FIELDS_MAX] = {0};
    if (!get_fields(argument, layout, status))
        return false;
    fprintf(argument.out, "{%s_mode=%#o, %s_size=%" PRId64 ", ...}", prefix,
            (unsigned)status[STAT_MODE], prefix, status[STAT_SIZE]);
    return true;
}

bool strace_show_status(struct argument argument)
{
    return show_status(argument, call_layout(argument.call), "st");
}

bool strace_show_extended_status(struct argument argument)
{
    return show_status(argument, &statx_layout, "stx");
}

bool strace_show_pair(struct argument argument)
{
    uint64_t first = 0, second = 0;
    if (call_get_number(argument.call, argument.value, sizeof(int), &first) < 0 ||
        call_get_number(argument.call, argument.value + sizeof(int), sizeof(int), &second) < 0)
        return false;
    fprintf(argument.out, "[%d, %d]", (int)first, (int)second);
    return true;
}

bool strace_show_address(struct argument argument)
{
    struct address address;
    if (address_get(argument.call, argument.value, argument.next, &address) < 0)
        return false;
    int family = address.any.sa_family;
    char text[INET6_ADDRSTRLEN];
    if (family == AF_UNIX) {
        const char *path = address.local.sun_path;
        size_t size = address.size - sizeof(sa_family_t);
        fputs("{AF_UNIX, ", argument.out);
        strace_write_quoted(argument.out, path, path[0] ? strnlen(path, size) : size, false);
        fputc('}', argument.out);
        return true;
    }
    const void *ip = family == AF_INET ? (void *)&address.v4.sin_addr : &address.v6.sin6_addr;
    if (!inet_ntop(family, ip, text, sizeof text))
        return false;
    fprintf(argument.out, "{AF_INET%s, \"%s\", %d}", family == AF_INET ? "" : "6", text,
            ntohs(address.v4.sin_port));
    return true;
}

bool strace_show_returned_address(struct argument argument)
{
    uint64_t size = 0;
    if (call_get_number(argument.call, argument.next, sizeof(int), &size) < 0)
        return false;
    argument.next = (int64_t)size;
    return strace_show_address(argument);
}

/* Signals and children. */

/* A set that has most signals is shown by those that it lacks. */
bool strace_show_signals(struct argument argument)
{
    const struct abi *abi = argument.call->abi;
    signal_set set = 0;
    if (signals_get_set(argument.call, argument.value, abi->signal_count / CHAR_BIT, &set) < 0)
        return false;
    unsigned count = 0;
    for (unsigned number = 1; number <= abi->signal_count; number++)
        count += (set & signals_set_of(number)) != 0;
    if (count > abi->signal_count / 2) {
        set = ~set & ~signals_unblockable(abi);
        fputc('~', argument.out);
    }
    const char *gap = "";
    fputc('[', argument.out);
    for (unsigned number = 1; number <= abi->signal_count; number++) {
        if (!(set & signals_set_of(number)))
            continue;
        fputs(gap, argument.out);
        strace_write_signal(argument.out, abi, number);
        gap = " ";
    }
    fputc(']', argument.out);
    return true;
}

bool strace_show_child_status(struct argument argument)
{
    uint64_t word = 0;
    if (!argument.result || call_get_number(argument.call, argument.value, sizeof(int), &word) < 0)
        return false;
    int status = (int)word;
    if (WIFEXITED(status)) {
        fprintf(argument.out, "[exited with %d", WEXITSTATUS(status));
    } else if (WIFCONTINUED(status)) {
        fputs("[continued", argument.out);
    } else {
        fputs(WIFSTOPPED(status) ? "[stopped by " : "[killed by ", argument.out);
        strace_write_signal(argument.out, argument.call->abi,
                            WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
    }
    fputc(']', argument.out);
    return true;
}

/* The struct that a row's layout stands for. Each writer gives what lies between the braces. */

static void write_timer(struct argument argument, const int64_t *fields)
{
    (void)fields;
    write_member(argument, "it_interval=", strace_show_time, argument.value, 0);
    write_member(argument, ", it_value=", strace_show_time,
                 argument.value + call_layout(argument.call)->size, 0);
}

static void write_usage(struct argument argument, const int64_t *fields)
{
    (void)fields;
    write_member(argument, "ru_utime=", strace_show_time, argument.value, 0);
    fputs(", ...", argument.out);
}

static void write_limits(struct argument argument, const int64_t *fields)
{
    const struct call *call = argument.call;
    uint64_t none = call->row->layout == LAYOUT_RLIMIT ? call->abi->no_limit : RLIM_INFINITY;
    for (int i = LIMIT_CUR; i <= LIMIT_MAX; i++) {
        fputs(i == LIMIT_CUR ? "rlim_cur=" : ", rlim_max=", argument.out);
        fprintf(argument.out, (uint64_t)fields[i] == none ? "RLIM_INFINITY" : "%" PRIu64,
                fields[i]);
    }
}

static void write_action(struct argument argument, const int64_t *fields)
{
    fputs("sa_handler=", argument.out);
    if ((uint64_t)fields[ACTION_HANDLER] > HANDLER_IGNORE)
        fprintf(argument.out, "%#" PRIx64, fields[ACTION_HANDLER]);
    else
        fputs(fields[ACTION_HANDLER] == HANDLER_IGNORE ? "SIG_IGN" : "SIG_DFL", argument.out);
    write_member(argument, ", sa_mask=", strace_show_signals,
                 argument.value + call_layout(argument.call)->fields[ACTION_MASK].offset, 0);
    fputs(", sa_flags=", argument.out);
    strace_write_flags(argument.out, &argument.call->abi->signal_abi->action_flags,
                       fields[ACTION_FLAGS], false);
}

static void write_stack(struct argument argument, const int64_t *fields)
{
    fprintf(argument.out, "ss_sp=%#" PRIx64 ", ss_flags=%#x, ss_size=%" PRIu64, fields[STACK_SP],
            (unsigned)fields[STACK_FLAGS], fields[STACK_SIZE]);
}

static void write_message(struct argument argument, const int64_t *fields)
{
    write_member(argument, "msg_name=", strace_show_address, fields[MESSAGE_NAME],
                 fields[MESSAGE_NAMELEN]);
    write_member(argument, ", msg_iov=", strace_show_vector, fields[MESSAGE_IOV],
                 fields[MESSAGE_IOVLEN]);
    fprintf(argument.out, ", msg_controllen=%" PRIu64, fields[MESSAGE_CONTROLLEN]);
}

bool strace_show_struct(struct argument argument)
{
    static void (*const writers[LAYOUT_COUNT])(struct argument, const int64_t *) = {
        [LAYOUT_TIMESPEC] = write_timer,   [LAYOUT_TIMESPEC64] = write_timer,
        [LAYOUT_TIMEVAL] = write_timer,    [LAYOUT_RUSAGE] = write_usage,
        [LAYOUT_RLIMIT] = write_limits,    [LAYOUT_RLIMIT64] = write_limits,
        [LAYOUT_SIGACTION] = write_action, [LAYOUT_SIGALTSTACK] = write_stack,
        [LAYOUT_MSGHDR] = write_message,
    };
    int64_t fields[FIELDS_MAX] = {0};
    if (!get_fields(argument, call_layout(argument.call), fields))
        return false;
    fputc('{', argument.out);
    writers[argument.call->row->layout](argument, fields);
    fputc('}', argument.out);
    return true;
}

/* Waiting for descriptors. */

static bool show_array(struct argument argument, argument_shower *show, const struct layout *layout,
                       uint64_t count)
{
    fputc('[', argument.out);
    for (uint64_t i = 0; i < MIN(count, ITEMS_SHOWN); i++)
        write_member(argument, i ? ", " : "", show, (int64_t)(argument.value + i * layout->size),
                     0);
    fputs(count > ITEMS_SHOWN ? ", ...]" : "]", argument.out);
    return true;
}

static void write_poll_events(struct argument argument, const char *label, int64_t events)
{
    const struct constants *own = &argument.call->abi->poll_events;
    fputs(label, argument.out);
    strace_write_flags(argument.out,
                       NAMES(SAME(POLLIN), SAME(POLLPRI), SAME(POLLOUT), SAME(POLLERR),
                             SAME(POLLHUP), SAME(POLLNVAL), SAME(POLLRDHUP)),
                       (uint16_t)abi_flags_to_host(own, events), false);
}

static bool show_poll_request(struct argument argument)
{
    int64_t fields[FIELDS_MAX] = {0};
    if (!get_fields(argument, &poll_layout, fields))
        return false;
    fprintf(argument.out, "{fd=%" PRId64, fields[POLL_FD]);
    write_poll_events(argument, ", events=", fields[POLL_EVENTS]);
    if (argument.result > 0)
        write_poll_events(argument, ", revents=", fields[POLL_RESULTS]);
    fputc('}', argument.out);
    return true;
}

bool strace_show_poll_requests(struct argument argument)
{
    return argument.value && show_array(argument, show_poll_request, &poll_layout, argument.next);
}

/* The call's first argument is the number of bits. */
bool strace_show_descriptor_set(struct argument argument)
{
    const struct call *call = argument.call;
    unsigned size = call->process->isa->word_bytes, bits = size * CHAR_BIT;
    uint64_t word = 0;
    if (call_get_number(call, argument.value, size, &word) < 0)
        return false;
    const char *gap = "";
    fputc('[', argument.out);
    for (int64_t fd = 0; fd < MIN(call->args[0], GUEST_FILES_MAX); fd++) {
        if (call_get_number(call, (guest_addr)argument.value + fd / bits * size, size, &word) < 0 ||
            !(word >> fd % bits & 1))
            continue;
        fprintf(argument.out, "%s%" PRId64, gap, fd);
        gap = " ";
    }
    fputc(']', argument.out);
    return true;
}

bool strace_show_event(struct argument argument)
{
    int64_t fields[FIELDS_MAX] = {0};
    if (!get_fields(argument, &epoll_event_layout, fields))
        return false;
    fputs("{events=", argument.out);
    strace_write_flags(argument.out,
                       NAMES(SAME(EPOLLIN), SAME(EPOLLPRI), SAME(EPOLLOUT), SAME(EPOLLERR),
                             SAME(EPOLLHUP), SAME(EPOLLRDHUP), SAME(EPOLLONESHOT), SAME(EPOLLET)),
                       fields[EPOLL_EVENTS], false);
    fprintf(argument.out, ", data=%#" PRIx64 "}", fields[EPOLL_DATA]);
    return true;
}

bool strace_show_returned_events(struct argument argument)
{
    return show_array(argument, strace_show_event, &epoll_event_layout, argument.result);
}
