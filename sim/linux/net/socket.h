/* Sockets. Each has a host socket, which holds its options and its name, so that processes outside
 * can reach it. But when the other end is a guest's too, nothing passes through the host: the bytes
 * go straight into that one's queue, and so runs repeat. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sim/linux/call.h"

/* Closing a socket closes those in its queue, and so on, which must not exhaust qsim's stack. */
enum { SOCKETS_MAX = 10000 };

/* In the host's form. */
struct address {
    socklen_t size; /* 0 if there is none */
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_un) + 1]; /* so that a path always ends */
    };
};

/* What goes with a message's bytes. */
struct envelope {
    struct address address;      /* where it is to go, or whence it came */
    ARRAY(struct file *) rights; /* with a reference each */
    bool is_truncated;
};

struct packet {
    struct packet *next;
    struct envelope envelope;
    size_t size, taken;
    uint8_t data[];
};

struct socket {
    struct file *file;
    int family, type;
    enum {
        SOCKET_ON_HOST, /* if it is connected, then through the host */
        SOCKET_LISTENING,
        SOCKET_JOINED, /* to a guest's socket */
    } state;
    struct address name;      /* if it is bound or joined */
    struct address peer_name; /* if it is joined, or a connected datagram socket */
    bool is_bound;
    dev_t device; /* of the file that it is bound to */
    ino_t inode;
    struct ucred owner, peer_owner;

    struct socket *peer;          /* NULL once that is closed */
    ARRAY(struct file *) backlog; /* guests' connections that are yet to be accepted */
    struct packet *first, *last;
    size_t held;   /* the packets' bytes, with a little for each packet */
    size_t wanted; /* by a read with MSG_WAITALL, which the queue must be able to hold */
    bool is_read_shut, is_write_shut;
    int error; /* an errno for the next call */
};

extern const struct file_kind socket_kind;

/* socket.c */

/* Makes a host socket for it if `host` is -1. Returns 0 or minus an errno. */
int socket_create(struct call *call, int host, int family, int type, struct socket **created);
/* Gives the socket that a call's first argument is, or -ENOTSOCK. */
int socket_of(const struct call *call, struct socket **socket);
void socket_join(struct socket *a, struct socket *b);
/* Tells the calls that wait on it that it has changed. */
void socket_note(const struct socket *socket, unsigned events);
/* Drops the sockets that only messages in each other's queues keep open. */
void sockets_clear(struct system *system);

/* queue.c */

int64_t socket_read(struct call *call, struct file *file, const struct transfer *transfer);
int64_t socket_write(struct call *call, struct file *file, const struct transfer *transfer);
int64_t socket_count_unread(struct file *file);
bool socket_has_room(const struct socket *receiver);
void socket_drop_packets(struct socket *socket);
void envelope_clear(struct envelope *envelope);

/* address.c. Functions that return an int give 0 or minus an errno. */

int address_get(const struct call *call, guest_addr from, int64_t size, struct address *address);
/* The guest's int at `size_at` says how much room there is, and is then set to the full size. */
int address_put(const struct call *call, const struct address *address, guest_addr to,
                guest_addr size_at);

/* Where an address leads. */
struct route {
    struct socket *guest; /* NULL if that is outside */
    struct address host;  /* the same place for the host's calls, until route_close */
    struct location location;
};

int route_find(struct call *call, const struct socket *from, const struct address *to,
               struct route *route);
void route_close(struct route *route);
/* With a port of 0 or a name of no length, it chooses one, the same in every run. */
int socket_bind(struct call *call, struct socket *socket, struct address name);
/* Binds an IP socket that is not bound yet to any address. */
int socket_bind_somewhere(struct call *call, struct socket *socket);
/* Names the two ends of a connection that `client` makes to `to`. */
void socket_name_ends(struct socket *client, struct socket *server, const struct socket *listener,
                      const struct address *to);
/* The sender's name, as the receiver of what it sends to `to` sees that. */
struct address socket_name_for(const struct socket *sender, const struct socket *receiver,
                               const struct address *to);
/* A connected datagram socket hears only from its peer. */
bool socket_hears(const struct socket *receiver, const struct socket *sender,
                  const struct address *from);
