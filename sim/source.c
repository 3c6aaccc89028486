#include "sim/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 64 << 20 };

struct source {
    char *path;
    char *text; /* with each line end made into a string's end */
    ARRAY(const char *) lines;
};

/* NULL on failure. Merely opening a device or a pipe can block or have an effect, hence `stat`. */
static char *read_regular_file(const char *path, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_SIZE)
        return NULL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *text = alloc_zeroed((size_t)status.st_size + 1, 1);
    ssize_t got = read(fd, text, (size_t)status.st_size);
    close(fd);
    *size = got > 0 ? (size_t)got : 0;
    return text;
}

static void split_lines(struct source *source, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = source->text, *end = source->text + size;
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    while (line < end) {
        char *line_end = memchr(line, '\n', (size_t)(end - line));
        line_end = line_end ? line_end : end;
        *line_end = '\0';
        if (line_end > line && line_end[-1] == '\r')
            line_end[-1] = '\0';
        ARRAY_PUSH(source->lines, line);
        line = line_end + 1;
    }
}

struct source *source_create(const char *path)
{
    size_t size = 0;
    char *text = NULL;
    while (!(text = read_regular_file(path, &size))) {
        path = strchr(path, '/');
        if (!path)
            return NULL;
        path += strspn(path, "/");
    }
    struct source *source = NEW(struct source);
    source->path = alloc_string(path);
    source->text = text;
    split_lines(source, size);
    return source;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    ARRAY_CLEAR(source->lines);
    free(source->path);
    free(source->text);
    free(source);
}

const char *source_found_at(const struct source *source)
{
    return source->path;
}

unsigned source_line_count(const struct source *source)
{
    return (unsigned)source->lines.count;
}

const char *source_line(const struct source *source, unsigned number)
{
    return number && number <= source->lines.count ? source->lines.items[number - 1] : NULL;
}

const struct source *source_cache_get(struct source_cache *cache, const char *path)
{
    size_t number = map_get_number(&cache->numbers, (uintptr_t)path, 0);
    if (!number) {
        ARRAY_PUSH(cache->sources, source_create(path));
        number = cache->sources.count;
        map_put_number(&cache->numbers, (uintptr_t)path, 0, number);
    }
    return cache->sources.items[number - 1];
}

void source_cache_clear(struct source_cache *cache)
{
    ARRAY_EACH (source, cache->sources)
        source_destroy(*source);
    ARRAY_CLEAR(cache->sources);
    map_clear(&cache->numbers);
}
