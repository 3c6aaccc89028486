/* A process's life: it is created with its machine, and is that machine's kernel. */
#include "sim/linux/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/linux/backing.h"
#include "sim/linux/call.h"
#include "sim/linux/loader.h"
#include "sim/linux/mistakes.h"

/* A guest that earns more different warnings than this is only making noise. */
enum { WARNINGS_MAX = 100, WARNING_BYTES = 512, USUAL_FILE_LIMIT = 1024 };

/* SplitMix64 (Steele, Lea and Flood, "Fast splittable pseudorandom number generators"). */
static uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void process_random_bytes(struct process *process, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        bytes_store(bytes + at, (unsigned)MIN(size - at, sizeof(uint64_t)), false,
                    next_random(&process->system->random_state));
}

void process_warn(struct process *process, const char *format, ...)
{
    char text[WARNING_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    uint64_t hash = 0;
    for (const char *letter = text; *letter; letter++) {
        hash += (uint8_t)*letter;
        hash = next_random(&hash);
    }
    if (process->system->warnings.count >= WARNINGS_MAX ||
        map_get_number(&process->system->warnings, hash, 0))
        return;
    map_put_number(&process->system->warnings, hash, 0, 1);
    machine_notice(process->machine, "%s", text);
}

static struct process *process_of(struct kernel *kernel)
{
    return CONTAINER_OF(kernel, struct system, kernel)->running->process;
}

/* The shell keeps a finished machine around, and it must hold no lock or pipe meanwhile. */
static void release_host(struct process *process)
{
    mappings_clear(process);
    files_clear(process);
}

static void serve_syscall(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    call_serve(process_of(kernel), stop);
    if (stop_is_final(stop))
        release_host(process_of(kernel));
}

static void explain_fault(struct kernel *kernel, struct machine *machine, struct stop *stop)
{
    (void)machine;
    backings_save(process_of(kernel)->system);
    mistakes_explain_fault(process_of(kernel), stop);
}

static void destroy_process(struct kernel *kernel)
{
    struct process *process = process_of(kernel);
    release_host(process);
    paths_clear(&process->paths);
    commons_clear(process->system);
    map_clear(&process->system->warnings);
    map_clear(&process->system->images);
    ARRAY_CLEAR(process->system->running->wait.objects);
    ARRAY_CLEAR(process->system->running->wait.hosts);
    free(process->system->running);
    ARRAY_CLEAR(process->system->tasks);
    ARRAY_CLEAR(process->system->processes);
    free(process->system);
    free(process->space->missing_library);
    free(process->space);
    free(process);
}

static void set_identity(struct process *process, const char *path)
{
    bool hide = process->hermetic;
    process->uid = hide ? GUEST_HERMETIC_ID : getuid();
    process->euid = hide ? GUEST_HERMETIC_ID : geteuid();
    process->gid = hide ? GUEST_HERMETIC_ID : getgid();
    process->egid = hide ? GUEST_HERMETIC_ID : getegid();
    snprintf(process->name, sizeof process->name, "%s", text_base_name(path));

    for (size_t i = 0; i < COUNT_OF(process->limits); i++)
        process->limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    process->limits[RLIMIT_STACK].rlim_cur = GUEST_STACK_BYTES;
    process->limits[RLIMIT_CORE].rlim_cur = 0;
    process->limits[RLIMIT_NOFILE] = (struct rlimit){USUAL_FILE_LIMIT, GUEST_FILES_MAX};
}

/* Gives the process its machine, which then owns it. */
static bool start_machine(struct process *process, const struct program *program,
                          const struct machine_options *options, struct error *error)
{
    process->isa = program->isa;
    process->machine = process->system->machine = machine_create(program->isa, options, error);
    if (!process->machine)
        return false;
    process->memory = machine_memory(process->machine);
    machine_set_kernel(process->machine, &process->system->kernel);
    return true;
}

struct machine *linux_create_machine(const struct linux_options *options,
                                     const struct machine_options *machine_options,
                                     struct error *error)
{
    struct process *process = NEW(struct process);
    struct system *system = process->system = NEW(struct system);
    system->processors = 1;
    system->running = NEW(struct task);
    *system->running = (struct task){.process = process, .id = GUEST_PID};
    ARRAY_PUSH(system->tasks, system->running);
    ARRAY_PUSH(system->processes, process);
    process->id = process->group = process->session = GUEST_PID;
    process->space = NEW(struct space);
    system->kernel = (struct kernel){.syscall = serve_syscall,
                                     .explain = explain_fault,
                                     .destroy = destroy_process,
                                     .alarm = EVENT_NEVER};
    process->hermetic = options->hermetic;
    process->system->random_state = options->seed;
    set_identity(process, options->path);
    files_open_stdio(process, options->stdio, options->stdin_was_read);

    struct program program = {0};
    struct machine *machine = NULL;
    if (!loader_open(process, options, &program, error) ||
        !start_machine(process, &program, machine_options, error))
        destroy_process(&process->system->kernel);
    else if (!loader_load(process, options, &program, error))
        machine_destroy(process->machine);
    else
        machine = process->machine;
    loader_close(&program);
    return machine;
}
