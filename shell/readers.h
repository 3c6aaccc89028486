/* The commands that read a profile or a trace. Each returns its exit status. */
#pragma once

#include "shell/options.h"

int readers_dump(const struct options *options);
int readers_verify(const struct options *options);
int readers_info(const struct options *options);
int readers_report(const struct options *options);
int readers_list(const struct options *options);
