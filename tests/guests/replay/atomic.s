# Adds 5 to `total` three times with ll and sc, and exits with it. A snapshot that loses the link
# makes an sc fail, and one that loses a pending branch ends the loop early.
# It runs 3 + 3 * 8 - 1 + 3 = 29 instructions: the last pass annuls a delay slot.
        .set    noreorder
        .globl  __start
__start:
        lui     $s0, %hi(total)
        addiu   $s0, $s0, %lo(total)
        li      $s1, 3
again:  ll      $t0, 0($s0)
        addiu   $t0, $t0, 5
        sc      $t0, 0($s0)
        li      $v0, 4020               # getpid
        syscall
        addiu   $s1, $s1, -1
        bnel    $s1, $zero, again
        addiu   $s2, $s2, 1
        lw      $a0, 0($s0)
        li      $v0, 4001               # exit
        syscall

        .data
total:  .word   0
