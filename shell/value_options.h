/* The parts of the option table that --values and the value flags of `qsim list` need. */
#pragma once

#include "shell/option_table.h"

/* For option_row.is_value. */
bool value_options_is_period(const char *word);
bool value_options_is_context(const char *word);

/* For option_row.set. Each flag of `qsim list` also asks for values to be listed. */
OPTION_SETTER(value_options_set_period);
OPTION_SETTER(value_options_set_flag);
OPTION_SETTER(value_options_set_count);
OPTION_SETTER(value_options_set_cutoff);
OPTION_SETTER(value_options_set_context);
OPTION_SETTER(value_options_set_context_ra);
OPTION_SETTER(value_options_set_context_stack);
