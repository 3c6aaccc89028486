/* The board as a machine's kernel: its time, its interrupt lines, and waiting. */
#include "sim/board/malta.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "sim/inputs.h"

enum {
    BUSY_POLL_CYCLES = BOARD_HZ / 1000, /* while input is coming */
    PATIENT_POLLS = 16,                 /* of the line status; a sender makes fewer */
    MOST_LOGGED_DAYS = 30,              /* of one `wait` in a replay */
};

static const uint64_t DAY_CYCLES = (uint64_t)BOARD_HZ * 24 * 60 * 60;

static void update_lines(struct board_state *state)
{
    pic_set_line(&state->pic, IRQ_CONSOLE, uart_interrupts(&state->uarts[UART_CONSOLE]));
    pic_set_line(&state->pic, IRQ_SECOND_UART, uart_interrupts(&state->uarts[UART_SECOND]));
    pic_set_line(&state->pic, IRQ_RTC, rtc_interrupts(&state->rtc));
    cp0_set_line(&state->cp0, LINE_8259, pic_interrupts(&state->pic));
    cp0_set_line(&state->cp0, LINE_BOARD_UART, uart_interrupts(&state->uarts[UART_ON_BOARD]));
}

/* Input is held back until the guest waits for it, since setting up a UART loses what it holds. */
static void poll_console(struct board *board, uint64_t now)
{
    struct board_state *state = &board->state;
    struct uart *uart = &state->uarts[UART_CONSOLE];
    bool listens = uart_interrupts_on_input(uart);
    bool polls = uart->idle_polls >= (board->console.is_terminal ? 1 : PATIENT_POLLS);
    uint8_t bytes[UART_FIFO_BYTES];
    size_t count = 0;
    if (board->log)
        count = input_replay_take_input(board->log, board->machine, bytes, uart_room(uart));
    else if (polls || (listens && state->was_listening))
        count = console_read(&board->console, bytes, uart_room(uart));
    if (count)
        machine_note_input(board->machine, bytes, count);
    for (size_t i = 0; i < count; i++)
        uart_receive(uart, bytes[i]);
    state->was_listening = listens;
    state->next_poll = now + (count ? BUSY_POLL_CYCLES : POLL_CYCLES);
}

static void run_devices(struct board *board)
{
    struct board_state *state = &board->state;
    uint64_t now = board_now(board);
    bool polls = state->next_poll <= now, ticks = rtc_due(&state->rtc) <= now;
    cp0_run_timer(&state->cp0, now);
    if (ticks)
        rtc_run(&state->rtc, now);
    if (polls)
        poll_console(board, now);
    if (polls && state->next == NEXT_RUN)
        processor_notice_endless_loop(board);
    if (polls || ticks)
        update_lines(state);
}

static uint64_t next_due(const struct board_state *state)
{
    uint64_t rtc = rtc_due(&state->rtc);
    return MIN(MIN(state->cp0.timer_due, state->next_poll), rtc);
}

/* It is always for after the next instruction, at the earliest. */
static void set_alarm(struct board *board)
{
    const struct board_state *state = &board->state;
    uint64_t soonest = board_now(board) + 1, due = next_due(state);
    if (state->next != NEXT_RUN || cp0_takes_interrupt(&state->cp0) || board->output_error)
        due = soonest;
    if (board->log)
        due = MIN(due, MIN(board->log->alarm, JOURNAL_EVENT_LIMIT) + state->skipped);
    board->kernel.alarm = MAX(due, soonest) - state->skipped;
}

void board_review(struct board *board, bool used_device)
{
    if (used_device)
        update_lines(&board->state);
    set_alarm(board);
}

void board_exit(struct board *board, int status)
{
    board->state.next = NEXT_EXIT;
    board->state.status = status;
}

/* Waiting. */

static bool would_wake(const struct board_state *state, enum pic_irq irq)
{
    return cp0_unmasked_lines(&state->cp0) >> LINE_8259 & 1 && pic_would_pass(&state->pic, irq);
}

