/* The parts of the option table that --values and the value flags of `qsim list` need. */
#pragma once

#include "shell/option_table.h"

/* For option_row.is_value. */
bool value_options_is_period(const char *word);
bool value_options_is_context(const char *word);

/* For option_row.set. Each flag of `qsim list` also asks for values to be listed. */
#define VALUE_SETTER(name)                                                             \
    bool name(struct options *options, const struct option_row *row, const char *text, \
              struct error *error)
VALUE_SETTER(value_options_set_period);
VALUE_SETTER(value_options_set_flag);
VALUE_SETTER(value_options_set_count);
VALUE_SETTER(value_options_set_cutoff);
VALUE_SETTER(value_options_set_context);
VALUE_SETTER(value_options_set_context_ra);
VALUE_SETTER(value_options_set_context_stack);
