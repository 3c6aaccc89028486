/* Folded stacks, which flame graph tools read: a line of "outer;inner COST" for each context. */
#include <inttypes.h>

#include "profiler/export/export.h"

static void put_frame(struct buffer *stack, const char *label)
{
    static const char semicolon[] = "\\x3b";
    if (stack->size)
        buffer_put(stack, ";", 1);
    for (; *label; label++)
        if (*label == ';')
            buffer_put(stack, semicolon, strlen(semicolon));
        else
            buffer_put(stack, label, 1);
}

static void print_stack(const struct buffer *stack, uint64_t cost, FILE *out)
{
    if (!cost)
        return;
    fwrite(stack->data, 1, stack->size, out);
    fprintf(out, " %" PRIu64 "\n", cost);
}

static void print_contexts(const struct profile *profile, const struct labels *labels, FILE *out)
{
    struct buffer stack = {0};
    size_t *sizes = alloc_zeroed(profile->contexts.count, sizeof *sizes); /* of their stacks */
    ARRAY_EACH (context, profile->contexts) {
        stack.size = context->parent ? sizes[context->parent - profile->contexts.items] : 0;
        put_frame(&stack, label_of(labels, context->procedure));
        sizes[context - profile->contexts.items] = stack.size;
        print_stack(&stack, context->self, out);
        put_frame(&stack, EXPORT_ELIDED);
        print_stack(&stack, context->elided, out);
    }
    free(sizes);
    buffer_clear(&stack);
}

static void print_flat(const struct profile *profile, const struct labels *labels,
                       const struct report_options *options, FILE *out)
{
    bool by_calls = profile->lacks & LACKS_INSTRUCTIONS;
    if (by_calls)
        export_notice(options, "note: each number is how often the procedure was called");
    struct buffer stack = {0};
    ARRAY_EACH (procedure, profile->procedures) {
        stack.size = 0;
        put_frame(&stack, label_of(labels, procedure));
        print_stack(&stack,
                    by_calls ? procedure->calls
                             : profile_procedure_events(procedure).of[options->event],
                    out);
    }
    buffer_clear(&stack);
}

void export_folded(const struct profile *profile, const struct report_options *options, FILE *out)
{
    struct labels labels = labels_create(profile);
    if (export_has_contexts(profile, options))
        print_contexts(profile, &labels, out);
    else
        print_flat(profile, &labels, options, out);
    labels_destroy(&labels);
}
