/* The public library, as a thin layer over the regenerator. */
#include "sim/threads.h"
#include "traces/library/qsim.h"
#include "traces/regenerate/pages.h"
#include "traces/regenerator.h"

struct qsim_reader {
    struct container *container;
    struct trace *trace;
    struct regenerator *regenerator; /* NULL only if it has failed */
    struct image **images;           /* made on first use */
    bool failed;
    struct error error;

    struct batch rest;       /* without the spans before `span`, and that one */
    const struct span *span; /* of the latest record, or NULL */
    unsigned index;          /* of the next record, in `span` */

    struct qsim_info info;
    struct qsim_record record;
    struct qsim_place place;
    char assembly[INSN_TEXT_MAX];
};

struct qsim_reader *qsim_open(const char *path)
{
    struct qsim_reader *reader = NEW(struct qsim_reader);
    reader->container = container_create(path, &reader->error);
    const struct trace *trace = reader->trace =
        reader->container ? trace_create(reader->container, &reader->error) : NULL;
    reader->failed = !trace;
    if (trace)
        reader->info = (struct qsim_info){trace->command, trace->isa->name,
                                          trace->first.of[EVENT_INSTRUCTIONS],
                                          trace->last.of[EVENT_INSTRUCTIONS], trace->complete};
    qsim_seek(reader, 0, QSIM_ALL);
    return reader;
}

void qsim_close(struct qsim_reader *reader)
{
    if (!reader)
        return;
    regenerator_destroy(reader->regenerator);
    trace_destroy_images(reader->images);
    trace_destroy(reader->trace);
    if (reader->container)
        container_destroy(reader->container);
    free(reader);
}

const char *qsim_error(const struct qsim_reader *reader)
{
    return reader->failed ? reader->error.message : NULL;
}

const struct qsim_info *qsim_get_info(const struct qsim_reader *reader)
{
    return reader->trace ? &reader->info : NULL;
}

/* Always returns false. */
static bool drop_batch(struct qsim_reader *reader)
{
    reader->span = NULL;
    reader->rest.span_count = 0;
    return false;
}

bool qsim_seek(struct qsim_reader *reader, uint64_t from, uint64_t count)
{
    if (reader->failed)
        return false;
    drop_batch(reader);
    regenerator_destroy(reader->regenerator);
    reader->regenerator = regenerator_create(reader->trace, from, count, &reader->error);
    reader->failed = !reader->regenerator;
    return !reader->failed;
}

static bool next_batch(struct qsim_reader *reader)
{
    if (reader->failed)
        return false;
    if (!regenerator_next(reader->regenerator, &reader->rest)) {
        reader->failed = !regenerator_check(reader->regenerator, &reader->error);
        return drop_batch(reader);
    }
    const struct thread *thread = reader->rest.thread;
    reader->record = (struct qsim_record){.thread = thread->id,
                                          .process = thread->process,
                                          .processor = thread->processor,
                                          .space = thread->space,
                                          .mode = reader->rest.pages ? reader->rest.privilege.mode
                                                                     : QSIM_MODE_USER,
                                          .asid = reader->rest.privilege.asid};
    return true;
}

static bool next_span(struct qsim_reader *reader)
{
    while (!reader->rest.span_count)
        if (!next_batch(reader))
            return false;
    reader->span = *reader->rest.spans++;
    reader->rest.span_count--;
    reader->index = 0;
    return true;
}

static guest_addr physical_of(const struct qsim_reader *reader, guest_addr address)
{
    return reader->rest.pages ? pages_look_up(reader->rest.pages, address).physical : address;
}

const struct qsim_record *qsim_next(struct qsim_reader *reader)
{
    /* The public numbers are a promise, and qsim's own are not. */
    static const uint8_t accesses[] = {[ACCESS_NONE] = QSIM_ACCESS_NONE,
                                       [ACCESS_LOAD] = QSIM_ACCESS_LOAD,
                                       [ACCESS_STORE] = QSIM_ACCESS_STORE};
    static const uint8_t flows[] = {
        [FLOW_NEXT] = QSIM_FLOW_NEXT,       [FLOW_JUMP] = QSIM_FLOW_JUMP,
        [FLOW_CALL] = QSIM_FLOW_CALL,       [FLOW_RETURN] = QSIM_FLOW_RETURN,
        [FLOW_SYSCALL] = QSIM_FLOW_SYSCALL, [FLOW_FAULT] = QSIM_FLOW_NEXT};
    if ((!reader->span || reader->index == reader->span->length) && !next_span(reader))
        return NULL;
    const struct span *span = reader->span;
    struct completion step = span_completion(span, reader->index++, &reader->rest.addresses);
    struct qsim_record *record = &reader->record;
    record->event = reader->rest.first++;
    record->pc = step.pc;
    record->address = step.address;
    record->physical_pc = physical_of(reader, step.pc);
    record->physical_address = step.access == ACCESS_NONE ? 0 : physical_of(reader, step.address);
    record->word = step.insn.word;
    record->access = accesses[step.access];
    record->access_size = step.access == ACCESS_NONE ? 0 : step.insn.access_size;
    record->flow = flows[step.insn.flow];
    record->conditional = insn_transfers(&step.insn) && step.insn.flags & INSN_CONDITIONAL;
    bool decides = span->branch && reader->index == span->length;
    record->branch_pc =
        decides ? span->start + (guest_addr)(span->branch - span->insns) * INSN_BYTES : 0;
    record->taken = decides && span->taken;
    return record;
}

const struct qsim_place *qsim_locate(struct qsim_reader *reader)
{
    const struct span *span = reader->span;
    if (span && !reader->images) {
        reader->images = trace_create_images(reader->trace, &reader->error);
        reader->failed = !reader->images;
    }
    if (!span || reader->failed) {
        drop_batch(reader);
        return NULL;
    }
    const struct isa *isa = reader->trace->isa;
    struct image *image = reader->images[span->image];
    guest_addr address = reader->record.pc - span->bias;
    struct source_line line;
    if (!image_line_at(image, address, &line))
        line = (struct source_line){0};
    isa->print(isa, &span->insns[reader->index - 1], reader->record.pc, reader->assembly);
    reader->place = (struct qsim_place){.image = image_path(image),
                                        .address = address,
                                        .procedure = image_procedure_at(image, address)->name,
                                        .file = line.file,
                                        .line = line.line,
                                        .assembly = reader->assembly};
    return &reader->place;
}
