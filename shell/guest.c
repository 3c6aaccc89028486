#include "shell/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "profiler/profile.h"
#include "shell/status_line.h"
#include "sim/board/board.h"
#include "sim/container.h"
#include "sim/linux/linux.h"

typedef ARRAY(const char *) word_list;

static const char *const *args_of(const struct options *options, const struct launch *launch)
{
    return launch->args ? launch->args : options->args;
}

/* The caller frees the array, but not its strings. */
static const char **make_argv(const struct options *options, const struct launch *launch)
{
    word_list argv = {0};
    ARRAY_PUSH(argv, options->argv0 ? options->argv0 : options->file);
    for (const char *const *arg = args_of(options, launch); *arg; arg++)
        ARRAY_PUSH(argv, *arg);
    ARRAY_PUSH(argv, NULL);
    return argv.items;
}

static void put_variable(word_list *envp, const char *setting)
{
    size_t name_length = strcspn(setting, "=") + 1;
    ARRAY_EACH (earlier, *envp) {
        if (strncmp(*earlier, setting, name_length) == 0) {
            *earlier = setting;
            return;
        }
    }
    ARRAY_PUSH(*envp, setting);
}

/* The caller frees the array, but not its strings. */
static const char **make_envp(const struct options *options)
{
    word_list envp = {0};
    for (char **setting = environ; options->inherit_env && *setting; setting++)
        ARRAY_PUSH(envp, *setting);
    ARRAY_EACH (setting, options->env)
        put_variable(&envp, *setting);
    ARRAY_PUSH(envp, NULL);
    return envp.items;
}

/* A descriptor, or -1. */
static int open_stdin(const char *path, struct error *error)
{
    struct stat status;
    int fd = -1;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        errno = EISDIR;
    else
        fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        error_set(error, "--stdin: cannot read %s: %s; check the name", path, strerror(errno));
    return fd;
}

static void print_call(const char *line)
{
    status_line_erase();
    fprintf(stderr, "%s\n", line);
}

/* Replaces the loader's error if the supposed program is a file of qsim's own. */
static void explain_own_file(const char *path, struct error *error)
{
    struct container *container = container_create(path, &(struct error){0});
    if (!container)
        return;
    static const struct {
        const char *name, *use;
    } kinds[] = {[CONTAINER_PROFILE] = {"profile", "report"},
                 [CONTAINER_TRACE] = {"trace", "replay"},
                 [CONTAINER_STATE] = {"saved state", "--restore"}};
    error_set_kind(error, ERROR_CANNOT_RUN, "%s is a %s, not a program; try 'qsim %s %s'", path,
                   kinds[container->kind].name, kinds[container->kind].use, path);
    container_destroy(container);
}

static struct linux_options connections_of(const struct options *options,
                                           const struct launch *launch, int in)
{
    return (struct linux_options){
        .strace = options->strace ? print_call : NULL,
        .stdio = {in, launch->stdio[STDOUT_FILENO], launch->stdio[STDERR_FILENO]},
        .stdin_was_read = launch->stdin_was_read};
}

static struct machine *create_program(const struct options *options, const struct launch *launch,
                                      int in, const struct machine_options *machine_options,
                                      struct error *error)
{
    const char **argv = make_argv(options, launch), **envp = make_envp(options);
    struct linux_options linux_options = connections_of(options, launch, in);
    linux_options.path = options->file;
    linux_options.argv = argv;
    linux_options.envp = envp;
    linux_options.sysroot = options->sysroot;
    linux_options.seed = options->seed;
    linux_options.processors = (unsigned)options->cpus;
    linux_options.hermetic = options->hermetic;
    struct machine *machine = linux_create_machine(&linux_options, machine_options, error);
    if (!machine && error->kind == ERROR_CANNOT_RUN)
        explain_own_file(options->file, error);
    free(argv);
    free(envp);
    return machine;
}

static struct machine *create_board(const struct options *options, const struct launch *launch,
                                    int in, const struct machine_options *machine_options,
                                    struct error *error)
{
    struct board_options board_options = {
        .path = options->file,
        .initrd = options->initrd,
        .symbol_files = options->symbols.items,
        .symbol_file_count = options->symbols.count,
        .append = options->append,
        .memory_bytes = options->memory ? options->memory : BOARD_USUAL_MEMORY,
        .seed = options->seed,
        .big_endian = !strcmp(options->machine, MACHINE_BIG_ENDIAN),
        .input = in,
        .output = launch->stdio[STDOUT_FILENO],
        .input_was_read = launch->stdin_was_read,
    };
    return board_create_machine(&board_options, machine_options, error);
}

