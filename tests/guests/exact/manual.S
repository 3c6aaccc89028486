/* What QEMU's plugins report in their own way. Each comment gives the line's part of the stream, by
 * the MIPS32 manual: "runs", "annulled", or its reference's kind, offset in `data` and size. */
#include "asm.h"

        .data
        .balign 8
data:   .word   -5, 2, 3, 4

begin __start
        lui     $s0, %hi(data)          # runs
        addiu   $s0, %lo(data)          # runs
        li      $s1, 1                  # runs

        beql    $s1, $zero, wrong       # runs
        lw      $t0, ($s0)              # annulled
        bnel    $s1, $zero, 1f          # runs
        lw      $t0, 4($s0)             # L 4 4
1:      blezl   $s1, wrong              # runs
        sw      $t0, ($s0)              # annulled
        bltzall $s1, wrong              # runs
        sw      $t0, ($s0)              # annulled
        mtc1    $zero, $f0              # runs
        c.eq.s  $f0, $f0                # runs
        bc1fl   wrong                   # runs
        lb      $t0, 1($s0)             # annulled
        bc1tl   1f                      # runs
        lb      $t0, 1($s0)             # L 1 1

1:      lwl     $t0, 4($s0)             # L 4 4
        lwl     $t0, 5($s0)             # L 4 4
        lwl     $t0, 11($s0)            # L 8 4
        lwr     $t0, 6($s0)             # L 4 4
        lwr     $t0, 8($s0)             # L 8 4
        swl     $t0, 9($s0)             # S 8 4
        swl     $t0, 15($s0)            # S 12 4
        swr     $t0, 12($s0)            # S 12 4
        swr     $t0, 7($s0)             # S 4 4

        sc      $t0, ($s0)              # runs
        bnez    $t0, wrong              # runs
        ll      $t0, ($s0)              # L 0 4
        addiu   $t0, 12                 # runs
        sc      $t0, ($s0)              # S 0 4
        beqz    $t0, wrong              # runs
        sc      $t0, 4($s0)             # runs
        bnez    $t0, wrong              # runs
        pref    0, ($s0)                # runs

        lw      $a0, ($s0)              # L 0 4
        li      $v0, __NR_exit          # runs
        syscall                         # runs
wrong:  break
end __start
