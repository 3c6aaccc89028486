/* How far long work has come. The layers that work tell a meter, and the shell shows it. Every
 * function takes NULL, for work that nobody watches. Only the main thread may call them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* So much is done between two looks at the time. */
enum { METER_STRIDE = 1 << 16 };

struct meter_job {
    const char *doing; /* "running"; NULL for none */
    const char *units; /* "instructions" */
    uint64_t total;    /* 0 if it is not known */
};

struct meter {
    uint64_t done, due;
    void (*start)(struct meter *self, struct meter_job job);
    void (*tick)(struct meter *self);
    void (*make_way)(struct meter *self, int fd, const uint8_t *bytes, size_t size);
};

/* It takes the place of any earlier job. */
static inline void meter_start(struct meter *meter, struct meter_job job)
{
    if (meter)
        meter->start(meter, job);
}

static inline void meter_stop(struct meter *meter)
{
    meter_start(meter, (struct meter_job){0});
}

static inline void meter_add(struct meter *meter, uint64_t amount)
{
    if (!meter || (meter->done += amount) < meter->due)
        return;
    meter->due = meter->done + METER_STRIDE;
    meter->tick(meter);
}

/* Call it before a guest writes these bytes to what may be the terminal; or with none, before it
 * waits for input there. */
static inline void meter_make_way(struct meter *meter, int fd, const void *bytes, size_t size)
{
    if (meter)
        meter->make_way(meter, fd, bytes, size);
}
