/* A board's paging as its trace tells it, with the latest answers kept. */
#pragma once

#include "sim/board/paging.h"
#include "traces/format.h"

enum { PAGES_KEPT = 256 };

/* Empty when zeroed. */
struct pages {
    struct paging paging;
    uint64_t generation; /* of the answers that still hold */
    struct kept_page {
        guest_addr page;
        uint64_t generation;
        struct tlb_answer answer;
    } kept[PAGES_KEPT];
};

/* Takes a MARK_MODE or MARK_TLB_ENTRY, whose kind has been read. False if it is malformed. */
bool pages_read_mark(struct pages *pages, enum mark_kind kind, struct reader *in);

/* Only a damaged trace has an address that leads nowhere. It is then in physical page 0. */
static inline struct tlb_answer pages_look_up(struct pages *pages, guest_addr address)
{
    guest_addr page = address / MMU_PAGE_BYTES;
    struct kept_page *kept = &pages->kept[page % PAGES_KEPT];
    if (kept->page != page || kept->generation != pages->generation)
        *kept = (struct kept_page){page, pages->generation,
                                   paging_look_up(&pages->paging, page * MMU_PAGE_BYTES)};
    struct tlb_answer answer = kept->answer;
    answer.physical += address % MMU_PAGE_BYTES;
    return answer;
}
