/* The columns of a listing that show values, in the manner of DCPI's dcpivlst. */
#pragma once

#include "profiler/report/report.h"

struct value_columns;

/* The profile and the options must outlive it. */
struct value_columns *value_columns_create(const struct profile *profile,
                                           const struct value_options *options);
void value_columns_destroy(struct value_columns *columns);

/* Sizes the columns for a procedure, and prints their headings. */
void value_columns_begin(struct value_columns *columns, const struct profile_procedure *procedure,
                         FILE *out);
/* What follows an instruction's text, which may be nothing. The caller frees it. */
char *value_columns_text(struct value_columns *columns, const struct profile_insn *insn);
