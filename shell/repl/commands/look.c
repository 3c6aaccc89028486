/* The commands that look at values and memory, and the one that changes values. */
#include "shell/repl/command.h"
#include "shell/repl/format.h"
#include "shell/repl/launch.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"

enum { ROW_BYTES = 16, ROW_ITEMS = 8 };

static bool run_print(struct repl *repl, char *args)
{
    struct format format;
    struct value value;
    const char *at = args;
    if (!format_parse(repl, &args, "xduotcafzs", &format))
        return false;
    if (format.count || format.size)
        return REPL_FAIL(repl, at, "`print` takes no count or size; `x` does");
    if (!scope_evaluate(repl, *args ? args : "$", EXPRESSION_LOOK, &value))
        return false;
    format_answer(repl, value, format.letter);
    return true;
}

/* What is not given stays as it was, where that suits the format. */
static struct format complete_format(const struct repl *repl, struct format given, bool goes_on)
{
    struct format last = repl->examine_format, format = given;
    if (!format.count)
        format.count = goes_on && last.count ? last.count : 1;
    if (!format.letter)
        format.letter = last.letter ? last.letter : 'x';
    if (given.size && !given.letter && (format.letter == 'i' || format.letter == 's'))
        format.letter = 'x';
    if (!format.size)
        format.size = last.size ? last.size : SIZE_INT;
    if (format.letter == 'a')
        format.size = repl_isa(repl)->word_bytes;
    if (format.letter == 'c' && !given.size)
        format.size = SIZE_CHAR;
    if (format.letter == 'f' && (format.size < SIZE_FLOAT || (given.letter && !given.size)))
        format.size = SIZE_DOUBLE;
    return format;
}

/* Shows item number `index` of an `x`, and moves past it. */
static bool examine_item(struct repl *repl, struct format format, uint64_t index)
{
    guest_addr address = repl->examine_next;
    if (format.letter == 'i') {
        repl->examine_next += INSN_BYTES;
        return show_instruction(repl, address);
    }
    unsigned size = format.letter == 's' ? SIZE_CHAR : format.size;
    unsigned per_row = format.letter == 's' ? 1 : MIN(ROW_ITEMS, ROW_BYTES / size);
    struct value value = {{TYPE_SIGNED, size, .guessed = true}, .where = address};
    bool readable = scope_load(repl, &value);
    if (readable) {
        if (index % per_row == 0) {
            show_address(repl, address);
            putchar(':');
        }
        putchar('\t');
        repl->examine_next += size;
        if (format.letter == 's')
            repl->examine_next = format_string(repl, address);
        else
            format_value(repl, value, format.letter == 'x' ? 'z' : format.letter);
    }
    if (readable ? (index + 1) % per_row == 0 || index + 1 == format.count : index % per_row)
        putchar('\n');
    return readable;
}

static bool run_examine(struct repl *repl, char *args)
{
    struct format format;
    bool goes_on = !*args;
    if (!format_parse(repl, &args, "xduotcafzsi", &format))
        return false;
    if (!*args && !repl->has_examined)
        return REPL_FAIL(repl, args, "expected an address, as in `x/4xw $sp`");
    if (*args && !scope_evaluate_address(repl, args, &repl->examine_next))
        return false;
    repl->has_examined = true;
    format = repl->examine_format = complete_format(repl, format, goes_on);
    for (uint64_t i = 0; i < format.count && show_goes_on(); i++)
        if (!examine_item(repl, format, i))
            return false;
    return true;
}

static bool run_set(struct repl *repl, char *args)
{
    if (words_take_if(&args, "args"))
        return launch_set_args(repl, args);
    if (!words_take_if(&args, "var"))
        words_take_if(&args, "variable");
    return scope_evaluate(repl, args, EXPRESSION_ASSIGN, &(struct value){0});
}

const struct command look_commands[] = {
    {"print", "p", "[/F] EXPR", "show a value, and keep it as $1, $2 ...",
     "EXPR has C's operators, casts and constants, counts such as 1M, and:\n"
     "  NAME              a variable of the selected frame, or a global. Without -g, data of 1, "
     "2,\n"
     "                    4 or 8 bytes is an integer, and anything else is its address\n"
     "  $pc $sp $a0 $r8   registers; $f2 is a single, and $d2 the double there\n"
     "  $events $loads    counts so far, as in `info events`\n"
     "  $1 $ $$           an earlier value, the last, and the one before it\n"
     "F is x (hex), z (padded hex), d, u, o, t (binary), c, a (address), f or s (string).",
     run_print, .names = NAMES_EXPRESSION,
     .examples = "print/x $sp + 16\n"
                 "print list->next->name[0]\n"
                 "print ((short *)&table)[3]"},
    {"x", NULL, "[/NFU] ADDRESS", "show memory",
     "N items, in a format F of `print` or i (instructions), of the size U: b, h, w or g\n"
     "(1, 2, 4 or 8 bytes). Without an address it goes on.",
     run_examine, .names = NAMES_EXPRESSION, .repeat = REPEAT_NAME,
     .examples = "x/8xw $sp\n"
                 "x/5i $pc\n"
                 "x/s $a0"},
    {0},
};

const struct command change_commands[] = {
    {"set", NULL, "TARGET = EXPR", "change a register or memory",
     "`set args [ARG...]` gives the arguments of later runs instead.", run_set,
     .names = NAMES_EXPRESSION, .keywords = "args var",
     .examples = "set $a0 = 5\n"
                 "set var total += 1\n"
                 "set *(char *)$sp = 'x'"},
    {0},
};
