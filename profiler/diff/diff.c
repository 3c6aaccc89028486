#include "profiler/diff/diff.h"

#include "profiler/diff/align.h"
#include "profiler/diff/match.h"
#include "sim/base/text.h"

static int compare_owners(const char *image, const char *procedure, const char *other_image,
                          const char *other_procedure)
{
    int order = strcmp(image, other_image);
    return order ? order : strcmp(procedure, other_procedure);
}

/* Procedures. */

static int compare_procedures(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return compare_owners(a->image, a->procedure, b->image, b->procedure);
}

static void absorb_procedure(void *kept, void *repeat)
{
    struct change *a = kept, *b = repeat;
    for (enum side side = OLD; side < SIDES; side++) {
        a->cost[side] += b->cost[side];
        a->calls[side] += b->calls[side];
        a->ran[side] |= b->ran[side];
    }
}

static bool is_address(const char *name)
{
    if (strncmp(name, UNNAMED_PREFIX, strlen(UNNAMED_PREFIX)) != 0)
        return false;
    const char *digits = name + strlen(UNNAMED_PREFIX);
    return !digits[strspn(digits, "0123456789abcdef")];
}

/* A name that is only an address means nothing in an image whose code has moved. The sign of that
 * is that most such names have no partner. */
static void pool_unnamed(struct change *first, const struct change *end)
{
    size_t paired = 0, alone = 0;
    for (const struct change *change = first; change < end; change++)
        if (is_address(change->procedure))
            *(change->ran[OLD] && change->ran[NEW] ? &paired : &alone) += 1;
    for (struct change *change = first; change < end && alone > paired; change++)
        if (is_address(change->procedure))
            change->procedure = "(unnamed)";
}

static changes compare_by_procedure(struct costs *const costs[SIDES])
{
    changes all = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_EACH (procedure, costs[side]->procedures) {
            struct change change = {.procedure = procedure->name, .image = procedure->image};
            change.cost[side] = costs[!side]->by_procedure ? procedure->cost : 0;
            change.calls[side] = procedure->calls;
            change.ran[side] = true;
            ARRAY_PUSH(all, change);
        }
    }
    ARRAY_COMBINE(all, compare_procedures, absorb_procedure);
    assert(all.items || !all.count);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && strcmp(all.items[end].image, all.items[first].image) == 0)
            end++;
        pool_unnamed(all.items + first, all.items + end);
    }
    ARRAY_COMBINE(all, compare_procedures, absorb_procedure);
    return all;
}

/* Lines. A file is known by its base name, as builds are made in different folders. */

static int compare_line_owners(const struct costs_line *a, const struct costs_line *b)
{
    return compare_owners(a->image, a->procedure, b->image, b->procedure);
}

static int compare_files(const struct costs_line *a, const struct costs_line *b)
{
    return strcmp(text_base_name(a->file), text_base_name(b->file));
}

static int compare_lines(const void *left, const void *right)
{
    const struct costs_line *a = left, *b = right;
    int order = compare_line_owners(a, b);
    order = order ? order : compare_files(a, b);
    return order ? order : COMPARE(a->line, b->line);
}

static void absorb_line(void *kept, void *repeat)
{
    ((struct costs_line *)kept)->cost += ((struct costs_line *)repeat)->cost;
}

typedef int line_order(const struct costs_line *a, const struct costs_line *b);

/* Moves the lines that come first in that order from `rest` to `first`, on one side or both. False
 * if there are none. */
static bool take_first(struct line_run rest[SIDES], line_order *compare,
                       struct line_run first[SIDES])
{
    if (!rest[OLD].count && !rest[NEW].count)
        return false;
    bool is_old =
        rest[OLD].count && (!rest[NEW].count || compare(rest[OLD].items, rest[NEW].items) < 0);
    const struct costs_line *least = rest[is_old ? OLD : NEW].items;
    for (enum side side = OLD; side < SIDES; side++) {
        first[side] = (struct line_run){rest[side].items, 0};
        for (; rest[side].count && !compare(rest[side].items, least); rest[side].count--) {
            rest[side].items++;
            first[side].count++;
        }
    }
    return true;
}

/* Either may be NULL. */
static void add_line(changes *all, const struct costs_line *old, const struct costs_line *new)
{
    const struct costs_line *lines[SIDES] = {old, new};
    struct change change = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        if (!lines[side])
            continue;
        change.procedure = lines[side]->procedure;
        change.image = lines[side]->image;
        change.cost[side] = lines[side]->cost;
        change.ran[side] = true;
        change.file[side] = lines[side]->file;
        change.line[side] = lines[side]->line;
    }
    ARRAY_PUSH(*all, change);
}

static void add_file(changes *all, struct line_run old, struct line_run new)
{
    size_t *partners = align_lines(old, new), next = 0;
    for (size_t i = 0; i < old.count; i++) {
        bool is_paired = partners[i] != COSTS_NONE;
        while (is_paired && next < partners[i])
            add_line(all, NULL, &new.items[next++]);
        add_line(all, &old.items[i], is_paired ? &new.items[next++] : NULL);
    }
    while (next < new.count)
        add_line(all, NULL, &new.items[next++]);
    free(partners);
}

