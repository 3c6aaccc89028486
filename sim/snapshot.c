/* A snapshot is a journal of the changes that build its memory up from nothing, a chunk with the
 * threads, and one with the running processor. That comes last, so a snapshot that has it is whole.
 */
#include "sim/snapshot.h"

#include <stdio.h>

#include "sim/memory/contents.h"

/* Writing. */

static void put_memory_change(void *journal, const struct memory_change *change)
{
    struct entry entry = entry_of_memory_change(change);
    journal_put(journal, &entry);
}

static void write_segment(struct journal_writer *journal, const struct segment *segment)
{
    enum { PIECE = 4096 };
    static const uint8_t zeros[PIECE];
    journal_put(journal,
                &(struct entry){ENTRY_SEGMENT, .segment = segment->number, .value = segment->size});
    for (uint64_t at = 0; at < segment->extent; at += PIECE)
        if (memcmp(segment->bytes + at, zeros, PIECE) != 0)
            journal_put(journal,
                        &(struct entry){ENTRY_FILL, .segment = segment->number, .address = at,
                                        .size = PIECE, .data = segment->bytes + at});
}

static void write_space(struct journal_writer *journal, const struct machine *machine,
                        const struct memory *memory)
{
    memory_describe(memory, put_memory_change, journal);
    size_t count;
    const struct placement *placements = machine_placements_in(machine, memory->space, &count);
    for (size_t i = 0; i < count; i++) {
        struct entry entry = entry_of_placement(machine, memory->space, &placements[i]);
        journal_put(journal, &entry);
    }
}

static void write_memory(struct machine *machine, struct container_writer *writer)
{
    struct journal_writer journal = {writer, CHUNK_MEMORY, .key = machine_now(machine)};
    size_t count;
    struct segment *const *segments = machine_segments(machine, &count);
    for (size_t i = 0; i < count; i++)
        write_segment(&journal, segments[i]);
    for (size_t i = 0; i < machine_space_count(machine); i++)
        write_space(&journal, machine, machine_memory_at(machine, i));
    for (size_t i = 0; i < count; i++)
        if (segments[i]->ended)
            journal_put(&journal,
                        &(struct entry){ENTRY_SEGMENT_END, .segment = segments[i]->number});
    journal_flush(&journal);
    journal_writer_clear(&journal);
}

static void put_numbers(struct buffer *buffer, const uint64_t *numbers, size_t count)
{
    buffer_put_number(buffer, count);
    for (size_t i = 0; i < count; i++)
        buffer_put_number(buffer, numbers[i]);
}

static void put_cpu(struct buffer *buffer, const struct isa *isa, const struct cpu *cpu)
{
    put_numbers(buffer, cpu->regs, isa->register_count);
    buffer_put_number(buffer, cpu->pc);
    buffer_put_number(buffer, cpu->link);
    buffer_put_number(buffer, cpu->in_slot);
    buffer_put_number(buffer, cpu->in_slot && cpu->taken);
    buffer_put_number(buffer, cpu->in_slot && cpu->taken ? cpu->target : 0);
}

void snapshot_put_thread(struct buffer *buffer, const struct thread *thread)
{
    const uint64_t fields[] = {thread->space, thread->processor, thread->id, thread->process,
                               thread->ended};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_put_number(buffer, fields[i]);
    buffer_put_string(buffer, thread->name);
}

static void put_threads(struct buffer *buffer, const struct isa *isa,
                        const struct machine_state *state)
{
    buffer_put_number(buffer, state->spaces_made);
    buffer_put_number(buffer, state->segments_made);
    put_numbers(buffer, state->processor_instructions, MACHINE_MAX_PROCESSORS);
    buffer_put_number(buffer, state->threads.count);
    ARRAY_EACH (each, state->threads) {
        snapshot_put_thread(buffer, &each->thread);
        buffer_put_number(buffer, each->instructions);
        if (!each->thread.ended && each->thread.number != state->running)
            put_cpu(buffer, isa, &each->cpu);
    }
    ARRAY_EACH (each, state->threads)
        if (each->waits)
            buffer_put_number(buffer, each->thread.number);
}

void snapshot_write(struct machine *machine, struct container_writer *writer)
{
    write_memory(machine, writer);

    struct machine_state state;
    machine_save_state(machine, &state);
    struct buffer buffer = {0};
    put_threads(&buffer, machine_isa(machine), &state);
    container_write(writer, CHUNK_THREADS, machine_now(machine), &buffer, 1);

    struct kernel *kernel = machine_kernel(machine);
    if (kernel && kernel->save) {
        buffer.size = 0;
        kernel->save(kernel, &buffer);
        container_write(writer, CHUNK_BOARD, machine_now(machine), &buffer, 1);
    }

    const struct thread *thread = machine_thread(machine);
    size_t image_count;
    machine_images(machine, &image_count);
    const uint64_t fields[] = {thread->number, thread->processor, thread->space, image_count};
    buffer.size = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_put_number(&buffer, fields[i]);
    put_numbers(&buffer, state.events.of, event_kinds_of(machine_isa(machine)));
    put_cpu(&buffer, machine_isa(machine), machine_cpu(machine));
    container_write(writer, CHUNK_PROCESSOR, machine_now(machine), &buffer, 0);
    buffer_clear(&buffer);
    ARRAY_CLEAR(state.threads);
}

/* Reading. */

/* The file may have fewer than `room`, if it is from a release that knew fewer. */
static void take_numbers(struct reader *reader, uint64_t *numbers, size_t room)
{
    size_t count = reader_below(reader, room + 1);
    for (size_t i = 0; i < count; i++)
        numbers[i] = reader_number(reader);
}

