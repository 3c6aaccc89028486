/* The commands that set, change and delete breakpoints. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/command.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "sim/base/text.h"
#include "sim/linux/linux.h"

enum { STATIC_IMAGE_COUNT = 2 }; /* the machine's own, and the program */

/* Cuts "if EXPR" off the end of `text`, and returns the EXPR; NULL if there is none. */
static char *cut_condition(char *text)
{
    for (char *word = strstr(text, "if"); word; word = strstr(word + 1, "if")) {
        char *after = word + strlen("if");
        if ((word == text || words_space(word - 1)) &&
            (!*after || words_space(after) || *after == '(')) {
            *word = '\0';
            return after + words_space(after);
        }
    }
    return NULL;
}

/* Only a program that came with a loader gets libraries, and a board with --symbols programs. */
static bool may_load_libraries(const struct repl *repl)
{
    size_t count;
    machine_images(repl_machine(repl), &count);
    return count > (size_t)STATIC_IMAGE_COUNT + isa_is_system(repl_isa(repl));
}

/* A breakpoint in the code sees the variables of its place, and any other those of its stop. */
static bool check_condition(struct repl *repl, const struct breakpoint *breakpoint,
                            const char *text)
{
    if (breakpoint->kind != BREAKPOINT_CODE)
        return scope_evaluate(repl, text, EXPRESSION_CHECK, &(struct value){0});
    guest_addr *addresses;
    size_t count = location_find(&breakpoint->location, repl_view(repl), NULL, &addresses);
    bool valid = !count && scope_evaluate(repl, text, EXPRESSION_CHECK_SYNTAX, &(struct value){0});
    for (size_t i = 0; !valid && i < count; i++)
        valid = scope_check_at(repl, text, addresses[i]);
    free(addresses);
    return valid;
}

static bool set_condition(struct repl *repl, struct breakpoint *breakpoint, const char *text)
{
    if (text && !check_condition(repl, breakpoint, text))
        return false;
    free(breakpoint->condition);
    breakpoint->condition = text ? alloc_string(text) : NULL;
    return true;
}

static void announce(const struct breakpoint *breakpoint)
{
    printf("%s %u ", breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint",
           breakpoint->number);
}

static bool take_event_kind(struct repl *repl, char *args, enum event_kind *kind)
{
    const char *word = words_take(&args);
    *kind = *word ? event_find(word) : EVENT_INSTRUCTIONS;
    if (*kind != EVENT_KINDS)
        return (*kind < EVENT_INSN_KINDS || system_check(repl)) && command_expect_end(repl, args);
    struct hint hint = names_hint(repl_machine(repl), NAMES_EVENTS, word);
    return REPL_FAIL(repl, word, "'%s' is no kind of event%s", word,
                     *hint.text ? hint.text : "; `info events` lists them");
}

static bool break_on_count(struct repl *repl, char *args, const char *condition,
                           struct breakpoint wanted)
{
    const char *at = args;
    bool relative = wanted.kind == BREAKPOINT_AT_EVENT && *args == '+';
    args += relative ? 1 + words_space(args + 1) : 0;
    if (!command_take_count(repl, &args, &wanted.count) ||
        !take_event_kind(repl, args, &wanted.event))
        return false;
    uint64_t now = machine_events(repl_machine(repl)).of[wanted.event];
    if (!wanted.count && (relative || wanted.kind == BREAKPOINT_EVERY))
        return REPL_FAIL(repl, at, "the count must be at least 1");
    if (relative && __builtin_add_overflow(wanted.count, now, &wanted.count))
        return REPL_FAIL(repl, at, "that is past the largest count");
    if (wanted.kind == BREAKPOINT_AT_EVENT && wanted.count < repl->first.of[wanted.event])
        return REPL_FAIL(repl, at, "the trace begins later, after %" PRIu64 " %s",
                         repl->first.of[wanted.event], event_name(wanted.event));
    if (!set_condition(repl, &wanted, condition))
        return false;

    const struct breakpoint *breakpoint = breakpoints_add(&repl->breakpoints, wanted);
    if (wanted.kind == BREAKPOINT_AT_EVENT && wanted.count < now)
        return REPL_FAIL(repl, NULL,
                         "event %" PRIu64 " is in the past (%" PRIu64
                         " %s so far); `goto` goes to an earlier instruction, and as it is kept as "
                         "breakpoint %u, so do `reverse-continue` and `run`",
                         wanted.count, now, event_name(wanted.event), breakpoint->number);
    announce(breakpoint);
    printf("%s %" PRIu64 " %s%s\n", wanted.kind == BREAKPOINT_EVERY ? "every" : "after",
           wanted.count, event_name(wanted.event),
           wanted.kind == BREAKPOINT_AT_EVENT && wanted.count == now ? ", which is here" : "");
    return true;
}

