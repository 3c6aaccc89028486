/* The data of the HTML report, as JSON. page/data.js describes every row. Each function adds arrays
 * to an open object. A row names a procedure, image or thread by its index in the profile. */
#pragma once

#include "profiler/profile/flow.h"
#include "profiler/report/json_writer.h"

/* What the first views need, and all others refer to. */
void html_put_summary(struct json *json, const struct profile *profile);

/* Each of these makes a part that the page unpacks when it is first needed. */
void html_put_contexts(struct json *json, const struct profile *profile);
void html_put_activity(struct json *json, const struct profile *profile);
void html_put_flow(struct json *json, const struct profile *profile);
void html_put_passed(struct json *json, const struct profile *profile);

/* The listing and the graph of one procedure after another. */
struct html_code;
struct html_code *html_code_create(const struct profile *profile);
void html_code_destroy(struct html_code *code);
void html_put_code(struct json *json, struct html_code *code,
                   const struct profile_procedure *procedure);

/* Fields of a row. */

/* With control characters spelled out, as on a terminal. */
void html_put_text(struct json *json, const char *key, const char *text);
/* Leaves the field out if it is false. */
void html_put_flag(struct json *json, const char *key, bool flag);
/* Leaves the field out if `item` is NULL. */
#define HTML_PUT_INDEX(json, key, array, item) \
    ((item) ? json_put_count(json, key, (size_t)((item) - (array).items)) : (void)0)
/* `procedure`, and the `offset` in it. Leaves both out if the profile has no procedure there. */
void html_put_place(struct json *json, const struct profile *profile, struct profile_place place);
/* `file` and `line`, unless the file is NULL. */
void html_put_line(struct json *json, const char *file, unsigned line);
/* The instruction's `text`. */
void html_put_assembly(struct json *json, const struct profile_insn *insn);
/* `misses`, one for each cache, of `count` instructions in a row. Left out if all are 0. */
void html_put_misses(struct json *json, const struct profile *profile,
                     const struct profile_insn *first, size_t count);
/* `sample`, with at most so many of the counting sample's values. */
void html_put_values(struct json *json, const struct profile_values *values, size_t most);
