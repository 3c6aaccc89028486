/* What the counters of a rewritten program mean. The program carries its plan, so its counts open
 * however the rules for making plans change. docs/rewrite-format.md gives the bytes of both. */
#pragma once

#include "sim/graph.h"

#define COUNTS_MAGIC "\x89QCNT\r\n\x1a"
#define COUNTS_SUFFIX ".counts"

enum { PT_PLAN = 0x6f717369, PLAN_VERSION = 1 }; /* the type of the ELF segment that holds it */

enum mechanism { MECHANISM_QUICK, MECHANISM_SLOW, MECHANISM_CALLS, MECHANISMS };

/* What is known of the targets of a block's indirect transfer. */
enum aim {
    AIM_UNKNOWN,
    AIM_ADDRESS, /* always that of `number` */
    AIM_IMPORT,  /* always the import of that `number` */
    AIM_SITE,    /* each is counted, under that `number` */
    AIMS
};

/* A block's counters, by number, or 0 where there is none. */
enum probe { PROBE_FIRST_EDGE, PROBE_SECOND_EDGE, PROBE_BLOCK, PROBE_ARRIVAL, PROBES };

struct probes {
    uint32_t counters[PROBES];
    enum aim aim;
    uint64_t number;
};

/* How far the original has come when a signal interrupts the new code. */
struct progress {
    uint32_t block;  /* 1 + its index, or 0 between blocks */
    uint8_t index;   /* so many of its instructions have completed */
    uint8_t counted; /* by `enum probe` as a bit, those that have counted this run of it */
};

/* Holds from its address up to the next mark's. */
struct mark {
    guest_addr address;
    struct progress progress;
};

struct plan {
    struct image *image; /* of the original */
    guest_addr bias, entry;
    enum mechanism mechanism;
    uint32_t counter_count, site_count, slot_count;
    ARRAY(char *) imports;
    struct region all;     /* every block, by address */
    struct probes *probes; /* by block */
    ARRAY(struct mark) marks;
};

/* Each process adds one record to the counts file: a header, the counters, for each site a small
 * cache of its targets, and a hash table for the targets that find no room there. */
enum {
    RECORD_UNIT = 1 << 16, /* the largest page */
    RECORD_HEADER_BYTES = 4096,
    COUNTER_BYTES = 8,
    COUNTER_LOST = 0, /* counts what found no room in the table */

    WAY_BYTES = 16, /* a target, and at the middle its count */
    SITE_BYTES = 8 * WAY_BYTES,

    SLOT_WORDS = 4, /* a site, a target, and at the middle their count */
    /* The targets of these sites are the addresses at which signals came, and were over. */
    SITE_INTERRUPTED = 1,
    SITE_RESUMED,
    SITE_FIRST,
    ADDRESS_UNKNOWN = 1, /* for those two: a thread may have been stopped anywhere */
};

/* The header's fields, which are little-endian. */
enum { HEADER_VERSION = 8, HEADER_PLAN = 12, HEADER_SIZE = 16, HEADER_PATH = 24 };

/* Offsets in a record. */
struct record_layout {
    uint64_t counters, sites, slots, size;
};

struct record_layout plan_layout(const struct plan *plan);

void plan_encode(const struct plan *plan, struct buffer *out);
/* NULL if the bytes are malformed. */
struct plan *plan_create_from_bytes(struct reader *in);
void plan_destroy(struct plan *plan);
/* For a plan that was filled in by hand, and owns neither its image nor its blocks. */
void plan_clear(struct plan *plan);
