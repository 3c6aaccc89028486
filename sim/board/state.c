/* A board's state as files and checkpoints hold it. docs/formats.md gives the bytes. */
#include "sim/state.h"
#include "sim/board/malta.h"
#include "sim/snapshot.h"

enum { STATE_VERSION = 1, COPROCESSORS = 4 };

/* More than a year. The clocks catch up second by second, so a file may not claim any time. */
static const uint64_t MOST_CYCLES = (uint64_t)1 << 52;

/* A field of `struct board_state`: `count` numbers of `size` bytes in each of `units` devices. */
static const struct field {
    size_t offset, size, count, units, stride;
    uint64_t limit; /* 0 if any value that fits will do */
} fields[] = {
/* NOLINTBEGIN(bugprone-macro-parentheses): the path to a member cannot have any */
#define MEMBER(path) (((struct board_state *)0)->path)
#define AT(path) offsetof(struct board_state, path), sizeof MEMBER(path)
#define FLAG_OR(path, limit) _Generic(MEMBER(path), bool : 2, default : limit)
#define ONE(path, limit)                        \
    {                                           \
        AT(path), 1, 1, 0, FLAG_OR(path, limit) \
    }
#define ALL(path)                                    \
    {                                                \
        AT(path[0]), COUNT_OF(MEMBER(path)), 1, 0, 0 \
    }
#define UNITS(array) COUNT_OF(MEMBER(array)), sizeof MEMBER(array[0])
#define EACH(array, name)                                             \
    {                                                                 \
        AT(array[0].name), 1, UNITS(array), FLAG_OR(array[0].name, 0) \
    }
#define EACH_ALL(array, name)                                                  \
    {                                                                          \
        AT(array[0].name[0]), COUNT_OF(MEMBER(array[0].name)), UNITS(array), 0 \
    }
#define EXCEPTION(path)                                                     \
    ONE(path.code, EXCEPTION_CODES), ONE(path.pc, 0), ONE(path.in_slot, 0), \
        ONE(path.is_refill, 0), ONE(path.address, 0), ONE(path.coprocessor, COPROCESSORS)
    /* NOLINTEND(bugprone-macro-parentheses) */

    /* Files hold these in this order. New ones come last, and keep their values at reset when a
     * file lacks them. */
    ALL(cp0.regs),
    ONE(cp0.count_set, 0),
    ONE(cp0.timer_due, 0),
    EACH(tlb.entries, start),
    EACH(tlb.entries, mask),
    EACH_ALL(tlb.entries, low),
    EACH(tlb.entries, asid),
    EACH(tlb.entries, global),
    ALL(tlb.eras),
    EACH_ALL(uarts, received),
    EACH(uarts, received_count),
    EACH(uarts, enables),
    EACH(uarts, line_control),
    EACH(uarts, modem_control),
    EACH(uarts, scratch),
    EACH_ALL(uarts, divisor),
    EACH(uarts, has_fifos),
    EACH(uarts, has_sent),
    EACH(uarts, idle_polls),
    EACH(pic.chips, lines),
    EACH(pic.chips, requests),
    EACH(pic.chips, in_service),
    EACH(pic.chips, masked),
    EACH(pic.chips, by_level),
    EACH(pic.chips, first_vector),
    EACH(pic.chips, awaited),
    EACH(pic.chips, ends_at_once),
    EACH(pic.chips, shows_service),
    EACH(pic.chips, is_polled),
    ALL(rtc.bytes),
    ONE(rtc.index, RTC_BYTES),
    ONE(rtc.updated, 0),
    ALL(gt.regs),
    ONE(gt.has_moved, 0),
    {AT(pci.config[0][0]), PCI_CONFIG_WORDS, UNITS(pci.config), 0},
    ALL(fpga.values),
    ALL(power),
    ONE(skipped, 0),
    ONE(diversions, 0),
    ONE(next_poll, 0),
    ONE(was_listening, 0),
    ONE(next, NEXT_EXIT + 1),
    EXCEPTION(exception),
    ONE(status, UINT8_MAX + 1),
    ONE(progress.returned_at, 0),
    ONE(progress.restart, 0),
    ONE(progress.repeats, MOST_REPEATS + 1),
    EXCEPTION(progress.first),
    EACH_ALL(programs.layouts, images),
    EACH_ALL(programs.layouts, biases),
    EACH(programs.layouts, used),
    EACH(programs.layouts, era),
    ALL(programs.placed.images),
    ALL(programs.placed.biases),
};

