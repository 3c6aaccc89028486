/* Flags the words of the text that the rest of the file tells of: by symbols, unwinding tables,
 * pointers and jump tables. */
#include "profiler/rewrite/survey.h"

static void flag_span(struct survey *survey, struct span span, unsigned flags)
{
    span.start = MAX(span.start, survey->program->text.start);
    for (guest_addr at = span.start; at < MIN(span.end, survey->program->text.end);
         at += INSN_BYTES)
        word_at(survey, at)->flags |= flags;
}

static int compare_spans(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->start, ((const struct span *)right)->start);
}

/* Clears the list. */
static void flag_spans(struct survey *survey, span_list spans, unsigned first, unsigned all)
{
    ARRAY_SORT(spans, compare_spans);
    guest_addr done = 0;
    ARRAY_EACH (span, spans) {
        survey_flag(survey, span->start, first);
        flag_span(survey, (struct span){MAX(span->start & -INSN_BYTES, done), span->end}, all);
        done = MAX(done, span->end & -INSN_BYTES);
    }
    ARRAY_CLEAR(spans);
}

/* Takes what lies at `at` for a pointer, or with a `gp` for an entry of a jump table. The low half
 * of a 64-bit entry serves as well as the whole. Returns whether it points into the text. */
static bool flag_pointer(struct survey *survey, guest_addr at, guest_addr gp)
{
    const struct program *program = survey->program;
    unsigned size = gp ? sizeof(int32_t) : survey->isa->word_bytes;
    guest_addr address = gp + (guest_addr)uop_signed(program_load(program, at, size), size);
    /* MIPS builds addresses from round ones in its global offset table. */
    if (address % (UINT16_MAX + 1) || !span_holds(program->got, at))
        survey_flag(survey, address, WORD_TAKEN);
    return program_has_code(program, address);
}

static void flag_pointers(struct survey *survey, guest_addr gp)
{
    ARRAY_EACH (span, survey->program->data)
        for (guest_addr at = span->start & -INSN_BYTES; at < span->end; at += INSN_BYTES)
            flag_pointer(survey, at, gp);
}

/* The size of the table's entry at `at`, or 0 if none is there. */
static unsigned flag_entry(struct survey *survey, guest_addr at, guest_addr gp)
{
    const unsigned width = survey->isa->word_bytes;
    if (flag_pointer(survey, at, 0))
        return width;
    if (gp && flag_pointer(survey, at, gp))
        return INSN_BYTES;
    return gp && width > INSN_BYTES && flag_pointer(survey, at + INSN_BYTES, gp) ? width : 0;
}

/* A table in the text goes on from the word that is referred to, as long as it points at the text.
 */
static void flag_tables_in_text(struct survey *survey, const struct part *part)
{
    guest_addr at = part->region.blocks.items[0]->start;
    guest_addr end = block_end(part->region.blocks.items[part->region.blocks.count - 1]);
    for (bool in_table = false; at < end;) {
        in_table |= word_at(survey, at)->flags & WORD_DATA;
        unsigned size = in_table ? flag_entry(survey, at, part->gp) : 0;
        flag_span(survey, (struct span){at, at + size}, WORD_DATA);
        in_table = size;
        at += MAX(size, INSN_BYTES);
    }
}

void survey_flag_jump_tables(struct survey *survey)
{
    struct map scanned = {0};
    ARRAY_EACH (block, survey->all.blocks) {
        const struct spot *spot = spot_of(survey, *block);
        if (spot->origin != ORIGIN_TABLE || map_get_number(&scanned, spot->part->gp, 0))
            continue;
        map_put_number(&scanned, spot->part->gp, 0, true);
        flag_pointers(survey, spot->part->gp);
    }
    map_clear(&scanned);
    ARRAY_EACH (part, survey->parts)
        flag_tables_in_text(survey, *part);
}

/* Some assemblers give the C library's own constructors no type. */
static void flag_constructors(struct survey *survey)
{
    static const char *const lists[] = {".init_array", ".fini_array", ".ctors", ".dtors"};
    const unsigned width = survey->isa->word_bytes;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct span list = program_section(survey->program, lists[i]);
        for (guest_addr at = list.start; at < list.end; at += width)
            survey_flag(survey, program_load(survey->program, at, width), WORD_FUNCTION);
    }
}

void survey_flag_landmarks(struct survey *survey)
{
    const struct program *program = survey->program;
    struct unwinding unwinding = program_read_unwinding(program);
    flag_spans(survey, program_symbols(program, STT_OBJECT), 0, WORD_DATA);
    flag_spans(survey, program_symbols(program, STT_FUNC), WORD_FUNCTION, WORD_DESCRIBED);
    flag_spans(survey, unwinding.functions, WORD_FUNCTION, WORD_DESCRIBED | WORD_UNWOUND);
    ARRAY_EACH (site, unwinding.sites)
        survey_flag(survey, site->pad, WORD_PAD);
    ARRAY_CLEAR(unwinding.sites);
    survey_flag(survey, program->file.header.e_entry, WORD_FUNCTION | WORD_TAKEN);
    ARRAY_EACH (address, program->exports)
        survey_flag(survey, *address, WORD_TAKEN);
    flag_constructors(survey);
    flag_pointers(survey, 0);
}
