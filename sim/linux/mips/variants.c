/* Which kind of MIPS an ELF file asks for, from its header and its .MIPS.abiflags. */
#include <stdio.h>
#include <sys/prctl.h>

#include "isa/mips/mips.h"
#include "sim/linux/calls/calls.h"
#include "sim/linux/elf_file.h"
#include "sim/linux/mips/abis.h"

/* Parts of e_flags and of the ASE mask that <elf.h> lacks; binutils has them. */
#define FLAGS_ABI 0x0000f000U
#define FLAGS_ABI_O64 0x00002000U
#define FLAGS_ABI_EABI32 0x00003000U
#define FLAGS_ABI_EABI64 0x00004000U
#define FLAGS_MICROMIPS 0x02000000U
#define FLAGS_MIPS16 0x04000000U
#define FLAGS_ARCH_32R6 0x90000000U
#define FLAGS_ARCH_64R6 0xa0000000U
#define ASE_DSPR3 0x00002000U

#define FR1_SUFFIX "-fr1"

/* A file is refused if its e_flags under `mask` are `value`, or it has one of the `ases`. */
static const struct {
    uint32_t mask, value, ases;
    const char *feature, *cure;
} refusals[] = {
    {EF_MIPS_ARCH, FLAGS_ARCH_32R6, 0, "MIPS32 Release 6 (R6)", "with -march=mips32r2"},
    {EF_MIPS_ARCH, FLAGS_ARCH_64R6, 0, "MIPS64 Release 6 (R6)", "with -march=mips64r2"},
    {EF_MIPS_ABI2, EF_MIPS_ABI2, 0, "the n32 ABI of MIPS64", "with -mabi=64 or -mabi=32"},
    {FLAGS_ABI, FLAGS_ABI_O64, 0, "the o64 ABI", "with -mabi=32"},
    {FLAGS_ABI, FLAGS_ABI_EABI32, 0, "the embedded ABI (EABI)", "with -mabi=32"},
    {FLAGS_ABI, FLAGS_ABI_EABI64, 0, "the embedded ABI (EABI)", "with -mabi=32"},
    {FLAGS_MICROMIPS, FLAGS_MICROMIPS, MIPS_AFL_ASE_MICROMIPS, "microMIPS", "without -mmicromips"},
    {FLAGS_MIPS16, FLAGS_MIPS16, MIPS_AFL_ASE_MIPS16, "MIPS16", "without -mips16"},
    {0, 0, MIPS_AFL_ASE_MSA, "the MSA extension", "without -mmsa"},
    {0, 0, MIPS_AFL_ASE_DSP | MIPS_AFL_ASE_DSPR2 | ASE_DSPR3, "the DSP extension", "with -mno-dsp"},
    {EF_MIPS_NAN2008, EF_MIPS_NAN2008, 0, "the NaN2008 encoding (-mnan=2008)", "with -mnan=legacy"},
};

/* The floating-point modes that code can run in: FR=0 pairs up 32-bit registers, and FR=1 has
 * 64-bit ones. Code that needs no mode but rules out the others is single- or soft-float. */
enum { MODE_FR0 = 1 << 0, MODE_FR1 = 1 << 1, MODE_SINGLE = 1 << 2, MODE_SOFT = 1 << 3 };
enum { FP_UNMARKED = Val_GNU_MIPS_ABI_FP_MAX + 1, FP_UNKNOWN };

static const struct float_abi {
    const char *name;
    unsigned modes;
} float_abis[] = {
    [Val_GNU_MIPS_ABI_FP_ANY] = {"no floating point",
                                 MODE_FR0 | MODE_FR1 | MODE_SINGLE | MODE_SOFT},
    [Val_GNU_MIPS_ABI_FP_DOUBLE] = {"-mfp32", MODE_FR0},
    [Val_GNU_MIPS_ABI_FP_SINGLE] = {"-msingle-float", MODE_SINGLE},
    [Val_GNU_MIPS_ABI_FP_SOFT] = {"-msoft-float", MODE_SOFT},
    [Val_GNU_MIPS_ABI_FP_OLD_64] = {"the obsolete form of -mfp64", 0},
    [Val_GNU_MIPS_ABI_FP_XX] = {"-mfpxx", MODE_FR0 | MODE_FR1},
    [Val_GNU_MIPS_ABI_FP_64] = {"-mfp64", MODE_FR1},
    [Val_GNU_MIPS_ABI_FP_64A] = {"-mfp64 -mno-odd-spreg", MODE_FR1},
    [FP_UNMARKED] = {"an unmarked floating-point mode", MODE_FR0 | MODE_SINGLE | MODE_SOFT},
    [FP_UNKNOWN] = {"an unknown floating-point mode", 0},
};

