/* All that decides where a board's addresses lead, and in which mode it runs. A trace records the
 * changes to this, and not each physical address. */
#pragma once

#include "sim/board/tlb.h"

struct machine;

struct paging {
    struct tlb tlb; /* its era is in `privilege` */
    struct privilege privilege;
    bool at_error_level;
};

void paging_read(const struct machine *machine, struct paging *paging);
/* Whether every address leads to the same place, in the same mode. */
bool paging_is_same(const struct paging *a, const struct paging *b);

/* As the kernel mode would see it. */
static inline struct tlb_answer paging_look_up(const struct paging *paging, guest_addr address)
{
    return tlb_look_up(&paging->tlb, paging->privilege.asid, paging->at_error_level,
                       (uint32_t)address);
}

/* Where an address lies in the machine's memory under `paging`; false if it leads to none. */
bool paging_find_memory(const struct machine *machine, const struct paging *paging,
                        guest_addr address, uint32_t *place);
