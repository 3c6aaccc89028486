#include "profiler/report/threads.h"

#include <inttypes.h>

#include "profiler/profile/system.h"
#include "profiler/report/table.h"
#include "sim/base/text.h"

enum { HOTTEST_SHOWN = 3, STRIP_WIDTH = 64 };

static const char *const mode_names[RUN_MODES] = {
    [RUN_KERNEL] = "kernel", [RUN_INTERRUPT] = "interrupts", [RUN_USER] = "user"};

const char *threads_mode_name(enum run_mode mode)
{
    return mode_names[mode];
}

ranking threads_rank_costs(const profile_costs *costs)
{
    assert(costs);
    ranking hottest = {0};
    ARRAY_EACH (cost, *costs)
        ARRAY_PUSH(hottest, (struct ranked){cost, cost->self});
    totals_sort(&hottest);
    return hottest;
}

static void add_instructions(struct table *table, const struct profile *profile, uint64_t count)
{
    table_count(table, count);
    table_percent(table, count, profile->events.of[EVENT_INSTRUCTIONS]);
}

static void add_hottest(struct table *table, const profile_costs *costs, uint64_t total)
{
    ranking hottest = threads_rank_costs(costs);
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
