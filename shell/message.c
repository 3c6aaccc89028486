#include "shell/message.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void message_print(const char *format, ...)
{
    char text[2 * sizeof(struct error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    char *harmless = text_harmless(text);
    fflush(stdout); /* keeps the order where both go to one place */
    fprintf(stderr, "qsim: %s\n", harmless);
    free(harmless);
}

void message_notice(void *context, const char *message)
{
    (void)context;
    message_print("%s", message);
}

enum status message_fail(const struct error *error, bool reads_file)
{
    message_print("%s", error->message);
    if (reads_file)
        return STATUS_BAD_INPUT;
    if (error->kind == ERROR_NOT_FOUND)
        return STATUS_NOT_FOUND;
    return error->kind == ERROR_CANNOT_RUN ? STATUS_CANNOT_RUN : STATUS_OWN_ERROR;
}

bool message_add_advice(struct error *error, const char *best, const char *otherwise)
{
    size_t used = strlen(error->message), room = sizeof error->message - used;
    if (best)
        snprintf(error->message + used, room, "; did you mean '%s'?", best);
    else
        snprintf(error->message + used, room, "; %s", otherwise);
    return false;
}
