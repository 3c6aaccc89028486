/* Finding what a guest asks to run, through `#!` lines, and putting that in its place. */
#include "sim/linux/exec.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "sim/linux/call.h"
#include "sim/linux/inherit.h"
#include "sim/linux/loader.h"

enum { STRING_BYTES_MAX = 128 << 10, SCRIPT_LINE_BYTES = 256, SCRIPT_DEPTH_MAX = 5 };

static const char blanks[] = " \t";

struct strings {
    char **items;
    size_t count, capacity;
};

struct exec {
    char *path;                /* as the guest gave it */
    struct strings argv, envp; /* each ends with NULL */
    uint64_t bytes;            /* that those will take on the stack */
    struct program program;
};

void exec_destroy(struct exec *exec)
{
    if (!exec)
        return;
    ARRAY_EACH (text, exec->argv)
        free(*text);
    ARRAY_EACH (text, exec->envp)
        free(*text);
    ARRAY_CLEAR(exec->argv);
    ARRAY_CLEAR(exec->envp);
    loader_close(&exec->program);
    free(exec->path);
    free(exec);
}

static int get_strings(const struct call *call, struct exec *exec, guest_addr list,
                       struct strings *strings)
{
    unsigned size = call->process->isa->word_bytes;
    char *text = alloc_resize(NULL, STRING_BYTES_MAX, 1);
    int result = 0;
    for (uint64_t address = 0; list; list += size) {
        result = call_get_number(call, list, size, &address);
        if (result < 0 || !address)
            break;
        result = call_get_string(call, address, text, STRING_BYTES_MAX);
        exec->bytes += result < 0 ? 0 : size + strlen(text) + 1;
        if (result == -ENAMETOOLONG || exec->bytes > LOADER_ARGUMENT_BYTES_MAX - 2 * PATH_MAX)
            result = -E2BIG;
        if (result < 0)
            break;
        ARRAY_PUSH(*strings, alloc_string(text));
    }
    free(text);
    ARRAY_PUSH(*strings, NULL);
    return result;
}

static void prepend(struct strings *strings, const char *text)
{
    ARRAY_PUSH(*strings, NULL);
    memmove(strings->items + 1, strings->items, (strings->count - 1) * sizeof *strings->items);
    strings->items[0] = alloc_string(text);
}

/* Finding the file. */

/* Where /bin is a link to /usr/bin, as on the host, a search of PATH finds the host's /usr/bin/cat
 * before the /bin/cat of a tree of unpacked packages. So each name stands for the other. */
static bool find_twin_in_sysroot(struct process *process, const char *path, struct location *twin)
{
    const char *rest = path_after(path, "/usr") ? path_after(path, "/usr") : path;
    if (!path_after(rest, "/bin") && !path_after(rest, "/sbin"))
        return false;
    char *name = alloc_printf("%s%s", rest == path ? "/usr" : "", rest);
    bool is_found = paths_find(process, AT_FDCWD, name, 0, twin) == 0 && twin->in_sysroot;
    free(name);
    if (!is_found)
        location_close(twin);
    return is_found;
}

static int open_if_executable(const struct process *process, const struct location *at)
{
    struct stat status;
    TRY(host_result(fstatat(at->folder, at->name, &status, at->nofollow)));
    if (!S_ISREG(status.st_mode))
        return S_ISLNK(status.st_mode) ? -ELOOP : -EACCES;
    TRY(host_result(faccessat(at->folder, at->name, X_OK, AT_EACCESS)));
    return location_open(process, at, O_RDONLY | O_NONBLOCK, 0);
}

/* Returns a host descriptor. */
static int open_program(struct process *process, int64_t folder, const char *path, int64_t flags)
{
    struct location location, twin;
    int result = paths_find(process, folder, path, flags, &location);
    if ((result < 0 || !location.in_sysroot) && find_twin_in_sysroot(process, path, &twin)) {
        location_close(&location);
        location = twin;
        result = 0;
    }
    TRY(result);
    result = open_if_executable(process, &location);
    location_close(&location);
    return result;
}

/* `line` follows the `#!`. Its interpreter, its one argument and the script replace argv[0]. */
static int take_script_line(struct exec *exec, char *line, const char *script)
{
    char *end = line + strcspn(line, "\n");
    while (end > line && strchr(blanks, end[-1]))
        end--;
    *end = '\0';
    char *interpreter = line + strspn(line, blanks);
    char *gap = interpreter + strcspn(interpreter, blanks), *argument = gap + strspn(gap, blanks);
    if (gap == interpreter)
        return -ENOEXEC;

    char *own_name = alloc_string(script);
    free(exec->argv.items[0]);
    exec->argv.items[0] = own_name;
    if (*argument)
        prepend(&exec->argv, argument);
    *gap = '\0';
    prepend(&exec->argv, interpreter);
    return 0;
}

