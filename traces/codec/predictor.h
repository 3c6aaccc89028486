/* The model that the encoder and the decoder both keep of a record log, so that only its mistakes
 * are written down.
 *
 * Each tag and each jump target is a node. Two choices are made at a node: which node comes next,
 * and for a register, by which rule its value follows from earlier ones. Both are predicted from
 * the path that led there if a table knows it, and else from the node alone. Most choices always go
 * one way, and those skip the table. All of this is part of the file format: see PREDICTOR_VERSION.
 */
#pragma once

#include "sim/base/map.h"
#include "traces/format.h"

enum {
    NODE_BITS = 18,
    NODE_LIMIT = 1 << NODE_BITS,
    PATH_SHIFT = 6, /* so a path is the last 11 steps */
    PATH_TABLE_BITS = 13,
    MEMO_BITS = 15,
    CALL_STACK_SIZE = 1024, /* it wraps around */
    RECENT_RULES = 2,
    RECENT_SUCCESSORS = 127,

    /* An entry of a table is an outcome, a check on the path, and a count of recent hits. */
    HITS_BITS = 5,
    HITS_MAX = (1 << HITS_BITS) - 1,
    CHECK_BITS = 9,
    CHECK_MASK = ((1 << CHECK_BITS) - 1) << HITS_BITS,
    OUTCOME_SHIFT = HITS_BITS + CHECK_BITS,
    CONFIDENCES = HITS_BITS + 1,
    STEADY = 2 * CONFIDENCES, /* the stream of runs for steady choices */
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
    /* Hits between misses, for each kind of choice, table and confidence. */
    STREAM_NEXT_RUNS,
    STREAM_RULE_RUNS = STREAM_NEXT_RUNS + STEADY + 1,
    STREAM_RETURN_RUNS = STREAM_RULE_RUNS + STEADY + 1,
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
    CANDIDATES = 1 + RECENT_RULES + MEMO_KINDS,
    HOW_PARTNER = HOW_CANDIDATE + CANDIDATES, /* the value of a node that is named */
    HOW_DIFFERENCE, /* plus the digits of a base's index, the zero bits left out, and bytes - 1 */
    DIFFERENCE_BASES = 4,
    ALIGNMENTS = 4,
    DIFFERENCE_SIZES = 8,
    HOW_LIMIT = HOW_DIFFERENCE + DIFFERENCE_BASES * ALIGNMENTS * DIFFERENCE_SIZES,
};

struct choice {
    uint64_t entry; /* for when the table does not know the path */
    uint32_t salt;
    bool varies; /* it has gone more than one way */
};

struct node {
    /* All that a steady record needs. Each pointer is NULL unless its choice is steady. */
    uint64_t symbol; /* the tag or the target */
    uint64_t value;
    struct node *steady_next;
    const uint64_t *steady_base;
    int64_t steady_difference;

    struct choice next, rule;
    uint32_t number;
    uint32_t returns_to; /* for a call: the target of its last return */

    /* What only a miss looks at. */
    uint64_t rules[RECENT_RULES]; /* the latest to be missed first */
    ARRAY(uint32_t) successors;   /* the same */
    uint32_t partner;
};

/* The coders keep this in host registers. */
struct position {
    struct node *node;
    uint64_t path;
};

struct predictor {
    uint64_t value_mask;
    struct position position; /* between calls of a coder */
    uint32_t node_count;
    struct map numbers; /* by symbol, and whether that is a target */
    uint64_t last_new_symbol[2];
    unsigned call_depth;
    uint32_t calls[CALL_STACK_SIZE];
    uint64_t table[1 << PATH_TABLE_BITS];
    uint32_t memos[1 << MEMO_BITS]; /* low halves of values */
    struct node nodes[NODE_LIMIT];  /* no outcome names one from `node_count` on */
};

struct prediction {
    uint64_t *entry;
    uint64_t outcome;
    unsigned stream; /* of runs, counting from the first for this kind of choice */
};

struct predictor *predictor_create(unsigned value_words);
void predictor_destroy(struct predictor *predictor);
/* Forgets everything. Before a record, this is due if the predictor is full. */
void predictor_reset(struct predictor *predictor);

/* Makes the node if it is new. */
struct node *predictor_node(struct predictor *predictor, uint64_t symbol, bool is_target);

/* Learns from a miss. */
void predictor_correct_next(struct predictor *predictor, struct position at, uint64_t *entry,
                            const struct node *next);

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
    const uint64_t rules[CANDIDATES] = {rule_of(node->number, 0), node->rules[0], node->rules[1],
                                        rule_of(BASE_AFTER_OWN, 0),
                                        rule_of(BASE_AFTER_PREVIOUS, 0)};
    return rules[index];
}

