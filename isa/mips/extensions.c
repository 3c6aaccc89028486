/* Names the extension that a MIPS word outside the table comes from, for the message that refuses
 * it. The patterns need only tell the extensions apart, so they are looser than the table's. */
#include "isa/mips/table.h"

static const char COMPRESSED[] = "MIPS16 or microMIPS", DSP[] = "DSP", MSA[] = "MSA",
                  R6[] = "MIPS R6", MSA_OR_R6[] = "MSA or MIPS R6", MT[] = "MT",
                  MIPS64[] = "MIPS64", MIPS64_OR_R6[] = "MIPS64 or MIPS R6",
                  PAIRED[] = "paired-single or MIPS-3D", MIPS3D_OR_R6[] = "MIPS-3D or MIPS R6",
                  OCTEON[] = "Octeon", LOONGSON[] = "Loongson",
                  VENDOR_OR_R6[] = "Octeon, Loongson or MIPS R6";

/* The first match counts. */
static const struct pattern {
    uint32_t mask, match;
    const char *extension;
} patterns[] = {
    {0xfc000000, 0x74000000, COMPRESSED}, /* jalx */

    {0xff9f07fd, 0x00000010, DSP}, /* mfhi and mflo with an accumulator */
    {0xfc1fe7fd, 0x00000011, DSP}, /* mthi, mtlo */
    {0xfc00e7fe, 0x00000018, DSP}, /* mult, multu */
    {0xfc00e7fa, 0x70000000, DSP}, /* madd, maddu, msub, msubu */
    {0xfffe0000, 0x041c0000, DSP}, /* bposge32, bposge64 */
    {0xfc00003f, 0x7c00000a, DSP}, /* indexed loads */
    {0xfc00003e, 0x7c00000c, DSP}, /* insv */
    {0xfc000038, 0x7c000010, DSP}, /* arithmetic, comparisons and shifts */
    {0xfc00003f, 0x7c000018, DSP}, /* the arithmetic of revision 2 */
    {0xfc00003e, 0x7c000030, DSP}, /* dot products, append */
    {0xfc00003f, 0x7c000034, DSP}, /* dot products of doublewords */
    {0xfc00003b, 0x7c000038, DSP}, /* accumulator and control access */

    {0xfc000000, 0x78000000, MSA},          {0xff600000, 0x45600000, MSA}, /* bz.v, bnz.v */
    {0xff000000, 0x47000000, MSA},       /* bz and bnz on elements */
    {0xfc00072f, 0x00000005, MSA_OR_R6}, /* lsa, dlsa */

    {0xfc0007b8, 0x00000098, R6},           /* mul, muh, div, mod, and their doubleword forms */
    {0xfc1f07fc, 0x00000050, R6},           /* clz, clo */
    {0xfc0007fd, 0x00000035, R6},           /* seleqz, selnez */
    {0xfc00003f, 0x0000000e, R6},           /* sdbbp */
    {0xffff0000, 0x04170000, R6},           /* sigrie */
    {0xb8000000, 0x18000000, R6},           /* compact branches in blez, bgtz, blezl and bgtzl */
    {0xdc000000, 0xc8000000, VENDOR_OR_R6}, /* bbit0, bbit1; gslq, gssq; bc, balc */
    {0xdc000000, 0xd8000000, VENDOR_OR_R6}, /* bbit032; gslbx; beqzc, jic and their like */
    {0xfc000000, 0x3c000000, R6},           /* aui */
    {0xfc000000, 0xec000000, R6},           /* pc-relative addresses and loads */
    {0xffe007fb, 0x7c000020, R6},           /* bitswap, dbitswap */
    {0xfc00063f, 0x7c000224, R6},           /* dalign */
    {0xfc1f0000, 0x04060000, R6},           /* dahi */
    {0xfc1f0000, 0x041e0000, R6},           /* dati */
    {0xfc00073f, 0x7c000220, R6},           /* align */
    {0xfc00006f, 0x7c000025, R6},           /* cache, pref */
    {0xfc00002e, 0x7c000026, R6},           /* ll, sc */
    {0xfc00003f, 0x7c00000f, R6},           /* crc32 */
    {0xffe0063f, 0x7c00003b, R6},           /* rdhwr with a selector */
    {0xffe00000, 0x45a00000, R6},           /* bc1nez */
    {0xffc0003b, 0x46000010, R6},           /* sel, seleqz */
    {0xffc0003f, 0x46000017, R6},           /* selnez */
    {0xffc0003c, 0x46000018, R6},           /* maddf, msubf, rint, class */
    {0xffc00020, 0x46800000, R6},           /* cmp */
    {0xfc000000, 0x60000000, MIPS64_OR_R6}, /* daddi; bnec, bnezalc, bnvc */
    {0xffe00000, 0x45200000, MIPS3D_OR_R6}, /* bc1any2; bc1eqz */
    {0xffc0003c, 0x4600001c, MIPS3D_OR_R6}, /* recip1 to rsqrt2; min, max */

    {0xffe00000, 0x46c00000, PAIRED}, /* format PS */
    {0xffe00000, 0x45400000, PAIRED}, /* bc1any4 */
    {0xff60003f, 0x46000026, PAIRED}, /* cvt.ps.s, cvt.ps.pw */
    {0xffc000f0, 0x46000070, PAIRED}, /* cabs */
    {0xfc00003f, 0x4c00001e, PAIRED}, /* alnv.ps */
    {0xfc000027, 0x4c000026, PAIRED}, /* madd.ps to nmsub.ps */

    {0xfc0007f8, 0x70000010, LOONGSON}, /* gsmult to gsddivu */
    {0xfc0007fc, 0x7000001c, LOONGSON}, /* gsmod to gsdmodu */
    {0xfc0007ff, 0x70000003, OCTEON},   /* dmul */
    {0xfc000038, 0x70000028, OCTEON},   /* baddu, pop, seq, sne */
    {0xfc000036, 0x70000032, OCTEON},   /* cins, exts */

    {0xfc00003e, 0x7c000008, MT}, /* fork, yield */
    {0xff600000, 0x41000000, MT}, /* mftr, mttr */
    {0xffe0f41f, 0x41600001, MT}, /* dmt, emt, dvpe, evpe */
};

static const char *match_pattern(uint32_t word)
{
    for (size_t i = 0; i < sizeof patterns / sizeof patterns[0]; i++)
        if ((word & patterns[i].mask) == patterns[i].match)
            return patterns[i].extension;
    return NULL;
}

const char *mips64_extension_of_word(uint32_t word)
{
    return mips_find_row(word, DOUBLEWORD) == MIPS_NO_ROW ? match_pattern(word) : NULL;
}

const char *mips32_extension_of_word(uint32_t word)
{
    if (mips_find_row(word, WORD) != MIPS_NO_ROW)
        return NULL;
    const char *extension = match_pattern(word);
    return !extension && mips_find_row(word, DOUBLEWORD) != MIPS_NO_ROW ? MIPS64 : extension;
}

const char *mips_extension_of_target(guest_addr target)
{
    return target & 1 ? COMPRESSED : NULL;
}
