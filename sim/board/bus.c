/* The physical addresses: what lies at each, and the byte order in which it answers. */
#include <byteswap.h>
#include <inttypes.h>

#include "sim/board/malta.h"

enum {
    FPGA_START = 0x1f000000,
    FPGA_UART = 0x900,
    FPGA_UART_SPACING = 8,
    WORD_BYTES = sizeof(uint32_t),
    MOST_WARNINGS = 20,
};

/* An access to part of one word, with its bytes where the processor has them in that word. */
struct cycle {
    uint32_t physical; /* of the word */
    bool is_store;
    uint32_t value, mask;
};

/* Memory. */

bool bus_find_memory(const struct board *board, uint32_t physical, uint32_t *place)
{
    if (physical - FLASH_START < FLASH_BYTES || physical - BOOT_FLASH_START < FLASH_BYTES) {
        *place = FLASH_IN_MEMORY + physical % FLASH_BYTES;
        return true;
    }
    *place = physical % WHOLE_RAM_START;
    return *place < board->ram_bytes && (physical < LOW_RAM_BYTES || physical >= HIGH_RAM_START);
}

static mmu_entry look_up(struct mmu *mmu, guest_addr page)
{
    const struct board *board = board_with(mmu);
    uint32_t physical, place;
    enum tlb_result result =
        tlb_translate(&board->state.tlb, &board->state.cp0, (uint32_t)page, &physical);
    if (result > TLB_CLEAN || !bus_find_memory(board, physical, &place))
        return 0;
    bool is_writable = result == TLB_WRITABLE && place < FLASH_IN_MEMORY;
    return place | MEMORY_READ | (is_writable ? MEMORY_WRITE : 0);
}

static void forget_aliases(struct mmu *mmu, guest_addr frame)
{
    const struct tlb *tlb = &board_with(mmu)->state.tlb;
    tlb_forget_aliases(tlb, (uint32_t)frame, mmu);
    tlb_forget_aliases(tlb, (uint32_t)frame + WHOLE_RAM_START, mmu);
}

/* Devices. */

void bus_warn(struct board *board, const char *space, uint32_t address, bool is_store)
{
    if (board->log || board->warned.count > MOST_WARNINGS ||
        map_get_number(&board->warned, address, (uintptr_t)space))
        return;
    map_put_number(&board->warned, address, (uintptr_t)space, true);
    if (board->warned.count > MOST_WARNINGS)
        machine_notice(board->machine, "there are more accesses that reach no device");
    else
        machine_notice(
            board->machine, "no device takes the %s %s 0x%" PRIx32 " at pc 0x%08" PRIx64 "; %s",
            is_store ? "store to" : "load from", space, address, machine_cpu(board->machine)->pc,
            is_store ? "it is ignored" : "it reads as all ones");
}

static uint32_t swap_if(bool swaps, uint32_t word)
{
    return swaps ? bswap_32(word) : word;
}

static uint32_t merge(uint32_t old, uint32_t value, uint32_t mask)
{
    return (old & ~mask) | (value & mask);
}

static void access_config(struct board *board, struct cycle *cycle)
{
    struct board_state *state = &board->state;
    enum pci_function function;
    unsigned word;
    if (!pci_find(gt_read(&state->gt, GT_CONFIG_ADDRESS), &function, &word)) {
        gt_note_master_abort(&state->gt);
        cycle->value = UINT32_MAX;
        return;
    }
    bool swaps = function != PCI_GT64120 && gt_swaps_config(&state->gt);
    uint32_t old = swap_if(swaps, state->pci.config[function][word]);
    if (cycle->is_store)
        pci_write(&state->pci, function, word,
                  swap_if(swaps, merge(old, cycle->value, cycle->mask)));
    cycle->value = old;
}

static void access_gt(struct board *board, unsigned offset, struct cycle *cycle)
{
    struct gt64120 *gt = &board->state.gt;
    if (offset == GT_CONFIG_DATA)
        access_config(board, cycle);
    else if (cycle->is_store)
        gt_write(gt, offset, merge(gt_read(gt, offset), cycle->value, cycle->mask));
    else if (offset == GT_ACKNOWLEDGE)
        cycle->value = pic_acknowledge(&board->state.pic);
    else
        cycle->value = gt_read(gt, offset);
}

static void access_ports(struct board *board, uint32_t first, struct cycle *cycle)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < WORD_BYTES; i++) {
        uint8_t byte = (uint8_t)(cycle->value >> 8 * i);
        if (cycle->mask >> 8 * i & UINT8_MAX)
            ports_access(board, first + i, cycle->is_store, &byte);
        result |= (uint32_t)byte << 8 * i;
    }
    cycle->value = result;
}

