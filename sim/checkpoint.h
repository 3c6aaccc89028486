/* A checkpoint holds a machine at one event, in memory. It shares with earlier ones every page that
 * has not been written since. */
#pragma once

#include "sim/machine.h"

struct checkpoint;

/* `bytes_held` is kept up to date for all checkpoints that are made with it, and must outlive the
 * machine too. `work` gets about how many microseconds this has cost. */
struct checkpoint *checkpoint_create(struct machine *machine, size_t *bytes_held, uint64_t *work);
void checkpoint_destroy(struct checkpoint *checkpoint);
/* Puts all but the kernel back, in a machine with the same images. What has been translated of code
 * that is the same stays. A failure leaves the machine fit only for another restoring. */
bool checkpoint_restore(const struct checkpoint *checkpoint, struct machine *machine,
                        struct error *error);

/* A machine's double has no state yet, and is destroyed before it. It is where the past is run
 * again, so that the machine itself, its kernel and its observers need never go back. */
struct machine *machine_create_double(const struct machine *machine, struct error *error);
/* The two change places, but for the images, what stops a run and the observers that travel. So a
 * kernel or observer is given the first machine, also when it is meant for the double. */
void machine_exchange(struct machine *machine, struct machine *its_double);
