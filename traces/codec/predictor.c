/* How the predictor learns from its misses. */
#include "traces/codec/predictor.h"

#include <string.h>

/* A node is cleared only when it is made, so that the pages of the others cost nothing. */
static void start(struct predictor *predictor, uint64_t value_mask)
{
    memset(predictor, 0, offsetof(struct predictor, nodes[FIRST_NODE]));
    predictor->value_mask = value_mask;
    predictor->node_count = FIRST_NODE;
    predictor->position.node = &predictor->nodes[BASE_NONE];
}

struct predictor *predictor_create(unsigned value_words)
{
    struct predictor *predictor = alloc_resize(NULL, 1, sizeof *predictor);
    start(predictor, value_words == 1 ? UINT32_MAX : UINT64_MAX);
    return predictor;
}

void predictor_reset(struct predictor *predictor)
{
    for (uint32_t i = 0; i < predictor->node_count; i++)
        ARRAY_CLEAR(predictor->nodes[i].successors);
    map_clear(&predictor->numbers);
    start(predictor, predictor->value_mask);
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

void predictor_correct_next(struct predictor *predictor, struct position at, uint64_t *entry,
                            const struct node *next)
{
    struct node *node = at.node;
    /* Moves it to the front. */
    uint32_t carried = next->number;
    ARRAY_EACH (successor, node->successors) {
        uint32_t old = *successor;
        *successor = carried;
        carried = old;
        if (carried == next->number)
            break;
    }
    if (!node->successors.count ||
        (carried != next->number && node->successors.count < RECENT_SUCCESSORS))
        ARRAY_PUSH(node->successors, carried);
    correct(predictor, at.path, &node->next, entry, next->number);
}
