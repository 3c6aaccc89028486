/* The two 8259 interrupt controllers in the PIIX4, with fixed priorities. The second is on input 2
 * of the first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum pic_irq { IRQ_SECOND_UART = 3, IRQ_CONSOLE = 4, IRQ_RTC = 8 };
enum pic_port { PIC_COMMAND, PIC_DATA, PIC_TRIGGERS };

/* The first five have a bit for each input. */
struct pic_chip {
    uint8_t lines, requests, in_service, masked, by_level;
    uint8_t first_vector;
    uint8_t awaited; /* the words of an initialisation that are still to come */
    bool ends_at_once, shows_service, is_polled;
};

/* It is reset when zeroed. */
struct pic {
    struct pic_chip chips[2];
};

uint8_t pic_read(struct pic *pic, unsigned chip, enum pic_port port);
void pic_write(struct pic *pic, unsigned chip, enum pic_port port, uint8_t value);

void pic_set_line(struct pic *pic, enum pic_irq irq, bool raised);
/* Whether a request on that line would get through now. */
bool pic_would_pass(const struct pic *pic, enum pic_irq irq);
bool pic_interrupts(const struct pic *pic);
/* The processor's acknowledge cycle. Returns the vector. */
uint8_t pic_acknowledge(struct pic *pic);
