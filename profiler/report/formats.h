/* The writers of the report formats. Each has a row in the table in report.c. */
#pragma once

#include "profiler/report/report.h"

void report_write_text(const struct profile *profile, const struct report_options *options,
                       FILE *out);
void report_write_json(const struct profile *profile, const struct report_options *options,
                       FILE *out);
void report_write_html(const struct profile *profile, const struct report_options *options,
                       FILE *out);
