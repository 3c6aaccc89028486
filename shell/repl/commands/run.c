/* The commands that start the guest and move it on. */

#include "shell/repl/code.h"
#include "shell/repl/command.h"
#include "shell/repl/drive.h"
#include "shell/repl/format.h"
#include "shell/repl/launch.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/stepping.h"
#include "shell/symbols.h"

#define RUN_USAGE "[ARG...] [< IN] [> OUT]"

static void show_line(struct repl *repl, const char *at)
{
    show_stop_at_line(repl, at, code_stop_line(repl_view(repl), repl_pc(repl)));
}

static void run_freely(struct repl *repl)
{
    while (drive_on(repl, EVENT_NEVER))
        continue;
}

static bool run_run(struct repl *repl, char *args)
{
    if (!launch_start(repl, args))
        return false;
    if (drive_judge_start(repl))
        run_freely(repl);
    return true;
}

static bool run_starti(struct repl *repl, char *args)
{
    if (!launch_start(repl, args))
        return false;
    show_stop_at_instruction(repl, "Stopped at");
    return true;
}

static bool run_start(struct repl *repl, char *args)
{
    if (!launch_start(repl, args))
        return false;
    if (!symbols_find(repl_view(repl), "main", &(struct placed_symbol){0})) {
        show_stop_at_instruction(repl, "There is no symbol 'main'. Stopped at");
        return true;
    }
    struct location main = {LOCATION_FUNCTION, .name = alloc_string("main")};
    breakpoints_add(&repl->breakpoints, (struct breakpoint){.temporary = true, .location = main});
    if (drive_judge_start(repl))
        run_freely(repl);
    return true;
}

static bool run_continue(struct repl *repl, char *args)
{
    (void)args;
    if (!drive_check(repl))
        return false;
    run_freely(repl);
    return true;
}

static bool run_stepi(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count) || !drive_check(repl))
        return false;
    if (stepping_events(repl, count))
        show_stop_at_instruction(repl, "Stopped at");
    return true;
}

static bool run_nexti(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count) || !drive_check(repl))
        return false;
    while (count && stepping_over_instruction(repl))
        count--;
    if (!count)
        show_stop_at_instruction(repl, "Stopped at");
    return true;
}

static bool step_lines(struct repl *repl, char *args, bool into_calls)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count) || !drive_check(repl))
        return false;
    for (; count; count--) {
        if (!symbols_line_at(repl_view(repl), repl_pc(repl), &(struct source_line){0})) {
            if (!stepping_depth(repl))
                return REPL_FAIL(repl, NULL,
                                 "this code has no source lines and no caller; use `stepi`, or "
                                 "`start` to get to main");
            terminal_reclaim(&repl->terminal);
            puts("This function has no source lines, so it runs until it returns.");
        }
        if (!stepping_line(repl, into_calls))
            return true;
    }
    show_line(repl, "Stopped at");
    return true;
}

static bool run_step(struct repl *repl, char *args)
{
    return step_lines(repl, args, true);
}

static bool run_next(struct repl *repl, char *args)
{
    return step_lines(repl, args, false);
}

static bool run_finish(struct repl *repl, char *args)
{
    (void)args;
    if (!drive_check(repl))
        return false;
    size_t activation = repl_frame(repl).activation;
    if (stepping_depth(repl) == activation && repl_first_event(repl))
        return REPL_FAIL(
            repl, NULL,
            "this function was called before the trace begins; leave it with `next` or `nexti`");
    if (stepping_depth(repl) == activation)
        return REPL_FAIL(repl, NULL, "this is the outermost frame, so there is no call to finish");
    struct frame frame = calls_frame_of(repl_calls(repl), repl->thread->number, activation);
    guest_addr pc = repl_frame(repl).pc;
    fputs("Run till exit from ", stdout);
    show_location(repl, pc, code_stop_line(repl_view(repl), pc));
    putchar('\n');
    if (!stepping_finish(repl, activation))
        return true;
    if (repl_pc(repl) != frame.return_address) {
        show_line(repl, "The function was left without a return. Stopped at");
        return true;
    }
    const struct isa *isa = repl_isa(repl);
    show_line(repl, "Stopped at");
    if (frame.is_handler)
        return true;
    printf("Value returned in $%s is ", isa->registers[isa->result].name);
    format_answer(repl, scope_register(repl, isa->result), 0);
    return true;
}

static bool go_to_location(struct repl *repl, char *args, bool in_callees)
{
    if (!*args)
        return REPL_FAIL(repl, args, "expected FUNCTION, FILE:LINE, LINE or *ADDRESS");
    guest_addr *addresses;
    size_t count = drive_check(repl) ? location_resolve(repl, args, &addresses) : 0;
    if (!count)
        return false;
    if (stepping_advance(repl, addresses, count, in_callees))
        show_line(repl, "Stopped at");
    free(addresses);
    return true;
}

static bool run_advance(struct repl *repl, char *args)
{
    return go_to_location(repl, args, true);
}

static bool run_until(struct repl *repl, char *args)
{
    return go_to_location(repl, args, false);
}

const struct command run_commands[] = {
    {"run", "r", RUN_USAGE, "start afresh, keeping the breakpoints",
     "Arguments are quoted as in sh, without wildcards or variables. `>>`, `2>` and `2>&1`\n"
     "work too. Without arguments the earlier ones stay; `set args` clears them.",
     run_run, .names = NAMES_FILES, .examples = "run -n 'two words' < in.txt > out.txt"},
    {"start", NULL, RUN_USAGE, "start afresh, and stop at main", NULL, run_start,
     .names = NAMES_FILES, .examples = "start in.txt"},
    {"starti", NULL, RUN_USAGE, "start afresh, and stop at the first instruction", NULL, run_starti,
     .names = NAMES_FILES, .examples = "starti"},
    {"continue", "c cont fg", NULL, "run on to the next stop",
     "Ctrl-C stops the program and returns to the prompt.", run_continue, .repeat = REPEAT_LINE,
     .examples = "continue"},
    {"stepi", "si", "[N]", "run N instructions",
     "One instruction is one event, so it stops in delay slots. A large N runs at full speed.",
     run_stepi, .repeat = REPEAT_LINE,
     .examples = "stepi\n"
                 "stepi 1M"},
    {"nexti", "ni", "[N]", "run N instructions, taking a whole call as one", NULL, run_nexti,
     .repeat = REPEAT_LINE, .examples = "nexti 4"},
    {"step", "s", "[N]", "run N source lines, going into calls",
     "It goes into functions that have source lines, and over those that have none.", run_step,
     .repeat = REPEAT_LINE, .examples = "step 3"},
    {"next", "n", "[N]", "run N source lines, going over calls", NULL, run_next,
     .repeat = REPEAT_LINE, .examples = "next 3"},
    {"finish", "f fin", NULL, "run until this function returns, and show its result",
     "It shows the integer result register. A floating-point result is in $f0 or $d0.", run_finish,
     .repeat = REPEAT_LINE, .examples = "finish"},
    {"advance", "a", "LOCATION", "run to LOCATION, or until this function returns",
     "`help break` says what a LOCATION is.", run_advance, .names = NAMES_FUNCTIONS,
     .examples = "advance sort.c:30"},
    {"until", "u un", "LOCATION", "the same, but never stop within a call",
     "It is the way past a loop, also in a recursive function.", run_until,
     .names = NAMES_FUNCTIONS, .examples = "until 30"},
    {0},
};
