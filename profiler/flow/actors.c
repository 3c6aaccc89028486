#include "profiler/flow/actors.h"

static void add_party(struct actors *actors, const struct procedure *procedure)
{
    ARRAY_PUSH(actors->parties, procedure);
    ARRAY_PUSH(actors->running, 0);
}

void actors_begin(struct actors *actors)
{
    *actors = (struct actors){0};
    while (actors->parties.count < PARTY_CODE)
        add_party(actors, NULL);
    ARRAY_PUSH(actors->all, (struct actor){PARTY_INITIAL, .cpu = FLOW_ANY_CPU});
}

void actors_clear(struct actors *actors)
{
    ARRAY_CLEAR(actors->parties);
    ARRAY_CLEAR(actors->all);
    ARRAY_CLEAR(actors->running);
    ARRAY_CLEAR(actors->asked);
    map_clear(&actors->party_numbers);
    map_clear(&actors->actor_numbers);
}

uint32_t actors_party(struct actors *actors, const struct procedure *procedure)
{
    uint64_t party = map_get_number(&actors->party_numbers, (uintptr_t)procedure, 0);
    if (!party) {
        party = actors->parties.count;
        add_party(actors, procedure);
        map_put_number(&actors->party_numbers, (uintptr_t)procedure, 0, party);
    }
    return (uint32_t)party;
}

void actors_switch(struct actors *actors, const struct thread *thread)
{
    ARRAY_EACH (party, actors->asked)
        actors->running.items[*party] = 0;
    actors->asked.count = 0;
    actors->thread = thread->number;
    actors->cpu = thread->processor;
}

uint32_t actors_look_up(struct actors *actors, uint32_t party)
{
    uint64_t seat = (uint64_t)actors->thread * MACHINE_MAX_PROCESSORS + actors->cpu;
    uint64_t actor = map_get_number(&actors->actor_numbers, party, seat);
    if (!actor) {
        actor = actors->all.count;
        ARRAY_PUSH(actors->all, (struct actor){party, actors->thread, actors->cpu});
        map_put_number(&actors->actor_numbers, party, seat, actor);
    }
    ARRAY_PUSH(actors->asked, party);
    return actors->running.items[party] = (uint32_t)actor;
}
