/* A procedure, or an arc between two, is open while the stack holds it at least once. Its inclusive
 * cost is the time that it has been open, so recursion counts once. A tail call opens an arc that
 * stays open until the frame that it was made in returns. */
#include "profiler/calls.h"

#include "profiler/call_graph.h"

enum {
    MAX_FRAMES = 1 << 21, /* more than fit any stack: calls past it never return */
    MAX_SEARCH = 64,      /* frames with one stack pointer that a return may skip */
    RECENT_BITS = 15,
    BATCH = 128,
};

struct open_call {
    struct call_site *site;
    struct arc *arc; /* NULL if no cost is charged */
    guest_addr target, return_address, sp;
    size_t tail_start;
};

struct open_tail {
    struct arc *arc;
    size_t earlier_end;
};

struct calls {
    struct call_graph graph;
    ARRAY(struct open_call) stack;
    ARRAY(struct open_tail) tails;
    struct destination *recent[1 << RECENT_BITS]; /* by a hash of site and target */
};

struct calls *calls_create(calls_locate locate, void *context)
{
    struct calls *calls = NEW(struct calls);
    calls->graph = (struct call_graph){.locate = locate, .context = context};
    return calls;
}

void calls_destroy(struct calls *calls)
{
    if (!calls)
        return;
    call_graph_clear(&calls->graph);
    ARRAY_CLEAR(calls->stack);
    ARRAY_CLEAR(calls->tails);
    free(calls);
}

struct call_site *calls_site(struct calls *calls, const struct transfer *transfer)
{
    return call_graph_site(&calls->graph, transfer);
}

void calls_forget_places(struct calls *calls)
{
    calls->graph.generation++;
}

void calls_add_to_tally(const struct calls *calls, struct tally *tally, uint64_t now)
{
    call_graph_add_to_tally(&calls->graph, tally, now);
}

void calls_reset(struct calls *calls, uint64_t now)
{
    call_graph_reset(&calls->graph, now);
}

/* Pushing and popping. */

static inline void open_cost(struct cost *cost, uint64_t now)
{
    cost->inclusive -= cost->open++ ? 0 : now;
}

static inline void close_cost(struct cost *cost, uint64_t now)
{
    cost->inclusive += --cost->open ? 0 : now;
}

static inline void open_arc(struct arc *arc, uint64_t now)
{
    open_cost(&arc->cost, now);
    open_cost(&arc->callee->cost, now);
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

static inline void count_call(struct arc *arc)
{
    arc->cost.calls++;
    arc->callee->cost.calls++;
}

static inline void push_call(struct calls *calls, const struct destination *destination,
                             guest_addr sp, uint64_t now)
{
    count_call(destination->arc);
    if (calls->stack.count == MAX_FRAMES) {
        push_tail(calls, destination->arc, now);
        return;
    }
    ARRAY_PUSH(calls->stack,
               (struct open_call){destination->site, destination->arc, destination->target,
                                  destination->next, sp, calls->tails.count});
    open_arc(destination->arc, now);
}

static inline void pop_call(struct calls *calls, uint64_t now)
{
    const struct open_call *call = &calls->stack.items[--calls->stack.count];
    while (calls->tails.count > call->tail_start) {
        const struct open_tail *tail = &calls->tails.items[--calls->tails.count];
        tail->arc->tail_end = tail->earlier_end;
        close_arc(tail->arc, now);
    }
    if (call->arc)
        close_arc(call->arc, now);
}

/* The rarer ways of coming and going. */

static struct callee *callee_at(struct calls *calls, guest_addr pc)
{
    return call_graph_callee(&calls->graph, calls->graph.locate(calls->graph.context, pc));
}

static struct callee *caller_of(struct calls *calls, const struct open_call *call)
{
    return call_graph_callee(&calls->graph, call->site->transfer.from);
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
        if (call->return_address == pc || (!over && caller_of(calls, call) == callee))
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
        push_tail(calls, call_graph_arc(&calls->graph, NULL, callee), now);
}

/* A lazy-binding stub calls the loader without a frame of its own, and the loader jumps on to the
 * function, which returns to the stub's caller. Neither of the two is waiting for it. */
static bool is_lazy_binding(struct calls *calls, guest_addr sp)
{
    const struct open_call *top = top_call(calls);
    return calls->stack.count >= 2 && top->sp == sp && top[-1].sp == sp &&
           callee_at(calls, top->target)->procedure->image != top->site->transfer.from.image;
}

/* Other stubs do not call the loader: they go back to the head of their table, which jumps there.
 */
static void note_resolver(struct calls *calls, const struct destination *destination)
{
    const struct open_call *top = top_call(calls);
    const struct arc *arc = destination->arc;
    if (top && destination->site->transfer.pc < top->target &&
        procedure_is_linkage_table(arc->caller->procedure) &&
        procedure_is_linkage_table(callee_at(calls, top->target)->procedure))
        arc->callee->is_resolver = true;
}

/* The latest call reached a stub, and is now made again to the function that it was meant for. */
static void call_again(struct calls *calls, guest_addr target, guest_addr sp, uint64_t now)
{
    struct call_site *site = top_call(calls)->site;
    pop_call(calls, now);
    push_call(calls, call_graph_destination(&calls->graph, site, target), sp, now);
}

static void jump(struct calls *calls, const struct destination *destination, guest_addr sp,
                 uint64_t now)
{
    struct arc *arc = destination->arc;
    bool indirect = destination->site->transfer.indirect;
    if (indirect)
        note_resolver(calls, destination);
    if (indirect && arc->caller->is_resolver && top_call(calls)) {
        call_again(calls, destination->target, sp, now);
    } else if (indirect && is_lazy_binding(calls, sp)) {
        pop_call(calls, now);
        call_again(calls, destination->target, sp, now);
    } else if (destination->is_start) {
        count_call(arc);
        push_tail(calls, arc, now);
    } else {
        unwind(calls, arc->callee, destination->target, sp, now);
        if (!arc->callee->cost.open)
            push_tail(calls, arc, now);
    }
}

static inline struct destination *count_crossing(struct calls *calls, struct call_site *site,
                                                 guest_addr target)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    struct destination **recent =
        &calls->recent[((uintptr_t)site + (target << 20)) * golden >> (64 - RECENT_BITS)];
    struct destination *destination = *recent;
    if (!destination || destination->site != site || destination->target != target ||
        destination->generation != calls->graph.generation)
        destination = *recent = call_graph_destination(&calls->graph, site, target);
    destination->count++;
    return destination;
}

