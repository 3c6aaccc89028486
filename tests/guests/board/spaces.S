# Two user programs take turns at one address, a turn for each key typed, until a full stop. Program
# N has ASID N, its code at physical 0x300000 + N * 0x2000, and its data at 0x400000 + N * 0x2000.
# There is a timer interrupt, and the TLB has two entries, so that refills are frequent.
        .set    noreorder
        .set    CODE, 0x00010000
        .set    DATA, 0x00020000
        .set    PORTS, 0xb8000000
        .set    ROUNDS, 100
        .globl  __start
        .macro  function name
        .type   \name, @function
\name:
        .endm

        .balign 4096
        function refill
        mfc0    $k0, $10                # EntryHi
        andi    $k1, $k0, 0xff
        sll     $k1, 13 - 6
        ext     $k0, $k0, 17, 1
        sll     $k0, 20 - 6
        addu    $k0, $k1
        ori     $k1, $zero, 0x300000 >> 6 | 6
        addu    $k0, $k1
        mtc0    $k0, $2
        addiu   $k0, 0x1000 >> 6
        mtc0    $k0, $3
        tlbwr
        eret

        .org    refill + 0x180
        function general
        mfc0    $k0, $13
        andi    $k0, 0x7c
        bnez    $k0, next_turn          # a system call
         mfc0   $k0, $9
        addiu   $k0, 211
        mtc0    $k0, $11
        eret

        function __start
        la      $t0, refill
        mtc0    $t0, $15, 1
        li      $t0, 62
        mtc0    $t0, $6                 # Wired
        li      $t0, 0x80302000
        la      $t1, first
1:      lw      $t2, 0($t1)
        sw      $t2, 0($t0)
        lw      $t2, 64($t1)
        sw      $t2, 0x2000($t0)
        addiu   $t0, 4
        andi    $t2, $t0, 64
        beqz    $t2, 1b
         addiu  $t1, 4
        li      $s0, PORTS
        li      $s1, 2
        li      $t0, 1
        sb      $t0, 0x3f9($s0)         # the console interrupts on input
        li      $t0, 0x10
        sb      $t0, 0x4d0($s0)         # by level

        function next_turn
        li      $t0, 0x400
        mtc0    $t0, $12
        wait
        lbu     $t0, 0x3f8($s0)
        sb      $t0, 0x3f8($s0)
        li      $t1, '.'
        beq     $t0, $t1, 1f
         xori   $s1, 3
        mtc0    $s1, $10
        mfc0    $t0, $9
        addiu   $t0, 97
        mtc0    $t0, $11
        li      $t0, CODE
        mtc0    $t0, $14
        li      $t0, 0x8013             # user mode, with the timer
        mtc0    $t0, $12
        li      $a0, DATA
        li      $a1, ROUNDS
        eret
1:      move    $a0, $zero
        li      $t9, 1
        sdbbp   1

# The second has a delay slot that misses the TLB.
        .balign 64
first:  lw      $v0, 8($a0)
        addiu   $v0, 1
        addiu   $a1, -1
        bnez    $a1, first
         sw     $v0, 8($a0)
        syscall

        .balign 64
second: addiu   $a1, -1
        addiu   $a0, 4
        bnez    $a1, second
         sh     $a1, 0x1000($a0)
        syscall
        .balign 64
