/* Checking an option's value, and storing it. */
#pragma once

#include "shell/option_table.h"

/* These store in the row's `field`. A name is a text that is not empty. */
OPTION_SETTER(option_set_flag);
OPTION_SETTER(option_set_text);
OPTION_SETTER(option_set_name);
OPTION_SETTER(option_set_folder);
OPTION_SETTER(option_set_count);
OPTION_SETTER(option_set_positive);
OPTION_SETTER(option_set_size);
OPTION_SETTER(option_set_choice_index);
OPTION_SETTER(option_set_choice_name);

/* Each of these knows its option. */
OPTION_SETTER(option_set_gdb);
OPTION_SETTER(option_set_cpus);
OPTION_SETTER(option_set_trace_from);
OPTION_SETTER(option_set_memory);
OPTION_SETTER(option_set_rows);
OPTION_SETTER(option_set_fail_above);
OPTION_SETTER(option_set_from);
OPTION_SETTER(option_add_unit);
OPTION_SETTER(option_add_variable);
OPTION_SETTER(option_add_symbols);
OPTION_SETTER(option_add_command);
OPTION_SETTER(option_add_command_file);
