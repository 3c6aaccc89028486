/* A shadow call stack for each thread, and from those the exact cost of each calling context. It is
 * fed by a run or by a trace, with every call and return and every other transfer that may change
 * procedure. Threads, spaces and processors are the numbers of sim/threads.h. Everything happens to
 * the running thread, and `now`, the instruction count of the whole machine, never falls. */
#pragma once

#include "profiler/tally.h"
#include "sim/observer.h"

struct calls;
struct call_site;

/* Says what code lies at an address of the running thread's space, at the time of asking. */
typedef struct place (*calls_locate)(void *context, guest_addr address);

/* The part of a run that counts. NULL leaves nothing out. */
struct focus {
    const char *function; /* the time during which a thread has it on its stack */
    const char *process;  /* an id, or the name of a program */
};

/* `name` is that of the program that the process runs. */
bool focus_has_process(const struct focus *focus, uint32_t id, const char *name);

/* What these point to must outlive `calls`. */
struct calls_options {
    calls_locate locate;
    void *context;
    struct tally *tally; /* gets the costs; NULL if only the stacks are wanted */
    struct focus focus;
    /* It is a board. Its one thread then stands for whichever of the guest's tasks runs. */
    bool is_system;
};

/* Thread 0 runs at first, in space 0 and on processor 0. Time counts once it has arrived. */
struct calls *calls_create(const struct calls_options *options);
void calls_destroy(struct calls *calls);

/* Control flow. */

struct transfer {
    enum insn_flow flow; /* FLOW_CALL, FLOW_RETURN, or FLOW_JUMP for any other way */
    bool indirect;       /* the edges of an indirect transfer are counted here */
    struct place from;   /* the transfer instruction, or the last one before running on */
    guest_addr pc;       /* the same, in the run */
    guest_addr next;     /* where a call returns to */
    unsigned space;
    /* For an instruction that an exception interrupted: 1 + its class, and an enum run_mode. */
    uint8_t exception, mode;
};

/* The same transfer gives the same site, which lives until its space ends. */
struct call_site *calls_site(struct calls *calls, const struct transfer *transfer);
/* `sp` and `now` are those on reaching `target`. */
void calls_cross(struct calls *calls, struct call_site *site, guest_addr target, guest_addr sp,
                 uint64_t now);
/* The same for all of a log's crossings, whose addresses need the ISA's `mask`. Not with a focus.
 */
void calls_cross_log(struct calls *calls, const struct logs *logs, guest_addr mask);
/* For an engine to follow most crossings itself; NULL with a focus, on a board, or with no tally.
 */
struct shortcut_keeper *calls_keep_shortcuts(struct calls *calls);
/* Control is at `pc`, maybe without any transfer: at the start, after a switch, or after a change
 * by the user. */
void calls_arrive(struct calls *calls, guest_addr pc, guest_addr sp, uint64_t now);

struct diverted {
    guest_addr from; /* the instruction that was next */
    guest_addr pc, sp;
    struct privilege privilege;
};

/* A handler that is left by longjmp or an exception needs no DIVERSION_RESUME. */
void calls_divert(struct calls *calls, enum diversion why, const struct diverted *to, uint64_t now);
/* Images have moved, so what `locate` said before no longer holds. */
void calls_forget_places(struct calls *calls);

/* Threads. One that is new has no calls open. */

/* THREAD_FORK and THREAD_VFORK: a new thread starts inside the running one's calls. */
void calls_fork(struct calls *calls, unsigned thread, unsigned space);
void calls_name_thread(struct calls *calls, unsigned thread, uint32_t id, uint32_t process,
                       const char *name, uint64_t now);
void calls_switch(struct calls *calls, unsigned thread, unsigned space, unsigned processor,
                  uint64_t now);
/* The running thread, and so its space, lasts until the next switch. */
void calls_end_thread(struct calls *calls, unsigned thread);
void calls_end_space(struct calls *calls, unsigned space);

/* Time travel, where only the stacks are wanted. The bytes hold pointers to images. */

void calls_save_stack(const struct calls *calls, unsigned thread, struct buffer *out);
/* Leaves thread 0 running, with no calls open. */
void calls_forget_threads(struct calls *calls);
void calls_restore_stack(struct calls *calls, unsigned thread, unsigned space, struct reader *in);

/* Results. */

/* Whether the running thread's next instruction is in the focus. */
bool calls_are_in_focus(const struct calls *calls);
/* Adds to the tally all that it has not had yet: procedures, arcs, indirect edges, contexts, and
 * what each thread and processor did up to `now`. The stacks stay. */
void calls_bank(struct calls *calls, uint64_t now);

/* A call that has not returned, or a handler that has not ended. Tail calls add none. */
struct frame {
    guest_addr call, return_address, sp;
    /* Then `call` and `return_address` are both the interrupted instruction, and `sp` is what the
     * handler started with. */
    bool is_handler;
    guest_addr target; /* where it began */
    bool is_exception; /* it is a handler on a board, and no signal's */
};

/* On a board, the id of the task that runs; otherwise 0. */
uint32_t calls_task(const struct calls *calls);

/* Of the running thread. Frame 0 is the latest. */
size_t calls_depth(const struct calls *calls);
struct frame calls_frame(const struct calls *calls, size_t index);
/* Of any thread. One that has ended has none, once it no longer runs. */
size_t calls_depth_of(const struct calls *calls, unsigned thread);
struct frame calls_frame_of(const struct calls *calls, unsigned thread, size_t index);
