/* A second machine that can take the place of the first. */
#include "sim/checkpoint.h"
#include "sim/machine/private.h"

struct machine *machine_create_double(const struct machine *machine, struct error *error)
{
    struct machine_options options = machine->options;
    options.engine = machine_engine_name(machine);
    struct machine *its_double = machine_create(machine->isa, &options, error);
    if (!its_double)
        return NULL;
    /* Its own image stays unused, until the double is destroyed. */
    its_double->space->placements->elsewhere = machine->images.items[0];
    return its_double;
}

#define SWAP(a, b)                 \
    do {                           \
        __typeof__(a) swapped = a; \
        (a) = b;                   \
        (b) = swapped;             \
    } while (0)

void machine_exchange(struct machine *machine, struct machine *its_double)
{
    SWAP(*machine, *its_double);
    SWAP(machine->images, its_double->images);
    machine->interrupted = its_double->interrupted;
    ARRAY_EACH (space, machine->spaces)
        (*space)->machine = machine;
    ARRAY_EACH (space, its_double->spaces)
        (*space)->machine = its_double;
    machine_copy_stops(machine, its_double);

    size_t kept = 0;
    ARRAY_EACH (observer, its_double->observers)
        if ((*observer)->travels)
            ARRAY_PUSH(machine->observers, *observer);
        else
            its_double->observers.items[kept++] = *observer;
    its_double->observers.count = kept;
    NOTIFY(machine, travelled);
}
