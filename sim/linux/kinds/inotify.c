/* inotify. The host watches, and its events, whose flags are the same on every ABI, need only the
 * guest's byte order. */
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"

static int64_t read_events(struct call *call, struct file *file, const struct transfer *transfer)
{
    int64_t count = host_kind.read(call, file, transfer);
    for (int64_t at = 0; at < count;) {
        struct inotify_event event;
        memcpy(&event, transfer->data + at, sizeof event);
        const uint32_t words[] = {event.wd, event.mask, event.cookie, event.len};
        for (size_t i = 0; i < COUNT_OF(words); i++)
            bytes_store(transfer->data + at + i * sizeof *words, sizeof *words,
                        call->process->isa->big_endian, words[i]);
        at += (int64_t)(sizeof event + event.len);
    }
    return count;
}

static const struct file_kind inotify_kind = {.name = "anon_inode:inotify",
                                              .read = read_events,
                                              .poll = host_poll_file,
                                              .watch = host_watch_file,
                                              .count_unread = host_count_unread};

/* flags */
int64_t sys_inotify_init(struct call *call)
{
    int flags = kinds_creation_flags(call, call->args[0]);
    TRY(flags);
    int host = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    TRY(host_result(host));
    struct file *file = file_simulate(call, &inotify_kind, NULL, 0, flags | O_RDONLY);
    file->host = host;
    return files_add(call->process, file, 0, flags & O_CLOEXEC);
}

/* file, folder, path, events */
int64_t sys_inotify_add_watch(struct call *call)
{
    uint32_t events = call->args[3];
    struct location *at = NULL;
    if (call->files[0]->kind != &inotify_kind)
        return -EINVAL;
    TRY(call_locate(call, 1, events & IN_DONT_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &at));
    int host = location_open(call->process, at, O_PATH, 0);
    TRY(host);
    char link[NAME_MAX];
    path_of_descriptor(host, link);
    int64_t watch =
        host_result(inotify_add_watch(call->files[0]->host, link, events & ~IN_DONT_FOLLOW));
    close(host);
    return watch;
}

/* file, watch */
int64_t sys_inotify_rm_watch(struct call *call)
{
    if (call->files[0]->kind != &inotify_kind)
        return -EINVAL;
    return host_result(inotify_rm_watch(call->files[0]->host, (int)call->args[1]));
}
