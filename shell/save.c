/* Saving a session's place, and what is special about one that was restored. */
#include "shell/output.h"
#include "shell/session_private.h"
#include "shell/stored.h"
#include "traces/saved.h"

void session_reopen_calls(struct whole_session *self)
{
    if (self->restored)
        profiler_reopen_calls(self->collectors.profiler, &self->restored->stacks);
}

bool session_follows_state(const struct session *session)
{
    return whole(session)->restored && !whole(session)->restored->is_live;
}

void session_make_way(struct session *session)
{
    if (!session || !whole(session)->restored)
        return;
    bool was_past = session_is_past(session) && history_exchange(session->history);
    restored_let_go(whole(session)->restored);
    if (was_past)
        history_exchange(session->history);
}

/* A restored run's program is not on the command line. */
static bool check_spares_images(const struct machine *machine, const char *path,
                                struct error *error)
{
    size_t count;
    struct image *const *images = machine_images(machine, &count);
    for (size_t i = 1; i < count; i++)
        if (output_is_same_file(path, image_path(images[i])))
            return error_set(
                error, "will not write %s, as it is part of the program; name another file", path);
    return true;
}

bool session_save(struct session *session, const char *path, struct error *error)
{
    const struct whole_session *self = whole(session);
    if (session->history && history_has_strayed(session->history))
        return error_set(error, "a past that was changed cannot be saved; `goto` drops the change");
    if (output_is_same_file(path, "-"))
        return error_set(error,
                         "the shell prints on stdout, so a state cannot go there; name a file");
    struct saved_run run = {path,
                            session->machine,
                            session->history,
                            session->profiler,
                            self->command,
                            &self->settings,
                            self->replayed ? self->replayed->trace : NULL};
    return session_check_output(self, path, NULL, error) &&
           check_spares_images(session->machine, path, error) && saved_write(&run, error);
}
