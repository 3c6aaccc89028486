/* What the board's own files share. malta.c makes it the machine's kernel and keeps its time,
 * processor.c runs privileged instructions, exceptions.c takes exceptions, bus.c and ports.c lead
 * to the devices, loader.c is the boot loader, and state.c and past.c bring a board back. */
#pragma once

#include "isa/mips/mips.h"
#include "isa/mips/system.h"
#include "sim/base/map.h"
#include "sim/board/board.h"
#include "sim/board/console.h"
#include "sim/board/fpga.h"
#include "sim/board/gt64120.h"
#include "sim/board/pci.h"
#include "sim/board/pic.h"
#include "sim/board/programs.h"
#include "sim/board/rtc.h"
#include "sim/board/tlb.h"
#include "sim/board/uart.h"

/* Physical addresses. RAM lies in the machine's memory at its own, and the flash out of its way. */
enum {
    LOW_RAM_BYTES = 0x10000000,
    HIGH_RAM_START = 0x20000000, /* the RAM before this, and after the low RAM, is hidden */
    FLASH_START = 0x1e000000,
    BOOT_FLASH_START = 0x1fc00000, /* the same flash again */
    FLASH_BYTES = 4 << 20,
    FLASH_IN_MEMORY = BOARD_MOST_MEMORY,
};

/* All of RAM again, without a gap. */
#define WHOLE_RAM_START 0x80000000U

/* As in Cause. */
enum exception_code {
    EXCEPTION_INTERRUPT = 0,
    EXCEPTION_TLB_MODIFIED = 1,
    EXCEPTION_TLB_LOAD = 2,
    EXCEPTION_TLB_STORE = 3,
    EXCEPTION_ADDRESS_LOAD = 4,
    EXCEPTION_ADDRESS_STORE = 5,
    EXCEPTION_BUS_FETCH = 6,
    EXCEPTION_BUS_DATA = 7,
    EXCEPTION_SYSCALL = 8,
    EXCEPTION_BREAK = 9,
    EXCEPTION_RESERVED = 10,
    EXCEPTION_COPROCESSOR = 11,
    EXCEPTION_OVERFLOW = 12,
    EXCEPTION_TRAP = 13,
    EXCEPTION_FLOAT = 15,
    EXCEPTION_CODES
};

struct exception {
    enum exception_code code;
    uint32_t pc;
    bool in_slot, is_refill;
    uint32_t address; /* for those about memory */
    unsigned coprocessor;
};

enum { MOST_REPEATS = 1000 };

/* What tells a guest that faults in a loop from one that gets on. */
struct progress {
    uint64_t returned_at; /* the event of the last `eret` */
    uint32_t restart;     /* of the last exception */
    unsigned repeats;     /* exceptions in a row with nothing gained between */
    struct exception first;
};

/* Among the machine's images. The kernel's stands for its code that no file names. */
enum { IMAGE_PROGRAM = 1, IMAGE_KERNEL, IMAGE_FIRST_GIVEN };

enum board_uart { UART_CONSOLE, UART_SECOND, UART_ON_BOARD, UARTS };
enum { POWER_PORTS = 64, POLL_CYCLES = BOARD_HZ / 100 /* between looks at the console */ };

/* All that changes as a board runs, apart from its RAM and its `struct cpu`. It has no pointers,
 * and depends on nothing but the instructions that have run and the console's input. Every field
 * needs a row in state.c. */
struct board_state {
    struct cp0 cp0;
    struct tlb tlb;
    struct uart uarts[UARTS];
    struct pic pic;
    struct rtc rtc;
    struct gt64120 gt;
    struct pci pci;
    struct fpga fpga;
    uint8_t power[POWER_PORTS];

    uint64_t skipped;    /* cycles in which no instruction ran */
    uint64_t diversions; /* exceptions entered, and returns from them */
    uint64_t next_poll;  /* of the console */
    bool was_listening;  /* to the console, at the last poll */

