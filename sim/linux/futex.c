/* The futex call, and robust lists. Only one task runs at a time, so all of this is atomic. */
#include "sim/linux/futex.h"

#include <linux/futex.h>
#include <time.h>

#include "sim/linux/calls/calls.h"

enum { ADDRESS, OPERATION, VALUE, TIMEOUT, OTHER_ADDRESS, LAST_VALUE }; /* the arguments */
enum { WORD_BYTES = sizeof(uint32_t) };
enum { HEAD_FIRST, HEAD_OFFSET, HEAD_PENDING, HEAD_WORDS }; /* of a robust list */

static struct futex_key key_of(const struct process *process, guest_addr address)
{
    uint64_t offset = 0;
    const struct segment *segment = memory_segment_at(process->memory, address, &offset);
    return segment ? (struct futex_key){segment, offset}
                   : (struct futex_key){process->memory, address};
}

static bool get_number(const struct process *process, guest_addr address, unsigned size,
                       uint64_t *value)
{
    return memory_load(process->memory, address & process->isa->address_mask, size, value) == 0;
}

static int get_word(const struct process *process, guest_addr address, uint32_t *word)
{
    uint64_t value = 0;
    if (address % WORD_BYTES)
        return -EINVAL;
    if (!get_number(process, address, WORD_BYTES, &value))
        return -EFAULT;
    *word = (uint32_t)value;
    return 0;
}

static int put_word(const struct process *process, guest_addr address, uint32_t word)
{
    uint8_t bytes[WORD_BYTES];
    bytes_store(bytes, WORD_BYTES, process->isa->big_endian, word);
    return memory_write(process->memory, address, bytes, WORD_BYTES) ? 0 : -EFAULT;
}

/* The queue. */

static void join_queue(struct task *task, struct futex_key key, uint32_t bits)
{
    task->futex.is_queued = true;
    task->futex.key = key;
    task->futex.bits = bits;
    ARRAY_PUSH(task->process->system->futex_queue, task);
}

void futex_leave_queue(struct task *task)
{
    if (task->futex.is_queued)
        ARRAY_REMOVE(task->process->system->futex_queue, task);
    task->futex.is_queued = false;
}

static bool waits_for(const struct task *task, struct futex_key key)
{
    return task->futex.key.owner == key.owner && task->futex.key.offset == key.offset;
}

static struct task *first_waiter(const struct process *process, guest_addr address)
{
    struct futex_key key = key_of(process, address);
    ARRAY_EACH (task, process->system->futex_queue)
        if (waits_for(*task, key))
            return *task;
    return NULL;
}

static int wake(const struct process *process, guest_addr address, int64_t most, uint32_t bits)
{
    struct system *system = process->system;
    struct futex_key key = key_of(process, address);
    int count = 0;
    size_t kept = 0;
    ARRAY_EACH (task, system->futex_queue) {
        if (count < most && waits_for(*task, key) && (*task)->futex.bits & bits) {
            (*task)->futex.is_queued = false;
            wait_wake_task(*task);
            count++;
        } else {
            system->futex_queue.items[kept++] = *task;
        }
    }
    system->futex_queue.count = kept;
    return count;
}

/* Waiting and waking. */

