/* gdb's breakpoints and watchpoints. They are apart from the shell's, which stop a run too. */
#include "isa/alpha/alpha.h"
#include "shell/gdb/gdb.h"
#include "sim/mmu.h"

enum { MOST_POINTS = 1 << 16 };

static bool is_watch(const struct gdb_point *point)
{
    return point->kind >= POINT_STORES;
}

static bool take_point(const struct gdb *gdb, const char *text, struct gdb_point *point)
{
    uint64_t kind, address, size;
    if (!gdb_take_number(&text, ',', &kind) || kind > POINT_ACCESSES ||
        !gdb_take_number(&text, ',', &address) || !gdb_take_number(&text, ';', &size))
        return false;
    *point = (struct gdb_point){
        (enum point_kind)kind, address & machine_isa(gdb_machine(gdb))->address_mask,
        .watch = {.size = size, .loads = kind > POINT_STORES, .stores = kind != POINT_LOADS}};
    return true;
}

static bool find_watched(const struct gdb *gdb, struct gdb_point *point)
{
    struct view view;
    if (!gdb_find_view(gdb, gdb->looked_at, &view))
        return false;
    point->watch.space = view.thread->space;
    return mmu_find_range(view_memory(view), point->address, point->watch.size,
                          &point->watch.start);
}

bool gdb_insert_point(struct gdb *gdb, const char *text)
{
    struct gdb_point point;
    if (!take_point(gdb, text, &point) || gdb->points.count >= MOST_POINTS ||
        (is_watch(&point) && !find_watched(gdb, &point)))
        return false;
    ARRAY_PUSH(gdb->points, point);
    return gdb_reply(gdb, "OK");
}

bool gdb_remove_point(struct gdb *gdb, const char *text)
{
    struct gdb_point wanted;
    if (!take_point(gdb, text, &wanted))
        return false;
    ARRAY_EACH (point, gdb->points) {
        if (point->kind == wanted.kind && point->address == wanted.address &&
            point->watch.size == wanted.watch.size) {
            *point = gdb->points.items[--gdb->points.count];
            return gdb_reply(gdb, "OK");
        }
    }
    return false;
}

bool gdb_steps_over_watches(const struct isa *isa)
{
    return isa != &alpha_isa;
}

void gdb_arm_points(struct gdb *gdb, bool on, bool forward)
{
    struct machine *machine = gdb_machine(gdb);
    ARRAY_EACH (point, gdb->points) {
        point->watch.stops_before = forward && gdb_steps_over_watches(machine_isa(machine));
        if (is_watch(point))
            (on ? machine_add_watch : machine_remove_watch)(machine, &point->watch);
        else
            (on ? machine_add_breakpoint : machine_remove_breakpoint)(machine, point->address);
    }
}

bool gdb_has_breakpoint(const struct gdb *gdb, guest_addr address)
{
    ARRAY_EACH (point, gdb->points)
        if (!is_watch(point) && point->address == address)
            return true;
    return false;
}

bool gdb_has_watch(const struct gdb *gdb)
{
    ARRAY_EACH (point, gdb->points)
        if (is_watch(point))
            return true;
    return false;
}

const struct gdb_point *gdb_point_reached(const struct gdb *gdb)
{
    const struct machine *machine = gdb_machine(gdb);
    bool arrives = machine_thread(machine)->process == gdb->process &&
                   breakpoints_is_new_place(&gdb->repl->breakpoints);
    const struct gdb_point *reached = NULL;
    ARRAY_EACH (point, gdb->points) {
        if (is_watch(point) && point->watch.hit_at == machine_now(machine))
            return point;
        if (!is_watch(point) && arrives && point->address == machine_cpu(machine)->pc)
            reached = point;
    }
    return reached;
}
