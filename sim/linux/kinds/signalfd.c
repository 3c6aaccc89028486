/* Files that are read for the signals that are pending for the reader. */
#include "sim/linux/calls/calls.h"
#include "sim/linux/kinds/kinds.h"
#include "sim/linux/saved/saving.h"

/* struct signalfd_siginfo, which is the same on every ABI. */
enum { SSI_SIGNO, SSI_CODE, SSI_PID, SSI_UID, SSI_TID, SSI_OVERRUN, SSI_STATUS, SSI_INT, SSI_PTR };
static const struct layout signalfd_siginfo_layout = {.size = 128,
                                                      .fields = {[SSI_SIGNO] = {0, 4},
                                                                 [SSI_CODE] = {8, 4},
                                                                 [SSI_PID] = {12, 4},
                                                                 [SSI_UID] = {16, 4},
                                                                 [SSI_TID] = {24, 4},
                                                                 [SSI_OVERRUN] = {32, 4},
                                                                 [SSI_STATUS] = {40, 4},
                                                                 [SSI_INT] = {44, 4},
                                                                 [SSI_PTR] = {48, 8}}};

/* The int of a union sigval, which lies at the start of its pointer. */
static int64_t int_of_value(const struct isa *isa, uint64_t value)
{
    return (int64_t)(isa->big_endian ? value >> CHAR_BIT * (isa->word_bytes - sizeof(int)) : value);
}

static int64_t read_signals(struct call *call, struct file *file, const struct transfer *transfer)
{
    const struct layout *layout = &signalfd_siginfo_layout;
    const signal_set *wanted = file->state;
    if (transfer->size < layout->size)
        return -EINVAL;
    size_t done = 0;
    for (struct signal_info info;
         done + layout->size <= transfer->size && signals_take(call->task, *wanted, &info);
         done += layout->size) {
        const int64_t fields[FIELDS_MAX] = {
            [SSI_SIGNO] = info.number,
            [SSI_CODE] = info.code,
            [SSI_PID] = info.sender,
            [SSI_UID] = info.user,
            [SSI_TID] = info.timer,
            [SSI_OVERRUN] = info.overrun,
            [SSI_STATUS] = info.status,
            [SSI_INT] = int_of_value(call->process->isa, info.value),
            [SSI_PTR] = (int64_t)info.value};
        call_encode_struct(call, transfer->data + done, layout, fields);
    }
    file_note_exhausted(file, POLLIN);
    return done ? (int64_t)done : -EAGAIN;
}

static unsigned poll_signals(struct call *call, struct file *file, unsigned events)
{
    (void)events;
    return signals_pending(call->task) & *(const signal_set *)file->state ? POLLIN : 0;
}

static void watch_signals(struct call *call, struct file *file, unsigned events)
{
    (void)file, (void)events;
    wait_on(call, &call->process->signals);
}

static void close_signals(struct file *file)
{
    free(file->state);
}

static void archive_signals(struct archive *archive, struct file *file)
{
    file->state = archive->reads ? NEW(signal_set) : file->state;
    saving_signal_set(archive, file->state);
}

const struct file_kind signals_kind = {.name = "anon_inode:[signalfd]",
                                       .read = read_signals,
                                       .poll = poll_signals,
                                       .watch = watch_signals,
                                       .close = close_signals,
                                       .archive = archive_signals};

/* descriptor or -1, signals, size of the set, flags */
int64_t sys_signalfd(struct call *call)
{
    signal_set wanted = 0;
    int flags = kinds_creation_flags(call, call->args[3]);
    TRY(flags);
    TRY(signals_get_set(call, call->args[1], call->args[2], &wanted));
    if (call->args[0] == -1) {
        struct file *file = file_simulate(call, &signals_kind, alloc_copy(&wanted, sizeof wanted),
                                          0, flags | O_RDWR);
        return files_add(call->process, file, 0, flags & O_CLOEXEC);
    }
    struct file *file = files_get(&call->process->files, call->args[0]);
    if (!file || file->kind != &signals_kind)
        return file ? -EINVAL : -EBADF;
    *(signal_set *)file->state = wanted;
    wait_wake(file->system, file->activity);
    return call->args[0];
}
