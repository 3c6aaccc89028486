/* The tasks and address spaces of a whole system, which no one announces. A task is known by where
 * it stopped: a return or a resumption that does not fit the running task's calls goes on with the
 * task that was left with that stack pointer, or else starts one. Each task is a thread here, and
 * each address space a process. docs/board-profiles.md has the rules in words. */
#include "profiler/calls_tasks.h"

#include "sim/base/text.h"

#define KERNEL_NAME "[kernel]"
#define USER_NAME "[user]"

enum {
    STACK_SLACK = 64,         /* a callee may move its caller's stack pointer by so much */
    MOST_SIGNAL_BYTES = 4096, /* that a kernel puts on a user's stack */
    MOST_SEARCHED = 1 << 12,  /* frames */
};

static struct open_call *frame_below(const struct call_thread *thread, size_t skipped)
{
    return skipped < MIN(thread->stack.count - 1, MOST_SEARCHED) ? top_call(thread) - skipped
                                                                 : NULL;
}

/* A kernel may go back to the branch before a slot, or past the instruction. */
static bool resumes(const struct open_call *handler, guest_addr pc)
{
    return DISTANCE(handler->site->transfer.pc, pc) <= INSN_BYTES;
}

static void set_mode(struct calls *calls, enum run_mode mode, uint64_t now)
{
    calls_catch_up(calls, now);
    calls->running->mode = mode;
}

/* Names. */

static void name_task(struct calls *calls, uint32_t process, const char *name, uint64_t now)
{
    struct call_thread *thread = calls->running;
    thread->task.process = process;
    thread->task.name = name;
    calls_rename(calls, thread, thread->task.id, process, name, now);
}

static bool is_program(const struct image *image)
{
    const char *name = image_name(image), *suffix = strstr(name, ".so");
    return name[0] != '[' && !(suffix && strchr(".", suffix[strlen(".so")]));
}

/* Only code that has run is sure to be known rightly: the calls, and a system call on top of them.
 */
static void recognize_program(struct calls *calls, uint64_t now)
{
    struct call_thread *thread = calls->running;
    const struct open_call *call;
    for (size_t i = 0; !strcmp(thread->task.name, USER_NAME) && (call = frame_below(thread, i));
         i++) {
        const struct transfer *made = &call->site->transfer;
        if ((!is_handler(call) || made->exception == 1 + CLASS_SYSCALL) &&
            is_program(made->from.image))
            name_task(calls, thread->task.process, image_path(made->from.image), now);
    }
}

/* Switching. */

static struct call_thread *find_waiting(const struct calls *calls, guest_addr sp, unsigned space)
{
    return map_get(&calls->tasks->waiting, sp, space);
}

/* The same user address may be in use in each address space. */
static unsigned stack_space(bool is_user, unsigned asid)
{
    return is_user ? asid + 1 : 0;
}

void tasks_set_aside(struct calls *calls, struct call_thread *thread)
{
    const struct open_call *top = top_call(thread);
    bool is_user = is_exception(top) && top->site->transfer.mode == RUN_USER;
    unsigned space = stack_space(is_user, thread->task.asid);
    struct call_thread *earlier = find_waiting(calls, top->sp, space);
    if (earlier) /* its stack has been used again */
        calls_retire(calls, earlier);
    map_put(&calls->tasks->waiting, top->sp, space, thread);
}

static void switch_to(struct calls *calls, struct call_thread *thread, uint64_t now)
{
    calls_catch_up(calls, now);
    struct call_thread *from = calls->running;
    calls->running = thread;
    if (from->has_ended)
        calls_retire(calls, from);
    else
        tasks_set_aside(calls, from);
}

/* Its latest frame stays, for the caller to end. */
static bool take_up(struct calls *calls, guest_addr pc, guest_addr sp, unsigned space, uint64_t now)
{
    struct call_thread *thread = find_waiting(calls, sp, space);
    const struct open_call *top = thread ? top_call(thread) : NULL;
    if (!top || !(is_handler(top) ? resumes(top, pc) : top->return_address == pc))
        return false;
    map_put(&calls->tasks->waiting, sp, space, NULL);
    switch_to(calls, thread, now);
    return true;
}

static void start_task(struct calls *calls, struct task task, uint64_t now)
{
    struct call_thread *thread = calls_add_thread(calls, ++calls->tasks->made.threads, 0);
    thread->task = task;
    switch_to(calls, thread, now);
    name_task(calls, 0, KERNEL_NAME, now);
}

