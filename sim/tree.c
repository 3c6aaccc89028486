#include "sim/tree.h"

/* One end of a tree edge, in the list of the block at that end. */
struct link {
    struct edge *edge;
    struct link *next;
};

struct walk {
    struct tree_node *order;
    size_t count;
    struct link **links; /* by block */
    bool *seen;          /* by block */
};

static void visit(struct walk *walk, struct block *block, struct edge *up)
{
    if (walk->seen[block->index])
        return;
    walk->seen[block->index] = true;
    walk->order[walk->count++] = (struct tree_node){block, up};
}

static void attach(struct walk *walk, struct link *link, struct edge *edge, const struct block *end)
{
    *link = (struct link){edge, walk->links[end->index]};
    walk->links[end->index] = link;
}

struct tree_node *tree_order(const struct region *region)
{
    size_t size = region->blocks.count;
    struct walk walk = {
        .order = alloc_zeroed(size, sizeof *walk.order),
        .links = alloc_zeroed(size, sizeof(struct link *)),
        .seen = alloc_zeroed(size, sizeof *walk.seen),
    };
    struct link *pool = alloc_zeroed(size, 4 * sizeof *pool), *unused = pool;

    ARRAY_EACH (block, region->blocks) {
        if ((*block)->entry)
            visit(&walk, *block, NULL);
        for (unsigned i = 0; i < (*block)->edge_count; i++) {
            struct edge *edge = &(*block)->edges[i];
            if (edge->in_tree && edge->to) {
                attach(&walk, unused++, edge, edge->from);
                attach(&walk, unused++, edge, edge->to);
            } else if (edge->in_tree) {
                visit(&walk, *block, edge);
            }
        }
    }
    for (size_t done = 0, loose = 0; done < size; done++) {
        while (done == walk.count)
            visit(&walk, region->blocks.items[loose++], NULL);
        struct block *block = walk.order[done].block;
        for (struct link *link = walk.links[block->index]; link; link = link->next)
            visit(&walk, link->edge->from == block ? link->edge->to : link->edge->from, link->edge);
    }
    free(pool);
    free(walk.links);
    free(walk.seen);
    return walk.order;
}