/* For any crossing that is not local. */
__attribute__((always_inline)) static inline void
change_procedure(struct calls *calls, const struct destination *destination, guest_addr sp,
                 uint64_t now)
{
    const struct open_call *top = top_call(calls);
    if (destination->flow == FLOW_CALL) {
        push_call(calls, destination, sp, now);
        return;
    }
    if (calls->stack.count && top->return_address == destination->target) {
        pop_call(calls, now);
        if (!destination->is_start) /* or the call was the last thing in its procedure */
            return;
    } else if (destination->flow == FLOW_RETURN) {
        unwind(calls, destination->arc->callee, destination->target, sp, now);
    } else {
        jump(calls, destination, sp, now);
        return;
    }
    keep_open(calls, destination->arc->callee, now);
}

void calls_cross(struct calls *calls, struct call_site *site, guest_addr target, guest_addr sp,
                 uint64_t now)
{
    const struct destination *destination = count_crossing(calls, site, target);
    if (!destination->is_local)
        change_procedure(calls, destination, sp, now);
}

/* In two passes. The lookups do not depend on each other or on any branch that is hard to predict,
 * so the host overlaps their cache misses. */
void calls_cross_log(struct calls *calls, const struct logs *logs, guest_addr mask)
{
    const struct crossing *crossing = logs->crossings, *end = crossing + logs->crossing_count;
    while (crossing < end) {
        struct {
            const struct destination *destination;
            const struct crossing *crossing;
        } batch[BATCH];
        size_t count = 0;
        for (; crossing < end && count < BATCH; crossing++) {
            const struct destination *destination =
                count_crossing(calls, crossing->site, crossing->target & mask);
            __builtin_prefetch(destination->arc);
            batch[count].destination = destination;
            batch[count].crossing = crossing;
            count += !destination->is_local;
        }
        for (size_t i = 0; i < count; i++)
            change_procedure(calls, batch[i].destination, batch[i].crossing->sp & mask,
                             logs->origin - (uint64_t)batch[i].crossing->fuel);
    }
}

void calls_follow_log(struct calls *calls, const struct logs *logs, guest_addr mask)
{
    for (size_t i = 0; i < logs->crossing_count; i++) {
        struct call_site *site = logs->crossings[i].site;
        guest_addr target = logs->crossings[i].target & mask, sp = logs->crossings[i].sp & mask;
        const struct open_call *top = top_call(calls);
        if (site->transfer.flow == FLOW_CALL && calls->stack.count < MAX_FRAMES)
            ARRAY_PUSH(calls->stack, (struct open_call){site, NULL, target, site->transfer.next, sp,
                                                        calls->tails.count});
        else if (site->transfer.flow == FLOW_RETURN && calls->stack.count &&
                 top->return_address == target)
            pop_call(calls, 0);
        else
            calls_cross(calls, site, target, sp, 0);
    }
}

/* The running procedure is the callee of the latest open arc, unless a tail call was repeated. */
static bool is_in_top_frame(struct calls *calls, const struct callee *callee)
{
    const struct open_call *top = top_call(calls);
    for (size_t i = top ? top->tail_start : 0; i < calls->tails.count; i++)
        if (calls->tails.items[i].arc->callee == callee)
            return true;
    return top && callee_at(calls, top->target) == callee;
}

void calls_arrive(struct calls *calls, guest_addr pc, guest_addr sp, uint64_t now)
{
    struct callee *callee = callee_at(calls, pc);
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
    return (struct frame){call->site->transfer.pc, call->return_address, call->sp};
}
