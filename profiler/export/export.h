/* The formats of other tools, and what their writers share; see docs/profile-exports.md. Each has a
 * row in the table in profiler/report/report.c. */
#pragma once

#include "profiler/report/report.h"

report_writer export_callgrind, export_pprof, export_gmon, export_lcov, export_folded, export_dot;
report_check export_check_gmon, export_check_lcov, export_check_dot;

/* Stands for the calling contexts that were too small to keep. */
#define EXPORT_ELIDED "(elided)"

PRINTF_LIKE(2, 3) void export_notice(const struct report_options *options, const char *format, ...);

/* Most tools take procedures of one name for the same. So a label is the name, with the image and
 * then the address if it needs them. Labels have no control characters. */
struct labels {
    const struct profile *profile;
    char **of; /* in step with the procedures */
};

struct labels labels_create(const struct profile *profile);
void labels_destroy(struct labels *labels);

static inline const char *label_of(const struct labels *labels,
                                   const struct profile_procedure *procedure)
{
    return labels->of[procedure - labels->profile->procedures.items];
}

/* The first of its instructions that has a source line, or NULL. */
const struct profile_insn *export_first_line(const struct profile_procedure *procedure);

/* The image that the command names, or else the busiest that seems to be no library. NULL if the
 * profile is empty. */
const struct profile_image *export_program(const struct profile *profile);
/* Whether the profile has inclusive costs, and contexts, in the event that is wanted. */
bool export_has_inclusive(const struct profile *profile, const struct report_options *options);
/* The second also says why not. */
bool export_has_contexts(const struct profile *profile, const struct report_options *options);

/* The calls along an arc that one instruction made. */
struct arc_site {
    const struct profile_arc *arc;
    const struct profile_insn *insn; /* NULL for the rest, such as a signal handler's */
    uint64_t calls;
};
typedef ARRAY(struct arc_site) call_sites;

/* By arc. Each arc has at least one, and their calls add up to its own. */
call_sites export_call_sites(const struct profile *profile);
