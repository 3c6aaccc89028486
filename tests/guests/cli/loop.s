# Calls `work` 100 times and exits with status 7, after 3 + 100 * (4 + 4) + 3 instructions.
        .set    noreorder
        .text
        .globl  __start
        .type   __start, @function
__start:
        li      $s0, 100
        lui     $s1, %hi(cell)
        addiu   $s1, $s1, %lo(cell)
1:      jal     work
        addiu   $s0, $s0, -1
        bnez    $s0, 1b
        nop
        li      $a0, 7
        li      $v0, 4001               # exit
        syscall
        .size   __start, . - __start

        .type   work, @function
work:   lw      $t0, 0($s1)
        addiu   $t0, $t0, 1
        jr      $ra
        sw      $t0, 0($s1)
        .size   work, . - work

        .type   unused, @function
unused: jr      $ra
        nop
        .size   unused, . - unused

        .data
cell:   .word   0
