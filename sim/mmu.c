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
