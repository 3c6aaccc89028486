/* Processes, with their signals and timers. */
#include "sim/linux/saved/saving.h"
#include "sim/state.h"

/* Signals and timers. */

void saving_signal_set(struct archive *archive, signal_set *set)
{
    enum { HALF = 64 };
    uint64_t low = archive_number(archive, (uint64_t)*set, UINT64_MAX);
    *set = (signal_set)archive_number(archive, (uint64_t)(*set >> HALF), UINT64_MAX) << HALF | low;
}

ARCHIVE_COVERS(struct signal_info, 48);
static void archive_info(struct archive *archive, struct signal_info *info)
{
    ARCHIVE_UP_TO(archive, info->kind, INFO_FAULT);
    ARCHIVE_UP_TO(archive, info->number, SIGNALS_MAX);
    ARCHIVE_SIGNED(archive, info->code);
    ARCHIVE_SIGNED(archive, info->sender);
    ARCHIVE_SIGNED(archive, info->user);
    ARCHIVE_SIGNED(archive, info->status);
    ARCHIVE_SIGNED(archive, info->timer);
    ARCHIVE_SIGNED(archive, info->overrun);
    ARCHIVE_UNSIGNED(archive, info->value);
    ARCHIVE_UNSIGNED(archive, info->address);
}

void saving_signal_queue(struct archive *archive, struct signal_queue *queue)
{
    ARCHIVE_EACH(archive, info, queue->infos)
    {
        archive_info(archive, info);
        if (archive_require(archive, info->number))
            queue->set |= signals_set_of(info->number);
    }
}

ARCHIVE_COVERS(struct signal_action, 48);
static void archive_signals(struct archive *archive, struct signals *signals)
{
    for (int number = 1; number <= SIGNALS_MAX; number++) {
        struct signal_action *action = &signals->actions[number];
        ARCHIVE_UNSIGNED(archive, action->handler);
        ARCHIVE_UNSIGNED(archive, action->restorer);
        ARCHIVE_UNSIGNED(archive, action->flags);
        saving_signal_set(archive, &action->mask);
    }
    saving_signal_queue(archive, &signals->queue);
}

ARCHIVE_COVERS(struct timer, 88);
static void archive_timers(struct archive *archive, struct timers *timers)
{
    ARCHIVE_UP_TO(archive, timers->next_id, INT_MAX);
    ARCHIVE_EACH(archive, timer, timers->list)
    {
        ARCHIVE_SIGNED(archive, timer->id);
        ARCHIVE_SIGNED(archive, timer->clock);
        ARCHIVE_UP_TO(archive, timer->expiry, INT64_MAX);
        ARCHIVE_UP_TO(archive, timer->interval, INT64_MAX);
        ARCHIVE_SIGNED(archive, timer->task);
        archive_info(archive, &timer->info);
        ARCHIVE_SIGNED(archive, timer->overrun);
        archive_require(archive, timer->id >= 0 || timer->info.number);
    }
}

/* Processes. */

/* Processes that have the same memory have the same space. saving_space fills that in. */
static void archive_memory(struct archive *archive, struct process *process)
{
    uint64_t number = process->memory ? process->memory->space : 0;
    ARCHIVE_UNSIGNED(archive, number);
    if (!archive->reads)
        return;
    process->memory = machine_memory_in(process->machine, number);
    ARRAY_EACH (other, process->system->processes)
        if ((*other)->memory == process->memory && (*other)->space)
            process->space = (*other)->space;
    if (process->space)
        process->space->references++;
    else if (archive_require(archive, process->memory))
        process_add_space(process);
}

static void archive_ids(struct archive *archive, struct process *process)
{
    struct system *system = process->system;
    int id = process->id, parent = process->parent ? process->parent->id : 0;
    ARCHIVE_UP_TO(archive, id, system->next_id);
    ARCHIVE_UP_TO(archive, parent, system->next_id);
    if (archive->reads && archive_require(archive, id && !process_find(system, id))) {
        process->parent = parent ? process_find(system, parent) : NULL;
        process->id = id;
        archive_require(archive, !parent || (process->parent && process->parent->space));
    }
    ARCHIVE_SIGNED(archive, process->group);
    ARCHIVE_SIGNED(archive, process->session);
    ARCHIVE_UNSIGNED(archive, process->uid);
    ARCHIVE_UNSIGNED(archive, process->euid);
    ARCHIVE_UNSIGNED(archive, process->gid);
    ARCHIVE_UNSIGNED(archive, process->egid);
}

ARCHIVE_COVERS(struct process, sizeof(struct signals) + 608);
static void archive_process(struct archive *archive, struct process *process)
{
    archive_ids(archive, process);
    ARCHIVE_UNSIGNED(archive, process->hermetic);
    archive_text(archive, process->name, sizeof process->name);
    archive_text(archive, process->program_name, sizeof process->program_name);
    for (size_t i = 0; i < COUNT_OF(process->limits); i++) {
        uint64_t most = i == RLIMIT_NOFILE ? GUEST_FILES_MAX : RLIM_INFINITY;
        ARCHIVE_UP_TO(archive, process->limits[i].rlim_cur, most);
        ARCHIVE_UP_TO(archive, process->limits[i].rlim_max, most);
    }
    ARCHIVE_UP_TO(archive, process->state, PROCESS_ZOMBIE);
    ARCHIVE_UP_TO(archive, process->news.code, UINT8_MAX);
    ARCHIVE_UP_TO(archive, process->news.status, UINT8_MAX);
    ARCHIVE_UP_TO(archive, process->exit_signal, SIGNALS_MAX);
    ARCHIVE_UP_TO(archive, process->orphan_signal, SIGNALS_MAX);
    ARCHIVE_SIGNED(archive, process->vfork_parent);
    ARCHIVE_UNSIGNED(archive, process->has_execed);
    ARCHIVE_UP_TO(archive, process->time_of_ended_tasks, WAIT_HORIZON);
    ARCHIVE_UP_TO(archive, process->time_of_children, WAIT_HORIZON);
    if (process->state == PROCESS_ZOMBIE)
        return;
    archive_memory(archive, process);
    if (!process->space)
        return;
    archive_signals(archive, &process->signals);
    archive_timers(archive, &process->timers);
}

void saving_processes(struct archive *archive)
{
    struct system *system = saving_of(archive)->system;
    ARCHIVE_EACH(archive, process, system->processes)
    {
        if (archive->reads) {
            *process = NEW(struct process);
            (*process)->system = system;
            (*process)->machine = system->machine;
            (*process)->isa = machine_isa(system->machine);
            (*process)->abi = saving_of(archive)->abi;
        }
        archive_process(archive, *process);
        archive_require(archive, system->processes.count <= machine_thread_count(system->machine));
    }
}
