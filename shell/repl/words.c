#include "shell/repl/words.h"

#include <string.h>

#include "sim/base/alloc.h"
#include "sim/base/bytes.h"
#include "sim/base/text.h"

#define SPACES " \t\r\n\f\v"

size_t words_space(const char *text)
{
    return strspn(text, SPACES);
}

char *words_trim(char *text)
{
    text += words_space(text);
    for (size_t length = strlen(text); length && words_space(text + length - 1); length--)
        text[length - 1] = '\0';
    return text;
}

char *words_take(char **text)
{
    char *word = *text, *end = word + strcspn(word, SPACES);
    *text = end + words_space(end);
    *end = '\0';
    return word;
}

bool words_take_if(char **text, const char *wanted)
{
    size_t length = strcspn(*text, SPACES);
    if (length != strlen(wanted) || strncmp(*text, wanted, length) != 0)
        return false;
    *text += length + words_space(*text + length);
    return true;
}

static bool is_escape(const char *text, char quote)
{
    return text[0] == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1])));
}

const char *words_home_at(const char *text)
{
    return text[0] == '~' && text[1] == '/' ? getenv("HOME") : NULL;
}

char *words_take_quoted(char **text, struct error *error)
{
    struct buffer word = {0};
    char *next = *text, quote = '\0';
    const char *home = words_home_at(next);
    if (home) {
        buffer_put(&word, home, strlen(home));
        next++;
    }
    for (; *next && (quote || !strchr(SPACES "<>", *next)); next++) {
        if (*next == quote) {
            quote = '\0';
        } else if (!quote && (*next == '"' || *next == '\'')) {
            quote = *next;
        } else {
            next += is_escape(next, quote);
            buffer_put(&word, next, 1);
        }
    }
    if (quote) {
        buffer_clear(&word);
        error_set(error, "the quote %c is not closed", quote);
        return NULL;
    }
    buffer_put(&word, "", 1);
    *text = next + words_space(next);
    return (char *)word.data;
}

const char *words_suggest(const char *word, const char *const *known)
{
    struct suggestion suggestion = {.typed = word};
    for (; *known; known++)
        text_suggest(&suggestion, *known);
    return suggestion.best;
}
