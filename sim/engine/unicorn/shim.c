#include "sim/engine/unicorn/shim.h"

#include <dlfcn.h>
#include <stdio.h>

#include "isa/ieee.h"
#include "sim/base/reserve.h"
#include "sim/engine/unicorn/unicorn.h"

enum {
    KNOWN_MAJOR = 2,
    LAST_KNOWN_MINOR = 1,
    CODE_CACHE_BYTES = 48 << 20, /* Unicorn's own choice is a gigabyte */
    START_BYTES = CODE_CACHE_BYTES + (16 << 20),
};

/* The library calls these functions without a word about who is running it. */
static _Thread_local struct unicorn *engine;
static struct shim shims[2];

static bool find_function(const char *name, bool big_endian, void *slot, struct error *error)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s_%s", name, big_endian ? "mips" : "mipsel");
    void *function = dlsym(RTLD_NEXT, full_name);
    *(void **)slot = function;
    return function || error_set(error, "this build of Unicorn does not export %s", full_name);
}

const struct shim *shim_load(bool big_endian, struct error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define SHIM_ROW(result, name, parameters) {#name, offsetof(struct shim, name)},
        SHIM_FUNCTIONS(SHIM_ROW)
#undef SHIM_ROW
    };
    struct shim *shim = &shims[big_endian];
    if (shim->cpu_loop_exit)
        return shim;

    unsigned major = 0, minor = 0;
    uc_version(&major, &minor);
    if (major != KNOWN_MAJOR || minor > LAST_KNOWN_MINOR) {
        error_set(error, "qsim knows Unicorn 2.0 and 2.1, and this is %u.%u", major, minor);
        return NULL;
    }
    struct shim found;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!find_function(functions[i].name, big_endian, (char *)&found + functions[i].offset,
                           error))
            return NULL;
    *shim = found;
    return shim;
}

bool shim_check_room(struct error *error)
{
    uint8_t *room = reserve_pages(NULL, START_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE,
                                  "translated code", error);
    return room && munmap(room, START_BYTES) == 0;
}

void shim_set_engine(struct unicorn *unicorn)
{
    engine = unicorn;
}

static const struct shim *library(bool big_endian)
{
    struct error error;
    const struct shim *shim = shim_load(big_endian, &error);
    assert(shim);
    return shim;
}

/* Defines the library's function for both byte orders: `ours` while an engine is set. */
#define TAKE_OVER_ONE(big_endian, symbol, result, name, parameters, arguments, ours) \
    __attribute__((used, visibility("default"))) result symbol parameters            \
    {                                                                                \
        return engine ? (ours) : library(big_endian)->name arguments;                \
    }
