/* Two of the three kinds of failure: a user's mistake is a returned error, and a bug is an
 * assertion, which stays on in release builds. The third, a guest's fault, is a `struct stop`. */
#pragma once

#include <assert.h>
#include <stdbool.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

enum error_kind {
    ERROR_GENERAL,
    ERROR_NOT_FOUND,  /* the program does not exist */
    ERROR_CANNOT_RUN, /* it exists, and qsim cannot run it */
    ERROR_DAMAGED,    /* a profile or trace fails a check */
    ERROR_NO_ROOM,    /* the host refuses address space */
};

/* The message says what is wrong, where, and what to do. It has no "qsim: " and no newline. */
struct error {
    enum error_kind kind;
    char message[1024];
};

/* Both return false, for `return error_set(...)`. */
PRINTF_LIKE(2, 3) bool error_set(struct error *error, const char *format, ...);
PRINTF_LIKE(3, 4)
bool error_set_kind(struct error *error, enum error_kind kind, const char *format, ...);

/* Ends an error with "; did you mean 'BEST'?" if there is a best, and else with "; OTHERWISE",
 * unless that is NULL too. Returns false. */
bool error_add_advice(struct error *error, const char *best, const char *otherwise);
