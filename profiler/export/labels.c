/* Gives each procedure a name that no other has. */
#include <inttypes.h>

#include "profiler/export/export.h"
#include "sim/base/text.h"

static int compare_labels(const void *left, const void *right)
{
    return strcmp(**(char **const *)left, **(char **const *)right);
}

enum qualifier { BY_IMAGE, BY_ADDRESS, BY_NUMBER, QUALIFIERS };

static char *make_label(const struct profile *profile, size_t index, enum qualifier qualifier)
{
    const struct profile_procedure *procedure = &profile->procedures.items[index];
    const char *name = procedure->name, *image = procedure->image->name;
    char *text = qualifier == BY_IMAGE ? alloc_printf("%s (%s)", name, image)
                 : qualifier == BY_ADDRESS
                     ? alloc_printf("%s (%s 0x%" PRIx64 ")", name, image, procedure->start)
                     : alloc_printf("%s (%s #%zu)", name, image, index); /* merged builds */
    char *label = text_harmless(text);
    free(text);
    return label;
}

static void qualify_repeats(struct labels *labels, enum qualifier qualifier)
{
    ARRAY(char **) order = {0};
    for (size_t i = 0; i < labels->profile->procedures.count; i++)
        ARRAY_PUSH(order, &labels->of[i]);
    ARRAY_SORT(order, compare_labels);
    for (size_t first = 0, end; first < order.count; first = end) {
        for (end = first + 1; end < order.count; end++)
            if (compare_labels(&order.items[first], &order.items[end]))
                break;
        for (size_t i = first; i < end && end - first > 1; i++) {
            free(*order.items[i]);
            *order.items[i] =
                make_label(labels->profile, (size_t)(order.items[i] - labels->of), qualifier);
        }
    }
    ARRAY_CLEAR(order);
}

struct labels labels_create(const struct profile *profile)
{
    struct labels labels = {profile, alloc_zeroed(profile->procedures.count, sizeof(char *))};
    for (size_t i = 0; i < profile->procedures.count; i++) {
        const char *name = profile->procedures.items[i].name;
        labels.of[i] = text_harmless(name[0] ? name : "?");
    }
    for (enum qualifier qualifier = 0; qualifier < QUALIFIERS; qualifier++)
        qualify_repeats(&labels, qualifier);
    return labels;
}

void labels_destroy(struct labels *labels)
{
    for (size_t i = 0; i < labels->profile->procedures.count; i++)
        free(labels->of[i]);
    free(labels->of);
}
