#include "shell/guest_files.h"

#include <string.h>
#include <sys/stat.h>

#include "shell/output.h"
#include "shell/session_private.h"
#include "shell/stored.h"

/* An argument may name an earlier result by chance, as in `--profile sort busybox sort`. */
static bool may_be_input(const char *word)
{
    struct stat status;
    return stat(word, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           !stored_is_own_file(word) && !output_starts_with(word, STATS_OPENING);
}

guest_files guest_files_find(const struct options *options, const struct launch *launch)
{
    static const char *const streams[] = {"the guest's input", "the guest's output",
                                          "the guest's error output"};
    guest_files files = {0};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (launch->redirections[i])
            ARRAY_PUSH(files,
                       (struct guest_file){streams[i], alloc_string(launch->redirections[i])});
    for (const char *const *arg = launch->args ? launch->args : options->args; arg && *arg; arg++) {
        ARRAY_PUSH(files, (struct guest_file){NULL, alloc_string(*arg)});
        const char *equals = strchr(*arg, '='); /* as in --input=FILE */
        if (equals)
            ARRAY_PUSH(files, (struct guest_file){NULL, alloc_string(equals + 1)});
    }
    return files;
}

void guest_files_clear(guest_files *files)
{
    ARRAY_EACH (file, *files)
        free(file->path);
    ARRAY_CLEAR(*files);
}

bool guest_files_check_spared(const guest_files *files, const char *path, struct error *error)
{
    if (!path)
        return true;
    bool minds_arguments = may_be_input(path);
    ARRAY_EACH (file, *files)
        if ((file->role || minds_arguments) &&
            !output_check_differs(path, file->role ? file->role : "an argument of the guest",
                                  file->path, error))
            return false;
    return true;
}
