/* The address stream of a trace, as it is recorded: an observer that plans each region, and turns
 * what the probes log into CODE and ADDR chunks. */
#pragma once

#include "sim/container.h"
#include "sim/machine.h"

struct address_log;

/* Attaches itself. It names images by their number in machine_images, and the caller stores them.
 */
struct address_log *address_log_create(struct machine *machine, struct container_writer *writer);
/* Detaches it, and writes what is left. */
void address_log_destroy(struct address_log *log);
