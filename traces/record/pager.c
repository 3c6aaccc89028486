/* Address spaces have different code at the same address. So a block's definition belongs to a
 * *frame*, a page of the memory, and the file says which frame each page of addresses stands for.
 * It says so again only when the page comes to lead to another frame that has blocks. */
#include "traces/record/pager.h"

#include "sim/machine.h"

void pager_clear(struct pager *pager)
{
    map_clear(&pager->bound);
    map_clear(&pager->planned);
}

static uint64_t frame_at(uint32_t place)
{
    return place / MMU_PAGE_BYTES + 1;
}

static void bind(struct pager *pager, guest_addr page, uint64_t frame)
{
    if (map_get_number(&pager->bound, page, 0) == frame)
        return;
    map_put_number(&pager->bound, page, 0, frame);
    struct buffer body = {0};
    buffer_put_number(&body, frame);
    timeline_add_change(pager->changes, machine_now(pager->machine), CHANGE_FRAME, page, body);
    buffer_clear(&body);
}

static void review_page(struct pager *pager, guest_addr page)
{
    uint32_t place;
    if (map_get_number(&pager->bound, page, 0) &&
        paging_find_memory(pager->machine, &pager->said, page, &place) &&
        map_get_number(&pager->planned, page, frame_at(place)))
        bind(pager, page, frame_at(place));
}

static void review_range(struct pager *pager, guest_addr start, uint64_t size)
{
    if (size / MMU_PAGE_BYTES <= pager->bound.capacity) {
        for (guest_addr page = start; page < start + size; page += MMU_PAGE_BYTES)
            review_page(pager, page);
        return;
    }
    ARRAY(guest_addr) pages = {0};
    MAP_EACH (slot, pager->bound)
        ARRAY_PUSH(pages, slot->key[0]);
    ARRAY_EACH (page, pages)
        review_page(pager, *page);
    ARRAY_CLEAR(pages);
}

static void review_entry(struct pager *pager, const struct tlb_entry *entry)
{
    review_range(pager, entry->start, (uint64_t)entry->mask + 1);
}

static void put_mark(struct pager *pager, enum mark_kind kind, const uint64_t *fields, size_t count)
{
    struct buffer *out = timeline_add(pager->marks, machine_now(pager->machine), kind);
    for (size_t i = 0; i < count; i++)
        buffer_put_number(out, fields[i]);
}

static void put_entry(struct pager *pager, unsigned index)
{
    const struct tlb_entry *entry = &pager->said.tlb.entries[index];
    const uint64_t fields[] = {index,
                               entry->start >> PAIR_BITS,
                               entry->mask >> PAIR_BITS,
                               entry->low[0],
                               entry->low[1],
                               entry->asid,
                               entry->global};
    put_mark(pager, MARK_TLB_ENTRY, fields, COUNT_OF(fields));
}

static void put_mode(struct pager *pager)
{
    struct privilege privilege = pager->said.privilege;
    const uint64_t fields[] = {privilege.mode, pager->said.at_error_level, privilege.asid,
                               privilege.exception, privilege.era};
    put_mark(pager, MARK_MODE, fields, COUNT_OF(fields));
}

void pager_note(struct pager *pager, bool everything)
{
    struct paging old = pager->said, *now = &pager->said;
    paging_read(pager->machine, now);
    bool has_other_level = old.at_error_level != now->at_error_level;
    if (everything || has_other_level ||
        memcmp(&old.privilege, &now->privilege, sizeof old.privilege) != 0)
        put_mode(pager);
    if (has_other_level)
        review_range(pager, 0, KSEG0);
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++) {
        bool is_same = tlb_entry_is_same(&old.tlb.entries[i], &now->tlb.entries[i]);
        if (everything || !is_same)
            put_entry(pager, i);
        if (!is_same) /* it may have hidden another */
            review_entry(pager, &old.tlb.entries[i]);
        if (!is_same || old.privilege.asid != now->privilege.asid)
            review_entry(pager, &now->tlb.entries[i]);
    }
}

static guest_addr page_of(const struct region *region)
{
    return region->blocks.items[0]->start & -(guest_addr)MMU_PAGE_BYTES;
}

uint64_t pager_begin_region(struct pager *pager, const struct region *region)
{
    guest_addr page = page_of(region);
    if (page >= KSEG0 && page < KSEG2)
        return 0;
    uint64_t frame = frame_at((uint32_t)(page + region->displacement));
    map_put_number(&pager->planned, page, frame, true);
    bind(pager, page, frame);
    return frame;
}

void pager_end_region(struct pager *pager, const struct region *region)
{
    review_page(pager, page_of(region));
}
