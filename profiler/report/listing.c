#include "profiler/report/listing.h"

#include <inttypes.h>
#include <string.h>

#include "profiler/cycles.h"
#include "profiler/report/list_misses.h"
#include "profiler/report/list_values.h"
#include "profiler/report/table.h"
#include "profiler/report/totals.h"
#include "sim/base/search.h"
#include "sim/base/text.h"
#include "sim/source.h"

enum {
    LINE_NUMBER_WIDTH = 5,
    ASSEMBLY_INDENT = 6,
    MNEMONIC_WIDTH = 7,
    OPERANDS_WIDTH = 20,
    INSN_WIDTH = 32, /* before its values */
    CPI_WIDTH = 4,
    TAB_WIDTH = 8,
    MAX_GAP = 12,    /* source lines without code that are shown between two with some */
    MAX_TARGETS = 4, /* that are named for an indirect transfer */
    HOT_PART = 2,    /* a cost is hot from this part of the greatest of its kind, ... */
    WARM_PART = 10,  /* ... and warm from this */
};

struct listing {
    const struct list_options *options;
    FILE *out;
    bool shows_cycles;
    struct miss_columns *misses;
    struct value_columns *values; /* NULL if none are wanted */
    struct source_cache sources;

    /* Of the procedure being listed. */
    int count_width;
    uint64_t hottest_insn, hottest_line;
    const char *file; /* the last that was named */
};

struct listing *listing_create(const struct profile *profile, const struct list_options *options,
                               FILE *out)
{
    struct listing *listing = NEW(struct listing);
    listing->options = options;
    listing->out = out;
    listing->misses = miss_columns_create(profile, out);
    listing->shows_cycles = options->cycles || options->values.wanted;
    if (options->values.wanted)
        listing->values = value_columns_create(profile, &options->values);
    return listing;
}

void listing_destroy(struct listing *listing)
{
    source_cache_clear(&listing->sources);
    if (listing->values)
        value_columns_destroy(listing->values);
    miss_columns_destroy(listing->misses);
    free(listing);
}

static void print_cost(const struct listing *listing, uint64_t cost, uint64_t hottest)
{
    enum colour heat = cost > hottest / HOT_PART    ? COLOUR_RED
                       : cost > hottest / WARM_PART ? COLOUR_YELLOW
                                                    : COLOUR_NONE;
    struct paint paint = colour_for(listing->out, heat);
    fprintf(listing->out, "%s%*s%s  ", paint.on, listing->count_width, text_count(cost).text,
            paint.off);
}

/* NULL leaves the column blank. */
static void print_count(const struct listing *listing, const uint64_t *count)
{
    if (count)
        print_cost(listing, *count, listing->hottest_line);
    else
        fprintf(listing->out, "%*s  ", listing->count_width, "");
    if (listing->shows_cycles)
        fprintf(listing->out, "%*s  ", CPI_WIDTH, "");
    if (!count)
        miss_columns_blank(listing->misses);
}

static uint64_t cost_of(const struct listing *listing, const struct profile_insn *insn)
{
    return listing->shows_cycles && insn->count ? profile_insn_cycles(insn) : insn->count;
}

static void print_insn_cost(const struct listing *listing, const struct profile_insn *insn)
{
    uint64_t cost = cost_of(listing, insn);
    print_cost(listing, cost, listing->hottest_insn);
    if (listing->shows_cycles && insn->count)
        fprintf(listing->out, "%*.1f  ", CPI_WIDTH, (double)cost / (double)insn->count);
    else if (listing->shows_cycles)
        fprintf(listing->out, "%*s  ", CPI_WIDTH, "");
}

/* The terminal's own tab stops would be shifted by the columns before the text. */
static void print_with_tabs_expanded(const char *text, FILE *out)
{
    char *harmless = text_harmless(text);
    size_t column = 0;
    for (const char *next = harmless; *next; next++) {
        do
            fputc(*next == '\t' ? ' ' : *next, out);
        while (++column % TAB_WIDTH && *next == '\t');
    }
    free(harmless);
}

static void print_source_line(struct listing *listing, const char *file, unsigned line,
                              const uint64_t *count)
{
    const struct source *source = source_cache_get(&listing->sources, file);
    if (file != listing->file) {
        text_print(listing->out, file);
        fputs(source ? ":\n" : " (cannot be read):\n", listing->out);
        listing->file = file;
    }
    print_count(listing, count);
    if (count)
        miss_columns_line(listing->misses, file, line);
    fprintf(listing->out, "%*u:", LINE_NUMBER_WIDTH, line);
    const char *text = source ? source_line(source, line) : NULL;
    if (text && text[0]) {
        fputc(' ', listing->out);
        print_with_tabs_expanded(text, listing->out);
    }
    fputc('\n', listing->out);
}

