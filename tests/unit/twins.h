/* Two machines, one on the engine jit and one on interp. They get the same changes, and must be in
 * the same state at every stop. Include it after cmocka.h. */
#pragma once

#include <inttypes.h>

#include "profiler/profiler.h"
#include "sim/base/bytes.h"
#include "sim/base/map.h"
#include "tests/unit/random_words.h"
#include "tests/unit/tap_digest.h"

enum watching { WATCH_NOTHING, WATCH_STACK, WATCH_QUICKLY, WATCH_SLOWLY, WATCH_WAYS };

struct twin {
    struct machine *machine;
    struct memory *memory;
    struct profiler *profiler;
    struct kernel kernel;
    struct observer recorder;
    uint64_t digest; /* of all that records have logged */
    struct tap_digest taps;
    unsigned notices;
};

struct twins {
    const struct isa *isa;
    enum watching watch;
    struct dice dice;
    unsigned seed;
    struct twin both[2];
};

#define EACH_TWIN(twin, twins) \
    for (struct twin * (twin) = (twins)->both; (twin) < (twins)->both + 2; (twin)++)

static inline void ignore_syscall(struct kernel *self, struct machine *machine, struct stop *stop)
{
    (void)self, (void)machine, (void)stop;
}

static inline void keep_kernel(struct kernel *self)
{
    (void)self;
}

static inline void count_notice(void *context, const char *message)
{
    (void)message;
    ((struct twin *)context)->notices++;
}

/* Records of every sort, in places that depend on the code alone. */
static inline void plan_records(struct observer *self, struct region *region)
{
    (void)self;
    ARRAY_EACH (each, region->blocks) {
        struct block *block = *each;
        for (unsigned i = 0; i < block->length; i++) {
            uint32_t word = block->insns[i].word;
            if (word % 3 == 0)
                ARRAY_PUSH(block->records, (struct record){word, word % 31 + word % 2, i});
        }
        for (unsigned i = 0; i < block->edge_count; i++) {
            uint32_t word = block->insns[block_exit_index(block)].word + i;
            const int16_t sources[] = {RECORD_TAG_ONLY, RECORD_TARGET, word % 31};
            if (word % 7 < COUNT_OF(sources))
                ARRAY_PUSH(block->edges[i].records, (struct record){word, sources[word % 7], 0});
        }
    }
}

static inline void digest_records(struct observer *self, const struct logs *logs, struct cursor at)
{
    (void)at;
    struct twin *twin = CONTAINER_OF(self, struct twin, recorder);
    for (size_t i = 0; i < logs->word_count; i++)
        twin->digest = (twin->digest + logs->words[i]) * MAP_GOLDEN + 1;
}

static inline struct twins *twins_create(const struct isa *isa, unsigned seed)
{
    struct twins *twins = NEW(struct twins);
    *twins = (struct twins){isa, seed % WATCH_WAYS, {{7, seed, seed >> 16}}, .seed = seed};
    EACH_TWIN(twin, twins)
    {
        struct error error;
        const char *engine = twin == twins->both ? "jit" : "interp";
        twin->machine = machine_create(
            isa, &(struct machine_options){engine, count_notice, twin, NULL}, &error);
        assert_non_null(twin->machine);
#ifdef __x86_64__
        assert_string_equal(machine_engine_name(twin->machine), engine);
#endif
        twin->memory = machine_memory(twin->machine);
        twin->kernel = (struct kernel){ignore_syscall, .destroy = keep_kernel, EVENT_NEVER};
        machine_set_kernel(twin->machine, &twin->kernel);
        struct profiler_options options = {.slow = twins->watch == WATCH_SLOWLY,
                                           .stack_only = twins->watch == WATCH_STACK};
        if (twins->watch != WATCH_NOTHING)
            twin->profiler = profiler_create(twin->machine, &options);
        twin->recorder =
            (struct observer){.plan = seed % 3 ? NULL : plan_records, .drain = digest_records};
        machine_attach(twin->machine, &twin->recorder);
        if (seed % 5 < 2)
            tap_digest_attach(&twin->taps, twin->machine);
    }
    return twins;
}

static inline void twins_destroy(struct twins *twins)
{
    EACH_TWIN(twin, twins)
    {
        tap_digest_detach(&twin->taps);
        machine_detach(twin->machine, &twin->recorder);
        profiler_destroy(twin->profiler);
        machine_destroy(twin->machine);
    }
    free(twins);
}

/* Changes. */

static inline void twins_map(struct twins *twins, guest_addr start, uint64_t size, unsigned flags)
{
    EACH_TWIN(twin, twins)
    assert_true(memory_map(twin->memory, start, size, flags));
}

static inline void twins_poke(struct twins *twins, guest_addr at, unsigned size, uint64_t value)
{
    uint8_t bytes[sizeof value];
    bytes_store(bytes, size, twins->isa->big_endian, value);
    EACH_TWIN(twin, twins)
    assert_true(memory_poke(twin->memory, at, bytes, size));
}

static inline void twins_set(struct twins *twins, unsigned reg, uint64_t value)
{
    EACH_TWIN(twin, twins)
    machine_set_register(twin->machine, reg, value);
}

static inline void twins_go_to(struct twins *twins, guest_addr pc)
{
    EACH_TWIN(twin, twins)
    machine_set_pc(twin->machine, pc);
}

