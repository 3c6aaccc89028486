#include "shell/output.h"

#include <assert.h>
#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/signals.h"
#include "shell/stored.h"
#include "sim/base/outfile.h"
#include "sim/base/text.h"
#include "sim/source.h"

/* A file of the command line. `path` may be NULL. */
struct named_file {
    const char *role, *path;
    bool binary, is_program, spares_code;
};

enum { OUTPUT_COUNT = 4 };

struct outputs {
    struct named_file of[OUTPUT_COUNT];
};

static struct outputs outputs_of(const struct options *options)
{
    return (struct outputs){
        {{"the file of --trace", options->trace, .binary = true, .spares_code = true},
         {"the file of --profile", options->profile, .binary = true, .spares_code = true},
         {"the file of --stats", options->stats, .spares_code = true},
         {"the file of -o", options->output, .binary = false}}};
}

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool stat_output(const char *path, struct stat *status)
{
    return (is_dash(path) ? fstat(STDOUT_FILENO, status) : stat(path, status)) == 0;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For files that are yet to be made. */
static bool is_same_place(const char *path, const char *other)
{
    char *one = outfile_destination(path), *two = outfile_destination(other);
    struct stat a, b;
    bool is_same = strcmp(text_base_name(one), text_base_name(two)) == 0 &&
                   stat(dirname(one), &a) == 0 && stat(dirname(two), &b) == 0 &&
                   is_same_inode(&a, &b);
    free(one);
    free(two);
    return is_same;
}

/* A device such as /dev/null may be named any number of times. */
bool output_is_same_file(const char *path, const char *other)
{
    if (is_dash(path) && is_dash(other))
        return true;
    struct stat a, b;
    if (stat_output(path, &a) && stat_output(other, &b))
        return is_same_inode(&a, &b) && !S_ISCHR(a.st_mode);
    return is_same_place(path, other);
}

bool output_takes_stdout(const struct options *options)
{
    return (options->trace && output_is_same_file(options->trace, "-")) ||
           (options->profile && output_is_same_file(options->profile, "-"));
}

bool output_check_differs(const char *path, const char *role, const char *other,
                          struct error *error)
{
    return !other || !output_is_same_file(path, other) ||
           error_set(error, "will not write %s, as it is also %s; name another file",
                     is_dash(path) ? "standard output" : path, role);
}

/* Among inputs, "-" is stdin, and one that is missing stands for what was left of it. */
static bool check_spares(const char *path, const char *role, const char *input, struct error *error)
{
    if (!input || is_dash(input))
        return true;
    char *unfinished = access(input, F_OK) == 0 ? NULL : outfile_find_unfinished(input);
    bool spares = output_check_differs(path, role, input, error) &&
                  output_check_differs(path, role, unfinished, error);
    free(unfinished);
    return spares;
}

static bool check_spares_inputs(const struct options *options, const char *path,
                                struct error *error)
{
    ARRAY_EACH (script, options->scripts)
        if (script->is_file && !check_spares(path, "the file of -x", script->text, error))
            return false;
    ARRAY_EACH (file, options->more_files)
        if (!check_spares(path, "a file being read", *file, error))
            return false;
    ARRAY_EACH (file, options->symbols)
        if (!check_spares(path, "a file of --symbols", *file, error))
            return false;
    struct stat in;
    bool reads_file = fstat(STDIN_FILENO, &in) == 0 && S_ISREG(in.st_mode);
    const char *role = options->output || options->replay || options->restore
                           ? "the file being read"
                           : "the program";
    return check_spares(path, role, options->file, error) &&
           check_spares(path, "the file of --stdin", options->stdin_path, error) &&
           check_spares(path, "the file of --weights", options->weights, error) &&
           check_spares(path, "the file of --initrd", options->initrd, error) &&
           check_spares(path, "the file of --image", options->image, error) &&
           check_spares(path, "the file of --old-image", options->old_image, error) &&
           check_spares(path, "the standard input", reads_file ? "/dev/stdin" : NULL, error);
}

bool output_starts_with(const char *path, const char *text)
{
    struct stat status;
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!in)
        return false;
    while (*text && fgetc(in) == (uint8_t)*text)
        text++;
    fclose(in);
    return !*text;
}

/* Which programs and libraries a run will load, or a file will turn out to need, is not known in
 * advance. None of them is a likely place for a result. */
static bool check_spares_programs(const char *path, struct error *error)
{
    return is_dash(path) || !output_starts_with(path, ELFMAG) ||
           error_set(error,
                     "will not write %s, as it is a program or library; name another file, "
                     "or remove this one first",
                     path);
}

