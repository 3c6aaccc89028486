/* The system calls that Alpha alone has, or has in a form of its own. Most come from OSF/1. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "isa/alpha/alpha.h"
#include "isa/alpha/fpu.h"
#include "sim/linux/alpha/abi.h"
#include "sim/linux/calls/calls.h"

enum { ADVICE_DONT_NEED = 6 };
enum { GET_FP_CONTROL = 45, GET_PROCESSOR_TYPE = 60, TYPE_EV67 = 11 };
enum { SET_FP_CONTROL = 14, SET_STATE_AT_SIGNAL, SET_IGNORE_STATE, RAISE_EXCEPTION = 1001 };

/* Where the IEEE control word has the flags, which FPCR holds. */
enum { CONTROL_FLAGS = 17 };

static int64_t two_results(struct call *call, int64_t first, uint64_t second)
{
    call->has_second_result = true;
    call->second_result = second;
    return first;
}

static int64_t getxpid(struct call *call)
{
    return two_results(call, call->process->id, process_parent_id(call->process));
}

static int64_t getxuid(struct call *call)
{
    return two_results(call, call->process->uid, call->process->euid);
}

static int64_t getxgid(struct call *call)
{
    return two_results(call, call->process->gid, call->process->egid);
}

static int64_t page_size(struct call *call)
{
    return (int64_t)memory_page_size(call->process->memory);
}

static int64_t descriptor_limit(struct call *call)
{
    return (int64_t)MIN(call->process->limits[RLIMIT_NOFILE].rlim_cur, GUEST_FILES_MAX);
}

/* buffer, its size */
static int64_t host_name(struct call *call)
{
    if (call->args[1] < 0)
        return -EINVAL;
    return call_put_bytes(call, call->args[0], GUEST_HOST_NAME,
                          MIN(sizeof GUEST_HOST_NAME, (uint64_t)call->args[1]));
}

/* end. Unlike any other Linux's, it fails if it cannot move the end there. */
static int64_t osf_brk(struct call *call)
{
    int64_t end = sys_brk(call);
    return call->args[0] && end != call->args[0] ? -ENOMEM : end;
}

/* address, size, advice */
static int64_t advise(struct call *call)
{
    call->args[2] = call->args[2] == ADVICE_DONT_NEED ? MADV_DONTNEED : MADV_NORMAL;
    return sys_madvise(call);
}

/* how, the set itself. It returns the old set. */
static int64_t osf_sigprocmask(struct call *call)
{
    uint64_t old = (uint64_t)call->task->signals.blocked;
    TRY(signals_change_mask(call, call->args[0], (uint64_t)call->args[1]));
    call->result_is_unsigned = true;
    return (int64_t)old;
}

/* the mask itself */
static int64_t osf_sigsuspend(struct call *call)
{
    signals_block_for_now(call->task, (uint64_t)call->args[0]);
    return sys_pause(call);
}

/* signal, new action, old action */
static int64_t osf_sigaction(struct call *call)
{
    call->args[3] = sizeof(uint64_t);
    return sys_sigaction(call);
}

/* As in OSF/1, a second result tells the child from its parent. */
static int64_t osf_fork(struct call *call)
{
    call->has_second_result = true;
    return sys_fork(call);
}

static int64_t osf_vfork(struct call *call)
{
    call->args[0] = CLONE_VM | CLONE_VFORK;
    return osf_fork(call);
}

/* flags, stack, where the parent's and the child's copies of the id go, thread pointer */
static int64_t clone_with_pointer_last(struct call *call)
{
    int64_t thread_pointer = call->args[4];
    call->args[4] = call->args[3];
    call->args[3] = thread_pointer;
    call->has_second_result = true;
    return sys_clone(call);
}

/* The IEEE control word. isa/alpha/fpu.h says how the status register holds it. */

static uint64_t float_status(const struct call *call)
{
    return machine_cpu(call->process->machine)->regs[ALPHA_FPCR];
}

static uint64_t control_word(uint64_t status)
{
    return (status & CONTROL_SETTINGS) | (status >> FPCR_FLAGS & EXCEPTIONS_ALL) << CONTROL_FLAGS;
}

