/* Runs the guest for gdb, in both directions, and tells it why that stopped. What the shell says of
 * a stop of its own, such as a crash or a `monitor break`, goes to gdb's console. */
#include <inttypes.h>
#include <signal.h>

#include "shell/gdb/gdb.h"
#include "shell/message.h"
#include "shell/repl/drive.h"
#include "shell/repl/retrace.h"
#include "shell/repl/reverse.h"
#include "shell/repl/stepping.h"
#include "sim/history.h"

/* Replies. */

/* The protocol has numbers of its own. */
static unsigned signal_for_gdb(int number)
{
    enum { UNKNOWN = 143 };
    static const int in_order[] = {0,        SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,   SIGABRT,
                                   0,        SIGFPE,  SIGKILL, SIGBUS,  SIGSEGV, SIGSYS,    SIGPIPE,
                                   SIGALRM,  SIGTERM, SIGURG,  SIGSTOP, SIGTSTP, SIGCONT,   SIGCHLD,
                                   SIGTTIN,  SIGTTOU, SIGIO,   SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF,
                                   SIGWINCH, 0,       SIGUSR1, SIGUSR2};
    for (unsigned i = 0; i < COUNT_OF(in_order); i++)
        if (in_order[i] == number)
            return i;
    return UNKNOWN;
}

static bool tell_stop(struct gdb *gdb, int signal, unsigned thread)
{
    gdb->looked_at = thread + 1;
    return gdb_reply(gdb, "T%02xthread:%x;", signal_for_gdb(signal), gdb->looked_at);
}

static bool tell_point(struct gdb *gdb, const struct gdb_point *point, unsigned running)
{
    static const char *const names[] = {
        [POINT_STORES] = "watch", [POINT_LOADS] = "rwatch", [POINT_ACCESSES] = "awatch"};
    const struct isa *isa = machine_isa(gdb_machine(gdb));
    if (!names[point->kind])
        return tell_stop(gdb, SIGTRAP, running);
    tell_stop(gdb, SIGTRAP,
              gdb_find_view(gdb, point->watch.thread + 1, &(struct view){0}) ? point->watch.thread
                                                                             : running);
    return gdb_reply(gdb, "%s:%" PRIx64 ";", names[point->kind],
                     (uint64_t)uop_signed(point->address, isa->word_bytes));
}

static unsigned running_thread(const struct gdb *gdb)
{
    return machine_thread(gdb_machine(gdb))->number;
}

void gdb_set_status(struct repl *repl, const struct stop *stop)
{
    if (!repl->session->replaying && (stop->reason == STOP_EXITED || stop->signal))
        repl->quit_status = stop->signal ? STATUS_SIGNAL_BASE + stop->signal : stop->status;
}

static bool tell_end(struct gdb *gdb, const struct stop *stop)
{
    bool exited = stop->reason == STOP_EXITED;
    gdb->is_done = true;
    gdb_set_status(gdb->repl, stop);
    return exited ? gdb_reply(gdb, "W%02x", stop->status)
                  : gdb_reply(gdb, "X%02x", signal_for_gdb(stop->signal));
}

/* A guest that a signal has killed stops first, as one that crashes does, to be looked at. */
static bool tell_shells_stop(struct gdb *gdb)
{
    const struct stop *stop = &gdb->repl->last_stop;
    if (stop->reason == STOP_EXITED)
        return tell_end(gdb, stop);
    bool is_fatal = stop->reason == STOP_FAULT || stop->reason == STOP_KILLED;
    tell_stop(gdb,
              is_fatal                           ? stop->signal
              : stop->reason == STOP_INTERRUPTED ? SIGINT
                                                 : SIGTRAP,
              running_thread(gdb));
    return stop->reason != STOP_END_OF_TRACE || gdb_reply(gdb, "replaylog:end;");
}

bool gdb_tell_why_stopped(struct gdb *gdb, const char *text)
{
    (void)text;
    return tell_stop(gdb, SIGTRAP, running_thread(gdb));
}

/* Moving. */

struct motion {
    struct gdb *gdb;
    unsigned thread; /* gdb's id of the one to step, or of the only one to resume; or 0 */
    bool (*make)(const struct motion *motion);
};