/* It goes by the name, since only a program with debug information lists its sources. An earlier
 * result may have any name, and no source starts with a brace, as JSON does. */
bool output_check_spares_code(const char *path, struct error *error)
{
    bool is_code = fnmatch("*.@(c|cc|cpp|h|hpp|s|S|asm)", path, FNM_EXTMATCH) == 0 &&
                   output_starts_with(path, "") && !output_starts_with(path, "{") &&
                   !output_starts_with(path, ELFMAG) && !stored_is_own_file(path);
    return !is_code || error_set(error,
                                 "will not write %s, as it is source code; name another file, "
                                 "or remove this one first",
                                 path);
}

static bool check_writable(const struct named_file *output, struct error *error)
{
    /* Opening a named pipe and closing it again would end its reader. */
    struct stat status;
    if (stat_output(output->path, &status) && S_ISFIFO(status.st_mode) &&
        access(output->path, W_OK) == 0)
        return true;
    struct outfile *file = outfile_create(output->path, error);
    bool writable = file && (!output->binary || outfile_check_binary(file, error));
    outfile_destroy(file);
    return writable;
}

static bool check_output(const struct options *options, const struct named_file *output,
                         const struct named_file *others, size_t other_count, struct error *error)
{
    for (size_t i = 0; i < other_count; i++)
        if (!output_check_differs(output->path, others[i].role, others[i].path, error))
            return false;
    return check_spares_inputs(options, output->path, error) &&
           (output->is_program || check_spares_programs(output->path, error)) &&
           (!output->spares_code || output_check_spares_code(output->path, error)) &&
           check_writable(output, error);
}

bool output_check_options(const struct options *options, struct error *error)
{
    struct outputs outputs = outputs_of(options);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (outputs.of[i].path && !check_output(options, &outputs.of[i], outputs.of, i, error))
            return false;
    return true;
}

bool output_check_extra(const struct options *options, const char *path, const char *own,
                        struct error *error)
{
    struct outputs outputs = outputs_of(options);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (outputs.of[i].path == own)
            outputs.of[i].path = NULL;
    struct named_file extra = {.path = path, .binary = true};
    return check_output(options, &extra, outputs.of, OUTPUT_COUNT, error);
}

bool output_check_program(const struct options *options, struct error *error)
{
    assert(options->output);
    struct named_file program = {
        .path = options->output, .binary = true, .is_program = true, .spares_code = true};
    return check_output(options, &program, NULL, 0, error);
}

bool output_check_sources(const char *path, const struct profile *profile, struct error *error)
{
    bool spares = true;
    for (size_t i = 0; spares && i < profile->files.count && access(path, F_OK) == 0; i++) {
        struct source *source = source_create(profile->files.items[i]);
        spares = !source || output_check_differs(path, "a source file of the program",
                                                 source_found_at(source), error);
        source_destroy(source);
    }
    return spares;
}

/* Returns 0, or an errno. */
static int close_stream(FILE *stream)
{
    int failure = fflush(stream) != 0 || ferror(stream) ? (errno ? errno : EIO) : 0;
    return fclose(stream) != 0 && !failure ? errno : failure;
}

static bool fill(struct outfile *file, output_writer write, const void *context,
                 struct error *error)
{
    FILE *stream = fdopen(dup(file->fd), "w");
    if (!stream)
        return outfile_report(file, errno == EINVAL ? EBADF : errno, error);
    bool written = write(context, stream, error);
    int failure = close_stream(stream);
    if (!failure && written)
        failure = outfile_finish(file);
    if (failure && failure != EPIPE)
        return outfile_report(file, failure, error);
    return written;
}

bool output_write(const char *path, output_writer write, const void *context, struct error *error)
{
    fflush(stdout); /* the file may share its descriptor */
    struct outfile *file = outfile_create(path, error);
    if (!file)
        return false;
    char *partial = file->partial ? alloc_string(file->partial) : NULL;
    signals_remove_on_death(partial);
    bool written = fill(file, write, context, error);
    outfile_destroy(file);
    signals_remove_on_death(NULL);
    free(partial);
    return written;
}

static bool is_stdout_unread(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO};
    return poll(&out, 1, 0) > 0 && out.revents & POLLERR;
}

bool output_write_profile(const char *path, const struct profile *profile, struct error *error)
{
    if (output_is_same_file(path, "-"))
        return profile_write(profile, path, error) || is_stdout_unread();
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* it may block for ever */
        return profile_write(profile, path, error);
    sigset_t earlier;
    signals_hold_termination(&earlier);
    bool written = profile_write(profile, path, error);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return written;
}
