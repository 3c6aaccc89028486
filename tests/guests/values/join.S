/* Of 100 rounds, 25 bring 0x10000 to the join, and 75 bring 0x20000. */
        .set    noreorder
        .globl  __start
        .ent    __start
__start:
        li      $16, 100
1:      andi    $2, $16, 3
        bnez    $2, 2f
        addiu   $16, $16, -1
        b       3f
        lui     $3, 1
2:      lui     $3, 2
3:      addiu   $5, $3, 1
        bnez    $16, 1b
        li      $4, 0
        li      $2, 4001
        syscall
        .end    __start