/* Lines without code are filled in, but for the long way to an inlined function. */
static void print_source(struct listing *listing, const struct line_total *last,
                         const struct line_total *line)
{
    unsigned gap = last && last->file == line->file ? line->line - last->line - 1 : 0;
    if (gap > MAX_GAP) {
        print_count(listing, NULL);
        fprintf(listing->out, "%*s\n", LINE_NUMBER_WIDTH, "...");
    } else if (source_cache_get(&listing->sources, line->file)) {
        for (; gap; gap--)
            print_source_line(listing, line->file, line->line - gap, NULL);
    }
    print_source_line(listing, line->file, line->line, &line->count);
}

/* The procedure's own file comes before those that it inlines from. */
static void print_sources(struct listing *listing, const struct profile_procedure *procedure,
                          const line_totals *lines)
{
    const char *own_file = procedure->insns.items[0].file;
    for (int own = 1; own >= 0; own--) {
        ARRAY_EACH (line, *lines)
            if ((line->file == own_file) == own)
                print_source(listing, line > lines->items ? line - 1 : NULL, line);
    }
}

/* The best name of exactly this address, or NULL. */
static const char *label_at(struct profile_place place)
{
    size_t below = COUNT_BELOW(place.image->symbols, address, place.address);
    bool found = below < place.image->symbols.count &&
                 place.image->symbols.items[below].address == place.address;
    return found ? place.image->symbols.items[below].name : NULL;
}

/* "<name>" or "<name+0x10>", or else the address. */
static void print_place(struct profile_place place, FILE *out)
{
    const char *label = label_at(place);
    const struct profile_procedure *procedure = profile_procedure_at(place);
    if (!label && !procedure) {
        fprintf(out, "<0x%" PRIx64 ">", place.address);
        return;
    }
    fputc('<', out);
    text_print(out, label ? label : procedure->name);
    if (!label && place.address != procedure->start)
        fprintf(out, "+0x%" PRIx64, place.address - procedure->start);
    fputc('>', out);
}

static void print_indirect_targets(const struct profile_transfer *outcomes, size_t count, FILE *out)
{
    ranking targets = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(targets, (struct ranked){&outcomes[i], outcomes[i].count});
    totals_sort(&targets);
    for (size_t i = 0; i < MIN(count, MAX_TARGETS); i++) {
        const struct profile_transfer *outcome = targets.items[i].item;
        fputs(i ? ", " : "", out);
        print_place(outcome->to, out);
        if (count > 1)
            fprintf(out, " %s", text_count(outcome->count).text);
    }
    if (count > MAX_TARGETS)
        fprintf(out, ", and %s more", text_count(count - MAX_TARGETS).text);
    ARRAY_CLEAR(targets);
}

static void print_direct_target(const struct profile_insn *insn, const struct insn *decoded,
                                const struct profile_transfer *outcomes, size_t count, FILE *out)
{
    print_place((struct profile_place){insn->procedure->image, decoded->target}, out);
    if (!(decoded->flags & INSN_CONDITIONAL) || !count)
        return;
    uint64_t taken = 0, all = 0;
    for (size_t i = 0; i < count; i++) {
        taken += outcomes[i].taken ? outcomes[i].count : 0;
        all += outcomes[i].count;
    }
    fprintf(out, " taken %s (%.1f%%)", text_count(taken).text, percent_of(taken, all));
}

static void print_insn(const struct listing *listing, const struct profile_insn *insn)
{
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    char text[INSN_TEXT_MAX];
    isa->print(isa, &decoded, insn->address, text);
    char *operands = strchrnul(text, ' ');
    if (*operands)
        *operands++ = '\0';

    size_t count = 0;
    const struct profile_transfer *outcomes =
        profile_transfers_from(profile_place_of(insn), &count);
    bool direct = insn_transfers(&decoded) && !(decoded.flags & INSN_INDIRECT);
    bool indirect = insn_transfers(&decoded) && !direct && decoded.flow != FLOW_RETURN && count;

    char *values = listing->values ? value_columns_text(listing->values, insn) : alloc_string("");
    print_insn_cost(listing, insn);
    miss_columns_insn(listing->misses, insn);
    fprintf(listing->out, "%*s%8" PRIx64 "  ", ASSEMBLY_INDENT, "", insn->address);
    int width = fprintf(
        listing->out, "%-*s%-*s", *operands ? MAX(MNEMONIC_WIDTH, (int)strlen(text)) + 1 : 0, text,
        direct || indirect ? MAX(OPERANDS_WIDTH, (int)strlen(operands) + 1) : 0, operands);
    if (*values)
        fprintf(listing->out, "%*s%s%s", MAX(INSN_WIDTH - width, 1), "", values,
                direct || indirect ? "  " : "");
    free(values);
    if (direct)
        print_direct_target(insn, &decoded, outcomes, count, listing->out);
    else if (indirect)
        print_indirect_targets(outcomes, count, listing->out);
    fputc('\n', listing->out);
}

