/* Threads, processes and processors, in the JSON report. */
#include "profiler/profile/system.h"
#include "profiler/report/threads.h"

static void put_procedure(struct json *json, const char *key,
                          const struct profile_procedure *procedure)
{
    json_put_text(json, key, procedure->name);
    json_put_text(json, "image", procedure->image->name);
    json_put_address(json, "address", procedure->start);
}

/* A row for each, with the number of what it belongs to. */
static void put_costs(struct json *json, const char *kind, size_t number,
                      const profile_costs *costs, bool has_calls)
{
    ranking hottest = threads_rank_costs(costs);
    ARRAY_EACH (ranked, hottest) {
        const struct profile_cost *cost = ranked->item;
        json_begin_row(json);
        json_put_count(json, kind, number);
        put_procedure(json, "name", cost->procedure);
        json_put_count(json, "self", cost->self);
        if (has_calls) {
            json_put_count(json, "calls", cost->calls);
            json_put_count(json, "inclusive", cost->inclusive);
        }
    }
    ARRAY_CLEAR(hottest);
}

static void put_cpus(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "cpus");
    for (size_t i = 0;
         i < MAX(profile->cpus.count, !(profile->lacks & (LACKS_DETAIL | LACKS_INCLUSIVE))); i++) {
        json_begin_row(json);
        json_put_count(json, "cpu", i);
        json_put_count(json, "instructions",
                       profile->cpus.count ? profile->cpus.items[i].instructions
                                           : profile->events.of[EVENT_INSTRUCTIONS]);
    }
    json_end_array(json);
    json_begin_array(json, "cpu_procedures");
    for (size_t i = 0; i < profile->cpus.count; i++)
        put_costs(json, "cpu", i, &profile->cpus.items[i].costs, false);
    json_end_array(json);
}

static void put_processes(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "processes");
    ARRAY_EACH (process, profile->processes) {
        json_begin_row(json);
        json_put_count(json, "process", (size_t)(process - profile->processes.items));
        json_put_count(json, "run", process->run);
        json_put_count(json, "pid", process->id);
        json_put_text(json, "name", process->name);
        json_put_count(json, "instructions", process->instructions);
        for (enum run_mode mode = 0; profile_has_modes(profile) && mode < RUN_MODES; mode++)
            json_put_count(json, threads_mode_name(mode),
                           profile_time_in_mode(profile, process, mode));
    }
    json_end_array(json);
    json_begin_array(json, "process_procedures");
    for (size_t i = 0; i < profile->processes.count; i++)
        put_costs(json, "process", i, &profile->processes.items[i].costs, true);
    json_end_array(json);
}

static void put_threads(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "threads");
    ARRAY_EACH (thread, profile->threads) {
        json_begin_row(json);
        json_put_count(json, "thread", (size_t)(thread - profile->threads.items));
        json_put_count(json, "process", (size_t)(thread->process - profile->processes.items));
        json_put_count(json, "tid", thread->id);
        json_put_count(json, "pid", thread->process_id);
        json_put_text(json, "name", thread->name);
        json_put_count(json, "start", thread->start);
        json_put_count(json, "end", thread->end);
        json_put_count(json, "instructions", thread->instructions);
        for (enum run_mode mode = 0; profile_has_modes(profile) && mode < RUN_MODES; mode++)
            json_put_count(json, threads_mode_name(mode), thread->in_mode[mode]);
    }
    json_end_array(json);
    json_begin_array(json, "thread_procedures");
    for (size_t i = 0; i < profile->threads.count; i++)
        put_costs(json, "thread", i, &profile->threads.items[i].costs, true);
    json_end_array(json);
}

static void put_timeline(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "timeline");
    ARRAY_EACH (cpu, profile->cpus) {
        for (size_t i = 0; i < cpu->timeline.count; i++) {
            const struct profile_slot *slot = &cpu->timeline.items[i];
            if (!slot->instructions)
                continue;
            json_begin_row(json);
            json_put_count(json, "cpu", (size_t)(cpu - profile->cpus.items));
            json_put_count(json, "start", profile->timeline_start + i * profile->timeline_step);
            json_put_count(json, "end", profile->timeline_start + (i + 1) * profile->timeline_step);
            json_put_count(json, "instructions", slot->instructions);
            json_put_count(json, "thread", (size_t)(slot->thread - profile->threads.items));
            put_procedure(json, "procedure", slot->procedure);
        }
    }
    json_end_array(json);
}

static void put_modes(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "modes");
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++) {
        json_begin_row(json);
        json_put_count(json, "mode", mode);
        json_put_text(json, "name", threads_mode_name(mode));
        json_put_count(json, "instructions", profile_time_in_mode(profile, NULL, mode));
    }
    json_end_array(json);
    json_begin_array(json, "mode_procedures");
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++)
        put_costs(json, "mode", mode, &profile->modes[mode], false);
    json_end_array(json);
}

void threads_put_json(struct json *json, const struct profile *profile)
{
    if (profile_has_modes(profile))
        put_modes(json, profile);
    put_cpus(json, profile);
    put_processes(json, profile);
    put_threads(json, profile);
    put_timeline(json, profile);
}
