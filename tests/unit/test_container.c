/* The file container: what is written comes back, and no damage goes unnoticed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/alloc.h"
#include "sim/container_format.h"

#define CHUNK_TEST CHUNK_TYPE('T', 'E', 'S', 'T')

/* Chunk i has i × STEP bytes, and every other one is compressed. */
enum { CHUNKS = 4, STEP = 37, OPEN_FOLDERS = 4 };

static struct error error;

static int enter_folder(void **state)
{
    *state = alloc_string(P_tmpdir "/qsim-container-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    int failed = nftw(*state, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static struct buffer payload_of(size_t number)
{
    struct buffer payload = {0};
    for (size_t i = 0; i < number * STEP; i++)
        *buffer_extend(&payload, 1) = (uint8_t)(number + i % 3);
    return payload;
}

static struct container_writer *start(const char *path, size_t chunks)
{
    struct container_writer *writer = container_writer_create(path, CONTAINER_TRACE, &error);
    assert_non_null(writer);
    for (size_t i = 0; i < chunks; i++) {
        struct buffer payload = payload_of(i);
        container_write(writer, CHUNK_TEST, UINT64_MAX - i, &payload, i % 2);
        buffer_clear(&payload);
    }
    return writer;
}

static void finish(struct container_writer *writer)
{
    assert_true(container_writer_finish(writer, &error));
    container_writer_destroy(writer);
}

static struct buffer load(const char *path)
{
    struct buffer bytes = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (int byte; (byte = fgetc(file)) != EOF;)
        *buffer_extend(&bytes, 1) = (uint8_t)byte;
    fclose(file);
    return bytes;
}

static void save(const char *path, const void *data, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(data, 1, size, file), size);
    fclose(file);
}

static struct buffer sample(void)
{
    finish(start("sample", CHUNKS));
    return load("sample");
}

static void assert_holds(const char *path, size_t chunks, bool complete)
{
    struct container *container = container_create(path, &error);
    assert_non_null(container);
    assert_int_equal(container->kind, CONTAINER_TRACE);
    assert_int_equal(container->complete, complete);
    assert_int_equal(container->chunk_count, chunks);
    struct buffer found = {0};
    for (size_t i = 0; i < chunks; i++) {
        struct buffer expected = payload_of(i);
        assert_int_equal(container->chunks[i].type, CHUNK_TEST);
        assert_int_equal(container->chunks[i].key, UINT64_MAX - i);
        assert_true(container_read(container, &container->chunks[i], &found, &error));
        assert_int_equal(found.size, expected.size);
        assert_memory_equal(found.data, expected.data, expected.size);
        buffer_clear(&expected);
    }
    buffer_clear(&found);
    container_destroy(container);
}

static bool reads_well(const char *path)
{
    struct container *container = container_create(path, &error);
    struct buffer payload = {0};
    bool good = container != NULL;
    for (size_t i = 0; good && i < container->chunk_count; i++)
        good = container_read(container, &container->chunks[i], &payload, &error);
    buffer_clear(&payload);
    container_destroy(container);
    return good;
}

static void assert_says(const char *words)
{
    if (!strstr(error.message, words))
        fail_msg("\"%s\" lacks \"%s\"", error.message, words);
}

static void assert_refused(const char *path, enum error_kind kind, const char *words)
{
    assert_false(reads_well(path));
    assert_says(words);
    assert_int_equal(error.kind, kind);
}

static void chunks_come_back(void **state)
{
    (void)state;
    for (size_t chunks = 0; chunks <= CHUNKS; chunks++) {
        finish(start("out", chunks));
        assert_holds("out", chunks, true);
    }
}

static void every_flipped_bit_is_damage(void **state)
{
    (void)state;
    struct buffer bytes = sample();
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        bytes.data[bit / 8] ^= 1 << bit % 8;
        save("flipped", bytes.data, bytes.size);
        assert_refused("flipped", ERROR_DAMAGED, "flipped is damaged");
        bytes.data[bit / 8] ^= 1 << bit % 8;
    }
    buffer_clear(&bytes);
}

static void a_file_cut_anywhere_opens_up_to_its_last_whole_chunk(void **state)
{
    (void)state;
    struct buffer bytes = sample();
    struct container *whole = container_create("sample", &error);
    for (size_t size = 1, chunks = 0; size < bytes.size; size++) {
        if (chunks < CHUNKS &&
            size == whole->chunks[chunks].offset + whole->chunks[chunks].stored_size)
            chunks++;
        save("cut", bytes.data, size);
        if (size < FILE_HEADER_BYTES)
            assert_refused("cut", ERROR_DAMAGED, "cut short");
        else
            assert_holds("cut", chunks, false);
    }
    container_destroy(whole);
    buffer_clear(&bytes);
}

static void bytes_after_the_end_mark_are_damage(void **state)
{
    (void)state;
    struct buffer bytes = sample();
    buffer_put(&bytes, "\n", 1);
    save("longer", bytes.data, bytes.size);
    assert_refused("longer", ERROR_DAMAGED, "not the end of the file");
    buffer_clear(&bytes);
}

static void a_container_inside_a_chunk_does_not_end_the_file(void **state)
{
    (void)state;
    struct buffer inner = sample();
    struct container_writer *writer = start("outer", 0);
    container_write(writer, CHUNK_TEST, 0, &inner, 0);
    struct container *container = container_create("outer.partial", &error);
    assert_non_null(container);
    assert_false(container->complete);
    assert_int_equal(container->chunk_count, 1);
    container_destroy(container);
    container_writer_destroy(writer);
    buffer_clear(&inner);
}