/* A file that is only on one side is taken for one that is only on the other, renamed. */
static void add_files(changes *all, struct line_run procedure[SIDES])
{
    ARRAY(struct line_run) alone[SIDES] = {0};
    struct line_run file[SIDES];
    while (take_first(procedure, compare_files, file)) {
        enum side side = file[OLD].count ? OLD : NEW;
        if (file[!side].count)
            add_file(all, file[OLD], file[NEW]);
        else
            ARRAY_PUSH(alone[side], file[side]);
    }
    for (size_t i = 0; i < MAX(alone[OLD].count, alone[NEW].count); i++) {
        for (enum side side = OLD; side < SIDES; side++)
            file[side] = i < alone[side].count ? alone[side].items[i] : (struct line_run){0};
        add_file(all, file[OLD], file[NEW]);
    }
    ARRAY_CLEAR(alone[OLD]);
    ARRAY_CLEAR(alone[NEW]);
}

static changes compare_by_line(struct costs *const costs[SIDES])
{
    struct line_run rest[SIDES], procedure[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_COMBINE(costs[side]->lines, compare_lines, absorb_line);
        rest[side] = (struct line_run){costs[side]->lines.items, costs[side]->lines.count};
    }
    changes all = {0};
    while (take_first(rest, compare_line_owners, procedure))
        add_files(&all, procedure);
    return all;
}

/* Ranking. */

static uint64_t distance(const uint64_t pair[SIDES])
{
    return DISTANCE(pair[OLD], pair[NEW]);
}

static int largest_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = COMPARE(distance(b->cost), distance(a->cost));
    order = order ? order : COMPARE(distance(b->calls), distance(a->calls));
    order = order ? order : compare_procedures(a, b);
    order = order ? order : COMPARE(a->line[NEW], b->line[NEW]);
    return order ? order : COMPARE(a->line[OLD], b->line[OLD]);
}

static void rank(changes *all)
{
    size_t kept = 0;
    ARRAY_EACH (change, *all)
        if (distance(change->cost) || distance(change->calls))
            all->items[kept++] = *change;
    all->count = kept;
    ARRAY_SORT(*all, largest_first);
}

/* Settings. */

static int compare_settings(const void *left, const void *right)
{
    return strcmp(((const struct setting_change *)left)->name,
                  ((const struct setting_change *)right)->name);
}

static void absorb_setting(void *kept, void *repeat)
{
    struct setting_change *a = kept, *b = repeat;
    for (enum side side = OLD; side < SIDES; side++)
        a->value[side] = a->value[side] ? a->value[side] : b->value[side];
}

/* What follows the program in a command, which is quoted as for a shell. NULL if unknown: a
 * rewritten program does not record it, and a JSON report need not. */
static const char *arguments_of(const struct costs *costs)
{
    const char *next = costs->command;
    if (!*next || costs->lacks & LACKS_INCLUSIVE)
        return NULL;
    for (bool quoted = false; *next && (quoted || *next != ' '); next++) {
        if (*next == '\'')
            quoted = !quoted;
        else if (*next == '\\' && !quoted && next[1])
            next++;
    }
    return *next ? next + 1 : next;
}

static void find_settings(struct diff *diff)
{
    struct setting_change arguments = {
        "arguments", {arguments_of(diff->costs[OLD]), arguments_of(diff->costs[NEW])}};
    if (arguments.value[OLD] && arguments.value[NEW])
        ARRAY_PUSH(diff->settings, arguments);
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_EACH (setting, diff->costs[side]->settings) {
            struct setting_change change = {.name = setting->name};
            change.value[side] = setting->value;
            ARRAY_PUSH(diff->settings, change);
        }
    }
    ARRAY_COMBINE(diff->settings, compare_settings, absorb_setting);
    size_t kept = 0;
    ARRAY_EACH (change, diff->settings) {
        const char *old = change->value[OLD], *new = change->value[NEW];
        if (strcmp(old ? old : "", new ? new : "") != 0)
            diff->settings.items[kept++] = *change;
    }
    diff->settings.count = kept;
}

struct diff *diff_create(struct costs *const costs[SIDES])
{
    struct diff *diff = NEW(struct diff);
    *diff = (struct diff){.costs = {costs[OLD], costs[NEW]},
                          .by_procedure = costs[OLD]->by_procedure && costs[NEW]->by_procedure,
                          .by_line = costs[OLD]->by_line && costs[NEW]->by_line};
    find_settings(diff);
    match_names(costs);
    diff->procedures = compare_by_procedure(costs);
    rank(&diff->procedures);
    if (diff->by_line)
        diff->lines = compare_by_line(costs);
    rank(&diff->lines);
    return diff;
}

void diff_destroy(struct diff *diff)
{
    ARRAY_CLEAR(diff->procedures);
    ARRAY_CLEAR(diff->lines);
    ARRAY_CLEAR(diff->settings);
    free(diff);
}
