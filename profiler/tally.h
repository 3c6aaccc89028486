/* Counts as they are gathered, from a run or from a trace, before they become a profile. Code is
 * named by its place and its word, so that rewritten code is counted apart. */
#pragma once

#include "profiler/activity.h"
#include "profiler/context_sums.h"
#include "sim/events.h"
#include "sim/image.h"

struct tally;
struct profile;

struct tally *tally_create(void);
void tally_destroy(struct tally *tally);
/* Forgets every count. */
void tally_reset(struct tally *tally);

/* All counts add up, modulo 2^64, so one may be taken back. */
void tally_add_insn(struct tally *tally, struct place at, uint32_t word, uint64_t count);
/* One outcome of the transfer instruction at `from`. One that is not taken leads past the slot.
 * A system call that returns counts as a transfer that is not taken. */
void tally_add_edge(struct tally *tally, struct place from, struct place to, bool taken,
                    uint64_t count);
/* On a board: the instruction raised it, or was next when it came. */
void tally_add_exception(struct tally *tally, struct place at, enum exception_class class);
void tally_add_procedure(struct tally *tally, const struct procedure *procedure, uint64_t calls,
                         uint64_t inclusive);
void tally_add_arc(struct tally *tally, const struct procedure *caller,
                   const struct procedure *callee, uint64_t calls, uint64_t inclusive);

/* These speak only of procedures that have been added with an inclusive cost. */
struct activity *tally_activity(struct tally *tally);
struct context_sums *tally_contexts(struct tally *tally);

/* The profile needs neither the tally nor its images afterwards. `command` is what was run. */
struct profile *profile_create_from_tally(const struct tally *tally, const struct events *events,
                                          const char *command);
