/* Who the guest is, what machine it is on, and its limits. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <time.h>

#include "sim/linux/calls/calls.h"

enum { NORMAL_PRIORITY = 20, CAPABILITIES = 41 /* in Linux 6.1 */ };

int64_t sys_getuid(struct call *call)
{
    return call->process->uid;
}

int64_t sys_geteuid(struct call *call)
{
    return call->process->euid;
}

int64_t sys_getgid(struct call *call)
{
    return call->process->gid;
}

int64_t sys_getegid(struct call *call)
{
    return call->process->egid;
}

static int put_ids(const struct call *call, unsigned real, unsigned effective)
{
    TRY(call_put_number(call, call->args[0], sizeof real, real));
    TRY(call_put_number(call, call->args[1], sizeof real, effective));
    return call_put_number(call, call->args[2], sizeof real, effective);
}

/* where the real, effective and saved ids go */
int64_t sys_getresuid(struct call *call)
{
    return put_ids(call, call->process->uid, call->process->euid);
}

int64_t sys_getresgid(struct call *call)
{
    return put_ids(call, call->process->gid, call->process->egid);
}

/* The guest cannot become anyone else, as qsim would have to as well. */
static int keep_ids(const struct call *call, unsigned id)
{
    for (size_t i = 0; call->row->arguments[i]; i++)
        if (call->args[i] != -1 && (unsigned)call->args[i] != id)
            return -EPERM;
    return 0;
}

/* one to three ids */
int64_t sys_setuid(struct call *call)
{
    return keep_ids(call, call->process->euid);
}

int64_t sys_setgid(struct call *call)
{
    return keep_ids(call, call->process->egid);
}

/* room, groups */
int64_t sys_getgroups(struct call *call)
{
    if (call->args[0] < 0)
        return -EINVAL;
    if (call->args[0])
        TRY(call_put_number(call, call->args[1], sizeof(gid_t), call->process->egid));
    return 1;
}

/* The raw call gives 20 less the nice value. */
int64_t sys_getpriority(struct call *call)
{
    (void)call;
    return NORMAL_PRIORITY;
}

/* names */
int64_t sys_uname(struct call *call)
{
    struct utsname names = {.sysname = "Linux",
                            .nodename = GUEST_HOST_NAME,
                            .release = GUEST_RELEASE,
                            .version = "#1",
                            .domainname = "(none)"};
    snprintf(names.machine, sizeof names.machine, "%s", call->abi->uname_machine);
    return call_put_bytes(call, call->args[0], &names, sizeof names);
}

/* information */
int64_t sys_sysinfo(struct call *call)
{
    const int64_t fields[FIELDS_MAX] = {
        [INFO_UPTIME] = time_read_clock(call->process, CLOCK_BOOTTIME) / NANOSECONDS,
        [INFO_TOTALRAM] = GUEST_MEMORY_BYTES,
        [INFO_FREERAM] = GUEST_MEMORY_BYTES,
        [INFO_PROCS] = (int64_t)call->process->system->tasks.count,
        [INFO_MEM_UNIT] = 1,
    };
    return call_put_struct(call, call->args[0], &call->abi->layouts[LAYOUT_SYSINFO], fields);
}

static rlim_t limit_from_guest(uint64_t value, uint64_t no_limit)
{
    return value >= no_limit ? RLIM_INFINITY : value;
}

static int exchange_limit(struct call *call, struct process *process, int64_t guest_resource,
                          guest_addr new, guest_addr old)
{
    int64_t resource = abi_to_host(&call->abi->resources, guest_resource, -EINVAL);
    TRY(resource);
    uint64_t no_limit = call->row->layout == LAYOUT_RLIMIT ? call->abi->no_limit : RLIM_INFINITY;
    struct rlimit *limit = &process->limits[resource];
    const int64_t before[FIELDS_MAX] = {[LIMIT_CUR] = (int64_t)MIN(limit->rlim_cur, no_limit),
                                        [LIMIT_MAX] = (int64_t)MIN(limit->rlim_max, no_limit)};
    if (new) {
        int64_t fields[FIELDS_MAX] = {0};
        TRY(call_get_struct(call, new, call_layout(call), fields));
        struct rlimit wanted = {limit_from_guest(fields[LIMIT_CUR], no_limit),
                                limit_from_guest(fields[LIMIT_MAX], no_limit)};
        if (wanted.rlim_cur > wanted.rlim_max)
            return -EINVAL;
        if (wanted.rlim_max > limit->rlim_max)
            return -EPERM;
        *limit = wanted;
    }
    return old ? call_put_struct(call, old, call_layout(call), before) : 0;
}

/* resource, limit */
int64_t sys_getrlimit(struct call *call)
{
    return call->args[1] ? exchange_limit(call, call->process, call->args[0], 0, call->args[1])
                         : -EFAULT;
}

int64_t sys_setrlimit(struct call *call)
{
    return call->args[1] ? exchange_limit(call, call->process, call->args[0], call->args[1], 0)
                         : -EFAULT;
}

/* process, resource, new limit, old limit */
int64_t sys_prlimit(struct call *call)
{
    struct process *process = call_find_process(call, call->args[0]);
    if (!process)
        return -ESRCH;
    return exchange_limit(call, process, call->args[1], call->args[2], call->args[3]);
}

/* buffer, size */
int64_t sys_getrandom(struct call *call)
{
    struct process *process = call->process;
    guest_addr start = call->args[0];
    uint64_t size = MIN((uint64_t)call->args[1], INT32_MAX);
    if (!memory_allows(process->memory, start, size, MEMORY_WRITE))
        return -EFAULT;
    for (uint64_t done = 0; done < size; done += FILE_CHUNK_BYTES) {
        size_t part = MIN(size - done, FILE_CHUNK_BYTES);
        uint8_t *bytes = files_scratch(process, part);
        process_random_bytes(process, bytes, part);
        memory_write(process->memory, start + done, bytes, part);
    }
    return (int64_t)size;
}

/* option, argument */
int64_t sys_prctl(struct call *call)
{
    struct process *process = call->process;
    char name[GUEST_NAME_BYTES] = "";
    switch (call->args[0]) {
    case PR_GET_NAME:
        return call_put_bytes(call, call->args[1], call->task->name, sizeof name);
    case PR_SET_NAME:
        if (call_get_string(call, call->args[1], name, sizeof name - 1) == -EFAULT)
            return -EFAULT;
        memcpy(call->task->name, name, sizeof name);
        if (call->task->id == process->id)
            memcpy(process->name, name, sizeof name);
        return 0;
    case PR_SET_PDEATHSIG:
        if (call->args[1] && !signals_is_valid(call->abi, call->args[1]))
            return -EINVAL;
        process->orphan_signal = (int)call->args[1];
        return 0;
    case PR_GET_PDEATHSIG:
        return call_put_number(call, call->args[1], sizeof(int), process->orphan_signal);
    case PR_SET_NO_NEW_PRIVS:
    case PR_SET_DUMPABLE:
    case PR_SET_THP_DISABLE:
    case PR_SET_TIMERSLACK:
        return 0;
    case PR_CAPBSET_READ: /* libcap counts them this way as it is loaded */
        return call->args[1] < CAPABILITIES ? 1 : -EINVAL;
    case PR_SET_VMA: /* run-time systems try to name their mappings, which not every Linux can */
        return -EINVAL;
    default:
        process_warn(process, "prctl option %d is not supported; it returns EINVAL",
                     (int)call->args[0]);
        return -EINVAL;
    }
}
