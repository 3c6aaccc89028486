#include "sim/board/rtc.h"

#include <time.h>

#include "sim/base/alloc.h"

enum { SECOND, MINUTE = 2, HOUR = 4, WEEKDAY = 6, DAY, MONTH, YEAR, RATE, CONTROL, FLAGS, BATTERY };

enum {
    ALARM = 1, /* it follows each of the first three */
    ALARM_ANY = 0xc0,
    HOUR_AFTERNOON = 0x80,
    RATE_UPDATING = 0x80,
    RATE_SELECT = 0x0f,
    RATE_AT_RESET = 0x26,
    CONTROL_STOPPED = 0x80,
    CONTROL_BINARY = 0x04,
    CONTROL_24_HOURS = 0x02,
    FLAG_INTERRUPT = 0x80,
    FLAG_PERIODIC = 0x40, /* these three are enabled by the same bits of the control register */
    FLAG_ALARM = 0x20,
    FLAG_UPDATED = 0x10,
    FLAGS_ALL = FLAG_PERIODIC | FLAG_ALARM | FLAG_UPDATED,
    BATTERY_GOOD = 0x80,

    CRYSTAL_HZ = 32768,
    UPDATE_WARNING = 244 * BOARD_MICROSECOND,
    POLL_DELAY = 100 * BOARD_MICROSECOND,
    FIRST_SECOND = 1735689600, /* 2025-01-01 00:00:00 UTC */
    CENTURY = 100,             /* tm_year for 2000 */
    HALF_DAY = 12,
};

static uint8_t encode(const struct rtc *rtc, int value)
{
    return (uint8_t)(rtc->bytes[CONTROL] & CONTROL_BINARY ? value : value / 10 * 16 + value % 10);
}

static int decode(const struct rtc *rtc, int byte)
{
    return rtc->bytes[CONTROL] & CONTROL_BINARY ? byte : byte / 16 * 10 + byte % 16;
}

static void set_date(struct rtc *rtc, time_t seconds)
{
    struct tm date;
    gmtime_r(&seconds, &date);
    uint8_t *bytes = rtc->bytes;
    bytes[SECOND] = encode(rtc, date.tm_sec);
    bytes[MINUTE] = encode(rtc, date.tm_min);
    bytes[HOUR] = encode(rtc, date.tm_hour);
    if (!(bytes[CONTROL] & CONTROL_24_HOURS))
        bytes[HOUR] = encode(rtc, (date.tm_hour + HALF_DAY - 1) % HALF_DAY + 1) |
                      (date.tm_hour >= HALF_DAY ? HOUR_AFTERNOON : 0);
    bytes[WEEKDAY] = encode(rtc, date.tm_wday + 1);
    bytes[DAY] = encode(rtc, date.tm_mday);
    bytes[MONTH] = encode(rtc, date.tm_mon + 1);
    bytes[YEAR] = encode(rtc, date.tm_year % CENTURY);
}

static time_t date_of(const struct rtc *rtc)
{
    const uint8_t *bytes = rtc->bytes;
    int hour = decode(rtc, bytes[HOUR] & ~HOUR_AFTERNOON);
    if (!(bytes[CONTROL] & CONTROL_24_HOURS))
        hour = hour % HALF_DAY + (bytes[HOUR] & HOUR_AFTERNOON ? HALF_DAY : 0);
    return timegm(&(struct tm){.tm_sec = decode(rtc, bytes[SECOND]),
                               .tm_min = decode(rtc, bytes[MINUTE]),
                               .tm_hour = hour,
                               .tm_mday = decode(rtc, bytes[DAY]),
                               .tm_mon = decode(rtc, bytes[MONTH]) - 1,
                               .tm_year = decode(rtc, bytes[YEAR]) + CENTURY});
}

void rtc_reset(struct rtc *rtc)
{
    *rtc = (struct rtc){
        .bytes = {[RATE] = RATE_AT_RESET, [CONTROL] = CONTROL_24_HOURS, [BATTERY] = BATTERY_GOOD}};
    set_date(rtc, FIRST_SECOND);
}

static uint64_t next_second(const struct rtc *rtc)
{
    return (rtc->updated / BOARD_HZ + 1) * BOARD_HZ;
}

