/* ioctl: terminals, and the few requests that any descriptor takes. */
#include <asm/termbits.h>
#include <sys/ioctl.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"

/* The bits of c_cflag that hold the speeds up to 38,400 on every ABI, and those of an ABI's list.
 */
enum { SLOW_SPEEDS = 0xf, LISTED_SPEEDS = 0x1f };

/* struct winsize, which is the same on every ABI. */
static const struct layout window_layout = {.size = 8, .fields = {{0, 2}, {2, 2}, {4, 2}, {6, 2}}};

static int get_attributes(struct call *call, unsigned long request, int host)
{
    struct termios mode;
    TRY(host_result(ioctl(host, request, &mode)));
    const struct abi *abi = call->abi;
    const struct layout *layout = &abi->layouts[LAYOUT_TERMIOS];
    int64_t fields[FIELDS_MAX] = {mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag,
                                  mode.c_line};
    for (size_t i = 0; i < TERMINAL_FLAG_WORDS; i++)
        fields[i] = (int64_t)abi_flags_to_guest(&abi->terminal_flags[i], fields[i]);
    ARRAY_EACH (speed, abi->terminal_speeds)
        if (speed->host == (mode.c_cflag & CBAUD))
            fields[TERM_CFLAG] = (fields[TERM_CFLAG] & ~SLOW_SPEEDS) | (int64_t)speed->guest;

    uint8_t bytes[LAYOUT_BYTES_MAX];
    call_encode_struct(call, bytes, layout, fields);
    ARRAY_EACH (character, abi->terminal_characters)
        bytes[layout->fields[TERM_CC].offset + character->guest] = mode.c_cc[character->host];
    return call_put_bytes(call, call->args[2], bytes, layout->size);
}

static int set_attributes(struct call *call, unsigned long request, int host)
{
    struct termios mode;
    TRY(host_result(ioctl(host, TCGETS, &mode)));
    const struct abi *abi = call->abi;
    const struct layout *layout = &abi->layouts[LAYOUT_TERMIOS];
    int64_t fields[FIELDS_MAX] = {0};
    TRY(call_get_struct(call, call->args[2], layout, fields));
    tcflag_t *flags[] = {&mode.c_iflag, &mode.c_oflag, &mode.c_cflag, &mode.c_lflag};
    for (size_t i = 0; i < TERMINAL_FLAG_WORDS; i++)
        *flags[i] = (tcflag_t)abi_flags_to_host(&abi->terminal_flags[i], fields[i]);
    ARRAY_EACH (speed, abi->terminal_speeds)
        if (speed->guest == (fields[TERM_CFLAG] & LISTED_SPEEDS))
            mode.c_cflag = (mode.c_cflag & ~CBAUD) | (tcflag_t)speed->host;
    mode.c_line = (cc_t)fields[TERM_LINE];

    guest_addr characters = call->args[2] + layout->fields[TERM_CC].offset;
    ARRAY_EACH (character, abi->terminal_characters)
        TRY(call_get_bytes(call, characters + character->guest, &mode.c_cc[character->host], 1));
    return (int)host_result(ioctl(host, request, &mode));
}

static int get_window(struct call *call, unsigned long request, int host)
{
    struct winsize size;
    TRY(host_result(ioctl(host, request, &size)));
    const int64_t fields[FIELDS_MAX] = {size.ws_row, size.ws_col, size.ws_xpixel, size.ws_ypixel};
    return call_put_struct(call, call->args[2], &window_layout, fields);
}

static int set_window(struct call *call, unsigned long request, int host)
{
    int64_t fields[FIELDS_MAX] = {0};
    TRY(call_get_struct(call, call->args[2], &window_layout, fields));
    struct winsize size = {fields[0], fields[1], fields[2], fields[3]};
    return (int)host_result(ioctl(host, request, &size));
}