/* All behind the system controller is little-endian. Returns false for a bus error. */
static bool access_controller(struct board *board, struct cycle *cycle)
{
    uint32_t offset;
    enum gt_window window = gt_decode(&board->state.gt, cycle->physical, &offset);
    cycle->value = swap_if(board->big_endian, cycle->value);
    cycle->mask = swap_if(board->big_endian, cycle->mask);
    if (window == GT_REGISTERS) {
        access_gt(board, offset, cycle);
    } else if (window == GT_PCI_IO) {
        access_ports(board, offset, cycle);
    } else if (window == GT_PCI_MEMORY) {
        bus_warn(board, "PCI address", cycle->physical, cycle->is_store);
        cycle->value = UINT32_MAX;
    } else if (cycle->is_store) { /* the processor has gone on before a store can fail */
        bus_warn(board, "physical address", cycle->physical, true);
    } else {
        return false;
    }
    cycle->value = swap_if(board->big_endian, cycle->value);
    return true;
}

static bool access_word(struct board *board, uint32_t physical, struct mmu_access *access)
{
    unsigned first = physical % WORD_BYTES;
    unsigned shift = 8 * (board->big_endian ? WORD_BYTES - access->size - first : first);
    struct cycle cycle = {
        .physical = physical - first,
        .is_store = access->is_store,
        .value = (uint32_t)access->value << shift,
        .mask = (uint32_t)uop_unsigned(access->mask, access->size) << shift,
    };
    bool done = access_controller(board, &cycle);
    access->value = uop_unsigned(cycle.value >> shift, access->size);
    return done;
}

/* Its registers answer alike to an access of any size. */
static void access_fpga(struct board *board, uint32_t physical, struct mmu_access *access)
{
    unsigned offset = physical % FPGA_BYTES & -WORD_BYTES;
    uint32_t value = (uint32_t)uop_unsigned(access->value, access->size);
    enum fpga_result result = FPGA_DONE;
    if (offset - FPGA_UART < UART_REGISTERS * FPGA_UART_SPACING) {
        uint8_t byte = (uint8_t)value;
        ports_access_uart(board, UART_ON_BOARD, (offset - FPGA_UART) / FPGA_UART_SPACING,
                          access->is_store, &byte);
        value = byte;
    } else {
        result = access->is_store ? fpga_write(&board->state.fpga, offset, value)
                                  : fpga_read(&board->state.fpga, offset, &value);
    }
    if (result == FPGA_RESETS)
        board_exit(board, 0);
    if (result == FPGA_NO_REGISTER) {
        bus_warn(board, "board register", physical, access->is_store);
        value = UINT32_MAX;
    }
    access->value = uop_unsigned(value, access->size);
}

static bool access_physical(struct board *board, uint32_t physical, struct mmu_access *access)
{
    uint32_t place;
    if (bus_find_memory(board, physical, &place))
        bus_warn(board, "read-only flash address", physical, true);
    else if (physical - FPGA_START < FPGA_BYTES)
        access_fpga(board, physical, access);
    else
        return access_word(board, physical, access);
    return true;
}

/* A doubleword is two accesses. */
static bool access_halves(struct board *board, uint32_t physical, struct mmu_access *access)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 2; i++) {
        unsigned shift = i != board->big_endian ? 8 * WORD_BYTES : 0;
        struct mmu_access half = *access;
        half.size = WORD_BYTES;
        half.value >>= shift;
        if (!access_physical(board, physical + i * WORD_BYTES, &half))
            return false;
        result |= half.value << shift;
    }
    access->value = result;
    return true;
}

static bool access_device(struct mmu *mmu, struct mmu_access *access)
{
    struct board *board = board_with(mmu);
    uint32_t physical;
    assert(access->size);
    if (tlb_translate(&board->state.tlb, &board->state.cp0, (uint32_t)access->address, &physical) >
            (access->is_store ? TLB_WRITABLE : TLB_CLEAN) ||
        !(access->size > WORD_BYTES ? access_halves : access_physical)(board, physical, access))
        return false;
    /* A handler that talks to a device may be interrupted again and again, and still get on. */
    if (board->state.exception.code == EXCEPTION_INTERRUPT)
        board->state.progress.repeats = 0;
    board_review(board, true);
    return true;
}

void bus_connect(struct board *board)
{
    struct mmu *mmu = &board->mmu;
    mmu->look_up = look_up;
    mmu->access_device = access_device;
    mmu->forget_aliases = forget_aliases;
    mmu->execute_quietly = processor_execute_quietly;
    mmu->fixed_start = KSEG0;
    mmu->fixed_end = KSEG2;
}
