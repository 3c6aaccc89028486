/* Taps log each edge that the replay crosses and each address that it uses. The stream has the same
 * instructions and addresses in the same order, though perhaps in other pieces. */
#include "traces/verify/race.h"

#include "isa/operands.h"
#include "sim/base/map.h"
#include "sim/taps.h"
#include "traces/regenerate/pages.h"

/* A block of the replay, on the way to one of its edges. */
struct route {
    const struct edge *edge;
    bool aligns;             /* one of its instructions does */
    const struct span *twin; /* that had the same instructions, while it has this version */
    uint64_t version;
};

struct race {
    struct observer observer;
    struct machine *machine;
    const struct isa *isa;
    struct tap_log edges, addresses;
    ARRAY(struct route) routes;
    struct map numbers; /* of the routes, from 1, by edge */
    unsigned done;      /* instructions of the running block that have been compared */
    bool store_fails;
    struct paging paging; /* under which the logs were written */
    bool was_remapped, is_paging_checked;

    struct regenerator *regenerator;
    struct batch rest; /* what has not been compared */
    unsigned index;    /* in its first span */
    uint8_t *logged;   /* the first address that has not been compared, ... */
    size_t pending;    /* ... and how many from there on belong to instructions that have */
    uint64_t agreed;
    bool differs;
};

static struct race *race_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct race, observer);
}

static bool has_address(const struct insn *insn)
{
    return insn->flags & (INSN_LOADS | INSN_STORES);
}

static void plan_block(struct race *race, struct block *block)
{
    bool aligns = false;
    for (unsigned i = 0; i < block->length; i++) {
        if (!has_address(&block->insns[i]))
            continue;
        struct insn_operands operands = insn_operands(race->isa, &block->insns[i]);
        aligns |= operands.aligns;
        taps_add(&race->addresses, block, i,
                 (struct tap){TAP_ADDRESS, (uint8_t)race->isa->word_bytes, operands.base,
                              operands.index, .number = operands.offset});
    }
    for (struct edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
        size_t number = map_get_number(&race->numbers, (uintptr_t)edge, 0);
        if (!number) {
            ARRAY_PUSH(race->routes, (struct route){0});
            map_put_number(&race->numbers, (uintptr_t)edge, 0, number = race->routes.count);
        }
        race->routes.items[number - 1] = (struct route){edge, .aligns = aligns};
        taps_add_to_edge(&race->edges, edge,
                         (struct tap){TAP_NUMBER, TAP_NARROW, .number = (int32_t)number - 1});
    }
}

static void plan(struct observer *observer, struct region *region)
{
    ARRAY_EACH (block, region->blocks)
        plan_block(race_of(observer), *block);
}

/* Comparing. */

static inline uint64_t find_differences(const uint8_t *logged, const guest_addr *addresses,
                                        size_t count, unsigned bytes)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= tap_read(&logged, bytes) ^ addresses[i];
    return differences;
}

/* A store-conditional that fails is stepped, so it is alone in the logs. */
static void compare_addresses(struct race *race)
{
    const guest_addr *addresses = race->rest.addresses;
    size_t count = race->pending;
    if (race->store_fails && count)
        race->differs |= count != 1 || *addresses != ADDRESS_NONE;
    else if (race->isa->word_bytes == TAP_NARROW)
        race->differs |= find_differences(race->logged, addresses, count, TAP_NARROW) != 0;
    else
        race->differs |= find_differences(race->logged, addresses, count, TAP_WIDE) != 0;
    if (count) {
        race->logged += count * race->isa->word_bytes;
        race->rest.addresses += count;
    }
    race->pending = 0;
}

/* Makes sure that the stream has a next span, under the replay's paging. */
static bool find_span(struct race *race)
{
    if (!race->rest.span_count) {
        compare_addresses(race);
        race->differs = race->differs || !regenerator_next(race->regenerator, &race->rest);
        race->is_paging_checked = false;
    }
    if (!race->differs && !race->is_paging_checked && race->rest.pages)
        race->differs = !paging_is_same(&race->paging, &race->rest.pages->paging);
    race->is_paging_checked = true;
    return !race->differs;
}

/* Turns the next address of the log into the word that holds it. */
static void align_address(struct race *race, const struct insn *insn)
{
    unsigned bytes = race->isa->word_bytes;
    uint8_t *field = race->logged + race->pending * bytes;
    field[BYTE_ORDER == BIG_ENDIAN ? bytes - 1 : 0] &= (uint8_t)-insn->access_size;
}