/* Which group has the terminal is only noted: the host knows nothing of the guests' groups. */
static int control_jobs(struct call *call, unsigned long request, int host)
{
    struct termios mode;
    TRY(host_result(ioctl(host, TCGETS, &mode)));
    int *foreground = &call->process->system->commons.foreground;
    if (request == TIOCGSID)
        return call_put_number(call, call->args[2], sizeof(int), call->process->session);
    if (request == TIOCGPGRP)
        return call_put_number(call, call->args[2], sizeof(int),
                               *foreground ? *foreground : GUEST_PID);
    uint64_t group = call->process->group;
    if (request == TIOCSPGRP)
        TRY(call_get_number(call, call->args[2], sizeof(int), &group));
    if (request != TIOCNOTTY)
        *foreground = (int)group;
    return 0;
}

static int open_peer(struct call *call, unsigned long request, int host)
{
    int flags = (int)abi_flags_to_host(&call->abi->open_flags, call->args[2]);
    int peer = ioctl(host, request, (flags & O_ACCMODE) | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    TRY(host_result(peer));
    struct file *file = file_create(peer);
    file->flags &= flags | ~O_NONBLOCK;
    return files_add(call->process, file, 0, flags & O_CLOEXEC);
}

static int get_int(struct call *call, unsigned long request, int host)
{
    int value = 0;
    TRY(host_result(ioctl(host, request, &value)));
    return call_put_number(call, call->args[2], sizeof value, value);
}

static int set_int(struct call *call, unsigned long request, int host)
{
    uint64_t value = 0;
    TRY(call_get_number(call, call->args[2], sizeof(int), &value));
    return (int)host_result(ioctl(host, request, &(int){(int)value}));
}

static int pass_value(struct call *call, unsigned long request, int host)
{
    return (int)host_result(ioctl(host, request, call->args[2]));
}

static const struct {
    unsigned long request;
    int (*serve)(struct call *call, unsigned long request, int host);
} requests[] = {
    {TCGETS, get_attributes},  {TCSETS, set_attributes},  {TCSETSW, set_attributes},
    {TCSETSF, set_attributes}, {TIOCGWINSZ, get_window},  {TIOCSWINSZ, set_window},
    {TIOCGPGRP, control_jobs}, {TIOCSPGRP, control_jobs}, {TIOCGSID, control_jobs},
    {TIOCSCTTY, control_jobs}, {TIOCNOTTY, control_jobs}, {TIOCGPTPEER, open_peer},
    {TIOCOUTQ, get_int},       {TIOCGPTN, get_int},       {TIOCSPTLCK, set_int},
    {TCSBRK, pass_value},      {TCXONC, pass_value},      {TCFLSH, pass_value},
};

static int set_blocking(struct call *call, struct file *file)
{
    uint64_t is_on = 0;
    TRY(call_get_number(call, call->args[2], sizeof(int), &is_on));
    if (file->kind != &stream_kind)
        file->flags = is_on ? file->flags | O_NONBLOCK : file->flags & ~O_NONBLOCK;
    return 0;
}

/* file, request, argument */
int64_t sys_ioctl(struct call *call)
{
    struct file *file = call->files[0];
    uint32_t guest_request = call->args[1];
    unsigned long request = abi_to_host(&call->abi->ioctls, guest_request, 0);
    if (request == FIOCLEX || request == FIONCLEX) {
        call->process->files.table.items[call->args[0]].close_on_exec = request == FIOCLEX;
        return 0;
    }
    if (request == FIONBIO)
        return set_blocking(call, file);
    if (request == FIONREAD && file->kind->count_unread) {
        int64_t count = file->kind->count_unread(file);
        TRY(count);
        return call_put_number(call, call->args[2], sizeof(int), count);
    }
    if (file->kind != &host_kind)
        return -ENOTTY;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (requests[i].request == request)
            return requests[i].serve(call, request, file->host);
    /* To anything but a device, Linux itself would most likely give this answer. */
    if (S_ISCHR(file->opened.st_mode))
        process_warn(call->process, "ioctl request 0x%x is not supported; it returns ENOTTY",
                     guest_request);
    return -ENOTTY;
}
