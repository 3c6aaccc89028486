#include "sim/board/fpga.h"

#include "sim/base/alloc.h"

enum { STATUS = 0x208, STATUS_BIG_ENDIAN = 2, SOFT_RESET = 0x500, RESET_KEY = 0x42 };

static const struct {
    unsigned offset;
    uint32_t at_reset, writable;
} registers[FPGA_REGISTERS] = {
    {0x200, 0, 0}, /* switches */
    {STATUS, 0x10, 0},
    {0x210, 0, 0},          /* jumpers */
    {0x408, 0, UINT8_MAX},  /* lights */
    {0x410, 0, UINT32_MAX}, /* the display, as a number */
    {0x418, 0, UINT8_MAX},  /* and as eight letters */
    {0x420, 0, UINT8_MAX},
    {0x428, 0, UINT8_MAX},
    {0x430, 0, UINT8_MAX},
    {0x438, 0, UINT8_MAX},
    {0x440, 0, UINT8_MAX},
    {0x448, 0, UINT8_MAX},
    {0x450, 0, UINT8_MAX},
    {SOFT_RESET, 0, 0},
    {0x508, 0x0a, UINT8_MAX}, /* how long a break must be to reset the board */
    {0xa00, 0, UINT8_MAX},    /* general output */
    {0xa08, 0, 0},            /* general input */
    {0xb00, 3, 0},            /* I2C, with nothing on it: input, */
    {0xb08, 0, 3},            /* output enable, */
    {0xb10, 3, 3},            /* output */
    {0xb18, 1, 1},            /* and select */
};

static size_t find(unsigned offset)
{
    size_t i = 0;
    while (i < FPGA_REGISTERS && registers[i].offset != offset)
        i++;
    return i;
}

void fpga_reset(struct fpga *fpga, bool big_endian)
{
    for (size_t i = 0; i < FPGA_REGISTERS; i++)
        fpga->values[i] = registers[i].at_reset;
    if (big_endian)
        fpga->values[find(STATUS)] |= STATUS_BIG_ENDIAN;
}

enum fpga_result fpga_read(const struct fpga *fpga, unsigned offset, uint32_t *value)
{
    size_t i = find(offset);
    if (i == FPGA_REGISTERS)
        return FPGA_NO_REGISTER;
    *value = fpga->values[i];
    return FPGA_DONE;
}

enum fpga_result fpga_write(struct fpga *fpga, unsigned offset, uint32_t value)
{
    size_t i = find(offset);
    if (i == FPGA_REGISTERS)
        return FPGA_NO_REGISTER;
    fpga->values[i] = (fpga->values[i] & ~registers[i].writable) | (value & registers[i].writable);
    return offset == SOFT_RESET && value == RESET_KEY ? FPGA_RESETS : FPGA_DONE;
}
