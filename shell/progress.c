#include "shell/progress.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "shell/status_line.h"
#include "sim/base/alloc.h"
#include "sim/base/colour.h"

/* In seconds. The rate forgets by a factor of e in MEMORY. */
static const double DELAY = 0.5, PERIOD = 0.2, MEMORY = 5;

/* Where a guest's output has left the terminal. */
enum screen {
    SCREEN_FRESH_LINE, /* only here is progress shown */
    SCREEN_IN_LINE,
    SCREEN_IN_ESCAPE,
    SCREEN_TAKEN, /* the guest moves the cursor about, so there is no spare line for good */
};

struct progress {
    struct meter meter;
    struct meter_job job;
    enum screen screen;
    double due_at;

    /* For the rate: the latest sample, and the sums of those before it as they fade. */
    double sampled_at, recent_time, recent_work;
    uint64_t sampled;
};

/* The words. */

struct short_text {
    char text[sizeof "18446744073709551615 h 59 min"];
};

/* Three digits, as in 950, 1.25M and 310G. */
static struct short_text rounded(double amount)
{
    static const char *const suffixes[] = {"", "K", "M", "G", "T", "P", "E"};
    static const double most = 999.5, most_with_tenths = 99.95, most_with_hundredths = 9.995;
    size_t power = 0;
    for (; amount >= most && power + 1 < COUNT_OF(suffixes); power++)
        amount /= 1000;
    int decimals = power ? (amount < most_with_tenths) + (amount < most_with_hundredths) : 0;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, amount, suffixes[power]);
    return result;
}

static struct short_text duration(double seconds)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE };
    double whole = ceil(seconds);
    struct short_text result;
    if (whole < MINUTE)
        snprintf(result.text, sizeof result.text, "%.0f s", whole);
    else if (whole < HOUR)
        snprintf(result.text, sizeof result.text, "%.0f min %.0f s", floor(whole / MINUTE),
                 fmod(whole, MINUTE));
    else
        snprintf(result.text, sizeof result.text, "%.0f h %.0f min", floor(whole / HOUR),
                 floor(fmod(whole, HOUR) / MINUTE));
    return result;
}

/* A total may be an estimate, which the work outruns. */
char *progress_describe(struct meter_job job, uint64_t done, double rate)
{
    if (done > job.total || !job.total || rate < 1)
        return alloc_printf("qsim: %s: %s %s, %s/s", job.doing, rounded((double)done).text,
                            job.units, rounded(rate).text);
    return alloc_printf("qsim: %s: %.0f%% of %s %s, %s/s, %s left", job.doing,
                        floor(100 * (double)done / (double)job.total),
                        rounded((double)job.total).text, job.units, rounded(rate).text,
                        duration((double)(job.total - done) / rate).text);
}

/* The meter. */

static struct progress *progress_of(struct meter *meter)
{
    return CONTAINER_OF(meter, struct progress, meter);
}

static double seconds_now(void)
{
    enum { NANOSECONDS = 1000000000 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

static void start(struct meter *meter, struct meter_job job)
{
    double now = seconds_now();
    status_line_erase();
    meter->done = 0;
    meter->due = METER_STRIDE;
    *progress_of(meter) = (struct progress){*meter, job, .due_at = now + DELAY, .sampled_at = now};
}

static double sample_rate(struct progress *self, double now)
{
    double kept = exp((self->sampled_at - now) / MEMORY);
    self->recent_time = self->recent_time * kept + (now - self->sampled_at);
    self->recent_work = self->recent_work * kept + (double)(self->meter.done - self->sampled);
    self->sampled_at = now;
    self->sampled = self->meter.done;
    return self->recent_work / self->recent_time;
}

static void tick(struct meter *meter)
{
    struct progress *self = progress_of(meter);
    if (!self->job.doing || self->screen != SCREEN_FRESH_LINE)
        return;
    double now = seconds_now();
    if (now < self->due_at)
        return;
    self->due_at = now + PERIOD;
    char *text = progress_describe(self->job, meter->done, sample_rate(self, now));
    status_line_show(text);
    free(text);
}

/* Of the escape sequences, only those for colour (m) and for clearing the line (K) are harmless. */
static enum screen screen_after(enum screen screen, uint8_t byte)
{
    if (screen == SCREEN_TAKEN)
        return screen;
    if (screen != SCREEN_IN_ESCAPE)
        return byte == '\033' ? SCREEN_IN_ESCAPE
               : byte == '\n' ? SCREEN_FRESH_LINE
                              : SCREEN_IN_LINE;
    if (byte == 'm' || byte == 'K')
        return SCREEN_IN_LINE;
    return isdigit(byte) || byte == '[' || byte == ';' ? SCREEN_IN_ESCAPE : SCREEN_TAKEN;
}

static void make_way(struct meter *meter, int fd, const uint8_t *bytes, size_t size)
{
    struct progress *self = progress_of(meter);
    if (!self->job.doing || tcgetpgrp(fd) <= 0) /* only qsim's own terminal has a group */
        return;
    status_line_erase();
    self->due_at = fmax(self->due_at, seconds_now() + PERIOD);
    for (size_t i = 0; i < size; i++)
        self->screen = screen_after(self->screen, bytes[i]);
}

struct meter *progress_create(void)
{
    struct stat out;
    if (!colour_is_possible(stderr) || fstat(STDOUT_FILENO, &out) != 0 || S_ISFIFO(out.st_mode) ||
        S_ISSOCK(out.st_mode))
        return NULL;
    struct progress *self = NEW(struct progress);
    self->meter = (struct meter){.start = start, .tick = tick, .make_way = make_way};
    return &self->meter;
}

void progress_destroy(struct meter *meter)
{
    status_line_erase();
    free(meter ? progress_of(meter) : NULL);
}
