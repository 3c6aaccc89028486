#include "sim/base/text.h"

#include <ctype.h>
#include <string.h>

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"

enum { NOT_UTF8 = -1, LONGEST_WORD = 128 };

/* The character at `*text`, which is moved past it: or past one byte, giving NOT_UTF8. */
static int32_t next_character(const char **text)
{
    static const int32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    unsigned length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return NOT_UTF8;
    int32_t character = bytes[0] & 0x7f >> length;
    for (unsigned i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < least_of_length[length] || character > 0x10ffff || surrogate)
        return NOT_UTF8;
    *text += length - 1;
    return character;
}

static bool is_control(int32_t character)
{
    static const struct {
        int32_t first, last;
    } controls[] = {
        {0x00, 0x1f},     /* C0 */
        {0x7f, 0x9f},     /* delete, and C1 */
        {0x2028, 0x202e}, /* line separators, and overrides of the writing direction */
        {0x2066, 0x2069}, /* isolates of the writing direction */
    };
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        if (character >= controls[i].first && character <= controls[i].last)
            return true;
    return false;
}

char *text_harmless(const char *text)
{
    struct buffer result = {0};
    while (*text) {
        const char *start = text;
        int32_t character = next_character(&text);
        if (character == '\t' || (character != NOT_UTF8 && !is_control(character))) {
            buffer_put(&result, start, (size_t)(text - start));
            continue;
        }
        for (; start < text; start++) {
            char escape[sizeof "\\xff"];
            snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*start);
            buffer_put(&result, escape, strlen(escape));
        }
    }
    buffer_put(&result, "", 1);
    return (char *)result.data;
}

void text_print(FILE *out, const char *text)
{
    char *harmless = text_harmless(text);
    fputs(harmless, out);
    free(harmless);
}

char *text_as_utf8(const char *text)
{
    static const char replacement[] = u8"\ufffd";
    struct buffer result = {0};
    while (*text) {
        const char *start = text;
        if (next_character(&text) == NOT_UTF8)
            buffer_put(&result, replacement, strlen(replacement));
        else
            buffer_put(&result, start, (size_t)(text - start));
    }
    buffer_put(&result, "", 1);
    return (char *)result.data;
}

void text_print_json(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        const char *start = text;
        int32_t character = next_character(&text);
        if (character == NOT_UTF8)
            fputs("\\ufffd", out);
        else if (character == '"' || character == '\\')
            fprintf(out, "\\%c", character);
        else if (is_control(character))
            fprintf(out, "\\u%04x", (unsigned)character);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
    fputc('"', out);
}

struct count_text text_count(uint64_t count)
{
    struct count_text result, digits;
    int left = snprintf(digits.text, sizeof digits.text, "%llu", (unsigned long long)count);
    char *next = result.text;
    for (const char *digit = digits.text; *digit; digit++) {
        *next++ = *digit;
        if (--left && left % 3 == 0)
            *next++ = ',';
    }
    *next = '\0';
    return result;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool same_letter(char a, char b)
{
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

/* Insertions, deletions, changes and swaps of neighbours (Damerau), ignoring case. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

static void suggest_by_start(struct suggestion *suggestion, const char *known, size_t known_length)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t longer = MAX(typed_length, known_length), allowed = (longer + 1) / 3;
    if (longer > LONGEST_WORD || longer - MIN(typed_length, known_length) > allowed)
        return;
    unsigned distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

void text_suggest(struct suggestion *suggestion, const char *known)
{
    size_t stem = strcspn(known, ".(<");
    suggest_by_start(suggestion, known, strlen(known));
    if (known[stem])
        suggest_by_start(suggestion, known, stem);
}

struct stream {
    struct buffer bytes; /* and a zero after them */
    char **text;
    size_t *size;
};

static ssize_t append(void *cookie, const char *data, size_t size)
{
    struct stream *stream = cookie;
    buffer_put(&stream->bytes, data, size);
    buffer_put(&stream->bytes, "", 1);
    *stream->size = --stream->bytes.size;
    *stream->text = (char *)stream->bytes.data;
    return (ssize_t)size;
}

static int close_stream(void *cookie)
{
    free(cookie);
    return 0;
}

FILE *text_open_stream(char **text, size_t *size)
{
    struct stream *stream = NEW(struct stream);
    *stream = (struct stream){.text = text, .size = size};
    append(stream, "", 0);
    FILE *out =
        fopencookie(stream, "w", (cookie_io_functions_t){.write = append, .close = close_stream});
    if (!out)
        alloc_fail();
    return out;
}
