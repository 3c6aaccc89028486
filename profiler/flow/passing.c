#include "profiler/flow/passing.h"

#include "sim/mmu.h"

enum { MOST_FRAMES = 1 << 20, BOARD_STACK_BYTES = 8 << 10 };

void passing_begin(struct passing *passing, struct parties *parties, const struct layout *layout)
{
    const struct isa *isa = machine_isa(layout->machine);
    *passing = (struct passing){.isa = isa,
                                .parties = parties,
                                .layout = layout,
                                .pairs_floats = signature_pairs_floats(isa),
                                .epoch = 1};
    actors_begin(&passing->actors, parties);
    ARRAY_PUSH(passing->sites, (struct passing_site){0});
}

static size_t arguments_size(const struct passing *passing, uint32_t callee)
{
    uint32_t party = passing->actors.all.items[callee].party;
    return passing->callees.items[party]->signature.count * sizeof(struct passed_counts);
}

void passing_reset(struct passing *passing)
{
    MAP_EACH (slot, passing->edges) {
        struct passing_edge *edge = slot->pointer;
        memset(edge->arguments, 0, arguments_size(passing, edge->callee));
        for (enum result_slot result = 0; result < RESULT_SLOTS; result++) {
            free(edge->results[result]);
            edge->results[result] = NULL;
        }
    }
}

void passing_clear(struct passing *passing)
{
    passing_reset(passing);
    MAP_EACH (slot, passing->threads)
        ARRAY_CLEAR(((struct passing_thread *)slot->pointer)->frames);
    ARRAY_EACH (callee, passing->callees)
        free(*callee);
    map_clear_and_free(&passing->threads);
    map_clear_and_free(&passing->edges);
    map_clear(&passing->site_numbers);
    ARRAY_CLEAR(passing->callees);
    ARRAY_CLEAR(passing->sites);
    actors_clear(&passing->actors);
    tap_log_clear(&passing->log);
}

/* Planning. */

uint32_t passing_site(struct passing *passing, const struct edge *edge)
{
    const struct block *block = edge->from;
    struct place end = block_place(block, block->length);
    bool is_call = edge_is_call(edge);
    uint64_t number =
        map_get_number(&passing->site_numbers, (uintptr_t)end.image, end.address + is_call);
    if (number)
        return (uint32_t)number;
    number = passing->sites.count;
    ARRAY_PUSH(passing->sites,
               (struct passing_site){parties_number(passing->parties, block->region->procedure),
                                     is_call, edge->indirect,
                                     .results = is_call ? signature_results_at(end)
                                                        : (struct result_use){0, UINT8_MAX}});
    map_put_number(&passing->site_numbers, (uintptr_t)end.image, end.address + is_call, number);
    return (uint32_t)number;
}

const struct signature *passing_signature(struct passing *passing, uint32_t party)
{
    while (passing->callees.count <= party)
        ARRAY_PUSH(passing->callees, NULL);
    struct passing_callee **callee = &passing->callees.items[party];
    if (!*callee) {
        *callee = NEW(struct passing_callee);
        (*callee)->signature = signature_of(passing->parties->all.items[party]);
    }
    return &(*callee)->signature;
}

/* Values. */

static inline enum passed_kind kind_of(struct passing *passing, guest_addr address)
{
    struct pointer_page *page = &passing->pages[address / SHADOW_PAGE_BYTES % PASSING_PAGES];
    if (page->start == shadow_page_start(address) && page->epoch == passing->epoch)
        return page->kind;
    guest_addr place;
    if (!(mmu_translate(machine_memory(passing->layout->machine), address, &place) & MEMORY_READ))
        return PASSED_INTEGER;
    *page = (struct pointer_page){
        shadow_page_start(address),
        (enum passed_kind)(PASSED_GLOBAL + layout_kind_at(passing->layout, address)),
        passing->epoch};
    return page->kind;
}

/* A board's stacks are wherever its software puts them, so there only the running one is known. */
static inline void count_word(struct passing *passing, struct passed_counts *passed, uint64_t word,
                              guest_addr sp)
{
    uint64_t extended = (uint64_t)uop_signed(word, passing->isa->word_bytes);
    enum passed_kind kind = PASSED_STACK;
    if (flow_is_small(extended)) {
        kind = PASSED_SMALL;
        word = extended;
    } else if (!passing->layout->is_board || word - sp >= BOARD_STACK_BYTES) {
        kind = kind_of(passing, word);
    }
    frequent_add(passed, word, kind);
}

static void count_float(struct passed_counts *passed, uint64_t bits, enum slot_type type)
{
    if (type == SLOT_SINGLE) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        memcpy(&bits, &(double){single}, sizeof bits);
    }
    frequent_add(passed, bits, PASSED_FLOAT);
}

