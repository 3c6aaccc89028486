/* The HTML report: one page that holds its style, its script and its data.
 *
 * The summary is plain JSON. The rest is in parts, which are compressed so that the browser passes
 * over them quickly, and which the script unpacks when a view needs them. Users' text reaches the
 * page only inside those two, and the script never reads a string as markup. */
#include <limits.h>
#include <zlib.h>

#include "profiler/report/formats.h"
#include "profiler/report/html/writers.h"
#include "sim/base/text.h"

/* The Makefile makes these from the files in page/. */
extern const unsigned char html_style[], html_script[];

enum {
    CODE_PART_BYTES = 1 << 18, /* of JSON: enough to compress well, and quick to unpack */
    COMPRESSION_LEVEL = 4,
};

static const char head[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\">\n"
    "<head>\n"
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<title>qsim profile</title>\n";

/* JSON that is being gathered in memory. */
struct draft {
    struct json json;
    char *text;
    size_t size;
};

static void draft_begin(struct draft *draft)
{
    *draft = (struct draft){0};
    draft->json.out = text_open_stream(&draft->text, &draft->size);
}

/* The caller frees the text. */
static void draft_end(struct draft *draft)
{
    int failure = fclose(draft->json.out);
    assert(!failure);
}

/* json_begin_array wants a key to have gone before. */
static void begin_object(struct json *json)
{
    fputs("{\"\": 0", json->out);
    json->fields = 1;
}

static void put_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6 };
    static const char digits[1 << DIGIT_BITS | 1] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += GROUP_BYTES) {
        uint32_t group = 0;
        for (size_t i = 0; i < GROUP_BYTES; i++)
            group = group << CHAR_BIT | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < GROUP_DIGITS; i++) {
            uint32_t digit = (group >> (GROUP_DIGITS - 1 - i) * DIGIT_BITS) % (1 << DIGIT_BITS);
            putc_unlocked(at + i <= size ? digits[digit] : '=', out);
        }
    }
}

/* Ends the draft, and frees it. A part that holds a list gives the index of its first item. */
static void write_part(struct draft *draft, const char *name, size_t first, FILE *out)
{
    draft_end(draft);
    uLongf size = compressBound(draft->size);
    uint8_t *packed = alloc_zeroed(size, 1);
    int status = compress2(packed, &size, (Bytef *)draft->text, draft->size, COMPRESSION_LEVEL);
    if (status != Z_OK)
        alloc_fail();
    fprintf(out, "<script type=\"text/plain\" data-part=\"%s\" data-first=\"%zu\">", name, first);
    put_base64(packed, size, out);
    fputs("</script>\n", out);
    free(packed);
    free(draft->text);
}

static void write_object_part(const struct profile *profile, const char *name,
                              void (*put)(struct json *, const struct profile *), FILE *out)
{
    struct draft draft;
    draft_begin(&draft);
    begin_object(&draft.json);
    put(&draft.json, profile);
    fputc('}', draft.json.out);
    write_part(&draft, name, 0, out);
}

static void write_code_parts(const struct profile *profile, FILE *out)
{
    struct html_code *code = html_code_create(profile);
    for (size_t next = 0; next < profile->procedures.count;) {
        size_t first = next;
        struct draft draft;
        draft_begin(&draft);
        while (next < profile->procedures.count && draft.size < CODE_PART_BYTES) {
            fputc(next == first ? '[' : ',', draft.json.out);
            begin_object(&draft.json);
            html_put_code(&draft.json, code, &profile->procedures.items[next++]);
            fputc('}', draft.json.out);
            fflush(draft.json.out);
        }
        fputc(']', draft.json.out);
        write_part(&draft, "code", first, out);
    }
    html_code_destroy(code);
}

/* Only `<` can end a script element or start a comment in one, and JSON has it only in strings. */
static void write_summary(const struct profile *profile, FILE *out)
{
    struct draft draft;
    draft_begin(&draft);
    begin_object(&draft.json);
    html_put_summary(&draft.json, profile);
    draft_end(&draft);
    fputs("<script type=\"application/json\" id=\"summary\">", out);
    for (const char *next = draft.text; *next; next++) {
        if (*next == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(*next, out);
    }
    fputs("}</script>\n", out);
    free(draft.text);
}

void report_write_html(const struct profile *profile, const struct report_options *options,
                       FILE *out)
{
    (void)options;
    fprintf(out, "%s<style>\n%s</style>\n</head>\n<body>\n", head, html_style);
    fputs("<noscript>This report needs JavaScript.</noscript>\n", out);
    write_summary(profile, out);
    if (profile->contexts.count)
        write_object_part(profile, "contexts", html_put_contexts, out);
    if (profile->threads.count)
        write_object_part(profile, "activity", html_put_activity, out);
    if (profile->flow) {
        write_object_part(profile, "flow", html_put_flow, out);
        write_object_part(profile, "passed", html_put_passed, out);
    }
    write_code_parts(profile, out);
    fprintf(out, "<script>\n'use strict';\n%s</script>\n</body>\n</html>\n", html_script);
}
