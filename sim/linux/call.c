/* From the guest's registers to a handler's arguments, and from its result back. No other file
 * touches a register that belongs to the calling convention. */
#include "sim/linux/call.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "sim/linux/idle.h"
#include "sim/linux/mistakes.h"
#include "sim/linux/strace.h"

static int64_t sign_extend(uint64_t value, unsigned size)
{
    unsigned unused = CHAR_BIT * (sizeof value - size);
    return (int64_t)(value << unused) >> unused;
}

/* The words that the guest passes, in order. */
struct words {
    const struct call *call;
    unsigned next;
    unsigned skipped; /* 1 for an indirect call, whose first word is the call's number */
    bool failed;
};

static uint64_t take_word(struct words *words)
{
    const struct process *process = words->call->process;
    const struct abi *abi = process->abi;
    const struct isa *isa = process->isa;
    const uint64_t *regs = machine_cpu(process->machine)->regs;
    unsigned index = words->skipped + words->next++;
    if (index < abi->argument_register_count)
        return regs[abi->argument_registers[index]] & isa->address_mask;

    uint64_t word = 0;
    guest_addr address = (regs[isa->sp] & isa->address_mask) + abi->stack_arguments +
                         (uint64_t)(index - abi->argument_register_count) * isa->word_bytes;
    words->failed |= call_get_number(words->call, address, isa->word_bytes, &word) < 0;
    return word;
}

static uint64_t take_pair(struct words *words, bool high_first)
{
    uint64_t first = take_word(words), second = take_word(words);
    return high_first ? first << 32 | second : second << 32 | first;
}

static int64_t take_argument(struct words *words, char letter)
{
    const struct isa *isa = words->call->process->isa;
    bool is_narrow = isa->word_bytes < sizeof(uint64_t);
    if (strchr(INT_LETTERS, letter))
        return (int32_t)take_word(words);
    switch (letter) {
    case 'X':
    case '0':
        return 0;
    case 'C':
        return AT_FDCWD;
    case 'E':
        return AT_EMPTY_PATH;
    case 'N':
        return AT_SYMLINK_NOFOLLOW;
    case 'R':
        return AT_REMOVEDIR;
    case 'l':
        return sign_extend(take_word(words), isa->word_bytes);
    case 'h':
        return (int64_t)(is_narrow ? take_pair(words, false) : take_word(words));
    case 'q':
        words->next += is_narrow && words->next % 2;
        return (int64_t)(is_narrow ? take_pair(words, isa->big_endian) : take_word(words));
    default:
        return (int64_t)take_word(words);
    }
}

static int take_arguments(struct call *call)
{
    struct process *process = call->process;
    uint64_t number = machine_cpu(process->machine)->regs[call->abi->number_register];
    struct words words = {.call = call, .skipped = number == call->abi->indirect_syscall};
    const char *letters = call->row->arguments;
    int result = 0;
    for (size_t i = 0; letters[i]; i++) {
        call->args[i] = take_argument(&words, letters[i]);
        if (letters[i] != 'f')
            continue;
        const struct wait *wait = &call->task->wait;
        bool is_kept =
            wait->file && wait->descriptor == call->args[i] && wait->pc == task_cpu(call->task)->pc;
        call->files[i] = is_kept ? wait->file : files_get(&process->files, call->args[i]);
        result = call->files[i] ? result : -EBADF;
    }
    return words.failed && !result ? -EFAULT : result;
}

static int64_t run_handler(struct call *call)
{
    TRY(take_arguments(call));
    for (;;) {
        wait_begin_try(call);
        int64_t result = call->row->handler(call);
        while (call->location_count)
            location_close(&call->locations[--call->location_count]);
        if (result == -EFAULT)
            mistakes_check_pointers(call);
        if (call->result_is_unsigned || (result != -EINTR && result != -EWAITING))
            return result;
        if (result == -EWAITING && !idle_host_answers_soon(call->task)) {
            call->stop->reason = STOP_WAITING;
            return result;
        }
        if (result == -EINTR && machine_is_interrupted(call->process->machine)) {
            call->task->wait.tries++;
            call->stop->reason = STOP_INTERRUPTED;
            return result;
        }
    }
}

static void keep_file_if_waiting(const struct call *call, bool waits)
{
    struct wait *wait = &call->task->wait;
    struct file *kept = wait->file;
    wait->descriptor = (int)call->args[0];
    wait->file = waits && wait->tries && call->files[0] ? file_share(call->files[0]) : NULL;
    file_release(kept);
}

