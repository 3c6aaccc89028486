#include "sim/board/raw_image.h"

#include <ctype.h>
#include <string.h>

#include "sim/base/bytes.h"

enum { TEXT_SAMPLE_BYTES = 64, WORD_RETURN = 0x03e00008, WORD_ERET = 0x42000018 };

static const struct {
    const char *magic, *what;
} formats[] = {
    {"\x1f\x8b\x08", "is compressed with gzip; unpack it first"},
    {"\3757zXZ", "is compressed with xz; unpack it first"},
    {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it first"},
    {"\x27\x05\x19\x56", "is a uImage for U-Boot; give the ELF file that it was made from"},
    {"07070", "is a cpio archive; give it to --initrd, and the kernel last"},
};

static bool is_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < MIN(size, TEXT_SAMPLE_BYTES); i++)
        if (!isprint(bytes[i]) && !isspace(bytes[i]))
            return false;
    return true;
}

bool raw_image_check(const char *path, const uint8_t *bytes, size_t size, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (size >= length && !memcmp(bytes, formats[i].magic, length))
            return error_set_kind(error, ERROR_CANNOT_RUN, "%s %s", path, formats[i].what);
    }
    return !is_text(bytes, size) ||
           error_set_kind(error, ERROR_CANNOT_RUN,
                          "%s is text, such as source, S-records or Intel HEX; give an ELF file, "
                          "or a raw image from `objcopy -O binary`",
                          path);
}

/* Nearly all code has one of these words, and little else has. */
static bool has_return(const uint8_t *bytes, size_t size, bool big_endian)
{
    for (size_t at = 0; at + INSN_BYTES <= size; at += INSN_BYTES) {
        uint64_t word = bytes_load(bytes + at, INSN_BYTES, big_endian);
        if (word == WORD_RETURN || word == WORD_ERET)
            return true;
    }
    return false;
}

bool raw_image_looks_swapped(const uint8_t *bytes, size_t size, bool big_endian)
{
    return !has_return(bytes, size, big_endian) && has_return(bytes, size, !big_endian);
}
