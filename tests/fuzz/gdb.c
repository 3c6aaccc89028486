/* gdb's packets, through a pair of sockets. The first byte chooses a guest, and each line of the
 * rest is a packet, which gets its frame and checksum here. A line that starts with '!' is sent as
 * it is. Each is sent once the one before has its answer, or it would count as Ctrl-C. */
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shell/gdb/server.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scene.h"

enum { MOST_ANSWER_BYTES = 1 << 18 };

struct client {
    const uint8_t *next, *end;
    int socket;
    FILE *answers;
    size_t answered;
};

/* Text for gdb's console may come first, in packets that start with an O and a digit. */
static bool await_answer(struct client *client)
{
    for (int byte, last = 0, before_last = 0, is_text = false;
         (byte = getc(client->answers)) != EOF; before_last = last, last = byte) {
        if (before_last == '$')
            is_text = last == 'O' && byte != 'K';
        if (byte == '$')
            is_text = false;
        if (++client->answered > MOST_ANSWER_BYTES || (byte == '#' && !is_text))
            return byte == '#';
    }
    return false;
}

static bool send_line(struct client *client, const uint8_t *line, size_t length)
{
    if (length && *line == '!')
        return write(client->socket, line + 1, length - 1) >= 0;
    struct buffer packet = {0};
    uint8_t sum = 0;
    buffer_put(&packet, "$", 1);
    for (size_t i = 0; i < length && line[i] != '#'; sum += line[i++])
        buffer_put(&packet, &line[i], 1);
    char end[sizeof "#00"];
    buffer_put(&packet, end, (size_t)snprintf(end, sizeof end, "#%02x", sum));
    bool is_sent = write(client->socket, packet.data, packet.size) > 0;
    buffer_clear(&packet);
    return is_sent && await_answer(client);
}

static void *play_gdb(void *context)
{
    struct client *client = context;
    for (bool goes_on = true; goes_on && client->next < client->end;) {
        const uint8_t *line = client->next, *end = memchr(line, '\n', client->end - line);
        client->next = end ? end + 1 : client->end;
        goes_on = send_line(client, line, (end ? end : client->end) - line);
    }
    fclose(client->answers);
    return NULL;
}

void fuzz_one(const uint8_t *data, size_t size)
{
    int sockets[2];
    if (!size || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return;
    /* What is sent as it is may leave both sides waiting. */
    const struct timeval patience = {.tv_usec = 200000};
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(sockets[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct client client = {data + 1, data + size, sockets[0], .answers = fdopen(sockets[0], "r")};
    struct repl *repl = scene_create(data[0]);
    pthread_t thread;
    pthread_create(&thread, NULL, play_gdb, &client);
    gdb_serve_socket(repl, sockets[1]);
    pthread_join(thread, NULL);
    scene_destroy(repl);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return scene_mutate_script(data, size, most, seed);
}
