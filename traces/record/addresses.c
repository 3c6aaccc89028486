#include "traces/record/addresses.h"

#include <string.h>

#include "sim/snapshot.h"
#include "traces/record/packer.h"
#include "traces/record/pager.h"
#include "traces/record/plan.h"

/* A stretch ends at the first drain after any of these. A longer one compresses better, as the
 * predictor starts afresh in each, but takes longer to seek in and more memory to read. */
enum { STRETCH_INSNS = 1 << 25, STRETCH_WORDS = 4 << 20, STRETCH_NOTE_BYTES = 8 << 20 };

/* What the file last said of an address space, so that it is not said again. */
struct said {
    struct map blocks; /* by start and frame: struct buffer */
    struct buffer placements;
};

struct address_log {
    struct observer observer;
    struct machine *machine;
    struct planner planner;
    struct packer *packer;
    bool is_board;
    struct pager pager;

    struct map spaces;      /* by number: struct said */
    unsigned changed_space; /* the one that the latest change was of */

    /* The stretch being recorded. */
    uint64_t first, word_count;
    struct thread first_thread;
    struct map described; /* the threads that it has a mark for */
    struct timeline changes, marks;
    uint64_t regs[SLICE_REGISTERS]; /* as its marks last gave them */
    bool has_regs;
};

static struct address_log *log_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct address_log, observer);
}

static struct buffer *add_entry(struct address_log *log, struct timeline *timeline, unsigned kind)
{
    return timeline_add(timeline, machine_now(log->machine), kind);
}

/* Code. */

static void put_change(struct address_log *log, enum change_kind kind, uint64_t address,
                       struct buffer body)
{
    timeline_add_change(&log->changes, machine_now(log->machine), kind, address, body);
}

static struct said *said_of_running_space(struct address_log *log)
{
    unsigned space = machine_thread(log->machine)->space;
    struct said *said = map_get(&log->spaces, space, 0);
    if (!said)
        map_put(&log->spaces, space, 0, said = NEW(struct said));
    return said;
}

static void said_destroy(struct said *said)
{
    MAP_EACH (slot, said->blocks)
        buffer_clear(slot->pointer);
    map_clear_and_free(&said->blocks);
    buffer_clear(&said->placements);
    free(said);
}

/* Writes a change to the running space, unless `body` is what was `known`. Takes `body` over. */
static void add_change(struct address_log *log, enum change_kind kind, guest_addr address,
                       struct buffer *known, struct buffer body)
{
    if (body.size != known->size || memcmp(body.data, known->data, body.size) != 0) {
        unsigned space = machine_thread(log->machine)->space;
        if (space != log->changed_space)
            put_change(log, CHANGE_SPACE, log->changed_space = space, (struct buffer){0});
        put_change(log, kind, address, body);
    }
    buffer_clear(known);
    *known = body;
}

static void space_gone(struct observer *observer, unsigned space)
{
    struct address_log *log = log_of(observer);
    struct said *said = map_get(&log->spaces, space, 0);
    if (!said)
        return;
    said_destroy(said);
    map_put(&log->spaces, space, 0, NULL);
    put_change(log, CHANGE_SPACE_GONE, space, (struct buffer){0});
}

static unsigned image_number(const struct address_log *log, const struct image *image)
{
    size_t count;
    struct image *const *images = machine_images(log->machine, &count);
    unsigned number = 0;
    while (number < count && images[number] != image)
        number++;
    assert(number < count);
    return number;
}

static void note_placements(struct address_log *log)
{
    size_t count;
    const struct placement *placements = machine_placements(log->machine, &count);
    struct buffer body = {0};
    buffer_put_number(&body, count);
    for (size_t i = 0; i < count; i++) {
        buffer_put_number(&body, placements[i].start);
        buffer_put_number(&body, placements[i].end);
        buffer_put_number(&body, placements[i].bias);
        buffer_put_number(&body, image_number(log, placements[i].image));
    }
    add_change(log, CHANGE_PLACEMENTS, 0, &said_of_running_space(log)->placements, body);
}

