#include "profiler/flow/actors.h"

void parties_begin(struct parties *parties)
{
    *parties = (struct parties){0};
    while (parties->all.count < PARTY_CODE)
        ARRAY_PUSH(parties->all, NULL);
}

void parties_clear(struct parties *parties)
{
    ARRAY_CLEAR(parties->all);
    map_clear(&parties->numbers);
}

uint32_t parties_number(struct parties *parties, const struct procedure *procedure)
{
    uint64_t party = map_get_number(&parties->numbers, (uintptr_t)procedure, 0);
    if (!party) {
        party = parties->all.count;
        ARRAY_PUSH(parties->all, procedure);
        map_put_number(&parties->numbers, (uintptr_t)procedure, 0, party);
    }
    return (uint32_t)party;
}

void actors_begin(struct actors *actors, const struct parties *parties)
{
    *actors = (struct actors){.parties = parties};
    ARRAY_PUSH(actors->all, (struct actor){PARTY_INITIAL, .cpu = FLOW_ANY_CPU});
    actors_make_room(actors);
}

void actors_clear(struct actors *actors)
{
    ARRAY_CLEAR(actors->all);
    ARRAY_CLEAR(actors->running);
    ARRAY_CLEAR(actors->asked);
    map_clear(&actors->numbers);
}

void actors_make_room(struct actors *actors)
{
    while (actors->running.count < actors->parties->all.count)
        ARRAY_PUSH(actors->running, 0);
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
    uint64_t actor = map_get_number(&actors->numbers, party, seat);
    if (!actor) {
        actor = actors->all.count;
        ARRAY_PUSH(actors->all, (struct actor){party, actors->thread, actors->cpu});
        map_put_number(&actors->numbers, party, seat, actor);
    }
    ARRAY_PUSH(actors->asked, party);
    return actors->running.items[party] = (uint32_t)actor;
}
