/* The kernel of a replay. It does what the input log says at the events that it says, and stops the
 * machine as soon as the run and the log disagree. It makes no call to the host but to read. */
#include <stdio.h>

#include "sim/base/text.h"
#include "sim/inputs.h"
#include "sim/snapshot.h"

/* A run that passes a logged system call or fault without making it is stopped this much later. An
 * alarm at the call itself would have the machine step up to every one. */
enum { SYSCALL_SLACK = 1 << 16 };

struct replay {
    struct kernel kernel;
    struct image_source images;
    struct journal_reader journal;
    /* For a file that was cut short, the event before which the log is whole. Else EVENT_NEVER. */
    uint64_t horizon;
    /* The system call, fault, edit or end that comes next. ENTRY_NONE is the horizon. */
    struct entry next;
    /* Damage, once met, stops the machine for good. */
    bool damaged;
    struct error error;
    struct successor *successor; /* may be NULL */
};

static struct replay *replay_of(struct kernel *kernel)
{
    return CONTAINER_OF(kernel, struct replay, kernel);
}

static bool reject(struct replay *replay)
{
    return journal_malformed(&replay->journal, &replay->error);
}

/* A board's memory and threads are laid out by the board alone. */
static bool suits(const struct entry *change, struct machine *machine)
{
    return !machine_memory(machine)->mmu || change->kind == ENTRY_WRITE ||
           change->kind == ENTRY_REGISTER || change->kind == ENTRY_PC;
}

/* Applies the changes that follow `next`. The entry after them takes its place. */
static bool apply_changes(struct replay *replay, struct machine *machine)
{
    bool in_syscall = replay->next.kind == ENTRY_SYSCALL;
    while (journal_next(&replay->journal, &replay->next, &replay->error)) {
        if (!entry_is_change(&replay->next))
            return true;
        if ((in_syscall && entry_moves_control(&replay->next)) || !suits(&replay->next, machine))
            return reject(replay);
        if (!journal_apply(&replay->journal, &replay->next, machine, &replay->images,
                           &replay->error))
            break;
    }
    return false;
}

/* Whether it is the guest that must make this happen. */
static bool is_the_guests(const struct entry *entry)
{
    return entry->kind == ENTRY_SYSCALL || entry->kind == ENTRY_FAULT || entry->kind == ENTRY_INPUT;
}

static bool has_come(const struct entry *entry, const struct machine *machine)
{
    return entry->event == machine_now(machine) && entry->phase <= input_log_phase(machine);
}

static uint64_t alarm_for(const struct entry *entry)
{
    return entry->event + (is_the_guests(entry) ? SYSCALL_SLACK : 0);
}

/* Checks the entry just read into `next`, and sets the alarm for it. */
static bool await_next(struct replay *replay, uint64_t earliest)
{
    struct entry *next = &replay->next;
    if (next->kind == ENTRY_NONE || (next->kind != ENTRY_END && next->event >= replay->horizon)) {
        if (replay->horizon == EVENT_NEVER)
            return reject(replay);
        *next = (struct entry){ENTRY_NONE, .event = MAX(replay->horizon, earliest)};
    }
    if (entry_is_change(next) || next->kind == ENTRY_RETURN || next->event < earliest ||
        (next->kind == ENTRY_END && !input_log_holds_end(next->stop)))
        return reject(replay);
    replay->kernel.alarm = alarm_for(next);
    return true;
}

static bool read_next(struct replay *replay, uint64_t earliest)
{
    return journal_next(&replay->journal, &replay->next, &replay->error) &&
           await_next(replay, earliest);
}

static void refuse_for_damage(struct replay *replay, struct stop *stop)
{
    replay->damaged = true;
    *stop = (struct stop){STOP_REFUSED, .lacks_room = replay->error.kind == ERROR_NO_ROOM};
    snprintf(stop->detail, sizeof stop->detail, "%.*s", (int)sizeof stop->detail - 1,
             replay->error.message);
}

/* This consumes nothing, so running on stops here again. */
static void refuse_for_divergence(const char *what, uint64_t event, struct stop *stop)
{
    *stop = (struct stop){.reason = STOP_REFUSED};
    snprintf(stop->detail, sizeof stop->detail,
             "the replay has departed from the trace, %s event %s; "
             "try the other --engine, or record it again",
             what, text_count(event).text);
}

static bool check_fingerprint(const struct replay *replay, const struct machine *machine,
                              struct stop *stop)
{
    if (input_log_fingerprint(machine) == replay->next.fingerprint &&
        machine_thread(machine)->number == replay->next.thread)
        return true;
    refuse_for_divergence("which has other registers at", replay->next.event, stop);
    return false;
}

