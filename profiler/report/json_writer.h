/* Writes the arrays of the JSON report, with a row on each line. */
#pragma once

#include <stdio.h>

#include "isa/isa.h"

struct json {
    FILE *out;
    size_t rows;   /* in the open array */
    size_t fields; /* in the open row */
};

/* The report's object has had a key already. */
void json_begin_array(struct json *json, const char *key);
void json_begin_row(struct json *json);
void json_end_array(struct json *json);

/* The fields of a row. After a bare key, the caller writes the value. */
void json_put_key(struct json *json, const char *key);
void json_put_text(struct json *json, const char *key, const char *text);
void json_put_count(struct json *json, const char *key, uint64_t count);
/* null, unless it is known. */
void json_put_if_known(struct json *json, const char *key, uint64_t count, bool is_known);
void json_put_address(struct json *json, const char *key, guest_addr address);
