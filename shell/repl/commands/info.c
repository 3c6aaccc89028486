/* `info` and its subjects. */
#include <inttypes.h>
#include <string.h>

#include "shell/repl/command.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/format.h"
#include "shell/repl/registers.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"

enum { NAME_WIDTH = 10, PC = -1 };

static void print_register(struct repl *repl, int number)
{
    const struct isa *isa = repl_isa(repl);
    struct value value = number == PC ? scope_address(repl, repl_frame(repl).pc)
                                      : scope_register(repl, (unsigned)number);
    printf("%-*s ", NAME_WIDTH, number == PC ? "pc" : isa->registers[number].name);
    if (value.missing) {
        fputs("<not saved>", stdout);
    } else if (number != PC && isa->registers[number].kind == REGISTER_FLOAT) {
        struct value wide = scope_double(repl, (unsigned)number);
        bool paired = registers_pair_doubles(isa);
        format_value(repl, paired ? value : wide, 'z');
        if (!isa->singles_are_wide) {
            fputs(" single ", stdout);
            format_value(repl, value, 0);
        }
        if (!paired || (number - isa->first_float) % 2 == 0) {
            fputs("  double ", stdout);
            format_value(repl, wide, 0);
        }
    } else {
        format_value(repl, value, 'z');
        if (!value.type.pointers) {
            putchar(' ');
            format_value(repl, value, 0);
        }
        show_symbol(repl, value.bits);
    }
    putchar('\n');
}

static void print_registers(struct repl *repl, bool floating)
{
    const struct isa *isa = repl_isa(repl);
    for (unsigned number = 0; number < isa->register_count; number++)
        if (floating ==
            (isa->registers[number].kind == REGISTER_FLOAT || number == isa->float_status))
            print_register(repl, (int)number);
    if (!floating)
        print_register(repl, PC);
}

static bool run_registers(struct repl *repl, char *args)
{
    if (!*args) {
        print_registers(repl, false);
        print_register(repl, repl_isa(repl)->float_status);
    }
    while (*args) {
        const char *word = words_take(&args), *name = word + (*word == '$');
        int number = isa_find_register(repl_isa(repl), name);
        if (number < 0 && strcmp(name, "pc") != 0)
            return REPL_FAIL(repl, word, "no register '%s'%s", name,
                             names_hint(repl_machine(repl), NAMES_REGISTERS, name).text);
        print_register(repl, number < 0 ? PC : number);
    }
    return true;
}

static bool run_float(struct repl *repl, char *args)
{
    (void)args;
    print_registers(repl, true);
    return true;
}

static bool run_all_registers(struct repl *repl, char *args)
{
    print_registers(repl, false);
    return run_float(repl, args);
}

static bool run_events(struct repl *repl, char *args)
{
    (void)args;
    struct events events = machine_events(repl_machine(repl));
    for (enum event_kind kind = 0; kind < event_kinds_of(repl_isa(repl)); kind++)
        printf("%-12s %15" PRIu64 "%s\n", event_name(kind), events.of[kind],
               kind == EVENT_CYCLES ? "  (an estimate)" : "");
    return true;
}

static void print_what(struct repl *repl, const struct breakpoint *breakpoint)
{
    if (breakpoint->kind == BREAKPOINT_CODE)
        location_print(&breakpoint->location);
    else if (breakpoint->watchpoint)
        watchpoint_print_command(breakpoint->watchpoint);
    else if (breakpoint->kind == BREAKPOINT_SYSCALL)
        show_syscalls(repl, breakpoint);
    else if (breakpoint->kind == BREAKPOINT_SIGNAL)
        show_signals(breakpoint);
    else if (breakpoint->kind == BREAKPOINT_EXCEPTION)
        system_show_exceptions(breakpoint->exceptions);
    else
        printf("%s %" PRIu64 " %s", breakpoint->kind == BREAKPOINT_EVERY ? "every" : "at-event",
               breakpoint->count, event_name(breakpoint->event));
    if (breakpoint->condition) {
        fputs(" if ", stdout);
        text_print(stdout, breakpoint->condition);
    }
    if (breakpoint_is_pending(breakpoint))
        fputs(" (pending)", stdout);
    if (breakpoint->to_ignore)
        printf(" (ignores the next %" PRIu64 ")", breakpoint->to_ignore);
    putchar('\n');
}

