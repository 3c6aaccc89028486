/* What the host's signals do to qsim. The guest's own signals are the kernel's business. */
#pragma once

#include <signal.h>

#include "sim/machine.h"

/* A closed pipe or a limit on file size then fails the write, instead of killing qsim. */
void signals_ignore_failed_writes(void);

/* From here on Ctrl-C, SIGTERM and SIGHUP only stop the guest, so that files can be completed.
 * One that is ignored, or has a handler, is left as it is. */
void signals_defer_termination(void);
/* The latest of those three to arrive since signals_defer_termination, or 0. */
int signals_deferred(void);

/* Blocks those three, and gives the mask to go back to. */
void signals_hold_termination(sigset_t *earlier);

/* From here on SIGUSR1, SIGUSR2 and SIGWINCH interrupt the machine too, for the next function. */
void signals_collect_for_guest(void);
/* After an interruption: hands the guest those, and a Ctrl-C from its terminal, if it would survive
 * them. Returns whether the run is to go on; if not, signals_deferred says why. */
bool signals_pass_to_guest(struct machine *machine);

/* Between these two, Ctrl-C and any deferred signal interrupt the machine, and also a host call
 * that it is blocked in. */
void signals_begin_run(struct machine *machine, struct sigaction *earlier);
void signals_end_run(const struct sigaction *earlier);

/* Removes this unfinished file if one of the three signals kills qsim. NULL ends that. */
void signals_remove_on_death(const char *path);
/* Removes that file now, and the line of progress, as qsim dies. */
void signals_tidy_up(void);
