/* Numbers those who touch memory. An actor is one party in one thread on one processor, so a
 * single number in the shadow memory says all that is wanted of a store. */
#pragma once

#include "profiler/flow/flow.h"
#include "sim/threads.h"

enum { ACTOR_INITIAL = 0 };

struct actor {
    uint32_t party;
    unsigned thread, cpu;
};

/* Parties are numbered too: PARTY_INITIAL, PARTY_KERNEL, and then procedures. */
struct parties {
    ARRAY(const struct procedure *) all;
    struct map numbers;
};

void parties_begin(struct parties *parties);
void parties_clear(struct parties *parties);
uint32_t parties_number(struct parties *parties, const struct procedure *procedure);

struct actors {
    const struct parties *parties;
    ARRAY(struct actor) all;
    unsigned thread, cpu;    /* the running ones */
    ARRAY(uint32_t) running; /* by party: its actor in those, or 0 until that is asked for */
    ARRAY(uint32_t) asked;   /* the parties that have one there */
    struct map numbers;
};

void actors_begin(struct actors *actors, const struct parties *parties);
void actors_clear(struct actors *actors);
/* For the parties that are new. Nothing else here looks at them. */
void actors_make_room(struct actors *actors);

void actors_switch(struct actors *actors, const struct thread *thread);
uint32_t actors_look_up(struct actors *actors, uint32_t party);

static inline uint32_t actors_running(struct actors *actors, uint32_t party)
{
    uint32_t actor = actors->running.items[party];
    return __builtin_expect(actor != 0, true) ? actor : actors_look_up(actors, party);
}
