/* The fields that several kinds of row have. */
#include <inttypes.h>

#include "profiler/misses.h"
#include "profiler/report/html/writers.h"
#include "profiler/values/values.h"
#include "sim/base/text.h"

void html_put_text(struct json *json, const char *key, const char *text)
{
    char *harmless = text_harmless(text);
    json_put_text(json, key, harmless);
    free(harmless);
}

void html_put_flag(struct json *json, const char *key, bool flag)
{
    if (!flag)
        return;
    json_put_key(json, key);
    fputs("true", json->out);
}

void html_put_place(struct json *json, const struct profile *profile, struct profile_place place)
{
    const struct profile_procedure *procedure = profile_procedure_at(place);
    if (!procedure)
        return;
    HTML_PUT_INDEX(json, "procedure", profile->procedures, procedure);
    json_put_count(json, "offset", place.address - procedure->start);
}

void html_put_line(struct json *json, const char *file, unsigned line)
{
    if (!file)
        return;
    html_put_text(json, "file", file);
    json_put_count(json, "line", line);
}

void html_put_assembly(struct json *json, const struct profile_insn *insn)
{
    const struct isa *isa = insn->procedure->image->isa;
    struct insn decoded = profile_decode(insn);
    char text[INSN_TEXT_MAX];
    isa->print(isa, &decoded, insn->address, text);
    json_put_text(json, "text", text);
}

void html_put_misses(struct json *json, const struct profile *profile,
                     const struct profile_insn *first, size_t count)
{
    bool has_any = false;
    ARRAY_EACH (cache, profile->caches)
        has_any |= count && misses_of(cache, first, count);
    if (!has_any)
        return;
    json_put_key(json, "misses");
    ARRAY_EACH (cache, profile->caches)
        fprintf(json->out, "%c%" PRIu64, cache == profile->caches.items ? '[' : ',',
                misses_of(cache, first, count));
    fputc(']', json->out);
}

void html_put_values(struct json *json, const struct profile_values *values, size_t most)
{
    const struct profile_sample *sample = &values->samples[VIEW_COUNTING];
    json_put_key(json, "sample");
    fputc('{', json->out);
    struct json inner = {.out = json->out};
    json_put_text(&inner, "register", values_register_name(values));
    json_put_count(&inner, "total", values->total);
    json_put_count(&inner, "rises", sample->rises);
    json_put_key(&inner, "values");
    fputc('[', json->out);
    for (size_t i = 0; i < MIN(most, sample->values.count); i++)
        fprintf(json->out, "%s[\"0x%" PRIx64 "\",%" PRIu64 "]", i ? "," : "",
                sample->values.items[i].value, sample->values.items[i].count);
    fputs("]}", json->out);
}
