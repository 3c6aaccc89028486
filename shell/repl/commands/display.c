/* Expressions that are shown after every stop. */
#include "shell/repl/command.h"
#include "shell/repl/format.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "sim/base/text.h"

static void print_heading(const struct display *display)
{
    printf("%u: ", display->number);
    if (display->letter)
        printf("%s/%c ", display->letter == 'i' ? "x" : "", display->letter);
    text_print(stdout, display->text);
}

/* One whose variables are out of scope is passed over. */
static void show_display(struct repl *repl, const struct display *display)
{
    struct value value;
    guest_addr address;
    if (!scope_evaluate(repl, display->text, EXPRESSION_CHECK_LOOK, &value))
        return;
    print_heading(display);
    if (display->letter == 'i') {
        putchar('\n');
        if (scope_evaluate_address(repl, display->text, &address) &&
            show_instruction(repl, address))
            return;
    } else {
        fputs(" = ", stdout);
        if (scope_evaluate(repl, display->text, EXPRESSION_LOOK, &value)) {
            format_typed(repl, value, display->letter);
            putchar('\n');
            return;
        }
    }
    fputs("<error: ", stdout);
    text_print(stdout, repl->error.message);
    puts(">");
}

void command_show_displays(struct repl *repl)
{
    ARRAY_EACH (display, repl->displays)
        show_display(repl, display);
}

static bool run_display(struct repl *repl, char *args)
{
    struct format format;
    const char *at = args;
    if (!*args) {
        command_show_displays(repl);
        return true;
    }
    if (!format_parse(repl, &args, "xduotcafzsi", &format))
        return false;
    if (format.count || format.size)
        return REPL_FAIL(repl, at, "`display` takes no count or size");
    if (!scope_evaluate(repl, args, EXPRESSION_CHECK_LOOK, &(struct value){0}))
        return false;
    ARRAY_PUSH(repl->displays,
               (struct display){++repl->last_display, format.letter, alloc_string(args)});
    show_display(repl, &repl->displays.items[repl->displays.count - 1]);
    return true;
}

/* Number 0 is all. Returns whether there was any. */
static bool remove_displays(struct repl *repl, uint64_t number)
{
    size_t kept = 0, before = repl->displays.count;
    ARRAY_EACH (display, repl->displays)
        if (!number || display->number == number)
            free(display->text);
        else
            repl->displays.items[kept++] = *display;
    repl->displays.count = kept;
    return kept < before;
}

void command_clear_displays(struct repl *repl)
{
    remove_displays(repl, 0);
    ARRAY_CLEAR(repl->displays);
}

static bool run_undisplay(struct repl *repl, char *args)
{
    if (!*args)
        command_clear_displays(repl);
    while (*args) {
        const char *at = args;
        uint64_t number;
        if (!command_take_count(repl, &args, &number) || !number || !remove_displays(repl, number))
            return REPL_FAIL(repl, at, "expected a display's number; `info display` lists them");
    }
    return true;
}

bool command_info_display(struct repl *repl, char *args)
{
    (void)args;
    if (!repl->displays.count)
        puts("No displays.");
    ARRAY_EACH (display, repl->displays) {
        print_heading(display);
        putchar('\n');
    }
    return true;
}

const struct command display_commands[] = {
    {"display", NULL, "[/F] [EXPR]", "show a value after every stop, or show all such now",
     "F is a format of `print`, or i. It is left out where its variables are not in scope.",
     run_display, .names = NAMES_EXPRESSION,
     .examples = "display total\n"
                 "display/i $pc"},
    {"undisplay", NULL, "[N...]", "stop showing these, or all", .run = run_undisplay,
     .examples = "undisplay 1"},
    {0},
};
