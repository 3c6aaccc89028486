/* A system's life: it is created with its machine and its first process, and serves the machine. */
#include "sim/linux/system.h"

#include <signal.h>

#include "sim/linux/backing.h"
#include "sim/linux/call.h"
#include "sim/linux/delivery.h"
#include "sim/linux/loader.h"
#include "sim/linux/mistakes.h"

/* The shell keeps a finished machine around, and it must hold no lock or pipe meanwhile. */
void system_end(struct system *system)
{
    system->is_over = true;
    while (system->tasks.count)
        task_destroy(system->tasks.items[system->tasks.count - 1]);
    ARRAY_EACH (process, system->processes)
        process_release(*process);
}

static struct system *system_of(struct kernel *kernel)
{
    return CONTAINER_OF(kernel, struct system, kernel);
}

static void serve_syscall(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    struct system *system = system_of(kernel);
    struct task *task = system->running;
    call_serve(task->process, stop);
    if (stop->reason != STOP_NONE || !task_is_ending(task))
        return;
    process_end_task(task);
    *stop = system->is_over ? system->outcome : (struct stop){.reason = STOP_DIVERTED};
}

static void wake(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    scheduler_run(system_of(kernel), stop);
}

static bool takes_fault(struct kernel *kernel, struct machine *machine, struct stop *fault)
{
    (void)machine;
    return delivery_takes_fault(system_of(kernel)->running, fault);
}

static void explain_fault(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    struct task *task = system_of(kernel)->running;
    backings_save(task->process->system);
    mistakes_explain_fault(task->process, stop);
}

static void destroy_system(struct kernel *kernel)
{
    struct system *system = system_of(kernel);
    system_end(system);
    while (system->processes.count)
        process_destroy(system->processes.items[system->processes.count - 1]);
    ARRAY_CLEAR(system->processes);
    ARRAY_CLEAR(system->tasks);
    ARRAY_CLEAR(system->futex_queue);
    commons_clear(system);
    map_clear(&system->images);
    map_clear(&system->warnings);
    free(system);
}

struct system *system_create(const struct linux_options *options)
{
    struct system *system = NEW(struct system);
    system->kernel = (struct kernel){.syscall = serve_syscall,
                                     .wake = wake,
                                     .takes_fault = takes_fault,
                                     .explain = explain_fault,
                                     .destroy = destroy_system,
                                     .alarm = EVENT_NEVER};
    system->processors = MAX(options->processors, 1);
    system->strace = options->strace;
    system->next_id = GUEST_PID;
    system->random_state = options->seed;
    system->scheduler = (struct scheduler){.random_state = ~options->seed, .turn_end = EVENT_NEVER};
    return system;
}

/* Gives the system its machine, which then owns it. */
static bool start_machine(struct process *process, const struct program *program,
                          const struct machine_options *options, struct error *error)
{
    struct system *system = process->system;
    process->isa = program->isa;
    process->machine = system->machine = machine_create(program->isa, options, error);
    if (!system->machine)
        return false;
    process->memory = machine_memory(system->machine);
    machine_set_kernel(system->machine, &system->kernel);
    system->running = task_create(process, machine_thread(system->machine), NULL);
    return true;
}

struct machine *linux_create_machine(const struct linux_options *options,
                                     const struct machine_options *machine_options,
                                     struct error *error)
{
    struct system *system = system_create(options);
    struct process *process = process_create(system, options);
    struct program program = {0};
    struct machine *machine = NULL;
    if (!loader_open(process, options, &program, error) ||
        !start_machine(process, &program, machine_options, error))
        destroy_system(&system->kernel);
    else if (!loader_load(process, options, &program, error))
        machine_destroy(system->machine);
    else
        machine = system->machine;
    loader_close(&program);
    return machine;
}

static bool would_die_of(const struct process *process, int number)
{
    if (signals_has_handler(process, number) || signals_is_ignored(process, number))
        return false;
    TASKS_OF (task, process)
        if (!((*task)->signals.blocked & signals_set_of(number)))
            return true;
    return false;
}

bool linux_pass_signal(struct machine *machine, int host_signal, bool is_from_terminal)
{
    struct kernel *kernel = machine_kernel(machine);
    struct system *system = kernel->wake == wake ? system_of(kernel) : NULL;
    struct process *first = system ? process_find(system, GUEST_PID) : NULL;
    if (!first)
        return false;
    int group = system->commons.foreground ? system->commons.foreground : GUEST_PID;
    struct signal_info info = {.number = signals_of_host(first->abi, host_signal),
                               .code = is_from_terminal ? SI_KERNEL : SI_USER};
    if ((!is_from_terminal || first->group == group) && would_die_of(first, info.number))
        return false;
    ARRAY_EACH (process, system->processes)
        if (is_from_terminal ? (*process)->group == group : *process == first)
            signals_send(*process, NULL, &info);
    return true;
}

void linux_kill(struct machine *machine)
{
    struct kernel *kernel = machine_kernel(machine);
    if (kernel->wake != wake)
        return;
    system_end(system_of(kernel));
    system_of(kernel)->outcome = (struct stop){STOP_KILLED, .signal = SIGKILL};
    scheduler_poke(system_of(kernel));
}
