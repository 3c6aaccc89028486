/* A procedure, or an arc between two, is open while the stack holds it at least once. Its inclusive
 * cost is the time that it has been open, so recursion counts once. A tail call opens an arc that
 * stays open until the frame that it was made in returns. */
#include "profiler/calls.h"

#include "sim/base/alloc.h"
#include "sim/base/map.h"

enum {
    MAX_FRAMES = 1 << 21, /* more than fit any stack: calls past it never return */
    MAX_SEARCH = 64,      /* frames with one stack pointer that a return may skip */
};

struct cost {
    uint64_t calls, inclusive, open, since;
};

struct callee {
    const struct procedure *procedure;
    struct cost cost;
};

struct arc {
    struct callee *caller, *callee; /* no caller if control just arrived */
    struct cost cost;
    size_t tail_end; /* one past its latest place among the open tail calls, or 0 */
};

/* One target of one site. */
struct destination {
    struct call_site *site;
    guest_addr target;
    unsigned generation; /* of the places, when `place` was found */
    bool is_start;       /* of a procedure */
    struct place place;
    struct arc *arc;
    uint64_t count;
    struct destination *returned; /* for a call: how it last came back */
};

struct call_site {
    struct transfer transfer;
    struct destination *latest;
    struct call_site *other; /* at the same pc */
};

struct open_call {
    struct destination *destination;
    guest_addr return_address, sp;
    size_t tail_start;
};

struct open_tail {
    struct arc *arc;
    size_t earlier_end;
};

struct calls {
    calls_locate locate;
    void *context;
    unsigned generation;
    struct map callees, arcs;       /* own their values */
    struct map sites, destinations; /* the latest of each */
    ARRAY(struct call_site *) all_sites;
    ARRAY(struct destination *) all_destinations;
    ARRAY(struct open_call) stack;
    ARRAY(struct open_tail) tails;
};

struct calls *calls_create(calls_locate locate, void *context)
{
    struct calls *calls = NEW(struct calls);
    calls->locate = locate;
    calls->context = context;
    return calls;
}

void calls_destroy(struct calls *calls)
{
    if (!calls)
        return;
    ARRAY_EACH (site, calls->all_sites)
        free(*site);
    ARRAY_EACH (destination, calls->all_destinations)
        free(*destination);
    map_clear_and_free(&calls->callees);
    map_clear_and_free(&calls->arcs);
    map_clear(&calls->sites);
    map_clear(&calls->destinations);
    ARRAY_CLEAR(calls->all_sites);
    ARRAY_CLEAR(calls->all_destinations);
    ARRAY_CLEAR(calls->stack);
    ARRAY_CLEAR(calls->tails);
    free(calls);
}

/* Finding things by their keys. */

static struct callee *callee_at(struct calls *calls, struct place place)
{
    const struct procedure *procedure = image_procedure_at(place.image, place.address);
    struct callee *callee = map_get(&calls->callees, (uintptr_t)procedure, 0);
    if (!callee) {
        callee = NEW(struct callee);
        callee->procedure = procedure;
        map_put(&calls->callees, (uintptr_t)procedure, 0, callee);
    }
    return callee;
}

static struct arc *arc_between(struct calls *calls, struct callee *caller, struct callee *callee)
{
    struct arc *arc = map_get(&calls->arcs, (uintptr_t)caller, (uintptr_t)callee);
    if (!arc) {
        arc = NEW(struct arc);
        *arc = (struct arc){.caller = caller, .callee = callee};
        map_put(&calls->arcs, (uintptr_t)caller, (uintptr_t)callee, arc);
    }
    return arc;
}

static bool is_same_place(struct place a, struct place b)
{
    return a.image == b.image && a.address == b.address;
}

struct call_site *calls_site(struct calls *calls, const struct transfer *transfer)
{
    struct call_site *first = map_get(&calls->sites, transfer->pc, 0);
    for (struct call_site *site = first; site; site = site->other) {
        const struct transfer *known = &site->transfer;
        if (known->flow == transfer->flow && known->indirect == transfer->indirect &&
            known->next == transfer->next && is_same_place(known->from, transfer->from))
            return site;
    }
    struct call_site *site = NEW(struct call_site);
    *site = (struct call_site){.transfer = *transfer, .other = first};
    map_put(&calls->sites, transfer->pc, 0, site);
    ARRAY_PUSH(calls->all_sites, site);
    return site;
}

