#include "tests/fuzz/support/scene.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/repl/repl.h"
#include "sim/base/random.h"
#include "tests/fuzz/support/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

enum { MOST_WORDS = 8, MOST_OUTPUT_BYTES = 1 << 16, PATIENCE = 2000 };

#define LIMITED(...)                                   \
    {                                                  \
        "--max-events", SCENE_MOST_EVENTS, __VA_ARGS__ \
    }

/* In the order of seeds/scenes.py. The last word is a file. */
static const struct setting {
    enum scope scope;
    const char *words[MOST_WORDS];
} settings[] = {
    {SCOPE_SHELL, LIMITED("--engine=interp", "mipsel")},
    {SCOPE_SHELL, LIMITED("--engine=jit", "--values", "mips64")},
    {SCOPE_SHELL, LIMITED("--engine=interp", "alpha")},
    {SCOPE_SHELL, LIMITED("--engine=interp", "family")},
    {SCOPE_SHELL, LIMITED("--engine=interp", "--machine=malta", "--memory=4M", "firmware")},
    {SCOPE_REPLAY, LIMITED("--engine=interp", "trace")},
};

struct scene {
    struct repl repl;
    struct options options;
    FILE *earlier_stdout;
};

/* The caller frees the bytes, which end in a 0 of their own. */
static char *read_file(const char *name, size_t *size)
{
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program);
    char *path = alloc_printf("%.*s.work/scenes/%s", (int)length, program, name);
    FILE *file = fopen(path, "r");
    struct stat status;
    bool is_there = file && fstat(fileno(file), &status) == 0;
    assert(is_there);
    char *bytes = alloc_zeroed((size_t)status.st_size + 1, 1);
    *size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    free(path);
    return bytes;
}

void scene_bring(const char *name)
{
    size_t size;
    char *bytes = read_file(name, &size);
    fuzz_write_file(name, bytes, size);
    free(bytes);
}

/* The start of the line that holds the byte at `at`. */
static const char *line_around(const char *text, size_t at)
{
    const char *end_before = memrchr(text, '\n', at);
    return end_before ? end_before + 1 : text;
}

size_t scene_mutate_script(uint8_t *data, size_t size, size_t most, uint64_t seed)
{
    enum { MOST_NEW_LINES = 8 };
    size_t pool_size, earlier_size = size;
    char *pool = read_file("lines", &pool_size);
    bool adds = size > 1 && random_next(&seed) % 2;
    for (uint64_t left = 1 + random_next(&seed) % MOST_NEW_LINES; adds && left; left--) {
        const char *line = line_around(pool, random_next(&seed) % pool_size);
        size_t length = strcspn(line, "\n") + 1;
        char *place = (char *)line_around((char *)data + 1, random_next(&seed) % size);
        if (size + length > most)
            break;
        memmove(place + length, place, size - (size_t)(place - (char *)data));
        memcpy(place, line, length);
        size += length;
    }
    free(pool);
    return size > earlier_size ? size : LLVMFuzzerMutate(data, size, most);
}

struct repl *scene_create(uint8_t choice)
{
    const struct setting *setting = &settings[choice % COUNT_OF(settings)];
    struct scene *scene = NEW(struct scene);
    bool is_parsed =
        options_parse(&scene->options, setting->scope, setting->words, &scene->repl.error);
    scene_bring(scene->options.file);
    scene->repl.options = &scene->options;
    bool is_open = is_parsed && repl_open(&scene->repl);
    assert(is_open);
    scene->earlier_stdout = stdout;
    stdout = fmemopen(NULL, MOST_OUTPUT_BYTES, "w");
    fuzz_keep_pressing_ctrl_c(PATIENCE);
    return &scene->repl;
}

void scene_destroy(struct repl *repl)
{
    struct scene *scene = CONTAINER_OF(repl, struct scene, repl);
    repl_close(repl);
    fclose(stdout);
    stdout = scene->earlier_stdout;
    options_clear(&scene->options);
    free(scene);
}

void scene_check_encoding(struct image *image)
{
    struct buffer bytes = {0};
    image_encode(image, true, &bytes);
    struct reader reader = reader_of(&bytes);
    struct image *copy = image_create_from_bytes(&reader);
    assert(copy);
    image_destroy(copy);
    buffer_clear(&bytes);
}
