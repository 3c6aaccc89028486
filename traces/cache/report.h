/* What `qsim cache` writes. docs/caches.md lists the JSON's keys, which scripts rely on. */
#pragma once

#include <stdio.h>

#include "traces/cache/model.h"

struct cache_report {
    const struct model *model; /* that has run */
    const char *command;
    bool procedures, lines; /* these need the model's places */
    size_t rows;            /* the most in each table of those, in text */
};

void cache_report_text(const struct cache_report *report, FILE *out);
void cache_report_json(const struct cache_report *report, FILE *out);
