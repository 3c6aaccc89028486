/* The options whose value is one of a few words. */
#pragma once

#include "shell/option_table.h"

/* For option_row.choice. */
const char *option_choice_content(size_t index);
const char *option_choice_counters(size_t index);
const char *option_choice_machine(size_t index);
const char *option_choice_rewrite_counters(size_t index);
const char *option_choice_threads(size_t index);
const char *option_choice_event(size_t index);
const char *option_choice_graph(size_t index);
const char *option_choice_progress(size_t index);
const char *option_choice_diff(size_t index);
const char *option_choice_dump(size_t index);
const char *option_choice_report(size_t index);

/* "a, b or c". The caller frees it. */
char *option_choice_list(const struct option_row *row);
/* The error suggests the nearest. */
bool option_choice_find(const struct option_row *row, const char *text, unsigned *index,
                        struct error *error);