/* A descriptor for the caller to close, or -1. If qsim's own stdin is closed, so is the guest's. */
static bool choose_stdin(const struct options *options, const struct launch *launch, int *in,
                         struct error *error)
{
    int given = launch->stdio[STDIN_FILENO];
    bool opens = given < 0 && options->stdin_path && strcmp(options->stdin_path, "-") != 0;
    *in = opens ? open_stdin(options->stdin_path, error)
                : fcntl(MAX(given, STDIN_FILENO), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return !opens || *in >= 0;
}

struct machine *guest_create_machine(const struct options *options, const struct launch *launch,
                                     const struct machine_options *machine_options,
                                     struct error *error)
{
    int in;
    if (!choose_stdin(options, launch, &in, error))
        return NULL;
    struct machine *machine = (options->machine ? create_board : create_program)(
        options, launch, in, machine_options, error);
    close(in);
    return machine;
}

struct restored *guest_restore(const struct trace *state, const struct options *options,
                               const struct launch *launch,
                               const struct machine_options *machine_options, struct error *error)
{
    int in;
    if (!choose_stdin(options, launch, &in, error))
        return NULL;
    struct linux_options world = connections_of(options, launch, in);
    struct restored *restored = restored_create(state, &world, machine_options, error);
    close(in);
    return restored;
}

static void put_quoted(struct buffer *text, const char *word)
{
    static const char special[] = " \t\n!\"#$&'()*;<>?[\\]^`{|}~", quote_in_quotes[] = "'\\''";
    bool quoted = !word[0] || strpbrk(word, special);
    if (quoted)
        buffer_put(text, "'", 1);
    for (; *word; word++) {
        if (*word == '\'')
            buffer_put(text, quote_in_quotes, strlen(quote_in_quotes));
        else
            buffer_put(text, word, 1);
    }
    if (quoted)
        buffer_put(text, "'", 1);
}

char *guest_describe_command(const struct options *options, const struct launch *launch)
{
    struct buffer text = {0};
    put_quoted(&text, options->file);
    for (const char *const *arg = args_of(options, launch); *arg; arg++) {
        buffer_put(&text, " ", 1);
        put_quoted(&text, *arg);
    }
    buffer_put(&text, "", 1);
    return (char *)text.data;
}

/* Only a digest, as variables may be secret and profiles are passed around. */
static char *describe_environment(const struct options *options)
{
    const char **envp = make_envp(options);
    size_t count = 0, bytes = 0;
    uLong digest = 0;
    for (; envp[count]; count++) {
        size_t size = strlen(envp[count]) + 1;
        digest = crc32_z(digest, (const Bytef *)envp[count], size);
        bytes += size;
    }
    free(envp);
    return count ? alloc_printf("%zu set, %zu bytes, CRC-32 %08lx", count, bytes, digest)
                 : alloc_string("empty");
}

/* By its contents, since the same input may be in any folder. */
static char *describe_input(const char *path)
{
    enum { MOST_DIGESTED = 1 << 20 };
    struct stat status;
    if (!path || strcmp(path, "-") == 0)
        return alloc_string("");
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!in)
        return alloc_string("a pipe or device");
    Bytef *start = alloc_resize(NULL, MOST_DIGESTED, 1);
    uLong digest = crc32_z(0, start, fread(start, 1, MOST_DIGESTED, in));
    free(start);
    fclose(in);
    return alloc_printf("%" PRId64 " bytes, CRC-32 %08lx", (int64_t)status.st_size, digest);
}

struct count_text guest_describe_limit(const struct options *options)
{
    return options->max_events == EVENT_NEVER ? (struct count_text){0}
                                              : text_count(options->max_events);
}

void guest_describe_settings(const struct options *options, struct buffer *settings)
{
    char *seed = alloc_printf("%" PRIu64, options->seed);
    char *cpus = alloc_printf("%" PRIu64, MAX(options->cpus, 1));
    char *environment = describe_environment(options), *input = describe_input(options->stdin_path);
    profile_encode_setting(settings, "argv0", options->argv0 ? options->argv0 : "");
    profile_encode_setting(settings, "cpus", cpus);
    profile_encode_setting(settings, "environment", environment);
    profile_encode_setting(settings, "hermetic", options->hermetic ? "yes" : "no");
    profile_encode_setting(settings, "max-events", guest_describe_limit(options).text);
    profile_encode_setting(settings, "seed", seed);
    profile_encode_setting(settings, "stdin", input);
    profile_encode_setting(settings, "sysroot", options->sysroot ? options->sysroot : "");
    free(input);
    free(environment);
    free(cpus);
    free(seed);
}