/* Takes `host` over. */
static int check_program(struct process *process, struct exec *exec, int host, const char *path)
{
    struct error error;
    int result = loader_open_next(process, host, path, &exec->program, &error);
    if (result < 0)
        process_warn(process, "the guest's execve fails: %s", error.message);
    return result;
}

static int find_program(struct call *call, struct exec *exec)
{
    const char *path = exec->path;
    int host = open_program(call->process, call->args[0], path, call->args[4]);
    if (path[0] != '/' && call->args[0] != AT_FDCWD) {
        char *relative = exec->path;
        path = exec->path =
            alloc_printf("/dev/fd/%d%s%s", (int)call->args[0], path[0] ? "/" : "", relative);
        free(relative);
    }
    for (int depth = 0; depth < SCRIPT_DEPTH_MAX; depth++) {
        TRY(host);
        char start[SCRIPT_LINE_BYTES] = "";
        ssize_t size = pread(host, start, sizeof start - 1, 0);
        if (size >= SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0)
            return check_program(call->process, exec, host, path);
        close(host);
        if (strncmp(start, "#!", 2) != 0)
            return -ENOEXEC;
        TRY(take_script_line(exec, start + 2, path));
        path = exec->argv.items[0];
        host = open_program(call->process, AT_FDCWD, path, 0);
    }
    if (host >= 0)
        close(host);
    return -ELOOP;
}

/* Replacing the program. */

static void forget_old_program(struct task *task)
{
    struct process *process = task->process;
    inherit_across_exec(process);
    for (int number = 1; number <= SIGNALS_MAX; number++) {
        struct signal_action *action = &process->signals.actions[number];
        *action = (struct signal_action){
            .handler = action->handler == HANDLER_IGNORE ? HANDLER_IGNORE : HANDLER_DEFAULT};
    }
    task->signals.stack = (struct signal_stack){0};
    size_t kept = 0;
    ARRAY_EACH (timer, process->timers.list)
        if (timer->id < 0)
            process->timers.list.items[kept++] = *timer;
    process->timers.list.count = kept;
}

static bool enter_empty_space(struct task *task, struct error *error)
{
    struct process *process = task->process;
    const struct thread *old = task->thread,
                        *new = machine_add_thread(process->machine, THREAD_EXEC, error);
    if (!new)
        return false;
    process_end_other_tasks(task);
    futex_release_all(task);
    process_leave_space(process);
    process_add_space(process);
    process->memory = machine_memory_of(process->machine, new);

    task->time_before_exec = task_time(task);
    task->thread = new;
    task->id = process->id;
    process_set_program_name(process, task->exec->path);
    memcpy(task->name, process->name, sizeof task->name);
    task_announce(task);
    machine_end_thread(process->machine, old);
    machine_switch(process->machine, new, task->processor);
    return true;
}

static void replace_program(struct task *task)
{
    struct process *process = task->process;
    struct exec *exec = task->exec;
    const struct linux_options options = {.path = exec->path,
                                          .argv = (const char *const *)exec->argv.items,
                                          .envp = (const char *const *)exec->envp.items};
    struct error error;
    if (enter_empty_space(task, &error) && loader_load(process, &options, &exec->program, &error)) {
        forget_old_program(task);
        file_release(process->paths.program);
        process->paths.program = file_share(exec->program.main.file);
        process->has_execed = true;
        signals_settle(process);
    } else {
        process_warn(process, "the guest's execve kills its process: %s", error.message);
        process_doom(process, CLD_KILLED, signals_of_host(process->abi, SIGSEGV));
    }
    exec_destroy(exec);
    task->exec = NULL;
}

static int prepare(struct call *call, struct exec *exec)
{
    char path[PATH_MAX];
    if (call->args[4] & ~(int64_t)(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;
    TRY(call_get_string(call, call->args[1], path, sizeof path));
    exec->path = alloc_string(path);
    TRY(get_strings(call, exec, call->args[2], &exec->argv));
    TRY(get_strings(call, exec, call->args[3], &exec->envp));
    if (!exec->argv.items[0])
        prepend(&exec->argv, "");
    return find_program(call, exec);
}

/* folder, path, arguments, environment, flags */
int64_t sys_execveat(struct call *call)
{
    struct exec *exec = NEW(struct exec);
    int result = prepare(call, exec);
    if (result < 0) {
        exec_destroy(exec);
        return result;
    }
    call->task->exec = exec;
    call->task->unfinished = replace_program;
    call->stop->reason = STOP_DIVERTED;
    return 0;
}
