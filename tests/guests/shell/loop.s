# Three turns of a loop with a load, a store, a call, a system call and a branch-likely, whose
# slot is annulled on the last turn. Exits with 0 + 3 * 5.
        .set    noreorder
        .globl  __start
        .text
__start:
        li      $s0, 3
        lui     $s1, %hi(cell)
loop:   lw      $a0, %lo(cell)($s1)
        jal     add_five
        addiu   $s0, $s0, -1
        sw      $v1, %lo(cell)($s1)
        li      $v0, 4020               # getpid
ask:    syscall
        bnezl   $s0, loop
        addiu   $s2, $s2, 1
done:   lw      $a0, %lo(cell)($s1)
        li      $v0, 4001               # exit
        syscall

add_five:
        jr      $ra
        addiu   $v1, $a0, 5

        .data
cell:   .word   0
