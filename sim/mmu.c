#include "sim/mmu.h"

#include "sim/base/bytes.h"

void mmu_forget(struct mmu *mmu, guest_addr start, uint64_t size)
{
    for (guest_addr page = start; page < start + size; page += MMU_PAGE_BYTES) {
        bool was_known = false;
        for (unsigned mode = 0; mode < MMU_MODES; mode++) {
            mmu_entry *entry = &mmu->known[mode][page >> MMU_PAGE_BITS];
            if (*entry) {
                was_known = true;
                *entry = 0;
            }
        }
        if (was_known)
            mmu->forgotten(mmu->context, page);
    }
}

static enum fault_kind access_device(struct mmu *mmu, struct mmu_access *access)
{
    return mmu->reaches_devices && mmu->access_device(mmu, access) ? FAULT_NONE : FAULT_UNMAPPED;
}

enum fault_kind mmu_load(const struct memory *memory, guest_addr address, unsigned size,
                         uint64_t *value)
{
    if (address & (size - 1))
        return FAULT_MISALIGNED;
    mmu_entry entry = mmu_entry_at(memory->mmu, address);
    if (entry)
        return memory_load(memory, mmu_place(entry, address), size, value);
    struct mmu_access access = {.address = address, .size = size, .mask = UINT64_MAX};
    enum fault_kind fault = access_device(memory->mmu, &access);
    *value = access.value;
    return fault;
}

enum fault_kind mmu_store(struct memory *memory, guest_addr address, unsigned size, uint64_t value,
                          uint64_t mask)
{
    if (address & (size - 1))
        return FAULT_MISALIGNED;
    mmu_entry entry = mmu_entry_at(memory->mmu, address);
    if (!(entry & MEMORY_WRITE))
        return access_device(memory->mmu, &(struct mmu_access){address, size, true, value, mask});
    guest_addr place = mmu_place(entry, address);
    if (~mask)
        value = (memory_glance(memory, place, size) & ~mask) | (value & mask);
    return memory_store(memory, place, size, value);
}

/* For a debugger. */

unsigned mmu_flags_at(const struct memory *memory, guest_addr address)
{
    guest_addr place;
    return mmu_translate(memory, address, &place) ? memory_flags_at(memory, place) : 0;
}

static bool is_mapped(const struct memory *memory, guest_addr start, uint64_t size)
{
    for (guest_addr page = start & -MMU_PAGE_BYTES; page < start + size; page += MMU_PAGE_BYTES)
        if (!mmu_entry_at(memory->mmu, page))
            return false;
    return true;
}

static guest_addr place_of(const struct memory *memory, guest_addr address)
{
    return mmu_place(mmu_entry_at(memory->mmu, address), address);
}

bool mmu_peek(const struct memory *memory, guest_addr start, void *data, uint64_t size)
{
    if (!memory->mmu)
        return memory_peek(memory, start, data, size);
    bool mapped = is_mapped(memory, start, size);
    for (uint64_t i = 0; mapped && i < size; i++)
        memory_peek(memory, place_of(memory, start + i), (uint8_t *)data + i, 1);
    return mapped;
}

bool mmu_poke(struct memory *memory, guest_addr start, const void *data, uint64_t size)
{
    if (!memory->mmu)
        return memory_poke(memory, start, data, size);
    bool mapped = is_mapped(memory, start, size);
    for (uint64_t i = 0; mapped && i < size; i++)
        memory_poke(memory, place_of(memory, start + i), (const uint8_t *)data + i, 1);
    return mapped;
}

const uint8_t *mmu_view(const struct memory *memory, guest_addr start, uint64_t size)
{
    if (!memory->mmu)
        return memory_view(memory, start, size, MEMORY_MAPPED);
    guest_addr place = place_of(memory, start);
    for (guest_addr page = start & -MMU_PAGE_BYTES; page < start + size; page += MMU_PAGE_BYTES)
        if (!mmu_entry_at(memory->mmu, page) || place_of(memory, page) - page != place - start)
            return NULL;
    return memory_view(memory, place, size, MEMORY_MAPPED);
}

bool mmu_find_range(const struct memory *memory, guest_addr start, uint64_t size, guest_addr *place)
{
    guest_addr last = 0;
    *place = start;
    if (!memory->mmu)
        return size && start < memory->size && size <= memory->size - start;
    return size && size <= UINT32_MAX - start + 1 && mmu_translate(memory, start, place) &&
           mmu_translate(memory, start + size - 1, &last) && last - *place == size - 1;
}