static void other_files_are_named_for_what_they_are(void **state)
{
    (void)state;
    uint8_t newer[FILE_HEADER_BYTES];
    file_header_encode(&(struct file_header){CONTAINER_VERSION + 1, CONTAINER_TRACE}, newer);
    save("newer", newer, sizeof newer);
    save("nothing", "", 0);
    save("text", "hi\n", 3);
    assert_int_equal(mkfifo("fifo", S_IRWXU), 0);
    assert_refused("newer", ERROR_GENERAL, "newer qsim");
    assert_refused("nothing", ERROR_GENERAL, "is empty");
    assert_refused("text", ERROR_GENERAL, "not a profile or trace");
    assert_refused("fifo", ERROR_GENERAL, "pipe");
    assert_refused("missing", ERROR_GENERAL, "No such file");
    assert_refused(".", ERROR_GENERAL, "is a folder");
    assert_refused("/proc/self/exe", ERROR_GENERAL, "is a program");
}

static void an_earlier_file_lasts_until_the_new_one_is_finished(void **state)
{
    (void)state;
    finish(start("out", 1));
    assert_int_equal(chmod("out", S_IRUSR | S_IWUSR), 0);
    container_writer_destroy(start("out", 2));
    assert_int_equal(access("out.partial", F_OK), -1);

    struct container_writer *writer = start("out", 3);
    assert_holds("out", 1, true);
    assert_holds("out.partial", 3, false);
    finish(writer);
    assert_holds("out", 3, true);
    struct stat status;
    assert_int_equal(stat("out", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

static void two_writers_of_one_name_do_not_mix(void **state)
{
    (void)state;
    struct container_writer *first = start("out", 2), *second = start("out", 3);
    finish(first);
    assert_holds("out", 2, true);
    finish(second);
    assert_holds("out", 3, true);
}

static void links_are_followed_and_the_folder_may_change(void **state)
{
    (void)state;
    assert_int_equal(mkdir("sub", S_IRWXU) || symlink("target", "sub/link"), 0);
    struct container_writer *writer = start("sub/link", 2);
    assert_int_equal(chdir("sub"), 0);
    finish(writer);
    assert_holds("target", 2, true);
    assert_holds("link", 2, true);
}

static void a_pipe_is_written_directly(void **state)
{
    (void)state;
    struct buffer expected = sample();
    assert_int_equal(mkfifo("fifo", S_IRWXU), 0);
    int fd = open("fifo", O_RDONLY | O_NONBLOCK);
    finish(start("fifo", CHUNKS));
    uint8_t found[BUFSIZ];
    assert_int_equal(read(fd, found, sizeof found), expected.size);
    assert_memory_equal(found, expected.data, expected.size);
    close(fd);
    buffer_clear(&expected);
}

static void an_unwritable_destination_fails_at_once(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"no/out", "create its folder"},
                                           {".", "Is a directory"},
                                           {"", "No such file"},
                                           {"/dev/full", "free some space"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(container_writer_create(cases[i][0], CONTAINER_TRACE, &error));
        assert_says(cases[i][1]);
    }
}

static void a_trace_that_runs_out_of_room_is_reported_and_kept(void **state)
{
    (void)state;
    finish(start("out", 1));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    /* The first two chunks fit even if neither shrinks, and the third cannot. */
    setrlimit(RLIMIT_FSIZE,
              &(struct rlimit){FILE_HEADER_BYTES + 2 * CHUNK_HEADER_BYTES + STEP, usual.rlim_max});
    struct container_writer *writer = start("out", CHUNKS);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_false(container_writer_check(writer, &error));
    assert_false(container_writer_finish(writer, &error));
    assert_says("out.partial");
    container_writer_destroy(writer);
    assert_holds("out", 1, true);
    assert_holds("out.partial", 2, false);
}

enum { THREADS = 4, CHUNKS_EACH = 200 };

static void *write_many(void *writer)
{
    struct buffer payload = payload_of(CHUNKS);
    for (int i = 0; i < CHUNKS_EACH; i++)
        container_write(writer, CHUNK_TEST, 0, &payload, i % 2);
    buffer_clear(&payload);
    return NULL;
}

static void threads_share_a_writer(void **state)
{
    (void)state;
    struct container_writer *writer = start("out", 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, write_many, writer);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    finish(writer);
    assert_true(reads_well("out"));
    struct container *container = container_create("out", &error);
    assert_int_equal(container->chunk_count, THREADS * CHUNKS_EACH);
    container_destroy(container);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(chunks_come_back),
        IN_FOLDER(every_flipped_bit_is_damage),
        IN_FOLDER(a_file_cut_anywhere_opens_up_to_its_last_whole_chunk),
        IN_FOLDER(bytes_after_the_end_mark_are_damage),
        IN_FOLDER(a_container_inside_a_chunk_does_not_end_the_file),
        IN_FOLDER(other_files_are_named_for_what_they_are),
        IN_FOLDER(an_earlier_file_lasts_until_the_new_one_is_finished),
        IN_FOLDER(two_writers_of_one_name_do_not_mix),
        IN_FOLDER(links_are_followed_and_the_folder_may_change),
        IN_FOLDER(a_pipe_is_written_directly),
        IN_FOLDER(an_unwritable_destination_fails_at_once),
        IN_FOLDER(a_trace_that_runs_out_of_room_is_reported_and_kept),
        IN_FOLDER(threads_share_a_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
