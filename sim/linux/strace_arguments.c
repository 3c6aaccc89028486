/* How each letter of a call's row is shown. */
#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>

#include "sim/linux/net/socket.h"
#include "sim/linux/strace.h"

enum { BYTES_SHOWN = 32, ITEMS_SHOWN = 16, SOCKET_TYPE_BITS = 0xf };

struct argument {
    FILE *out;
    const struct call *call;
    int64_t value, next; /* this argument, and the one after it */
    int64_t result;
};

/* Constants that are the same on every ABI. */
#define SAME(name)            \
    {                         \
        (name), (name), #name \
    }
#define NAMES(...)                                                                              \
    &(const struct constants)                                                                   \
    {                                                                                           \
        (const struct constant[]){__VA_ARGS__}, COUNT_OF(((struct constant[]){__VA_ARGS__})), 0 \
    }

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

/* If `follows`, a name has been written before them. */
static void write_flags(FILE *out, const struct constants *set, uint32_t value, bool follows)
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

static void write_quoted(FILE *out, const char *bytes, size_t size, bool is_cut)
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

/* These return false, having written nothing, if the argument is to be shown as a pointer. */

static bool show_string(struct argument argument)
{
    char text[PATH_MAX];
    int result = call_get_string(argument.call, argument.value, text, sizeof text);
    if (result != -EFAULT)
        write_quoted(argument.out, text, strnlen(text, sizeof text), result < 0);
    return result != -EFAULT;
}

static bool show_bytes(struct argument argument)
{
    char bytes[BYTES_SHOWN];
    size_t size = MIN((uint64_t)argument.next, sizeof bytes);
    if (call_get_bytes(argument.call, argument.value, bytes, size) < 0)
        return false;
    write_quoted(argument.out, bytes, size, size < (uint64_t)argument.next);
    return true;
}

static bool show_returned_bytes(struct argument argument)
{
    argument.next = MIN(argument.next, argument.result);
    return argument.result >= 0 && show_bytes(argument);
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

static bool show_vector(struct argument argument)
{
    return show_list(argument, true);
}

static bool show_time(struct argument argument)
{
    const struct call *call = argument.call;
    int64_t time[FIELDS_MAX] = {0};
    if (call_get_struct(call, argument.value, call_layout(call), time) < 0)
        return false;
    fprintf(argument.out, "{tv_sec=%" PRId64 ", tv_%csec=%" PRId64 "}", time[TIME_SEC],
            call->row->layout == LAYOUT_TIMEVAL ? 'u' : 'n', time[TIME_FRACTION]);
    return true;
}

static bool show_returned_time(struct argument argument)
{
    return argument.result >= 0 && show_time(argument);
}

static bool show_status(struct argument argument)
{
    int64_t status[FIELDS_MAX] = {0};
    if (argument.result < 0 ||
        call_get_struct(argument.call, argument.value, call_layout(argument.call), status) < 0)
        return false;
    fprintf(argument.out, "{st_mode=%#o, st_size=%" PRId64 ", ...}", (unsigned)status[STAT_MODE],
            status[STAT_SIZE]);
    return true;
}

static bool show_pair(struct argument argument)
{
    uint64_t first = 0, second = 0;
    if (argument.result < 0 ||
        call_get_number(argument.call, argument.value, sizeof(int), &first) < 0 ||
        call_get_number(argument.call, argument.value + sizeof(int), sizeof(int), &second) < 0)
        return false;
    fprintf(argument.out, "[%d, %d]", (int)first, (int)second);
    return true;
}

static bool show_address(struct argument argument)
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
        write_quoted(argument.out, path, path[0] ? strnlen(path, size) : size, false);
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

static bool show_open_flags(struct argument argument)
{
    bool only_reads = !(argument.value & O_ACCMODE);
    fputs(only_reads ? "O_RDONLY" : "", argument.out);
    write_flags(argument.out, &argument.call->abi->open_flags, argument.value, only_reads);
    return true;
}

static bool show_socket_type(struct argument argument)
{
    const struct constants *types = &argument.call->abi->socket_types;
    write_choice(argument.out, types, argument.value & SOCKET_TYPE_BITS);
    write_flags(argument.out, types, argument.value & ~SOCKET_TYPE_BITS, true);
    return true;
}

static bool show_futex_operation(struct argument argument)
{
    write_choice(argument.out,
                 NAMES(SAME(FUTEX_WAIT), SAME(FUTEX_WAKE), SAME(FUTEX_REQUEUE),
                       SAME(FUTEX_CMP_REQUEUE), SAME(FUTEX_WAKE_OP), SAME(FUTEX_LOCK_PI),
                       SAME(FUTEX_UNLOCK_PI), SAME(FUTEX_WAIT_BITSET), SAME(FUTEX_WAKE_BITSET)),
                 argument.value & FUTEX_CMD_MASK);
    write_flags(argument.out, NAMES(SAME(FUTEX_PRIVATE_FLAG), SAME(FUTEX_CLOCK_REALTIME)),
                argument.value & ~FUTEX_CMD_MASK, true);
    return true;
}

static bool show_clone_flags(struct argument argument)
{
    int64_t signal = argument.value & CSIGNAL;
    if (signal)
        strace_write_signal(argument.out, argument.call->abi, signal);
    write_flags(argument.out,
                NAMES(SAME(CLONE_VM), SAME(CLONE_FS), SAME(CLONE_FILES), SAME(CLONE_SIGHAND),
                      SAME(CLONE_VFORK), SAME(CLONE_THREAD), SAME(CLONE_SYSVSEM),
                      SAME(CLONE_SETTLS), SAME(CLONE_PARENT_SETTID), SAME(CLONE_CHILD_CLEARTID),
                      SAME(CLONE_CHILD_SETTID)),
                argument.value & ~CSIGNAL, signal);
    return true;
}

#define OF_ABI(member) .abi_offset = offsetof(struct abi, member)

/* A letter has one of: a format, a function, or names, which may be the ABI's. */
static const struct style {
    const char *format;
    bool (*show)(struct argument argument);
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
    ['V'] = {.show = show_vector},
    ['t'] = {.show = show_time},
    ['T'] = {.show = show_returned_time},
    ['S'] = {.show = show_status},
    ['P'] = {.show = show_pair},
    ['a'] = {.show = show_address},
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
    const struct style *style = &styles[(uint8_t)call->row->arguments[index]];
    int64_t value = call->args[index];
    int64_t next = index + 1 < CALL_ARGUMENTS_MAX ? call->args[index + 1] : 0;
    const struct constants *names =
        style->abi_offset ? (const void *)((const char *)call->abi + style->abi_offset)
                          : style->names;
    if (style->format)
        fprintf(out, style->format, value);
    else if (names)
        style->is_flags ? write_flags(out, names, value, false) : write_choice(out, names, value);
    else if (!style->show || !style->show((struct argument){out, call, value, next, result}))
        fprintf(out, value || !style->show ? "%#" PRIx64 : "NULL", value);
}
