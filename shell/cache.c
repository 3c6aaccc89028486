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

/* With no start given, the window makes way for its warm-up. */
static uint64_t find_start(const struct options *options, const struct trace *trace)
{
    uint64_t first = trace->first.of[EVENT_INSTRUCTIONS];
    uint64_t length = trace->last.of[EVENT_INSTRUCTIONS] - first;
    if (options->has_from) {
        uint64_t before = MAX(options->window.from, first) - first;
        if (options->warmup > before && before <= length)
            message_print("warning: --warmup is cut to %s, as the trace has no more instructions "
                          "before --from",
                          text_count(before).text);
        return options->window.from;
    }
    if (options->warmup && options->warmup >= length)
        message_print("warning: --warmup takes all %s instructions of the trace, so nothing is "
                      "counted; give a smaller one",
                      text_count(length).text);
    return first + MIN(options->warmup, length);
}

static bool write_results(const void *context, FILE *out, struct error *error)
{
    const struct options *options = context;
    struct stored *stored = stored_create_trace(options->file, error);
    if (!stored)
        return false;
    stored->trace->meter = options->meter;
    struct trace_window window = options->window;
    window.from = find_start(options, stored->trace);
    struct model *model = model_create(&options->model);
    bool good =
        model_run(model, stored->trace, &window, options->warmup, error) &&
        (!options->profile || output_write_profile(options->profile, model->profile, error));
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
