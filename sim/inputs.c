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

    /* The entry that the changes to come belong to. That of a system call is held back until the
     * call has an effect, since one that is interrupted or refused leaves nothing in the log. */
    struct entry cause;
    bool held_back;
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

static struct input_log *log_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct input_log, observer);
}

static struct entry entry_for_now(const struct input_log *log, enum entry_kind kind)
{
    return (struct entry){kind, .event = machine_now(log->machine),
                          .fingerprint = input_log_fingerprint(log->machine)};
}

static void flush(struct input_log *log)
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

static bool was_just_edited(const struct input_log *log)
{
    return log->cause.kind == ENTRY_EDIT && log->cause.event == machine_now(log->machine);
}

static void put_change(struct observer *observer, struct entry change)
{
    struct input_log *log = log_of(observer);
    if (log->cause.kind != ENTRY_SYSCALL && !was_just_edited(log)) {
        log->cause = (struct entry){ENTRY_EDIT, .event = machine_now(log->machine)};
        put(log, log->cause);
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
    (void)thread;
    put_change(observer, (struct entry){ENTRY_REGISTER, .number = number, .value = value});
}

static void pc_set(struct observer *observer, guest_addr pc, enum diversion why)
{
    (void)why;
    put_change(observer, (struct entry){ENTRY_PC, .address = pc});
}

static void image_placed(struct observer *observer, const struct placement *placement)
{
    put_change(observer, entry_of_placement(log_of(observer)->machine, placement));
}

static void syscall_started(struct observer *observer)
{
    struct input_log *log = log_of(observer);
    log->cause = entry_for_now(log, ENTRY_SYSCALL);
    log->held_back = true;
}

static void syscall_ended(struct observer *observer, const struct stop *stop)
{
    struct input_log *log = log_of(observer);
    if (stop->reason == STOP_NONE || stop_is_final(stop))
        put(log, (struct entry){ENTRY_RETURN, .stop = stop});
    else
        assert(log->held_back);
    log->cause.kind = ENTRY_NONE;
    log->held_back = false;
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)logs;
    (void)at;
    struct input_log *log = log_of(observer);
    if (machine_now(log->machine) - log->flushed_at >= FLUSH_PERIOD)
        flush(log);
}

struct input_log *input_log_create(struct machine *machine, struct container_writer *writer)
{
    struct input_log *log = NEW(struct input_log);
    log->observer = (struct observer){.drain = drain,
                                      .memory_changed = memory_changed,
                                      .register_set = register_set,
                                      .pc_set = pc_set,
                                      .image_placed = image_placed,
                                      .syscall_started = syscall_started,
                                      .syscall_ended = syscall_ended};
    log->machine = machine;
    log->journal = (struct journal_writer){writer, .type = CHUNK_INPUTS};
    snapshot_write(machine, writer);
    flush(log);
    machine_attach(machine, &log->observer);
    return log;
}

void input_log_finish(struct input_log *log, const struct stop *last)
{
    static const struct stop plain = {.reason = STOP_NONE};
    struct entry end = entry_for_now(log, ENTRY_END);
    bool stuck = last->reason == STOP_FAULT || last->reason == STOP_REFUSED;
    /* An edit at the place of a crash may have cured it. */
    end.stop = stuck && !was_just_edited(log) ? last : &plain;
    put(log, end);
    flush(log);
}

void input_log_destroy(struct input_log *log)
{
    if (!log)
        return;
    machine_detach(log->machine, &log->observer);
    journal_writer_clear(&log->journal);
    free(log);
}
