/* The Malta's own registers: switches, lights, the display and the reset. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FPGA_BYTES = 0x1000, FPGA_REGISTERS = 21 };

struct fpga {
    uint32_t values[FPGA_REGISTERS];
};

enum fpga_result { FPGA_NO_REGISTER, FPGA_DONE, FPGA_RESETS };

void fpga_reset(struct fpga *fpga, bool big_endian);
enum fpga_result fpga_read(const struct fpga *fpga, unsigned offset, uint32_t *value);
enum fpga_result fpga_write(struct fpga *fpga, unsigned offset, uint32_t value);
