/* The part of a profile that says how its run was set up. */
#include "profiler/profile_parts.h"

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

static void put(const struct profile *profile, struct buffer *out)
{
    ARRAY_EACH (setting, profile->settings) {
        buffer_put_string(out, setting->name);
        buffer_put_string(out, setting->value);
    }
}

static void take(struct profile *profile, struct reader *in)
{
    enum { MOST = 1024 }; /* since each is found by a linear search */
    while (in->next < in->end && !in->failed) {
        struct profile_setting setting = {.name = reader_string(in)};
        setting.value = reader_string(in);
        size_t count = profile->settings.count;
        in->failed |=
            count == MOST ||
            (count && compare_settings(&profile->settings.items[count - 1], &setting) >= 0);
        ARRAY_PUSH(profile->settings, setting);
    }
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

const struct profile_part profile_settings_part = {
    CHUNK_TYPE('P', 'S', 'E', 'T'), "settings", put, take, merge, clear};
