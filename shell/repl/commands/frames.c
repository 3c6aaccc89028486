/* The commands that choose a frame, and show what is in it. */
#include "shell/repl/command.h"
#include "shell/repl/format.h"
#include "shell/repl/show.h"
#include "shell/repl/variables.h"
#include "sim/base/text.h"

static bool run_backtrace(struct repl *repl, char *args)
{
    uint64_t limit = SIZE_MAX;
    if (!command_take_last_count(repl, args, &limit))
        return false;
    frames_print_backtrace(repl_innermost(repl), limit, stdout);
    return true;
}

/* The frame of that number, or else the outermost. */
static struct stack_frame find_frame(const struct repl *repl, uint64_t number)
{
    struct stack_frame frame = repl_innermost(repl);
    while (frame.number < number && frames_go_up(&frame))
        continue;
    return frame;
}

bool command_select_frame(struct repl *repl, struct stack_frame frame)
{
    repl->frame = frame.number;
    frames_print(&frame, stdout);
    struct source_line line = frames_line(&frame);
    if (line.file && show_select_line(repl, line.file, line.line))
        show_source_line(repl, line.line);
    return true;
}

static bool run_frame(struct repl *repl, char *args)
{
    uint64_t number = repl->frame;
    if (!command_take_last_count(repl, args, &number))
        return false;
    struct stack_frame frame = find_frame(repl, number);
    if (frame.number < number)
        return REPL_FAIL(repl, args, "the outermost frame is number %zu", frame.number);
    return command_select_frame(repl, frame);
}

static bool run_up(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count))
        return false;
    struct stack_frame frame = find_frame(repl, repl->frame + MIN(count, UINT32_MAX));
    if (count && frame.number == repl->frame)
        return REPL_FAIL(repl, NULL, "this is the outermost frame");
    return command_select_frame(repl, frame);
}

static bool run_down(struct repl *repl, char *args)
{
    uint64_t count = 1;
    if (!command_take_last_count(repl, args, &count))
        return false;
    if (count && !repl->frame)
        return REPL_FAIL(repl, NULL, "this is the innermost frame");
    return command_select_frame(repl, find_frame(repl, repl->frame - MIN(count, repl->frame)));
}

static bool show_variables(struct repl *repl, bool arguments)
{
    struct stack_frame frame = repl_frame(repl);
    size_t count, shown = 0;
    const struct variable *variables = variables_in(&frame, &count);
    if (!count && !frames_line(&frame).file)
        return REPL_FAIL(repl, NULL,
                         "this frame has no debug information; build with -g, or go `up`");
    for (size_t i = 0; i < count && show_goes_on(); i++) {
        if (variables[i].is_argument != arguments)
            continue;
        text_print(stdout, variables[i].name);
        fputs(" = ", stdout);
        format_data(repl, variables_value(repl, &frame, &variables[i]), 0);
        putchar('\n');
        shown++;
    }
    if (!shown)
        puts(arguments ? "No arguments." : "No locals.");
    return true;
}

bool command_info_locals(struct repl *repl, char *args)
{
    (void)args;
    return show_variables(repl, false);
}

bool command_info_args(struct repl *repl, char *args)
{
    (void)args;
    return show_variables(repl, true);
}

const struct command frame_commands[] = {
    {"backtrace", "bt where", "[N]", "show the calls that led here, or the latest N",
     "Each caller is shown at its call. Only inlined functions need debug information.",
     .run = run_backtrace, .examples = "backtrace 5"},
    {"frame", "fr", "[N]", "select frame N of the backtrace, or show the selected one",
     "Variables and registers are those of the selected frame.", .run = run_frame,
     .examples = "frame 1"},
    {"up", NULL, "[N]", "select the caller's frame, or the one N further out", NULL, run_up,
     .repeat = REPEAT_LINE, .examples = "up"},
    {"down", "dow", "[N]", "select the callee's frame, or the one N further in", NULL, run_down,
     .repeat = REPEAT_LINE, .examples = "down"},
    {0},
};
