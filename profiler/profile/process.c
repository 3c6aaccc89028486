/* Narrows a profile to some of its processes. */
#include "profiler/calls.h"
#include "profiler/profile/threads.h"

static bool is_chosen(const struct profile_thread *thread, const char *process)
{
    return focus_has_process(&(struct focus){.process = process}, thread->process_id, thread->name);
}

/* `costs` are by procedure, and so by image. */
static void copy_procedures(struct profile *narrow, const profile_costs *costs)
{
    size_t *image_of = alloc_zeroed(costs->count, sizeof *image_of);
    ARRAY_EACH (cost, *costs) {
        const struct profile_image *image = cost->procedure->image;
        if (cost == costs->items || cost[-1].procedure->image != image)
            ARRAY_PUSH(narrow->images, (struct profile_image){.path = alloc_string(image->path),
                                                              .isa = image->isa});
        image_of[cost - costs->items] = narrow->images.count - 1;
    }
    ARRAY_EACH (cost, *costs)
        ARRAY_PUSH(narrow->procedures,
                   (struct profile_procedure){
                       .name = alloc_string(cost->procedure->name),
                       .image = &narrow->images.items[image_of[cost - costs->items]],
                       .start = cost->procedure->start,
                       .end = cost->procedure->end,
                       .calls = cost->calls,
                       .self = cost->self,
                       .inclusive = cost->inclusive,
                   });
    free(image_of);
}

static void copy_thread(struct profile *narrow, const struct profile_thread *thread,
                        const profile_costs *all)
{
    struct profile_thread copy = *thread;
    copy.name = alloc_string(thread->name);
    copy.costs = (profile_costs){0};
    size_t at = 0;
    ARRAY_EACH (cost, thread->costs) {
        while (all->items[at].procedure != cost->procedure)
            at++;
        ARRAY_PUSH(copy.costs, (struct profile_cost){&narrow->procedures.items[at], cost->calls,
                                                     cost->self, cost->inclusive});
    }
    ARRAY_PUSH(narrow->threads, copy);
    narrow->events.of[EVENT_INSTRUCTIONS] += thread->instructions;
}

struct profile *profile_create_for_process(const struct profile *profile, const char *process)
{
    profile_costs costs = {0};
    ARRAY_EACH (thread, profile->threads)
        if (is_chosen(thread, process))
            ARRAY_EACH (cost, thread->costs)
                ARRAY_PUSH(costs, *cost);
    profile_combine_costs(&costs);
    if (!costs.count)
        return NULL;

    struct profile *narrow = NEW(struct profile);
    narrow->command = alloc_string(profile->command);
    narrow->lacks = LACKS_DETAIL;
    copy_procedures(narrow, &costs);
    profile_complete(narrow);
    ARRAY_EACH (thread, profile->threads)
        if (is_chosen(thread, process))
            copy_thread(narrow, thread, &costs);
    profile_group_threads(narrow);
    ARRAY_EACH (setting, profile->settings)
        profile_set(narrow, setting->name, setting->value);
    profile_set(narrow, "process", process);
    ARRAY_CLEAR(costs);
    return narrow;
}
