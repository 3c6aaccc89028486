/* Packets of gdb's remote protocol, over one connection to the loopback address. */
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

enum { PACKET_MAX = 1 << 14 };

struct connection {
    int fd;
    bool acknowledges;
    size_t next, end; /* of what has arrived */
    uint8_t arrived[PACKET_MAX];
};

/* Port 0 is any that is free, and `*port` becomes the one chosen. Returns the socket, or -1. */
int connection_listen(uint16_t *port, struct error *error);
/* Closes the listener. Returns the socket, or -1 if a signal came first. */
int connection_accept(int listener);
void connection_open(struct connection *connection, int fd); /* takes `fd` over */
void connection_close(struct connection *connection);

/* False once gdb has gone, or a signal has come. A packet that is too long is taken as empty. */
bool connection_receive(struct connection *connection, char packet[PACKET_MAX + 1]);
/* Escapes what must be. */
void connection_send(struct connection *connection, const struct buffer *packet);

/* While this is on, anything from gdb, which can only be its Ctrl-C, raises SIGINT. */
void connection_watch(struct connection *connection, bool on);
