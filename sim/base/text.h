/* Text for people and for JSON. Symbols, paths and source lines come from untrusted files, so they
 * reach any output only through here. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Bases, for strtoull and its like. */
enum { BINARY = 2, OCTAL = 8, DECIMAL = 10, HEXADECIMAL = 16 };

/* Control characters but the tab, and bytes that are not UTF-8, come out as "\x1b". */
void text_print(FILE *out, const char *text);
/* The same as a string, which the caller frees. */
char *text_harmless(const char *text);
/* What a reader of text_print_json's output gets back. The caller frees it. */
char *text_as_utf8(const char *text);
/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
void text_print_json(FILE *out, const char *text);

/* For printf("%s", text_count(n).text), which gives "1,234,567". */
struct count_text {
    char text[sizeof "18,446,744,073,709,551,615"];
};
struct count_text text_count(uint64_t count);

/* The part of a path after its last slash. */
const char *text_base_name(const char *path);

/* Finds what a mistyped word was meant to be: set `typed` and zero the rest, offer every known
 * word, and read `best`, which stays NULL if none is near enough. The ending of a known
 * word such as "sort.part.0" or "sort(int*)" need not have been typed. */
struct suggestion {
    const char *typed;
    const char *best;
    unsigned distance;
};
void text_suggest(struct suggestion *suggestion, const char *known);

/* As open_memstream, which would lose text without a word when memory runs out. The text and its
 * size are up to date after each flush. The caller closes the stream and then frees the text. */
FILE *text_open_stream(char **text, size_t *size);
