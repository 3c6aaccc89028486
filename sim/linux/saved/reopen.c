/* Opening the host's files of a saved state again. Nothing is created or truncated. */
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/linux/call.h"
#include "sim/linux/saved/record.h"
#include "sim/linux/saved/saving.h"

struct reopening {
    struct host_files *hosts;
    struct machine *machine;
    const int *stdio;
    struct map warned; /* the size and time of each file that has had its warning */
};

typedef bool record_visitor(void *context, const struct host_record *record, struct error *error);

static bool is_sound(const struct host_record *record, size_t number)
{
    if (record->kind == RECORD_STDIO)
        return record->number <= STDERR_FILENO;
    return record->kind != RECORD_TWIN || record->number < number;
}

static bool visit_records(const struct container *container, record_visitor *visit, void *context,
                          struct error *error)
{
    struct buffer payload = {0};
    bool good = true;
    for (size_t i = 0, number = 0; good && i < container->chunk_count; i++) {
        const struct chunk *chunk = &container->chunks[i];
        if (chunk->type != CHUNK_HOST_FILE)
            continue;
        good = container_read(container, chunk, &payload, error);
        if (!good)
            break;
        struct host_record record = {0};
        struct archive archive = {.reads = true, .in = reader_of(&payload)};
        host_record_archive(&archive, &record);
        good = archive_require(&archive, is_sound(&record, number++))
                   ? visit(context, &record, error)
                   : container_malformed(container, chunk, error);
        host_record_clear(&record);
    }
    buffer_clear(&payload);
    return good;
}

/* These return a descriptor, or -1 with errno set. */

static int open_as_recorded(const char *path, const struct host_record *record, int more_flags)
{
    int access = record->access == ACCESS_PATH_ONLY ? O_PATH : (int)record->access;
    return open(path, access | more_flags | (record->appends ? O_APPEND : 0) | O_NONBLOCK |
                          O_NOCTTY | O_CLOEXEC);
}

static int open_again(int host, const struct host_record *record)
{
    char link[NAME_MAX];
    path_of_descriptor(host, link);
    return open_as_recorded(link, record, 0);
}

/* The path is checked before it is really opened, since opening a device may do something. */
static int open_path(const struct host_record *record)
{
    struct stat status;
    int place = open(record->path, O_PATH | O_CLOEXEC | (S_ISLNK(record->mode) ? O_NOFOLLOW : 0));
    if (place < 0)
        return -1;
    bool is_alike = fstat(place, &status) == 0 && !((status.st_mode ^ record->mode) & S_IFMT);
    bool is_allowed = is_alike && !path_exposes_qsim(place);
    if (is_allowed && record->access == ACCESS_PATH_ONLY)
        return place;
    int host = is_allowed ? open_again(place, record) : -1;
    int failure = is_allowed ? errno : is_alike ? EPERM : EMEDIUMTYPE;
    close(place);
    errno = failure;
    return host;
}

