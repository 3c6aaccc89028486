#include "traces/record/addresses.h"

#include <string.h>

#include "traces/record/packer.h"
#include "traces/record/plan.h"

/* A stretch ends at the first drain after any of these. A longer one compresses better, as the
 * predictor starts afresh in each, but takes longer to seek in and more memory to read. */
enum { STRETCH_INSNS = 1 << 25, STRETCH_WORDS = 4 << 20, STRETCH_NOTE_BYTES = 8 << 20 };

struct address_log {
    struct observer observer;
    struct machine *machine;
    struct planner planner;
    struct packer *packer;

    /* What the file last said, so that it is not said again. */
    struct map blocks; /* by start: struct buffer */
    struct buffer placements;

    /* The stretch being recorded. */
    uint64_t first, word_count;
    struct timeline {
        struct buffer bytes;
        uint64_t latest; /* the time of its last entry, since `first` */
    } changes, marks;
};

static struct address_log *log_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct address_log, observer);
}

static struct buffer *add_entry(struct address_log *log, struct timeline *timeline, unsigned kind)
{
    uint64_t time = machine_now(log->machine) - log->first;
    buffer_put_number(&timeline->bytes, time - timeline->latest);
    buffer_put_number(&timeline->bytes, kind);
    timeline->latest = time;
    return &timeline->bytes;
}

/* Writes a change, unless `body` is what was `known`. Takes `body` over. */
static void add_change(struct address_log *log, enum change_kind kind, guest_addr address,
                       struct buffer *known, struct buffer body)
{
    if (body.size != known->size || memcmp(body.data, known->data, body.size) != 0) {
        struct buffer *out = add_entry(log, &log->changes, kind);
        buffer_put_number(out, address);
        buffer_put_number(out, body.size);
        buffer_put(out, body.data, body.size);
    }
    buffer_clear(known);
    *known = body;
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
    add_change(log, CHANGE_PLACEMENTS, 0, &log->placements, body);
}

static void plan(struct observer *observer, struct region *region)
{
    struct address_log *log = log_of(observer);
    struct block_plan *plans = alloc_zeroed(region->blocks.count, sizeof *plans);
    plan_slices(&log->planner, region, plans);
    plan_witnesses(&log->planner, region, plans);
    unsigned image = image_number(log, region->procedure->image);
    for (size_t i = 0; i < region->blocks.count; i++) {
        const struct block *block = region->blocks.items[i];
        struct buffer *known = map_get(&log->blocks, block->start, 0);
        if (!known)
            map_put(&log->blocks, block->start, 0, known = NEW(struct buffer));
        struct buffer body = {0};
        plan_encode_block(block, &plans[i], image, &body);
        add_change(log, CHANGE_BLOCK, block->start, known, body);
    }
    free(plans);
}

static void put_words(struct address_log *log, const uint32_t *words, size_t count)
{
    packer_put_log(log->packer, words, count);
    log->word_count += count;
}

static void put_state(struct address_log *log, enum mark_kind kind, struct cursor at)
{
    const struct cpu *cpu = machine_cpu(log->machine);
    struct buffer *out = add_entry(log, &log->marks, kind);
    buffer_put_number(out, log->word_count);
    buffer_put_number(out, at.block ? at.block->start : cpu->pc);
    buffer_put_number(out, at.block ? at.index : 0);
    for (unsigned i = 0; i < SLICE_REGISTERS; i++)
        buffer_put_signed(out, (int64_t)cpu->regs[i]);
}

/* The branches since the last record are decided by the next one, which will now not come. So it
 * is made up, with a value of zero if it has one. */
static void put_next_record(struct address_log *log, struct cursor at)
{
    uint32_t words[3] = {plan_next_tag(at)};
    put_words(log, words, record_words(log->planner.isa, words[0]));
}

static void end_stretch(struct address_log *log)
{
    enum { THREAD = 0, PROCESSOR = 0, ADDRESS_SPACE = 0 };
    uint64_t now = machine_now(log->machine);
    struct stretch_notes notes = {.first = log->first, .changes = log->changes.bytes};
    const uint64_t fields[] = {THREAD,           PROCESSOR,       ADDRESS_SPACE,
                               now - log->first, log->word_count, log->marks.bytes.size};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_put_number(&notes.head, fields[i]);
    buffer_put(&notes.head, log->marks.bytes.data, log->marks.bytes.size);
    packer_end_stretch(log->packer, notes);

    buffer_clear(&log->marks.bytes);
    log->changes = log->marks = (struct timeline){0};
    log->first = now;
    log->word_count = 0;
}

static void enter(struct observer *observer, struct cursor at)
{
    struct address_log *log = log_of(observer);
    note_placements(log);
    put_state(log, MARK_ARRIVAL, at);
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
    uint64_t length = machine_now(log->machine) - log->first;
    if (length > log->marks.latest &&
        (length >= STRETCH_INSNS || log->word_count >= STRETCH_WORDS ||
         log->marks.bytes.size + log->changes.bytes.size >= STRETCH_NOTE_BYTES)) {
        put_next_record(log, at);
        end_stretch(log);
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
    (void)stop;
    note_placements(log_of(observer));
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
                                             .syscall_ended = syscall_ended},
                                .machine = machine,
                                .planner.isa = isa,
                                .packer = packer_create(writer, log_value_words(isa)),
                                .first = machine_now(machine)};
    machine_attach(machine, &log->observer);
    return log;
}

void address_log_destroy(struct address_log *log)
{
    machine_detach(log->machine, &log->observer);
    end_stretch(log);
    packer_destroy(log->packer);
    MAP_EACH (slot, log->blocks)
        buffer_clear(slot->pointer);
    map_clear_and_free(&log->blocks);
    buffer_clear(&log->placements);
    planner_clear(&log->planner);
    free(log);
}
