/* Writes the input log. It records what a system call did and not which call it was, so a replay
 * needs no knowledge of Linux, and does not depend on how a later qsim would serve that call.
 *
 * A chunk's key is the event count at which it was written. All that happened before that event is
 * in it or in an earlier chunk, which is how far a file that was cut short can be replayed. */
#include "sim/inputs.h"

#include "sim/container_format.h"
#include "sim/snapshot.h"

/* A run that is killed loses about this many instructions of its log at most. */
enum { FLUSH_PERIOD = 1 << 26, INTEGER_REGISTERS = 32 };

struct input_log {
    struct observer observer;
    struct machine *machine;
    struct journal_writer journal;
    uint64_t flushed_at;
    bool reruns_kernel; /* a replay does, so only what reaches the kernel is logged */

    /* The entry that the changes to come belong to. That of a system call is held back until the
     * call has an effect, since one that is interrupted or refused leaves nothing in the log. */
    struct entry cause;
    bool held_back;
    bool has_ended;          /* in a system call */
    uint64_t user_edited_at; /* the event, or EVENT_NEVER */
};

uint32_t input_log_fingerprint(const struct machine *machine)
{
    const struct cpu *cpu = machine_cpu(machine);
    unsigned size = machine_isa(machine)->word_bytes;
    uint8_t bytes[(INTEGER_REGISTERS + 1) * sizeof *cpu->regs];
    for (unsigned i = 0; i <= INTEGER_REGISTERS; i++)
        bytes_store(bytes + i * size, size, false, i < INTEGER_REGISTERS ? cpu->regs[i] : cpu->pc);
    return container_checksum(bytes, (INTEGER_REGISTERS + 1) * size);
}

uint64_t input_log_phase(const struct machine *machine)
{
    struct kernel *kernel = machine_kernel(machine);
    return kernel && kernel->phase ? kernel->phase(kernel) : 0;
}

static struct input_log *log_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct input_log, observer);
}

static struct entry entry_for_now(const struct machine *machine, enum entry_kind kind)
{
    const struct thread *thread = machine_thread(machine);
    return (struct entry){kind,
                          .event = machine_now(machine),
                          .phase = input_log_phase(machine),
                          .thread = thread->number,
                          .processor = thread->processor,
                          .space = thread->space,
                          .fingerprint = input_log_fingerprint(machine)};
}

void input_log_flush(struct input_log *log)
{
    log->flushed_at = log->journal.key = machine_now(log->machine);
    journal_flush(&log->journal);
}

static void put(struct input_log *log, struct entry entry)
{
    log->journal.key = machine_now(log->machine);
    if (log->held_back)
        journal_put(&log->journal, &log->cause);
    log->held_back = false;
    journal_put(&log->journal, &entry);
}

static void put_change(struct observer *observer, struct entry change)
{
    struct input_log *log = log_of(observer);
    uint64_t now = machine_now(log->machine);
    if (log->reruns_kernel && machine_is_in_kernel(log->machine) &&
        !machine_kernel(log->machine)->applies_log)
        return;
    if (log->cause.kind != ENTRY_SYSCALL) {
        if (!machine_is_in_kernel(log->machine))
            log->user_edited_at = now;
        if (log->cause.kind != ENTRY_EDIT || log->cause.event != now ||
            log->cause.phase != input_log_phase(log->machine))
            put(log, log->cause = entry_for_now(log->machine, ENTRY_EDIT));
    }
    put(log, change);
}

static void memory_changed(struct observer *observer, const struct memory_change *change)
{
    put_change(observer, entry_of_memory_change(change));
}

static void register_set(struct observer *observer, const struct thread *thread, unsigned number,
                         uint64_t value)
{
    bool runs = thread == machine_thread(log_of(observer)->machine);
    put_change(observer,
               (struct entry){runs ? ENTRY_REGISTER : ENTRY_REGISTER_OF, .thread = thread->number,
                              .number = number, .value = value});
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    (void)from;
    put_change(observer, (struct entry){why == DIVERSION_PLAIN ? ENTRY_PC : ENTRY_DIVERT,
                                        .address = pc, .how = why});
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    const struct machine *machine = log_of(observer)->machine;
    put_change(observer, entry_of_placement(machine, machine_thread(machine)->space, placement));
}

static void thread_added(struct observer *observer, const struct thread *thread, unsigned start)
{
    (void)thread;
    put_change(observer, (struct entry){ENTRY_THREAD, .how = start});
}

static void thread_named(struct observer *observer, const struct thread *thread)
{
    put_change(observer, (struct entry){ENTRY_NAME, .thread = thread->number, .id = thread->id,
                                        .process = thread->process, .size = strlen(thread->name),
                                        .data = (const uint8_t *)thread->name});
}

static void thread_ended(struct observer *observer, const struct thread *thread)
{
    put_change(observer, (struct entry){ENTRY_THREAD_END, .thread = thread->number});
}

