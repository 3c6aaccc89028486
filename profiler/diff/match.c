#include "profiler/diff/match.h"

struct image_name {
    const char *name;
    bool on[SIDES];
    struct image_name *partner; /* if each of the two is only on one side */
};
typedef ARRAY(struct image_name) image_names;

/* A procedure of an image that is only on one side. */
struct member {
    const char *name;
    struct image_name *image;
};

/* How many names two such images share. */
struct vote {
    struct image_name *of[SIDES];
    size_t count;
};
typedef ARRAY(struct vote) votes;

static int compare_images(const void *left, const void *right)
{
    return strcmp(((const struct image_name *)left)->name,
                  ((const struct image_name *)right)->name);
}

static void absorb_image(void *kept, void *repeat)
{
    for (enum side side = OLD; side < SIDES; side++)
        ((struct image_name *)kept)->on[side] |= ((struct image_name *)repeat)->on[side];
}

static struct image_name *find_image(const image_names *images, const char *name)
{
    struct image_name key = {.name = name};
    return images->items ? bsearch(&key, images->items, images->count, sizeof key, compare_images)
                         : NULL;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : COMPARE(a->image->on[NEW], b->image->on[NEW]);
    return order ? order : COMPARE(a->image, b->image);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct vote *a = left, *b = right;
    return a->of[OLD] != b->of[OLD] ? COMPARE(a->of[OLD], b->of[OLD])
                                    : COMPARE(a->of[NEW], b->of[NEW]);
}

static void absorb_vote(void *kept, void *repeat)
{
    ((struct vote *)kept)->count += ((struct vote *)repeat)->count;
}

static int most_votes_first(const void *left, const void *right)
{
    const struct vote *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : compare_pairs(a, b);
}

static votes count_votes(struct costs *const costs[SIDES], const image_names *images)
{
    ARRAY(struct member) members = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_EACH (procedure, costs[side]->procedures) {
            struct image_name *image = find_image(images, procedure->image);
            if (image && image->on[OLD] != image->on[NEW])
                ARRAY_PUSH(members, (struct member){procedure->name, image});
        }
    }
    ARRAY_SORT(members, compare_members);
    votes all = {0};
    for (size_t i = 1; i < members.count; i++) {
        const struct member *old = &members.items[i - 1], *new = &members.items[i];
        if (old->image->on[OLD] && new->image->on[NEW] && strcmp(old->name, new->name) == 0)
            ARRAY_PUSH(all, (struct vote){{old->image, new->image}, 1});
    }
    ARRAY_CLEAR(members);
    ARRAY_COMBINE(all, compare_pairs, absorb_vote);
    assert(all.items || !all.count);
    ARRAY_SORT(all, most_votes_first);
    return all;
}

static void pair(struct image_name *old, struct image_name *new)
{
    if (old->partner || new->partner)
        return;
    old->partner = new;
    new->partner = old;
}

/* A stripped program may share no name with its next build. */
static void pair_the_last(const image_names *images)
{
    struct image_name *last[SIDES] = {0};
    size_t left = 0;
    ARRAY_EACH (image, *images) {
        if (image->on[OLD] != image->on[NEW] && !image->partner) {
            last[image->on[NEW] ? NEW : OLD] = image;
            left++;
        }
    }
    if (left == SIDES && last[OLD] && last[NEW])
        pair(last[OLD], last[NEW]);
}

static const char *new_name(const image_names *images, const char *name)
{
    const struct image_name *image = find_image(images, name);
    return image && image->partner ? image->partner->name : name;
}

static void match_images(struct costs *const costs[SIDES])
{
    image_names images = {0};
    for (enum side side = OLD; side < SIDES; side++)
        ARRAY_EACH (procedure, costs[side]->procedures)
            ARRAY_PUSH(images,
                       (struct image_name){procedure->image, .on = {side == OLD, side == NEW}});
    ARRAY_COMBINE(images, compare_images, absorb_image);
    votes all = count_votes(costs, &images);
    ARRAY_EACH (vote, all)
        pair(vote->of[OLD], vote->of[NEW]);
    ARRAY_CLEAR(all);
    pair_the_last(&images);

    ARRAY_EACH (procedure, costs[OLD]->procedures)
        procedure->image = new_name(&images, procedure->image);
    ARRAY_EACH (line, costs[OLD]->lines)
        line->image = new_name(&images, line->image);
    ARRAY_CLEAR(images);
}

static const char *original_of(struct costs *costs, const char *name)
{
    size_t length = symbol_original_length(name);
    if (!name[length])
        return name;
    char *copy = costs_keep(costs, name);
    copy[length] = '\0';
    return copy;
}

void match_names(struct costs *const costs[SIDES])
{
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_EACH (procedure, costs[side]->procedures)
            procedure->name = original_of(costs[side], procedure->name);
        ARRAY_EACH (line, costs[side]->lines)
            line->procedure = original_of(costs[side], line->procedure);
    }
    match_images(costs);
}
