/* A loop of ROUNDS rounds with every kind of event, and each kind of delay slot. */
#include "asm.h"

        .lcomm  cells, 64

begin __start
        la      $s0, cells
        li      $s1, ROUNDS
        mtc1    $s1, $f0
        cvt.d.w $f0, $f0
loop:   andi    $t0, $s1, 3
        beql    $t0, $zero, 1f
        sw      $s1, 4($s0)
        jal     add_atomically
        addip   $sp, -8                 # the callee undoes this
        addiu   $t0, -2
1:      bltzal  $t0, scale
        lw      $t1, 4($s0)
        andi    $t0, $s1, 7
        bnez    $t0, 2f
        mult    $t1, $s1
        li      $v0, __NR_getpid
        syscall
        sc      $t0, 8($s0)             # fails
2:      addiu   $s1, -1
        bnez    $s1, loop
        mflo    $s2
        lbu     $t0, ($s0)
        exit    $t0
end __start

begin add_atomically
        ll      $t2, ($s0)
        addiu   $t2, -0x101
        sc      $t2, ($s0)
        beqz    $t2, add_atomically
        nop
        jr      $ra
        addip   $sp, 8
end add_atomically

begin scale
        sqrt.d  $f0, $f0
        jr      $ra
        sdc1    $f0, 16($s0)
end scale