static void plan(struct observer *observer, struct region *region)
{
    struct address_log *log = log_of(observer);
    struct block_plan *plans = alloc_zeroed(region->blocks.count, sizeof *plans);
    plan_slices(&log->planner, region, plans);
    plan_witnesses(&log->planner, region, plans);
    unsigned image = image_number(log, region->procedure->image);
    struct map *blocks = &said_of_running_space(log)->blocks;
    uint64_t frame = log->is_board ? pager_begin_region(&log->pager, region) : 0;
    for (size_t i = 0; i < region->blocks.count; i++) {
        const struct block *block = region->blocks.items[i];
        struct buffer *known = map_get(blocks, block->start, frame);
        if (!known)
            map_put(blocks, block->start, frame, known = NEW(struct buffer));
        struct buffer body = {0};
        plan_encode_block(block, &plans[i], image, &body);
        add_change(log, CHANGE_BLOCK, block->start, known, body);
    }
    if (frame)
        pager_end_region(&log->pager, region);
    free(plans);
}

/* Threads. */

static void describe_thread(struct observer *observer, const struct thread *thread)
{
    struct address_log *log = log_of(observer);
    struct buffer *out = add_entry(log, &log->marks, MARK_THREAD);
    buffer_put_number(out, thread->number);
    snapshot_put_thread(out, thread);
    map_put_number(&log->described, thread->number, 0, true);
}

static void put_thread_mark(struct address_log *log, enum mark_kind kind,
                            const struct thread *thread, unsigned detail)
{
    if (!map_get_number(&log->described, thread->number, 0))
        describe_thread(&log->observer, thread);
    struct buffer *out = add_entry(log, &log->marks, kind);
    buffer_put_number(out, thread->number);
    buffer_put_number(out, detail);
}

static void thread_added(struct observer *observer, const struct thread *thread, unsigned start)
{
    put_thread_mark(log_of(observer), MARK_START, thread, start);
}

static void put_running_thread(struct address_log *log)
{
    const struct thread *thread = machine_thread(log->machine);
    put_thread_mark(log, MARK_SWITCH, thread, thread->processor);
}

static void switched(struct observer *observer, const struct thread *from)
{
    (void)from;
    put_running_thread(log_of(observer));
}

static void pc_set(struct observer *observer, guest_addr from, guest_addr pc, enum diversion why)
{
    struct address_log *log = log_of(observer);
    const struct isa *isa = log->planner.isa;
    note_placements(log);
    if (log->is_board)
        pager_note(&log->pager, false);
    struct buffer *out = add_entry(log, &log->marks, MARK_DIVERSION);
    buffer_put_number(out, why);
    buffer_put_number(out, from);
    buffer_put_number(out, pc);
    buffer_put_number(out, machine_cpu(log->machine)->regs[isa->sp] & isa->address_mask);
}

/* Stretches. */

static void put_words(struct address_log *log, const uint32_t *words, size_t count)
{
    packer_put_log(log->packer, words, count);
    log->word_count += count;
}

/* A board is diverted at every exception, and mostly comes back with the registers that it left. */
static register_set choose_registers(const struct address_log *log, struct cursor at)
{
    if (at.block->entry && !at.index)
        return register_bit(log->planner.isa->sp);
    const struct cpu *cpu = machine_cpu(log->machine);
    register_set changed = 0;
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        changed |= cpu->regs[i] != log->regs[i] ? register_bit(i) : 0;
    return changed;
}

static void put_state(struct address_log *log, enum mark_kind kind, struct cursor at)
{
    const struct cpu *cpu = machine_cpu(log->machine);
    struct buffer *out = add_entry(log, &log->marks, kind);
    buffer_put_number(out, log->word_count);
    buffer_put_number(out, at.block ? at.block->start : cpu->pc);
    buffer_put_number(out, at.block ? at.index : 0);
    register_set given = kind == MARK_SHORT_ARRIVAL ? choose_registers(log, at) : ALL_REGISTERS;
    if (kind == MARK_SHORT_ARRIVAL)
        buffer_put_number(out, given);
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        if (given & register_bit(i))
            buffer_put_signed(out, (int64_t)(log->regs[i] = cpu->regs[i]));
    log->has_regs = true;
}

/* The branches since the last record are decided by the next one, which will now not come. So it
 * is made up, with a value of zero if it has one. */
static void put_next_record(struct address_log *log, struct cursor at)
{
    uint32_t words[3] = {plan_next_tag(at)};
    put_words(log, words, record_words(log->planner.isa, words[0]));
}

