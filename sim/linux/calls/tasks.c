/* Making and ending tasks, and what they may ask of the scheduler. */
#include <linux/membarrier.h>
#include <sched.h>
#include <signal.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/mistakes.h"

enum { FLAGS, STACK, PARENT_ID_ADDRESS, THREAD_POINTER, CHILD_ID_ADDRESS }; /* clone's arguments */
enum { REAL_TIME_PRIORITY_MAX = 99, TURN_NANOSECONDS = 1 << 21 };

enum {
    NAMESPACE_FLAGS = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |
                      CLONE_NEWPID | CLONE_NEWNET,
    SHARING_FLAGS = CLONE_FS | CLONE_FILES | CLONE_SIGHAND,
};

static int check_clone(const struct call *call)
{
    uint64_t flags = call->args[FLAGS];
    if ((flags & CLONE_THREAD && !(flags & CLONE_SIGHAND)) ||
        (flags & CLONE_SIGHAND && !(flags & CLONE_VM)) || flags & CLONE_PIDFD ||
        (flags & CSIGNAL) > call->abi->signal_count)
        return -EINVAL;
    if (flags & NAMESPACE_FLAGS)
        return -EPERM;
    const struct system *system = call->process->system;
    /* Processes that nobody waits for count too. */
    if (MAX(system->tasks.count, system->processes.count) >=
        MIN(call->process->limits[RLIMIT_NPROC].rlim_cur, MACHINE_MAX_LIVE_THREADS))
        return -EAGAIN;
    if ((flags & SHARING_FLAGS) != (flags & CLONE_THREAD ? SHARING_FLAGS : 0))
        process_warn(call->process,
                     "clone ignores CLONE_FS, CLONE_FILES and CLONE_SIGHAND: threads share all of "
                     "those, and processes none");
    return 0;
}

static enum thread_start start_of(const struct call *call)
{
    if (!(call->args[FLAGS] & CLONE_VM))
        return THREAD_FORK;
    /* glibc's vfork on MIPS names the stack that it is on. */
    const struct isa *isa = call->process->isa;
    uint64_t stack = call->args[STACK], own = machine_cpu(call->process->machine)->regs[isa->sp];
    return stack && (stack ^ own) & isa->address_mask ? THREAD_SHARED : THREAD_VFORK;
}

static struct process *fork_process(struct call *call, const struct thread *thread)
{
    struct process *parent = call->process;
    uint64_t flags = call->args[FLAGS];
    struct process *child = process_fork(parent, machine_memory_of(parent->machine, thread));
    child->exit_signal = flags & CLONE_PARENT ? parent->exit_signal : (int)(flags & CSIGNAL);
    child->parent = flags & CLONE_PARENT ? parent->parent : parent;
    if (flags & CLONE_VFORK) {
        child->vfork_parent = call->task->id;
        call->task->state = TASK_VFORKING;
    }
    return child;
}

/* The child sees the call return 0, and a second result of 1 where its parent gets one. */
static void start_child(const struct call *call, struct task *child)
{
    const struct isa *isa = call->process->isa;
    uint64_t flags = call->args[FLAGS];
    task_set_register(child, call->abi->result_register, 0);
    task_set_register(child, call->abi->failure_register, 0);
    if (call->has_second_result)
        task_set_register(child, call->abi->second_result_register, 1);
    if (call->args[STACK])
        task_set_register(child, isa->sp, call->args[STACK]);
    if (flags & CLONE_SETTLS)
        task_set_register(child, isa->thread_pointer, call->args[THREAD_POINTER]);
    if (!(flags & CLONE_VM) || flags & CLONE_VFORK)
        child->signals.stack = call->task->signals.stack;

    uint8_t id[sizeof(int32_t)];
    bytes_store(id, sizeof id, isa->big_endian, child->id);
    if (flags & CLONE_PARENT_SETTID)
        memory_write(call->process->memory, call->args[PARENT_ID_ADDRESS], id, sizeof id);
    if (flags & CLONE_CHILD_SETTID)
        memory_write(child->process->memory, call->args[CHILD_ID_ADDRESS], id, sizeof id);
    if (flags & CLONE_CHILD_CLEARTID)
        child->futex.id_address = call->args[CHILD_ID_ADDRESS];
}

int64_t sys_clone(struct call *call)
{
    TRY(check_clone(call));
    struct error error;
    const struct thread *thread =
        machine_add_thread(call->process->machine, start_of(call), &error);
    if (!thread) {
        process_warn(call->process, "%s returns EAGAIN: %s", call->row->name, error.message);
        return -EAGAIN;
    }
    bool is_thread = call->args[FLAGS] & CLONE_THREAD;
    struct task *child =
        task_create(is_thread ? call->process : fork_process(call, thread), thread, call->task);
    start_child(call, child);
    return child->id;
}