/* Two narrow fields, the low half first, are as good as a wide one. */
static uint64_t read_float(const struct passing *passing, const uint8_t **fields, bool is_on_stack)
{
    if (is_on_stack ? passing->isa->word_bytes == TAP_WIDE : !passing->pairs_floats)
        return tap_read(fields, TAP_WIDE);
    uint64_t low = tap_read(fields, TAP_NARROW);
    return tap_read(fields, TAP_NARROW) << 8 * TAP_NARROW | low;
}

/* Calls. */

static struct passing_edge *edge_of(struct passing *passing, struct passing_site *site,
                                    uint32_t party)
{
    uint32_t callee = actors_running(&passing->actors, party);
    if (site->last_edge && site->last_edge->callee == callee)
        return site->last_edge;
    uint32_t caller = actors_running(&passing->actors, site->party);
    struct passing_edge *edge = map_get(&passing->edges, caller, callee);
    if (!edge) {
        edge = alloc_zeroed(1, sizeof *edge + arguments_size(passing, callee));
        edge->caller = caller;
        edge->callee = callee;
        map_put(&passing->edges, caller, callee, edge);
    }
    return site->last_edge = edge;
}

/* Calls that never return must not use up the host's memory, so the oldest are forgotten. */
static inline void push_frame(struct passing_thread *thread, struct passing_frame frame)
{
    if (thread->frames.count == MOST_FRAMES) {
        thread->frames.count /= 2;
        memcpy(thread->frames.items, thread->frames.items + thread->frames.count,
               thread->frames.count * sizeof frame);
    }
    ARRAY_PUSH(thread->frames, frame);
}

static struct passing_frame *top_frame(struct passing_thread *thread)
{
    if (!thread->frames.count)
        return NULL;
    assert(thread->frames.items);
    return &thread->frames.items[thread->frames.count - 1];
}

/* A stub led to the resolver, which now jumps on to the function in another image. The call that
 * went into the stub is made again. */
static void see_through_resolver(struct passing *passing, uint32_t party, guest_addr sp)
{
    struct passing_thread *thread = passing->running;
    const struct passing_frame *top = top_frame(thread);
    const struct passing_site *site = &passing->sites.items[thread->transfer.site];
    const struct procedure *const *procedures = passing->parties->all.items;
    if (!top || !top->transfer.is_through_stub || top->is_handler || top->sp != sp ||
        !site->is_indirect || procedures[site->party]->image == procedures[party]->image ||
        site->party >= passing->callees.count || !passing->callees.items[site->party])
        return;
    passing->callees.items[site->party]->is_resolver = true;
    thread->transfer = top->transfer;
    thread->transfer.is_through_stub = false;
    thread->frames.count--;
}

/* Returns NULL if control came by no call, or the call does not count. */
static struct passing_edge *take_up(struct passing *passing, uint32_t party, guest_addr sp,
                                    bool counts)
{
    struct passing_thread *thread = passing->running;
    if (!thread->transfer.site)
        return NULL;
    if (!passing->sites.items[thread->transfer.site].is_call)
        see_through_resolver(passing, party, sp);
    struct passing_transfer transfer = thread->transfer;
    thread->transfer.site = 0;
    struct passing_site *site = &passing->sites.items[transfer.site];
    if (!site->is_call && site->party == party)
        return NULL;
    const struct passing_frame *top = top_frame(thread);
    struct passing_frame frame = {
        counts ? edge_of(passing, site, party) : NULL, sp, transfer,
        site->is_call || !top ? transfer.return_address : top->return_address,
        .results = site->results.read | (top ? site->results.returned & top->results : 0)};
    push_frame(thread, frame);
    return frame.edge;
}

static const uint8_t *follow_entry(struct passing *passing, uint32_t party, const uint8_t *fields,
                                   bool counts)
{
    unsigned word_bytes = passing->isa->word_bytes;
    guest_addr sp = tap_read(&fields, word_bytes);
    struct passing_edge *edge = take_up(passing, party, sp, counts);
    const struct signature *signature = &passing->callees.items[party]->signature;
    for (unsigned i = 0; i < signature->count; i++) {
        const struct passing_slot *slot = &signature->slots[i];
        uint64_t value = slot->type == SLOT_INTEGER
                             ? tap_read(&fields, word_bytes)
                             : read_float(passing, &fields, slot->is_on_stack);
        if (edge && slot->type == SLOT_INTEGER)
            count_word(passing, &edge->arguments[i], value, sp);
        else if (edge)
            count_float(&edge->arguments[i], value, slot->type);
    }
    return fields;
}