static bool move(const struct motion *motion)
{
    struct gdb *gdb = motion->gdb;
    struct view view;
    if (!gdb_find_view(gdb, motion->thread, &view))
        return false;
    repl_select(gdb->repl, view.thread);
    terminal_take_interrupt();
    FILE *earlier = gdb_capture(gdb, &stdout);
    connection_watch(&gdb->connection, true);
    bool moved = motion->make(motion);
    connection_watch(&gdb->connection, false);
    terminal_reclaim(&gdb->repl->terminal);
    if (!moved) {
        printf("%s\n", gdb->repl->error.message);
        tell_stop(gdb, SIGINT, running_thread(gdb));
    }
    gdb_release(&stdout, earlier);
    return true;
}

/* What the last move has stopped for, unless the shell has reported a stop. */
static const struct gdb_point *point_after(const struct gdb *gdb, bool was_quiet)
{
    return was_quiet || gdb->repl->last_stop.reason == STOP_HELD ? gdb_point_reached(gdb) : NULL;
}

/* The schedule is part of the run, so the threads that gdb would keep still run too. They stop for
 * none of its points meanwhile. */
static bool run_forward(const struct motion *motion)
{
    struct gdb *gdb = motion->gdb;
    for (bool quiet = true; quiet;) {
        gdb_arm_points(gdb, true, true);
        quiet = (motion->thread ? drive_with_thread : drive_on)(gdb->repl, EVENT_NEVER);
        gdb_arm_points(gdb, false, true);
        const struct gdb_point *point = point_after(gdb, quiet);
        if (point && (!motion->thread || running_thread(gdb) == motion->thread - 1))
            return tell_point(gdb, point, running_thread(gdb));
        if (point && !quiet) {
            quiet = stepping_events(gdb->repl, 1);
            repl_select(gdb->repl, machine_thread_at(gdb_machine(gdb), motion->thread - 1));
        }
    }
    return tell_shells_stop(gdb);
}

static bool step_forward(const struct motion *motion)
{
    struct gdb *gdb = motion->gdb;
    unsigned thread = gdb->repl->thread->number;
    gdb_arm_points(gdb, true, true);
    bool arrived = stepping_whole_instruction(gdb->repl);
    gdb_arm_points(gdb, false, true);
    const struct gdb_point *point = point_after(gdb, arrived);
    if (point)
        return tell_point(gdb, point, thread);
    return arrived ? tell_stop(gdb, SIGTRAP, thread) : tell_shells_stop(gdb);
}

/* gdb steps MIPS code by a breakpoint where it expects the next instruction. It does not expect a
 * stop in a delay slot, which an event count or Ctrl-C may make. */
static bool is_step_from_slot(const struct gdb *gdb, unsigned thread)
{
    struct view view;
    return gdb_find_view(gdb, thread, &view) && view_cpu(view)->in_slot && view_cpu(view)->taken &&
           gdb_has_breakpoint(gdb, view_cpu(view)->pc + INSN_BYTES);
}

static bool resume(struct gdb *gdb, bool steps, unsigned thread)
{
    const struct stop *final = machine_final_stop(gdb_machine(gdb));
    if (final)
        return tell_end(gdb, final);
    steps |= is_step_from_slot(gdb, thread);
    return move(&(struct motion){gdb, thread, .make = steps ? step_forward : run_forward});
}

bool gdb_continue(struct gdb *gdb, const char *text)
{
    return !*text && resume(gdb, false, gdb->moved);
}

bool gdb_step(struct gdb *gdb, const char *text)
{
    return !*text && resume(gdb, true, gdb->moved ? gdb->moved : gdb->looked_at);
}

/* The actions of vCont. The only signal that gdb can pass on is that of a crash, which then ends
 * the guest. */
bool gdb_resume(struct gdb *gdb, const char *text)
{
    unsigned stepped = 0, only = 0, actions = 0;
    bool steps = false, passes_signal = false;
    for (; *text; actions++) {
        char action = *text++;
        if (!strchr("cCsS", action))
            return false;
        passes_signal |= action == 'C' || action == 'S';
        text += strcspn(text, ":;");
        only = 0;
        if (*text && *text++ == ':' && !gdb_take_thread(&text, &only))
            return false;
        if (action == 's' || action == 'S') {
            steps = true;
            stepped = only;
        }
    }
    if (passes_signal && gdb->repl->last_stop.reason == STOP_FAULT)
        return tell_end(gdb, &gdb->repl->last_stop);
    return resume(gdb, steps, steps ? stepped : actions == 1 ? only : 0);
}

bool gdb_detach(struct gdb *gdb, const char *text)
{
    (void)text;
    gdb->is_done = true;
    gdb->runs_on = true;
    return gdb_reply(gdb, "OK");
}

/* Backward. */

struct search {
    struct quarry quarry;
    struct gdb *gdb;
    uint64_t present;
    struct gdb_point latest;
};