static struct destination *look_up_destination(struct calls *calls, struct call_site *site,
                                               guest_addr target)
{
    struct destination *known = map_get(&calls->destinations, (uintptr_t)site, target);
    if (known && known->generation == calls->generation)
        return known;
    struct place place = calls->locate(calls->context, target);
    if (!known || !is_same_place(known->place, place)) {
        struct callee *callee = callee_at(calls, place);
        known = NEW(struct destination);
        *known = (struct destination){
            .site = site,
            .target = target,
            .is_start = place.address == callee->procedure->start,
            .place = place,
            .arc = arc_between(calls, callee_at(calls, site->transfer.from), callee),
        };
        map_put(&calls->destinations, (uintptr_t)site, target, known);
        ARRAY_PUSH(calls->all_destinations, known);
    }
    known->generation = calls->generation;
    return known;
}

/* `guess` remembers the answer, which is usually the next one too. */
static inline struct destination *destination_of(struct calls *calls, struct call_site *site,
                                                 guest_addr target, struct destination **guess)
{
    const struct destination *last = *guess;
    if (!last || last->target != target || last->site != site ||
        last->generation != calls->generation)
        *guess = look_up_destination(calls, site, target);
    return *guess;
}

void calls_forget_places(struct calls *calls)
{
    calls->generation++;
}

/* The stack. */

static inline void open_arc(struct arc *arc, uint64_t now)
{
    if (!arc->cost.open++)
        arc->cost.since = now;
    if (!arc->callee->cost.open++)
        arc->callee->cost.since = now;
}

static inline void close_cost(struct cost *cost, uint64_t now)
{
    if (!--cost->open)
        cost->inclusive += now - cost->since;
}

static inline void close_arc(struct arc *arc, uint64_t now)
{
    close_cost(&arc->cost, now);
    close_cost(&arc->callee->cost, now);
}

static inline struct open_call *top_call(const struct calls *calls)
{
    return calls->stack.count ? &calls->stack.items[calls->stack.count - 1] : NULL;
}

/* An arc that this frame has open already is not opened again, so a loop of tail calls takes no
 * more room than it does in the guest. */
static void push_tail(struct calls *calls, struct arc *arc, uint64_t now)
{
    const struct open_call *top = top_call(calls);
    if (arc->tail_end > (top ? top->tail_start : 0))
        return;
    ARRAY_PUSH(calls->tails, (struct open_tail){arc, arc->tail_end});
    arc->tail_end = calls->tails.count;
    open_arc(arc, now);
}

static inline void push_call(struct calls *calls, struct destination *destination, guest_addr sp,
                             uint64_t now)
{
    struct arc *arc = destination->arc;
    arc->cost.calls++;
    arc->callee->cost.calls++;
    if (calls->stack.count == MAX_FRAMES) {
        push_tail(calls, arc, now);
        return;
    }
    ARRAY_PUSH(calls->stack, (struct open_call){destination, destination->site->transfer.next, sp,
                                                calls->tails.count});
    open_arc(arc, now);
}

static inline void pop_call(struct calls *calls, uint64_t now)
{
    const struct open_call *call = &calls->stack.items[--calls->stack.count];
    while (calls->tails.count > call->tail_start) {
        const struct open_tail *tail = &calls->tails.items[--calls->tails.count];
        tail->arc->tail_end = tail->earlier_end;
        close_arc(tail->arc, now);
    }
    close_arc(call->destination->arc, now);
}

/* Control has come to `pc` in `callee` by no plain call or return, as with longjmp. Calls made from
 * below the stack pointer are over. So is one made from this very frame, and those after it. */
static void unwind(struct calls *calls, const struct callee *callee, guest_addr pc, guest_addr sp,
                   uint64_t now)
{
    while (calls->stack.count && top_call(calls)->sp < sp)
        pop_call(calls, now);
    size_t over = 0;
    for (size_t i = 1; i <= MIN(calls->stack.count, MAX_SEARCH); i++) {
        const struct open_call *call = &calls->stack.items[calls->stack.count - i];
        if (call->sp != sp)
            break;
        if (call->return_address == pc || (!over && call->destination->arc->caller == callee))
            over = i;
        if (call->return_address == pc)
            break;
    }
    while (over--)
        pop_call(calls, now);
}

/* Whatever runs is open, so no procedure's inclusive cost is less than its own. */
static void keep_open(struct calls *calls, struct callee *callee, uint64_t now)
{
    if (!callee->cost.open)
        push_tail(calls, arc_between(calls, NULL, callee), now);
}

/* A lazy-binding stub calls the loader without a frame of its own, and the loader jumps on to the
 * function, which returns to the stub's caller. Neither of the two is waiting for it. */
static bool is_lazy_binding(const struct calls *calls, guest_addr sp)
{
    const struct open_call *top = top_call(calls);
    return calls->stack.count >= 2 && top->sp == sp && top[-1].sp == sp &&
           top->destination->place.image != top->destination->site->transfer.from.image;
}

