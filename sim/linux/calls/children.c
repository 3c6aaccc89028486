/* Waiting for children, and process groups and sessions. */
#include <signal.h>
#include <sys/wait.h>

#include "sim/linux/calls/calls.h"

/* Which children a wait is for, and what it is to hear of. */
struct request {
    idtype_t type;
    int64_t id;
    uint32_t options;
};

static bool is_wanted(const struct process *child, const struct request *request)
{
    bool is_usual = child->exit_signal == signals_of_host(child->abi, SIGCHLD);
    if (!(request->options & __WALL) && is_usual == ((request->options & __WCLONE) != 0))
        return false;
    return request->type == P_ALL ||
           request->id == (request->type == P_PID ? child->id : child->group);
}

static bool has_news(const struct process *child, uint32_t options)
{
    if (child->state == PROCESS_ZOMBIE)
        return options & WEXITED;
    return (child->news.code == CLD_STOPPED && options & WSTOPPED) ||
           (child->news.code == CLD_CONTINUED && options & WCONTINUED);
}

/* Leaves `found` NULL if there is no news and the call is not to wait for any. */
static int find_child(struct call *call, const struct request *request, struct process **found)
{
    bool has_any = false;
    ARRAY_EACH (child, call->process->system->processes) {
        if ((*child)->parent != call->process || !is_wanted(*child, request))
            continue;
        if (has_news(*child, request->options)) {
            *found = *child;
            return 0;
        }
        has_any |= (*child)->state != PROCESS_ZOMBIE;
    }
    if (!has_any)
        return -ECHILD;
    if (request->options & WNOHANG)
        return 0;
    wait_on(call, &call->process->news);
    return wait_block(call, WAIT_RESTARTS);
}

static int take_news(struct call *call, struct process *child, uint32_t options, guest_addr usage)
{
    int64_t time = process_time(child) + child->time_of_children;
    if (!(options & WNOWAIT)) {
        child->news.code = 0;
        if (child->state == PROCESS_ZOMBIE) {
            call->process->time_of_children += time;
            process_destroy(child);
        }
    }
    return usage ? time_put(call, usage, time) : 0;
}

static unsigned status_word(struct news news)
{
    switch (news.code) {
    case CLD_EXITED:
        return W_EXITCODE(news.status, 0);
    case CLD_STOPPED:
        return W_STOPCODE(news.status);
    case CLD_CONTINUED:
        return __W_CONTINUED;
    default:
        return news.status;
    }
}

/* They are the same on every ABI. */
static int get_options(int64_t guest, uint32_t allowed, uint32_t *options)
{
    *options = (uint32_t)guest;
    return *options & ~(allowed | WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WALL | __WCLONE)
               ? -EINVAL
               : 0;
}

/* process or group, status, options, usage */
int64_t sys_wait4(struct call *call)
{
    int64_t id = call->args[0];
    struct request request = {id == -1 ? P_ALL
                              : id > 0 ? P_PID
                                       : P_PGID,
                              .id = id ? llabs(id) : call->process->group};
    TRY(get_options(call->args[2], 0, &request.options));
    request.options |= WEXITED;
    struct process *child = NULL;
    TRY(find_child(call, &request, &child));
    if (!child)
        return 0;
    id = child->id;
    unsigned status = status_word(child->news);
    TRY(take_news(call, child, request.options, call->args[3]));
    if (call->args[1])
        TRY(call_put_number(call, call->args[1], sizeof status, status));
    return id;
}

/* type, id, information, options, usage */
int64_t sys_waitid(struct call *call)
{
    struct request request = {call->args[0], .id = call->args[1]};
    TRY(get_options(call->args[3], WEXITED | WNOWAIT, &request.options));
    if (!(request.options & (WEXITED | WSTOPPED | WCONTINUED)) || (uint64_t)call->args[0] > P_PGID)
        return -EINVAL;
    if (request.type == P_PGID && !request.id)
        request.id = call->process->group;
    struct process *child = NULL;
    TRY(find_child(call, &request, &child));
    struct signal_info info = {0};
    if (child) {
        info = process_news(child);
        TRY(take_news(call, child, request.options, call->args[4]));
    }
    return call->args[2] ? signals_put_info(call, call->args[2], &info) : 0;
}

/* Groups and sessions. */

int64_t sys_getpid(struct call *call)
{
    return call->process->id;
}

int64_t sys_getppid(struct call *call)
{
    return process_parent_id(call->process);
}

/* process */
int64_t sys_getpgid(struct call *call)
{
    const struct process *process = call_find_process(call, call->args[0]);
    return process ? process->group : -ESRCH;
}

/* process */
int64_t sys_getsid(struct call *call)
{
    const struct process *process = call_find_process(call, call->args[0]);
    return process ? process->session : -ESRCH;
}

static const struct process *find_member(const struct system *system, int64_t group)
{
    ARRAY_EACH (process, system->processes)
        if ((*process)->group == group)
            return *process;
    return NULL;
}

/* process, group */
int64_t sys_setpgid(struct call *call)
{
    const struct process *caller = call->process;
    struct process *process = call_find_process(call, call->args[0]);
    if (call->args[1] < 0)
        return -EINVAL;
    if (!process || (process != caller && process->parent != caller))
        return -ESRCH;
    if (process != caller && process->has_execed)
        return -EACCES;
    int group = call->args[1] ? (int)call->args[1] : process->id;
    const struct process *member =
        group == process->id ? process : find_member(caller->system, group);
    /* The first process has its session's id, but is treated as if it had only joined that. */
    bool leads_session = process->session == process->id && process->id != GUEST_PID;
    if (leads_session || process->session != caller->session || !member ||
        member->session != caller->session)
        return -EPERM;
    process->group = group;
    return 0;
}

int64_t sys_setsid(struct call *call)
{
    struct process *process = call->process;
    if (find_member(process->system, process->id))
        return -EPERM;
    return process->session = process->group = process->id;
}