/* What was logged has happened, so damage after it is reported just after it. */
static void move_on(struct replay *replay, uint64_t event)
{
    if (read_next(replay, event))
        return;
    replay->damaged = true;
    replay->kernel.alarm = event;
}

static void answer_syscall(struct replay *replay, struct machine *machine, struct stop *stop)
{
    const struct entry *next = &replay->next;
    if (!apply_changes(replay, machine)) {
        refuse_for_damage(replay, stop);
    } else if (next->kind != ENTRY_RETURN || !input_log_holds_answer(next->stop)) {
        reject(replay);
        refuse_for_damage(replay, stop);
    } else {
        *stop = *next->stop;
        if (!stop_is_final(stop))
            move_on(replay, machine_now(machine) + (stop->reason != STOP_WAITING));
    }
}

static void serve_syscall(struct kernel *self, struct machine *machine, struct stop *stop)
{
    struct replay *replay = replay_of(self);
    const struct entry *next = &replay->next;
    uint64_t now = machine_now(machine);
    if (replay->damaged)
        refuse_for_damage(replay, stop);
    else if (next->event != now || next->kind != ENTRY_SYSCALL)
        refuse_for_divergence("which has no system call at", now, stop);
    else if (check_fingerprint(replay, machine, stop))
        answer_syscall(replay, machine, stop);
}

static bool take_fault(struct kernel *self, struct machine *machine, struct stop *fault)
{
    struct replay *replay = replay_of(self);
    uint64_t now = machine_now(machine);
    if (replay->damaged || replay->next.kind != ENTRY_FAULT || replay->next.event != now ||
        !check_fingerprint(replay, machine, fault))
        return false;
    move_on(replay, now);
    return true;
}

static bool is_at_plain_end(const struct replay *replay, const struct machine *machine)
{
    const struct entry *end = &replay->next;
    return end->kind == ENTRY_END && end->stop->reason == STOP_NONE && has_come(end, machine);
}

/* If it succeeds, the replay is gone. */
static bool hand_over(struct replay *replay, struct machine *machine, struct error *error)
{
    if (!image_source_supply(&replay->images, machine, replay->images.count, error))
        return false;
    struct kernel *kernel = replay->successor->create(replay->successor, machine, error);
    if (!kernel)
        return false;
    machine_set_kernel(machine, kernel);
    replay->kernel.destroy(&replay->kernel);
    return true;
}

static void reach_end(struct replay *replay, struct machine *machine, struct stop *stop)
{
    const struct entry *end = &replay->next;
    if (end->kind == ENTRY_END && !check_fingerprint(replay, machine, stop))
        return;
    if (end->kind == ENTRY_END && end->stop->reason == STOP_FAULT) {
        /* The next instruction is to fail by itself. The alarm rings only if it does not. */
        replay->kernel.alarm = end->event + 1;
        return;
    }
    if (end->kind == ENTRY_END && end->stop->reason != STOP_NONE) {
        *stop = *end->stop;
        return;
    }
    if (replay->successor && is_at_plain_end(replay, machine)) {
        if (!hand_over(replay, machine, &replay->error))
            refuse_for_damage(replay, stop);
        return;
    }
    *stop = (struct stop){.reason = STOP_END_OF_TRACE};
    if (end->kind == ENTRY_NONE)
        snprintf(stop->detail, sizeof stop->detail, "the file was cut short");
}

static void wake(struct kernel *self, struct machine *machine, struct stop *stop)
{
    struct replay *replay = replay_of(self);
    const struct entry *next = &replay->next;
    uint64_t now = machine_now(machine);
    while (!replay->damaged && next->kind == ENTRY_EDIT && has_come(next, machine))
        replay->damaged = !apply_changes(replay, machine) || !await_next(replay, now);

    if (replay->damaged)
        refuse_for_damage(replay, stop);
    else if (next->event < now)
        refuse_for_divergence(next->kind == ENTRY_SYSCALL ? "which has a system call at"
                              : next->kind == ENTRY_INPUT || next->phase
                                  ? "which has input or a stop at"
                                  : "which has a crash at",
                              next->event, stop);
    else if (has_come(next, machine) && !is_the_guests(next))
        reach_end(replay, machine, stop);
    else /* an exception must come first if it is of this event, and that wakes the kernel */
        self->alarm = MAX(alarm_for(next), now + 1);
}

