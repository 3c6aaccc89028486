/* The report's data on calling contexts, and on threads, processes and processors. */
#include "profiler/report/html/writers.h"

void html_put_contexts(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "contexts");
    ARRAY_EACH (context, profile->contexts) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "parent", profile->contexts, context->parent);
        HTML_PUT_INDEX(json, "procedure", profile->procedures, context->procedure);
        json_put_count(json, "calls", context->calls);
        json_put_count(json, "self", context->self);
        json_put_count(json, "inclusive", context->inclusive);
    }
    json_end_array(json);
}

static void put_costs(struct json *json, const struct profile *profile, const profile_costs *costs)
{
    struct json inner = {.out = json->out};
    json_begin_array(&inner, "costs");
    ARRAY_EACH (cost, *costs) {
        json_begin_row(&inner);
        HTML_PUT_INDEX(&inner, "procedure", profile->procedures, cost->procedure);
        json_put_count(&inner, "calls", cost->calls);
        json_put_count(&inner, "self", cost->self);
        json_put_count(&inner, "inclusive", cost->inclusive);
    }
    json_end_array(&inner);
}

static void put_timeline(struct json *json, const struct profile *profile,
                         const struct profile_cpu *cpu)
{
    struct json inner = {.out = json->out};
    json_begin_array(&inner, "timeline");
    ARRAY_EACH (slot, cpu->timeline) {
        json_begin_row(&inner);
        json_put_count(&inner, "instructions", slot->instructions);
        HTML_PUT_INDEX(&inner, "thread", profile->threads, slot->thread);
        HTML_PUT_INDEX(&inner, "procedure", profile->procedures, slot->procedure);
    }
    json_end_array(&inner);
}

void html_put_activity(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "processes");
    ARRAY_EACH (process, profile->processes) {
        json_begin_row(json);
        json_put_count(json, "id", process->id);
        json_put_count(json, "run", process->run);
        html_put_text(json, "name", process->name);
        json_put_count(json, "instructions", process->instructions);
        put_costs(json, profile, &process->costs);
    }
    json_end_array(json);

    json_begin_array(json, "threads");
    ARRAY_EACH (thread, profile->threads) {
        json_begin_row(json);
        json_put_count(json, "id", thread->id);
        json_put_count(json, "run", thread->run);
        html_put_text(json, "name", thread->name);
        HTML_PUT_INDEX(json, "process", profile->processes, thread->process);
        json_put_count(json, "start", thread->start);
        json_put_count(json, "end", thread->end);
        json_put_count(json, "instructions", thread->instructions);
        put_costs(json, profile, &thread->costs);
    }
    json_end_array(json);

    json_begin_array(json, "cpus");
    ARRAY_EACH (cpu, profile->cpus) {
        json_begin_row(json);
        json_put_count(json, "instructions", cpu->instructions);
        put_costs(json, profile, &cpu->costs);
        put_timeline(json, profile, cpu);
    }
    json_end_array(json);
}