/* In address order. A line that the compiler scattered has its count only where it first shows. */
static void print_assembly(struct listing *listing, const struct profile_procedure *procedure,
                           const line_totals *lines)
{
    bool *shown = alloc_zeroed(lines->count, sizeof *shown);
    const struct line_total *last = NULL;
    ARRAY_EACH (insn, procedure->insns) {
        const struct profile_insn *before = insn > procedure->insns.items ? insn - 1 : NULL;
        if (before && insn->address - before->address > INSN_BYTES) {
            print_count(listing, NULL);
            fprintf(listing->out, "%*s%8s\n", ASSEMBLY_INDENT, "", "...");
        }
        const char *label = label_at(profile_place_of(insn));
        if (label && before && before->address != insn->address) {
            print_count(listing, NULL);
            text_print(listing->out, label);
            fputs(":\n", listing->out);
        }
        const struct line_total *line =
            insn->file && lines->count ? totals_find_line(lines, insn) : NULL;
        if (line && line != last) {
            print_source_line(listing, line->file, line->line,
                              shown[line - lines->items] ? NULL : &line->count);
            shown[line - lines->items] = true;
        }
        last = line;
        print_insn(listing, insn);
    }
    free(shown);
}

static void print_heading(const struct profile_procedure *procedure, uint64_t total, FILE *out)
{
    struct paint paint = colour_for(out, COLOUR_BOLD);
    fputs(paint.on, out);
    text_print(out, procedure->name);
    fprintf(out, "%s (", paint.off);
    text_print(out, procedure->image->name);
    fprintf(out, "): self %s (%.1f%%), ", text_count(procedure->self).text,
            percent_of(procedure->self, total));
    if (procedure->inclusive || !procedure->self) /* or the profile lacks it */
        fprintf(out, "inclusive %s (%.1f%%), ", text_count(procedure->inclusive).text,
                percent_of(procedure->inclusive, total));
    fprintf(out, "calls %s\n", text_count(procedure->calls).text);
}

static void print_cycles_heading(struct listing *listing, const struct profile_procedure *procedure)
{
    uint64_t cycles = profile_procedure_cycles(procedure);
    listing->count_width = (int)MAX(strlen(text_count(cycles).text), strlen("cycles")) + 2;
    fprintf(listing->out, "%s cycles, estimated by an in-order model\n", text_count(cycles).text);
    miss_columns_begin(listing->misses, procedure, listing->count_width + 2 + CPI_WIDTH);
    fprintf(listing->out, "%*s  %*s", listing->count_width, "cycles", CPI_WIDTH, "cpi");
    if (listing->options->assembly || !listing->options->source || listing->values) {
        miss_columns_blank(listing->misses);
        fprintf(listing->out, "  %*s%8s  %-*s", ASSEMBLY_INDENT, "", "address",
                listing->values ? INSN_WIDTH : 0, "instruction");
    }
    if (listing->values)
        value_columns_begin(listing->values, procedure, listing->out);
    fputc('\n', listing->out);
}

static void count_cycles(line_totals *lines, const struct profile_procedure *procedure)
{
    ARRAY_EACH (line, *lines)
        line->count = 0;
    ARRAY_EACH (insn, procedure->insns)
        if (insn->file && lines->count)
            totals_find_line(lines, insn)->count += profile_insn_cycles(insn);
}

static void find_hottest(struct listing *listing, const struct profile_procedure *procedure,
                         const line_totals *lines)
{
    listing->hottest_insn = listing->hottest_line = 0;
    ARRAY_EACH (insn, procedure->insns)
        listing->hottest_insn = MAX(listing->hottest_insn, cost_of(listing, insn));
    ARRAY_EACH (line, *lines)
        listing->hottest_line = MAX(listing->hottest_line, line->count);
}

void listing_print(struct listing *listing, const struct profile_procedure *procedure,
                   uint64_t total)
{
    const struct list_options *options = listing->options;
    print_heading(procedure, total, listing->out);
    listing->count_width = (int)strlen(text_count(procedure->self).text) + 2;
    listing->file = NULL;

    bool with_source = options->source || !options->assembly;
    line_totals lines = with_source ? totals_lines(procedure) : (line_totals){0};
    if (listing->shows_cycles) {
        print_cycles_heading(listing, procedure);
        count_cycles(&lines, procedure);
    } else {
        miss_columns_begin(listing->misses, procedure, listing->count_width);
    }
    find_hottest(listing, procedure, &lines);
    if (options->source && !lines.count)
        fputs("It has no source lines; build it with -g to get them.\n", listing->out);
    if (options->source && !options->assembly && !listing->values && lines.count)
        print_sources(listing, procedure, &lines);
    else
        print_assembly(listing, procedure, &lines);
    ARRAY_CLEAR(lines);
}
