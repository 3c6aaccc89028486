/* The answers to calls that qsim has nothing to do for. */
#include <sys/socket.h>

#include "sim/linux/calls/calls.h"

static int lack(const struct call *call, const char *feature)
{
    process_warn(call->process,
                 "system call %s needs %s, which qsim does not have; it returns ENOSYS",
                 call->row->name, feature);
    return -ENOSYS;
}

/* family, type. To look up a user, glibc first tries a cache daemon through just this kind of
 * socket, and does as well without: that is nothing to warn of. */
int64_t sys_socket(struct call *call)
{
    uint64_t type = abi_flags_to_host(&call->abi->socket_types, call->args[1]);
    if (call->args[0] == AF_UNIX && type == (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK))
        return -ENOSYS;
    return sys_needs_sockets(call);
}

int64_t sys_needs_sockets(struct call *call)
{
    return lack(call, "sockets");
}

/* For hints, and for requests that hold already: all memory is resident, and code is coherent. */
int64_t sys_succeed(struct call *call)
{
    (void)call;
    return 0;
}

/* For calls that administer the machine. */
int64_t sys_not_permitted(struct call *call)
{
    (void)call;
    return -EPERM;
}

/* The guest's file systems have no extended attributes. */
int64_t sys_no_attributes(struct call *call)
{
    (void)call;
    return -EOPNOTSUPP;
}

/* For calls that libraries try first and have a fallback for, so that no warning is due. */
int64_t sys_absent(struct call *call)
{
    (void)call;
    return -ENOSYS;
}