/* By system_now, or minus an errno. */
static int64_t get_deadline(const struct call *call)
{
    int64_t command = call->args[OPERATION] & FUTEX_CMD_MASK;
    if (!call->args[TIMEOUT])
        return WAIT_FOREVER;
    int64_t time = time_get_duration(call, call->args[TIMEOUT]);
    TRY(time);
    if (command == FUTEX_WAIT)
        return wait_deadline(call, time);
    bool is_calendar = command == FUTEX_LOCK_PI || call->args[OPERATION] & FUTEX_CLOCK_REALTIME;
    return time_deadline(call->process, is_calendar ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
}

static int block_until(struct call *call, int64_t deadline, enum wait_rule rule)
{
    if (deadline <= system_now(call->process->system))
        return -ETIMEDOUT;
    wait_until(call, deadline);
    return wait_block(call, rule);
}

static int wait_for_wake(struct call *call, uint32_t bits)
{
    struct task *task = call->task;
    if (task->wait.tries && !task->futex.is_queued)
        return 0;
    int64_t deadline = get_deadline(call);
    TRY(deadline);
    if (!task->wait.tries) {
        uint32_t word = 0;
        TRY(get_word(call->process, call->args[ADDRESS], &word));
        if (word != (uint32_t)call->args[VALUE])
            return -EAGAIN;
        join_queue(task, key_of(call->process, call->args[ADDRESS]), bits);
    }
    return block_until(call, deadline, call->args[TIMEOUT] ? WAIT_INTERRUPTED : WAIT_RESTARTS);
}

/* Linux wakes one even if it is asked for none. */
static int wake_some(const struct call *call, guest_addr address, int64_t most, uint32_t bits)
{
    return address % WORD_BYTES ? -EINVAL : wake(call->process, address, MAX(most, 1), bits);
}

static int requeue(const struct call *call, bool compares)
{
    const struct process *process = call->process;
    int32_t most_moved = (int32_t)call->args[TIMEOUT];
    uint32_t word = 0;
    if (call->args[VALUE] < 0 || most_moved < 0 || call->args[OTHER_ADDRESS] % WORD_BYTES)
        return -EINVAL;
    TRY(get_word(process, call->args[ADDRESS], &word));
    if (compares && word != (uint32_t)call->args[LAST_VALUE])
        return -EAGAIN;
    int woken = wake(process, call->args[ADDRESS], call->args[VALUE], FUTEX_BITSET_MATCH_ANY);
    struct futex_key from = key_of(process, call->args[ADDRESS]);
    int moved = 0;
    ARRAY_EACH (task, process->system->futex_queue) {
        if (moved < most_moved && waits_for(*task, from)) {
            (*task)->futex.key = key_of(process, call->args[OTHER_ADDRESS]);
            moved++;
        }
    }
    return woken + moved;
}

/* The last value is what FUTEX_OP packs: a change and its operand, and a test and its operand. */
static int change_and_wake(const struct call *call)
{
    enum { CHANGE_SHIFT = 28, TEST_SHIFT = 24, CODE_MASK = 0xf, OPERAND_BITS = 12, BITS = 32 };
    uint32_t packed = call->args[LAST_VALUE], word = 0;
    unsigned change = packed >> CHANGE_SHIFT, test = packed >> TEST_SHIFT & CODE_MASK;
    uint32_t operand = (int32_t)(packed << (BITS - 2 * OPERAND_BITS)) >> (BITS - OPERAND_BITS);
    int32_t bound = (int32_t)(packed << (BITS - OPERAND_BITS)) >> (BITS - OPERAND_BITS);
    if (change & FUTEX_OP_OPARG_SHIFT)
        operand = 1U << operand % BITS;
    change &= ~FUTEX_OP_OPARG_SHIFT;

    TRY(get_word(call->process, call->args[OTHER_ADDRESS], &word));
    int32_t old = (int32_t)word;
    const uint32_t results[] = {[FUTEX_OP_SET] = operand,
                                [FUTEX_OP_ADD] = word + operand,
                                [FUTEX_OP_OR] = word | operand,
                                [FUTEX_OP_ANDN] = word & ~operand,
                                [FUTEX_OP_XOR] = word ^ operand};
    const bool outcomes[] = {[FUTEX_OP_CMP_EQ] = old == bound,  [FUTEX_OP_CMP_NE] = old != bound,
                             [FUTEX_OP_CMP_LT] = (old < bound), [FUTEX_OP_CMP_LE] = old <= bound,
                             [FUTEX_OP_CMP_GT] = (old > bound), [FUTEX_OP_CMP_GE] = old >= bound};
    if (change >= COUNT_OF(results) || test >= COUNT_OF(outcomes))
        return -ENOSYS;
    TRY(put_word(call->process, call->args[OTHER_ADDRESS], results[change]));
    int count = wake_some(call, call->args[ADDRESS], call->args[VALUE], FUTEX_BITSET_MATCH_ANY);
    TRY(count);
    if (outcomes[test])
        count += wake_some(call, call->args[OTHER_ADDRESS], (int32_t)call->args[TIMEOUT],
                           FUTEX_BITSET_MATCH_ANY);
    return count;
}

/* Locks that have an owner, for priority inheritance. All tasks have the same priority. */

/* A try that blocks may not write to memory itself. */
static void mark_waiters(struct task *task)
{
    uint32_t word = 0;
    if (get_word(task->process, task->futex.address, &word) == 0)
        put_word(task->process, task->futex.address, word | FUTEX_WAITERS);
}

static int lock(struct call *call, bool waits)
{
    struct task *task = call->task;
    guest_addr address = call->args[ADDRESS];
    uint32_t word = 0;
    TRY(get_word(call->process, address, &word));
    int owner = (int)(word & FUTEX_TID_MASK);
    if (owner == task->id)
        return task->wait.tries ? 0 : -EDEADLK;
    if (!owner) {
        futex_leave_queue(task);
        uint32_t waiters = first_waiter(call->process, address) ? FUTEX_WAITERS : 0;
        return put_word(call->process, address, task->id | waiters | (word & FUTEX_OWNER_DIED));
    }
    if (!task_find(call->process->system, owner))
        return -ESRCH;
    if (!waits)
        return -EAGAIN;
    int64_t deadline = get_deadline(call);
    TRY(deadline);
    if (!task->futex.is_queued)
        join_queue(task, key_of(call->process, address), FUTEX_BITSET_MATCH_ANY);
    task->futex.address = address;
    int result = block_until(call, deadline, WAIT_RESUMES);
    task->unfinished = result == -EWAITING ? mark_waiters : NULL;
    return result;
}

static int unlock(const struct call *call)
{
    guest_addr address = call->args[ADDRESS];
    uint32_t word = 0;
    TRY(get_word(call->process, address, &word));
    if ((int)(word & FUTEX_TID_MASK) != call->task->id)
        return -EPERM;
    const struct task *heir = first_waiter(call->process, address);
    TRY(put_word(call->process, address, heir ? heir->id | FUTEX_WAITERS : 0));
    wake(call->process, address, 1, FUTEX_BITSET_MATCH_ANY);
    return 0;
}

int64_t sys_futex(struct call *call)
{
    int64_t command = call->args[OPERATION] & FUTEX_CMD_MASK;
    bool has_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
    uint32_t bits = has_bits ? (uint32_t)call->args[LAST_VALUE] : FUTEX_BITSET_MATCH_ANY;
    if (!bits)
        return -EINVAL;
    switch (command) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return wait_for_wake(call, bits);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return wake_some(call, call->args[ADDRESS], call->args[VALUE], bits);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return requeue(call, command == FUTEX_CMP_REQUEUE);
    case FUTEX_WAKE_OP:
        return change_and_wake(call);
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
        return lock(call, command != FUTEX_TRYLOCK_PI);
    case FUTEX_UNLOCK_PI:
        return unlock(call);
    default:
        return -ENOSYS;
    }
}

