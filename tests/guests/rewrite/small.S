/* Calls `twice` five times through a register. tests/golden has it rewritten, with its counts. */
#include "../exact/asm.h"
/* clang-format off */
begin __start
        li      $s0, 5
1:      la      $t9, twice
        jalr    $t9
        addiu   $s0, -1
        bnez    $s0, 1b
        nop
        exit    $zero
end __start

begin twice
        jr      $ra
        addu    $v0, $a0, $a0
end twice
