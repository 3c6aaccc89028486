/* The input log: a snapshot of the machine, and then every change that reaches the guest from
 * outside. Running the guest again under those changes restores every register and byte. */
#pragma once

#include "sim/journal.h"

/* A trace has inputs if it has a chunk of this type. */
#define CHUNK_INPUTS CHUNK_TYPE('I', 'N', 'P', 'T')

struct input_log;

/* Starts logging at the machine's current event, which may be any. The log attaches itself as an
 * observer. It names images by their number in machine_images, and the caller stores them. */
struct input_log *input_log_create(struct machine *machine, struct container_writer *writer);
/* Ends the log at the current event, and writes what is left of it. `last` is the machine's latest
 * stop; one that is no exit, crash or refusal only means that the recording ends here. */
void input_log_finish(struct input_log *log, const struct stop *last);
/* Detaches it. Call this before the machine or the writer is destroyed. */
void input_log_destroy(struct input_log *log);

/* Restores a new machine from the log's snapshot, and gives it a kernel that does what the log says
 * and never touches the host. The container and the images' context must outlive the machine. */
bool input_log_replay(struct machine *machine, const struct container *container,
                      const struct image_source *images, struct error *error);

/* The same for going back in a run: a log without a snapshot, and a kernel that follows it from any
 * position that was marked. The tape must outlive both. */
struct input_log *input_log_create_on_tape(struct machine *machine, struct tape *tape);
struct journal_position input_log_mark(struct input_log *log);
/* Puts all that has been logged on the tape. */
void input_log_flush(struct input_log *log);
struct kernel *input_replay_create(const struct tape *tape);
/* The machine is as it was at that position. It will stop at `horizon`, as at the end of a trace.
 */
bool input_replay_seek(struct kernel *kernel, const struct machine *machine,
                       struct journal_position position, uint64_t horizon, struct error *error);
struct journal_position input_replay_mark(struct kernel *kernel);

/* A board is run again itself. It takes the replay's kernel over, wakes that after its own work,
 * and asks it these. The first gives what was logged for this point, if anything. */
size_t input_replay_take_input(struct kernel *kernel, const struct machine *machine, uint8_t *bytes,
                               size_t most);
/* Whether the recorded run stopped at this point, or the replay cannot go on. */
bool input_replay_is_due(struct kernel *kernel, const struct machine *machine);
/* Whether the log has more for this event. */
bool input_replay_has_more(struct kernel *kernel, const struct machine *machine);

/* That of the machine's kernel, or 0. */
uint64_t input_log_phase(const struct machine *machine);

/* For saved states. */

/* Whether it is a kernel that follows a log. */
bool input_replay_is(const struct kernel *kernel);
/* Writes all of the log that it has yet to follow. */
bool input_replay_copy(struct kernel *kernel, struct journal_writer *writer, struct error *error);
/* Ends such a copy at the machine's present event. */
void input_log_put_end(struct journal_writer *writer, const struct machine *machine,
                       const struct stop *stop);

/* What goes on where a log just ends. By then the machine has all the log's images. */
struct successor {
    struct kernel *(*create)(struct successor *self, struct machine *machine, struct error *error);
};
/* Has that kernel replace the replay at the log's end: now, if that is here. */
bool input_replay_hand_over(struct kernel *kernel, struct machine *machine,
                            struct successor *successor, struct error *error);

/* A checksum of the pc and the integer registers. The log has one for each system call and for its
 * end, so that a replay notices when it has gone another way. */
uint32_t input_log_fingerprint(const struct machine *machine);

/* Whether the log keeps a system call that gave this stop. */
static inline bool input_log_holds_answer(const struct stop *stop)
{
    return stop->reason == STOP_NONE || stop->reason == STOP_WAITING || stop_ends_flow(stop);
}

/* Whether the log's end may have this stop. */
static inline bool input_log_holds_end(const struct stop *stop)
{
    return stop->reason == STOP_NONE || stop->reason == STOP_FAULT ||
           stop->reason == STOP_REFUSED || stop->reason == STOP_DEADLOCK || stop_is_final(stop);
}
