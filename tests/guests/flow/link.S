/* `owner` stores a word. A store-conditional by `loser` fails, so `reader` gets the word from
 * `owner`. */
#define FUNCTION(name) .type name, @function; name:

        .set noreorder
        .text
        .globl __start
FUNCTION(__start)
        la $s0, word
        jal owner
        li $a0, 5
        jal loser
        nop
        jal reader
        nop
        move $a0, $v0
        li $v0, 4001
        syscall

FUNCTION(owner)
        jr $ra
        sw $a0, ($s0)

FUNCTION(loser)
        sc $zero, ($s0)
        jr $ra
        nop

FUNCTION(reader)
        lw $v0, ($s0)
        jr $ra
        addiu $v0, -5

        .data
word:   .word 0
after:  .word 0