/* A damaged log may promise input that never comes. */
static bool input_may_wake(const struct board *board, uint64_t waited)
{
    bool may_come = board->log ? input_replay_has_more(board->log, board->machine) &&
                                     waited <= MOST_LOGGED_DAYS * DAY_CYCLES
                               : !board->console.has_ended;
    const struct uart *uart = &board->state.uarts[UART_CONSOLE];
    return may_come && uart_interrupts_on_input(uart) && uart_room(uart) &&
           would_wake(&board->state, IRQ_CONSOLE);
}

/* An alarm that has not rung in a day never will. */
static bool time_may_wake(const struct board_state *state, uint64_t waited)
{
    return (cp0_unmasked_lines(&state->cp0) >> LINE_TIMER & 1 &&
            state->cp0.timer_due != BOARD_NEVER) ||
           (rtc_due(&state->rtc) != BOARD_NEVER && would_wake(state, IRQ_RTC) &&
            waited <= DAY_CYCLES);
}

static bool is_log_due(const struct board *board)
{
    return board->log && input_replay_is_due(board->log, board->machine);
}

/* For a person at the console the time passes, or an idle guest would keep the host busy. The guest
 * cannot tell. */
static void wait_for_interrupt(struct board *board, struct stop *stop)
{
    struct board_state *state = &board->state;
    for (uint64_t waited = 0; !cp0_pending_lines(&state->cp0);) {
        bool by_time = time_may_wake(state, waited), by_input = input_may_wake(board, waited);
        if (!by_time && !by_input) {
            *stop = (struct stop){STOP_REFUSED,
                                  .detail = "the processor is in `wait`, and no interrupt that it "
                                            "has unmasked can come"};
            return;
        }
        if (machine_is_interrupted(board->machine) || is_log_due(board)) {
            stop->reason = STOP_INTERRUPTED;
            return;
        }
        uint64_t cycles = next_due(state) - board_now(board);
        if (by_input && board->console.is_terminal)
            console_wait(&board->console, cycles);
        else if (!by_time && !board->log)
            console_wait(&board->console, BOARD_NEVER);
        state->skipped += cycles;
        waited += cycles;
        run_devices(board);
    }
    state->next = NEXT_RUN;
}

/* The kernel's interface. */

static void stop_for_output(struct board *board, struct stop *stop)
{
    if (board->output_error == EPIPE) {
        *stop = (struct stop){STOP_KILLED, .signal = SIGPIPE};
    } else if (board->output_error != EINTR) {
        *stop = (struct stop){.reason = STOP_REFUSED};
        snprintf(stop->detail, sizeof stop->detail, "cannot write the console's output: %s",
                 strerror(board->output_error));
    }
    board->output_error = 0;
}

static void act(struct board *board, struct stop *stop)
{
    struct board_state *state = &board->state;
    run_devices(board);
    if (state->next == NEXT_EXIT)
        *stop = (struct stop){STOP_EXITED, .status = state->status};
    else if (state->next == NEXT_RETURN)
        exceptions_return(board);
    else if (state->next == NEXT_WAIT)
        wait_for_interrupt(board, stop);

    /* A branch and its delay slot are not parted. */
    if (stop->reason == STOP_NONE && state->next == NEXT_RUN &&
        !machine_cpu(board->machine)->in_slot && cp0_takes_interrupt(&state->cp0))
        exceptions_interrupt(board, stop);
    if (stop->reason == STOP_NONE && state->next == NEXT_EXCEPTION)
        exceptions_enter(board);
    if (stop->reason == STOP_NONE && board->output_error)
        stop_for_output(board, stop);
}

/* The user's changes and the end of a recording come where the run had stopped: after the board has
 * acted, or where it was kept from that. */
