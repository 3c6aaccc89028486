/* The part of a profile that says how its run was set up. */
#include "profiler/profile/parts.h"

static struct profile_setting *find(const struct profile *profile, const char *name)
{
    ARRAY_EACH (setting, profile->settings)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

static int compare_settings(const void *left, const void *right)
{
    const struct profile_setting *a = left, *b = right;
    return strcmp(a->name, b->name);
}

const char *profile_setting(const struct profile *profile, const char *name)
{
    const struct profile_setting *setting = find(profile, name);
    return setting ? setting->value : NULL;
}

void profile_set(struct profile *profile, const char *name, const char *value)
{
    char *copy = alloc_string(value);
    struct profile_setting *known = find(profile, name);
    if (known) {
        free(known->value);
        known->value = copy;
        return;
    }
    ARRAY_PUSH(profile->settings, (struct profile_setting){alloc_string(name), copy});
    ARRAY_SORT(profile->settings, compare_settings);
}

void profile_encode_setting(struct buffer *settings, const char *name, const char *value)
{
    buffer_put_string(settings, name);
    buffer_put_string(settings, value);
}

static void put(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (setting, profile->settings)
        profile_encode_setting(out, setting->name, setting->value);
}

static void take(struct profile *profile, struct reader *in)
{
    enum { MOST = 256 }; /* since each is found by a linear search */
    for (size_t count = 0; in->next < in->end && !in->failed; count++) {
        char *name = reader_string(in), *value = reader_string(in);
        in->failed |= count == MOST;
        if (!in->failed)
            profile_set(profile, name, value);
        free(name);
        free(value);
    }
}

bool profile_add_settings(struct profile *profile, const struct buffer *settings)
{
    struct reader in = reader_of(settings);
    take(profile, &in);
    return !in.failed;
}

static void merge(const struct profile_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        ARRAY_EACH (setting, merge->sources[i]->settings) {
            const char *known = profile_setting(merge->sum, setting->name);
            bool agrees = !known || strcmp(known, setting->value) == 0;
            profile_set(merge->sum, setting->name, agrees ? setting->value : "(various)");
        }
    }
}

static void clear(struct profile *profile)
{
    ARRAY_EACH (setting, profile->settings) {
        free(setting->name);
        free(setting->value);
    }
    ARRAY_CLEAR(profile->settings);
}

const struct profile_part profile_settings_part = {CHUNK_SETTINGS, "settings", put,
                                                   take,           merge,      clear};
