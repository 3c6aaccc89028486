/* The commands that go back in a run, or to any event of it. */
#include <inttypes.h>

#include "shell/repl/command.h"
#include "shell/repl/drive.h"
#include "shell/repl/reverse.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"
#include "sim/history.h"

static bool take_event(struct repl *repl, char *args, uint64_t *event)
{
    const struct history *history = repl->session->history;
    uint64_t now = machine_now(repl_machine(repl));
    const char *at = args;
    const char *meant = words_suggest(args, (const char *const[]){"start", "end", NULL});
    if (words_take_if(&args, "start")) {
        *event = history_first(history);
    } else if (words_take_if(&args, "end")) {
        *event = history_frontier(history);
    } else if (meant) {
        return REPL_FAIL(repl, at, "expected an event; did you mean '%s'?", meant);
    } else {
        char sign = *args == '+' || *args == '-' ? *args++ : '\0';
        args += words_space(args);
        if (!command_take_count(repl, &args, event))
            return false;
        if (sign == '-' && *event > now)
            return REPL_FAIL(repl, at, "only %" PRIu64 " events have passed", now);
        if (sign)
            *event = sign == '-' ? now - *event : now + MIN(*event, EVENT_NEVER - now);
    }
    return command_expect_end(repl, args);
}

static bool run_goto(struct repl *repl, char *args)
{
    uint64_t event;
    return take_event(repl, args, &event) && drive_to_event(repl, event);
}

static bool run_continue(struct repl *repl, char *args)
{
    (void)args;
    return reverse_continue(repl);
}

static bool take_times(struct repl *repl, char *args, uint64_t *count)
{
    *count = 1;
    return command_take_last_count(repl, args, count) &&
           (*count || REPL_FAIL(repl, args, "the count must be at least 1"));
}

static bool run_stepi(struct repl *repl, char *args)
{
    uint64_t count;
    return take_times(repl, args, &count) && reverse_events(repl, count);
}

static bool run_nexti(struct repl *repl, char *args)
{
    uint64_t count;
    return take_times(repl, args, &count) && reverse_over_instructions(repl, count);
}

static bool run_step(struct repl *repl, char *args)
{
    uint64_t count;
    return take_times(repl, args, &count) && reverse_lines(repl, count, true);
}

static bool run_next(struct repl *repl, char *args)
{
    uint64_t count;
    return take_times(repl, args, &count) && reverse_lines(repl, count, false);
}

static bool run_finish(struct repl *repl, char *args)
{
    (void)args;
    return reverse_finish(repl);
}

bool command_info_history(struct repl *repl, char *args)
{
    enum { MEGABYTE = 1 << 20 };
    (void)args;
    const struct history *history = repl->session->history;
    struct history_usage usage = history_usage(history);
    printf("Events %" PRIu64 " to %" PRIu64 " have run, and this is event %" PRIu64 "%s.\n",
           history_first(history), history_frontier(history), machine_now(repl_machine(repl)),
           history_has_strayed(history) ? " of a changed past" : "");
    printf("%zu checkpoint%s %.1f MB of the %.1f MB that --history-memory allows.\n",
           usage.checkpoints, usage.checkpoints == 1 ? " takes" : "s take",
           (double)usage.bytes / MEGABYTE, (double)usage.budget / MEGABYTE);
    return true;
}

const struct command travel_commands[] = {
    {"goto", NULL, "EVENT", "go to any event, earlier or later, past all breakpoints",
     "EVENT is a count of instructions, +N or -N from here, `start`, or `end` for the furthest\n"
     "so far. Going over the past again repeats no output.",
     run_goto, .keywords = "start end",
     .examples = "goto 1.5M\n"
                 "goto -100"},
    {"reverse-continue", "rc", NULL, "run backward to the last stop",
     "A watchpoint stops with $pc on the store. After a crash, `watch` what is wrong and use this.",
     run_continue, .repeat = REPEAT_LINE, .examples = "reverse-continue"},
    {"reverse-stepi", "rsi", "[N]", "go back N instructions", NULL, run_stepi,
     .repeat = REPEAT_LINE, .examples = "reverse-stepi 10"},
    {"reverse-nexti", "rni", "[N]", "the same, taking a whole call as one", NULL, run_nexti,
     .repeat = REPEAT_LINE, .examples = "reverse-nexti 4"},
    {"reverse-step", "rs", "[N]", "go back N source lines, going into calls",
     "From the middle of a line, the first is to its start.", run_step, .repeat = REPEAT_LINE,
     .examples = "reverse-step"},
    {"reverse-next", "rn", "[N]", "go back N source lines, going over calls", NULL, run_next,
     .repeat = REPEAT_LINE, .examples = "reverse-next 3"},
    {"reverse-finish", NULL, NULL, "go back to the call of this function", NULL, run_finish,
     .repeat = REPEAT_LINE, .examples = "reverse-finish"},
    {"save", NULL, "FILE", "keep this place, for `qsim --restore FILE` on another day",
     "Open files are kept by name, and opened again. Breakpoints and the profile are not kept.",
     command_save, .names = NAMES_FILES, .examples = "save here.state"},
    {0},
};
