/* How the predictor learns from its misses. */
#include "traces/codec/predictor.h"

#include <string.h>

struct predictor *predictor_create(unsigned value_words)
{
    struct predictor *predictor = NEW(struct predictor);
    predictor->value_mask = value_words == 1 ? UINT32_MAX : UINT64_MAX;
    predictor->node_count = FIRST_NODE;
    predictor->current = &predictor->nodes[BASE_NONE];
    return predictor;
}

void predictor_reset(struct predictor *predictor)
{
    struct node *nodes = predictor->nodes;
    for (uint32_t i = 0; i < predictor->node_count; i++) {
        if (nodes[i].history)
            ARRAY_CLEAR(nodes[i].history->successors);
        free(nodes[i].history);
        nodes[i] = (struct node){0};
    }
    map_clear(&predictor->numbers);
    uint64_t value_mask = predictor->value_mask;
    memset(predictor, 0, offsetof(struct predictor, nodes));
    predictor->value_mask = value_mask;
    predictor->node_count = FIRST_NODE;
    predictor->current = &nodes[BASE_NONE];
}

void predictor_destroy(struct predictor *predictor)
{
    predictor_reset(predictor);
    free(predictor);
}

struct node *predictor_node(struct predictor *predictor, uint64_t symbol, bool is_target)
{
    uint32_t number = (uint32_t)map_get_number(&predictor->numbers, symbol, is_target);
    if (!number) {
        number = predictor->node_count++;
        map_put_number(&predictor->numbers, symbol, is_target, number);
        uint64_t salt = mix(mix(number) >> 16);
        predictor->nodes[number] = (struct node){.symbol = symbol,
                                                 .number = number,
                                                 .next.salt = (uint32_t)(salt >> 32),
                                                 .rule.salt = (uint32_t)(salt >> 16)};
    }
    return &predictor->nodes[number];
}

/* An entry that was right lately survives one miss. A longer path may tell the outcomes apart. */
static inline void correct(struct predictor *predictor, struct choice *choice,
                           const struct prediction *prediction, uint64_t outcome)
{
    uint64_t *entry = prediction->entry;
    uint64_t hits = *entry & HITS_MAX;
    if (hits)
        *entry -= hits - hits / 4;
    else
        *entry = outcome << OUTCOME_SHIFT | (*entry & CHECK_MASK);

    unsigned level = prediction->level + 1;
    if (prediction->outcome && level <= PATH_LEVELS) {
        uint64_t check;
        entry = path_entry(predictor, choice, level, &check);
        *entry = outcome << OUTCOME_SHIFT | check;
        choice->levels = MAX(choice->levels, level);
        choice->entry |= CHECK_MASK;
    }
}

void predictor_correct_next(struct predictor *predictor, const struct prediction *prediction,
                            const struct node *next)
{
    struct node *node = predictor->current;
    struct node_history *history = predictor_history(node);
    size_t index = 0;
    while (index < history->successors.count && history->successors.items[index] != next->number)
        index++;
    if (index == RECENT_SUCCESSORS)
        index--;
    else if (index == history->successors.count)
        ARRAY_PUSH(history->successors, next->number);
    uint32_t *successors = history->successors.items;
    memmove(successors + 1, successors, index * sizeof *successors);
    successors[0] = next->number;
    correct(predictor, &node->next, prediction, next->number);
}

void predictor_correct_rule(struct predictor *predictor, struct node *node,
                            const struct prediction *prediction, uint64_t rule, uint64_t value,
                            bool spelled_out)
{
    struct node_history *history = predictor_history(node);
    uint32_t base = rule & (NODE_LIMIT - 1);
    if (base >= FIRST_NODE && base != node->number)
        history->partner = base;
    /* Moves the rule to the front. */
    uint64_t carried = rule;
    bool found = false;
    for (unsigned i = 0; i < RECENT_RULES; i++) {
        uint64_t old = history->rules[i];
        history->rules[i] = found ? old : carried;
        carried = old;
        found |= old == rule;
    }

    history->from_previous = (int32_t)(value - predictor->nodes[BASE_PREVIOUS].value);
    for (uint32_t memo = BASE_AFTER_OWN; memo < FIRST_NODE; memo++)
        *predictor_memo(predictor, node, memo) = (uint32_t)value;
    if (spelled_out)
        predictor->nodes[BASE_SURPRISE].value = value;
    correct(predictor, &node->rule, prediction, rule);
}
