/* A profile, through every command and format that reads one; or a JSON report, through diff. */
#include "profiler/report/report.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/pieces.h"

static void read_json(const uint8_t *data, size_t size)
{
    static const char other[] = "{\"events\": {\"instructions\": 1, \"loads\": 1}}";
    fuzz_write_file("json", data, size);
    fuzz_write_file("other", other, strlen(other));
    FUZZ_QSIM("diff", "json", "json", "--function", "spin", "--format", "json");
    FUZZ_QSIM("diff", "json", "other", "--event", "loads");
    FUZZ_QSIM("diff", "other", "json", "--fail-above", "1");
}

static void read_profile(void)
{
    size_t count;
    const struct report_format *formats = report_formats(&count);
    for (size_t i = 0; i < count; i++)
        FUZZ_QSIM("report", "in", "--format", formats[i].name, "-o", formats[i].name);
    FUZZ_QSIM("report", "in", "--process", "1000");
    FUZZ_QSIM("report", "in", "--format", "dot", "--function", "spin");
    FUZZ_QSIM("report", "in", "--format", "dot", "--graph", "data");
    FUZZ_QSIM("report", "in", "--format", "folded", "--event", "cycles");
    FUZZ_QSIM("report", "in", "in", "--format", "profile", "-o", "twice");
    FUZZ_QSIM("list", "in", "--allprocs", "--cycles");
    FUZZ_QSIM("list", "in", "--vprof", "--vconcise", "--vcontext", "--vregvals");
    FUZZ_QSIM("diff", "json", "twice");
}

void fuzz_one(const uint8_t *data, size_t size)
{
    if (size && data[0] == '{') {
        read_json(data, size);
        return;
    }
    pieces_write_container("in", CONTAINER_PROFILE, data, size);
    struct container *container = container_create("in", &(struct error){0});
    bool is_profile = container && container->kind == CONTAINER_PROFILE;
    container_destroy(container);
    if (!is_profile || FUZZ_QSIM("info", "in") != 0)
        return;
    fuzz_write_file("nested.S", data, size); /* one seed's source file */
    read_profile();
}