static void wake(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    struct board *board = board_of(kernel);
    act(board, stop);
    bool has_acted = stop->reason == STOP_NONE;
    if (board->log && (has_acted || (is_log_due(board) && !stop_is_final(stop)))) {
        struct stop logged = {.reason = STOP_NONE};
        kernel->applies_log = true;
        board->log->wake(board->log, machine, &logged);
        kernel->applies_log = false;
        /* A recorded crash is left to happen by itself. */
        if (logged.reason != STOP_NONE || !is_log_due(board))
            *stop = logged;
    }
    if (has_acted && stop->reason == STOP_NONE)
        set_alarm(board);
}

/* Whatever the board does within one event adds to one of these. */
static uint64_t phase(struct kernel *kernel)
{
    const struct board_state *state = &board_of(kernel)->state;
    return state->skipped + state->diversions;
}

static void meet_code(struct mmu *mmu, guest_addr pc)
{
    symbols_meet_code(board_with(mmu), pc);
    processor_notice_empty_page(board_with(mmu), pc);
}

static void destroy(struct kernel *kernel)
{
    struct board *board = board_of(kernel);
    if (board->log)
        board->log->destroy(board->log);
    console_clear(&board->console);
    map_clear(&board->warned);
    programs_clear_index(&board->page_index);
    free(board);
}

static void reset(struct board_state *state, bool big_endian)
{
    cp0_reset(&state->cp0, big_endian);
    tlb_reset(&state->tlb);
    rtc_reset(&state->rtc);
    gt_reset(&state->gt, big_endian);
    pci_reset(&state->pci);
    ports_reset(state);
    fpga_reset(&state->fpga, big_endian);
}

struct board *board_attach(struct machine *machine, const struct board_options *options)
{
    struct board *board = NEW(struct board);
    board->kernel = (struct kernel){.syscall = exceptions_on_syscall,
                                    .wake = wake,
                                    .destroy = destroy,
                                    .takes_fault = exceptions_take_fault,
                                    .execute = processor_execute,
                                    .create_past = past_create_for_board,
                                    .save = state_save,
                                    .phase = phase};
    board->machine = machine;
    board->big_endian = machine_isa(machine)->big_endian;
    reset(&board->state, board->big_endian);
    board->console = (struct console){.input = -1, .output = -1};
    if (options)
        console_init(&board->console, options->input, options->output, options->input_was_read);
    else
        board->log = machine_kernel(machine);
    bus_connect(board);
    board->mmu.meet_code = meet_code;
    board->mmu.privilege = exceptions_privilege;
    processor_update_mode(board);
    machine_set_mmu(machine, &board->mmu);
    machine_set_kernel(machine, &board->kernel);
    return board;
}

struct board *board_create(const struct board_options *options, bool big_endian,
                           const struct machine_options *machine_options, struct error *error)
{
    struct machine *machine =
        machine_create(&mips_system_variants[big_endian], machine_options, error);
    if (!machine)
        return NULL;
    memory_map(machine_memory(machine), 0, options->memory_bytes, MEMORY_PERMISSIONS);
    memory_map(machine_memory(machine), FLASH_IN_MEMORY, FLASH_BYTES, MEMORY_EXEC);
    struct board *board = board_attach(machine, options);
    board->ram_bytes = (uint32_t)options->memory_bytes;
    return board;
}

uint32_t board_cp0_register(const struct machine *machine, unsigned number)
{
    const struct board *board = board_of(machine_kernel(machine));
    struct cp0 copy = board->state.cp0;
    return cp0_read(&copy, number, board_now(board));
}

/* Saved states. */

struct kernel *board_log(const struct machine *machine)
{
    return board_of(machine_kernel(machine))->log;
}

int board_input(const struct machine *machine)
{
    return board_of(machine_kernel(machine))->console.input;
}

void board_connect(struct machine *machine, int input, int output, bool *input_was_read)
{
    console_init(&board_of(machine_kernel(machine))->console, input, output, input_was_read);
}

void board_leave_log(struct machine *machine)
{
    board_of(machine_kernel(machine))->log = NULL;
}

const struct tlb *board_tlb(const struct machine *machine)
{
    return &board_of(machine_kernel(machine))->state.tlb;
}
