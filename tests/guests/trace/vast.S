/* Goes twice through more loads than the regenerator's cache of host code has room for. */
        .globl  __start
__start:
        li      $s0, 2
round:
        .rept   14000
        .rept   100
        lw      $t0, -512($sp)
        .endr
        addiu   $sp, -4
        bltz    $s0, 1f
1:
        .endr
        addiu   $s0, -1
        beqz    $s0, 2f
        j       round
2:      li      $a0, 0
        li      $v0, 4001
        syscall
