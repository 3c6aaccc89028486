/* As manual.S, for the doublewords of MIPS64. */
#include "asm.h"

        .data
        .balign 8
data:   .dword  -5, 2, 3, 4

begin __start
        li      $s0, 1                  # runs
        dsll32  $s0, 0                  # runs
        lui     $s1, %hi(data)          # runs
        daddiu  $s1, %lo(data)          # runs
        daddu   $s0, $s1                # runs

        ldl     $t0, 8($s0)             # L 8 8
        ldl     $t0, 13($s0)            # L 8 8
        ldr     $t0, 23($s0)            # L 16 8
        sdl     $t0, 19($s0)            # S 16 8
        sdr     $t0, 31($s0)            # S 24 8
        lwl     $t0, 13($s0)            # L 12 4
        lwu     $t0, 4($s0)             # L 4 4
        ld      $t0, 3($s0)             # L 3 8

        scd     $t0, ($s0)              # runs
        bnez    $t0, wrong              # runs
        lld     $t0, ($s0)              # L 0 8
        daddiu  $t0, 12                 # runs
        scd     $t0, ($s0)              # S 0 8
        beqz    $t0, wrong              # runs
        ld      $a0, ($s0)              # L 0 8
        li      $v0, __NR_exit          # runs
        syscall                         # runs
wrong:  break
end __start
