/* Runs a program to its end, noting all its state at random events. Then it goes back and forth
 * between those, and fails if the state is ever another. It prints where the run ended.
 *
 *     travel ENGINE SEED BUDGET SYSROOT PROGRAM [ARG...]
 *
 * With "malta" as SYSROOT, PROGRAM is firmware for the board.
 */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "sim/base/random.h"
#include "sim/board/board.h"
#include "sim/history.h"
#include "sim/linux/linux.h"
#include "sim/memory/contents.h"
#include "sim/state.h"

enum { LONGEST_STRIDE_BITS = 17, MOST_NOTES = 150, MOVES = 100, PROCESSORS = 2 };

static void add(uint64_t *digest, const void *bytes, size_t size)
{
    *digest = crc32_z(*digest, bytes, size);
}

static void add_change(void *digest, const struct memory_change *change)
{
    uint64_t fields[] = {change->kind,   change->start,
                         change->size,   change->permissions,
                         change->offset, change->segment ? change->segment->number + 1 : 0};
    add(digest, fields, sizeof fields);
    if (change->data || change->segment)
        add(digest, change->data ? change->data : change->segment->bytes + change->offset,
            change->size);
}

static void add_thread(uint64_t *digest, struct machine *machine, const struct thread_state *state)
{
    const struct thread *thread = &state->thread;
    const struct cpu *cpu = &state->cpu;
    uint64_t fields[] = {thread->id, thread->process,     thread->processor, thread->ended,
                         cpu->pc,    state->instructions, cpu->link,         cpu->in_slot};
    add(digest, fields, sizeof fields);
    add(digest, cpu->regs, machine_isa(machine)->register_count * sizeof *cpu->regs);
    if (thread->ended)
        return;
    memory_describe(machine_memory_of(machine, thread), add_change, digest);
    size_t count;
    const struct placement *placements = machine_placements_in(machine, thread->space, &count);
    add(digest, placements, count * sizeof *placements);
}

static uint64_t digest_of(struct machine *machine)
{
    struct machine_state state;
    machine_save_state(machine, &state);
    uint64_t digest = state.running;
    add(&digest, &state.events, sizeof state.events);
    ARRAY_EACH (thread, state.threads)
        add_thread(&digest, machine, thread);
    ARRAY_CLEAR(state.threads);
    struct kernel *kernel = machine_kernel(machine);
    struct buffer board = {0};
    if (kernel->save) {
        kernel->save(kernel, &board);
        add(&digest, board.data, board.size);
    }
    buffer_clear(&board);
    return digest;
}

static struct stop run_to(struct machine *machine, struct history *history, uint64_t event)
{
    struct stop stop;
    do {
        struct events limits = events_never();
        uint64_t limit = history_before_run(history);
        limits.of[EVENT_INSTRUCTIONS] = MIN(event, limit);
        stop = machine_run(machine, &limits);
    } while (history_after_run(history, &stop) && machine_now(machine) < event);
    return stop;
}

static void save_nothing(struct history_client *client, struct buffer *kept)
{
    (void)client, (void)kept;
}

static void restore_nothing(struct history_client *client, const struct buffer *kept)
{
    (void)client, (void)kept;
}

static void do_nothing(struct history_client *client)
{
    (void)client;
}

struct trip {
    struct machine *machine;
    struct history *history;
    uint64_t random;
    ARRAY(struct note {
        uint64_t event;
        uint64_t digest;
    })
    notes;
    struct error error;
};

static bool visit(struct trip *trip)
{
    struct note note = trip->notes.items[random_below(&trip->random, trip->notes.count)];
    return history_go(trip->history, note.event, &trip->error) &&
           (digest_of(trip->machine) == note.digest ||
            error_set(&trip->error, "the state at event %" PRIu64 " differs", note.event));
}

/* It also looks back in mid-run, and then runs from there on over the frontier. */
static bool travel(struct trip *trip)
{
    struct stop stop = {.reason = STOP_LIMIT};
    for (uint64_t event = 0; stop.reason == STOP_LIMIT;) {
        uint64_t bits =
            random_below(&trip->random, LONGEST_STRIDE_BITS) + trip->notes.count / MOST_NOTES;
        event += 1 + random_below(&trip->random, (uint64_t)2 << bits);
        do
            stop = run_to(trip->machine, trip->history, event);
        while (stop.reason == STOP_BREAKPOINT);
        ARRAY_PUSH(trip->notes,
                   (struct note){machine_now(trip->machine), digest_of(trip->machine)});
        if (stop.reason == STOP_LIMIT && random_below(&trip->random, 4) == 0)
            history_add_checkpoint(trip->history);
        if (random_below(&trip->random, 32) == 0 && !visit(trip))
            return false;
    }
    for (int i = 0; i < MOVES; i++)
        if (!visit(trip))
            return false;
    history_return(trip->history);
    fprintf(stderr, "%d %d %" PRIu64 " %zu\n", stop.reason == STOP_EXITED, stop.status,
            machine_now(trip->machine), history_usage(trip->history).checkpoints);
    return true;
}

int main(int argc, char **argv)
{
    enum { ENGINE = 1, SEED, BUDGET, SYSROOT, PROGRAM };
    if (argc <= PROGRAM)
        return 2;
    struct trip trip = {.random = strtoull(argv[SEED], NULL, 0)};
    struct linux_options options = {.path = argv[PROGRAM],
                                    .argv = (const char *const *)argv + PROGRAM,
                                    .envp = (const char *const[]){NULL},
                                    .sysroot = argv[SYSROOT],
                                    .processors = PROCESSORS,
                                    .stdio = {0, 1, 2}};
    struct history_client client = {save_nothing, do_nothing, do_nothing, restore_nothing};
    struct board_options board = {argv[PROGRAM], .memory_bytes = BOARD_USUAL_MEMORY, .output = 1};
    struct machine_options engine = {.engine = argv[ENGINE]};
    trip.machine = strcmp(argv[SYSROOT], "malta")
                       ? linux_create_machine(&options, &engine, &trip.error)
                       : board_create_machine(&board, &engine, &trip.error);
    if (trip.machine)
        trip.history = history_create(trip.machine, &client, strtoull(argv[BUDGET], NULL, 0));
    if (!trip.machine || !travel(&trip)) {
        fprintf(stderr, "travel: %s\n", trip.error.message);
        return 1;
    }
    history_close(trip.history);
    machine_destroy(trip.machine);
    history_destroy(trip.history);
    ARRAY_CLEAR(trip.notes);
    return 0;
}
