/* Which engine a machine gets. */
#include "sim/machine/private.h"

#include <string.h>

static bool is_for_programs(const struct isa *isa)
{
    return !isa->rights_of;
}

/* In order of preference. The last works everywhere. */
static const struct {
    const char *name;
    struct engine *(*create)(struct core *core, struct error *error);
    bool (*runs)(const struct isa *isa); /* NULL if it runs any */
    /* Most processes after the first are short, and over in less time than it takes to start and
     * to translate. So they are interpreted for this many instructions. */
    uint64_t warm_up;
} engines[] = {
    {"unicorn", unicorn_create, unicorn_runs, 1 << 20},
    {"jit", jit_create, is_for_programs, 0},
    {"interp", interp_create, NULL, 0},
};

const char *machine_engine_choice(size_t index)
{
    return index < COUNT_OF(engines) ? engines[index].name : NULL;
}

static bool can_run(size_t choice, const struct isa *isa)
{
    return !engines[choice].runs || engines[choice].runs(isa);
}

static bool refuse(const struct isa *isa, const char *name, struct error *error)
{
    if (is_for_programs(isa))
        return error_set(error, "the engine %s cannot run %s code; choose jit or interp", name,
                         isa->name);
    return error_set(error, "the engine %s runs programs, not a board; choose unicorn or interp",
                     name);
}

bool machine_choose_engine(const struct isa *isa, const char *name, size_t *choice,
                           struct error *error)
{
    for (*choice = 0; *choice < COUNT_OF(engines); ++*choice) {
        bool runs = can_run(*choice, isa);
        if (name ? !strcmp(engines[*choice].name, name) : runs)
            return runs || refuse(isa, name, error);
    }
    return error_set(error, "there is no engine '%s'; choose unicorn, jit or interp", name);
}

const char *machine_engine_name(const struct machine *machine)
{
    return engines[machine->engine_choice].name;
}

static void start_chosen(struct space *space)
{
    struct machine *machine = space->machine;
    struct error error;
    while (!(space->engine = engines[machine->engine_choice].create(&space->core, &error))) {
        do
            machine->engine_choice++;
        while (!can_run(machine->engine_choice, machine->isa));
        machine_notice(machine, "%s; using the engine %s", error.message,
                       machine_engine_name(machine));
    }
}

void machine_start_engine(struct space *space)
{
    struct machine *machine = space->machine;
    space->warm_up = machine->space ? engines[machine->engine_choice].warm_up : 0;
    if (space->warm_up)
        space->engine = interp_create(&space->core, NULL);
    else
        start_chosen(space);
}

void machine_review_engine(struct machine *machine, uint64_t instructions, enum engine_exit exit)
{
    struct space *space = machine->space;
    if (exit == ENGINE_UNABLE) {
        if (machine->engine_choice < COUNT_OF(engines) - 1)
            machine_notice(machine,
                           "the program has too many mappings for the engine %s; going on with the "
                           "slower engine interp",
                           space->engine->name);
        machine->engine_choice = COUNT_OF(engines) - 1;
    } else if (space->warm_up > instructions) {
        space->warm_up -= instructions;
        return;
    } else if (!space->warm_up) {
        return;
    }
    space->warm_up = 0;
    space->engine->destroy(space->engine);
    start_chosen(space);
}
