#include "traces/verify/paging.h"

/* An exception may be taken before the batch's first instruction, and its last may change anything.
 */
static void note_paging(struct observer *observer)
{
    struct paging_check *check = CONTAINER_OF(observer, struct paging_check, observer);
    uint64_t now = machine_now(check->machine);
    paging_read(check->machine, &check->latest);
    if (now == check->first)
        check->at_start = check->latest;
    else if (now < check->end)
        check->changed_within |= !paging_is_same(&check->latest, &check->at_start);
}

static void remapped(struct observer *observer, bool ends_flow)
{
    (void)ends_flow;
    note_paging(observer);
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from, (void)pc, (void)why;
    note_paging(observer);
}

void paging_check_start(struct paging_check *check, struct machine *machine)
{
    *check = (struct paging_check){{.remapped = remapped, .pc_set = pc_set}, .machine = machine};
    paging_read(machine, &check->latest);
    machine_attach(machine, &check->observer);
}

void paging_check_stop(struct paging_check *check)
{
    machine_detach(check->machine, &check->observer);
}

void paging_check_expect(struct paging_check *check, const struct batch *batch)
{
    check->first = batch->first;
    check->end = batch->first + batch->insn_count;
    check->at_start = check->latest;
}

bool paging_check_holds(const struct paging_check *check, const struct batch *batch)
{
    return !check->changed_within && paging_is_same(&check->at_start, &batch->pages->paging);
}