/* If none does: one of the bases that it may be spelled from. */
static inline uint32_t predictor_base(const struct node *node, unsigned index)
{
    const uint32_t bases[DIFFERENCE_BASES] = {node->number, BASE_PREVIOUS, BASE_SURPRISE,
                                              MAX(node->partner, BASE_ZERO)};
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

static inline uint64_t *path_entry(struct predictor *predictor, uint64_t path,
                                   const struct choice *choice, uint64_t *check)
{
    uint64_t hash = mix(path + choice->salt);
    *check = (hash >> 32 & CHECK_MASK) | 1 << HITS_BITS; /* so an empty entry matches no path */
    return &predictor->table[hash >> (64 - PATH_TABLE_BITS)];
}

/* For conditions that the host cannot guess, as compilers make a branch of `?:`. */
static inline uint64_t pick(bool condition, uint64_t if_so, uint64_t if_not)
{
    return if_not ^ ((if_so ^ if_not) & -(uint64_t)condition);
}

/* The logarithm of an entry's recent hits. */
static inline unsigned confidence_of(uint64_t entry)
{
    return 31 - (unsigned)__builtin_clz((unsigned)(entry & HITS_MAX) + 1);
}

static inline struct prediction predict(struct predictor *predictor, uint64_t path,
                                        struct choice *choice)
{
    uint64_t check;
    uint64_t *entry = path_entry(predictor, path, choice, &check);
    if (choice->varies && (*entry & CHECK_MASK) == check)
        return (struct prediction){entry, *entry >> OUTCOME_SHIFT,
                                   CONFIDENCES + confidence_of(*entry)};
    entry = &choice->entry;
    return (struct prediction){entry, *entry >> OUTCOME_SHIFT, confidence_of(*entry)};
}

/* Returns whether the choice has become steady. */
static inline bool confirm(const struct choice *choice, struct prediction prediction)
{
    *prediction.entry += (*prediction.entry & HITS_MAX) != HITS_MAX;
    return !choice->varies && (choice->entry & HITS_MAX) == HITS_MAX;
}

static inline void predictor_confirm_next(struct node *node, struct prediction prediction,
                                          struct node *next)
{
    if (confirm(&node->next, prediction))
        node->steady_next = next;
}

static inline void predictor_confirm_rule(struct predictor *predictor, struct node *node,
                                          struct prediction prediction)
{
    if (confirm(&node->rule, prediction) &&
        prediction.outcome % NODE_LIMIT - BASE_AFTER_OWN >= MEMO_KINDS) {
        node->steady_base = &node_of(predictor, prediction.outcome)->value;
        node->steady_difference = (int32_t)(prediction.outcome >> NODE_BITS);
    }
}

/* An entry that was right lately survives one miss. The path may tell the outcomes apart. */
static inline void correct(struct predictor *predictor, uint64_t path, struct choice *choice,
                           uint64_t *entry, uint64_t outcome)
{
    uint64_t old = *entry, hits = old & HITS_MAX, check;
    uint64_t *for_path = path_entry(predictor, path, choice, &check);
    choice->varies = old >> OUTCOME_SHIFT;
    if (choice->varies)
        *for_path = outcome << OUTCOME_SHIFT | check;
    *entry = pick(hits, old - hits + hits / 4, outcome << OUTCOME_SHIFT | (old & CHECK_MASK));
}

static inline uint32_t *predictor_memo(struct predictor *predictor, const struct node *node,
                                       uint32_t base)
{
    uint64_t context = (base == BASE_AFTER_OWN ? node : &predictor->nodes[BASE_PREVIOUS])->value;
    uint64_t hash = mix(context + ((uint64_t)(node->rule.salt + base) << 32));
    return &predictor->memos[hash >> (64 - MEMO_BITS)];
}

/* Gives the two bases that are memos their values for this node. */
static inline void predictor_recall(struct predictor *predictor, const struct node *node)
{
    for (uint32_t base = BASE_AFTER_OWN; base < FIRST_NODE; base++)
        predictor->nodes[base].value =
            node->value >> 32 << 32 | *predictor_memo(predictor, node, base);
}

/* The rule's memo, if it has one, must have been recalled. */
static inline uint64_t predictor_apply(struct predictor *predictor, uint64_t rule)
{
    return (node_of(predictor, rule)->value + (uint64_t)(int32_t)(rule >> NODE_BITS)) &
           predictor->value_mask;
}

static inline uint64_t predictor_follow(struct predictor *predictor, const struct node *node,
                                        uint64_t rule)
{
    if (rule % NODE_LIMIT - BASE_AFTER_OWN < MEMO_KINDS)
        predictor_recall(predictor, node);
    return predictor_apply(predictor, rule);
}

static inline uint64_t predictor_steady_value(const struct node *node, unsigned value_words)
{
    uint64_t value = *node->steady_base + (uint64_t)node->steady_difference;
    return value_words == 1 ? (uint32_t)value : value;
}

/* Learns from a miss of `entry`. */
static inline void predictor_correct_rule(struct predictor *predictor, struct position at,
                                          uint64_t *entry, uint64_t rule, uint64_t value)
{
    struct node *node = at.node;
    uint32_t base = rule % NODE_LIMIT;
    node->partner =
        (uint32_t)pick((base >= FIRST_NODE) & (base != node->number), base, node->partner);
    node->rules[1] = pick(rule == node->rules[0], node->rules[1], node->rules[0]);
    node->rules[0] = rule;
    for (uint32_t memo = BASE_AFTER_OWN; memo < FIRST_NODE; memo++)
        *predictor_memo(predictor, node, memo) = (uint32_t)value;
    correct(predictor, at.path, &node->rule, entry, rule);
}

static inline void predictor_take_value(struct predictor *predictor, struct node *node,
                                        uint64_t value)
{
    node->value = predictor->nodes[BASE_PREVIOUS].value = value;
}

/* A step that has only ever gone one way says nothing, and stays out of the paths. */
static inline struct position predictor_move(struct position at, struct node *next)
{
    return (struct position){next, at.node->next.varies ? at.path << PATH_SHIFT ^ next->next.salt
                                                        : at.path};
}

static inline void predictor_push_call(struct predictor *predictor, const struct node *call)
{
    predictor->calls[predictor->call_depth++ % CALL_STACK_SIZE] = call->number;
}

static inline struct node *predictor_pop_call(struct predictor *predictor)
{
    return &predictor->nodes[predictor->calls[--predictor->call_depth % CALL_STACK_SIZE]];
}