static bool break_in_code(struct repl *repl, char *args, const char *condition,
                          struct breakpoint wanted)
{
    if (!location_parse(repl, args, &wanted.location))
        return false;
    guest_addr *addresses;
    size_t count = location_find(&wanted.location, repl_view(repl), NULL, &addresses);
    guest_addr first = count ? addresses[0] : 0;
    free(addresses);
    struct error missing;
    bool may_wait = !count && location_explain(&wanted.location, repl_view(repl), &missing) &&
                    may_load_libraries(repl);
    if (!count && !may_wait)
        repl->error = missing;
    if ((!count && !may_wait) || !set_condition(repl, &wanted, condition)) {
        breakpoint_clear(&wanted);
        return false;
    }

    announce(breakpoints_add(&repl->breakpoints, wanted));
    if (count) {
        fputs("at ", stdout);
        show_location(repl, first, location_line(&wanted.location, repl_view(repl), first));
    } else {
        fputs("is pending on a library: ", stdout);
        text_print(stdout, missing.message);
    }
    if (count > 1)
        printf(", and at %zu more location%s", count - 1, count > 2 ? "s" : "");
    putchar('\n');
    return true;
}

static bool set_breakpoint(struct repl *repl, char *args, bool temporary)
{
    const char *condition = cut_condition(args);
    struct breakpoint wanted = {.temporary = temporary};
    if (words_take_if(&args, "at-event"))
        wanted.kind = BREAKPOINT_AT_EVENT;
    else if (words_take_if(&args, "every"))
        wanted.kind = BREAKPOINT_EVERY;
    else
        return break_in_code(repl, args, condition, wanted);
    return break_on_count(repl, args, condition, wanted);
}

static bool run_break(struct repl *repl, char *args)
{
    return set_breakpoint(repl, args, false);
}

static bool run_tbreak(struct repl *repl, char *args)
{
    return set_breakpoint(repl, args, true);
}

static bool set_watchpoint(struct repl *repl, char *args, bool loads, bool stores)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_WATCH};
    const char *condition = cut_condition(args);
    if (!words_take_if(&args, "-location")) /* which is how every watchpoint works */
        words_take_if(&args, "-l");
    wanted.watchpoint = watchpoint_create(repl, words_trim(args), loads, stores);
    if (!wanted.watchpoint || !set_condition(repl, &wanted, condition)) {
        breakpoint_clear(&wanted);
        return false;
    }
    watchpoint_print_name(wanted.watchpoint, breakpoints_add(&repl->breakpoints, wanted)->number);
    return true;
}

static bool run_watch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, false, true);
}

static bool run_rwatch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, true, false);
}

static bool run_awatch(struct repl *repl, char *args)
{
    return set_watchpoint(repl, args, true, true);
}

static bool take_syscall(struct repl *repl, char **args, uint64_t *number)
{
    if (isdigit((unsigned char)**args))
        return command_take_count(repl, args, number);
    const char *name = words_take(args);
    return linux_find_syscall(repl_isa(repl), name, number) ||
           REPL_FAIL(repl, name, "no system call '%s'%s", name,
                     names_hint(repl_machine(repl), NAMES_SYSCALLS, name).text);
}

static bool run_catch_syscall(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_SYSCALL};
    bool valid = set_condition(repl, &wanted, cut_condition(args));
    for (uint64_t number; valid && *args && (valid = take_syscall(repl, &args, &number));)
        ARRAY_PUSH(wanted.syscalls, number);
    if (!valid) {
        breakpoint_clear(&wanted);
        return false;
    }
    const struct breakpoint *breakpoint = breakpoints_add(&repl->breakpoints, wanted);
    printf("Catchpoint %u before ", breakpoint->number);
    show_syscalls(repl, breakpoint);
    putchar('\n');
    return true;
}

/* Only names, as the numbers differ from one ABI to the next. */
static bool take_signal(struct repl *repl, char **args, uint64_t *signals)
{
    const char *word = words_take(args);
    const char *name = word + (strncmp(word, "SIG", strlen("SIG")) == 0 ? strlen("SIG") : 0);
    for (int number = 1; number < SIGNAL_BITS; number++) {
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name) == 0) {
            *signals |= (uint64_t)1 << number;
            return true;
        }
    }
    return REPL_FAIL(repl, word, "expected a signal's name, such as SIGALRM");
}

