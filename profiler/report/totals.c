#include "profiler/report/totals.h"

#include <string.h>

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->item, b->item);
}

void totals_sort(ranking *list)
{
    ARRAY_SORT(*list, compare_ranked);
}

ranking totals_rank_images(const struct profile *profile)
{
    ranking list = {0};
    ARRAY_EACH (image, profile->images)
        if (image->self)
            ARRAY_PUSH(list, (struct ranked){image, image->self});
    totals_sort(&list);
    return list;
}

ranking totals_rank_procedures(const struct profile *profile, bool by_inclusive)
{
    ranking list = {0};
    by_inclusive &= !(profile->lacks & LACKS_INCLUSIVE);
    ARRAY_EACH (procedure, profile->procedures)
        ARRAY_PUSH(list,
                   (struct ranked){procedure, profile->lacks & LACKS_INSTRUCTIONS ? procedure->calls
                                              : by_inclusive ? procedure->inclusive
                                                             : procedure->self});
    totals_sort(&list);
    return list;
}

static int compare_lines(const void *left, const void *right)
{
    const struct line_total *a = left, *b = right;
    int by_file = a->file == b->file ? 0 : strcmp(a->file, b->file);
    return by_file ? by_file : COMPARE(a->line, b->line);
}

line_totals totals_lines(const struct profile_procedure *procedure)
{
    line_totals lines = {0};
    ARRAY_EACH (insn, procedure->insns)
        if (insn->file)
            ARRAY_PUSH(lines, (struct line_total){procedure, insn->file, insn->line, insn->count});
    ARRAY_SORT(lines, compare_lines);
    size_t kept = 0;
    ARRAY_EACH (line, lines) {
        if (kept && compare_lines(&lines.items[kept - 1], line) == 0)
            lines.items[kept - 1].count += line->count;
        else
            lines.items[kept++] = *line;
    }
    lines.count = kept;
    return lines;
}

struct line_total *totals_find_line(const line_totals *lines, const struct profile_insn *insn)
{
    struct line_total key = {.file = insn->file, .line = insn->line};
    return bsearch(&key, lines->items, lines->count, sizeof key, compare_lines);
}

line_totals totals_all_lines(const struct profile *profile)
{
    line_totals all = {0};
    ARRAY_EACH (procedure, profile->procedures) {
        line_totals lines = totals_lines(procedure);
        ARRAY_EACH (line, lines)
            if (line->count)
                ARRAY_PUSH(all, *line);
        ARRAY_CLEAR(lines);
    }
    return all;
}

static int compare_mix(const void *left, const void *right)
{
    const struct mix_total *a = left, *b = right;
    int order = a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->class, b->class);
    return order ? order : strcmp(a->mnemonic, b->mnemonic);
}

static void add_to_mix(mix_totals *mix, const struct mix_total *more)
{
    ARRAY_EACH (total, *mix) {
        if (total->class == more->class && strcmp(total->mnemonic, more->mnemonic) == 0) {
            total->count += more->count;
            return;
        }
    }
    ARRAY_PUSH(*mix, *more);
}

mix_totals totals_mix(const struct profile *profile, bool by_mnemonic)
{
    mix_totals mix = {0};
    ARRAY_EACH (insn, profile->insns) {
        if (!insn->count)
            continue;
        struct insn decoded = profile_decode(insn);
        struct mix_total more = {.class = decoded.class, .count = insn->count};
        if (by_mnemonic) {
            const struct isa *isa = insn->procedure->image->isa;
            isa->print(isa, &decoded, insn->address, more.mnemonic);
            more.mnemonic[strcspn(more.mnemonic, " ")] = '\0';
        }
        add_to_mix(&mix, &more);
    }
    ARRAY_SORT(mix, compare_mix);
    return mix;
}
