/* The table of report formats. */
#include <string.h>

#include "profiler/export/export.h"
#include "profiler/report/formats.h"

static const struct report_format formats[] = {
    {"text", "flat profile, call graph and instruction mix", .write = report_write_text},
    {"json", "every count, for scripts", .write = report_write_json},
    {"html", "one page to explore in a browser", .write = report_write_html},
    {"profile", "a profile itself, as of merged runs or a trace", .write = NULL},
    {"callgrind", "for KCachegrind and callgrind_annotate", export_callgrind, NULL,
     REPORT_TAKES_EVENT},
    {"pprof", "for pprof", export_pprof, NULL, REPORT_IS_BINARY | REPORT_TAKES_EVENT},
    {"folded", "stacks, for flame graphs", export_folded, NULL, REPORT_TAKES_EVENT},
    {"gmon", "for gprof", export_gmon, export_check_gmon,
     REPORT_IS_BINARY | REPORT_TAKES_EVENT | REPORT_TAKES_OBJECT},
    {"lcov", "coverage, for genhtml", export_lcov, export_check_lcov, 0},
    {"dot", "a graph, for Graphviz", export_dot, export_check_dot, REPORT_TAKES_GRAPH},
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
