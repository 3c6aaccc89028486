/* Fills Unicorn's TLB from the guest's page flags. To Unicorn, a place in the memory is a physical
 * address. */
#include "sim/engine/unicorn/unicorn.h"

enum { TLB_FIRST_SIZE = 256, TLB_FULL_SIZE = 1 << 16 };

void unicorn_store_byte(struct unicorn *unicorn, uint32_t address, uint8_t byte, uintptr_t host_pc)
{
    struct memory *memory = unicorn->core->memory;
    guest_addr place;
    if (!memory_flags_let_store(mmu_translate(memory, address, &place)))
        unicorn_leave_at_fault(unicorn, host_pc);
    memory->base[place] = byte;
}

bool unicorn_fill_tlb(struct unicorn *unicorn, struct qemu_cpu *cpu, uint32_t address, int access,
                      int mode, uintptr_t host_pc)
{
    const struct memory *memory = unicorn->core->memory;
    guest_addr place;
    unsigned flags = mmu_translate(memory, address, &place);
    unicorn->cpu = cpu;

    bool writable = memory_flags_let_store(flags);
    if (access == QEMU_FETCH && !(flags & MEMORY_EXEC))
        unicorn_leave_between_regions(unicorn, address);
    bool readable = memory_flags_let_load(flags);
    if (access != QEMU_FETCH && !(access == QEMU_STORE ? writable : readable))
        unicorn_leave_at_fault(unicorn, host_pc);

    uint32_t size = (uint32_t)memory_page_size(memory), page = address & -size;
    int permissions = (readable ? QEMU_PAGE_READ : 0) | (writable ? QEMU_PAGE_WRITE : 0) |
                      (flags & MEMORY_EXEC ? QEMU_PAGE_EXEC : 0);
    unicorn->shim->tlb_set_page(cpu, page, place & -(guest_addr)size, permissions, mode, size);
    /* Unicorn never marks a page dirty by itself, and a store to a clean one takes its slow path.
     */
    if (writable)
        unicorn->shim->tlb_set_dirty(cpu, page);
    unicorn->filled[address >> memory->page_bits] = true;
    return true;
}

/* Page by page, because a whole flush may also shrink the TLB. */
void unicorn_forget_pages(struct engine *engine, guest_addr start, uint64_t size)
{
    struct unicorn *unicorn = CONTAINER_OF(engine, struct unicorn, engine);
    unsigned bits = unicorn->core->memory->page_bits;
    for (guest_addr page = start >> bits; page < (start + size) >> bits; page++) {
        if (unicorn->filled[page])
            unicorn->shim->tlb_flush_page(unicorn->cpu, (uint32_t)(page << bits));
        unicorn->filled[page] = false;
    }
}

/* The TLB is direct-mapped and starts so small that hot pages collide. It doubles when it is
 * flushed while mostly full, and there is no other way to ask. */
void unicorn_enlarge_tlb(struct unicorn *unicorn)
{
    uint32_t page_size = (uint32_t)memory_page_size(unicorn->core->memory);
    for (uint32_t size = TLB_FIRST_SIZE; size < TLB_FULL_SIZE; size *= 2) {
        for (int mode = 0; mode < (unicorn->core->memory->mmu ? MMU_MODES : 1); mode++)
            for (uint32_t i = 0; i < size / 4 * 3; i++)
                unicorn->shim->tlb_set_page(unicorn->cpu, i * page_size, 0, QEMU_PAGE_READ, mode,
                                            page_size);
        unicorn->shim->tlb_flush(unicorn->cpu);
    }
}