static struct task new_task(struct calls *calls, bool has_kernel_stack)
{
    return (struct task){.id = ++calls->tasks->made.tasks, .has_kernel_stack = has_kernel_stack};
}

/* Ends that frame, and those after it. */
static void end_frames(struct calls *calls, const struct open_call *last, uint64_t now)
{
    struct call_thread *thread = calls->running;
    calls_catch_up(calls, now);
    while (top_call(thread) >= last) {
        if (is_exception(top_call(thread)))
            thread->mode = top_call(thread)->site->transfer.mode;
        pop_frame(thread);
    }
}

void tasks_return_elsewhere(struct calls *calls, struct callee *callee, guest_addr pc,
                            guest_addr sp, uint64_t now)
{
    const struct open_call *call;
    if (take_up(calls, pc, sp, 0, now)) {
        end_frames(calls, top_call(calls->running), now);
        return;
    }
    for (size_t i = 0; (call = frame_below(calls->running, i)); i++) {
        bool is_own = call->return_address == pc
                          ? DISTANCE(call->sp, sp) <= STACK_SLACK
                          : call->sp == sp && caller_of(calls, call) == callee;
        if (is_own && !is_handler(call)) {
            end_frames(calls, call, now);
            return;
        }
    }
    call = frame_below(calls->running, 0);
    if (call && DISTANCE(call->sp, sp) > STACK_SLACK)
        start_task(calls, new_task(calls, true), now);
}

/* Exceptions. */

static void enter_exception(struct calls *calls, const struct diverted *to, uint64_t now)
{
    struct call_thread *thread = calls->running;
    enum exception_class class = to->privilege.exception;
    bool counts = calls->graph.options.tally && calls_are_in_focus(calls);
    calls_push_handler(calls, to, (struct transfer){.exception = 1 + class, .mode = thread->mode},
                       now);
    if (thread->mode == RUN_USER)
        recognize_program(calls, now);
    if (thread->mode == RUN_USER && class == CLASS_SYSCALL)
        forks_note(calls, to->from, to->sp);
    if (counts)
        tally_add_exception(calls->graph.options.tally, top_call(thread)->site->transfer.from,
                            class);
    set_mode(calls,
             class == CLASS_INTERRUPT || thread->mode == RUN_INTERRUPT ? RUN_INTERRUPT : RUN_KERNEL,
             now);
}

static struct open_call *latest_exception(const struct call_thread *thread)
{
    struct open_call *call;
    for (size_t i = 0; (call = frame_below(thread, i)) && !is_exception(call);)
        i++;
    return call;
}

/* An exception within the first instructions of a handler returns to where the first one was. */
static struct open_call *exception_resumed(const struct call_thread *thread,
                                           const struct diverted *to)
{
    struct open_call *call;
    for (size_t i = 0; (call = frame_below(thread, i)); i++)
        if (is_exception(call) && call->sp == to->sp && resumes(call, to->pc))
            break;
    return call;
}

static void join_space(struct calls *calls, struct privilege privilege, uint64_t now)
{
    const struct asid_owner *owner = &calls->tasks->made.owners[privilege.asid];
    if (owner->process && owner->era == privilege.era)
        name_task(calls, owner->process, owner->name, now);
    else
        name_task(calls, ++calls->tasks->made.processes, USER_NAME, now);
}

static void start_program(struct calls *calls, uint64_t now)
{
    calls->running->has_ended = true;
    start_task(calls, calls->running->task, now);
    name_task(calls, ++calls->tasks->made.processes, USER_NAME, now);
}

/* A copy of a task, a thread, or a kernel thread that starts a program. */
static void first_enter_user(struct calls *calls, const struct diverted *to, uint64_t now)
{
    const struct fork_point *fork = forks_find(calls, to->pc, to->sp);
    if (!fork && !forks_have_pc(calls, to->pc)) {
        start_program(calls, now);
        return;
    }
    end_frames(calls, calls->running->stack.items + 1, now);
    calls->running->context = contexts_position(&calls->running->tree, CONTEXT_ROOT);
    join_space(calls, to->privilege, now);
    if (fork) {
        name_task(calls, calls->running->task.process, fork->name, now);
        forks_reopen(calls, fork);
    }
}

