/* The part of the report's data that is read as the page opens. */
#include "profiler/cycles.h"
#include "profiler/profile/system.h"
#include "profiler/report/html/writers.h"
#include "profiler/report/threads.h"
#include "profiler/report/values.h"

enum { MOST_HIGHLIGHTS = 200 }; /* of the hottest lines, and of the candidates for specialising */

static void put_run(struct json *json, const struct profile *profile)
{
    html_put_text(json, "command", profile->command);
    json_put_count(json, "valuePeriod", profile->value_period);
    json_put_count(json, "timelineStart", profile->timeline_start);
    json_put_count(json, "timelineStep", profile->timeline_step);

    json_begin_array(json, "events");
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        json_begin_row(json);
        json_put_text(json, "name", event_name(kind));
        json_put_count(json, "count", profile->events.of[kind]);
    }
    json_end_array(json);

    json_begin_array(json, "settings");
    ARRAY_EACH (setting, profile->settings) {
        json_begin_row(json);
        html_put_text(json, "name", setting->name);
        html_put_text(json, "value", setting->value);
    }
    json_end_array(json);
}

static void put_lacks(struct json *json, const struct profile *profile)
{
    size_t count;
    const struct profile_lack_row *rows = profile_lack_rows(&count);
    json_begin_array(json, "lacks");
    for (size_t i = 0; i < count; i++) {
        if (!(profile->lacks & rows[i].lack))
            continue;
        json_begin_row(json);
        json_put_text(json, "key", rows[i].key);
        json_put_text(json, "words", rows[i].words);
    }
    json_end_array(json);
}

static void put_images(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "images");
    ARRAY_EACH (image, profile->images) {
        json_begin_row(json);
        html_put_text(json, "name", image->name);
        html_put_text(json, "path", image->path);
        json_put_text(json, "isa", image->isa->name);
        json_put_count(json, "self", image->self);
    }
    json_end_array(json);
}

static void put_procedures(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "procedures");
    ARRAY_EACH (procedure, profile->procedures) {
        json_begin_row(json);
        html_put_text(json, "name", procedure->name);
        HTML_PUT_INDEX(json, "image", profile->images, procedure->image);
        json_put_address(json, "address", procedure->start);
        json_put_count(json, "calls", procedure->calls);
        json_put_count(json, "self", procedure->self);
        json_put_count(json, "inclusive", procedure->inclusive);
        json_put_count(json, "cycles", profile_procedure_cycles(procedure));
        html_put_misses(json, profile, procedure->insns.items, procedure->insns.count);
    }
    json_end_array(json);

    json_begin_array(json, "arcs");
    ARRAY_EACH (arc, profile->arcs) {
        json_begin_row(json);
        HTML_PUT_INDEX(json, "caller", profile->procedures, arc->caller);
        HTML_PUT_INDEX(json, "callee", profile->procedures, arc->callee);
        json_put_count(json, "calls", arc->calls);
        json_put_count(json, "inclusive", arc->inclusive);
    }
    json_end_array(json);
}

static void put_hot_lines(struct json *json, const struct profile *profile)
{
    line_totals lines = totals_all_lines(profile);
    ranking hottest = {0};
    ARRAY_EACH (line, lines)
        ARRAY_PUSH(hottest, (struct ranked){line, line->count});
    totals_sort(&hottest);
    json_begin_array(json, "hotLines");
    for (size_t i = 0; i < MIN(hottest.count, MOST_HIGHLIGHTS); i++) {
        const struct line_total *line = hottest.items[i].item;
        json_begin_row(json);
        HTML_PUT_INDEX(json, "procedure", profile->procedures, line->procedure);
        html_put_line(json, line->file, line->line);
        json_put_count(json, "count", line->count);
    }
    json_end_array(json);
    ARRAY_CLEAR(hottest);
    ARRAY_CLEAR(lines);
}

static void put_candidates(struct json *json, const struct profile *profile)
{
    ranking candidates = values_rank_candidates(profile);
    json_begin_array(json, "candidates");
    for (size_t i = 0; i < MIN(candidates.count, MOST_HIGHLIGHTS); i++) {
        const struct profile_values *values = candidates.items[i].item;
        json_begin_row(json);
        html_put_place(json, profile, profile_place_of(values->insn));
        html_put_assembly(json, values->insn);
        json_put_count(json, "count", values->insn->count);
        html_put_values(json, values, 1);
    }
    json_end_array(json);
    ARRAY_CLEAR(candidates);
}

static void put_mix(struct json *json, const struct profile *profile)
{
    mix_totals mix = totals_mix(profile, false);
    json_begin_array(json, "mix");
    ARRAY_EACH (total, mix) {
        json_begin_row(json);
        json_put_text(json, "name", isa_class_name(total->class));
        json_put_count(json, "count", total->count);
    }
    json_end_array(json);
    ARRAY_CLEAR(mix);
}

static void put_modes(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "modes");
    for (enum run_mode mode = 0; profile_has_modes(profile) && mode < RUN_MODES; mode++) {
        json_begin_row(json);
        json_put_text(json, "name", threads_mode_name(mode));
        json_put_count(json, "count", profile_time_in_mode(profile, NULL, mode));
    }
    json_end_array(json);
}

static void put_caches(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "caches");
    ARRAY_EACH (cache, profile->caches) {
        json_begin_row(json);
        html_put_text(json, "name", cache->name);
        html_put_text(json, "shape", cache->shape);
        json_put_count(json, "accesses", cache->accesses);
        json_put_count(json, "misses", cache->misses);
    }
    json_end_array(json);
}

void html_put_summary(struct json *json, const struct profile *profile)
{
    put_run(json, profile);
    put_lacks(json, profile);
    put_images(json, profile);
    put_procedures(json, profile);
    put_hot_lines(json, profile);
    put_candidates(json, profile);
    put_mix(json, profile);
    put_modes(json, profile);
    put_caches(json, profile);
}
