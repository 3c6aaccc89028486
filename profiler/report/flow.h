/* Presents a profile's data flow in the text and JSON reports. Each writes nothing if it has none.
 */
#pragma once

#include "profiler/flow/flow.h"
#include "profiler/report/json_writer.h"

void flow_print(const struct profile *profile, size_t rows, FILE *out);
void flow_put_json(struct json *json, const struct profile *profile);

/* The part of flow_print that sets processors and threads side by side. */
void flow_print_seats(const struct profile *profile, size_t rows, FILE *out);
