/* The MC146818 real-time clock in the PIIX4. It starts at the same date in every run. */
#pragma once

#include <stdbool.h>

#include "sim/board/cycles.h"

enum rtc_port { RTC_INDEX, RTC_DATA, RTC_PORTS };
enum { RTC_BYTES = 128 };

struct rtc {
    uint8_t bytes[RTC_BYTES], index;
    uint64_t updated; /* the time that `bytes` stands for */
};

void rtc_reset(struct rtc *rtc);
/* Comes before each access. */
void rtc_run(struct rtc *rtc, uint64_t now);
uint8_t rtc_read(struct rtc *rtc, enum rtc_port port);
void rtc_write(struct rtc *rtc, enum rtc_port port, uint8_t value);

/* How long a read of that port keeps the processor waiting. */
uint64_t rtc_read_delay(const struct rtc *rtc, enum rtc_port port);
bool rtc_interrupts(const struct rtc *rtc);
/* The next time at which it may start to, or BOARD_NEVER. */
uint64_t rtc_due(const struct rtc *rtc);
