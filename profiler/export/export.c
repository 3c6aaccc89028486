#include "profiler/export/export.h"

#include <stdarg.h>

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

const struct profile_insn *export_first_line(const struct profile_procedure *procedure)
{
    ARRAY_EACH (insn, procedure->insns)
        if (insn->file)
            return insn;
    return NULL;
}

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
