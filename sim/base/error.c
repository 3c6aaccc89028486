#include "sim/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error->kind = ERROR_GENERAL;
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    return false;
}

bool error_set_kind(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    return false;
}

bool error_add_advice(struct error *error, const char *best, const char *otherwise)
{
    size_t used = strlen(error->message), room = sizeof error->message - used;
    if (best)
        snprintf(error->message + used, room, "; did you mean '%s'?", best);
    else if (otherwise)
        snprintf(error->message + used, room, "; %s", otherwise);
    return false;
}
