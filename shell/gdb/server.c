#include "shell/gdb/server.h"

#include "shell/gdb/gdb.h"
#include "shell/message.h"
#include "shell/repl/command.h"
#include "shell/repl/drive.h"

static bool say_ok(struct gdb *gdb, const char *text)
{
    (void)text;
    return gdb_reply(gdb, "OK");
}

static bool list_features(struct gdb *gdb, const char *text)
{
    (void)text;
    return gdb_reply(gdb,
                     "PacketSize=%x;QStartNoAckMode+;vContSupported+;ReverseContinue+;ReverseStep+;"
                     "qXfer:features:read+;qXfer:exec-file:read+;qXfer:auxv:read+",
                     PACKET_MAX);
}

static bool stop_acknowledging(struct gdb *gdb, const char *text)
{
    gdb->connection.acknowledges = false;
    return say_ok(gdb, text);
}

static bool list_actions(struct gdb *gdb, const char *text)
{
    (void)text;
    return gdb_reply(gdb, "vCont;c;C;s;S");
}

/* The guest was started for gdb, so quitting that kills it. */
static bool deny_attaching(struct gdb *gdb, const char *text)
{
    (void)text;
    return gdb_reply(gdb, "0");
}

static bool end(struct gdb *gdb, const char *text)
{
    gdb->is_done = true;
    return say_ok(gdb, text);
}

static bool monitor(struct gdb *gdb, const char *text)
{
    struct buffer line = {0};
    gdb_take_bytes(&text, &line);
    if (!line.size)
        buffer_put(&line, "help", strlen("help"));
    buffer_put(&line, "", 1);
    struct view view;
    if (gdb_find_view(gdb, gdb->looked_at, &view))
        repl_select(gdb->repl, view.thread);
    uint64_t before = machine_now(gdb_machine(gdb));

    FILE *out = gdb_capture(gdb, &stdout), *err = gdb_capture(gdb, &stderr);
    command_execute(gdb->repl, (char *)line.data, "");
    if (machine_now(gdb_machine(gdb)) != before) {
        gdb->looked_at = 0;
        puts("gdb does not know of this move until `maintenance flush register-cache`.");
    }
    gdb_release(&stdout, out);
    gdb_release(&stderr, err);
    buffer_clear(&line);
    gdb->is_done = gdb->repl->quitting;
    return gdb_reply(gdb, "OK");
}

/* The first whose prefix fits gets the packet. Any other has an empty reply. */
static const struct handler {
    const char *prefix;
    bool (*handle)(struct gdb *gdb, const char *text);
} handlers[] = {
    {"qSupported", list_features},
    {"QStartNoAckMode", stop_acknowledging},
    {"qAttached", deny_attaching},
    {"qSymbol:", say_ok},
    {"qRcmd,", monitor},
    {"qXfer:", gdb_read_object},
    {"vFile:", gdb_use_file},
    {"qfThreadInfo", gdb_list_first_threads},
    {"qsThreadInfo", gdb_list_more_threads},
    {"qThreadExtraInfo,", gdb_describe_thread},
    {"qC", gdb_name_running_thread},
    {"H", gdb_select_thread},
    {"T", gdb_check_thread},
    {"g", gdb_read_registers},
    {"P", gdb_write_register},
    {"m", gdb_read_memory},
    {"M", gdb_write_memory},
    {"Z", gdb_insert_point},
    {"z", gdb_remove_point},
    {"?", gdb_tell_why_stopped},
    {"vCont?", list_actions},
    {"vCont;", gdb_resume},
    {"c", gdb_continue},
    {"s", gdb_step},
    {"bc", gdb_continue_backward},
    {"bs", gdb_step_backward},
    {"D", gdb_detach},
    {"vKill", end},
    {"k", end},
};

static void answer(struct gdb *gdb, const char *packet)
{
    gdb->reply.size = 0;
    for (const struct handler *row = handlers; row < handlers + COUNT_OF(handlers); row++) {
        if (strncmp(packet, row->prefix, strlen(row->prefix)) != 0)
            continue;
        if (!row->handle(gdb, packet + strlen(row->prefix))) {
            gdb->reply.size = 0;
            gdb_reply(gdb, "E01");
        }
        break;
    }
    connection_send(&gdb->connection, &gdb->reply);
}

static void run_to_the_end(struct repl *repl)
{
    breakpoints_delete_all(&repl->breakpoints);
    while (drive_on(repl, EVENT_NEVER))
        continue;
    gdb_set_status(repl, &repl->last_stop);
}

void gdb_serve_socket(struct repl *repl, int socket)
{
    struct gdb *gdb = NEW(struct gdb);
    gdb->repl = repl;
    gdb->process = machine_thread(repl_machine(repl))->process;
    char *packet = alloc_zeroed(PACKET_MAX + 1, 1);
    connection_open(&gdb->connection, socket);
    while (!gdb->is_done && connection_receive(&gdb->connection, packet))
        answer(gdb, packet);
    connection_close(&gdb->connection);
    if (gdb->runs_on)
        run_to_the_end(repl);
    gdb_close_files(gdb);
    ARRAY_CLEAR(gdb->points);
    buffer_clear(&gdb->reply);
    free(packet);
    free(gdb);
}

bool gdb_serve(struct repl *repl)
{
    uint16_t port = (uint16_t)repl->options->gdb_port;
    int listener = connection_listen(&port, &repl->error);
    if (listener < 0)
        return false;
    message_print("waiting for gdb; give it `target remote 127.0.0.1:%u`", port);
    int socket = connection_accept(listener);
    if (socket >= 0)
        gdb_serve_socket(repl, socket);
    return true;
}
