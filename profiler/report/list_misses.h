/* The columns that a listing gets for each of a profile's caches. With none, nothing is printed. */
#pragma once

#include <stdio.h>

#include "profiler/profile.h"

struct miss_columns;

struct miss_columns *miss_columns_create(const struct profile *profile, FILE *out);
void miss_columns_destroy(struct miss_columns *columns);

/* Starts a procedure, with a line of its totals and one of headings after `indent` spaces. */
void miss_columns_begin(struct miss_columns *columns, const struct profile_procedure *procedure,
                        int indent);
/* Each of these prints the cells of one row. */
void miss_columns_blank(const struct miss_columns *columns);
void miss_columns_insn(const struct miss_columns *columns, const struct profile_insn *insn);
void miss_columns_line(const struct miss_columns *columns, const char *file, unsigned line);
