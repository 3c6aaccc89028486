/* The model that the encoder and the decoder both keep of a record log, so that only its mistakes
 * are written down.
 *
 * Each tag and each jump target is a node. Two choices are made at a node: which node comes next,
 * and for a register, by which rule its value follows from earlier ones. Both are predicted from
 * the path that led there, by tables for several lengths of path, of which the longest that knows
 * the path wins (Seznec and Michaud, "A case for (partially) tagged geometric history length branch
 * prediction", 2006). All of this is part of the file format: see PREDICTOR_VERSION. */
#pragma once

#include "sim/base/map.h"
#include "traces/format.h"

enum {
    NODE_BITS = 18,
    NODE_LIMIT = 1 << NODE_BITS,
    PATH_LEVELS = 2,
    PATH_TABLE_BITS = 13,
    MEMO_BITS = 16,
    CALL_STACK_SIZE = 1024, /* it wraps around */
    RECENT_RULES = 4,
    RECENT_SUCCESSORS = 127,

    /* An entry of a table is an outcome, a check on the path, and a count of recent hits. */
    HITS_BITS = 5,
    HITS_MAX = (1 << HITS_BITS) - 1,
    CHECK_BITS = 9,
    CHECK_MASK = ((1 << CHECK_BITS) - 1) << HITS_BITS,
    OUTCOME_SHIFT = HITS_BITS + CHECK_BITS,
    CONFIDENCES = HITS_BITS + 1,
    STEADY = CONFIDENCES - 1, /* the confidence of a choice that is_steady */
};

/* An outcome is a node's number, or a rule: the latest value of a node, plus a 32-bit difference.
 * The first numbers are no real nodes, and stand for other things that a value may follow from. */
enum base {
    BASE_NONE,
    BASE_ZERO,
    BASE_PREVIOUS,  /* the value before this one in the log */
    BASE_SURPRISE,  /* the latest value that had to be spelled out */
    BASE_AFTER_OWN, /* what this node had the last time that its own last value was the same, */
    BASE_AFTER_PREVIOUS, /* or the previous value in the log was */
    FIRST_NODE,
    MEMO_KINDS = FIRST_NODE - BASE_AFTER_OWN,
};

/* The bytes are sorted into streams of like statistics, each of which zstd compresses. */
enum stream {
    /* Hits between misses, for each kind of choice, level and confidence. */
    STREAM_NEXT_RUNS,
    STREAM_RULE_RUNS = STREAM_NEXT_RUNS + (PATH_LEVELS + 1) * CONFIDENCES,
    STREAM_RETURN_RUNS = STREAM_RULE_RUNS + (PATH_LEVELS + 1) * CONFIDENCES,
    RUN_STREAMS,
    STREAM_SUCCESSORS = RUN_STREAMS,
    STREAM_SYMBOLS,
    STREAM_PARTNERS,
    /* These are shared out by node. */
    LANES = 16,
    STREAM_HOW = STREAM_PARTNERS + 1,
    STREAM_DIFFERENCES = STREAM_HOW + LANES,
    STREAM_COUNT = STREAM_DIFFERENCES + LANES,
};

/* What a value that was not predicted is, as a byte of STREAM_HOW. */
enum how {
    HOW_CANDIDATE, /* plus the index of a candidate rule */
    CANDIDATES = RECENT_RULES + 2 + MEMO_KINDS,
    HOW_PARTNER = HOW_CANDIDATE + CANDIDATES, /* the value of a node that is named */
    HOW_DIFFERENCE, /* plus ALIGNMENTS times the index of a base, plus the zero bits left out */
    ALIGNMENTS = 4,
    DIFFERENCE_BASES = 4,
    HOW_LIMIT = HOW_DIFFERENCE + DIFFERENCE_BASES * ALIGNMENTS,
};

struct choice {
    uint64_t entry; /* for when no table knows the path; its check is not 0 if `levels` is not */
    uint32_t salt;
    uint32_t levels; /* how many of the tables have ever been needed */
};

/* What only a miss looks at. */
struct node_history {
    ARRAY(uint32_t) successors;   /* the latest to be missed first */
    uint64_t rules[RECENT_RULES]; /* the same */
    int32_t from_previous;        /* the difference from the value before, at the last miss */
    uint32_t partner;
};

struct node {
    uint64_t symbol; /* the tag or the target */
    uint64_t value;
    struct choice next, rule;
    uint32_t number;
    uint32_t returns_to; /* for a call: the target of its last return */
    struct node_history *history;
};

struct predictor {
    uint64_t value_mask;
    uint64_t paths[PATH_LEVELS];
    struct node *current;
    uint32_t node_count;
    struct map numbers; /* by symbol, and whether that is a target */
    uint64_t last_new_symbol[2];
    unsigned call_depth;
    uint32_t calls[CALL_STACK_SIZE];
    uint64_t tables[PATH_LEVELS][1 << PATH_TABLE_BITS];
    uint32_t memos[1 << MEMO_BITS]; /* low halves of values */
    struct node nodes[NODE_LIMIT];  /* pages that are not reached cost nothing */
};

struct prediction {
    uint64_t *entry;
    uint64_t outcome;
    unsigned level;  /* 0 for the choice's own entry */
    unsigned stream; /* of runs, counting from the first for this kind of choice */
};

struct predictor *predictor_create(unsigned value_words);
void predictor_destroy(struct predictor *predictor);
/* Forgets everything. Before a record, this is due if the predictor is full. */
void predictor_reset(struct predictor *predictor);

/* Makes the node if it is new. */
struct node *predictor_node(struct predictor *predictor, uint64_t symbol, bool is_target);

