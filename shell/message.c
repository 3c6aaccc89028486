#include "shell/message.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "shell/status_line.h"
#include "sim/base/alloc.h"

/* A message may start with a word that says what kind it is. */
static enum colour colour_of(const char *text, enum colour otherwise)
{
    static const struct {
        const char *label;
        enum colour colour;
    } kinds[] = {{"warning:", COLOUR_YELLOW}, {"note:", COLOUR_CYAN}, {"hint:", COLOUR_CYAN}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(text, kinds[i].label, strlen(kinds[i].label)) == 0)
            return kinds[i].colour;
    return otherwise;
}

static void print_line(enum colour colour, const char *text)
{
    char *harmless = text_harmless(text);
    struct paint paint = colour_for(stderr, colour_of(text, colour));
    status_line_erase();
    fflush(stdout); /* keeps the order where both go to one place */
    fprintf(stderr, "%sqsim:%s %s\n", paint.on, paint.off, harmless);
    free(harmless);
}

void message_in_colour(enum colour colour, const char *format, ...)
{
    char text[2 * sizeof(struct error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    print_line(colour, text);
}

void message_notice(void *context, const char *message)
{
    (void)context;
    print_line(COLOUR_YELLOW, message);
}

enum status message_fail(const struct error *error, bool reads_file)
{
    message_error("%s", error->message);
    if (reads_file)
        return STATUS_BAD_INPUT;
    if (error->kind == ERROR_NOT_FOUND)
        return STATUS_NOT_FOUND;
    return error->kind == ERROR_CANNOT_RUN ? STATUS_CANNOT_RUN : STATUS_OWN_ERROR;
}
