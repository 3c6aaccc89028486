/* Sequence alignment by dynamic programming, after Needleman and Wunsch. Gaps are free, and a pair
 * scores for each sign that its two lines are one. */
#include "profiler/diff/align.h"

enum {
    SAME_COST = 10,
    NEAR_COST = 2,  /* within a factor of two, beside another sign */
    SAME_STEP = 2,  /* from the pair before */
    SAME_PLACE = 2, /* in the file, or from the procedure's first line */
    SAME_END = 1,   /* from its last */
    MOST_CELLS = 1 << 22,
};

/* For the first i old lines and the first j new ones. */
struct cell {
    uint32_t best;
    uint32_t paired; /* the best that pairs their last; 0 if nothing speaks for that */
    bool continues;  /* that one pairs the two before them too */
};

static int64_t shift_of(struct line_run old, size_t i, struct line_run new, size_t j)
{
    return (int64_t) new.items[j].line - old.items[i].line;
}

static uint32_t score_of(struct line_run old, size_t i, struct line_run new, size_t j)
{
    int64_t shift = shift_of(old, i, new, j);
    uint32_t score = (!shift || shift == shift_of(old, 0, new, 0) ? SAME_PLACE : 0) +
                     (shift == shift_of(old, old.count - 1, new, new.count - 1) ? SAME_END : 0);
    uint64_t a = old.items[i].cost, b = new.items[j].cost;
    if (a && a == b)
        return score + SAME_COST;
    return score && MAX(a, b) / 2 < MIN(a, b) ? score + NEAR_COST : score;
}

static void fill_cells(struct line_run old, struct line_run new, struct cell *cells)
{
    size_t width = new.count + 1;
    for (size_t i = 0; i < old.count; i++) {
        for (size_t j = 0; j < new.count; j++) {
            const struct cell *before = &cells[i * width + j];
            struct cell *cell = &cells[(i + 1) * width + j + 1];
            uint32_t score = score_of(old, i, new, j);
            cell->continues = before->paired && before->paired + SAME_STEP >= before->best &&
                              shift_of(old, i, new, j) == shift_of(old, i - 1, new, j - 1);
            cell->paired = cell->continues ? before->paired + SAME_STEP + score
                           : score         ? before->best + score
                                           : 0;
            cell->best = MAX(cell->paired, MAX(before[1].best, cell[-1].best));
        }
    }
}

static void align_by_score(struct line_run old, struct line_run new, size_t *partners)
{
    size_t width = new.count + 1;
    struct cell *cells = alloc_zeroed((old.count + 1) * width, sizeof *cells);
    fill_cells(old, new, cells);
    bool must_pair = false;
    for (size_t i = old.count, j = new.count; i &&j;) {
        const struct cell *cell = &cells[i * width + j];
        if (must_pair || (cell->paired && cell->paired == cell->best)) {
            must_pair = cell->continues;
            partners[--i] = --j;
        } else if (cell->best == cell[-1].best) {
            j--;
        } else {
            i--;
        }
    }
    free(cells);
}

/* Pairs those that moved as the first did. Returns whether that is all of them. */
static bool align_by_shift(struct line_run old, struct line_run new, size_t *partners)
{
    size_t pairs = 0;
    for (size_t i = 0, j = 0; i < old.count && j < new.count;) {
        int order = COMPARE(shift_of(old, i, new, j), shift_of(old, 0, new, 0));
        if (!order)
            partners[i] = j;
        pairs += !order;
        i += order >= 0;
        j += order <= 0;
    }
    return pairs == MAX(old.count, new.count);
}

static void unpair(size_t *partners, size_t count)
{
    for (size_t i = 0; i < count; i++)
        partners[i] = COSTS_NONE;
}

size_t *align_lines(struct line_run old, struct line_run new)
{
    size_t *partners = alloc_zeroed(old.count, sizeof *partners);
    unpair(partners, old.count);
    if (!align_by_shift(old, new, partners) && old.count * new.count <= MOST_CELLS) {
        unpair(partners, old.count);
        align_by_score(old, new, partners);
    }
    return partners;
}
