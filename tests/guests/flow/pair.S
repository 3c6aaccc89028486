/* Two threads add to neighbouring words by turns, ten times each. The golden profile is of this. */
#define FUNCTION(name) .type name, @function; name:
#define CALL(number) li $v0, number; syscall

        .text
        .globl __start
FUNCTION(__start)
        li $a0, 0x10f00                 /* a thread */
        move $a1, $sp
        CALL(4120)                      /* clone */
        sltiu $s1, $v0, 1               /* 1 in the new thread */
        li $s0, 10
1:      lw $t0, turn
        beq $t0, $s1, 2f
        CALL(4162)                      /* sched_yield */
        b 1b
2:      move $a0, $s1
        jal add_one
        xori $t0, $s1, 1
        sw $t0, turn
        addiu $s0, -1
        bnez $s0, 1b
        li $a0, 0
        CALL(4001)                      /* exit */

FUNCTION(add_one)
        sll $a0, 2
        lw $t0, words($a0)
        addiu $t0, 1
        sw $t0, words($a0)
        jr $ra

        .data
        .balign 64
words:  .space 64
turn:   .word 0
after:  .word 0
