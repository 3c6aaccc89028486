/* Prints all that an image knows, for tests/test_image.py to compare with binutils.
 *
 *     image_facts ISA FILE elf|bytes|bytes-with-code [SOURCE LINE]
 *
 * The `bytes` modes ask a copy that has been through image_encode. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/alloc.h"
#include "sim/image.h"

enum { ISA = 1, FILE_NAME, MODE, SOURCE, LINE, MAX_PROCEDURE_BYTES = 1 << 20 };

static struct image *through_bytes(struct image *image, bool with_code)
{
    struct buffer buffer = {0};
    image_encode(image, with_code, &buffer);
    image_destroy(image);
    struct reader reader = reader_of(&buffer);
    struct image *copy = image_create_from_bytes(&reader);
    assert(copy && reader.next == reader.end);
    buffer_clear(&buffer);
    return copy;
}

static void print_address(struct image *image, guest_addr address)
{
    uint32_t word = 0;
    if (image_word_at(image, address, &word))
        printf("word\t%" PRIu64 "\t%" PRIu32 "\n", address, word);
    struct source_line line;
    if (image_line_at(image, address, &line))
        printf("line\t%" PRIu64 "\t%s\t%u\t%d\n", address, line.file, line.line,
               image_statement_at(image, address, &(struct source_line){0}));
}

static void print_procedures(struct image *image)
{
    for (guest_addr next = 0; next != UINT64_MAX;) {
        const struct procedure *procedure = image_procedure_at(image, next);
        const struct symbol *last = image_symbol_at(image, procedure->end - 1);
        printf("procedure\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s\n", procedure->start, procedure->end,
               procedure->name, last ? last->name : "-");
        if (procedure->end - next <= MAX_PROCEDURE_BYTES)
            for (; next < procedure->end; next += INSN_BYTES)
                print_address(image, next);
        next = procedure->end;
    }
}

static void print_found_line(struct image *image, struct source_line line)
{
    guest_addr *addresses = NULL;
    size_t count = image_find_line(image, &line, &addresses);
    for (size_t i = 0; i < count; i++)
        printf("found\t%" PRIu64 "\t%s\t%u\n", addresses[i], line.file, line.line);
    free(addresses);
}

int main(int argc, char **argv)
{
    assert(argc > MODE);
    struct error error;
    int fd = open(argv[FILE_NAME], O_RDONLY);
    struct image *image = image_create_from_elf(isa_find(argv[ISA]), fd, argv[FILE_NAME], &error);
    close(fd);
    if (!image) {
        puts(error.message);
        return EXIT_FAILURE;
    }
    if (strcmp(argv[MODE], "elf") != 0)
        image = through_bytes(image, strcmp(argv[MODE], "bytes") != 0);

    size_t count = 0;
    const struct symbol *symbols = image_symbols(image, &count);
    for (size_t i = 0; i < count; i++)
        printf("symbol\t%" PRIu64 "\t%" PRIu64 "\t%s\t%d\n", symbols[i].address, symbols[i].size,
               symbols[i].name, symbols[i].is_code);
    print_procedures(image);
    if (argc > LINE)
        print_found_line(
            image, (struct source_line){argv[SOURCE], (unsigned)strtoul(argv[LINE], NULL, 0)});
    image_destroy(image);
    return EXIT_SUCCESS;
}
