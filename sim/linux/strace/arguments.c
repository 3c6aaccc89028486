/* How each letter of a call's row is shown. */
#include <ctype.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#include "sim/linux/strace/private.h"

enum { BYTES_SHOWN = 32, SOCKET_TYPE_BITS = 0xf };

static void write_name(FILE *out, const struct constant *constant)
{
    fprintf(out, "%.*s", (int)strcspn(constant->name, " "), constant->name);
}

static void write_choice(FILE *out, const struct constants *set, int64_t value)
{
    ARRAY_EACH (constant, *set) {
        if (constant->guest == (uint32_t)value) {
            write_name(out, constant);
            return;
        }
    }
    fprintf(out, "%" PRId64, value);
}

void strace_write_flags(FILE *out, const struct constants *set, uint32_t value, bool follows)
{
    uint32_t left = value;
    ARRAY_EACH (constant, *set) {
        if (!(constant->guest & left) || constant->guest & ~value)
            continue;
        fputs(follows ? "|" : "", out);
        write_name(out, constant);
        left &= ~constant->guest;
        follows = true;
    }
    if (left || !follows)
        fprintf(out, "%s%#x", follows ? "|" : "", left);
}

void strace_write_signal(FILE *out, const struct abi *abi, int64_t number)
{
    write_choice(out, &abi->signals, number);
}

void strace_write_quoted(FILE *out, const char *bytes, size_t size, bool is_cut)
{
    static const char special[] = "\n\t\r\"\\", escaped[] = "ntr\"\\";
    fputc('"', out);
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        const char *found = byte ? strchr(special, byte) : NULL;
        if (found)
            fprintf(out, "\\%c", escaped[found - special]);
        else if (byte >= ' ' && byte <= '~')
            fputc(byte, out);
        else
            fprintf(out, i + 1 < size && isdigit((uint8_t)bytes[i + 1]) ? "\\%03o" : "\\%o", byte);
    }
    fputs(is_cut ? "\"..." : "\"", out);
}

static bool show_string(struct argument argument)
{
    char text[PATH_MAX];
    int result = call_get_string(argument.call, argument.value, text, sizeof text);
    if (result != -EFAULT)
        strace_write_quoted(argument.out, text, strnlen(text, sizeof text), result < 0);
    return result != -EFAULT;
}

static bool show_bytes(struct argument argument)
{
    char bytes[BYTES_SHOWN];
    size_t size = MIN((uint64_t)argument.next, sizeof bytes);
    if (call_get_bytes(argument.call, argument.value, bytes, size) < 0)
        return false;
    strace_write_quoted(argument.out, bytes, size, size < (uint64_t)argument.next);
    return true;
}

static bool show_returned_bytes(struct argument argument)
{
    argument.next = MIN(argument.next, argument.result);
    return show_bytes(argument);
}

/* An array of pointers to strings, or of iovecs. */
static bool show_list(struct argument argument, bool is_vector)
{
    unsigned word = argument.call->process->isa->word_bytes;
    for (int64_t i = 0;; i++) {
        guest_addr at = argument.value + (uint64_t)i * word * (is_vector ? 2 : 1);
        uint64_t pointer = 0, size = 0;
        if (call_get_number(argument.call, at, word, &pointer) < 0 && !i)
            return false;
        if (is_vector)
            call_get_number(argument.call, at + word, word, &size);
        fputs(i ? "" : "[", argument.out);
        if (is_vector ? i >= argument.next : !pointer)
            break;
        fputs(i ? ", " : "", argument.out);
        struct argument item = {argument.out, argument.call, (int64_t)pointer, (int64_t)size, 0};
        if (i == ITEMS_SHOWN || !(is_vector ? show_bytes : show_string)(item)) {
            fputs("...", argument.out);
            break;
        }
    }
    fputc(']', argument.out);
    return true;
}

static bool show_strings(struct argument argument)
{
    return show_list(argument, false);
}

bool strace_show_vector(struct argument argument)
{
    return show_list(argument, true);
}

static bool show_open_flags(struct argument argument)
{
    bool only_reads = !(argument.value & O_ACCMODE);
    fputs(only_reads ? "O_RDONLY" : "", argument.out);
    strace_write_flags(argument.out, &argument.call->abi->open_flags, argument.value, only_reads);
    return true;
}

static bool show_socket_type(struct argument argument)
{
    const struct constants *types = &argument.call->abi->socket_types;
    write_choice(argument.out, types, argument.value & SOCKET_TYPE_BITS);
    strace_write_flags(argument.out, types, argument.value & ~SOCKET_TYPE_BITS, true);
    return true;
}

static bool show_futex_operation(struct argument argument)
{
    write_choice(argument.out,
                 NAMES(SAME(FUTEX_WAIT), SAME(FUTEX_WAKE), SAME(FUTEX_REQUEUE),
                       SAME(FUTEX_CMP_REQUEUE), SAME(FUTEX_WAKE_OP), SAME(FUTEX_LOCK_PI),
                       SAME(FUTEX_UNLOCK_PI), SAME(FUTEX_WAIT_BITSET), SAME(FUTEX_WAKE_BITSET)),
                 argument.value & FUTEX_CMD_MASK);
    strace_write_flags(argument.out, NAMES(SAME(FUTEX_PRIVATE_FLAG), SAME(FUTEX_CLOCK_REALTIME)),
                       argument.value & ~FUTEX_CMD_MASK, true);
    return true;
}

