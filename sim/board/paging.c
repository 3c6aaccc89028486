#include "sim/board/paging.h"

#include "sim/board/malta.h"

void paging_read(const struct machine *machine, struct paging *paging)
{
    const struct board_state *state = &board_of(machine_kernel(machine))->state;
    paging->tlb = state->tlb;
    paging->privilege = machine_privilege(machine);
    paging->at_error_level = state->cp0.regs[CP0_STATUS] & STATUS_ERL;
}

bool paging_is_same(const struct paging *a, const struct paging *b)
{
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++)
        if (!tlb_entry_is_same(&a->tlb.entries[i], &b->tlb.entries[i]))
            return false;
    return a->privilege.mode == b->privilege.mode && a->privilege.asid == b->privilege.asid &&
           a->at_error_level == b->at_error_level;
}

bool paging_find_memory(const struct machine *machine, const struct paging *paging,
                        guest_addr address, uint32_t *place)
{
    struct tlb_answer answer = paging_look_up(paging, address);
    return answer.result <= TLB_CLEAN &&
           bus_find_memory(board_of(machine_kernel(machine)), answer.physical, place);
}