/* Learn from a miss. */
void predictor_correct_next(struct predictor *predictor, const struct prediction *prediction,
                            const struct node *next);
void predictor_correct_rule(struct predictor *predictor, struct node *node,
                            const struct prediction *prediction, uint64_t rule, uint64_t value,
                            bool spelled_out);

static inline struct node_history *predictor_history(struct node *node)
{
    if (!node->history)
        node->history = NEW(struct node_history);
    return node->history;
}

static inline bool predictor_is_full(const struct predictor *predictor)
{
    return predictor->node_count > NODE_LIMIT - 2; /* a record makes at most two nodes */
}

static inline uint64_t mix(uint64_t number)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    return number * golden;
}

static inline uint64_t rule_of(uint32_t base, uint64_t difference)
{
    return (uint64_t)(uint32_t)difference << NODE_BITS | base;
}

/* After a miss: one of the rules that may give the value. */
static inline uint64_t predictor_candidate(const struct node *node, unsigned index)
{
    if (index == 0)
        return rule_of(node->number, 0);
    if (index <= RECENT_RULES)
        return node->history->rules[index - 1];
    if (index == RECENT_RULES + 1)
        return rule_of(BASE_PREVIOUS, (uint64_t)node->history->from_previous);
    return rule_of(BASE_AFTER_OWN + index - (CANDIDATES - MEMO_KINDS), 0);
}

/* If none does: one of the bases that it may be spelled from. */
static inline uint32_t predictor_base(const struct node *node, unsigned index)
{
    const uint32_t bases[DIFFERENCE_BASES] = {node->number, BASE_PREVIOUS, BASE_SURPRISE,
                                              MAX(node->history->partner, BASE_ZERO)};
    return bases[index];
}

/* The node that an outcome names. */
static inline struct node *node_of(struct predictor *predictor, uint64_t outcome)
{
    return &predictor->nodes[outcome % NODE_LIMIT];
}

static inline unsigned node_lane(const struct node *node)
{
    return node->number % LANES;
}

static inline uint64_t *path_entry(struct predictor *predictor, const struct choice *choice,
                                   unsigned level, uint64_t *check)
{
    uint64_t hash = mix(predictor->paths[level - 1] + choice->salt);
    *check = (hash >> 32 & CHECK_MASK) | 1 << HITS_BITS; /* so an empty entry matches no path */
    return &predictor->tables[level - 1][hash >> (64 - PATH_TABLE_BITS)];
}

/* The logarithm of an entry's recent hits. */
static inline unsigned confidence_of(uint64_t entry)
{
    return 31 - (unsigned)__builtin_clz((unsigned)(entry & HITS_MAX) + 1);
}

/* Most choices have always gone one way. For them there is nothing to look up or to learn, so both
 * coders take a short cut past predict(). */
static inline bool is_steady(const struct choice *choice)
{
    return (choice->entry & (CHECK_MASK | HITS_MAX)) == HITS_MAX;
}

static inline struct prediction predict(struct predictor *predictor, struct choice *choice)
{
    uint64_t *entry = &choice->entry;
    unsigned level = choice->levels;
    for (; level; level--) {
        uint64_t check;
        uint64_t *candidate = path_entry(predictor, choice, level, &check);
        if ((*candidate & CHECK_MASK) == check) {
            entry = candidate;
            break;
        }
    }
    return (struct prediction){entry, *entry >> OUTCOME_SHIFT, level,
                               level * CONFIDENCES + confidence_of(*entry)};
}

static inline void predictor_confirm(const struct prediction *prediction)
{
    *prediction->entry += (*prediction->entry & HITS_MAX) != HITS_MAX;
}

static inline uint32_t *predictor_memo(struct predictor *predictor, const struct node *node,
                                       uint32_t base)
{
    uint64_t context = (base == BASE_AFTER_OWN ? node : &predictor->nodes[BASE_PREVIOUS])->value;
    uint64_t hash = mix(context + ((uint64_t)(node->rule.salt + base) << 32));
    return &predictor->memos[hash >> (64 - MEMO_BITS)];
}

static inline uint64_t predictor_apply(struct predictor *predictor, const struct node *node,
                                       uint64_t rule)
{
    uint32_t base = rule & (NODE_LIMIT - 1);
    if (base - BASE_AFTER_OWN < MEMO_KINDS)
        return node->value >> 32 << 32 | *predictor_memo(predictor, node, base);
    return (predictor->nodes[base].value + (uint64_t)(int32_t)(rule >> NODE_BITS)) &
           predictor->value_mask;
}

static inline void predictor_take_value(struct predictor *predictor, struct node *node,
                                        uint64_t value)
{
    node->value = predictor->nodes[BASE_PREVIOUS].value = value;
}

/* A step that has only ever gone one way says nothing, and stays out of the paths. */
static inline void predictor_move(struct predictor *predictor, struct node *next)
{
    static const uint8_t shifts[PATH_LEVELS] = {16, 4};
    if (predictor->current->next.levels)
        for (unsigned i = 0; i < PATH_LEVELS; i++)
            predictor->paths[i] = predictor->paths[i] << shifts[i] ^ next->next.salt;
    predictor->current = next;
}

static inline void predictor_push_call(struct predictor *predictor, const struct node *call)
{
    predictor->calls[predictor->call_depth++ % CALL_STACK_SIZE] = call->number;
}

static inline struct node *predictor_pop_call(struct predictor *predictor)
{
    return &predictor->nodes[predictor->calls[--predictor->call_depth % CALL_STACK_SIZE]];
}