/* Returns. */

static void count_results(struct passing *passing, const struct passing_frame *frame,
                          const uint64_t values[RESULT_SLOTS])
{
    for (unsigned results = frame->results; results; results &= results - 1) {
        enum result_slot result = (enum result_slot)__builtin_ctz(results);
        struct passed_counts **passed = &frame->edge->results[result];
        if (!*passed)
            *passed = NEW(struct passed_counts);
        if (result < RESULT_SINGLE)
            count_word(passing, *passed, values[result], frame->sp);
        else
            count_float(*passed, values[result], signature_result_slot(passing->isa, result).type);
    }
}

/* It ends a call with its tail calls, and any that a longjmp has left below the stack pointer. */
static const uint8_t *follow_return(struct passing *passing, const uint8_t *fields)
{
    const struct isa *isa = passing->isa;
    uint64_t target = tap_read(&fields, TAP_NARROW), values[RESULT_SLOTS] = {0};
    guest_addr sp = tap_read(&fields, isa->word_bytes);
    for (unsigned i = 0; i < isa->convention.result_words; i++)
        values[RESULT_WORD + i] = tap_read(&fields, isa->word_bytes);
    values[RESULT_SINGLE] = values[RESULT_DOUBLE] = read_float(passing, &fields, false);

    struct passing_thread *thread = passing->running;
    thread->transfer.site = 0;
    for (const struct passing_frame *top; (top = top_frame(thread)) && top->sp <= sp;) {
        bool is_its_own = top->return_address == target && top->sp == sp;
        if (top->is_handler && top->sp == sp)
            break;
        thread->frames.count--;
        if (is_its_own && top->edge)
            count_results(passing, top, values);
        if (is_its_own && passing->sites.items[top->transfer.site].is_call)
            break;
    }
    return fields;
}

/* The log. */

void passing_drain(struct passing *passing, const struct gate *gate, const struct logs *logs)
{
    bool counts = !gate || gate_was_open(gate, 0);
    struct passing_transfer *transfer = &passing->running->transfer;
    actors_make_room(&passing->actors);
    for (const uint8_t *next = passing->log.start, *end = passing->log.next; next < end;) {
        uint32_t tag = (uint32_t)tap_read(&next, TAP_NARROW), number = tag >> PASSING_TAG_SHIFT;
        enum passing_record kind = tag - (number << PASSING_TAG_SHIFT);
        if (kind == PASSING_TRANSFER)
            *transfer = (struct passing_transfer){
                number, .return_address = (uint32_t)tap_read(&next, TAP_NARROW)};
        else if (kind == PASSING_ENTRY)
            next = follow_entry(passing, number, next, counts);
        else if (kind == PASSING_RETURN)
            next = follow_return(passing, next);
        else if (kind == PASSING_STUB)
            transfer->is_through_stub = true;
        else
            counts = gate_was_open(gate, tap_crossings_before(logs, tap_read(&next, TAP_NARROW)));
    }
    passing->log.next = passing->log.start;
}

/* Threads and handlers. */

static struct passing_thread *thread_of(struct passing *passing, const struct thread *thread)
{
    struct passing_thread *own = map_get(&passing->threads, thread->number, 0);
    if (!own) {
        own = NEW(struct passing_thread);
        map_put(&passing->threads, thread->number, 0, own);
    }
    return own;
}

void passing_switch(struct passing *passing, const struct thread *thread)
{
    actors_switch(&passing->actors, thread);
    passing->running = thread_of(passing, thread);
}

/* The child returns from calls that it never made, so they give no results. */
void passing_fork(struct passing *passing, const struct thread *child)
{
    struct passing_thread *own = thread_of(passing, child);
    ARRAY_EACH (frame, passing->running->frames)
        ARRAY_PUSH(own->frames, *frame);
    ARRAY_EACH (frame, own->frames)
        frame->edge = NULL;
}

void passing_end_thread(struct passing *passing, const struct thread *thread)
{
    ARRAY_CLEAR(thread_of(passing, thread)->frames);
}

void passing_divert(struct passing *passing, enum diversion why, guest_addr sp)
{
    struct passing_thread *thread = passing->running;
    if (why == DIVERSION_HANDLER)
        push_frame(thread, (struct passing_frame){NULL, sp, thread->transfer, .is_handler = true});
    thread->transfer.site = 0;
    while (why == DIVERSION_RESUME && thread->frames.count) {
        const struct passing_frame *frame = &thread->frames.items[--thread->frames.count];
        if (frame->is_handler) {
            thread->transfer = frame->transfer;
            break;
        }
    }
}
