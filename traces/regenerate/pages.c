#include "traces/regenerate/pages.h"

enum { BYTE_LIMIT = UINT8_MAX + 1, PAIR_LIMIT = 1 << (32 - PAIR_BITS) };

static void read_mode(struct pages *pages, struct reader *in)
{
    struct paging *paging = &pages->paging;
    paging->privilege.mode = (uint8_t)reader_below(in, MMU_MODES);
    bool at_error_level = reader_below(in, 2);
    uint8_t asid = (uint8_t)reader_below(in, BYTE_LIMIT);
    pages->generation += at_error_level != paging->at_error_level || asid != paging->privilege.asid;
    paging->at_error_level = at_error_level;
    paging->privilege.asid = asid;
    paging->privilege.exception = (uint8_t)reader_below(in, EXCEPTION_CLASSES);
    paging->privilege.era = (uint8_t)reader_below(in, BYTE_LIMIT);
}

static void read_entry(struct pages *pages, struct reader *in)
{
    struct tlb_entry *entry = &pages->paging.tlb.entries[reader_below(in, CP0_TLB_ENTRIES)];
    entry->start = (uint32_t)reader_below(in, PAIR_LIMIT) << PAIR_BITS;
    entry->mask = (uint32_t)(((reader_below(in, PAIR_LIMIT) + 1) << PAIR_BITS) - 1);
    for (size_t i = 0; i < COUNT_OF(entry->low); i++)
        entry->low[i] = (uint32_t)reader_below(in, (uint64_t)UINT32_MAX + 1);
    entry->asid = (uint8_t)reader_below(in, BYTE_LIMIT);
    entry->global = reader_below(in, 2);
    in->failed |= !tlb_entry_is_possible(entry);
    pages->generation++;
}

bool pages_read_mark(struct pages *pages, enum mark_kind kind, struct reader *in)
{
    (kind == MARK_MODE ? read_mode : read_entry)(pages, in);
    return !in->failed;
}