/* Fills the floating-point registers, which may hold doubles in pairs, and their status. */
static inline void twins_roll_floats(struct twins *twins, enum form_type type)
{
    const struct isa *isa = twins->isa;
    bool pairs = type == TYPE_DOUBLE && !(isa_fit_register(isa, isa->first_float, -1) >> 32);
    for (unsigned i = 0; i < 32; i += 1 + pairs) {
        uint64_t value = random_operand(&twins->dice, type);
        twins_set(twins, isa->first_float + i, value);
        if (pairs)
            twins_set(twins, isa->first_float + i + 1, value >> 32);
    }
    twins_set(twins, isa->float_status, random_status(&twins->dice, isa));
}

/* Comparing. */

static inline const struct cpu *twins_cpu(const struct twins *twins)
{
    return machine_cpu(twins->both[1].machine);
}

static inline void assert_same(const struct twins *twins, const char *what, uint64_t on_jit,
                               uint64_t on_interp)
{
    if (on_jit != on_interp)
        fail_msg("seed %u, pc 0x%" PRIx64 ": %s is 0x%" PRIx64 " on jit and 0x%" PRIx64
                 " on interp",
                 twins->seed, twins_cpu(twins)->pc, what, on_jit, on_interp);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `field` is no expression */
#define ASSERT_SAME(twins, pair, field) \
    assert_same(twins, #field, (uintptr_t)(pair)[0] field, (uintptr_t)(pair)[1] field)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void compare_cpus(const struct twins *twins)
{
    const struct cpu *cpus[] = {machine_cpu(twins->both[0].machine), twins_cpu(twins)};
    for (unsigned i = 0; i < twins->isa->register_count; i++)
        assert_same(twins, twins->isa->registers[i].name, cpus[0]->regs[i], cpus[1]->regs[i]);
    ASSERT_SAME(twins, cpus, ->pc);
    ASSERT_SAME(twins, cpus, ->link);
    ASSERT_SAME(twins, cpus, ->in_slot);
    ASSERT_SAME(twins, cpus, ->taken);
    ASSERT_SAME(twins, cpus, ->target);
}

static inline void compare_stacks(const struct twins *twins)
{
    enum { DEEPEST = 50 };
    const struct calls *calls[] = {profiler_calls(twins->both[0].profiler),
                                   profiler_calls(twins->both[1].profiler)};
    assert_same(twins, "the depth", calls_depth(calls[0]), calls_depth(calls[1]));
    for (size_t i = 0; i < MIN(calls_depth(calls[0]), DEEPEST); i++) {
        struct frame frames[] = {calls_frame(calls[0], i), calls_frame(calls[1], i)};
        ASSERT_SAME(twins, frames, .call);
        ASSERT_SAME(twins, frames, .sp);
    }
}

static inline void twins_compare_memory(const struct twins *twins)
{
    ARRAY_EACH (range, twins->both[0].memory->ranges) {
        const uint8_t *views[2];
        uint64_t size = range->end - range->start;
        for (int i = 0; i < 2; i++)
            views[i] = memory_view(twins->both[i].memory, range->start, size, MEMORY_MAPPED);
        assert_same(twins, "memory", memcmp(views[0], views[1], size) != 0, false);
    }
}

/* Runs for at most `count` more events of a kind, and `most` instructions. */
static inline struct stop twins_run(struct twins *twins, enum event_kind kind, uint64_t count,
                                    uint64_t most)
{
    struct events now = machine_events(twins->both[1].machine), limits = events_never(), events[2];
    struct stop stops[2];
    limits.of[kind] = now.of[kind] + count;
    limits.of[EVENT_INSTRUCTIONS] = now.of[EVENT_INSTRUCTIONS] + most;
    for (int i = 0; i < 2; i++) {
        stops[i] = machine_run(twins->both[i].machine, &limits);
        events[i] = machine_events(twins->both[i].machine);
    }
    compare_cpus(twins);
    ASSERT_SAME(twins, stops, .reason);
    ASSERT_SAME(twins, stops, .fault);
    ASSERT_SAME(twins, stops, .address);
    ASSERT_SAME(twins, twins->both, .digest);
    for (size_t i = 0; i < DIGEST_LOGS; i++)
        ASSERT_SAME(twins, twins->both, .taps.of[i]);
    for (int each = 0; each < EVENT_KINDS; each++)
        assert_same(twins, event_name(each), events[0].of[each], events[1].of[each]);
    if (twins->watch != WATCH_NOTHING)
        compare_stacks(twins);
    return stops[0];
}

static inline struct stop twins_run_for(struct twins *twins, uint64_t instructions)
{
    return twins_run(twins, EVENT_INSTRUCTIONS, instructions, instructions);
}

/* cmocka's entries for a test, whose state is the name of an ISA. */
#define ON_ISA(test, name)                        \
    {                                             \
#test " on " name, test, NULL, NULL, name \
    }
#define ON_EVERY_ISA(test)                                                                \
    ON_ISA(test, "mips32el"), ON_ISA(test, "mips32eb"), ON_ISA(test, "mips32el-fr1"),     \
        ON_ISA(test, "mips32eb-fr1"), ON_ISA(test, "mips64el"), ON_ISA(test, "mips64eb"), \
        ON_ISA(test, "alpha")