static uint64_t next_period(const struct rtc *rtc)
{
    enum { FASTEST = 3, ALIASED = 7 }; /* rates 1 and 2 are 8 and 9 */
    unsigned rate = rtc->bytes[RATE] & RATE_SELECT;
    if (!rate)
        return BOARD_NEVER;
    uint64_t hz = CRYSTAL_HZ >> (rate + (rate < FASTEST ? ALIASED : 0) - 1);
    uint64_t into = rtc->updated % BOARD_HZ, ticks = into * hz / BOARD_HZ + 1;
    return rtc->updated - into + DIVIDE_UP(ticks * BOARD_HZ, hz);
}

static bool is_alarm_time(const struct rtc *rtc)
{
    for (int field = SECOND; field <= HOUR; field += MINUTE) {
        uint8_t alarm = rtc->bytes[field + ALARM];
        if (alarm < ALARM_ANY && alarm != rtc->bytes[field])
            return false;
    }
    return true;
}

void rtc_run(struct rtc *rtc, uint64_t now)
{
    if (next_period(rtc) <= now)
        rtc->bytes[FLAGS] |= FLAG_PERIODIC;
    while (next_second(rtc) <= now && !(rtc->bytes[CONTROL] & CONTROL_STOPPED)) {
        rtc->updated = next_second(rtc);
        set_date(rtc, date_of(rtc) + 1);
        rtc->bytes[FLAGS] |= FLAG_UPDATED | (is_alarm_time(rtc) ? FLAG_ALARM : 0);
    }
    rtc->updated = now;
}

bool rtc_interrupts(const struct rtc *rtc)
{
    return rtc->bytes[FLAGS] & rtc->bytes[CONTROL] & FLAGS_ALL;
}

uint64_t rtc_due(const struct rtc *rtc)
{
    uint8_t control = rtc->bytes[CONTROL];
    uint64_t period = control & FLAG_PERIODIC ? next_period(rtc) : BOARD_NEVER;
    uint64_t second = control & (FLAG_ALARM | FLAG_UPDATED) ? next_second(rtc) : BOARD_NEVER;
    return MIN(period, second);
}

static bool is_updating(const struct rtc *rtc)
{
    return next_second(rtc) - rtc->updated <= UPDATE_WARNING &&
           !(rtc->bytes[CONTROL] & CONTROL_STOPPED);
}

/* Software measures the processor's speed by polling for whole seconds, which is idle time too.
 * The delay ends where the bit changes, so the measurement comes out exact. */
uint64_t rtc_read_delay(const struct rtc *rtc, enum rtc_port port)
{
    if (port != RTC_DATA || rtc->index != RATE)
        return 0;
    uint64_t left = next_second(rtc) - rtc->updated;
    return MIN(POLL_DELAY, left > UPDATE_WARNING ? left - UPDATE_WARNING : left);
}

uint8_t rtc_read(struct rtc *rtc, enum rtc_port port)
{
    if (port == RTC_INDEX)
        return UINT8_MAX;
    uint8_t value = rtc->bytes[rtc->index];
    if (rtc->index == RATE && is_updating(rtc))
        value |= RATE_UPDATING;
    if (rtc->index == FLAGS) {
        value |= rtc_interrupts(rtc) ? FLAG_INTERRUPT : 0;
        rtc->bytes[FLAGS] = 0;
    }
    return value;
}

void rtc_write(struct rtc *rtc, enum rtc_port port, uint8_t value)
{
    if (port == RTC_INDEX) {
        rtc->index = value % RTC_BYTES;
    } else if (rtc->index == CONTROL &&
               (value ^ rtc->bytes[CONTROL]) & (CONTROL_BINARY | CONTROL_24_HOURS)) {
        /* Linux changes the format and expects the date to follow. */
        time_t date = date_of(rtc);
        rtc->bytes[CONTROL] = value;
        set_date(rtc, date);
    } else if (rtc->index != FLAGS && rtc->index != BATTERY) {
        rtc->bytes[rtc->index] = rtc->index == RATE ? value & ~RATE_UPDATING : value;
    }
}