    /* What happens before the next instruction. */
    enum { NEXT_RUN, NEXT_EXCEPTION, NEXT_RETURN, NEXT_WAIT, NEXT_EXIT } next;
    struct exception exception; /* NEXT_EXCEPTION; afterwards, the latest */
    int status;                 /* NEXT_EXIT */
    struct progress progress;

    struct programs programs;
};

struct board {
    struct kernel kernel;
    struct machine *machine;
    uint32_t ram_bytes;
    bool big_endian;
    struct board_state state;

    struct kernel *log; /* a replay's kernel, which stands in for the console; or NULL */
    struct console console;
    int output_error; /* the host's number */
    struct map warned;
    bool told_of_loop, told_of_call, told_of_zeros;
    struct page_index page_index;
    struct mmu mmu;
};

static inline struct board *board_of(struct kernel *kernel)
{
    return CONTAINER_OF(kernel, struct board, kernel);
}

static inline struct board *board_with(struct mmu *mmu)
{
    return CONTAINER_OF(mmu, struct board, mmu);
}

static inline uint64_t board_now(const struct board *board)
{
    return machine_now(board->machine) + board->state.skipped;
}

/* malta.c */
/* A board in its state at reset, in a machine that is not loaded yet. NULL on an error. */
struct board *board_create(const struct board_options *options, bool big_endian,
                           const struct machine_options *machine_options, struct error *error);
/* Makes one the machine's kernel, and leaves the memory alone. Without `options` it has no console,
 * and follows the kernel that the machine has, which is a replay's. */
struct board *board_attach(struct machine *machine, const struct board_options *options);
/* The instruction that is being stepped may have changed what happens next, or when. */
void board_review(struct board *board, bool used_device);
void board_exit(struct board *board, int status);

/* state.c */
void state_save(struct kernel *kernel, struct buffer *out);
/* Fails, and changes nothing, if no board could be in that state in this machine. */
bool state_restore(struct board *board, struct reader in);

/* past.c */
struct past *past_create_for_board(struct kernel *kernel, struct machine *machine);

/* processor.c */
enum fault_kind processor_execute(struct kernel *kernel, struct cpu *cpu, const struct insn *insn,
                                  struct stop *stop);
bool processor_execute_quietly(struct mmu *mmu, struct cpu *cpu, const struct insn *insn,
                               guest_addr pc);
/* Tells the MMU the mode and the rights that CP0 now gives. */
void processor_update_mode(struct board *board);
void processor_notice_endless_loop(struct board *board);
void processor_notice_empty_page(struct board *board, guest_addr pc);

/* exceptions.c */
void exceptions_on_syscall(struct kernel *kernel, struct machine *machine, struct stop *stop);
bool exceptions_take_fault(struct kernel *kernel, struct machine *machine, struct stop *fault);
void exceptions_interrupt(struct board *board, struct stop *stop);
/* For NEXT_EXCEPTION and NEXT_RETURN. */
void exceptions_enter(struct board *board);
void exceptions_return(struct board *board);
struct privilege exceptions_privilege(struct mmu *mmu);

/* loader.c */
/* A descriptor, or -1. `what` should be there. */
int board_open_file(const char *path, const char *what, uint64_t *size, struct error *error);
bool board_is_elf(int fd);

/* symbols.c */
/* After the program has been placed. */
bool symbols_load(struct board *board, const struct board_options *options, struct error *error);
void symbols_meet_code(struct board *board, guest_addr pc);

/* bus.c */
/* Fills in the board's part of its MMU. */
void bus_connect(struct board *board);
/* Where a physical address lies in the machine's memory; false if it is no RAM or flash. */
bool bus_find_memory(const struct board *board, uint32_t physical, uint32_t *place);
/* Once for each place, about the instruction that is being stepped. */
void bus_warn(struct board *board, const char *space, uint32_t address, bool is_store);

/* ports.c */
/* Places the power manager, as the boot loader does. */
void ports_reset(struct board_state *state);
/* A load or store of one byte of the PCI bus's I/O space. */
void ports_access(struct board *board, uint32_t port, bool is_store, uint8_t *value);
void ports_access_uart(struct board *board, enum board_uart which, unsigned number, bool is_store,
                       uint8_t *value);
