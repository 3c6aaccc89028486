/* The threads that gdb sees: those of its process, and whichever is running. */
#include <inttypes.h>
#include <limits.h>

#include "shell/gdb/gdb.h"

static bool is_seen(const struct gdb *gdb, const struct thread *thread)
{
    return thread == machine_thread(gdb_machine(gdb)) ||
           (!thread->ended && thread->process == gdb->process);
}

bool gdb_find_view(const struct gdb *gdb, unsigned id, struct view *view)
{
    *view = view_running(gdb_machine(gdb));
    if (id > machine_thread_count(view->machine))
        return false;
    if (id)
        view->thread = machine_thread_at(view->machine, id - 1);
    return is_seen(gdb, view->thread);
}

bool gdb_take_thread(const char **text, unsigned *id)
{
    uint64_t number = 0;
    if (strncmp(*text, "-1", 2) == 0)
        *text += 2 + ((*text)[2] == ';');
    else if (!gdb_take_number(text, ';', &number) || number > UINT_MAX)
        return false;
    *id = (unsigned)number;
    return true;
}

static bool take_view(struct gdb *gdb, const char *text, unsigned *id, struct view *view)
{
    return gdb_take_thread(&text, id) && gdb_find_view(gdb, *id, view);
}

bool gdb_select_thread(struct gdb *gdb, const char *text)
{
    unsigned id;
    if (!*text || !take_view(gdb, text + 1, &id, &(struct view){0}))
        return false;
    *(*text == 'c' ? &gdb->moved : &gdb->looked_at) = id;
    return gdb_reply(gdb, "OK");
}

bool gdb_check_thread(struct gdb *gdb, const char *text)
{
    return take_view(gdb, text, &(unsigned){0}, &(struct view){0}) && gdb_reply(gdb, "OK");
}

bool gdb_name_running_thread(struct gdb *gdb, const char *text)
{
    return !*text && gdb_reply(gdb, "QC%x", view_thread_id(view_running(gdb_machine(gdb))));
}

bool gdb_list_first_threads(struct gdb *gdb, const char *text)
{
    gdb->next_listed = 0;
    return gdb_list_more_threads(gdb, text);
}

bool gdb_list_more_threads(struct gdb *gdb, const char *text)
{
    (void)text;
    const struct machine *machine = gdb_machine(gdb);
    while (gdb->next_listed < machine_thread_count(machine) && gdb->reply.size < PACKET_MAX / 2)
        if (is_seen(gdb, machine_thread_at(machine, gdb->next_listed++)))
            gdb_reply(gdb, "%c%x", gdb->reply.size ? ',' : 'm', gdb->next_listed);
    return gdb->reply.size || gdb_reply(gdb, "l");
}

bool gdb_describe_thread(struct gdb *gdb, const char *text)
{
    struct view view;
    if (!take_view(gdb, text, &(unsigned){0}, &view))
        return false;
    char *words = alloc_printf("id %" PRIu32 ", processor %u, %" PRIu64 " instructions",
                               view.thread->id, view.thread->processor,
                               machine_thread_instructions(view.machine, view.thread));
    gdb_reply_hex(gdb, words, strlen(words));
    free(words);
    return true;
}
