/* The shape of strace's lines. */
#include "sim/linux/strace.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "sim/base/text.h"

struct line {
    struct system *system;
    FILE *out;
    char *text;
    size_t size;
};

/* Threads are named once there has been more than one. */
static FILE *begin(struct line *line, struct system *system, int id)
{
    line->system = system;
    line->out = text_open_stream(&line->text, &line->size);
    if (system->next_id > GUEST_PID + 1)
        fprintf(line->out, "[pid %d] ", id);
    return line->out;
}

static void finish(struct line *line)
{
    struct system *system = line->system;
    fclose(line->out);
    if (system->held_lines) {
        ARRAY_PUSH(*system->held_lines, line->text);
        return;
    }
    system->strace(line->text);
    free(line->text);
}

/* Writes the arguments from `first` up to `end`. */
static void write_arguments(FILE *out, const struct call *call, size_t first, size_t end,
                            int64_t result)
{
    const char *letters = call->row->arguments;
    for (size_t i = first; i < end; i++) {
        if (strchr(CONSTANT_LETTERS, letters[i]))
            continue;
        strace_write_argument(out, call, (unsigned)i, result);
        if (letters[i + 1 + strspn(letters + i + 1, CONSTANT_LETTERS)])
            fputs(", ", out);
    }
}

static void write_result(FILE *out, const struct call *call, int64_t result)
{
    int error = result == -ESIGNALLED ? EINTR : (int)-result;
    if (result == -EWAITING && !call->result_is_unsigned)
        fputs("? (to be restarted after a signal)", out);
    else if (call->stop->reason == STOP_REFUSED || call->stop->reason == STOP_DIVERTED ||
             task_is_ending(call->task))
        fputs(result == 0 && call->task->exec ? "0" : "?", out);
    else if (result < 0 && !call->result_is_unsigned)
        fprintf(out, "-1 %s (%s)", strerrorname_np(error), strerrordesc_np(error));
    else
        fprintf(out, strchr(call->row->arguments, 'X') ? "%#" PRIx64 : "%" PRIu64, result);
    if (call->has_second_result && result >= 0)
        fprintf(out, ", %" PRIu64, call->second_result);
}

static void write_call(const struct call *call, uint64_t number, int64_t result)
{
    struct system *system = call->process->system;
    struct task *task = call->task;
    /* A lone sleep ends before anything else could be shown. */
    bool waits = call->stop->reason == STOP_WAITING && task->state == TASK_WAITING;
    bool is_lone_sleep =
        system->tasks.count == 1 && task->wait.deadline != WAIT_FOREVER && !task->wait.hosts.count;
    if (call->stop->reason == STOP_INTERRUPTED ||
        (waits && (task->is_shown_waiting || is_lone_sleep)))
        return;

    struct line line;
    FILE *out = begin(&line, system, task->id);
    const char *letters = call->row->handler ? call->row->arguments : "";
    size_t given = strcspn(letters, RETURNED_LETTERS);
    if (task->is_shown_waiting)
        fprintf(out, "<... %s resumed>", call->row->name);
    else if (call->row->name)
        fprintf(out, "%s(%s", call->row->name, call->row->handler ? "" : "...");
    else
        fprintf(out, "syscall_%" PRIu64 "(...", number);
    write_arguments(out, call, task->is_shown_waiting ? given : 0, waits ? given : strlen(letters),
                    result);
    fputs(waits ? " <unfinished ...>" : ") = ", out);
    if (!waits)
        write_result(out, call, result);
    task->is_shown_waiting = waits;
    finish(&line);
}

void strace_begin_call(const struct call *call, struct held_lines *held)
{
    call->process->system->held_lines = held;
}

void strace_call(const struct call *call, uint64_t number, int64_t result)
{
    struct system *system = call->process->system;
    struct held_lines *held = system->held_lines;
    system->held_lines = NULL;
    if (!system->strace)
        return;
    write_call(call, number, result);
    ARRAY_EACH (text, *held) {
        system->strace(*text);
        free(*text);
    }
    ARRAY_CLEAR(*held);
}

void strace_signal(const struct task *task, const struct signal_info *info)
{
    if (!task->process->system->strace)
        return;
    struct line line;
    FILE *out = begin(&line, task->process->system, task->id);
    fputs("--- ", out);
    strace_write_signal(out, task->process->abi, info->number);
    fprintf(out, " {si_code=%d", info->code);
    if (info->sender)
        fprintf(out, ", si_pid=%d", info->sender);
    if (info->address)
        fprintf(out, ", si_addr=%#" PRIx64, info->address);
    fputs("} ---", out);
    finish(&line);
}

void strace_end(const struct process *process)
{
    if (!process->system->strace)
        return;
    struct line line;
    FILE *out = begin(&line, process->system, process->id);
    if (process->news.code == CLD_EXITED) {
        fprintf(out, "+++ exited with %d", process->news.status);
    } else {
        fputs("+++ killed by ", out);
        strace_write_signal(out, process->abi, process->news.status);
    }
    fputs(" +++", out);
    finish(&line);
}