static bool show_clone_flags(struct argument argument)
{
    int64_t signal = argument.value & CSIGNAL;
    if (signal)
        strace_write_signal(argument.out, argument.call->abi, signal);
    strace_write_flags(argument.out,
                       NAMES(SAME(CLONE_VM), SAME(CLONE_FS), SAME(CLONE_FILES), SAME(CLONE_SIGHAND),
                             SAME(CLONE_VFORK), SAME(CLONE_THREAD), SAME(CLONE_SYSVSEM),
                             SAME(CLONE_SETTLS), SAME(CLONE_PARENT_SETTID),
                             SAME(CLONE_CHILD_CLEARTID), SAME(CLONE_CHILD_SETTID)),
                       argument.value & ~CSIGNAL, signal);
    return true;
}

#define OF_ABI(member) .abi_offset = offsetof(struct abi, member)

/* A letter has one of: a format, a function, or names, which may be the ABI's. */
static const struct style {
    const char *format;
    argument_shower *show;
    const struct constants *names;
    size_t abi_offset;
    bool is_flags;
} styles[SCHAR_MAX] = {
    ['f'] = {.format = "%" PRId64},
    ['h'] = {.format = "%" PRId64},
    ['i'] = {.format = "%" PRId64},
    ['l'] = {.format = "%" PRId64},
    ['q'] = {.format = "%" PRId64},
    ['z'] = {.format = "%" PRIu64},
    ['m'] = {.format = "%#" PRIo64},
    ['s'] = {.show = show_string},
    ['b'] = {.show = show_bytes},
    ['B'] = {.show = show_returned_bytes},
    ['v'] = {.show = show_strings},
    ['V'] = {.show = strace_show_vector},
    ['t'] = {.show = strace_show_time},
    ['T'] = {.show = strace_show_time},
    ['S'] = {.show = strace_show_status},
    ['Q'] = {.show = strace_show_extended_status},
    ['P'] = {.show = strace_show_pair},
    ['a'] = {.show = strace_show_address},
    ['H'] = {.show = strace_show_returned_address},
    ['j'] = {.show = strace_show_struct},
    ['J'] = {.show = strace_show_struct},
    ['x'] = {.show = strace_show_signals},
    ['Z'] = {.show = strace_show_signals},
    ['W'] = {.show = strace_show_child_status},
    ['n'] = {.show = strace_show_poll_requests},
    ['d'] = {.show = strace_show_descriptor_set},
    ['y'] = {.show = strace_show_event},
    ['Y'] = {.show = strace_show_returned_events},
    ['o'] = {.show = show_open_flags},
    ['K'] = {.show = show_socket_type},
    ['U'] = {.show = show_futex_operation},
    ['L'] = {.show = show_clone_flags},
    ['g'] = {OF_ABI(signals)},
    ['G'] = {OF_ABI(mask_commands)},
    ['F'] = {OF_ABI(fcntl_commands)},
    ['I'] = {OF_ABI(ioctls)},
    ['r'] = {OF_ABI(resources)},
    ['M'] = {OF_ABI(map_flags), .is_flags = true},
    ['O'] = {OF_ABI(open_flags), .is_flags = true},
    ['D'] = {.names = NAMES({(uint32_t)AT_FDCWD, 0, "AT_FDCWD"})},
    ['w'] = {.names = NAMES(SAME(SEEK_SET), SAME(SEEK_CUR), SAME(SEEK_END))},
    ['k'] = {.names = NAMES(SAME(AF_UNIX), SAME(AF_INET), SAME(AF_INET6), SAME(AF_NETLINK))},
    ['e'] = {.names = NAMES(SAME(EPOLL_CTL_ADD), SAME(EPOLL_CTL_DEL), SAME(EPOLL_CTL_MOD))},
    ['c'] = {.names = NAMES(SAME(CLOCK_REALTIME), SAME(CLOCK_MONOTONIC), SAME(CLOCK_BOOTTIME),
                            SAME(CLOCK_PROCESS_CPUTIME_ID), SAME(CLOCK_THREAD_CPUTIME_ID))},
    ['p'] = {.names = NAMES(SAME(PROT_READ), SAME(PROT_WRITE), SAME(PROT_EXEC)), .is_flags = true},
    ['A'] = {.names = NAMES(SAME(AT_SYMLINK_NOFOLLOW), SAME(AT_REMOVEDIR), SAME(AT_SYMLINK_FOLLOW),
                            SAME(AT_NO_AUTOMOUNT), SAME(AT_EMPTY_PATH)),
             .is_flags = true},
};

void strace_write_argument(FILE *out, const struct call *call, unsigned index, int64_t result)
{
    char letter = call->row->arguments[index];
    const struct style *style = &styles[(uint8_t)letter];
    bool is_unfilled = result < 0 && strchr(RETURNED_LETTERS, letter);
    int64_t value = call->args[index];
    int64_t next = index + 1 < CALL_ARGUMENTS_MAX ? call->args[index + 1] : 0;
    const struct constants *names =
        style->abi_offset ? (const void *)((const char *)call->abi + style->abi_offset)
                          : style->names;
    if (style->format)
        fprintf(out, style->format, value);
    else if (names)
        style->is_flags ? strace_write_flags(out, names, value, false)
                        : write_choice(out, names, value);
    else if (!style->show || is_unfilled ||
             !style->show((struct argument){out, call, value, next, result}))
        fprintf(out, value || !style->show ? "%#" PRIx64 : "NULL", value);
}
