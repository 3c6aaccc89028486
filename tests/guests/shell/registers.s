# Gives HI, LO, FCSR and some floating-point registers known values, then exits with the sum of
# the double in $f2 and the single in $f4, rounded toward zero.
        .set    noreorder
        .globl  __start
        .text
__start:
        li      $t0, 0x12345678
        li      $t1, -0x1000
        mult    $t0, $t1
        li      $t2, 1                  # round toward zero
        ctc1    $t2, $31
        lui     $t3, %hi(numbers)
        ldc1    $f2, %lo(numbers)($t3)
        lwc1    $f4, %lo(numbers + 8)($t3)
ready:  cvt.d.s $f6, $f4
        add.d   $f6, $f6, $f2
        cvt.w.d $f6, $f6
        mfc1    $a0, $f6
        li      $v0, 4001               # exit
        syscall

        .data
        .align  3
numbers:
        .double 1.5
        .float  2.25