/* clone's flags, of which fork itself has none */
int64_t sys_fork(struct call *call)
{
    call->args[FLAGS] |= signals_of_host(call->abi, SIGCHLD);
    return sys_clone(call);
}

/* status */
int64_t sys_exit_group(struct call *call)
{
    mistakes_note_exit(call->process);
    process_doom(call->process, CLD_EXITED, (uint8_t)call->args[0]);
    return 0;
}

/* status */
int64_t sys_exit(struct call *call)
{
    call->task->is_leaving = true;
    return call->process->task_count == 1 ? sys_exit_group(call) : 0;
}

/* thread pointer */
int64_t sys_set_thread_area(struct call *call)
{
    task_set_register(call->task, call->process->isa->thread_pointer, call->args[0]);
    return 0;
}

int64_t sys_gettid(struct call *call)
{
    return call->task->id;
}

/* Processors. A set of them is an array of words. */

static unsigned set_bytes(const struct call *call)
{
    unsigned word = call->process->isa->word_bytes;
    return call->process->system->processors > word * CHAR_BIT ? 2 * word : word;
}

/* task, size, set */
int64_t sys_sched_getaffinity(struct call *call)
{
    unsigned word = call->process->isa->word_bytes, size = set_bytes(call);
    const struct task *task = call_find_task(call, call->args[0]);
    if (call->args[1] < size || call->args[1] % word)
        return -EINVAL;
    if (!task)
        return -ESRCH;
    for (unsigned at = 0; at < size; at += word)
        TRY(call_put_number(call, call->args[2] + at, word, task->affinity >> at * CHAR_BIT));
    return size;
}

/* task, size, set */
int64_t sys_sched_setaffinity(struct call *call)
{
    const struct isa *isa = call->process->isa;
    struct task *task = call_find_task(call, call->args[0]);
    uint8_t bytes[sizeof task->affinity] = {0};
    TRY(call_get_bytes(call, call->args[2], bytes, MIN((uint64_t)call->args[1], sizeof bytes)));
    if (!task)
        return -ESRCH;
    uint64_t set = 0;
    for (unsigned at = 0; at < sizeof bytes; at += isa->word_bytes)
        set |= bytes_load(bytes + at, isa->word_bytes, isa->big_endian) << at * CHAR_BIT;
    set &= scheduler_all_processors(call->process->system);
    if (!set)
        return -EINVAL;
    task->affinity = set;
    scheduler_poke(call->process->system);
    return 0;
}

/* where the processor goes, where the node goes */
int64_t sys_getcpu(struct call *call)
{
    if (call->args[0])
        TRY(call_put_number(call, call->args[0], sizeof(unsigned), call->task->processor));
    return call->args[1] ? call_put_number(call, call->args[1], sizeof(unsigned), 0) : 0;
}

int64_t sys_sched_yield(struct call *call)
{
    scheduler_yield(call->process->system);
    return 0;
}

/* Every task has the ordinary policy, and may ask for no real-time one. */

static bool is_real_time(int64_t policy)
{
    return policy == SCHED_FIFO || policy == SCHED_RR;
}

/* policy */
int64_t sys_sched_get_priority_min(struct call *call)
{
    return is_real_time(call->args[0]);
}

int64_t sys_sched_get_priority_max(struct call *call)
{
    return is_real_time(call->args[0]) ? REAL_TIME_PRIORITY_MAX : 0;
}

/* task, policy, priority */
int64_t sys_sched_setscheduler(struct call *call)
{
    uint64_t priority = 0;
    TRY(call_get_number(call, call->args[2], sizeof(int), &priority));
    if (!call_find_task(call, call->args[0]))
        return -ESRCH;
    if (is_real_time(call->args[1]) != (priority != 0))
        return -EINVAL;
    return priority ? -EPERM : 0;
}

/* task, priority */
int64_t sys_sched_getparam(struct call *call)
{
    return call_find_task(call, call->args[0])
               ? call_put_number(call, call->args[1], sizeof(int), 0)
               : -ESRCH;
}

/* task, time */
int64_t sys_sched_rr_get_interval(struct call *call)
{
    return call_find_task(call, call->args[0]) ? time_put(call, call->args[1], TURN_NANOSECONDS)
                                               : -ESRCH;
}

/* command. All tasks see all stores in one order already. */
int64_t sys_membarrier(struct call *call)
{
    enum {
        COMMANDS = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED |
                   MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
                   MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED
    };
    if (call->args[0] == MEMBARRIER_CMD_QUERY)
        return COMMANDS;
    return call->args[0] & ~(int64_t)COMMANDS ? -EINVAL : 0;
}
