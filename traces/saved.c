#include "traces/saved.h"

#include <unistd.h>

#include "profiler/profile.h"
#include "profiler/profiler.h"
#include "profiler/stacks.h"
#include "sim/board/board.h"
#include "sim/inputs.h"
#include "sim/linux/saved/saved.h"
#include "sim/snapshot.h"
#include "traces/format.h"
#include "traces/recorder.h"
#include "traces/replay.h"

enum { COMPRESSION_LEVEL = 3 };

uint64_t saved_log_end(const struct trace *state)
{
    const struct chunk *last = container_find(state->container, CHUNK_INPUTS);
    return last ? last->key : 0;
}

bool saved_has_kernel(const struct trace *state)
{
    return container_find(state->container,
                          isa_is_system(state->isa) ? CHUNK_HOST_FILE : CHUNK_LINUX) != NULL;
}

/* The replay that the machine follows, or NULL. */
static struct kernel *log_of(const struct machine *machine)
{
    if (isa_is_system(machine_isa(machine)))
        return board_log(machine);
    return input_replay_is(machine_kernel(machine)) ? machine_kernel(machine) : NULL;
}

/* Saving. */

/* A run that still follows a file has yet to meet some of its images, and its kernel. */
static bool copy_rest_of_source(const struct saved_run *run, struct container_writer *writer,
                                struct error *error)
{
    const struct container *source = run->source->container;
    size_t images;
    machine_images(run->machine, &images);
    struct buffer payload = {0};
    bool good = true;
    for (size_t i = 0; good && i < source->chunk_count; i++) {
        const struct chunk *chunk = &source->chunks[i];
        bool is_image = chunk->type == CHUNK_TRACE_IMAGE || chunk->type == CHUNK_TRACE_DEBUG;
        if (is_image ? chunk->key < images
                     : chunk->type != CHUNK_LINUX && chunk->type != CHUNK_HOST_FILE)
            continue;
        good = container_read(source, chunk, &payload, error);
        container_write(writer, chunk->type, chunk->key, &payload, COMPRESSION_LEVEL);
    }
    buffer_clear(&payload);
    return good;
}

static bool write_frontier(const struct saved_run *run, struct journal_writer *log,
                           struct error *error)
{
    struct machine *machine = run->machine;
    const struct stop *final = machine_final_stop(machine);
    if (!final && log_of(machine))
        return input_replay_copy(log_of(machine), log, error) &&
               copy_rest_of_source(run, log->container, error);
    input_log_put_end(log, machine, final ? final : &(struct stop){.reason = STOP_NONE});
    if (final)
        return true;
    if (!isa_is_system(machine_isa(machine)))
        return linux_save(machine, log->container, run->path, error);
    /* The board itself comes here by following the log. */
    host_files_save_stdin(board_input(machine), log->container);
    return true;
}

static bool write_future(const struct saved_run *run, struct container_writer *writer,
                         struct error *error)
{
    struct journal_writer log = {writer, CHUNK_INPUTS, .key = machine_now(run->machine)};
    bool is_past = run->history && history_is_past(run->history);
    bool good = !is_past || input_replay_copy(log_of(run->machine), &log, error);
    if (is_past)
        history_exchange(run->history);
    good = good && write_frontier(run, &log, error);
    if (is_past)
        history_exchange(run->history);
    log.key = log.event;
    journal_flush(&log);
    journal_writer_clear(&log);
    return good;
}

bool saved_write(const struct saved_run *run, struct error *error)
{
    struct container_writer *writer = container_writer_create(run->path, CONTAINER_STATE, error);
    if (!writer)
        return false;
    recorder_write_front(run->machine, writer, run->command);
    container_write(writer, CHUNK_SETTINGS, 0, run->settings, 0);
    snapshot_write(run->machine, writer);
    struct buffer stacks = {0};
    stacks_save(profiler_calls(run->profiler), run->machine, &stacks);
    container_write(writer, CHUNK_STACKS, machine_now(run->machine), &stacks, COMPRESSION_LEVEL);
    buffer_clear(&stacks);
    bool written = write_future(run, writer, error) && container_writer_finish(writer, error);
    container_writer_destroy(writer);
    return written;
}

/* Restoring. */

struct whole_restored {
    struct restored public;
    struct successor successor;
    const struct trace *state;
    struct host_files *hosts;
};

static struct kernel *take_over(struct successor *successor, struct machine *machine,
                                struct error *error)
{
    struct whole_restored *self = CONTAINER_OF(successor, struct whole_restored, successor);
    struct kernel *kernel = machine_kernel(machine);
    if (isa_is_system(self->state->isa))
        board_leave_log(machine);
    else
        kernel = linux_restore(machine, self->state->container, self->hosts, error);
    self->public.is_live = kernel != NULL;
    return kernel;
}

static bool prepare_kernel(struct whole_restored *self, const struct linux_options *world,
                           struct error *error)
{
    struct machine *machine = self->public.machine;
    self->hosts = host_files_create(self->state->container, machine, world, error);
    if (isa_is_system(self->state->isa))
        board_connect(machine, world->stdio[STDIN_FILENO], world->stdio[STDOUT_FILENO],
                      world->stdin_was_read);
    return self->hosts && input_replay_hand_over(log_of(machine), machine, &self->successor, error);
}

struct restored *restored_create(const struct trace *state, const struct linux_options *world,
                                 const struct machine_options *options, struct error *error)
{
    const struct container *container = state->container;
    struct whole_restored *self = NEW(struct whole_restored);
    *self = (struct whole_restored){{.machine = replay_create_machine(state, options, error),
                                     .has_kernel = saved_has_kernel(state)},
                                    {take_over},
                                    .state = state};
    const struct chunk *stacks = container_find(container, CHUNK_STACKS);
    if (self->public.machine &&
        (!stacks || container_read(container, stacks, &self->public.stacks, error)) &&
        (!self->public.has_kernel || prepare_kernel(self, world, error)))
        return &self->public;
    machine_destroy(self->public.machine);
    restored_destroy(&self->public);
    return NULL;
}

void restored_let_go(struct restored *restored)
{
    struct whole_restored *self = CONTAINER_OF(restored, struct whole_restored, public);
    host_files_close(self->hosts);
    linux_kill(restored->machine);
}

void restored_destroy(struct restored *restored)
{
    if (!restored)
        return;
    struct whole_restored *self = CONTAINER_OF(restored, struct whole_restored, public);
    host_files_destroy(self->hosts);
    buffer_clear(&restored->stacks);
    free(self);
}
