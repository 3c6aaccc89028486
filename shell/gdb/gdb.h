/* What the server's files share. A handler gets the rest of its packet, and adds to `reply`. One
 * that returns false has the reply be an error. */
#pragma once

#include <stdio.h>

#include "shell/gdb/connection.h"
#include "shell/repl/state.h"

/* As the Z packets number them. */
enum point_kind { POINT_SOFTWARE, POINT_HARDWARE, POINT_STORES, POINT_LOADS, POINT_ACCESSES };

/* One of gdb's breakpoints or watchpoints. */
struct gdb_point {
    enum point_kind kind;
    guest_addr address;
    struct watch watch;
};

struct gdb {
    struct repl *repl;
    struct connection connection;
    struct buffer reply;
    bool is_done, runs_on;

    uint32_t process;          /* the one that gdb is debugging */
    unsigned looked_at, moved; /* gdb's ids of threads; 0 for whichever runs */
    unsigned next_listed;      /* the number of a thread */
    ARRAY(struct gdb_point) points;
    ARRAY(int) files; /* open for gdb; -1 once closed */
};

static inline struct machine *gdb_machine(const struct gdb *gdb)
{
    return repl_machine(gdb->repl);
}

/* packet.c */
PRINTF_LIKE(2, 3) bool gdb_reply(struct gdb *gdb, const char *format, ...); /* returns true */
bool gdb_reply_hex(struct gdb *gdb, const void *bytes, size_t size);
/* A number in hex, and the one character after it if that is `separator`; else the packet's end. */
bool gdb_take_number(const char **text, char separator, uint64_t *number);
/* Pairs of hex digits, as far as they go. */
void gdb_take_bytes(const char **text, struct buffer *bytes);
/* Between these two, what qsim prints on `*stream` goes to gdb's console. */
FILE *gdb_capture(struct gdb *gdb, FILE **stream);
void gdb_release(FILE **stream, FILE *earlier);

/* threads.c */
/* False if there is no such thread that can be looked at. */
bool gdb_find_view(const struct gdb *gdb, unsigned id, struct view *view);
bool gdb_take_thread(const char **text, unsigned *id);
bool gdb_select_thread(struct gdb *gdb, const char *text);
bool gdb_check_thread(struct gdb *gdb, const char *text);
bool gdb_name_running_thread(struct gdb *gdb, const char *text);
bool gdb_list_first_threads(struct gdb *gdb, const char *text);
bool gdb_list_more_threads(struct gdb *gdb, const char *text);
bool gdb_describe_thread(struct gdb *gdb, const char *text);

/* state.c */
const char *gdb_architecture(const struct isa *isa);
/* Empty if gdb knows the ISA's registers by itself. */
void gdb_describe_registers(const struct isa *isa, FILE *out);
bool gdb_read_registers(struct gdb *gdb, const char *text);
bool gdb_write_register(struct gdb *gdb, const char *text);
bool gdb_read_memory(struct gdb *gdb, const char *text);
bool gdb_write_memory(struct gdb *gdb, const char *text);

/* objects.c */
bool gdb_read_object(struct gdb *gdb, const char *text);
bool gdb_use_file(struct gdb *gdb, const char *text);
void gdb_close_files(struct gdb *gdb);

/* points.c */
bool gdb_insert_point(struct gdb *gdb, const char *text);
bool gdb_remove_point(struct gdb *gdb, const char *text);
/* They are in the machine only while it moves. */
void gdb_arm_points(struct gdb *gdb, bool on, bool forward);
bool gdb_has_breakpoint(const struct gdb *gdb, guest_addr address);
bool gdb_has_watch(const struct gdb *gdb);
/* The one that the machine has stopped for, or NULL. */
const struct gdb_point *gdb_point_reached(const struct gdb *gdb);
/* Whether gdb takes the processor to stop before a watched access, and steps over it itself. */
bool gdb_steps_over_watches(const struct isa *isa);

/* motion.c */
/* Makes qsim's exit status that of a guest that has ended so. */
void gdb_set_status(struct repl *repl, const struct stop *stop);
bool gdb_tell_why_stopped(struct gdb *gdb, const char *text);
bool gdb_resume(struct gdb *gdb, const char *text);
bool gdb_continue(struct gdb *gdb, const char *text);
bool gdb_step(struct gdb *gdb, const char *text);
bool gdb_continue_backward(struct gdb *gdb, const char *text);
bool gdb_step_backward(struct gdb *gdb, const char *text);
bool gdb_detach(struct gdb *gdb, const char *text);
