/* The part of a run that is traced: it opens at an event or a function, and closes after a count.
 * The options give one, and the shell may start others, one at a time. */
#pragma once

#include "shell/options.h"
#include "sim/machine.h"

struct window;

/* Fails if --trace-from names a function that can never be loaded. The options, `command`, which
 * is what was run, and the run's `settings` must outlive it. */
struct window *window_create(struct machine *machine, const struct options *options,
                             const char *command, const struct buffer *settings,
                             struct error *error);
void window_destroy(struct window *window); /* takes NULL */

/* Call these around every run. The first returns the instruction count that the run must not pass,
 * and the second whether the run stopped at that count. */
uint64_t window_before_run(struct window *window);
bool window_after_run(struct window *window, const struct stop *stop);

/* Opens one here and now, without an end. */
bool window_start(struct window *window, const char *path, struct error *error);
/* The file of the one that is open, or NULL. */
const char *window_path(const struct window *window);
/* Fails if none is open. */
bool window_stop(struct window *window, struct error *error);
/* At the end of the session. Also reports a failure that happened during a run. */
bool window_finish(struct window *window, struct error *error);
/* Fails, saying why, if the run never came to the window of the options. */
bool window_check_opened(const struct window *window, struct error *error);
