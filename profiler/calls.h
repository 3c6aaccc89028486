/* The shadow call stack, and from it each procedure's calls and exact inclusive cost. It is fed by
 * a run or by a trace, with every call and return and every other transfer that may change
 * procedure. */
#pragma once

#include "profiler/tally.h"
#include "sim/observer.h"

struct calls;
struct call_site;

/* Says what code lies at an address of the run, at the time of asking. */
typedef struct place (*calls_locate)(void *context, guest_addr address);

struct calls *calls_create(calls_locate locate, void *context);
void calls_destroy(struct calls *calls);

struct transfer {
    enum insn_flow flow; /* FLOW_CALL, FLOW_RETURN, or FLOW_JUMP for any other way */
    bool indirect;       /* the edges of an indirect transfer are counted here */
    struct place from;   /* the transfer instruction, or the last one before running on */
    guest_addr pc;       /* the same, in the run */
    guest_addr next;     /* where a call returns to */
};

/* The same transfer gives the same site, which lives as long as `calls`. */
struct call_site *calls_site(struct calls *calls, const struct transfer *transfer);
/* `sp` and the instruction count `now` are those on reaching `target`. */
void calls_cross(struct calls *calls, struct call_site *site, guest_addr target, guest_addr sp,
                 uint64_t now);
/* The same for all of a log's crossings, whose addresses need the ISA's `mask`. */
void calls_cross_log(struct calls *calls, const struct logs *logs, guest_addr mask);
/* Faster, as it keeps only the stack right: the costs mean nothing afterwards. */
void calls_follow_log(struct calls *calls, const struct logs *logs, guest_addr mask);
/* Control is at `pc`, maybe without any transfer: at the start, or after a change by the user. */
void calls_arrive(struct calls *calls, guest_addr pc, guest_addr sp, uint64_t now);
/* Images have moved, so what `locate` said before no longer holds. */
void calls_forget_places(struct calls *calls);

/* Adds procedures, arcs and indirect edges, with the cost of open frames up to `now`. */
void calls_add_to_tally(const struct calls *calls, struct tally *tally, uint64_t now);
/* Counts from `now`. The stack stays. */
void calls_reset(struct calls *calls, uint64_t now);

/* A call that has not returned. Tail calls add none. */
struct frame {
    guest_addr call, return_address, sp;
};

size_t calls_depth(const struct calls *calls);
/* Frame 0 is the latest call. */
struct frame calls_frame(const struct calls *calls, size_t index);
