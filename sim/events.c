#include "sim/events.h"

#include <string.h>

#include "isa/cycles.h"

static const char *const names[EVENT_KINDS] = {
    [EVENT_INSTRUCTIONS] = "instructions",
    [EVENT_LOADS] = "loads",
    [EVENT_STORES] = "stores",
    [EVENT_BRANCHES] = "branches",
    [EVENT_CALLS] = "calls",
    [EVENT_SYSCALLS] = "syscalls",
    [EVENT_CYCLES] = "cycles",
    [EVENT_EXCEPTIONS] = "exceptions",
    [EVENT_TLB_MISSES] = "tlb-misses",
};

const char *event_name(enum event_kind kind)
{
    return names[kind];
}

enum event_kind event_find(const char *name)
{
    enum event_kind kind = 0;
    while (kind < EVENT_KINDS && strcmp(names[kind], name) != 0)
        kind++;
    return kind;
}

enum event_kind event_kinds_of(const struct isa *isa)
{
    return isa_is_system(isa) ? EVENT_KINDS : EVENT_INSN_KINDS;
}

void events_add_exception(struct events *events, enum exception_class class)
{
    events->of[EVENT_EXCEPTIONS]++;
    events->of[EVENT_TLB_MISSES] += class == CLASS_REFILL;
}

void events_add_insn(struct events *events, const struct insn *insn, uint64_t times)
{
    events->of[EVENT_INSTRUCTIONS] += times;
    events->of[EVENT_LOADS] += insn->flags & INSN_LOADS ? times : 0;
    events->of[EVENT_STORES] += insn->flags & INSN_STORES ? times : 0;
    events->of[EVENT_BRANCHES] += insn_transfers(insn) ? times : 0;
    events->of[EVENT_CALLS] +=
        insn->flow == FLOW_CALL && !(insn->flags & INSN_CONDITIONAL) ? times : 0;
    events->of[EVENT_SYSCALLS] += insn->flow == FLOW_SYSCALL ? times : 0;
    events->of[EVENT_CYCLES] += (cycles_of_insn(insn) + insn->stall) * times;
}

struct events events_never(void)
{
    struct events events;
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        events.of[kind] = EVENT_NEVER;
    return events;
}
