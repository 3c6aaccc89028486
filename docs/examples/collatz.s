# Prints the number below 1000 that takes the most steps to reach 1, where a step halves an even
# number and takes an odd n to 3n + 1.
#
#     mipsel-linux-gnu-gcc -g -nostdlib -static -fno-pic -mno-abicalls -o collatz collatz.s
#     qsim --profile collatz.qprof ./collatz
#     qsim list collatz.qprof steps
#
# There is no libc: the program starts at __start, and asks Linux itself to write and to exit.

        .set    noreorder               # delay slots are written out, and indented
        .equ    SYS_EXIT, 4001
        .equ    SYS_WRITE, 4004
        .equ    STDOUT, 1
        .equ    LIMIT, 1000

        .text
        .globl  __start
        .ent    __start
__start:
        li      $s0, 1                  # the number to try
        li      $s1, 1                  # the best so far
        li      $s2, 0                  # and its steps
1:      jal     steps
         move   $a0, $s0
        sltu    $t0, $s2, $v0
        movn    $s1, $s0, $t0
        movn    $s2, $v0, $t0
        sltiu   $t0, $s0, LIMIT - 1
        bnez    $t0, 1b
         addiu  $s0, $s0, 1

        jal     print
         move   $a0, $s1
        li      $a0, 0
        li      $v0, SYS_EXIT
        syscall
        .end    __start

# Returns in $v0 the steps from $a0 to 1.
        .ent    steps
steps:
        li      $v0, 0
        li      $t1, 1
1:      beq     $a0, $t1, 2f
         andi   $t0, $a0, 1
        addiu   $v0, $v0, 1
        beqzl   $t0, 1b                 # a branch-likely runs its slot only if it is taken
         srl    $a0, $a0, 1
        sll     $t0, $a0, 1
        addu    $a0, $a0, $t0
        b       1b
         addiu  $a0, $a0, 1
2:      jr      $ra
         nop
        .end    steps

# Writes $a0 in decimal, and a newline. The digits are laid down from the last to the first.
        .ent    print
print:
        la      $a1, newline
        li      $a2, 1
        li      $t0, 10
1:      divu    $zero, $a0, $t0
        mflo    $a0
        mfhi    $t1
        addiu   $t1, $t1, '0'
        addiu   $a1, $a1, -1
        sb      $t1, 0($a1)
        bnez    $a0, 1b
         addiu  $a2, $a2, 1
        li      $a0, STDOUT
        li      $v0, SYS_WRITE
        syscall
        jr      $ra
         nop
        .end    print

        .data
        .space  10
newline:
        .ascii  "\n"