static void compare_insns(struct race *race, const struct block *block, unsigned end,
                          bool may_align)
{
    for (; race->done < end && find_span(race); race->done++) {
        const struct span *span = *race->rest.spans;
        const struct insn *insn = &block->insns[race->done];
        race->differs = block_address(block, race->done) !=
                            span->start + (guest_addr)race->index * INSN_BYTES ||
                        insn->word != span->insns[race->index].word;
        if (race->differs)
            return;
        if (has_address(insn) && may_align && insn_operands(race->isa, insn).aligns)
            align_address(race, insn);
        race->pending += has_address(insn);
        if (++race->index == span->length) {
            race->index = 0;
            race->rest.spans++;
            race->rest.span_count--;
        }
    }
}

static void compare_route(struct race *race, struct route *route)
{
    const struct edge *edge = route->edge;
    if (!find_span(race))
        return;
    const struct span *span = *race->rest.spans;
    bool is_twin = !race->done && !race->index && !route->aligns && span->version &&
                   span->length == edge_length(edge);
    compare_insns(race, edge->from, edge_length(edge), route->aligns);
    race->done = 0;
    if (is_twin) {
        route->twin = span;
        route->version = span->version;
    }
}

/* Takes routes for as long as each meets its twin, and returns the first that does not. */
static const uint8_t *pass_twins(struct race *race, const uint8_t *next)
{
    const struct span *const *spans = race->rest.spans;
    size_t most = MIN(race->rest.span_count, (size_t)(race->edges.next - next) / TAP_NARROW);
    size_t count = 0, pending = 0;
    for (const uint8_t *field = next; count < most; count++) {
        const struct route *route = &race->routes.items[tap_read(&field, TAP_NARROW)];
        if (route->twin != spans[count] || route->version != spans[count]->version)
            break;
        pending += spans[count]->references;
    }
    race->rest.spans += count;
    race->rest.span_count -= count;
    race->pending += pending;
    return next + count * TAP_NARROW;
}

static void read_paging(struct race *race)
{
    if (isa_is_system(race->isa))
        paging_read(race->machine, &race->paging);
    race->was_remapped = race->is_paging_checked = false;
}

static void drain(struct observer *observer, const struct logs *logs, struct cursor at)
{
    (void)logs;
    struct race *race = race_of(observer);
    race->logged = race->addresses.start;
    for (const uint8_t *next = race->edges.start; next != race->edges.next && !race->differs;) {
        compare_route(race, &race->routes.items[tap_read(&next, TAP_NARROW)]);
        if (!race->index && !race->differs)
            next = pass_twins(race, next);
    }
    if (at.block)
        compare_insns(race, at.block, at.index, true);
    if (!race->differs)
        compare_addresses(race);
    if (race->differs)
        machine_interrupt(race->machine);
    else
        race->agreed = machine_now(race->machine);
    race->edges.next = race->edges.start;
    race->addresses.next = race->addresses.start;
    race->store_fails = false;
    if (race->was_remapped)
        read_paging(race);
}

static void enter(struct observer *observer, struct cursor at)
{
    race_of(observer)->done = at.index;
    read_paging(race_of(observer));
}

static void store_failed(struct observer *observer, struct cursor at)
{
    (void)at;
    race_of(observer)->store_fails = true;
}

/* The instruction is still in the logs, or before the cursor, and ran under the old paging. */
static void remapped(struct observer *observer, bool ends_flow)
{
    (void)ends_flow;
    race_of(observer)->was_remapped = true;
}

uint64_t race_run(struct machine *machine, struct regenerator *regenerator, uint64_t end)
{
    const struct isa *isa = machine_isa(machine);
    struct race race = {.observer = {.plan = plan,
                                     .enter = enter,
                                     .drain = drain,
                                     .store_failed = store_failed,
                                     .remapped = isa_is_system(isa) ? remapped : NULL},
                        .machine = machine,
                        .isa = isa,
                        .regenerator = regenerator,
                        .agreed = machine_now(machine)};
    struct events limits = events_never();
    limits.of[EVENT_INSTRUCTIONS] = end;
    machine_attach(machine, &race.observer);
    machine_run(machine, &limits);
    machine_detach(machine, &race.observer);
    tap_log_clear(&race.edges);
    tap_log_clear(&race.addresses);
    ARRAY_CLEAR(race.routes);
    map_clear(&race.numbers);
    return race.agreed;
}
