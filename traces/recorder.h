/* Writes a running machine down as a trace. */
#pragma once

#include "sim/machine.h"
#include "traces/trace.h"

struct recorder;

/* Starts the notice of a failure that comes in the middle of a run. */
#define RECORDER_LOSS "warning: the run goes on without its trace: "

/* Records from the machine's present point, which may be anywhere in a run. The machine must
 * outlive the recorder. `command` is what was run, for people to read. */
struct recorder *recorder_create(struct machine *machine, const char *path,
                                 enum trace_content content, const char *command,
                                 struct error *error);
/* `settings` are those of profile_encode_setting. */
void recorder_write_settings(struct recorder *recorder, const struct buffer *settings);
/* Detaches from the machine and completes the file. `stop` is the machine's latest; it has
 * STOP_LIMIT or STOP_NONE where a window closes or the user ends the trace. */
bool recorder_finish(struct recorder *recorder, const struct stop *stop, struct error *error);
/* Leaves no file, unless it was finished. */
void recorder_destroy(struct recorder *recorder);

/* The head and the images of a trace of inputs, for a file that is built like one. */
void recorder_write_front(struct machine *machine, struct container_writer *writer,
                          const char *command);