static void give_result(const struct call *call, int64_t result)
{
    const struct abi *abi = call->abi;
    bool failed = result < 0 && !call->result_is_unsigned;
    task_set_register(call->task, abi->failure_register, failed);
    if (failed && result == -ESIGNALLED)
        result = -EINTR;
    if (failed)
        result = abi_errno(abi, -result);
    else if (call->has_second_result)
        task_set_register(call->task, abi->second_result_register, call->second_result);
    task_set_register(call->task, abi->result_register, result);
}

void call_serve(struct process *process, struct stop *stop)
{
    const struct abi *abi = process->abi;
    uint64_t number = linux_syscall_number(process->isa, machine_cpu(process->machine));
    struct syscall row = abi_syscall(abi, number);
    struct call call = {.task = process->system->running,
                        .process = process,
                        .abi = abi,
                        .row = &row,
                        .stop = stop};
    struct held_lines held = {0};
    strace_begin_call(&call, &held);
    int64_t result = -ENOSYS;
    if (row.handler)
        result = run_handler(&call);
    else if (row.name)
        process_warn(process, "system call %s (%" PRIu64 ") is not supported; it returns ENOSYS",
                     row.name, number);
    else if (abi->explain_syscall && abi->explain_syscall(number, stop))
        stop->reason = STOP_REFUSED;
    else
        process_warn(process, "system call %" PRIu64 " is unknown; it returns ENOSYS", number);
    strace_call(&call, number, result);
    bool waits = stop->reason == STOP_WAITING || stop->reason == STOP_INTERRUPTED;
    keep_file_if_waiting(&call, waits);
    if (waits)
        return;
    wait_end(call.task, result);
    if (stop->reason == STOP_NONE && !task_is_ending(call.task))
        give_result(&call, result);
}

int call_get_bytes(const struct call *call, guest_addr address, void *data, uint64_t size)
{
    return memory_read(call->process->memory, address, data, size) ? 0 : -EFAULT;
}

int call_put_bytes(const struct call *call, guest_addr address, const void *data, uint64_t size)
{
    return memory_write(call->process->memory, address, data, size) ? 0 : -EFAULT;
}

int call_get_number(const struct call *call, guest_addr address, unsigned size, uint64_t *value)
{
    uint8_t bytes[sizeof *value];
    TRY(call_get_bytes(call, address, bytes, size));
    *value = bytes_load(bytes, size, call->process->isa->big_endian);
    return 0;
}

int call_put_number(const struct call *call, guest_addr address, unsigned size, uint64_t value)
{
    uint8_t bytes[sizeof value];
    bytes_store(bytes, size, call->process->isa->big_endian, value);
    return call_put_bytes(call, address, bytes, size);
}

int call_get_string(const struct call *call, guest_addr address, char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        TRY(call_get_bytes(call, address + i, &text[i], 1));
        if (!text[i])
            return 0;
    }
    return -ENAMETOOLONG;
}

int call_get_struct(const struct call *call, guest_addr address, const struct layout *layout,
                    int64_t *values)
{
    uint8_t bytes[LAYOUT_BYTES_MAX];
    TRY(call_get_bytes(call, address, bytes, layout->size));
    layout_decode(layout, call->process->isa, bytes, values);
    return 0;
}

void call_encode_struct(const struct call *call, uint8_t *bytes, const struct layout *layout,
                        const int64_t *values)
{
    layout_encode(layout, call->process->isa, values, bytes);
}

int call_put_struct(const struct call *call, guest_addr address, const struct layout *layout,
                    const int64_t *values)
{
    uint8_t bytes[LAYOUT_BYTES_MAX];
    call_encode_struct(call, bytes, layout, values);
    return call_put_bytes(call, address, bytes, layout->size);
}

int call_locate(struct call *call, unsigned first, int64_t flags, struct location **location)
{
    assert(call->location_count < COUNT_OF(call->locations));
    char path[PATH_MAX] = "";
    if (call->args[first + 1] || !(flags & AT_EMPTY_PATH))
        TRY(call_get_string(call, call->args[first + 1], path, sizeof path));
    *location = &call->locations[call->location_count];
    TRY(paths_find(call->process, call->args[first], path, flags, *location));
    call->location_count++;
    return 0;
}

struct task *call_find_task(const struct call *call, int64_t id)
{
    return id ? task_find(call->process->system, id) : call->task;
}

struct process *call_find_process(const struct call *call, int64_t id)
{
    const struct task *task = call_find_task(call, id);
    return task ? task->process : process_find(call->process->system, id);
}
