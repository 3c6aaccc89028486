/* Help, written from the tables of commands and options. Each function returns an exit status. */
#pragma once

#include "shell/subcommands.h"

int help_show(const struct subcommand *command);
int help_show_version(void);
/* qsim help [COMMAND] */
int help_main(const struct options *options);