#define TAKE_OVER(result, name, parameters, arguments, ours)                    \
    TAKE_OVER_ONE(true, name##_mips, result, name, parameters, arguments, ours) \
    TAKE_OVER_ONE(false, name##_mipsel, result, name, parameters, arguments, ours)

/* Starting up. */

TAKE_OVER(void, tcg_exec_init, (uc_engine * uc, unsigned long size), (uc, size),
          engine->shim->tcg_exec_init(uc, CODE_CACHE_BYTES))

TAKE_OVER(void, cpu_state_reset, (struct qemu_env * env), (env),
          engine->shim->cpu_state_reset(engine->env = env))

TAKE_OVER(uintptr_t, tcg_global_mem_new_internal,
          (struct tcg * tcg, int type, tcg_var base, intptr_t offset, const char *name),
          (tcg, type, base, offset, name),
          unicorn_note_global(engine, tcg, offset, name,
                              engine->shim->tcg_global_mem_new_internal(tcg, type, base, offset,
                                                                        name)))

/* Translating. */

TAKE_OVER(void, translator_loop,
          (const struct qemu_translator *translator, struct qemu_decoder *decoder,
           struct qemu_cpu *cpu, struct qemu_block *block, int max_insns),
          (translator, decoder, cpu, block, max_insns),
          unicorn_translate(engine, translator, decoder, block))

TAKE_OVER(uint32_t, cpu_ldl_code, (struct qemu_env * env, uint32_t pc), (env, pc),
          unicorn_word_to_translate(engine))

TAKE_OVER(void, tcg_gen_goto_tb, (struct tcg * tcg, unsigned slot), (tcg, slot),
          unicorn_translate_exit(engine))

TAKE_OVER(void, tcg_gen_lookup_and_goto_ptr, (struct tcg * tcg), (tcg),
          unicorn_translate_exit(engine))

/* It would test after every memory access whether to stop, and then stop in the wrong place. */
TAKE_OVER(void, check_exit_request, (struct tcg * tcg), (tcg), (void)0)

/* After each translation, 2.1 searches the whole TLB for the code's page, which is never writable
 * here. 2.0 has no such function, so it is not among the shim's. */
static void reset_dirty(bool big_endian, struct qemu_cpu *cpu, uint32_t start, uint32_t size)
{
    void (*original)(struct qemu_cpu *, uint32_t, uint32_t);
    struct error error;
    if (!engine && find_function("tlb_reset_dirty_by_vaddr", big_endian, &original, &error))
        original(cpu, start, size);
}

#define RESET_DIRTY(symbol, big_endian)                                                            \
    __attribute__((used, visibility("default"))) void symbol(struct qemu_cpu *cpu, uint32_t start, \
                                                             uint32_t size)                        \
    {                                                                                              \
        reset_dirty(big_endian, cpu, start, size);                                                 \
    }
RESET_DIRTY(tlb_reset_dirty_by_vaddr_mips, true)
RESET_DIRTY(tlb_reset_dirty_by_vaddr_mipsel, false)

/* The first time that its cache is full, Unicorn 2.0 wipes it and starts again at the bottom, but
 * keeps its pointers into it. NULL has it empty the cache as it does later. */
static struct qemu_block *refuse_wrap_around(struct qemu_block *block)
{
    if ((uintptr_t)block < engine->newest_block)
        return NULL;
    engine->newest_block = (uintptr_t)block;
    return block;
}

TAKE_OVER(struct qemu_block *, tcg_tb_alloc, (struct tcg * tcg), (tcg),
          refuse_wrap_around(engine->shim->tcg_tb_alloc(tcg)))

TAKE_OVER(void, tcg_region_reset_all, (struct tcg * tcg), (tcg),
          (unicorn_forget_translations(engine), engine->shim->tcg_region_reset_all(tcg)))

/* Running. */

TAKE_OVER(bool, mips_cpu_tlb_fill,
          (struct qemu_cpu * cpu, uint64_t address, int size, int access, int mode, bool probe,
           uintptr_t host_pc),
          (cpu, address, size, access, mode, probe, host_pc),
          unicorn_fill_tlb(engine, cpu, (uint32_t)address, access, mode, host_pc))

/* `swl` and `swr` store a byte at a time, each by the slow path. */
TAKE_OVER(void, cpu_stb_mmuidx_ra,
          (struct qemu_env * env, uint32_t address, uint32_t byte, int mode, uintptr_t host_pc),
          (env, address, byte, mode, host_pc),
          unicorn_store_byte(engine, address, (uint8_t)byte, host_pc))

/* Unicorn makes an infinity of a NaN if the narrower format keeps none of its fraction. */
static uint32_t keep_nan(uint64_t wide, uint32_t narrow)
{
    const uint32_t default_nan = 0x7fbfffff;
    return ieee_is_nan(IEEE_DOUBLE, wide) && !ieee_is_nan(IEEE_SINGLE, narrow) ? default_nan
                                                                               : narrow;
}

TAKE_OVER(uint32_t, float64_to_float32, (uint64_t wide, void *status), (wide, status),
          keep_nan(wide, engine->shim->float64_to_float32(wide, status)))

/* Every exception that the guest raises comes this way. */
TAKE_OVER(void, cpu_loop_exit_restore, (struct qemu_cpu * cpu, uintptr_t host_pc), (cpu, host_pc),
          unicorn_leave_at_fault(engine, host_pc))
