#include "shell/repl/watchpoint.h"

#include <ctype.h>

#include "shell/repl/format.h"
#include "shell/repl/parts.h"
#include "shell/repl/scope.h"
#include "shell/repl/variables.h"
#include "sim/base/text.h"
#include "sim/mmu.h"
#include "sim/state.h"

/* How far above its caller's stack pointer a function's arguments are looked for. */
enum { ARGUMENT_BYTES = 256 };

static bool starts_with_local(const struct stack_frame *frame, const char *text)
{
    size_t count;
    const struct variable *variables = variables_in(frame, &count);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(variables[i].name);
        if (strncmp(text, variables[i].name, length) == 0 && text[length] != '_' &&
            !isalnum((unsigned char)text[length]))
            return true;
    }
    return false;
}

static void find_scope(struct repl *repl, struct watchpoint *watchpoint)
{
    struct stack_frame frame = repl_frame(repl);
    unsigned thread = repl->thread->number;
    size_t depth = calls_depth_of(frame.calls, thread);
    if (frame.activation >= depth || !starts_with_local(&frame, watchpoint->text))
        return;
    const struct isa *isa = repl_isa(repl);
    struct frame call = calls_frame_of(frame.calls, thread, frame.activation);
    guest_addr where = watchpoint->place.where;
    if (where < cpu_stack_pointer(view_cpu(frame.view), isa) || where >= call.sp + ARGUMENT_BYTES)
        return;
    watchpoint->depth = depth - frame.activation;
    watchpoint->thread = thread;
    watchpoint->call = call;
}

static uint64_t size_of(struct value place)
{
    return place.bit_count ? DIVIDE_UP(place.first_bit + place.bit_count, BYTE_BITS)
                           : type_size(place.type);
}

struct watchpoint *watchpoint_create(struct repl *repl, const char *text, bool loads, bool stores)
{
    struct value place;
    guest_addr start;
    if (!*text) {
        (void)REPL_FAIL(repl, text, "expected a variable, or *ADDRESS");
        return NULL;
    }
    if (!scope_evaluate(repl, text, EXPRESSION_LOCATE, &place))
        return NULL;
    if (place.home != HOME_MEMORY) {
        (void)REPL_FAIL(
            repl, text, "only memory can be watched, and this %s",
            place.missing ? "is optimised out; build with -O0"
            : place.home == HOME_NONE
                ? "is no place; `watch *ADDRESS` watches a word"
                : "is in a register; with -O0, a variable is in memory after the first `next`");
        return NULL;
    }
    if (!size_of(place)) {
        (void)REPL_FAIL(repl, text, "that has no size; give it a type, as in *(char *)ADDRESS");
        return NULL;
    }
    const struct memory *memory = view_memory(repl_view(repl));
    if (!mmu_find_range(memory, place.where, size_of(place), &start)) {
        (void)REPL_FAIL(repl, text,
                        memory->mmu ? "that is not one piece of RAM that is mapped now"
                                    : "that lies outside the program's addresses");
        return NULL;
    }

    struct watchpoint *watchpoint = NEW(struct watchpoint);
    *watchpoint = (struct watchpoint){
        .watch = {repl->thread->space, start, size_of(place), loads, .stores = stores},
        .text = alloc_string(text),
        .place = place};
    if (place.type.described)
        debug_hold(place.type.described->debug);
    find_scope(repl, watchpoint);
    return watchpoint;
}

void watchpoint_destroy(struct watchpoint *watchpoint)
{
    if (!watchpoint)
        return;
    if (watchpoint->place.type.described)
        debug_release(watchpoint->place.type.described->debug);
    free(watchpoint->text);
    free(watchpoint->earlier);
    free(watchpoint);
}

uint8_t *watchpoint_read(const struct watchpoint *watchpoint, struct machine *machine)
{
    const struct watch *watch = &watchpoint->watch;
    const struct memory *memory = machine_memory_in(machine, watch->space);
    const uint8_t *bytes = memory ? memory_view(memory, watch->start, watch->size, 0) : NULL;
    return bytes ? alloc_copy(bytes, watch->size) : NULL;
}

