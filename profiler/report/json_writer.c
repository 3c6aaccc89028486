#include "profiler/report/json_writer.h"

#include <inttypes.h>

#include "sim/base/text.h"

void json_begin_array(struct json *json, const char *key)
{
    fprintf(json->out, ",\n  \"%s\": [", key);
    json->rows = 0;
}

void json_begin_row(struct json *json)
{
    fputs(json->rows++ ? "},\n    {" : "\n    {", json->out);
    json->fields = 0;
}

void json_end_array(struct json *json)
{
    fputs(json->rows ? "}\n  ]" : "]", json->out);
}

void json_put_key(struct json *json, const char *key)
{
    fprintf(json->out, "%s\"%s\": ", json->fields++ ? ", " : "", key);
}

void json_put_text(struct json *json, const char *key, const char *text)
{
    json_put_key(json, key);
    text_print_json(json->out, text);
}

void json_put_count(struct json *json, const char *key, uint64_t count)
{
    json_put_key(json, key);
    fprintf(json->out, "%" PRIu64, count);
}

void json_put_if_known(struct json *json, const char *key, uint64_t count, bool is_known)
{
    if (is_known) {
        json_put_count(json, key, count);
        return;
    }
    json_put_key(json, key);
    fputs("null", json->out);
}

void json_put_address(struct json *json, const char *key, guest_addr address)
{
    json_put_key(json, key);
    fprintf(json->out, "\"0x%" PRIx64 "\"", address);
}
