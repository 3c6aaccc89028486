#include "sim/board/pic.h"

enum {
    INPUTS = 8,
    CASCADE = 2,
    SPURIOUS = 7,
    NO_INPUT = -1,

    COMMAND_INITIALISE = 0x10,
    INITIALISE_WANTS_MODE = 0x01,
    INITIALISE_SINGLE = 0x02,
    MODE_AUTOMATIC_END = 0x02,
    COMMAND_SELECT = 0x08,
    SELECT_SERVICE = 0x01,
    SELECT_REGISTER = 0x02,
    SELECT_POLL = 0x04,
    COMMAND_END = 0x20,
    END_SPECIFIC = 0x40,
    POLL_FOUND = 0x80,
};

enum { AWAITS_VECTOR = 1, AWAITS_WIRING = 2, AWAITS_MODE = 4 };

/* The request of the highest priority, if that is above all in service. */
static int best_input(const struct pic_chip *chip)
{
    unsigned above = chip->in_service ? (chip->in_service & -chip->in_service) - 1U : UINT8_MAX;
    unsigned wanting = chip->requests & ~chip->masked & above;
    return wanting ? __builtin_ctz(wanting) : NO_INPUT;
}

static void set_input(struct pic_chip *chip, unsigned input, bool raised)
{
    unsigned bit = 1U << input;
    if (raised && (chip->by_level | ~chip->lines) & bit)
        chip->requests |= bit;
    if (!raised && chip->by_level & bit)
        chip->requests &= ~bit;
    chip->lines = (uint8_t)((chip->lines & ~bit) | (raised ? bit : 0));
}

static void cascade(struct pic *pic)
{
    set_input(&pic->chips[0], CASCADE, best_input(&pic->chips[1]) != NO_INPUT);
}

void pic_set_line(struct pic *pic, enum pic_irq irq, bool raised)
{
    set_input(&pic->chips[irq / INPUTS], irq % INPUTS, raised);
    cascade(pic);
}

bool pic_interrupts(const struct pic *pic)
{
    return best_input(&pic->chips[0]) != NO_INPUT;
}

bool pic_would_pass(const struct pic *pic, enum pic_irq irq)
{
    struct pic trial = *pic;
    pic_set_line(&trial, irq, true);
    return pic_interrupts(&trial);
}

static int serve(struct pic_chip *chip)
{
    int input = best_input(chip);
    if (input == NO_INPUT)
        return input;
    chip->requests &= ~(1U << input) | chip->by_level;
    if (!chip->ends_at_once)
        chip->in_service |= 1U << input;
    return input;
}

uint8_t pic_acknowledge(struct pic *pic)
{
    struct pic_chip *chip = &pic->chips[0];
    int input = serve(chip);
    if (input == CASCADE)
        input = serve(++chip);
    cascade(pic);
    return (uint8_t)(chip->first_vector + (input == NO_INPUT ? SPURIOUS : input));
}

uint8_t pic_read(struct pic *pic, unsigned chip, enum pic_port port)
{
    struct pic_chip *self = &pic->chips[chip];
    if (port == PIC_TRIGGERS)
        return self->by_level;
    if (!self->is_polled)
        return port == PIC_DATA      ? self->masked
               : self->shows_service ? self->in_service
                                     : self->requests;
    self->is_polled = false;
    int input = serve(self);
    cascade(pic);
    return input == NO_INPUT ? 0 : (uint8_t)(POLL_FOUND | input);
}

static void write_command(struct pic_chip *chip, uint8_t value)
{
    if (value & COMMAND_INITIALISE) {
        *chip = (struct pic_chip){
            .lines = chip->lines,
            .by_level = chip->by_level,
            .awaited = AWAITS_VECTOR | (value & INITIALISE_SINGLE ? 0 : AWAITS_WIRING) |
                       (value & INITIALISE_WANTS_MODE ? AWAITS_MODE : 0),
        };
    } else if (value & COMMAND_SELECT) {
        chip->is_polled = value & SELECT_POLL;
        if (value & SELECT_REGISTER)
            chip->shows_service = value & SELECT_SERVICE;
    } else if (value & COMMAND_END) {
        chip->in_service &= value & END_SPECIFIC ? ~(1U << value % INPUTS) : chip->in_service - 1U;
    }
}

static void write_data(struct pic_chip *chip, uint8_t value)
{
    if (!chip->awaited)
        chip->masked = value;
    else if (chip->awaited & AWAITS_VECTOR)
        chip->first_vector = value & -INPUTS;
    else if (chip->awaited == AWAITS_MODE)
        chip->ends_at_once = value & MODE_AUTOMATIC_END;
    chip->awaited &= chip->awaited - 1;
}

void pic_write(struct pic *pic, unsigned chip, enum pic_port port, uint8_t value)
{
    if (port == PIC_COMMAND)
        write_command(&pic->chips[chip], value);
    else if (port == PIC_DATA)
        write_data(&pic->chips[chip], value);
    else
        pic->chips[chip].by_level = value;
    cascade(pic);
}
