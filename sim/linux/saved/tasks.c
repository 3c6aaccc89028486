/* Tasks, and what they wait for. */
#include "sim/linux/backing.h"
#include "sim/linux/saved/saving.h"

/* Waits. */

static void list_objects(struct saving *saving)
{
    struct commons *commons = &saving->system->commons;
    ARRAY_PUSH(saving->objects, NULL);
    ARRAY_PUSH(saving->objects, &commons->fifos);
    ARRAY_PUSH(saving->objects, &commons->lockers);
    ARRAY_EACH (process, saving->system->processes) {
        ARRAY_PUSH(saving->objects, &(*process)->signals);
        ARRAY_PUSH(saving->objects, &(*process)->news);
        ARRAY_PUSH(saving->objects, (*process)->memory);
    }
    ARRAY_EACH (backing, commons->backings)
        ARRAY_PUSH(saving->objects, (*backing)->segment);
    ARRAY_EACH (file, saving->files) {
        ARRAY_PUSH(saving->objects, (*file)->activity);
        ARRAY_PUSH(saving->objects, &(*file)->activity->outputs);
    }
}

/* One that has gone becomes NULL, which nothing wakes either. */
static void archive_object(struct archive *archive, const void **object)
{
    const struct saving *saving = saving_of(archive);
    size_t count = saving->objects.count, number = 0;
    while (number < count && saving->objects.items[number] != *object)
        number++;
    *object =
        saving->objects.items[archive_number(archive, number < count ? number : 0, count - 1)];
}

static void archive_host_wait(struct archive *archive, struct pollfd *wait)
{
    enum { NO_DESCRIPTOR, CLOSED, FIRST_FILE };
    const struct saving *saving = saving_of(archive);
    size_t number = wait->fd < 0 ? NO_DESCRIPTOR : CLOSED;
    for (size_t i = 0; !archive->reads && wait->fd >= 0 && i < saving->files.count; i++)
        number = saving->files.items[i]->host == wait->fd ? FIRST_FILE + i : number;
    ARCHIVE_UP_TO(archive, number, FIRST_FILE + saving->files.count - 1);
    ARCHIVE_SIGNED(archive, wait->events);
    if (archive->reads && number >= FIRST_FILE)
        wait->fd = saving->files.items[number - FIRST_FILE]->host;
    else if (archive->reads)
        wait->fd = number == CLOSED ? INT_MAX : -1;
}

ARCHIVE_COVERS(struct wait, 112);
static void archive_wait(struct archive *archive, struct task *task)
{
    struct wait *wait = &task->wait;
    ARCHIVE_UNSIGNED(archive, wait->tries);
    ARCHIVE_UNSIGNED(archive, wait->progress);
    ARCHIVE_UP_TO(archive, wait->started, INT64_MAX);
    ARCHIVE_UNSIGNED(archive, wait->pc);
    ARCHIVE_UP_TO(archive, wait->deadline, WAIT_FOREVER);
    ARCHIVE_EACH(archive, object, wait->objects)
    archive_object(archive, object);
    ARCHIVE_EACH(archive, host, wait->hosts)
    {
        archive_host_wait(archive, host);
        archive_require(archive, host->fd >= 0 || wait->deadline < WAIT_HORIZON);
    }
    if (archive->reads) {
        const struct isa *isa = task->process->isa;
        const char *name = linux_syscall_name(isa, linux_syscall_number(isa, task_cpu(task)));
        wait->call_name = name ? name : "a system call";
    }
}

ARCHIVE_COVERS(struct futex_state, 56);
static void archive_futex(struct archive *archive, struct futex_state *futex)
{
    archive_object(archive, &futex->key.owner);
    ARCHIVE_UNSIGNED(archive, futex->key.offset);
    ARCHIVE_UNSIGNED(archive, futex->bits);
    ARCHIVE_UNSIGNED(archive, futex->address);
    ARCHIVE_UNSIGNED(archive, futex->id_address);
    ARCHIVE_UNSIGNED(archive, futex->robust_list);
}