static void take_cpu(struct reader *reader, const struct isa *isa, struct cpu *cpu)
{
    take_numbers(reader, cpu->regs, isa->register_count);
    cpu->pc = reader_number(reader) & isa->address_mask;
    cpu->link = reader_number(reader);
    cpu->in_slot = reader_below(reader, 2);
    cpu->taken = reader_below(reader, 2);
    cpu->target = reader_number(reader) & isa->address_mask;
    for (unsigned i = 0; i < isa->register_count; i++)
        cpu->regs[i] = isa_fit_register(isa, i, cpu->regs[i]);
}

void snapshot_take_thread(struct reader *reader, struct thread *thread)
{
    thread->space = (unsigned)reader_below(reader, UINT32_MAX);
    thread->processor = (unsigned)reader_below(reader, MACHINE_MAX_PROCESSORS);
    thread->id = (uint32_t)reader_below(reader, UINT32_MAX);
    thread->process = (uint32_t)reader_below(reader, UINT32_MAX);
    thread->ended = reader_below(reader, 2);
    char *name = reader_string(reader);
    snprintf(thread->name, sizeof thread->name, "%s", name);
    free(name);
}

struct restoring {
    const struct isa *isa;
    size_t image_count; /* at first, the most that there may be */
    struct machine_state state;
    struct cpu running;
};

static bool decode_processor(struct reader reader, struct restoring *self)
{
    struct machine_state *state = &self->state;
    state->running = (unsigned)reader_below(&reader, UINT32_MAX);
    reader_below(&reader, MACHINE_MAX_PROCESSORS); /* the threads' chunk has these two as well */
    reader_number(&reader);
    self->image_count = reader_below(&reader, self->image_count + 1);
    take_numbers(&reader, state->events.of, EVENT_KINDS);
    take_cpu(&reader, self->isa, &self->running);
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        if (state->events.of[kind] >= JOURNAL_EVENT_LIMIT)
            return false;
    return !reader.failed;
}

static bool decode_threads(struct reader reader, struct restoring *self)
{
    enum { MOST_THREADS = 1 << 18 };
    struct machine_state *state = &self->state;
    state->spaces_made = (unsigned)reader_below(&reader, INT32_MAX);
    state->segments_made = (unsigned)reader_below(&reader, INT32_MAX);
    take_numbers(&reader, state->processor_instructions, MACHINE_MAX_PROCESSORS);
    size_t count = reader_below(&reader, MOST_THREADS);
    for (unsigned i = 0; i < count && !reader.failed; i++) {
        struct thread_state each = {.thread.number = i, .cpu = self->running};
        snapshot_take_thread(&reader, &each.thread);
        each.instructions = reader_number(&reader);
        if (!each.thread.ended && i != state->running) {
            each.cpu = (struct cpu){0};
            take_cpu(&reader, self->isa, &each.cpu);
        }
        reader.failed |= each.thread.space >= state->spaces_made;
        ARRAY_PUSH(state->threads, each);
    }
    reader.failed |= state->running >= count;
    while (!reader.failed && reader.next < reader.end)
        state->threads.items[reader_below(&reader, count)].waits = true;
    return !reader.failed;
}

static bool read_chunk(const struct container *container, const struct chunk *chunk,
                       bool (*decode)(struct reader reader, struct restoring *self),
                       struct restoring *self, struct error *error)
{
    struct buffer payload = {0};
    bool good = container_read(container, chunk, &payload, error) &&
                (decode(reader_of(&payload), self) || container_malformed(container, chunk, error));
    buffer_clear(&payload);
    return good;
}

static bool read_state(const struct container *container, struct restoring *self,
                       struct error *error)
{
    const struct chunk *processor = container_find(container, CHUNK_PROCESSOR);
    const struct chunk *threads = container_find(container, CHUNK_THREADS);
    if (!processor)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s ends before its snapshot of the machine does; record it again",
                              container->path);
    if (!read_chunk(container, processor, decode_processor, self, error))
        return false;
    if (threads)
        return read_chunk(container, threads, decode_threads, self, error);

    /* Version 1 has one thread. */
    struct machine_state *state = &self->state;
    uint64_t instructions = state->events.of[EVENT_INSTRUCTIONS];
    state->spaces_made = 1;
    state->processor_instructions[0] = instructions;
    ARRAY_PUSH(state->threads,
               (struct thread_state){.cpu = self->running, .instructions = instructions});
    return !state->running || container_malformed(container, processor, error);
}

static bool restore_memory(struct journal_reader *journal, struct machine *machine,
                           const struct image_source *images, struct error *error)
{
    struct entry entry;
    while (journal_next(journal, &entry, error)) {
        if (entry.kind == ENTRY_NONE)
            return true;
        if (!journal_apply(journal, &entry, machine, images, error))
            break;
    }
    return false;
}

bool snapshot_restore(struct machine *machine, const struct container *container,
                      const struct image_source *images, struct error *error)
{
    struct restoring self = {.isa = machine_isa(machine), .image_count = images->count};
    struct journal_reader journal = {container, .type = CHUNK_MEMORY};
    bool good = read_state(container, &self, error) &&
                image_source_supply(images, machine, self.image_count, error) &&
                machine_restore_state(machine, &self.state, error) &&
                restore_memory(&journal, machine, images, error);
    journal_reader_clear(&journal);
    ARRAY_CLEAR(self.state.threads);
    return good;
}
