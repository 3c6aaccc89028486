/* The table of report formats. */
#include <string.h>

#include "profiler/report/formats.h"

static const struct report_format formats[] = {
    {"text", "flat profile, call graph and instruction mix", report_write_text},
    {"json", "every count, for scripts", report_write_json},
    {"profile", "a profile itself, as of merged runs or a trace", NULL},
};

const struct report_format *report_formats(size_t *count)
{
    *count = COUNT_OF(formats);
    return formats;
}

const struct report_format *report_find_format(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}