static void jump(struct calls *calls, const struct destination *destination, guest_addr sp,
                 uint64_t now)
{
    struct arc *arc = destination->arc;
    if (destination->site->transfer.indirect && is_lazy_binding(calls, sp)) {
        pop_call(calls, now);
        struct call_site *site = top_call(calls)->destination->site;
        pop_call(calls, now);
        push_call(calls, look_up_destination(calls, site, destination->target), sp, now);
    } else if (destination->is_start) {
        arc->cost.calls++;
        arc->callee->cost.calls++;
        push_tail(calls, arc, now);
    } else {
        unwind(calls, arc->callee, destination->target, sp, now);
        if (!arc->callee->cost.open)
            push_tail(calls, arc, now);
    }
}

void calls_cross(struct calls *calls, struct call_site *site, guest_addr target, guest_addr sp,
                 uint64_t now)
{
    const struct open_call *top = top_call(calls);
    enum insn_flow flow = site->transfer.flow;
    bool is_plain_return = flow != FLOW_CALL && top && top->return_address == target;
    struct destination *destination = destination_of(
        calls, site, target, is_plain_return ? &top->destination->returned : &site->latest);
    struct arc *arc = destination->arc;
    destination->count++;

    if (flow == FLOW_CALL) {
        push_call(calls, destination, sp, now);
    } else if (is_plain_return && (flow == FLOW_RETURN || arc->caller != arc->callee)) {
        pop_call(calls, now);
        keep_open(calls, arc->callee, now);
    } else if (flow == FLOW_RETURN) {
        unwind(calls, arc->callee, target, sp, now);
        keep_open(calls, arc->callee, now);
    } else if (arc->caller != arc->callee) {
        jump(calls, destination, sp, now);
    }
}

/* The running procedure is the callee of the latest open arc, unless a tail call was repeated. */
static bool is_in_top_frame(const struct calls *calls, const struct callee *callee)
{
    const struct open_call *top = top_call(calls);
    for (size_t i = top ? top->tail_start : 0; i < calls->tails.count; i++)
        if (calls->tails.items[i].arc->callee == callee)
            return true;
    return top && top->destination->arc->callee == callee;
}

void calls_arrive(struct calls *calls, guest_addr pc, guest_addr sp, uint64_t now)
{
    struct callee *callee = callee_at(calls, calls->locate(calls->context, pc));
    if (is_in_top_frame(calls, callee))
        return;
    unwind(calls, callee, pc, sp, now);
    keep_open(calls, callee, now);
}

size_t calls_depth(const struct calls *calls)
{
    return calls->stack.count;
}

struct frame calls_frame(const struct calls *calls, size_t index)
{
    const struct open_call *call = &calls->stack.items[calls->stack.count - 1 - index];
    return (struct frame){call->destination->site->transfer.pc, call->return_address, call->sp};
}

/* Results. */

static uint64_t inclusive_at(const struct cost *cost, uint64_t now)
{
    return cost->inclusive + (cost->open ? now - cost->since : 0);
}

void calls_add_to_tally(const struct calls *calls, struct tally *tally, uint64_t now)
{
    for (size_t i = 0; i < calls->callees.capacity; i++) {
        const struct callee *callee = calls->callees.slots[i].pointer;
        if (callee && (callee->cost.calls || inclusive_at(&callee->cost, now)))
            tally_add_procedure(tally, callee->procedure, callee->cost.calls,
                                inclusive_at(&callee->cost, now));
    }
    for (size_t i = 0; i < calls->arcs.capacity; i++) {
        const struct arc *arc = calls->arcs.slots[i].pointer;
        if (arc && arc->caller && (arc->cost.calls || inclusive_at(&arc->cost, now)))
            tally_add_arc(tally, arc->caller->procedure, arc->callee->procedure, arc->cost.calls,
                          inclusive_at(&arc->cost, now));
    }
    ARRAY_EACH (each, calls->all_destinations) {
        const struct transfer *transfer = &(*each)->site->transfer;
        if (transfer->indirect && (*each)->count)
            tally_add_edge(tally, transfer->from, (*each)->place, true, (*each)->count);
    }
}

void calls_reset(struct calls *calls, uint64_t now)
{
    for (size_t i = 0; i < calls->callees.capacity; i++) {
        struct callee *callee = calls->callees.slots[i].pointer;
        if (callee)
            callee->cost = (struct cost){.open = callee->cost.open, .since = now};
    }
    for (size_t i = 0; i < calls->arcs.capacity; i++) {
        struct arc *arc = calls->arcs.slots[i].pointer;
        if (arc)
            arc->cost = (struct cost){.open = arc->cost.open, .since = now};
    }
    ARRAY_EACH (destination, calls->all_destinations)
        (*destination)->count = 0;
}
