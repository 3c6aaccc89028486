/* The part of a profile that says how data flowed; docs/flow.md says what the numbers mean. Every
 * row is of one thread on one processor, and dataflow_create_sum adds those up. */
#pragma once

#include "profiler/profile.h"

enum { FLOW_LINE_BYTES = 64, FLOW_MOST_VALUES = 8, FLOW_PLACE_TEXT = 16, FLOW_ANY_CPU = 255 };

/* Files hold the numbers of these enums. */
enum party_kind { PARTY_INITIAL, PARTY_KERNEL, PARTY_CODE, PARTY_KINDS };
enum datum_kind { DATUM_GLOBAL, DATUM_HEAP, DATUM_STACK, DATUM_KINDS };
enum passed_kind {
    PASSED_SMALL,   /* an integer of at most 16 bits, and a sign */
    PASSED_INTEGER, /* any other that points nowhere */
    PASSED_FLOAT,
    PASSED_GLOBAL, /* pointers, in the order of enum datum_kind */
    PASSED_HEAP,
    PASSED_STACK,
    PASSED_KINDS
};

/* Something that has a name of its own here, as the rest of the profile may lack it. */
struct flow_name {
    unsigned kind;
    char *name;  /* such as "(kernel)" or "(heap)" for what has no symbol */
    char *image; /* the last part of its path, or "" */
    guest_addr address;
    uint64_t size;
    /* For PARTY_CODE. NULL if it ran only outside the profile's focus. */
    const struct profile_procedure *procedure;
};

typedef ARRAY(struct flow_name) flow_names;

/* Where something ran. The processor may be one that the profile's `cpus` lack. */
struct flow_seat {
    unsigned cpu;                        /* FLOW_ANY_CPU in a sum, and for initial data */
    const struct profile_thread *thread; /* NULL for those too, and for one outside the focus */
};

/* Bytes that `to` loaded and `from` had last stored. */
struct flow_transfer {
    const struct flow_name *from, *to; /* parties */
    struct flow_seat writer, reader;
    uint64_t bytes;
};

/* How often a function loaded from and stored to a global. */
struct flow_use {
    const struct flow_name *global, *party;
    struct flow_seat seat;
    uint64_t reads, writes;
};

struct flow_value {
    uint64_t value; /* for PASSED_FLOAT, the bits of a double */
    uint64_t count; /* at least so many times */
};

/* One argument or the result of the calls along one edge. */
struct flow_passed {
    const struct flow_name *caller, *callee;
    bool is_result;
    unsigned order;              /* among the edge's arguments */
    char place[FLOW_PLACE_TEXT]; /* a register's name, or "16(sp)" */
    struct flow_seat seat;
    uint64_t kinds[PASSED_KINDS]; /* how often each was passed; only floats, or none */
    unsigned value_count;
    struct flow_value values[FLOW_MOST_VALUES]; /* the most frequent first */
};

/* Bytes of a datum that one processor loaded and another had last stored. */
struct flow_move {
    const struct flow_name *datum;
    unsigned from_cpu, to_cpu;
    uint64_t bytes;
};

/* What one function on one processor did with one datum in a line. */
struct flow_sharer {
    const struct flow_name *datum, *party;
    unsigned cpu;
    uint64_t loaded, stored; /* bit N is byte N of the line */
    uint64_t accesses;
};

/* A cache line that processors took from each other. */
struct flow_line {
    guest_addr address;                /* in the run */
    const struct flow_name *datum;     /* the first that was used in it ... */
    int64_t offset;                    /* ... and the line's start, less that of a global */
    uint64_t moves, false_moves;       /* the false ones brought nothing new that was used */
    ARRAY(struct flow_sharer) sharers; /* by processor, datum and party */
};

/* Each array is in the order of its rows' leading fields. */
struct dataflow {
    flow_names parties; /* `kind` is an enum party_kind */
    flow_names data;    /* `kind` is an enum datum_kind */
    ARRAY(struct flow_transfer) transfers;
    ARRAY(struct flow_use) uses;
    ARRAY(struct flow_passed) passed;
    ARRAY(struct flow_move) moves;
    ARRAY(struct flow_line) lines;
};

/* What a sum keeps apart. */
enum flow_detail { FLOW_IN_ALL = 0, FLOW_BY_CPU = 1 << 0, FLOW_BY_THREAD = 1 << 1 };

/* Has only `transfers`, `uses` and `passed`, which point to the names of `flow`. */
struct dataflow *dataflow_create_sum(const struct dataflow *flow, enum flow_detail detail);
void dataflow_destroy(struct dataflow *flow); /* takes NULL */

uint64_t flow_passed_total(const struct flow_passed *passed);
/* The most frequent. */
enum passed_kind flow_passed_kind(const struct flow_passed *passed);
/* "small integer", "heap pointer" and so on. */
const char *flow_kind_name(enum passed_kind kind);

enum { FLOW_VALUE_TEXT = 32 };
/* As a person would write it: "-1", "2.5" or "0x4100a0". */
void flow_spell_value(const struct flow_passed *passed, uint64_t value, char text[FLOW_VALUE_TEXT]);

static inline bool flow_is_small(uint64_t value)
{
    return value + UINT16_MAX <= 2 * (uint64_t)UINT16_MAX;
}

static inline bool flow_line_is_falsely_shared(const struct flow_line *line)
{
    return line->false_moves > 1 && line->false_moves > line->moves / 2;
}