static void begin_stretch(struct address_log *log)
{
    log->first = log->changes.latest = log->marks.latest = machine_now(log->machine);
    log->first_thread = *machine_thread(log->machine);
    if (!log->first_thread.ended)
        put_running_thread(log);
    if (log->is_board)
        pager_note(&log->pager, true);
}

static void end_stretch(struct address_log *log)
{
    const struct thread *thread = &log->first_thread;
    uint64_t now = machine_now(log->machine);
    struct stretch_notes notes = {.first = log->first, .changes = log->changes.bytes};
    const uint64_t fields[] = {thread->number,   thread->processor, thread->space,
                               now - log->first, log->word_count,   log->marks.bytes.size};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_put_number(&notes.head, fields[i]);
    buffer_put(&notes.head, log->marks.bytes.data, log->marks.bytes.size);
    packer_end_stretch(log->packer, notes);

    buffer_clear(&log->marks.bytes);
    log->changes = log->marks = (struct timeline){0};
    log->word_count = 0;
    map_clear(&log->described);
}

static void enter(struct observer *observer, struct cursor at)
{
    struct address_log *log = log_of(observer);
    note_placements(log);
    put_state(log, log->is_board && log->has_regs ? MARK_SHORT_ARRIVAL : MARK_ARRIVAL, at);
}

static void leave(struct observer *observer, struct cursor at)
{
    struct address_log *log = log_of(observer);
    put_next_record(log, at);
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    struct address_log *log = log_of(observer);
    put_words(log, logs->words, logs->word_count);
    /* A mark belongs with the instruction that comes after it. */
    uint64_t now = machine_now(log->machine);
    if (now > log->marks.latest &&
        (now - log->first >= STRETCH_INSNS || log->word_count >= STRETCH_WORDS ||
         log->marks.bytes.size + log->changes.bytes.size >= STRETCH_NOTE_BYTES)) {
        put_next_record(log, at);
        end_stretch(log);
        begin_stretch(log);
        put_state(log, MARK_RESTART, at);
    }
}

static void store_failed(struct observer *observer, struct cursor at)
{
    (void)at;
    struct address_log *log = log_of(observer);
    add_entry(log, &log->marks, MARK_FAILED_STORE);
}

static void syscall_ended(struct observer *observer, const struct stop *stop)
{
    struct address_log *log = log_of(observer);
    note_placements(log);
    if (stop_ends_flow(stop))
        add_entry(log, &log->marks, MARK_NO_RETURN);
}

static void remapped(struct observer *observer, bool ends_flow)
{
    struct address_log *log = log_of(observer);
    if (ends_flow)
        timeline_add(&log->marks, machine_now(log->machine) - 1, MARK_NO_RETURN);
    pager_note(&log->pager, false);
}

struct address_log *address_log_create(struct machine *machine, struct container_writer *writer)
{
    const struct isa *isa = machine_isa(machine);
    struct address_log *log = NEW(struct address_log);
    *log = (struct address_log){.observer = {.plan = plan,
                                             .enter = enter,
                                             .leave = leave,
                                             .drain = drain,
                                             .store_failed = store_failed,
                                             .remapped = isa_is_system(isa) ? remapped : NULL,
                                             .syscall_ended = syscall_ended,
                                             .pc_set = pc_set,
                                             .thread_added = thread_added,
                                             .thread_named = describe_thread,
                                             .thread_ended = describe_thread,
                                             .switched = switched,
                                             .space_gone = space_gone},
                                .machine = machine,
                                .planner.isa = isa,
                                .is_board = isa_is_system(isa),
                                .pager = {machine, &log->marks, .changes = &log->changes},
                                .packer = packer_create(writer, log_value_words(isa))};
    begin_stretch(log);
    machine_attach(machine, &log->observer);
    return log;
}

void address_log_destroy(struct address_log *log)
{
    machine_detach(log->machine, &log->observer);
    end_stretch(log);
    packer_destroy(log->packer);
    MAP_EACH (slot, log->spaces)
        said_destroy(slot->pointer);
    map_clear(&log->spaces);
    pager_clear(&log->pager);
    planner_clear(&log->planner);
    free(log);
}