/* When a task ends. */

/* The lowest bit of a link says that the lock is for priority inheritance. */
static guest_addr entry_of(uint64_t link)
{
    return link & ~(uint64_t)1;
}

static void release_lock(const struct task *task, guest_addr address)
{
    const struct process *process = task->process;
    uint32_t word = 0;
    address &= process->isa->address_mask;
    if (get_word(process, address, &word) < 0)
        return;
    if ((int)(word & FUTEX_TID_MASK) == task->id)
        put_word(process, address, (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED);
    else if (word) /* a lock that it has just freed may still have a waiter to wake */
        return;
    wake(process, address, 1, FUTEX_BITSET_MATCH_ANY);
}

static void release_robust_locks(const struct task *task)
{
    unsigned size = task->process->isa->word_bytes;
    guest_addr list = task->futex.robust_list;
    uint64_t head[HEAD_WORDS];
    for (uint64_t i = 0; i < HEAD_WORDS; i++)
        if (!get_number(task->process, list + i * size, size, &head[i]))
            return;
    guest_addr entry = entry_of(head[HEAD_FIRST]), pending = entry_of(head[HEAD_PENDING]);
    uint64_t next = 0;
    for (int count = 0; entry != list && count < ROBUST_LIST_LIMIT &&
                        get_number(task->process, entry, size, &next);
         count++, entry = entry_of(next))
        if (entry != pending)
            release_lock(task, entry + head[HEAD_OFFSET]);
    if (pending)
        release_lock(task, pending + head[HEAD_OFFSET]);
}

void futex_release_all(struct task *task)
{
    struct futex_state *futex = &task->futex;
    futex_leave_queue(task);
    if (futex->robust_list)
        release_robust_locks(task);
    if (futex->id_address && put_word(task->process, futex->id_address, 0) == 0)
        wake(task->process, futex->id_address, 1, FUTEX_BITSET_MATCH_ANY);
    futex->robust_list = futex->id_address = 0;
}

/* address */
int64_t sys_set_tid_address(struct call *call)
{
    call->task->futex.id_address = call->args[0];
    return call->task->id;
}

/* head, its size */
int64_t sys_set_robust_list(struct call *call)
{
    if (call->args[1] != (int64_t)HEAD_WORDS * call->process->isa->word_bytes)
        return -EINVAL;
    call->task->futex.robust_list = call->args[0];
    return 0;
}

/* task, where the head goes, where its size goes */
int64_t sys_get_robust_list(struct call *call)
{
    unsigned size = call->process->isa->word_bytes;
    const struct task *task = call_find_task(call, call->args[0]);
    if (!task)
        return -ESRCH;
    TRY(call_put_number(call, call->args[2], size, (uint64_t)HEAD_WORDS * size));
    return call_put_number(call, call->args[1], size, task->futex.robust_list);
}
