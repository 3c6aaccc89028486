/* The commands that change and delete breakpoints of every kind. */
#include <inttypes.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/command.h"
#include "shell/repl/condition.h"
#include "shell/repl/words.h"

static struct breakpoint *take_breakpoint(struct repl *repl, char **args)
{
    const char *word = words_take(args);
    uint64_t number;
    struct breakpoint *breakpoint = number_parse_count(word, &number, &repl->error)
                                        ? breakpoints_find(&repl->breakpoints, number)
                                        : NULL;
    if (!breakpoint)
        (void)REPL_FAIL(repl, word,
                        "expected a breakpoint's number; `info breakpoints` lists them");
    return breakpoint;
}

struct range {
    uint64_t first, last;
};

static bool take_range(struct repl *repl, char **args, struct range *range)
{
    char *word = words_take(args), *dash = strchr(word, '-');
    if (!dash) {
        const struct breakpoint *breakpoint = take_breakpoint(repl, &word);
        range->first = range->last = breakpoint ? breakpoint->number : 0;
        return breakpoint;
    }
    *dash++ = '\0';
    return command_take_count(repl, &word, &range->first) &&
           command_take_count(repl, &dash, &range->last) &&
           (range->first <= range->last || REPL_FAIL(repl, word, "the range runs backward"));
}

/* Acts on the breakpoints that `args` names, or on all; and on none if any name is wrong. */
static bool for_each_named(struct repl *repl, char *args,
                           void (*act)(struct breakpoints *, struct breakpoint *))
{
    ARRAY(struct range) ranges = {0};
    words_take_if(&args, "breakpoints");
    if (!*args)
        ARRAY_PUSH(ranges, (struct range){0, UINT64_MAX});
    bool valid = true;
    for (struct range range; *args && (valid = take_range(repl, &args, &range));)
        ARRAY_PUSH(ranges, range);
    for (size_t i = repl->breakpoints.all.count; valid && i--;) {
        struct breakpoint *breakpoint = &repl->breakpoints.all.items[i];
        bool named = false;
        ARRAY_EACH (range, ranges)
            named |= breakpoint->number >= range->first && breakpoint->number <= range->last;
        if (named)
            act(&repl->breakpoints, breakpoint);
    }
    ARRAY_CLEAR(ranges);
    return valid;
}

static bool run_delete(struct repl *repl, char *args)
{
    return for_each_named(repl, args, breakpoints_delete);
}

static bool run_disable(struct repl *repl, char *args)
{
    return for_each_named(repl, args, breakpoints_disable);
}

static bool run_enable(struct repl *repl, char *args)
{
    return for_each_named(repl, args, breakpoints_enable);
}

static bool run_condition(struct repl *repl, char *args)
{
    struct breakpoint *breakpoint = take_breakpoint(repl, &args);
    return breakpoint && condition_set(repl, breakpoint, *args ? args : NULL);
}

static bool run_ignore(struct repl *repl, char *args)
{
    struct breakpoint *breakpoint = take_breakpoint(repl, &args);
    uint64_t count;
    if (!breakpoint || !command_take_count(repl, &args, &count) || !command_expect_end(repl, args))
        return false;
    breakpoint->to_ignore = count;
    printf("Breakpoint %u will let %" PRIu64 " hit%s pass.\n", breakpoint->number, count,
           count == 1 ? "" : "s");
    return true;
}

const struct command breakpoint_commands[] = {
    {"delete", "d", "[N...]", "delete these breakpoints, or all", "N may be a range, such as 2-5.",
     .run = run_delete, .examples = "delete 2-5"},
    {"disable", "dis disa", "[N...]", "switch these breakpoints off, or all", .run = run_disable,
     .examples = "disable 1"},
    {"enable", NULL, "[N...]", "switch them on again", .run = run_enable, .examples = "enable 1"},
    {"condition", NULL, "N [EXPR]", "stop at breakpoint N only if EXPR holds, or always", NULL,
     run_condition, .names = NAMES_EXPRESSION, .examples = "condition 1 total > 100"},
    {"ignore", NULL, "N COUNT", "let the next COUNT hits of breakpoint N pass", .run = run_ignore,
     .examples = "ignore 1 1000"},
    {0},
};
