/* lcov's tracefile, as geninfo(1) describes it: the functions, branches and lines of each source
 * file. A profile holds only the procedures that ran, so the rest are read from the images. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/export/export.h"
#include "sim/base/text.h"
#include "sim/source.h"

/* In the order of a file's section. */
enum fact_kind { FACT_FUNCTION, FACT_BRANCH, FACT_LINE };

struct fact {
    const char *file;
    enum fact_kind kind;
    unsigned line;
    const char *name; /* of a function */
    size_t branch;    /* tells those of a line apart */
    uint64_t count;   /* of a branch: how often it was not taken */
    uint64_t taken;
};
typedef ARRAY(struct fact) facts;

struct coverage {
    facts facts;
    ARRAY(struct image *) images; /* which own some of the facts' strings */
};

bool export_check_lcov(const struct profile *profile, const struct report_options *options,
                       struct error *error)
{
    (void)options;
    if (profile->lacks & LACKS_INSTRUCTIONS)
        return error_set(error, "this profile has only calls, and coverage needs lines; use `qsim "
                                "rewrite --counters quick`");
    return profile->files.count ||
           error_set(error, "the profile has no source lines; build the program with -g");
}

static int compare_facts(const void *left, const void *right)
{
    const struct fact *a = left, *b = right;
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    order = order ? order : COMPARE(a->kind, b->kind);
    if (!order && a->kind == FACT_FUNCTION)
        return strcmp(a->name, b->name);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->branch, b->branch);
}

static void keep_most(void *kept, void *repeat)
{
    struct fact *a = kept, *b = repeat;
    a->count = MAX(a->count, b->count);
}

static void add_up(void *kept, void *repeat)
{
    struct fact *a = kept, *b = repeat;
    a->count += b->count;
    a->line = MIN(a->line, b->line);
}

static void add_branch(struct coverage *coverage, const struct profile_insn *insn)
{
    struct fact fact = {insn->file, FACT_BRANCH, insn->line, .branch = coverage->facts.count};
    size_t count = 0;
    const struct profile_transfer *outcomes =
        insn->count ? profile_transfers_from(profile_place_of(insn), &count) : NULL;
    for (size_t i = 0; i < count; i++)
        *(outcomes[i].taken ? &fact.taken : &fact.count) += outcomes[i].count;
    ARRAY_PUSH(coverage->facts, fact);
}

/* A line ran as often as its busiest instruction. */
static void add_procedure(struct coverage *coverage, const struct profile_procedure *procedure)
{
    const struct profile_insn *first = export_first_line(procedure);
    if (!first)
        return;
    uint64_t entries = procedure->calls ? procedure->calls : procedure->self != 0;
    ARRAY_PUSH(coverage->facts, (struct fact){first->file, FACT_FUNCTION, first->line,
                                              procedure->name, .count = entries});
    facts lines = {0};
    ARRAY_EACH (insn, procedure->insns) {
        if (!insn->file || !insn->line)
            continue;
        ARRAY_PUSH(lines, (struct fact){insn->file, FACT_LINE, insn->line, .count = insn->count});
        struct insn decoded = profile_decode(insn);
        if (insn_transfers(&decoded) && decoded.flags & INSN_CONDITIONAL)
            add_branch(coverage, insn);
    }
    ARRAY_COMBINE(lines, compare_facts, keep_most);
    ARRAY_EACH (line, lines)
        ARRAY_PUSH(coverage->facts, *line);
    ARRAY_CLEAR(lines);
}

/* Procedures that never ran. */

static bool is_same_build(struct image *image, const struct profile_image *profiled)
{
    size_t count, next = 0;
    const struct symbol *symbols = image_symbols(image, &count);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].is_code && (next == profiled->symbols.count ||
                                   profiled->symbols.items[next++].address != symbols[i].address))
            return false;
    ARRAY_EACH (procedure, profiled->procedures) {
        ARRAY_EACH (insn, procedure->insns) {
            uint32_t word;
            if (insn->file && (!image_word_at(image, insn->address, &word) || word != insn->word))
                return false;
        }
    }
    return next == profiled->symbols.count;
}

