#include "shell/option_choices.h"

#include <string.h>

#include "profiler/report/report.h"
#include "profiler/rewrite/rewrite.h"
#include "sim/base/text.h"
#include "traces/dump.h"

const char *option_choice_content(size_t index)
{
    static const char *const names[] = {
        [CONTENT_ALL] = "all", [CONTENT_ADDRESSES] = "addresses", [CONTENT_INPUTS] = "inputs"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_counters(size_t index)
{
    static const char *const names[] = {[COUNTERS_QUICK] = "quick", [COUNTERS_SLOW] = "slow"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_machine(size_t index)
{
    static const char *const names[] = {"malta", MACHINE_BIG_ENDIAN};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_rewrite_counters(size_t index)
{
    return index == COUNTERS_CALLS ? "calls" : option_choice_counters(index);
}

const char *option_choice_threads(size_t index)
{
    static const char *const names[] = {[REWRITE_THREADS_AUTO] = "auto",
                                        [REWRITE_THREADS_YES] = "yes",
                                        [REWRITE_THREADS_NO] = "no"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_event(size_t index)
{
    return index < EVENT_KINDS ? event_name((enum event_kind)index) : NULL;
}

const char *option_choice_graph(size_t index)
{
    static const char *const names[] = {[GRAPH_OF_CALLS] = "calls", [GRAPH_OF_DATA] = "data"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_progress(size_t index)
{
    static const char *const names[] = {[PROGRESS_AUTO] = "auto", [PROGRESS_NEVER] = "never"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_diff(size_t index)
{
    static const char *const names[] = {[DIFF_AS_TEXT] = "text", [DIFF_AS_JSON] = "json"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *option_choice_dump(size_t index)
{
    return dump_format_at(index) ? dump_format_at(index)->name : NULL;
}

const char *option_choice_report(size_t index)
{
    size_t count;
    const struct report_format *formats = report_formats(&count);
    return index < count ? formats[index].name : NULL;
}

char *option_choice_list(const struct option_row *row)
{
    char *list = alloc_string(row->choice(0));
    for (size_t i = 1; row->choice(i); i++) {
        char *longer =
            alloc_printf("%s%s%s", list, row->choice(i + 1) ? ", " : " or ", row->choice(i));
        free(list);
        list = longer;
    }
    return list;
}

bool option_choice_find(const struct option_row *row, const char *text, unsigned *index,
                        struct error *error)
{
    struct suggestion suggestion = {.typed = text};
    for (*index = 0; row->choice(*index); ++*index) {
        if (strcmp(row->choice(*index), text) == 0)
            return true;
        text_suggest(&suggestion, row->choice(*index));
    }
    char *list = option_choice_list(row);
    error_set(error, "'%s' is not one of %s", text, list);
    free(list);
    return error_add_advice(error, suggestion.best, "choose one of those");
}