/* All of FPCR but the rounding mode follows from the word. */
static void set_control_word(const struct call *call, uint64_t word)
{
    uint64_t disabled = ~word >> CONTROL_ENABLES & EXCEPTIONS_IEEE;
    uint64_t status =
        (float_status(call) & (uint64_t)ROUND_DYNAMIC << FPCR_DYN) | (word & CONTROL_SETTINGS) |
        (word >> CONTROL_FLAGS & EXCEPTIONS_ALL) << FPCR_FLAGS |
        (disabled & EXCEPTIONS_EARLY) << FPCR_INVD | disabled / EXCEPTION_UNDERFLOW << FPCR_UNFD;
    status |= word & FPCR_BIT(CONTROL_DNO) ? 0 : FPCR_BIT(FPCR_DNOD);
    status |= word & FPCR_BIT(CONTROL_DMZ) ? FPCR_BIT(FPCR_DNZ) : 0;
    status |= word & FPCR_BIT(CONTROL_UMZ) ? FPCR_BIT(FPCR_UNDZ) | FPCR_BIT(FPCR_UNFD) : 0;
    machine_set_register(call->process->machine, ALPHA_FPCR, alpha_fit_status(status));
}

static int raise_exceptions(struct call *call, uint64_t flags)
{
    uint64_t status = float_status(call), exceptions = flags >> CONTROL_FLAGS & EXCEPTIONS_ALL;
    uint64_t enabled = exceptions & status >> CONTROL_ENABLES;
    if (enabled)
        signals_send(call->process, call->task,
                     &(struct signal_info){.kind = INFO_FAULT,
                                           .number = signals_of_host(call->abi, SIGFPE),
                                           .code = alpha_float_code(enabled)});
    machine_set_register(call->process->machine, ALPHA_FPCR,
                         alpha_fit_status(status | exceptions << FPCR_FLAGS));
    return 0;
}

/* operation, buffer, its size */
static int64_t osf_getsysinfo(struct call *call)
{
    const unsigned size = sizeof(uint64_t);
    if (call->args[0] == GET_FP_CONTROL)
        return call_put_number(call, call->args[1], size, control_word(float_status(call)));
    if (call->args[0] != GET_PROCESSOR_TYPE)
        return -EOPNOTSUPP;
    if ((uint64_t)call->args[2] < size)
        return -EINVAL;
    TRY(call_put_number(call, call->args[1], size, TYPE_EV67));
    return 1;
}

/* operation, buffer */
static int64_t osf_setsysinfo(struct call *call)
{
    int64_t operation = call->args[0];
    if (operation == SET_STATE_AT_SIGNAL || operation == SET_IGNORE_STATE)
        return 0;
    if (operation != SET_FP_CONTROL && operation != RAISE_EXCEPTION)
        return -EOPNOTSUPP;
    uint64_t word = 0;
    TRY(call_get_number(call, call->args[1], sizeof word, &word));
    if (operation == RAISE_EXCEPTION)
        return raise_exceptions(call, word);
    set_control_word(call, word);
    return 0;
}

const struct syscall alpha_own_syscalls[] = {
    {.name = "brk", osf_brk, "uX"},
    {.name = "clone", clone_with_pointer_last, "Luuuu"},
    {.name = "fork", osf_fork, ""},
    {.name = "getdtablesize", descriptor_limit, ""},
    {.name = "gethostname", host_name, "ui"},
    {.name = "getpagesize", page_size, ""},
    {.name = "getpriority", sys_succeed, ""}, /* it gives the nice value itself */
    {.name = "getxgid", getxgid, ""},
    {.name = "getxpid", getxpid, ""},
    {.name = "getxuid", getxuid, ""},
    {.name = "madvise", advise, "uzi"},
    {.name = "osf_getsysinfo", osf_getsysinfo, "uuu"},
    {.name = "osf_setsysinfo", osf_setsysinfo, "uu"},
    {.name = "osf_sigprocmask", osf_sigprocmask, "Gu"},
    {.name = "rt_sigaction", sys_sigaction, "gjJzu", LAYOUT_SIGACTION},
    {.name = "rt_sigreturn", sys_rt_sigreturn, "u"},
    {.name = "setpgrp", sys_setpgid, "ii"},
    {.name = "sigaction", osf_sigaction, "guu", LAYOUT_OSF_SIGACTION},
    {.name = "sigreturn", sys_sigreturn, "u"},
    {.name = "sigsuspend", osf_sigsuspend, "u"},
    {.name = "vfork", osf_vfork, ""},
};