static const bool HOST_IS_BIG_ENDIAN = BYTE_ORDER == BIG_ENDIAN;

static uint8_t *item_of(struct board_state *state, const struct field *field, size_t index)
{
    return (uint8_t *)state + field->offset + index / field->count * field->stride +
           index % field->count * field->size;
}

void state_save(struct kernel *kernel, struct buffer *out)
{
    struct board *board = board_of(kernel);
    buffer_put_number(out, STATE_VERSION);
    buffer_put_number(out, board->ram_bytes);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        buffer_put_number(out, field->units * field->count);
        for (size_t i = 0; i < field->units * field->count; i++)
            buffer_put_number(out, bytes_load(item_of(&board->state, field, i),
                                              (unsigned)field->size, HOST_IS_BIG_ENDIAN));
    }
}

static void take_field(struct reader *in, const struct field *field, struct board_state *state)
{
    size_t count = reader_below(in, field->units * field->count + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = field->limit ? reader_below(in, field->limit) : reader_number(in);
        in->failed |= value != uop_unsigned(value, (unsigned)field->size);
        bytes_store(item_of(state, field, i), (unsigned)field->size, HOST_IS_BIG_ENDIAN, value);
    }
}

static bool is_possible(const struct board_state *state, uint64_t event)
{
    uint64_t now = event + state->skipped;
    bool possible = event < MOST_CYCLES && state->skipped < MOST_CYCLES &&
                    state->diversions < MOST_CYCLES && state->cp0.count_set <= now &&
                    state->rtc.updated <= now && state->next_poll <= now + POLL_CYCLES;
    for (int i = 0; i < UARTS; i++)
        possible &= uart_room(&state->uarts[i]) <= UART_FIFO_BYTES &&
                    state->uarts[i].received_count <= UART_FIFO_BYTES;
    for (int i = 0; i < CP0_TLB_ENTRIES; i++)
        possible &= tlb_entry_is_possible(&state->tlb.entries[i]);
    return possible;
}

/* The MMU leads into RAM and flash without asking whether they are there. */
static bool has_memory(struct machine *machine, uint64_t ram_bytes)
{
    const struct memory *memory = machine_memory(machine);
    const struct memory_range *ranges = memory->ranges.items;
    return machine_space_count(machine) == 1 && !memory->shares.count &&
           memory->ranges.count == 2 && !ranges[0].start && ranges[0].end == ram_bytes &&
           ranges[0].permissions == MEMORY_PERMISSIONS && ranges[1].start == FLASH_IN_MEMORY &&
           ranges[1].end == FLASH_IN_MEMORY + FLASH_BYTES && ranges[1].permissions & MEMORY_EXEC;
}

bool state_restore(struct board *board, struct reader in)
{
    struct board_state state = board->state;
    uint64_t version = reader_number(&in), ram_bytes = reader_below(&in, BOARD_MOST_MEMORY + 1);
    for (size_t i = 0; i < COUNT_OF(fields) && in.next < in.end; i++)
        take_field(&in, &fields[i], &state);
    uint64_t event = machine_now(board->machine);
    if (in.failed || version != STATE_VERSION || !is_possible(&state, event) ||
        !has_memory(board->machine, ram_bytes))
        return false;
    board->state = state;
    board->ram_bytes = (uint32_t)ram_bytes;
    mmu_forget(&board->mmu, 0, (uint64_t)MMU_PAGES * MMU_PAGE_BYTES);
    processor_update_mode(board);
    board->kernel.alarm = event; /* a second waking at one event finds nothing to do */
    return true;
}

bool board_restore(struct machine *machine, const struct container *container,
                   const struct board_options *options, struct error *error)
{
    const struct chunk *chunk = container_find(container, CHUNK_BOARD);
    if (!chunk)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s is damaged: it lacks the state of its board; record it again",
                              container->path);
    struct buffer payload = {0};
    bool good = container_read(container, chunk, &payload, error);
    struct reader in = reader_of(&payload), start = in;
    if (good && reader_number(&start) > STATE_VERSION)
        good = error_set(error, "%s needs a later release of qsim, as its board is unknown here",
                         container->path);
    good = good && (state_restore(board_attach(machine, options), in) ||
                    container_malformed(container, chunk, error));
    buffer_clear(&payload);
    return good;
}
