/* The guest's world, as the options describe it: arguments, environment and standard files. */
#pragma once

#include "shell/options.h"
#include "shell/session.h"
#include "sim/base/text.h"
#include "traces/saved.h"

struct machine *guest_create_machine(const struct options *options, const struct launch *launch,
                                     const struct machine_options *machine_options,
                                     struct error *error);
/* The command, quoted as for a shell. The caller frees it. */
char *guest_describe_command(const struct options *options, const struct launch *launch);
/* What in the guest's world may change its counts, as profile_encode_setting writes it. */
void guest_describe_settings(const struct options *options, struct buffer *settings);
/* The setting of --max-events. */
struct count_text guest_describe_limit(const struct options *options);

/* For --restore. */
struct restored *guest_restore(const struct trace *state, const struct options *options,
                               const struct launch *launch,
                               const struct machine_options *machine_options, struct error *error);