static bool run_catch_signal(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_SIGNAL};
    const char *condition = cut_condition(args);
    if (isa_is_system(repl_isa(repl)))
        return REPL_FAIL(repl, NULL,
                         "a board's signals are its kernel's affair; see `help catch exception`");
    words_take_if(&args, "all");
    while (*args)
        if (!take_signal(repl, &args, &wanted.signals))
            return false;
    if (!set_condition(repl, &wanted, condition))
        return false;
    printf("Catchpoint %u at the handler of ", breakpoints_add(&repl->breakpoints, wanted)->number);
    show_signals(&wanted);
    putchar('\n');
    return true;
}

static bool run_catch_exception(struct repl *repl, char *args)
{
    struct breakpoint wanted = {.kind = BREAKPOINT_EXCEPTION};
    const char *condition = cut_condition(args);
    if (!system_check(repl) || !system_take_exceptions(repl, args, &wanted.exceptions) ||
        !set_condition(repl, &wanted, condition))
        return false;
    printf("Catchpoint %u at the vector of ", breakpoints_add(&repl->breakpoints, wanted)->number);
    system_show_exceptions(wanted.exceptions);
    putchar('\n');
    return true;
}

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
    return breakpoint && set_condition(repl, breakpoint, *args ? args : NULL);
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

static const struct command catches[] = {
    {"syscall", "s", "[NAME...]", "stop before these system calls, or before any",
     "The arguments are still in their registers. Example: catch syscall write if $a0 == 2",
     run_catch_syscall, .names = NAMES_SYSCALLS},
    {"signal", NULL, "[NAME...]", "stop as a handler of these signals starts, or of any",
     "A signal that kills the program stops it anyway. Example: catch signal SIGALRM",
     .run = run_catch_signal},
    {"exception", NULL, "[KIND...]", "stop as a board takes one of these exceptions, or any",
     "KIND is interrupt, syscall, tlb-miss, tlb-load, tlb-store, tlb-modified, address-load,\n"
     "address-store, bus-fetch, bus-data, break, reserved, coprocessor, overflow, trap or float.\n"
     "Example: catch exception tlb-miss if $badvaddr < 4096",
     .run = run_catch_exception},
    {0},
};

const struct command stop_commands[] = {
    {"break", "b br", "WHERE [if EXPR]", "stop in the code, or at an event count",
     "WHERE is a LOCATION, or a count of events:\n"
     "  FUNCTION            its first instruction, once for each call\n"
     "  FILE:LINE, LINE     the first statement of that line, or of the next with code\n"
     "  *ADDRESS            an instruction; with no location at all, the one at $pc\n"
     "  at-event N [KIND]   when exactly N events have completed; +N counts from here\n"
     "  every N [KIND]      at each multiple of N\n"
     "KIND is instructions (the default), loads, stores, branches, calls, syscalls or cycles,\n"
     "and on a board also exceptions or tlb-misses.\n"
     "A location that is in no loaded file waits for a library that has it.\n"
     "Examples: break at-event 1M\n"
     "          break malloc if $a0 > 4096",
     run_break, .names = NAMES_FUNCTIONS, .keywords = "at-event every"},
    {"tbreak", "tb", "WHERE [if EXPR]", "the same, and delete it once it is hit", NULL, run_tbreak,
     .names = NAMES_FUNCTIONS, .keywords = "at-event every"},
    {"watch", NULL, "PLACE [if EXPR]", "stop when a variable or other memory changes",
     "PLACE is worked out once, so `watch p->next` does not follow p. A local variable is watched\n"
     "while its call is open. Writes by the kernel count too.\n"
     "Examples: watch table[3]\n"
     "          watch *(char *)0x410020 if $a0 > 9",
     run_watch, .names = NAMES_EXPRESSION},
    {"rwatch", NULL, "PLACE [if EXPR]", "stop when it is read", NULL, run_rwatch,
     .names = NAMES_EXPRESSION},
    {"awatch", NULL, "PLACE [if EXPR]", "stop when it is read or written", NULL, run_awatch,
     .names = NAMES_EXPRESSION},
    {"catch", .subcommands = catches},
    {"delete", "d", "[N...]", "delete these breakpoints, or all", "N may be a range, such as 2-5.",
     .run = run_delete},
    {"disable", "dis disa", "[N...]", "switch these breakpoints off, or all", .run = run_disable},
    {"enable", NULL, "[N...]", "switch them on again", .run = run_enable},
    {"condition", NULL, "N [EXPR]", "stop at breakpoint N only if EXPR holds, or always", NULL,
     run_condition, .names = NAMES_EXPRESSION},
    {"ignore", NULL, "N COUNT", "let the next COUNT hits of breakpoint N pass", .run = run_ignore},
    {0},
};