static struct events prepare(struct quarry *quarry)
{
    struct gdb *gdb = CONTAINER_OF(quarry, struct search, quarry)->gdb;
    ARRAY_EACH (point, gdb->points)
        point->watch.hit_at = EVENT_NEVER;
    return breakpoints_prepare(&gdb->repl->breakpoints);
}

static bool is_here(struct quarry *quarry, struct point *point)
{
    struct search *search = CONTAINER_OF(quarry, struct search, quarry);
    const struct gdb_point *reached = gdb_point_reached(search->gdb);
    if (reached && reached->kind >= POINT_STORES)
        *point = (struct point){point->event - 1, reached->watch.thread};
    if (!reached || point->event >= search->present)
        return false;
    search->latest = *reached;
    return true;
}

/* The machine has come here from `origin`. If the shell has a stop between, it goes there. */
static bool go_back(struct gdb *gdb, uint64_t origin, bool *stopped)
{
    struct point point = {machine_now(gdb_machine(gdb)), running_thread(gdb)};
    return reverse_unless_stopped(gdb->repl, origin, point, stopped);
}

static bool tell_start(struct gdb *gdb)
{
    return tell_stop(gdb, SIGTRAP, running_thread(gdb)) && gdb_reply(gdb, "replaylog:begin;");
}

static bool run_backward(const struct motion *motion)
{
    struct gdb *gdb = motion->gdb;
    struct repl *repl = gdb->repl;
    struct search search = {{prepare, is_here}, gdb, .present = machine_now(gdb_machine(gdb))};
    bool found = false, stopped = false;
    gdb_arm_points(gdb, true, false);
    bool went = travel_search(repl->session, history_first(repl->session->history), &search.quarry,
                              &found, &repl->error);
    gdb_arm_points(gdb, false, false);
    drive_note_travel(repl);
    if (!went || !go_back(gdb, search.present, &stopped))
        return false;
    if (stopped || !found)
        return stopped ? tell_shells_stop(gdb) : tell_start(gdb);
    /* Seen from later, "before the access" is after it. */
    if (search.latest.kind >= POINT_STORES && gdb_steps_over_watches(repl_isa(repl))) {
        went = travel_to(repl->session, machine_now(gdb_machine(gdb)) + 1, &(struct stop){0},
                         &repl->error);
        drive_note_travel(repl);
    }
    return went && tell_point(gdb, &search.latest, running_thread(gdb));
}

/* Runs the next instruction, if there is a watchpoint that it could hit. */
static const struct gdb_point *watch_hit_next(struct gdb *gdb)
{
    if (!gdb_has_watch(gdb))
        return NULL;
    struct events limits = events_never();
    uint64_t next = limits.of[EVENT_INSTRUCTIONS] = machine_now(gdb_machine(gdb)) + 1;
    gdb_arm_points(gdb, true, false);
    session_run(gdb->repl->session, &limits);
    gdb_arm_points(gdb, false, false);
    const struct gdb_point *point = gdb_point_reached(gdb);
    return point && point->kind >= POINT_STORES && point->watch.hit_at == next ? point : NULL;
}

static bool step_backward(const struct motion *motion)
{
    struct gdb *gdb = motion->gdb;
    struct repl *repl = gdb->repl;
    struct retrace retrace = {repl->session, repl->thread->number, .error = &repl->error};
    uint64_t origin = machine_now(gdb_machine(gdb));
    bool found = retrace_instruction(&retrace);
    struct point before = {machine_now(gdb_machine(gdb)), retrace.thread};
    const struct gdb_point *hit = found ? watch_hit_next(gdb) : NULL;
    bool stays = !found || (hit && gdb_steps_over_watches(repl_isa(repl)));
    bool went = (stays ? travel_to(repl->session, origin, &(struct stop){0}, &repl->error)
                       : travel_to_point(repl->session, before, &repl->error)) &&
                !retrace.failed;
    drive_note_travel(repl);
    if (went && hit)
        return tell_point(gdb, hit, retrace.thread);
    return went && (found ? tell_stop(gdb, SIGTRAP, retrace.thread) : tell_start(gdb));
}

bool gdb_continue_backward(struct gdb *gdb, const char *text)
{
    return !*text && move(&(struct motion){gdb, .make = run_backward});
}

bool gdb_step_backward(struct gdb *gdb, const char *text)
{
    return !*text &&
           move(&(struct motion){gdb, gdb->moved ? gdb->moved : gdb->looked_at, step_backward});
}
