/* sigset_t, siginfo_t and stack_t, as a guest has them. */
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "sim/linux/call.h"

enum { INT_BYTES = 4, SET_BYTES_MAX = SIGNALS_MAX / CHAR_BIT };
/* In a siginfo, a union follows three ints, as soon as a word may. Most of its members start with
 * two more. */
enum { INFO_HEAD_BYTES = 3 * INT_BYTES, INFO_THIRD = 2 * INT_BYTES };

#define STACK_DISARMS (1U << 31) /* SS_AUTODISARM */

/* A set is an array of words, with signal 1 in the first. */

static unsigned set_bytes(const struct abi *abi)
{
    return abi->signal_count / CHAR_BIT;
}

signal_set signals_decode_set(const struct process *process, const uint8_t *bytes)
{
    const struct isa *isa = process->isa;
    signal_set set = 0;
    for (unsigned at = 0; at < set_bytes(process->abi); at += isa->word_bytes)
        set |= (signal_set)bytes_load(bytes + at, isa->word_bytes, isa->big_endian)
               << at * CHAR_BIT;
    return set & ~signals_unblockable(process->abi);
}

void signals_encode_set(const struct process *process, uint8_t *bytes, signal_set set)
{
    const struct isa *isa = process->isa;
    for (unsigned at = 0; at < set_bytes(process->abi); at += isa->word_bytes)
        bytes_store(bytes + at, isa->word_bytes, isa->big_endian, (uint64_t)(set >> at * CHAR_BIT));
}

int signals_get_set(const struct call *call, guest_addr address, uint64_t size, signal_set *set)
{
    uint8_t bytes[SET_BYTES_MAX];
    if (size != set_bytes(call->abi))
        return -EINVAL;
    TRY(call_get_bytes(call, address, bytes, size));
    *set = signals_decode_set(call->process, bytes);
    return 0;
}

int signals_put_set(const struct call *call, guest_addr address, signal_set set)
{
    uint8_t bytes[SET_BYTES_MAX];
    signals_encode_set(call->process, bytes, set);
    return call_put_bytes(call, address, bytes, set_bytes(call->abi));
}

/* Information. */

static unsigned after_ints(const struct isa *isa, unsigned bytes)
{
    return ROUND_UP(bytes, isa->word_bytes);
}

void signals_encode_info(const struct process *process, uint8_t bytes[SIGNAL_INFO_BYTES],
                         const struct signal_info *info)
{
    const struct isa *isa = process->isa;
    bool big = isa->big_endian, is_timer = info->kind == INFO_TIMER;
    uint8_t *rest = bytes + after_ints(isa, INFO_HEAD_BYTES);
    memset(bytes, 0, SIGNAL_INFO_BYTES);
    bytes_store(bytes, INT_BYTES, big, info->number);
    bytes_store(bytes + process->abi->signal_abi->info_code, INT_BYTES, big, info->code);
    if (info->kind == INFO_FAULT) {
        bytes_store(rest, isa->word_bytes, big, info->address);
        bytes_store(rest + isa->word_bytes, INT_BYTES, big, info->status);
        return;
    }
    bytes_store(rest, INT_BYTES, big, is_timer ? info->timer : info->sender);
    bytes_store(rest + INT_BYTES, INT_BYTES, big, is_timer ? info->overrun : info->user);
    uint8_t *value = rest + INFO_THIRD;
    if (info->kind == INFO_CHILD) {
        bytes_store(value, INT_BYTES, big, info->status);
        value += isa->word_bytes;
    }
    bytes_store(value, isa->word_bytes, big, info->value);
}

int signals_put_info(const struct call *call, guest_addr address, const struct signal_info *info)
{
    uint8_t bytes[SIGNAL_INFO_BYTES];
    signals_encode_info(call->process, bytes, info);
    return call_put_bytes(call, address, bytes, sizeof bytes);
}

int signals_get_info(const struct call *call, guest_addr address, struct signal_info *info)
{
    const struct isa *isa = call->process->isa;
    bool big = isa->big_endian;
    uint8_t bytes[SIGNAL_INFO_BYTES];
    TRY(call_get_bytes(call, address, bytes, sizeof bytes));
    const uint8_t *rest = bytes + after_ints(isa, INFO_HEAD_BYTES);
    *info = (struct signal_info){
        .code = (int)bytes_load(bytes + call->abi->signal_abi->info_code, INT_BYTES, big),
        .sender = (int)bytes_load(rest, INT_BYTES, big),
        .user = (int)bytes_load(rest + INT_BYTES, INT_BYTES, big),
        .value = bytes_load(rest + INFO_THIRD, isa->word_bytes, big),
    };
    return 0;
}

/* The alternate stack. */

bool signals_is_on_stack(const struct task *task, guest_addr sp)
{
    const struct signal_stack *stack = &task->signals.stack;
    return !stack->disarms && sp > stack->base && sp - stack->base <= stack->size;
}

void signals_describe_stack(const struct task *task, guest_addr sp, int64_t *fields)
{
    const struct signal_stack *stack = &task->signals.stack;
    fields[STACK_SP] = (int64_t)stack->base;
    fields[STACK_SIZE] = (int64_t)stack->size;
    fields[STACK_FLAGS] = !stack->size                    ? SS_DISABLE
                          : stack->disarms                ? STACK_DISARMS
                          : signals_is_on_stack(task, sp) ? SS_ONSTACK
                                                          : 0;
}

int signals_change_stack(struct task *task, guest_addr sp, const int64_t *fields)
{
    uint32_t mode = fields[STACK_FLAGS] & ~STACK_DISARMS;
    if (signals_is_on_stack(task, sp))
        return -EPERM;
    if (mode == SS_DISABLE) {
        task->signals.stack = (struct signal_stack){0};
        return 0;
    }
    if (mode && mode != SS_ONSTACK)
        return -EINVAL;
    if ((uint64_t)fields[STACK_SIZE] < task->process->abi->signal_abi->least_stack)
        return -ENOMEM;
    task->signals.stack = (struct signal_stack){fields[STACK_SP], fields[STACK_SIZE],
                                                fields[STACK_FLAGS] & STACK_DISARMS};
    return 0;
}
