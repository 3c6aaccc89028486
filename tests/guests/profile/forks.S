/* Forks CHILDREN times, one after another. Parent and child each spin for a while. */
#include <asm/unistd.h>

        .set    noreorder
        .globl  __start
__start:
        li      $s0, CHILDREN
1:      jal     spawn
        addiu   $s0, $s0, -1
        bnez    $s0, 1b
        nop
        li      $a0, 0
        li      $v0, __NR_exit
        syscall

spawn:  move    $s1, $ra
        li      $v0, __NR_fork
        syscall
        jal     spin
        nop
        beqz    $v0, 2f
        move    $a0, $v0
        li      $a1, 0
        li      $a2, 0
        li      $v0, __NR_waitpid
        syscall
        move    $ra, $s1
        jr      $ra
        nop
2:      li      $v0, __NR_exit
        syscall

/* 25 instructions. */
spin:   li      $t0, 10
3:      bnez    $t0, 3b
        addiu   $t0, $t0, -1
        jr      $ra
        nop
