/* qsim's own messages, and its exit statuses. */
#pragma once

#include "sim/base/colour.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

enum status {
    STATUS_OK = 0,
    /* Of the commands that read files. */
    STATUS_CHECK_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    /* Of runs, which otherwise have the guest's. These are the ones that timeout(1) uses. */
    STATUS_MAX_EVENTS = 124,
    STATUS_OWN_ERROR = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

/* One line on stderr that starts with "qsim: ". Control characters are made harmless. */
PRINTF_LIKE(2, 3) void message_in_colour(enum colour colour, const char *format, ...);
#define message_print(...) message_in_colour(COLOUR_NONE, __VA_ARGS__)
#define message_error(...) message_in_colour(COLOUR_RED, __VA_ARGS__)
/* A warning, in the shape of machine_options.notice. */
void message_notice(void *context, const char *message);

/* Prints the error, and returns the exit status for it. */
enum status message_fail(const struct error *error, bool reads_file);
