/* Presents a profile. Writers do not check `out` for errors: the caller does, once, at the end. */
#pragma once

#include <stdio.h>

#include "profiler/profile.h"

enum { REPORT_DEFAULT_ROWS = 20 };
#define REPORT_ALL_ROWS SIZE_MAX

struct report_options {
    size_t rows;   /* the most in each table that is meant for a person; other formats have all */
    bool has_rows; /* false if that is only the default */
    enum event_kind event; /* what costs are in */
    const char *function;  /* whose control flow to draw, or NULL */
    bool data_flow;        /* draw that */
    const char *object;    /* the image to write, or NULL for the program */
    void (*notice)(void *context, const char *message); /* as in `struct machine_options` */
};

typedef void report_writer(const struct profile *profile, const struct report_options *options,
                           FILE *out);
/* Fails if the profile does not have what is wanted. */
typedef bool report_check(const struct profile *profile, const struct report_options *options,
                          struct error *error);

enum report_trait {
    REPORT_IS_BINARY = 1 << 0,
    REPORT_TAKES_EVENT = 1 << 1,
    REPORT_TAKES_GRAPH = 1 << 2, /* `function` and `data_flow` */
    REPORT_TAKES_OBJECT = 1 << 3,
};

struct report_format {
    const char *name;
    const char *summary;  /* for the help */
    report_writer *write; /* NULL for the profile's own format, which profile_write writes */
    report_check *check;  /* comes first, unless it is NULL */
    unsigned traits;      /* enum report_trait */
};

/* The first is the default. */
const struct report_format *report_formats(size_t *count);
/* NULL if there is none of that name. */
const struct report_format *report_find_format(const char *name);

/* A line that says what the profile lacks, if it lacks anything. */
void report_lacks(const struct profile *profile, FILE *out);
/* The flat profile's first rows, for `profile top`. */
void report_top(const struct profile *profile, size_t rows, FILE *out);
/* What the profile holds, for `qsim info`: lines of a label, padded to REPORT_LABEL_WIDTH, and a
 * value. */
enum { REPORT_LABEL_WIDTH = 14 };
void report_summary(const struct profile *profile, FILE *out);
/* A line with the instruction count, then one for each image, for `--count`. */
void report_count(const struct profile *profile, FILE *out);

enum value_context { CONTEXT_MERGED, CONTEXT_BEST, CONTEXT_RA, CONTEXT_STACK };
enum { VALUE_CUTOFF_WHOLE = 100000000 };

/* What a listing shows of a profile's values. */
struct value_options {
    bool wanted; /* or else the rest means nothing */
    bool results, register_addresses, register_values;
    bool concise;
    uint64_t cutoff;       /* values are hidden up to this share, of VALUE_CUTOFF_WHOLE */
    uint64_t most_shown;   /* in full */
    uint64_t total_cutoff; /* an instruction's values are hidden up to this many samples */
    enum value_context context;
    bool has_one_context;
    guest_addr one_context;
};

struct list_options {
    const char *procedure; /* NULL for the hottest */
    bool all_procedures;   /* every one that ran, hottest first */
    bool source, assembly; /* neither means both */
    bool cycles;           /* in the place of counts, as they are with values */
    struct value_options values;
};

/* For each procedure, whether a user's name for it means it. The caller frees them. NULL if none of
 * that name is in the profile. */
bool *report_choose(const struct profile *profile, const char *name, struct error *error);

/* Annotated source and assembly. Fails, having written nothing, if no such procedure ran, or the
 * values that are wanted are missing. */
bool report_list(const struct profile *profile, const struct list_options *options, FILE *out,
                 struct error *error);
