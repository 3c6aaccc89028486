/* The sums and rankings that reports share. The caller clears each list with ARRAY_CLEAR. Ties keep
 * the profile's own order, so a report is the same every time. */
#pragma once

#include "profiler/profile.h"

/* One of a profile's images, procedures or arcs, and what it is ranked by. */
struct ranked {
    const void *item;
    uint64_t cost;
};
typedef ARRAY(struct ranked) ranking;

/* Highest cost first. */
void totals_sort(ranking *list);
ranking totals_rank_images(const struct profile *profile);
/* A profile that lacks the cost is ranked by self costs, or else by calls. */
ranking totals_rank_procedures(const struct profile *profile, bool by_inclusive);

struct line_total {
    const struct profile_procedure *procedure;
    const char *file;
    unsigned line;
    uint64_t count; /* the sum of its instructions' counts, which may be 0 */
};
typedef ARRAY(struct line_total) line_totals;

/* By file and line. */
line_totals totals_lines(const struct profile_procedure *procedure);
/* The one among them that holds an instruction which has a line. */
struct line_total *totals_find_line(const line_totals *lines, const struct profile_insn *insn);
/* Those that ran, procedure by procedure. */
line_totals totals_all_lines(const struct profile *profile);

struct mix_total {
    char mnemonic[INSN_TEXT_MAX]; /* empty in the total of a class */
    enum insn_class class;
    uint64_t count;
};
typedef ARRAY(struct mix_total) mix_totals;

/* Those that ran, highest count first: one for each class, or for each mnemonic in each class. */
mix_totals totals_mix(const struct profile *profile, bool by_mnemonic);