/* The recorded crash gets the words that it had. */
static void explain(struct kernel *self, struct machine *machine, struct stop *stop)
{
    const struct replay *replay = replay_of(self);
    const struct entry *end = &replay->next;
    if (!replay->damaged && end->kind == ENTRY_END && end->event == machine_now(machine) &&
        end->stop->reason == STOP_FAULT && end->stop->fault == stop->fault &&
        end->stop->address == stop->address)
        *stop = *end->stop;
}

static void destroy(struct kernel *self)
{
    struct replay *replay = replay_of(self);
    journal_reader_clear(&replay->journal);
    free(replay);
}

static struct replay *create(struct journal_reader journal)
{
    struct replay *replay = NEW(struct replay);
    replay->kernel = (struct kernel){.syscall = serve_syscall,
                                     .wake = wake,
                                     .explain = explain,
                                     .destroy = destroy,
                                     .alarm = EVENT_NEVER,
                                     .takes_fault = take_fault};
    replay->journal = journal;
    return replay;
}

bool input_log_replay(struct machine *machine, const struct container *container,
                      const struct image_source *images, struct error *error)
{
    if (!snapshot_restore(machine, container, images, error))
        return false;
    const struct chunk *last = container_find(container, CHUNK_INPUTS);
    if (!last)
        return error_set_kind(error, ERROR_DAMAGED,
                              "%s ends before its input log starts; record it again",
                              container->path);

    struct replay *replay = create((struct journal_reader){container, .type = CHUNK_INPUTS});
    replay->images = *images;
    replay->horizon = container->complete ? EVENT_NEVER : MIN(last->key, JOURNAL_EVENT_LIMIT);
    if (!read_next(replay, machine_now(machine))) {
        *error = replay->error;
        destroy(&replay->kernel);
        return false;
    }
    machine_set_kernel(machine, &replay->kernel);
    return true;
}

struct kernel *input_replay_create(const struct tape *tape)
{
    return &create((struct journal_reader){.tape = tape})->kernel;
}

bool input_replay_seek(struct kernel *kernel, const struct machine *machine,
                       struct journal_position position, uint64_t horizon, struct error *error)
{
    struct replay *replay = replay_of(kernel);
    machine_images(machine, &replay->images.count); /* it has them all */
    replay->horizon = horizon;
    replay->damaged = !journal_seek(&replay->journal, position, &replay->error) ||
                      !read_next(replay, machine_now(machine));
    if (replay->damaged)
        *error = replay->error;
    return !replay->damaged;
}

struct journal_position input_replay_mark(struct kernel *kernel)
{
    return replay_of(kernel)->journal.latest;
}

/* For a board. */

size_t input_replay_take_input(struct kernel *kernel, const struct machine *machine, uint8_t *bytes,
                               size_t most)
{
    struct replay *replay = replay_of(kernel);
    const struct entry *next = &replay->next;
    if (replay->damaged || next->kind != ENTRY_INPUT || !has_come(next, machine) ||
        next->size > most)
        return 0;
    size_t size = next->size;
    memcpy(bytes, next->data, size);
    move_on(replay, next->event);
    return size;
}

bool input_replay_is_due(struct kernel *kernel, const struct machine *machine)
{
    const struct replay *replay = replay_of(kernel);
    return replay->damaged || (has_come(&replay->next, machine) && !is_the_guests(&replay->next));
}

bool input_replay_has_more(struct kernel *kernel, const struct machine *machine)
{
    return replay_of(kernel)->next.event == machine_now(machine);
}

/* For saved states. */

bool input_replay_is(const struct kernel *kernel)
{
    return kernel->wake == wake;
}

bool input_replay_copy(struct kernel *kernel, struct journal_writer *writer, struct error *error)
{
    const struct replay *replay = replay_of(kernel);
    const struct journal_reader *own = &replay->journal;
    if (replay->damaged)
        *error = replay->error;
    else if (!own->tape && replay->horizon != EVENT_NEVER)
        return error_set(error, "the trace was cut short, so a state cannot hold its end");
    struct journal_reader reader = {own->container, own->type, .tape = own->tape};
    struct entry entry;
    bool good = !replay->damaged && journal_seek(&reader, own->latest, error);
    while (good && (good = journal_next(&reader, &entry, error)) && entry.kind != ENTRY_NONE)
        journal_put(writer, &entry);
    journal_reader_clear(&reader);
    return good;
}

bool input_replay_hand_over(struct kernel *kernel, struct machine *machine,
                            struct successor *successor, struct error *error)
{
    struct replay *replay = replay_of(kernel);
    replay->successor = successor;
    return !is_at_plain_end(replay, machine) || hand_over(replay, machine, error);
}
