#include "shell/cache.h"

#include "shell/message.h"
#include "shell/output.h"
#include "shell/stored.h"
#include "traces/cache/report.h"

static const struct {
    const char *name;
    void (*write)(const struct cache_report *report, FILE *out);
} formats[] = {{"text", cache_report_text}, {"json", cache_report_json}};

const char *cache_format_choice(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index].name : NULL;
}

static bool write_results(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    struct stored *stored = stored_create_trace(options->file, error);
    if (!stored)
        return false;
    stored->trace->meter = options->meter;
    struct trace_window window = options->window;
    /* With no start given, the window makes way for its warm-up. */
    if (!options->has_from) {
        uint64_t first = stored->trace->first.of[EVENT_INSTRUCTIONS];
        window.from =
            first + MIN(options->warmup, stored->trace->last.of[EVENT_INSTRUCTIONS] - first);
    }
    struct model *model = model_create(&options->model);
    bool good = model_run(model, stored->trace, &window, options->warmup, error) &&
                (!options->profile || profile_write(model->profile, options->profile, error));
    if (good)
        formats[options->format].write(&(struct cache_report){model, stored->trace->command,
                                                              options->by_procedure,
                                                              options->by_line, options->rows},
                                       out);
    model_destroy(model);
    stored_destroy(stored);
    return good;
}

static void add_defaults(struct options *options)
{
    static const char *const shapes[] = {
        [UNIT_L1I] = "32K:8:64", [UNIT_L1D] = "32K:8:64", [UNIT_L2] = "1M:16:64"};
    for (enum unit_role role = 0; role < COUNT_OF(shapes); role++)
        cache_add_unit(options, role, shapes[role], &(struct error){0});
}

int cache_main(const struct options *options)
{
    struct options complete = *options;
    complete.output = options->output ? options->output : "-";
    complete.model.seed = options->seed;
    complete.model.places = options->profile || options->by_procedure || options->by_line;
    bool takes_defaults = !spec_configuration_count(&options->model);
    if (takes_defaults)
        add_defaults(&complete);
    struct error error;
    bool good = spec_check(&complete.model, &error) && output_check_options(&complete, &error) &&
                output_write(complete.output, write_results, &complete, &error);
    if (takes_defaults)
        spec_clear(&complete.model);
    return good ? STATUS_OK : message_fail(&error, true);
}