void watchpoint_prepare(struct watchpoint *watchpoint, struct machine *machine)
{
    watchpoint->watch.hit_at = EVENT_NEVER;
    free(watchpoint->earlier);
    watchpoint->earlier = watchpoint_read(watchpoint, machine);
}

/* `known` is all ones, for as many bytes. */
static struct value value_of(const struct watchpoint *watchpoint, const uint8_t *bytes,
                             const uint8_t *known, bool big_endian)
{
    struct value place = watchpoint->place;
    struct value whole = {type_basic(TYPE_COMPOSITE, (unsigned)watchpoint->watch.size),
                          .bytes = bytes, .known = known};
    return parts_at(&whole, place.type, place.first_bit, place.bit_count, big_endian);
}

static bool differ(const struct watchpoint *watchpoint, const uint8_t *a, const uint8_t *b,
                   bool big_endian)
{
    static const uint8_t known[SIZE_LONG_LONG + 1] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    if (!a || !b)
        return a != b;
    if (!watchpoint->place.bit_count)
        return memcmp(a, b, watchpoint->watch.size) != 0;
    return value_of(watchpoint, a, known, big_endian).bits !=
           value_of(watchpoint, b, known, big_endian).bits;
}

bool watchpoint_was_hit(const struct watchpoint *watchpoint, struct machine *machine)
{
    if (watchpoint->watch.hit_at != machine_now(machine))
        return false;
    if (watchpoint->watch.loads)
        return true;
    uint8_t *bytes = watchpoint_read(watchpoint, machine);
    bool changed = differ(watchpoint, watchpoint->earlier, bytes, machine_isa(machine)->big_endian);
    free(bytes);
    return changed;
}

bool watchpoint_is_in_scope(const struct watchpoint *watchpoint, const struct calls *calls)
{
    size_t depth = calls_depth_of(calls, watchpoint->thread);
    if (!watchpoint->depth || depth < watchpoint->depth)
        return !watchpoint->depth;
    struct frame call = calls_frame_of(calls, watchpoint->thread, depth - watchpoint->depth);
    return call.call == watchpoint->call.call && call.sp == watchpoint->call.sp;
}

/* Printing. */

void watchpoint_print_name(const struct watchpoint *watchpoint, unsigned number)
{
    const struct watch *watch = &watchpoint->watch;
    printf("%satchpoint %u: ", !watch->loads ? "W" : watch->stores ? "Access w" : "Read w", number);
    text_print(stdout, watchpoint->text);
    putchar('\n');
}

void watchpoint_print_command(const struct watchpoint *watchpoint)
{
    const struct watch *watch = &watchpoint->watch;
    printf("%swatch ", !watch->loads ? "" : watch->stores ? "a" : "r");
    text_print(stdout, watchpoint->text);
}

static void print_value(struct repl *repl, const struct watchpoint *watchpoint, const char *label,
                        const uint8_t *bytes)
{
    printf("%s = ", label);
    if (bytes) {
        uint8_t *known = alloc_resize(NULL, watchpoint->watch.size, 1);
        memset(known, true, watchpoint->watch.size);
        format_typed(repl, value_of(watchpoint, bytes, known, repl_isa(repl)->big_endian), 0);
        free(known);
    } else {
        fputs("<not mapped>", stdout);
    }
    putchar('\n');
}

void watchpoint_print_values(struct repl *repl, const struct watchpoint *watchpoint,
                             const uint8_t *other)
{
    uint8_t *bytes = watchpoint_read(watchpoint, repl_machine(repl));
    bool changed = differ(watchpoint, other, bytes, repl_isa(repl)->big_endian);
    if (changed)
        print_value(repl, watchpoint, "Old value", other);
    print_value(repl, watchpoint, changed ? "New value" : "Value", bytes);
    free(bytes);
}
