/* A profile: the exact counts of one run, with all the names, code and line numbers that are needed
 * to present them. It does not change once made, and every array has a fixed order, so equal runs
 * give equal files. docs/profile-format.md gives the bytes. */
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/map.h"
#include "sim/container.h"
#include "sim/events.h"
#include "sim/image.h"

/* A part of one of the profile's arrays. ARRAY_EACH works on it. */
#define SLICE(type)        \
    struct {               \
        const type *items; \
        size_t count;      \
    }

/* A name for code, whether or not that ran. A procedure may have several. */
struct profile_symbol {
    char *name;
    guest_addr address;
};

struct profile_image {
    char *path;
    const char *name; /* the path's last part */
    const struct isa *isa;
    ARRAY(struct profile_symbol) symbols; /* by address */
    uint64_t self;                        /* instructions completed in it */
    SLICE(struct profile_procedure) procedures;
    SLICE(struct profile_transfer) transfers; /* those from it */
};

struct profile_procedure {
    char *name;
    const struct profile_image *image;
    guest_addr start, end;
    uint64_t calls, self, inclusive;
    SLICE(struct profile_insn) insns;
};

/* Code that was rewritten has one of these for each word that ran at the address. */
struct profile_insn {
    const struct profile_procedure *procedure;
    guest_addr address;
    uint64_t count;   /* 0 for one that never ran, in a procedure that did */
    const char *file; /* one of the profile's `files`, or NULL */
    unsigned line;
    uint32_t word;
    uint64_t exceptions, tlb_misses; /* on a board: it raised them, or was next when they came */
};

struct profile_place {
    const struct profile_image *image;
    guest_addr address;
};

/* One outcome of the transfer instruction at `from`. One that is not taken leads past the slot. */
struct profile_transfer {
    struct profile_place from, to;
    bool taken;
    uint64_t count;
};

struct profile_arc {
    const struct profile_procedure *caller, *callee;
    uint64_t calls, inclusive;
};

/* A node of the calling-context tree: a procedure, as reached by one chain of calls. Recursion is
 * folded as profiler/contexts.h says, so a procedure may occur more than once in a chain. */
struct profile_context {
    const struct profile_context *parent; /* NULL for a root */
    const struct profile_procedure *procedure;
    uint64_t calls, self;
    uint64_t elided;    /* in contexts below it that were too small to keep */
    uint64_t inclusive; /* `self`, `elided` and its children's `inclusive` */
    size_t descendants; /* which follow it at once */
};

/* What one procedure cost in one thread, process or processor. Each list of these is by procedure.
 * A processor's have only `self`. */
struct profile_cost {
    const struct profile_procedure *procedure;
    uint64_t calls, self, inclusive;
};
typedef ARRAY(struct profile_cost) profile_costs;

struct profile_process {
    uint32_t id;      /* as the guest knows it */
    unsigned run;     /* which of several merged runs it was in */
    const char *name; /* that of its last thread */
    uint64_t instructions;
    profile_costs costs; /* the sum of its threads' */
};

/* `execve` ends a thread and starts another with the same id. */
struct profile_thread {
    const struct profile_process *process;
    unsigned run, number; /* the number is the machine's */
    uint32_t id, process_id;
    char *name;          /* of its program */
    uint64_t start, end; /* on the timeline: before its first instruction and after its last */
    uint64_t instructions;
    uint64_t in_mode[RUN_MODES]; /* on a board */
    profile_costs costs;         /* of very many threads, the smallest have none */
};

/* What a processor did during one interval of the timeline. */
struct profile_slot {
    uint64_t instructions;
    /* Those of the first of them, or NULL if there are none. */
    const struct profile_thread *thread;
    const struct profile_procedure *procedure;
};

struct profile_cpu {
    uint64_t instructions;
    profile_costs costs;
    ARRAY(struct profile_slot) timeline; /* as long as every other processor's */
};

struct profile_miss {
    const struct profile_insn *insn; /* that was fetched, referred to data, or branched */
    uint64_t count;
};

/* A cache, TLB or branch predictor that `qsim cache` modelled; see misses.h. */
struct profile_cache {
    char *name;  /* "l1d", or "l1d.2" among several */
    char *shape; /* "32K:8:64:lru" */
    uint64_t accesses, misses;
    ARRAY(struct profile_miss) by_insn; /* in the order of the profile's `insns` */
};

/* Something that was chosen for the run, and that may change its counts. */
struct profile_setting {
    char *name, *value;
};

/* What a program that profiled itself could not measure. Those fields are 0, and a report says so
 * instead of showing them. The values are stored in files. */
enum profile_lack {
    LACKS_INCLUSIVE = 1 << 0,    /* every `inclusive`, and the contexts and threads */
    LACKS_INSTRUCTIONS = 1 << 1, /* `insns`, every `self`, and the events but for calls */
    LACKS_LIBRARIES = 1 << 2,    /* anything outside the main executable */
    LACKS_TARGETS = 1 << 3, /* the transfers of returns, and of indirect jumps but tail calls */
    LACKS_DETAIL = 1 << 4, /* all but procedures, threads and the instruction count; never stored */
};

struct profile {
    char *command;
    struct events events;
    ARRAY(struct profile_image) images;         /* by path */
    ARRAY(char *) files;                        /* source files */
    ARRAY(struct profile_procedure) procedures; /* by image and start */
    ARRAY(struct profile_insn) insns;           /* by procedure, address and word */
    ARRAY(struct profile_transfer) transfers;   /* by `from`, `taken` and `to` */
    ARRAY(struct profile_arc) arcs;             /* by caller and callee */