/* The host shows one of these as "/memfd:NAME (deleted)". */
static int make_removed(const struct host_record *record)
{
    static const char prefix[] = "/memfd:", suffix[] = " (deleted)";
    enum { NAME_BYTES_MAX = 200 };
    const char *start = record->path;
    start += strncmp(start, prefix, strlen(prefix)) ? 0 : strlen(prefix);
    const char *end = strstr(start, suffix);
    char *name = alloc_printf("%.*s", (int)MIN(end ? end - start : 0, NAME_BYTES_MAX), start);
    int memory = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    free(name);
    if (memory < 0)
        return -1;
    const struct buffer *contents = &record->contents;
    int host = write(memory, contents->data, contents->size) == (ssize_t)contents->size
                   ? open_again(memory, record)
                   : -1;
    fchmod(memory, (record->mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
    fcntl(memory, F_ADD_SEALS, record->seals);
    close(memory);
    return host;
}

static bool is_unchanged(int host, const struct host_record *record)
{
    struct stat status;
    return fstat(host, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == record->size &&
           status.st_mtim.tv_sec == record->seconds &&
           status.st_mtim.tv_nsec == record->nanoseconds;
}

/* If stdin is the file that it was, it goes on from where it was. */
static int open_stdio(const struct reopening *self, const struct host_record *record)
{
    int host = fcntl(self->stdio[record->number], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (host < 0)
        return open("/dev/null", O_RDWR | O_CLOEXEC);
    if (record->number != STDIN_FILENO || !S_ISREG(record->mode))
        return host;
    if (is_unchanged(host, record))
        lseek(host, record->offset, SEEK_SET);
    else if (record->offset < record->size)
        machine_notice(self->machine,
                       "warning: standard input was %s, at byte %" PRId64 "; give that file, "
                       "unchanged, to --stdin to go on from there",
                       record->path, record->offset);
    return host;
}

static bool is_news(struct reopening *self, const struct host_record *record)
{
    uint64_t key = record->size ^ record->nanoseconds * MAP_GOLDEN;
    map_add_number(&self->warned, key, record->seconds, 1);
    return map_get_number(&self->warned, key, record->seconds) == 1;
}

/* Programs and libraries are in the snapshot, so the run can do without their files. */
static int open_named(struct reopening *self, const struct host_record *record)
{
    int host = open_path(record);
    if (host >= 0 && S_ISREG(record->mode) && !is_unchanged(host, record) && is_news(self, record))
        machine_notice(self->machine, "warning: %s has changed since the state was saved; %s",
                       record->path,
                       record->is_needed ? "the run may go on differently"
                                         : "the run keeps what it had loaded");
    if (host >= 0 || record->is_needed)
        return host;
    bool is_folder = S_ISDIR(record->mode);
    const char *cause = strerror(errno);
    if (is_news(self, record))
        machine_notice(self->machine, "warning: cannot open %s again: %s; %s", record->path, cause,
                       is_folder ? "the current folder takes its place"
                                 : "the run keeps what it had loaded");
    return is_folder ? open(".", O_PATH | O_CLOEXEC) : memfd_create("gone", MFD_CLOEXEC);
}

static bool take_lock(int host, const struct held_lock *held)
{
    if (held->is_flock)
        return flock(host, (held->is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0;
    struct flock lock = {.l_type = held->is_exclusive ? F_WRLCK : F_RDLCK,
                         .l_start = held->start,
                         .l_len = held->length};
    return fcntl(host, F_OFD_SETLK, &lock) == 0;
}

static bool reopen(void *context, const struct host_record *record, struct error *error)
{
    struct reopening *self = context;
    bool is_stdio = record->kind == RECORD_STDIO;
    int host = is_stdio                      ? open_stdio(self, record)
               : record->kind == RECORD_PATH ? open_named(self, record)
               : record->kind == RECORD_REMOVED
                   ? make_removed(record)
                   : open_again(self->hosts->list.items[record->number].host, record);
    if (host < 0)
        return error_set(error,
                         "cannot open %s again, which the saved program has open: %s; put it back",
                         record->path,
                         errno == EMEDIUMTYPE ? "it is now another kind of file" : strerror(errno));
    ARRAY_PUSH(self->hosts->list, (struct host_file){host, is_stdio ? (int)record->number : -1});
    if (is_stdio)
        return true;
    lseek(host, record->offset, SEEK_SET);
    ARRAY_EACH (lock, record->locks)
        if (!take_lock(host, lock))
            return error_set(error,
                             "cannot take the saved program's lock on %s again: %s; end the "
                             "process that has it",
                             record->path, strerror(errno));
    return true;
}

struct host_files *host_files_create(const struct container *container, struct machine *machine,
                                     const struct linux_options *options, struct error *error)
{
    struct host_files *hosts = NEW(struct host_files);
    hosts->stdin_was_read = options->stdin_was_read;
    hosts->strace = options->strace;
    struct reopening reopening = {hosts, machine, .stdio = options->stdio};
    files_raise_host_limit();
    bool good = visit_records(container, reopen, &reopening, error);
    map_clear(&reopening.warned);
    if (good)
        return hosts;
    host_files_destroy(hosts);
    return NULL;
}

void host_files_close(struct host_files *hosts)
{
    if (!hosts)
        return;
    ARRAY_EACH (file, hosts->list)
        if (file->host >= 0)
            close(file->host);
    ARRAY_CLEAR(hosts->list);
}

void host_files_destroy(struct host_files *hosts)
{
    host_files_close(hosts);
    free(hosts);
}

struct describing {
    void (*tell)(void *context, const char *text);
    void *context;
    char *last;
};

static bool describe(void *context, const struct host_record *record, struct error *error)
{
    static const char *const purposes[] = {[O_RDONLY] = ", to read",
                                           [O_WRONLY] = ", to write",
                                           [O_RDWR] = ", to read and write",
                                           [ACCESS_PATH_ONLY] = ""};
    (void)error;
    struct describing *self = context;
    if (record->kind != RECORD_PATH)
        return true;
    char *text = alloc_printf("%s%s", record->path, purposes[record->access]);
    if (!self->last || strcmp(text, self->last) != 0)
        self->tell(self->context, text);
    free(self->last);
    self->last = text;
    return true;
}

bool host_files_describe(const struct container *container,
                         void (*tell)(void *context, const char *text), void *context,
                         struct error *error)
{
    struct describing describing = {tell, .context = context};
    bool good = visit_records(container, describe, &describing, error);
    free(describing.last);
    return good;
}