/* A task with a kernel stack of its own stays the same task, wherever in user mode it is sent. */
static void divert_user(struct calls *calls, const struct diverted *to,
                        const struct open_call *exception, uint64_t now)
{
    struct call_thread *thread = calls->running;
    struct diverted signal = {exception->site->transfer.pc, to->pc, to->sp, to->privilege};
    bool after_syscall = exception->site->transfer.exception == 1 + CLASS_SYSCALL;
    bool is_just_below = exception->sp - to->sp - 1 < MOST_SIGNAL_BYTES;
    end_frames(calls, exception, now);
    const struct open_call *handler;
    for (size_t i = 0; (handler = frame_below(thread, i)) && !is_handler(handler);)
        i++;
    if (after_syscall && handler && resumes(handler, to->pc))
        end_frames(calls, handler, now);
    else if (after_syscall && to->privilege.asid != thread->task.asid && !is_just_below)
        start_program(calls, now);
    else
        calls_push_handler(calls, &signal, (struct transfer){0}, now);
}

static void resume_other_task(struct calls *calls, const struct diverted *to, uint64_t now)
{
    struct call_thread *thread = calls->running;
    bool to_user = to->privilege.mode == PRIVILEGE_USER;
    const struct open_call *latest = latest_exception(thread), *own = exception_resumed(thread, to);
    if (latest)
        end_frames(calls, latest + 1, now);
    if (take_up(calls, to->pc, to->sp, stack_space(to_user, to->privilege.asid), now)) {
        end_frames(calls, top_call(calls->running), now);
    } else if (own) { /* its address space has a new ASID */
        end_frames(calls, own, now);
    } else if (to_user || (top_call(thread)->site && top_call(thread)->sp != to->sp)) {
        start_task(calls, new_task(calls, false), now);
        if (to_user)
            join_space(calls, to->privilege, now);
    }
}

/* Code may have had no name when control came to it, as its page was not there yet. */
void tasks_arrive(struct calls *calls, guest_addr pc)
{
    struct call_thread *thread = calls->running;
    const struct open_call *top = top_call(thread);
    struct callee *callee = callee_at(calls, pc);
    if (running_callee(thread) == callee)
        return;
    if (!top->site || top->target == pc)
        thread->context = top->site ? top->context : contexts_position(&thread->tree, CONTEXT_ROOT);
    if (top->site && top->target == pc)
        take_arc(calls, call_graph_arc(&calls->graph, caller_of(calls, top), callee), true);
    else
        calls_move_to(calls, callee);
}

static void resume(struct calls *calls, const struct diverted *to, uint64_t now)
{
    struct call_thread *thread = calls->running;
    bool to_user = to->privilege.mode == PRIVILEGE_USER;
    bool is_same_space =
        !to_user || !thread->task.process || to->privilege.asid == thread->task.asid;
    bool stays = to_user && thread->task.has_kernel_stack;
    const struct open_call *latest = latest_exception(thread), *own = exception_resumed(thread, to);
    if (own && (is_same_space || stays))
        end_frames(calls, own, now);
    else if (latest && latest->sp == to->sp && is_same_space)
        end_frames(calls, latest, now);
    else if (stays && latest)
        divert_user(calls, to, latest, now);
    else if (stays)
        first_enter_user(calls, to, now);
    else
        resume_other_task(calls, to, now);

    thread = calls->running;
    if (to_user || thread->mode == RUN_USER)
        set_mode(calls, to_user ? RUN_USER : RUN_KERNEL, now);
    if (to_user && !thread->task.process)
        join_space(calls, to->privilege, now);
    if (to_user) {
        thread->task.asid = to->privilege.asid;
        calls->tasks->made.owners[to->privilege.asid] =
            (struct asid_owner){thread->task.process, to->privilege.era, thread->task.name};
    }
    tasks_arrive(calls, to->pc);
}

void tasks_divert(struct calls *calls, enum diversion why, const struct diverted *to, uint64_t now)
{
    calls_charge(calls, now);
    if (why == DIVERSION_HANDLER)
        enter_exception(calls, to, now);
    else if (why == DIVERSION_RESUME)
        resume(calls, to, now);
}

void tasks_start(struct calls *calls)
{
    calls->tasks = NEW(struct tasks);
    name_task(calls, 0, KERNEL_NAME, 0);
}

void tasks_end(struct calls *calls)
{
    if (!calls->tasks)
        return;
    map_clear(&calls->tasks->waiting);
    for (size_t i = 0; i < FORK_POINTS; i++)
        ARRAY_CLEAR(calls->tasks->forks[i].calls);
    free(calls->tasks);
    calls->tasks = NULL;
}

uint32_t calls_task(const struct calls *calls)
{
    return calls->running->task.id;
}
