/* What the files that show a call's arguments share. */
#pragma once

#include "sim/linux/strace.h"

enum { ITEMS_SHOWN = 16 };

struct argument {
    FILE *out;
    const struct call *call;
    int64_t value, next; /* this argument, and the one after it */
    int64_t result;
};

/* Constants that are the same on every ABI. */
#define SAME(name)            \
    {                         \
        (name), (name), #name \
    }
#define NAMES(...)                                                                              \
    &(const struct constants)                                                                   \
    {                                                                                           \
        (const struct constant[]){__VA_ARGS__}, COUNT_OF(((struct constant[]){__VA_ARGS__})), 0 \
    }

/* Returns false, having written nothing, if the argument is to be shown as a pointer. */
typedef bool argument_shower(struct argument argument);

/* arguments.c */
/* If `follows`, a name has been written before them. */
void strace_write_flags(FILE *out, const struct constants *set, uint32_t value, bool follows);
void strace_write_quoted(FILE *out, const char *bytes, size_t size, bool is_cut);
argument_shower strace_show_vector;

/* structs.c */
argument_shower strace_show_time, strace_show_status, strace_show_extended_status, strace_show_pair,
    strace_show_address, strace_show_returned_address, strace_show_struct, strace_show_signals,
    strace_show_child_status, strace_show_poll_requests, strace_show_descriptor_set,
    strace_show_event, strace_show_returned_events;
