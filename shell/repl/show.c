#include "shell/repl/show.h"

#include <inttypes.h>
#include <string.h>

#include "shell/repl/code.h"
#include "shell/repl/scope.h"
#include "shell/symbols.h"
#include "sim/base/colour.h"
#include "sim/base/text.h"
#include "sim/linux/linux.h"
#include "sim/source.h"

enum { DIGITS_PER_BYTE = 2, CARET_CONTEXT = 70, UTF8_TAIL_MASK = 0xc0, UTF8_TAIL = 0x80 };

void show_symbol(struct repl *repl, guest_addr address)
{
    struct placed_symbol found;
    struct procedure holder;
    if (symbols_at(repl_view(repl), address, &found))
        holder = (struct procedure){found.symbol->name, .start = found.address};
    else if (code_is_in_file(repl_view(repl), address))
        holder = code_procedure_at(repl_view(repl), address);
    else
        return;
    fputs(" <", stdout);
    text_print(stdout, holder.name);
    if (address != holder.start)
        printf("+%" PRIu64, address - holder.start);
    putchar('>');
}

void show_address(struct repl *repl, guest_addr address)
{
    printf("0x%0*" PRIx64, (int)repl_isa(repl)->word_bytes * DIGITS_PER_BYTE, address);
    show_symbol(repl, address);
}

bool show_instruction(struct repl *repl, guest_addr address)
{
    const struct isa *isa = repl_isa(repl);
    struct value word = {type_basic(TYPE_UNSIGNED, INSN_BYTES), .where = address};
    if (!scope_load(repl, &word))
        return false;
    struct insn insn;
    char text[INSN_TEXT_MAX];
    isa->decode(isa, (uint32_t)word.bits, address, &insn);
    isa->print(isa, &insn, address, text);
    fputs(address == repl_pc(repl) ? "=> " : "   ", stdout);
    show_address(repl, address);
    printf(":\t%s", text);
    if (insn_transfers(&insn) && !(insn.flags & INSN_INDIRECT))
        show_symbol(repl, insn.target);
    putchar('\n');
    return true;
}

void show_syscall(struct repl *repl, uint64_t number)
{
    const char *name = linux_syscall_name(repl_isa(repl), number);
    if (name)
        fputs(name, stdout);
    else
        printf("%" PRIu64, number);
}

void show_syscalls(struct repl *repl, const struct breakpoint *breakpoint)
{
    fputs(breakpoint->syscalls.count ? "syscall" : "any syscall", stdout);
    ARRAY_EACH (number, breakpoint->syscalls) {
        putchar(' ');
        show_syscall(repl, *number);
    }
}

void show_signal(int number)
{
    if (sigabbrev_np(number))
        printf("SIG%s", sigabbrev_np(number));
    else
        printf("%d", number);
}

void show_signals(const struct breakpoint *breakpoint)
{
    fputs(breakpoint->signals ? "signal" : "any signal", stdout);
    for (int number = 1; number < SIGNAL_BITS; number++) {
        if (breakpoint->signals >> number & 1) {
            putchar(' ');
            show_signal(number);
        }
    }
}

void show_forget_file(struct repl *repl)
{
    free(repl->listing.file);
    source_destroy(repl->listing.source);
    repl->listing = (struct listing){0};
}

bool show_select_line(struct repl *repl, const char *file, unsigned line)
{
    struct listing *listing = &repl->listing;
    if (!listing->file || strcmp(listing->file, file) != 0) {
        show_forget_file(repl);
        listing->file = alloc_string(file);
        listing->source = source_create(file);
    }
    listing->next = line > LIST_LINES / 2 ? line - LIST_LINES / 2 : 1;
    return listing->source;
}

bool show_source_line(struct repl *repl, unsigned number)
{
    const char *text = source_line(repl->listing.source, number);
    if (!text)
        return false;
    printf("%u\t", number);
    text_print(stdout, text);
    putchar('\n');
    return true;
}

const char *show_current_file(struct repl *repl)
{
    struct source_line line;
    struct placed_symbol main;
    if (!repl->listing.file && (symbols_line_at(repl_view(repl), repl_pc(repl), &line) ||
                                (symbols_find(repl_view(repl), "main", &main) &&
                                 symbols_line_at(repl_view(repl), main.address, &line))))
        show_select_line(repl, line.file, line.line);
    return repl->listing.file;
}

void show_location(struct repl *repl, guest_addr address, struct source_line line)
{
    frames_print_location(repl_view(repl), address, line, stdout);
}

void show_thread_switch(struct repl *repl)
{
    printf("[Switching to thread %u (", view_thread_id(repl_view(repl)));
    session_print_thread(repl_view(repl), stdout);
    puts(")]");
}

static void show_stop(struct repl *repl, const char *at, struct source_line line,
                      bool with_instruction)
{
    terminal_reclaim(&repl->terminal);
    printf("%s event %" PRIu64 ": ", at, machine_now(repl_machine(repl)));
    show_location(repl, repl_pc(repl), line);
    fputs(view_cpu(repl_view(repl))->in_slot ? ", in a delay slot" : "", stdout);
    if (machine_thread_count(repl_machine(repl)) > 1)
        printf(", in thread %u", view_thread_id(repl_view(repl)));
    putchar('\n');
    repl->frame = frames_of_stop(repl_view(repl), repl_calls(repl), line).number;
    repl->has_stopped = true;
    bool has_source = line.file && show_select_line(repl, line.file, line.line) &&
                      show_source_line(repl, line.line);
    if (with_instruction || !has_source)
        show_instruction(repl, repl_pc(repl));
}

void show_stop_at_line(struct repl *repl, const char *at, struct source_line line)
{
    show_stop(repl, at, line, false);
}

void show_stop_at_instruction(struct repl *repl, const char *at)
{
    struct source_line line;
    if (!symbols_line_at(repl_view(repl), repl_pc(repl), &line))
        line.file = NULL;
    show_stop(repl, at, line, true);
}

void show_caret(const char *line, size_t column)
{
    size_t skipped = column > CARET_CONTEXT ? column - CARET_CONTEXT : 0;
    char *shown = alloc_printf("%.*s", 2 * CARET_CONTEXT, line + skipped);
    fputs("  ", stderr);
    text_print(stderr, shown);
    fputs("\n  ", stderr);
    shown[column - skipped] = '\0';
    char *before = text_harmless(shown);
    for (const char *c = before; *c; c++)
        if ((*c & UTF8_TAIL_MASK) != UTF8_TAIL)
            fputc(*c == '\t' ? '\t' : ' ', stderr);
    struct paint paint = colour_for(stderr, COLOUR_RED);
    fprintf(stderr, "%s^%s\n", paint.on, paint.off);
    free(before);
    free(shown);
}

bool show_goes_on(void)
{
    return !terminal_take_interrupt() && !ferror(stdout);
}
