/* The differences between two runs, which may be of different builds; see docs/diff.md. */
#pragma once

#include "profiler/diff/costs.h"

enum side { OLD, NEW, SIDES };

/* Of a procedure, with its clones, or of one of its lines. */
struct change {
    const char *procedure, *image;
    uint64_t cost[SIDES];
    bool ran[SIDES];
    uint64_t calls[SIDES];   /* of a procedure */
    const char *file[SIDES]; /* of a line, on each side where it ran */
    unsigned line[SIDES];
};
typedef ARRAY(struct change) changes;

/* A value is NULL if that run does not say. */
struct setting_change {
    const char *name, *value[SIDES];
};

struct diff {
    const struct costs *costs[SIDES];
    bool by_procedure, by_line;            /* both sides have those costs */
    changes procedures, lines;             /* those that changed, the largest change first */
    ARRAY(struct setting_change) settings; /* those that differ */
};

/* It renames and sorts what the costs hold, and they must outlive it. */
struct diff *diff_create(struct costs *const costs[SIDES]);
void diff_destroy(struct diff *diff);

/* What the comparison was asked for, and what came of it. */
struct diff_verdict {
    const char *path[SIDES];
    const char *function; /* or NULL, for the total */
    struct function_cost gated[SIDES];
    bool failed;
};

void diff_write_text(const struct diff *diff, const struct diff_verdict *verdict, size_t rows,
                     FILE *out);
void diff_write_json(const struct diff *diff, const struct diff_verdict *verdict, FILE *out);

/* For printf("%s", diff_percent(old, new).text), which gives "+2.50%". */
struct percent_text {
    char text[sizeof "+1844674407370955161500.00%"];
};
struct percent_text diff_percent(uint64_t old, uint64_t new);
