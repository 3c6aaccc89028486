#include "shell/gdb/connection.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/base/text.h"

enum { ESCAPE = '}', ESCAPE_FLIP = 0x20, CTRL_C = 3 };

int connection_listen(uint16_t *port, struct error *error)
{
    struct sockaddr_in address = {AF_INET, htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 1) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return fd;
    }
    error_set(error, "cannot wait for gdb on port %u: %s; choose another, or 0 for any", *port,
              strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

int connection_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    close(listener);
    return fd;
}

void connection_open(struct connection *connection, int fd)
{
    connection->fd = fd;
    connection->acknowledges = true;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
    fcntl(fd, F_SETSIG, SIGINT);
}

void connection_close(struct connection *connection)
{
    close(connection->fd);
    connection->fd = -1;
}

static int next_byte(struct connection *connection)
{
    if (connection->next == connection->end) {
        ssize_t got = read(connection->fd, connection->arrived, sizeof connection->arrived);
        if (got <= 0)
            return EOF;
        connection->next = 0;
        connection->end = (size_t)got;
    }
    return connection->arrived[connection->next++];
}

static void send_all(const struct connection *connection, const uint8_t *bytes, size_t size)
{
    while (size) {
        ssize_t sent = send(connection->fd, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        bytes += sent > 0 ? sent : 0;
        size -= sent > 0 ? (size_t)sent : 0;
    }
}

/* Between packets come acknowledgements, and a Ctrl-C that has done its work already. */
bool connection_receive(struct connection *connection, char packet[PACKET_MAX + 1])
{
    for (int c; (c = next_byte(connection)) != EOF;) {
        if (c != '$')
            continue;
        size_t length = 0;
        uint8_t sum = 0;
        for (; (c = next_byte(connection)) != EOF && c != '#'; length++, sum += (uint8_t)c)
            if (length < PACKET_MAX)
                packet[length] = (char)c;
        packet[length <= PACKET_MAX ? length : 0] = '\0';
        char digits[3] = "";
        for (size_t i = 0; i < 2 && c != EOF; i++)
            digits[i] = (char)(c = next_byte(connection));
        if (c == EOF)
            break;
        bool is_whole = strtoul(digits, NULL, HEXADECIMAL) == sum;
        if (connection->acknowledges)
            send_all(connection, (const uint8_t *)(is_whole ? "+" : "-"), 1);
        if (is_whole || !connection->acknowledges)
            return true;
    }
    return false;
}

/* The loopback loses nothing, so no acknowledgement is waited for. */
void connection_send(struct connection *connection, const struct buffer *packet)
{
    struct buffer framed = {0};
    buffer_put(&framed, "$", 1);
    for (size_t i = 0; i < packet->size; i++) {
        uint8_t byte = packet->data[i];
        if (byte && strchr("$#*}", byte))
            buffer_put(&framed, (uint8_t[]){ESCAPE, byte ^ ESCAPE_FLIP}, 2);
        else
            buffer_put(&framed, &byte, 1);
    }
    uint8_t sum = 0;
    for (size_t i = 1; i < framed.size; i++)
        sum += framed.data[i];
    char end[sizeof "#00"];
    buffer_put(&framed, end, (size_t)snprintf(end, sizeof end, "#%02x", sum));
    send_all(connection, framed.data, framed.size);
    buffer_clear(&framed);
}

void connection_watch(struct connection *connection, bool on)
{
    fcntl(connection->fd, F_SETFL, on ? O_ASYNC : 0);
    if (on && (memchr(connection->arrived + connection->next, CTRL_C,
                      connection->end - connection->next) ||
               poll(&(struct pollfd){connection->fd, .events = POLLIN}, 1, 0) > 0))
        raise(SIGINT);
}
