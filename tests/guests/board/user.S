# What switcher.S runs in user mode. Built alone, it is a file for --symbols.
        .set    noreorder
        .text
        .balign 4096
        .globl  user_main, user_leaf
        .type   user_main, @function
        .type   user_leaf, @function
user_main:
        li      $s0, 10
1:      bal     user_leaf
         addiu  $s0, -1
        bnez    $s0, 1b
         nop
        syscall
user_leaf:
        jr      $ra
         addiu  $v0, 1
        .balign 4096