struct needs {
    uint32_t ases;
    const struct float_abi *float_abi;
};

static struct needs needs_of(const struct elf_file *file)
{
    const GElf_Phdr *segment = elf_file_segment(file, PT_MIPS_ABIFLAGS);
    Elf_MIPS_ABIFlags_v0 flags;
    if (!segment || !elf_file_read_segment(file, segment, &flags, sizeof flags)) {
        bool is_old_64 = file->header.e_flags & EF_MIPS_FP64;
        return (struct needs){0, &float_abis[is_old_64 ? Val_GNU_MIPS_ABI_FP_OLD_64 : FP_UNMARKED]};
    }
    return (struct needs){
        (uint32_t)bytes_load((const uint8_t *)&flags.ases, sizeof flags.ases, file->big_endian),
        &float_abis[flags.fp_abi <= Val_GNU_MIPS_ABI_FP_MAX ? flags.fp_abi : FP_UNKNOWN]};
}

static bool refuse(const struct elf_file *file, const char *feature, const char *cure,
                   struct error *error)
{
    return elf_file_refuse(file, error,
                           "is built for %s, which qsim does not run (it runs MIPS32r2 with the "
                           "o32 ABI, and MIPS64r2 with n64); build it %s",
                           feature, cure);
}

bool mips_check_file(const struct elf_file *file, struct error *error)
{
    struct needs needs = needs_of(file);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (needs.ases & refusals[i].ases ||
            (refusals[i].mask && (file->header.e_flags & refusals[i].mask) == refusals[i].value))
            return refuse(file, refusals[i].feature, refusals[i].cure, error);
    return needs.float_abi->modes || refuse(file, needs.float_abi->name, "with -mfpxx", error);
}

/* As Linux does on a processor with a 64-bit FPU, this takes FR=1 wherever the code allows. */
const struct isa *mips_choose_isa(const struct elf_file *program, const struct elf_file *loader,
                                  struct error *error)
{
    const struct float_abi *own = needs_of(program).float_abi;
    const struct float_abi *other = loader ? needs_of(loader).float_abi : own;
    unsigned modes = own->modes & other->modes;
    if (loader && !modes) {
        elf_file_refuse(program, error,
                        "is built with %s and its loader %s with %s, which cannot be mixed; build "
                        "it with -mfpxx, or give -L a sysroot that matches",
                        own->name, loader->path, other->name);
        return NULL;
    }
    if (program->abi == &n64_abi)
        return isa_find(program->big_endian ? "mips64eb" : "mips64el");
    bool is_fr1 = modes & MODE_FR1 || (modes & MODE_SINGLE && !(modes & MODE_FR0));
    char name[sizeof "mips32el" FR1_SUFFIX];
    snprintf(name, sizeof name, "mips32e%c%s", program->big_endian ? 'b' : 'l',
             is_fr1 ? FR1_SUFFIX : "");
    return isa_find(name);
}

/* option, argument. The dynamic loader uses these when a library needs one particular mode. */
int64_t mips_prctl(struct call *call)
{
    int64_t mode = mips_is_fr1(call->process->isa) ? PR_FP_MODE_FR : 0;
    if (call->args[0] == PR_GET_FP_MODE)
        return mode;
    if (call->args[0] != PR_SET_FP_MODE)
        return sys_prctl(call);
    if (call->args[1] == mode)
        return 0;
    process_warn(call->process,
                 "the guest asks for the floating-point mode of %s, most likely for a library, and "
                 "qsim cannot change modes in mid-run; build the program with that option too",
                 mode ? "-mfp32" : "-mfp64");
    return -EOPNOTSUPP;
}

void mips_write_cpuinfo(FILE *out, const struct isa *isa, unsigned processors)
{
    bool is_wide = isa->word_bytes == sizeof(uint64_t);
    fputs("system type\t\t: qsim\nmachine\t\t\t: qsim\n", out);
    for (unsigned i = 0; i < processors; i++)
        fprintf(out,
                "processor\t\t: %u\ncpu model\t\t: MIPS %s V0.0  FPU V0.0\nBogoMIPS\t\t: 1000.00\n"
                "isa\t\t\t: mips1 mips2%s mips32r1 mips32r2%s\nASEs implemented\t:\n"
                "package\t\t\t: 0\ncore\t\t\t: %u\n\n",
                i, is_wide ? "5KEf" : "24Kf", is_wide ? " mips3 mips4 mips5" : "",
                is_wide ? " mips64r1 mips64r2" : "", i);
}
