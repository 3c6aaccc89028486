/* The commands that show code, as source and as instructions. */
#include <inttypes.h>
#include <string.h>

#include "shell/repl/code.h"
#include "shell/repl/command.h"
#include "shell/repl/scope.h"
#include "shell/repl/show.h"
#include "shell/repl/words.h"
#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/source.h"

/* Cuts "FIRST,SECOND" in two, and returns the second part; NULL if there is no comma. */
static char *cut_at_comma(char *text)
{
    char *comma = text;
    for (int depth = 0; *comma && (*comma != ',' || depth > 0); comma++) /* as in "f(int, int)" */
        depth += (*comma == '(') - (*comma == ')');
    if (!*comma)
        return NULL;
    *comma = '\0';
    return words_trim(comma + 1);
}

static bool find_range(struct repl *repl, char *args, struct procedure *range)
{
    const char *end = cut_at_comma(args);
    guest_addr address = repl_frame(repl).pc;
    if ((*args || end) && !scope_evaluate_address(repl, args, &address))
        return false;
    if (end) {
        *range = (struct procedure){.start = address - address % INSN_BYTES};
        if (!scope_evaluate_address(repl, end + (*end == '+'), &range->end))
            return false;
        range->end += *end == '+' ? address : 0;
        return range->end > address || REPL_FAIL(repl, end, "the end must come after the start");
    }
    *range = code_procedure_at(repl_view(repl), address);
    if (!code_is_in_file(repl_view(repl), address))
        return REPL_FAIL(repl, NULL,
                         "no function holds 0x%" PRIx64 "; write `disassemble START,END`", address);
    /* A procedure takes in the padding after its symbol. */
    struct placed_symbol found;
    if (symbols_at(repl_view(repl), address, &found) && found.symbol->size)
        range->end = MIN(range->end, found.address + found.symbol->size);
    return true;
}

static bool run_disassemble(struct repl *repl, char *args)
{
    struct procedure range;
    if (!find_range(repl, args, &range))
        return false;
    for (guest_addr pc = range.start; pc < range.end && show_goes_on(); pc += INSN_BYTES)
        if (!show_instruction(repl, pc))
            return false;
    return true;
}

static bool can_read(const char *path)
{
    struct source *source = source_create(path);
    bool found = source != NULL;
    source_destroy(source);
    return found;
}

/* A line is shown as it is asked for, also where it has no code. */
static bool find_line(struct repl *repl, const struct location *location, struct source_line *line)
{
    guest_addr *addresses;
    *line = (struct source_line){location->name, 1};
    size_t count = location->kind == LOCATION_LINE
                       ? symbols_find_line(repl_view(repl), NULL, line, &addresses)
                       : location_find(location, repl_view(repl), NULL, &addresses);
    guest_addr first = count ? addresses[0] : 0;
    free(addresses);
    line->line = location->line;
    if (location->kind == LOCATION_LINE && (count || can_read(location->name)))
        return true;
    *line = code_stop_line(repl_view(repl), first);
    if (count)
        return line->file ||
               REPL_FAIL(repl, NULL, "that code has no source lines; `disassemble` shows it");
    location_explain(location, repl_view(repl), &repl->error);
    return false;
}

static bool select_location(struct repl *repl, char *text, unsigned *number)
{
    struct location location;
    if (!location_parse(repl, text, &location))
        return false;
    struct source_line line;
    bool found = find_line(repl, &location, &line);
    if (found)
        show_select_line(repl, line.file, line.line);
    *number = line.line;
    location_clear(&location);
    return found;
}

static bool run_list(struct repl *repl, char *args)
{
    struct listing *listing = &repl->listing;
    char *end = cut_at_comma(args);
    unsigned first = 0;
    if (*args && !select_location(repl, args, &first))
        return false;
    if (!show_current_file(repl))
        return REPL_FAIL(repl, NULL,
                         "there are no source lines here; build with -g, or use "
                         "`disassemble`");
    if (!listing->source) {
        (void)REPL_FAIL(repl, NULL, "cannot read %s; start qsim in the folder that holds it",
                        listing->file);
        show_forget_file(repl);
        return false;
    }
    if (end && first)
        listing->next = first;
    uint64_t last = listing->next + LIST_LINES - 1;
    if (end && !command_take_last_count(repl, end, &last))
        return false;
    if (last < listing->next)
        return REPL_FAIL(repl, end, "the last line comes before the first");
    unsigned count = source_line_count(listing->source);
    if (listing->next > count)
        return REPL_FAIL(repl, NULL, "%s has only %u lines", text_base_name(listing->file), count);
    while (listing->next <= last && show_source_line(repl, listing->next))
        listing->next++;
    return true;
}

const struct command listing_commands[] = {
    {"disassemble", NULL, "[ADDRESS[,END]]", "show the instructions of a function, or of a range",
     "Without an address it is the current function. END may be +LENGTH.", run_disassemble,
     .names = NAMES_FUNCTIONS | NAMES_VARIABLES,
     .examples = "disassemble main\n"
                 "disassemble $pc,+32"},
    {"list", "l", "[LOCATION[,LAST]]", "show source lines",
     "Without a location it shows the lines around the last stop, and then goes on.", run_list,
     .names = NAMES_FUNCTIONS, .repeat = REPEAT_NAME,
     .examples = "list main\n"
                 "list sort.c:10,40"},
    {0},
};
