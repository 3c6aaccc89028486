/* The kinds of open file that more than their own source file knows of. */
#pragma once

#include "sim/linux/call.h"

/* host.c */

extern const struct file_kind host_kind, random_kind;
/* Three of its operations, for other kinds that have a host's descriptor. */
unsigned host_poll_file(struct call *call, struct file *file, unsigned events);
void host_watch_file(struct call *call, struct file *file, unsigned events);
int64_t host_count_unread(struct file *file);
/* Opens what a path has led to on the host. It may wait, for the other end of a named pipe. */
int host_open(struct call *call, const struct location *location, int flags, unsigned mode,
              struct file **file);
/* The events that hold for a host's descriptor. */
unsigned host_poll(int host, unsigned events);
/* Has the call try again soon, for a change outside that no descriptor would tell of. */
void host_watch_for_a_moment(struct call *call);

/* stream.c: hermetic stdio. Whatever it is, it acts as a pipe that is always ready. */

extern const struct file_kind stream_kind;
/* Makes a host file into the stream with that descriptor. */
void stream_adopt(struct file *file, int number);

/* pipe.c */

extern const struct file_kind pipe_kind;
/* Sets the capacity, unless `bytes` is negative. Returns it, or minus an errno. */
int64_t pipe_resize(struct file *file, int64_t bytes);

/* counters.c, epoll.c and signalfd.c */

extern const struct file_kind event_kind, timer_kind, epoll_kind, signals_kind;

/* Takes a guest's flags that may only be O_NONBLOCK and O_CLOEXEC, by any of their names. Returns
 * the host's, or -EINVAL. */
int kinds_creation_flags(const struct call *call, int64_t guest_flags);