static bool run_breakpoints(struct repl *repl, char *args)
{
    (void)args;
    static const char heading[] = "Num  Disp Enb     Hits  ";
    if (repl->breakpoints.all.count)
        printf("%sWhat\n", heading);
    else
        puts("No breakpoints.");
    ARRAY_EACH (breakpoint, repl->breakpoints.all) {
        printf("%-4u %-4s %-3s %8" PRIu64 "  ", breakpoint->number,
               breakpoint->temporary ? "del" : "keep", breakpoint->disabled ? "n" : "y",
               breakpoint->hits);
        print_what(repl, breakpoint);
        ARRAY_EACH (site, breakpoint->sites) {
            if (!breakpoints_site_is_live(repl_view(repl), site))
                continue;
            printf("%*s  ", (int)strlen(heading), "");
            show_location(repl, site->address,
                          location_line(&breakpoint->location, repl_view(repl), site->address));
            putchar('\n');
        }
    }
    return true;
}

/* Prints the first part of a range that has one owner, and returns where that part ends. */
static guest_addr print_mapping(struct repl *repl, struct memory_range range)
{
    size_t count;
    const struct placement *placements = view_placements(repl_view(repl), &count);
    const char *owner = "";
    for (size_t i = 0; i < count; i++) {
        const struct placement *placement = &placements[i];
        if (placement->start > range.start) {
            range.end = MIN(range.end, placement->start);
        } else if (placement->end > range.start) {
            range.end = MIN(range.end, placement->end);
            owner = image_path(placement->image);
        }
    }
    guest_addr sp = scope_register(repl, repl_isa(repl)->sp).bits;
    if (!*owner && sp >= range.start && sp < range.end)
        owner = "[stack]";
    format_value(repl, scope_address(repl, range.start), 'z');
    putchar(' ');
    format_value(repl, scope_address(repl, range.end), 'z');
    printf(" %c%c%c%s", range.permissions & MEMORY_READ ? 'r' : '-',
           range.permissions & MEMORY_WRITE ? 'w' : '-',
           range.permissions & MEMORY_EXEC ? 'x' : '-', *owner ? " " : "");
    text_print(stdout, owner);
    putchar('\n');
    return range.end;
}

static bool run_maps(struct repl *repl, char *args)
{
    (void)args;
    if (isa_is_system(repl_isa(repl)))
        return command_info_placements(repl);
    ARRAY_EACH (range, view_memory(repl_view(repl))->ranges)
        for (struct memory_range rest = *range; rest.start < rest.end;)
            rest.start = print_mapping(repl, rest);
    return true;
}

static const struct command subjects[] = {
    {"registers", NULL, "[NAME...]", "show the integer and control registers, or those named", NULL,
     run_registers, .names = NAMES_REGISTERS,
     .examples = "info registers\n"
                 "info registers sp ra"},
    {"float", .summary = "show the floating-point registers: bits, single and double",
     .run = run_float, .examples = "info float"},
    {"all-registers", "a", .summary = "show every register", .run = run_all_registers,
     .examples = "info all-registers"},
    {"events", .summary = "show how many events of each kind have completed", .run = run_events,
     .examples = "info events"},
    {"breakpoints", .summary = "show the breakpoints and their hits", .run = run_breakpoints,
     .examples = "info breakpoints"},
    {"watchpoints", .summary = "the same; watchpoints are among them", .run = run_breakpoints,
     .examples = "info watchpoints"},
    {"threads", "t", .summary = "show the threads", .run = command_info_threads,
     .examples = "info threads"},
    {"locals", .summary = "show the selected frame's local variables", .run = command_info_locals,
     .examples = "info locals"},
    {"args", .summary = "show the selected frame's arguments", .run = command_info_args,
     .examples = "info args"},
    {"display", .summary = "show what `display` was given", .run = command_info_display,
     .examples = "info display"},
    {"history", .summary = "show how far the run has come, and its checkpoints",
     .run = command_info_history, .examples = "info history"},
    {"maps", .summary = "show what is mapped: start, end, permissions and file", .run = run_maps,
     .examples = "info maps"},
    {"tlb", .summary = "show a board's TLB entries", .run = command_info_tlb,
     .examples = "info tlb"},
    {"cp0", .summary = "show a board's system registers", .run = command_info_cp0,
     .examples = "info cp0"},
    {0},
};

const struct command info_commands[] = {
    {"info", "i", .subcommands = subjects},
    {0},
};
