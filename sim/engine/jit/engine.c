/* Runs translated code, and works out where the guest is when that leaves or faults. */
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "sim/base/search.h"
#include "sim/engine/jit/jit.h"

/* The signal handler has no other way to these. */
static _Thread_local struct jit *running;
static struct sigaction earlier_action;

static struct jit *jit_of(struct engine *engine)
{
    return CONTAINER_OF(engine, struct jit, engine);
}

/* The host. */

#ifdef __x86_64__
#include <asm/prctl.h>

static bool set_guest_base(const void *base)
{
    static _Thread_local const void *current;
    if (base != current && syscall(SYS_arch_prctl, ARCH_SET_GS, base) != 0)
        return false;
    current = base;
    return true;
}

static const uint8_t **pc_in(void *context)
{
    return (const uint8_t **)&((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}
#else
static bool set_guest_base(const void *base)
{
    return !base;
}

static const uint8_t **pc_in(void *context)
{
    return context;
}
#endif

/* Any other fault happens again, for whoever handled it before. */
static void on_host_fault(int number, siginfo_t *info, void *context)
{
    const uint8_t **pc = pc_in(context);
    if (running && info->si_code > 0 && jit_cache_holds(running, *pc)) {
        running->data->departure = NULL;
        running->data->fault_at = *pc;
        *pc = running->depart_at_fault;
        return;
    }
    sigaction(number, &earlier_action, NULL);
    if (info->si_code <= 0)
        raise(number);
}

static void catch_host_faults(void)
{
    struct sigaction action = {.sa_sigaction = on_host_fault, .sa_flags = SA_SIGINFO}, earlier;
    sigaction(SIGSEGV, &action, &earlier);
    if (earlier.sa_sigaction != on_host_fault)
        earlier_action = earlier;

    /* Whoever started qsim may have blocked the signal, which would make a fault fatal. */
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

/* Where the guest is. */

static struct departure departure_at_fault(const struct jit *jit)
{
    uint64_t offset = (uint64_t)(jit->data->fault_at - jit->hot_start);
    size_t earlier = COUNT_UP_TO(jit->accesses, offset, offset);
    assert(earlier);
    const struct access_point *point = &jit->accesses.items[earlier - 1];
    return (struct departure){
        .block = point->block, .kind = DEPART_STEP, .index = (uint8_t)point->index};
}

/* The slot has done nothing, so the branch decides as it did. */
static void decide_branch_again(struct core *core, const struct block *block)
{
    const struct insn *branch = block->branch;
    struct uop uops[UOP_MAX];
    struct effect effect;
    unsigned count =
        core->isa->lift(core->isa, branch, block_address(block, block_exit_index(block)), uops);
    cpu_execute(&core->cpu, core->isa, core->memory, uops, count, &effect);
    core->cpu.in_slot = true;
    core->cpu.taken = effect.taken;
    core->cpu.target = branch->flags & INSN_INDIRECT ? effect.target : branch->target;
}

static void place_guest(struct jit *jit, struct departure departure)
{
    struct core *core = jit->core;
    if (departure.kind <= DEPART_BLOCK || departure.kind == DEPART_TO_TWIN) {
        struct block *block = departure.block;
        if (departure.kind == DEPART_TO_TWIN) /* the block starts again */
            block->taps->sampled->countdown++;
        if (departure.kind == DEPART_STEP)
            jit_take_back_taps((struct cursor){block, departure.index});
        core->at = (struct cursor){block, departure.index};
        core->cpu.pc = block_address(block, departure.index);
        if (departure.kind == DEPART_STEP)
            core->next_word -= engine_words_before(core->isa, core->at);
        if (block->branch && &block->insns[departure.index] > block->branch)
            decide_branch_again(core, block);
    } else if (departure.kind == DEPART_OUT_OF_FUEL) {
        core->at = (struct cursor){departure.edge->to, 0};
        core->cpu.pc = departure.edge->indirect ? jit->data->target : departure.edge->target;
    } else if (departure.kind == DEPART_TO_TARGET) {
        core->cpu.pc = jit->data->target;
        core->at = (struct cursor){code_entry_at(core->code, core->cpu.pc), 0};
    } else { /* a block that a direct edge leads to is in the same region, or an entry */
        core->cpu.pc = departure.address;
        core->at = (struct cursor){code_block_holding(core->code, core->cpu.pc), 0};
    }
}

/* The engine's interface. */

static const uint8_t *code_for(struct jit *jit, struct block *block)
{
    const uint8_t *code = map_get(&jit->host_code, block->start, 0);
    if (!code) {
        jit_translate_block(jit, block);
        code = map_get(&jit->host_code, block->start, 0);
    }
    if (block->entry)
        *jit_target_for(jit, block->start) = (struct jit_target){block->start, code};
    return code;
}

static enum engine_exit run(struct engine *engine)
{
    struct jit *jit = jit_of(engine);
    struct core *core = jit->core;
    if (!memory_guard(core->memory) || !set_guest_base(core->memory->base))
        return ENGINE_UNABLE;

    if (core->shortcuts)
        core->shortcuts->lend(core->shortcuts, &jit->data->shortcuts, core->clock.origin);
    struct departure departure;
    do {
        const uint8_t *code = code_for(jit, core->at.block);
        jit_set_bottom_frame(jit);
        jit_float_begin(jit);
        running = jit;
        jit->enter(code);
        running = NULL;
        jit_float_end(jit);
        values_widen(&jit->values, core->cpu.regs);
        departure = jit->data->departure ? *jit->data->departure : departure_at_fault(jit);
        place_guest(jit, departure);
        if (departure.kind == DEPART_TO_TWIN)
            jit_translate_twin(jit, jit->data->departure);
    } while (departure.kind >= DEPART_TO_TWIN && core->at.block);
    if (core->shortcuts)
        core->shortcuts->take_back(core->shortcuts, &jit->data->shortcuts, core->clock.origin);

    /* Where the fuel runs out is a sample of where the time goes. */
    if (departure.kind == DEPART_OUT_OF_FUEL &&
        !jit_cache_has_region(jit, departure.edge->from->region))
        jit_translate_region(jit, departure.edge->from->region);
    return departure.kind <= DEPART_BLOCK ? ENGINE_NEEDS_STEP : ENGINE_PAUSED;
}

static void forget_block(struct engine *engine, const struct block *block)
{
    jit_cache_remove(jit_of(engine), block);
}

/* A change of permissions drops the code that it touches, so only a page that has just been found
 * to hold code can be both code and writable. */
static void forget_pages(struct engine *engine, guest_addr start, uint64_t size)
{
    (void)size;
    struct jit *jit = jit_of(engine);
    unsigned flags = memory_flags_at(jit->core->memory, start);
    if (!jit->checks_stores && flags & MEMORY_CODE && flags & MEMORY_WRITE) {
        jit->checks_stores = true;
        jit_cache_empty(jit);
    }
}

static void destroy(struct engine *engine)
{
    jit_cache_destroy(jit_of(engine));
    free(jit_of(engine));
}

struct engine *jit_create(struct core *core, struct error *error)
{
    if (!x86_is_host() || !set_guest_base(core->memory->base)) {
        error_set(error, "the engine jit needs an x86-64 host");
        return NULL;
    }
    struct jit *jit = NEW(struct jit);
    jit->engine = (struct engine){"jit", run, forget_block, forget_pages, destroy};
    jit->core = core;
    values_init(&jit->values, core->isa, &jit->hot);
    if (!jit_cache_create(jit, error)) {
        destroy(&jit->engine);
        return NULL;
    }
    jit->data->memory_size = core->memory->size;
    jit->data->pages = core->memory->pages;
    catch_host_faults();
    return &jit->engine;
}
