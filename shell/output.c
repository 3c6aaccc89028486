#include "shell/output.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/signals.h"
#include "sim/base/outfile.h"
#include "sim/base/text.h"

/* A file of the command line. `path` may be NULL. */
struct named_file {
    const char *role, *path;
    bool binary;
};

enum { OUTPUT_COUNT = 4 };

struct outputs {
    struct named_file of[OUTPUT_COUNT];
};

static struct outputs outputs_of(const struct options *options)
{
    return (struct outputs){{{"the file of --trace", options->trace, true},
                             {"the file of --profile", options->profile, true},
                             {"the file of --stats", options->stats, false},
                             {"the file of -o", options->output, false}}};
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

static bool stat_folder(const char *path, struct stat *status)
{
    char *copy = alloc_string(path);
    bool found = stat(dirname(copy), status) == 0;
    free(copy);
    return found;
}

/* A device such as /dev/null may be named any number of times. */
bool output_is_same_file(const char *path, const char *other)
{
    if (is_dash(path) && is_dash(other))
        return true;
    struct stat a, b;
    if (stat_output(path, &a) && stat_output(other, &b))
        return is_same_inode(&a, &b) && !S_ISCHR(a.st_mode);
    return strcmp(text_base_name(path), text_base_name(other)) == 0 && stat_folder(path, &a) &&
           stat_folder(other, &b) && is_same_inode(&a, &b);
}

bool output_takes_stdout(const struct options *options)
{
    return (options->trace && output_is_same_file(options->trace, "-")) ||
           (options->profile && output_is_same_file(options->profile, "-"));
}

static bool check_differs(const char *path, const struct named_file *other, struct error *error)
{
    return !other->path || !output_is_same_file(path, other->path) ||
           error_set(error, "will not write %s, as it is also %s; name another file",
                     is_dash(path) ? "standard output" : path, other->role);
}

/* Among inputs, "-" is stdin. */
static bool check_spares(const char *path, const char *role, const char *input, struct error *error)
{
    return (input && is_dash(input)) ||
           check_differs(path, &(struct named_file){.role = role, .path = input}, error);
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
           check_spares(path, "the standard input", reads_file ? "/dev/stdin" : NULL, error);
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
        if (!check_differs(output->path, &others[i], error))
            return false;
    return check_spares_inputs(options, output->path, error) && check_writable(output, error);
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
