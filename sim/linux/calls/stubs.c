/* The answers to calls that qsim has nothing to do for. */
#include "sim/linux/calls/calls.h"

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