    /* The optional parts; see profile/parts.h. Each is empty in a profile that lacks it. */
    ARRAY(struct profile_setting) settings;  /* by name */
    ARRAY(struct profile_context) contexts;  /* in preorder, with siblings by procedure */
    ARRAY(struct profile_process) processes; /* by run, and then as their threads come */
    ARRAY(struct profile_thread) threads;    /* by run and number; those that ran */
    ARRAY(struct profile_cpu) cpus;          /* by number, up to the last that ran */
    /* Slot i of a timeline starts at event `timeline_start` + i * `timeline_step`. Merged runs
     * have no timeline. */
    uint64_t timeline_start, timeline_step;
    profile_costs modes[RUN_MODES]; /* on a board; only `self` */
    ARRAY(struct profile_cache) caches;
    /* See profiler/values/values.h. One execution in `value_period` was seen, or none if that is 0;
     * of merged runs, it is the longest. */
    ARRAY(struct profile_values) values; /* by instruction */
    uint64_t value_period;
    struct dataflow *flow; /* NULL without --flow; see profiler/flow/flow.h */

    unsigned lacks; /* enum profile_lack */

    struct map origins; /* if made from a tally: from each `struct image` to the profile's */
};

/* Reads a container of the kind CONTAINER_PROFILE. profiler/tally.h has the other way to make one.
 */
struct profile *profile_create_from_container(const struct container *container,
                                              struct error *error);
void profile_destroy(struct profile *profile);
bool profile_write(const struct profile *profile, const char *path, struct error *error);

/* The sum of one or more profiles, which it needs no longer. Images are one if they have the same
 * path and nothing shows that their contents differ. */
struct profile *profile_create_merged(struct profile *const *sources, size_t count);

struct profile_lack_row {
    enum profile_lack lack;
    const char *key, *words; /* for scripts, and for people */
};
const struct profile_lack_row *profile_lack_rows(size_t *count);
/* Whether its `self` was measured. Its `inclusive` never is without that. */
bool profile_knows_self(const struct profile *profile, const struct profile_procedure *procedure);
/* As event_kinds_of. */
enum event_kind profile_event_kinds(const struct profile *profile);
bool profile_knows_event(const struct profile *profile, enum event_kind kind);
/* Words that follow "This profile lacks ", or NULL if it lacks nothing. The caller frees them. */
char *profile_describe_lacks(const struct profile *profile);

/* Replaces any earlier value. */
void profile_set(struct profile *profile, const char *name, const char *value);
/* A trace keeps its run's settings as the bytes of a profile's chunk. False if those are malformed.
 */
enum { CHUNK_SETTINGS = CHUNK_TYPE('P', 'S', 'E', 'T') };
void profile_encode_setting(struct buffer *settings, const char *name, const char *value);
bool profile_add_settings(struct profile *profile, const struct buffer *settings);
/* NULL if the profile does not say. */
const char *profile_setting(const struct profile *profile, const char *name);

/* For weighting a later run's edges. Images are matched by name, and what is unknown counts 0. */
uint64_t profile_insn_count(const struct profile *profile, struct place at);
uint64_t profile_edge_count(const struct profile *profile, struct place branch, bool taken);

/* The last step in making a profile: works out every `self` and every slice. */
void profile_complete(struct profile *profile);
/* For a profile of part of a run: works out `events` from the counts, as the cycles always are. */
void profile_derive_events(struct profile *profile, uint64_t failed_stores);
/* The orders of a profile's arrays, for qsort and for checking. */
int profile_compare_places(struct profile_place a, struct profile_place b);
int profile_compare_procedures(const void *left, const void *right);
int profile_compare_transfers(const void *left, const void *right);
int profile_compare_arcs(const void *left, const void *right);

/* NULL if the profile has none there. */
const struct profile_procedure *profile_procedure_at(struct profile_place place);
/* The same for one word at the place. */
const struct profile_insn *profile_insn_at(struct profile_place place, uint32_t word);
/* What a place of the run is in the profile that was made from its tally. The image is NULL if the
 * profile has nothing of it. */
struct profile_place profile_place_from_run(const struct profile *profile, struct place place);
const struct profile_procedure *profile_procedure_from_run(const struct profile *profile,
                                                           const struct procedure *procedure);
/* NULL if there is none. */
const struct profile_arc *profile_arc(const struct profile *profile,
                                      const struct profile_procedure *caller,
                                      const struct profile_procedure *callee);
/* What an instruction counted, and a procedure's own. A store-conditional that failed is a store
 * here, as only the run's total knows of those. */
struct events profile_insn_events(const struct profile_insn *insn);
struct events profile_procedure_events(const struct profile_procedure *procedure);
/* The outcomes of the instruction at `from`. */
const struct profile_transfer *profile_transfers_from(struct profile_place from, size_t *count);
/* The sum of the counts of `*insn` and the other words at its address. Moves `*insn` past them. */
uint64_t profile_sum_versions(const struct profile_insn **insn);
struct insn profile_decode(const struct profile_insn *insn);

static inline struct profile_place profile_place_of(const struct profile_insn *insn)
{
    return (struct profile_place){insn->procedure->image, insn->address};
}