/* NULL unless the file is still what ran. Merely opening a device or a pipe may have an effect. */
static struct image *reopen(const struct profile_image *profiled)
{
    struct stat status;
    bool is_file = stat(profiled->path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_file ? open(profiled->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    struct image *image =
        image_create_from_elf(profiled->isa, fd, profiled->path, &(struct error){0});
    if (image)
        image_find_debug_file(image, fd, "/");
    close(fd);
    if (!image || is_same_build(image, profiled))
        return image;
    image_destroy(image);
    return NULL;
}

static void add_idle_procedure(struct coverage *coverage, const struct profile_image *profiled,
                               const struct procedure *idle)
{
    struct profile_procedure procedure = {.name = (char *)idle->name, .image = profiled};
    ARRAY(struct profile_insn) insns = {0};
    struct profile_insn insn = {.procedure = &procedure, .address = idle->start};
    for (; insn.address < idle->end && image_word_at(idle->image, insn.address, &insn.word);
         insn.address += INSN_BYTES) {
        struct source_line line;
        if (!image_line_at(idle->image, insn.address, &line))
            continue;
        insn.file = line.file;
        insn.line = line.line;
        ARRAY_PUSH(insns, insn);
    }
    procedure.insns.items = insns.items;
    procedure.insns.count = insns.count;
    add_procedure(coverage, &procedure);
    ARRAY_CLEAR(insns);
}

static bool add_idle_procedures(struct coverage *coverage, const struct profile_image *profiled)
{
    struct image *image = reopen(profiled);
    if (!image)
        return false;
    ARRAY_PUSH(coverage->images, image);
    const struct procedure *last = NULL;
    ARRAY_EACH (symbol, profiled->symbols) {
        const struct procedure *procedure = image_procedure_at(image, symbol->address);
        const struct profile_procedure *known =
            profile_procedure_at((struct profile_place){profiled, symbol->address});
        if (procedure != last && !(known && known->insns.count))
            add_idle_procedure(coverage, profiled, procedure);
        last = procedure;
    }
    return true;
}

/* Writing. Each of these takes a file's facts of one kind. */

/* A comma would end the name. */
static void put_name(const char *name, FILE *out)
{
    char *harmless = text_harmless(name[0] ? name : "?");
    for (const char *next = harmless; *next; next++)
        fputc(*next == ',' ? ';' : *next, out);
    fputc('\n', out);
    free(harmless);
}

static void put_functions(const struct fact *all, size_t count, FILE *out)
{
    size_t hit = 0;
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "FN:%u,", all[i].line);
        put_name(all[i].name, out);
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "FNDA:%" PRIu64 ",", all[i].count);
        put_name(all[i].name, out);
        hit += all[i].count != 0;
    }
    fprintf(out, "FNF:%zu\nFNH:%zu\n", count, hit);
}

static void put_branches(const struct fact *all, size_t count, FILE *out)
{
    size_t hit = 0, block = 0;
    for (size_t i = 0; i < count; i++) {
        block = i && all[i - 1].line == all[i].line ? block + 1 : 0;
        const uint64_t ways[] = {all[i].count, all[i].taken};
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            fprintf(out, "BRDA:%u,%zu,%zu,", all[i].line, block, way);
            if (all[i].count || all[i].taken)
                fprintf(out, "%" PRIu64 "\n", ways[way]);
            else
                fputs("-\n", out);
            hit += ways[way] != 0;
        }
    }
    fprintf(out, "BRF:%zu\nBRH:%zu\n", 2 * count, hit);
}

static void put_lines(const struct fact *all, size_t count, FILE *out)
{
    size_t hit = 0;
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "DA:%u,%" PRIu64 "\n", all[i].line, all[i].count);
        hit += all[i].count != 0;
    }
    fprintf(out, "LF:%zu\nLH:%zu\n", count, hit);
}

struct section {
    const struct fact *first, *end;
    struct source *source; /* NULL if it cannot be read */
};

static void put_section(const struct section *section, FILE *out)
{
    static void (*const writers[])(const struct fact *, size_t, FILE *) = {
        [FACT_FUNCTION] = put_functions, [FACT_BRANCH] = put_branches, [FACT_LINE] = put_lines};
    fputs("TN:\nSF:", out);
    text_print(out, section->source ? source_found_at(section->source) : section->first->file);
    fputc('\n', out);
    const struct fact *next = section->first;
    for (enum fact_kind kind = 0; kind < COUNT_OF(writers); kind++) {
        const struct fact *first = next;
        while (next < section->end && next->kind == kind)
            next++;
        writers[kind](first, (size_t)(next - first), out);
    }
    fputs("end_of_record\n", out);
}

/* genhtml stops at a source that it cannot read, such as one of the compiler's own library. But if
 * there are none at all, the file must be meant for another machine. */
static void put_sections(const facts *all, const struct report_options *options, FILE *out)
{
    ARRAY(struct section) sections = {0};
    size_t readable = 0;
    ARRAY_EACH (fact, *all) {
        if (fact == all->items || strcmp(fact[-1].file, fact->file) != 0) {
            ARRAY_PUSH(sections, (struct section){fact, .source = source_create(fact->file)});
            readable += sections.items[sections.count - 1].source != NULL;
        }
        sections.items[sections.count - 1].end = fact + 1;
    }
    if (readable && readable < sections.count)
        export_notice(options, "note: left out %zu of %zu source files, which cannot be read here",
                      sections.count - readable, sections.count);
    ARRAY_EACH (section, sections) {
        if (section->source || !readable)
            put_section(section, out);
        source_destroy(section->source);
    }
    ARRAY_CLEAR(sections);
}

void export_lcov(const struct profile *profile, const struct report_options *options, FILE *out)
{
    struct coverage coverage = {0};
    ARRAY_EACH (image, profile->images) {
        size_t before = coverage.facts.count;
        ARRAY_EACH (procedure, image->procedures)
            add_procedure(&coverage, procedure);
        if (coverage.facts.count > before && !add_idle_procedures(&coverage, image))
            export_notice(options,
                          "warning: %s is missing or has changed, so its functions that never ran "
                          "are left out, and the coverage is too high",
                          image->path);
    }
    ARRAY_COMBINE(coverage.facts, compare_facts, add_up);
    put_sections(&coverage.facts, options, out);
    ARRAY_CLEAR(coverage.facts);
    ARRAY_EACH (image, coverage.images)
        image_destroy(*image);
    ARRAY_CLEAR(coverage.images);
}
