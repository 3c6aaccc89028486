# A task switcher in three acts. In the first, two tasks yield to each other. In the second, the timer
# switches between two. In the third, three user programs run at one address with one stack pointer,
# and the last has the ASID of the first.
        .set    noreorder
        .equ    ROUNDS, 50
        .equ    SPINS, 100
        .equ    SLICE, 333
        .equ    USER_PAGE, 0x400000

        .macro  function name
        .globl  \name
        .type   \name, @function
\name:
        .endm

        .macro  spinner name
        function \name
        li      $t0, SPINS
1:      addiu   $t0, -1
        bnez    $t0, 1b
         nop
        jr      $ra
         nop
        .size   \name, . - \name
        .endm

        .macro  task name, callee, then
        function \name
        li      $s0, ROUNDS
1:      jal     \callee
         addiu  $s0, -1
        bnez    $s0, 1b
         nop
        jal     \then
         nop
        .endm

        .macro  yielder name, work
        function \name
        addiu   $sp, -8
        sw      $ra, 0($sp)
        jal     \work
         nop
        jal     yield
         nop
        lw      $ra, 0($sp)
        jr      $ra
         addiu  $sp, 8
        .endm

        .macro  swap register, offset
        lw      $k1, \offset($k0)
        sw      \register, \offset($k0)
        move    \register, $k1
        .endm

        .text
        function __start
        la      $t0, vectors
        mtc0    $t0, $15, 1             # EBase
        mtc0    $zero, $12              # Status
        la      $sp, stacks + 1024
        jal     task_a
         nop

        task    task_a, round_a, start_timer
        task    task_b, round_b, halt
        yielder round_a, work_a
        yielder round_b, work_b
        spinner work_a
        spinner work_b

        function yield
        la      $k0, yielded
        swap    $sp, 0
        swap    $ra, 4
        swap    $s0, 8
        jr      $ra
         nop

        function start_timer
        la      $t0, task_c
        mtc0    $t0, $14                # EPC
        mfc0    $t0, $9
        addiu   $t0, SLICE
        mtc0    $t0, $11                # Compare
        li      $t0, 0x8003
        mtc0    $t0, $12
        la      $sp, stacks + 3072
        eret

        task    task_c, work_c, start_users
        task    task_d, work_d, halt
        spinner work_c
        spinner work_d

        function halt
        b       halt
         nop

        function start_users
        li      $t0, 2                  # EXL
        mtc0    $t0, $12
        la      $s1, asids

        function next_user
        mtc0    $zero, $0               # wipe the TLB's one entry
        mtc0    $zero, $2
        mtc0    $zero, $3
        lui     $t0, 0x8000
        mtc0    $t0, $10
        tlbwi
        lw      $t0, 0($s1)
        bnez    $t0, 1f
         addiu  $s1, 4
        li      $a0, 0
        li      $t9, 1
        sdbbp   1
1:      mtc0    $t0, $10
        li      $t0, USER_PAGE
        mtc0    $t0, $14
        li      $t0, 0x12               # user, EXL
        mtc0    $t0, $12
        li      $sp, USER_PAGE
        eret

        .balign 4096
        function vectors
        la      $k0, user - 0x80000000
        srl     $k0, 6
        ori     $k0, 2                  # valid
        mtc0    $k0, $2
        tlbwi
        eret

        .org    vectors + 0x180
        function handler
        mfc0    $k0, $13
        andi    $k0, 0x7c
        bnez    $k0, next_user
         mfc0   $k0, $9
        addiu   $k0, SLICE
        mtc0    $k0, $11
        la      $k0, preempted
        swap    $sp, 0
        swap    $ra, 4
        swap    $s0, 8
        swap    $t0, 12
        mfc0    $t1, $14
        swap    $t1, 16
        mtc0    $t1, $14
        eret

        .balign 4096
user:
#include "user.S"

        .data
yielded: .word  stacks + 2048, task_b, 0
preempted: .word stacks + 4096, 0, 0, 0, task_d
asids:  .word   1, 2, 1, 0
        .bss
stacks: .space  4096
