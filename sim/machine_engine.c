/* Which engine a machine gets. */
#include "sim/machine_private.h"

#include <string.h>

/* In order of preference. The last works everywhere. */
static const struct {
    const char *name;
    struct engine *(*create)(struct core *core, struct error *error);
    bool (*runs)(const struct isa *isa); /* NULL if it runs any */
} engines[] = {
    {"unicorn", unicorn_create, unicorn_runs},
    {"jit", jit_create, NULL},
    {"interp", interp_create, NULL},
};

const char *machine_engine_choice(size_t index)
{
    return index < COUNT_OF(engines) ? engines[index].name : NULL;
}

bool machine_choose_engine(const struct isa *isa, const char *name, size_t *choice,
                           struct error *error)
{
    for (*choice = 0; *choice < COUNT_OF(engines); ++*choice) {
        bool runs = !engines[*choice].runs || engines[*choice].runs(isa);
        if (name ? !strcmp(engines[*choice].name, name) : runs)
            return runs ||
                   error_set(error, "the engine %s cannot run %s code; choose jit or interp", name,
                             isa->name);
    }
    return error_set(error, "there is no engine '%s'; choose unicorn, jit or interp", name);
}

void machine_start_engine(struct machine *machine, size_t choice)
{
    struct error error;
    while (!(machine->engine = engines[choice].create(&machine->core, &error))) {
        choice++;
        machine_notice(machine, "%s; using the engine %s", error.message, engines[choice].name);
    }
}

void machine_replace_engine(struct machine *machine)
{
    machine_notice(machine,
                   "the program has too many mappings for the engine %s; going on with the slower "
                   "engine interp",
                   machine->engine->name);
    machine->engine->destroy(machine->engine);
    machine_start_engine(machine, COUNT_OF(engines) - 1);
}
