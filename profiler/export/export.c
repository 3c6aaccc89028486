#include "profiler/export/export.h"

#include <inttypes.h>
#include <stdarg.h>

#include "sim/base/search.h"
#include "sim/base/text.h"

void export_notice(const struct report_options *options, const char *format, ...)
{
    char text[sizeof((struct error){0}).message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    options->notice(NULL, text);
}

/* Labels. */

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

const struct profile_insn *export_first_line(const struct profile_procedure *procedure)
{
    ARRAY_EACH (insn, procedure->insns)
        if (insn->file)
            return insn;
    return NULL;
}

/* What there is. */

const struct profile_image *export_program(const struct profile *profile)
{
    ARRAY_EACH (image, profile->images) {
        const char *command = profile->command + (profile->command[0] == '\'');
        size_t length = strlen(image->path);
        if (strncmp(command, image->path, length) == 0 && strchr(" '", command[length]))
            return image;
    }
    const struct profile_image *best = NULL;
    ARRAY_EACH (image, profile->images) {
        int order = best ? COMPARE(!strstr(image->name, ".so"), !strstr(best->name, ".so")) : 1;
        if (order > 0 || (order == 0 && image->self > best->self))
            best = image;
    }
    return best;
}

bool export_has_inclusive(const struct profile *profile, const struct report_options *options)
{
    return options->event == EVENT_INSTRUCTIONS && !(profile->lacks & LACKS_INCLUSIVE);
}

bool export_has_contexts(const struct profile *profile, const struct report_options *options)
{
    if (export_has_inclusive(profile, options) && profile->contexts.count)
        return true;
    if (profile->procedures.count)
        export_notice(options,
                      "note: the profile has no calling contexts for %s, so each stack is one "
                      "procedure",
                      event_name(options->event));
    return false;
}

/* Call sites. */

static const struct profile_insn *find_call(const struct profile_arc *arc, guest_addr address)
{
    const struct profile_procedure *caller = arc->caller;
    size_t i = COUNT_BELOW(caller->insns, address, address);
    if (i == caller->insns.count || caller->insns.items[i].address != address)
        return NULL;
    enum insn_flow flow = profile_decode(&caller->insns.items[i]).flow;
    bool calls = flow == FLOW_CALL || (flow == FLOW_JUMP && arc->callee != caller);
    return calls ? &caller->insns.items[i] : NULL;
}

static int compare_sites(const void *left, const void *right)
{
    const struct call_site *a = left, *b = right;
    return a->arc != b->arc ? COMPARE(a->arc, b->arc)
                            : COMPARE((uintptr_t)a->insn, (uintptr_t)b->insn);
}

static void absorb_site(void *kept, void *repeat)
{
    ((struct call_site *)kept)->calls += ((struct call_site *)repeat)->calls;
}

call_sites export_call_sites(const struct profile *profile)
{
    call_sites sites = {0};
    uint64_t *placed = alloc_zeroed(profile->arcs.count, sizeof *placed);
    ARRAY_EACH (transfer, profile->transfers) {
        const struct profile_arc *arc = profile_arc(profile, profile_procedure_at(transfer->from),
                                                    profile_procedure_at(transfer->to));
        const struct profile_insn *insn =
            arc && transfer->taken ? find_call(arc, transfer->from.address) : NULL;
        if (!insn)
            continue;
        uint64_t *so_far = &placed[arc - profile->arcs.items];
        uint64_t calls = MIN(transfer->count, arc->calls - *so_far);
        *so_far += calls;
        if (calls)
            ARRAY_PUSH(sites, (struct call_site){arc, insn, calls});
    }
    ARRAY_EACH (arc, profile->arcs) {
        uint64_t rest = arc->calls - placed[arc - profile->arcs.items];
        if (rest || !arc->calls)
            ARRAY_PUSH(sites, (struct call_site){arc, NULL, rest});
    }
    free(placed);
    ARRAY_COMBINE(sites, compare_sites, absorb_site);
    return sites;
}
