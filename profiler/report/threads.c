#include "profiler/report/threads.h"

#include <inttypes.h>

#include "profiler/profile/system.h"
#include "profiler/report/table.h"
#include "profiler/report/totals.h"
#include "sim/base/text.h"

enum { HOTTEST_SHOWN = 3, STRIP_WIDTH = 64 };

static const char *const mode_names[RUN_MODES] = {
    [RUN_KERNEL] = "kernel", [RUN_INTERRUPT] = "interrupts", [RUN_USER] = "user"};

const char *threads_mode_name(enum run_mode mode)
{
    return mode_names[mode];
}

static ranking rank_costs(const profile_costs *costs)
{
    assert(costs);
    ranking hottest = {0};
    ARRAY_EACH (cost, *costs)
        ARRAY_PUSH(hottest, (struct ranked){cost, cost->self});
    totals_sort(&hottest);
    return hottest;
}

/* Text. */

static void add_instructions(struct table *table, const struct profile *profile, uint64_t count)
{
    table_count(table, count);
    table_percent(table, count, profile->events.of[EVENT_INSTRUCTIONS]);
}

static void add_hottest(struct table *table, const profile_costs *costs, uint64_t total)
{
    ranking hottest = rank_costs(costs);
    char *text = alloc_string("");
    for (size_t i = 0; i < MIN(hottest.count, HOTTEST_SHOWN) && hottest.items[i].cost; i++) {
        const struct profile_cost *cost = hottest.items[i].item;
        char *longer = alloc_printf("%s%s%s %.0f%%", text, i ? ", " : "", cost->procedure->name,
                                    percent_of(cost->self, total));
        free(text);
        text = longer;
    }
    table_text(table, "%s", text);
    free(text);
    ARRAY_CLEAR(hottest);
}

/* Ids repeat from run to run, so among merged runs each has its run before it. */
static void add_id(struct table *table, const struct profile *profile, unsigned run, uint32_t id)
{
    if (profile->threads.items[profile->threads.count - 1].run)
        table_text(table, "%u:%" PRIu32, run, id);
    else
        table_text(table, "%" PRIu32, id);
}

static void print_processes(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {{"instructions", false},
                                            {"%", false},
                                            {"process", false},
                                            {"program", true},
                                            {"hottest", true}};
    static const struct column with_modes[] = {
        {"instructions", false}, {"%", false},       {"kernel", false}, {"interrupts", false},
        {"user", false},         {"process", false}, {"program", true}, {"hottest", true}};
    bool has_modes = profile_has_modes(profile);
    ranking largest = {0};
    ARRAY_EACH (process, profile->processes)
        ARRAY_PUSH(largest, (struct ranked){process, process->instructions});
    totals_sort(&largest);
    table_title("Processes", rows, largest.count, "processes", out);
    struct table table =
        has_modes ? (struct table)TABLE_OF(with_modes) : (struct table)TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, largest.count); i++) {
        const struct profile_process *process = largest.items[i].item;
        add_instructions(&table, profile, process->instructions);
        for (enum run_mode mode = 0; has_modes && mode < RUN_MODES; mode++)
            table_count(&table, profile_time_in_mode(profile, process, mode));
        add_id(&table, profile, process->run, process->id);
        table_text(&table, "%s", text_base_name(process->name));
        add_hottest(&table, &process->costs, process->instructions);
    }
    table_end(&table, out);
    ARRAY_CLEAR(largest);
}

/* Whether some process has two threads that differ by more than an `execve`. */
static bool has_threads(const struct profile *profile)
{
    ARRAY_EACH (thread, profile->threads)
        if (thread->id != thread->process_id)
            return profile->threads.count > 1;
    return false;
}

static void print_threads(const struct profile *profile, size_t rows, FILE *out)
{
    static const struct column columns[] = {{"instructions", false}, {"%", false},
                                            {"thread", false},       {"process", false},
                                            {"program", true},       {"hottest", true}};
    ranking largest = {0};
    ARRAY_EACH (thread, profile->threads)
        ARRAY_PUSH(largest, (struct ranked){thread, thread->instructions});
    totals_sort(&largest);
    table_title("Threads", rows, largest.count, "threads", out);
    struct table table = TABLE_OF(columns);
    for (size_t i = 0; i < MIN(rows, largest.count); i++) {
        const struct profile_thread *thread = largest.items[i].item;
        add_instructions(&table, profile, thread->instructions);
        add_id(&table, profile, thread->run, thread->id);
        add_id(&table, profile, thread->run, thread->process_id);
        table_text(&table, "%s", text_base_name(thread->name));
        add_hottest(&table, &thread->costs, thread->instructions);
    }
    table_end(&table, out);
    ARRAY_CLEAR(largest);
}

static void print_cpus(const struct profile *profile, FILE *out)
{
    static const struct column columns[] = {
        {"instructions", false}, {"%", false}, {"cpu", false}, {"hottest", true}};
    fputs("\nProcessors\n", out);
    struct table table = TABLE_OF(columns);
    ARRAY_EACH (cpu, profile->cpus) {
        add_instructions(&table, profile, cpu->instructions);
        table_count(&table, (uint64_t)(cpu - profile->cpus.items));
        add_hottest(&table, &cpu->costs, cpu->instructions);
    }
    table_end(&table, out);
}

static void print_timeline(const struct profile *profile, FILE *out)
{
    static const struct column columns[] = {{.left = false}, {.left = true}};
    size_t length = profile->cpus.items[0].timeline.count;
    if (!length)
        return;
    size_t slots_per_mark = DIVIDE_UP(length, STRIP_WIDTH);
    fprintf(out, "\nTimeline: # where a processor ran, in steps of %s instructions\n",
            text_count(slots_per_mark * profile->timeline_step).text);
    struct table table = TABLE_OF(columns);
    ARRAY_EACH (cpu, profile->cpus) {
        char strip[STRIP_WIDTH + 1] = {0};
        for (size_t i = 0; i < length; i++) {
            char *mark = &strip[i / slots_per_mark];
            *mark = cpu->timeline.items[i].instructions || *mark == '#' ? '#' : '.';
        }
        table_text(&table, "cpu %td", cpu - profile->cpus.items);
        table_text(&table, "%s", strip);
    }
    table_end(&table, out);
}

static void print_modes(const struct profile *profile, FILE *out)
{
    static const struct column columns[] = {
        {"instructions", false}, {"%", false}, {"mode", true}, {"hottest", true}};
    fputs("\nModes\n", out);
    struct table table = TABLE_OF(columns);
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++) {
        uint64_t instructions = profile_time_in_mode(profile, NULL, mode);
        add_instructions(&table, profile, instructions);
        table_text(&table, "%s", mode_names[mode]);
        add_hottest(&table, &profile->modes[mode], instructions);
    }
    table_end(&table, out);
}

void threads_print(const struct profile *profile, size_t rows, FILE *out)
{
    if (profile_has_modes(profile))
        print_modes(profile, out);
    if (profile->processes.count > 1)
        print_processes(profile, rows, out);
    if (has_threads(profile))
        print_threads(profile, rows, out);
    if (profile->cpus.count > 1) {
        print_cpus(profile, out);
        print_timeline(profile, out);
    }
}

/* JSON. */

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
    ranking hottest = rank_costs(costs);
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
            json_put_count(json, mode_names[mode], profile_time_in_mode(profile, process, mode));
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
            json_put_count(json, mode_names[mode], thread->in_mode[mode]);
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
        json_put_text(json, "name", mode_names[mode]);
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