static void switched(struct observer *observer, const struct thread *from)
{
    (void)from;
    const struct thread *thread = machine_thread(log_of(observer)->machine);
    put_change(observer, (struct entry){ENTRY_SWITCH, .thread = thread->number,
                                        .processor = thread->processor});
}

static void segment_added(struct observer *observer, const struct segment *segment)
{
    put_change(observer,
               (struct entry){ENTRY_SEGMENT, .segment = segment->number, .value = segment->size});
}

static void segment_ended(struct observer *observer, const struct segment *segment)
{
    put_change(observer, (struct entry){ENTRY_SEGMENT_END, .segment = segment->number});
}

static void fault_taken(struct observer *observer, const struct stop *fault)
{
    (void)fault;
    struct input_log *log = log_of(observer);
    put(log, log->cause = entry_for_now(log->machine, ENTRY_FAULT));
}

static void syscall_started(struct observer *observer)
{
    struct input_log *log = log_of(observer);
    log->cause = entry_for_now(log->machine, ENTRY_SYSCALL);
    log->held_back = true;
}

static void syscall_ended(struct observer *observer, const struct stop *stop)
{
    struct input_log *log = log_of(observer);
    if (input_log_holds_answer(stop))
        put(log, (struct entry){ENTRY_RETURN, .stop = stop});
    else if (!log->held_back) /* a replay has met damage among the call's effects */
        put(log, (struct entry){ENTRY_RETURN, .stop = &(struct stop){.reason = STOP_WAITING}});
    log->has_ended = stop_is_final(stop);
    log->cause.kind = ENTRY_NONE;
    log->held_back = false;
}

static void input_taken(struct observer *observer, const uint8_t *bytes, size_t size)
{
    struct input_log *log = log_of(observer);
    log->cause = entry_for_now(log->machine, ENTRY_INPUT);
    log->cause.data = bytes;
    log->cause.size = size;
    put(log, log->cause);
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)logs;
    (void)at;
    struct input_log *log = log_of(observer);
    if (machine_now(log->machine) - log->flushed_at >= FLUSH_PERIOD)
        input_log_flush(log);
}

static struct input_log *create(struct machine *machine, struct journal_writer journal)
{
    struct input_log *log = NEW(struct input_log);
    static const struct observer of_board = {.drain = drain,
                                             .memory_changed = memory_changed,
                                             .register_set = register_set,
                                             .pc_set = pc_set,
                                             .input_taken = input_taken};
    static const struct observer of_program = {.drain = drain,
                                               .memory_changed = memory_changed,
                                               .register_set = register_set,
                                               .pc_set = pc_set,
                                               .image_placed = image_placed,
                                               .syscall_started = syscall_started,
                                               .syscall_ended = syscall_ended,
                                               .fault_taken = fault_taken,
                                               .thread_added = thread_added,
                                               .thread_named = thread_named,
                                               .thread_ended = thread_ended,
                                               .switched = switched,
                                               .segment_added = segment_added,
                                               .segment_ended = segment_ended};
    log->reruns_kernel = machine_kernel(machine) && machine_kernel(machine)->save;
    log->observer = log->reruns_kernel ? of_board : of_program;
    log->user_edited_at = EVENT_NEVER;
    log->machine = machine;
    log->journal = journal;
    input_log_flush(log);
    machine_attach(machine, &log->observer);
    return log;
}

struct input_log *input_log_create(struct machine *machine, struct container_writer *writer)
{
    snapshot_write(machine, writer);
    return create(machine, (struct journal_writer){writer, .type = CHUNK_INPUTS});
}

struct input_log *input_log_create_on_tape(struct machine *machine, struct tape *tape)
{
    return create(machine, (struct journal_writer){.tape = tape});
}

struct journal_position input_log_mark(struct input_log *log)
{
    log->cause.kind = ENTRY_NONE; /* an edit after this starts afresh */
    return journal_writer_position(&log->journal);
}

void input_log_finish(struct input_log *log, const struct stop *last)
{
    static const struct stop plain = {.reason = STOP_NONE};
    struct entry end = entry_for_now(log->machine, ENTRY_END);
    /* An edit at the place of a crash may have cured it. */
    bool holds = stop_is_final(last)
                     ? !log->has_ended
                     : input_log_holds_end(last) && log->user_edited_at != end.event;
    end.stop = holds ? last : &plain;
    put(log, end);
    input_log_flush(log);
}

void input_log_put_end(struct journal_writer *writer, const struct machine *machine,
                       const struct stop *stop)
{
    struct entry end = entry_for_now(machine, ENTRY_END);
    end.stop = stop;
    journal_put(writer, &end);
}

void input_log_destroy(struct input_log *log)
{
    if (!log)
        return;
    machine_detach(log->machine, &log->observer);
    journal_writer_clear(&log->journal);
    free(log);
}
