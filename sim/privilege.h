/* What observers of a whole system know of its processor's state. A board has one `struct thread`
 * and one space; profiler/calls_tasks.c works out the guest's own tasks and address spaces from the
 * calls, the returns and the diversions. For that it needs this as it is at each `pc_set`: an
 * exception is DIVERSION_HANDLER, and a return from one DIVERSION_RESUME. */
#pragma once

#include "isa/isa.h"

/* Files hold these numbers. */
enum exception_class {
    CLASS_FAULT, /* any other */
    CLASS_INTERRUPT,
    CLASS_SYSCALL,
    CLASS_REFILL, /* no TLB entry matched */
    EXCEPTION_CLASSES
};

enum privilege_mode { PRIVILEGE_KERNEL, PRIVILEGE_SUPERVISOR, PRIVILEGE_USER };

/* What a profile tells apart. Files hold these numbers. A program stays in the first. */
enum run_mode { RUN_KERNEL, RUN_INTERRUPT, RUN_USER, RUN_MODES };

struct privilege {
    uint8_t mode;
    uint8_t asid;
    uint8_t exception; /* the latest one's class */
    uint8_t era; /* moves on when the TLB is cleared of that ASID, which may then be used again */
};

static inline bool isa_is_system(const struct isa *isa)
{
    return isa->rights_of != NULL;
}