static void archive_futex_queue(struct archive *archive, struct system *system)
{
    ARCHIVE_EACH(archive, task, system->futex_queue)
    {
        *task = task_find(system, (int)archive_number(archive, *task ? (*task)->id : 0, INT_MAX));
        if (archive_require(archive, *task))
            (*task)->futex.is_queued = true;
    }
}

/* Tasks. */

/* No run stops while a task has something unfinished, so what is only for that is left out. */
ARCHIVE_COVERS(struct task, sizeof(struct wait) + sizeof(struct futex_state) + 536);
static void archive_task(struct archive *archive, struct task *task)
{
    const struct system *system = task->process->system;
    ARCHIVE_UP_TO(archive, task->id, system->next_id);
    archive_text(archive, task->name, sizeof task->name);
    ARCHIVE_UP_TO(archive, task->state, TASK_VFORKING);
    ARCHIVE_UNSIGNED(archive, task->affinity);
    ARCHIVE_UP_TO(archive, task->processor, system->processors - 1);
    ARCHIVE_UNSIGNED(archive, task->last_turn);
    ARCHIVE_UP_TO(archive, task->time_before_exec, WAIT_HORIZON);
    ARCHIVE_UNSIGNED(archive, task->is_shown_waiting);
    archive_wait(archive, task);
    archive_futex(archive, &task->futex);

    struct task_signals *signals = &task->signals;
    saving_signal_set(archive, &signals->blocked);
    saving_signal_set(archive, &signals->usual);
    ARCHIVE_UNSIGNED(archive, signals->is_masked_for_now);
    saving_signal_queue(archive, &signals->queue);
    ARCHIVE_UNSIGNED(archive, signals->stack.base);
    ARCHIVE_UNSIGNED(archive, signals->stack.size);
    ARCHIVE_UNSIGNED(archive, signals->stack.disarms);
    archive_require(archive,
                    !task->unfinished && task->affinity & scheduler_all_processors(system));
}

/* NULL unless the thread is one that this process could have, and no other task has. */
static struct task *adopt_thread(struct system *system, struct process *process, unsigned number)
{
    const struct thread *thread = machine_thread_at(system->machine, number);
    if (!process || thread->ended || machine_memory_of(system->machine, thread) != process->memory)
        return NULL;
    ARRAY_EACH (other, system->tasks)
        if ((*other)->thread == thread)
            return NULL;
    struct task *task = NEW(struct task);
    task->process = process;
    task->thread = thread;
    process->task_count++;
    ARRAY_PUSH(system->tasks, task);
    if (thread == machine_thread(system->machine))
        system->running = task;
    return task;
}

void saving_task_list(struct archive *archive)
{
    struct system *system = saving_of(archive)->system;
    size_t count = archive_count(archive, system->tasks.count);
    for (size_t i = 0; i < count && archive_is_good(archive); i++) {
        struct task *task = archive->reads ? NULL : system->tasks.items[i];
        int process = task ? task->process->id : 0;
        unsigned thread = task ? task->thread->number : 0;
        ARCHIVE_UP_TO(archive, process, INT_MAX);
        ARCHIVE_UP_TO(archive, thread, machine_thread_count(system->machine) - 1);
        if (!task)
            task = adopt_thread(system, process_find(system, process), thread);
        if (!archive_require(archive, task))
            return;
        ARCHIVE_SIGNED(archive, task->wait.descriptor);
        saving_optional_file(archive, &task->wait.file);
    }
}

void saving_tasks(struct archive *archive)
{
    struct system *system = saving_of(archive)->system;
    if (!archive_is_good(archive))
        return;
    list_objects(saving_of(archive));
    ARRAY_EACH (task, system->tasks)
        archive_task(archive, *task);
    archive_futex_queue(archive, system);
    ARRAY_EACH (process, system->processes)
        archive_require(archive, (*process)->task_count || !(*process)->space);
    archive_require(archive, system->tasks.count && (system->running || !system->kernel.alarm));
}
