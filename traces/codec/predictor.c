/* How the predictor learns from its misses. */
#include "traces/codec/predictor.h"

#include <string.h>

struct predictor *predictor_create(unsigned value_words)
{
    struct predictor *predictor = NEW(struct predictor);
    predictor->value_mask = value_words == 1 ? UINT32_MAX : UINT64_MAX;
    predictor->nodes = alloc_zeroed(NODE_LIMIT, sizeof *predictor->nodes);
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
    memset(predictor, 0, sizeof *predictor);
    predictor->value_mask = value_mask;
    predictor->nodes = nodes;
    predictor->node_count = FIRST_NODE;
    predictor->current = &nodes[BASE_NONE];
}

void predictor_destroy(struct predictor *predictor)
{
    predictor_reset(predictor);
    free(predictor->nodes);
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

struct node_history *predictor_history(struct node *node)
{
    if (!node->history)
        node->history = NEW(struct node_history);
    return node->history;
}

/* An entry that was right lately survives one miss. A longer path may tell the outcomes apart. */
static void correct(struct predictor *predictor, struct choice *choice,
                    const struct prediction *prediction, uint64_t outcome, bool lengthen)
{
    uint64_t *entry = prediction->entry;
    uint64_t hits = *entry & HITS_MAX;
    if (hits)
        *entry -= hits - hits / 4;
    else
        *entry = outcome << OUTCOME_SHIFT | (*entry & CHECK_MASK);

    unsigned level = prediction->level + 1;
    if (lengthen && prediction->outcome && level <= PATH_LEVELS) {
        uint64_t check;
        entry = path_entry(predictor, choice, level, &check);
        *entry = outcome << OUTCOME_SHIFT | check;
        choice->levels = MAX(choice->levels, level);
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
    correct(predictor, &node->next, prediction, next->number, true);
}

void predictor_correct_rule(struct predictor *predictor, struct node *node,
                            const struct prediction *prediction, uint64_t rule, uint64_t value,
                            bool spelled_out)
{
    struct node_history *history = predictor_history(node);
    uint32_t base = rule & (NODE_LIMIT - 1);
    if (base >= FIRST_NODE && base != node->number)
        history->partner = base;
    size_t index = 0;
    while (index < RECENT_RULES - 1 && history->rules[index] != rule)
        index++;
    memmove(history->rules + 1, history->rules, index * sizeof rule);
    history->rules[0] = rule;

    history->stride = (int32_t)(value - node->value);
    history->from_previous = (int32_t)(value - predictor->nodes[BASE_PREVIOUS].value);
    history->from_surprise = (int32_t)(value - predictor->nodes[BASE_SURPRISE].value);
    for (uint32_t memo = BASE_AFTER_OWN; memo < FIRST_NODE; memo++)
        *predictor_memo(predictor, node, memo) = (uint32_t)value;
    if (spelled_out)
        predictor->nodes[BASE_SURPRISE].value = value;
    correct(predictor, &node->rule, prediction, rule, true);
}

void predictor_candidates(struct node *node, uint64_t rules[CANDIDATES])
{
    const struct node_history *history = predictor_history(node);
    *rules++ = rule_of(node->number, 0);
    memcpy(rules, history->rules, sizeof history->rules);
    rules += RECENT_RULES;
    *rules++ = rule_of(node->number, (uint64_t)history->stride);
    *rules++ = rule_of(BASE_PREVIOUS, (uint64_t)history->from_previous);
    *rules++ = rule_of(BASE_SURPRISE, (uint64_t)history->from_surprise);
    for (uint32_t memo = BASE_AFTER_OWN; memo < FIRST_NODE; memo++)
        *rules++ = rule_of(memo, 0);
}

void predictor_bases(struct node *node, uint32_t bases[DIFFERENCE_BASES])
{
    uint32_t partner = predictor_history(node)->partner;
    bases[0] = node->number;
    bases[1] = BASE_PREVIOUS;
    bases[2] = BASE_SURPRISE;
    bases[3] = partner ? partner : BASE_ZERO;
}
