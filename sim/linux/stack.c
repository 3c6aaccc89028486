/* The first stack. From the stack pointer up: argc, argv, envp, the auxiliary vector, then the
 * random bytes and the strings that those point at. */
#include <string.h>

#include "sim/base/text.h"
#include "sim/linux/loader.h"

enum {
    STACK_ALIGNMENT = 16,
    RANDOM_BYTES = 16,
    /* The strings get a multiple of this, so that their lengths seldom move the stack pointer. */
    STRINGS_GRANULE = 16 << 10,
};

struct stack {
    const struct isa *isa;
    struct buffer words, strings;
    guest_addr strings_start;
    size_t auxiliary_offset; /* in `words` */
};

static void put_word(struct stack *stack, uint64_t value)
{
    unsigned size = stack->isa->word_bytes;
    bytes_store(buffer_extend(&stack->words, size), size, stack->isa->big_endian, value);
}

static guest_addr put_string(struct stack *stack, const char *text)
{
    guest_addr address = stack->strings_start + stack->strings.size;
    buffer_put(&stack->strings, text, strlen(text) + 1);
    return address;
}

static void put_list(struct stack *stack, const char *const *list)
{
    for (; *list; list++)
        put_word(stack, put_string(stack, *list));
    put_word(stack, 0);
}

static guest_addr headers_address(const struct loaded_file *main)
{
    uint64_t offset = main->elf.header.e_phoff;
    ARRAY_EACH (segment, main->elf.segments)
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return main->bias + segment->p_vaddr + (offset - segment->p_offset);
    return 0;
}

static void put_auxiliary_vector(struct stack *stack, const struct process *process,
                                 const struct program *program, const char *path)
{
    const GElf_Ehdr *header = &program->main.elf.header;
    const uint64_t vector[][2] = {
        {AT_HWCAP, 0},
        {AT_PAGESZ, memory_page_size(process->memory)},
        {AT_CLKTCK, GUEST_TICKS_PER_SECOND},
        {AT_PHDR, headers_address(&program->main)},
        {AT_PHENT, header->e_phentsize},
        {AT_PHNUM, header->e_phnum},
        {AT_BASE, program->loader.bias},
        {AT_FLAGS, 0},
        {AT_ENTRY, header->e_entry + program->main.bias},
        {AT_UID, process->uid},
        {AT_EUID, process->euid},
        {AT_GID, process->gid},
        {AT_EGID, process->egid},
        {AT_SECURE, 0},
        {AT_RANDOM, stack->strings_start},
        {AT_EXECFN, put_string(stack, path)},
        {AT_NULL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(vector); i++) {
        put_word(stack, vector[i][0]);
        put_word(stack, vector[i][1]);
    }
}

/* Lays everything out for strings at `strings_start`, leaving the random bytes to be filled. */
static void lay_out(struct stack *stack, const struct process *process,
                    const struct linux_options *options, const struct program *program)
{
    stack->words.size = stack->strings.size = 0;
    buffer_extend(&stack->strings, RANDOM_BYTES);
    const char *path = options->hermetic ? text_base_name(options->path) : options->path;
    const char *const *argv = options->argv;
    struct space *space = process->space;
    space->start.arguments = stack->strings_start + stack->strings.size;
    size_t argc = 0;
    while (argv[argc])
        argc++;
    put_word(stack, argc);
    if (argc && strcmp(argv[0], options->path) == 0) {
        put_word(stack, put_string(stack, path));
        argv++;
    }
    put_list(stack, argv);
    space->start.environment = stack->strings_start + stack->strings.size;
    put_list(stack, options->envp);
    space->start.environment_end = stack->strings_start + stack->strings.size;
    stack->auxiliary_offset = stack->words.size;
    put_auxiliary_vector(stack, process, program, path);
}

bool loader_build_stack(struct process *process, const struct linux_options *options,
                        const struct program *program, struct error *error)
{
    const GElf_Phdr *wish = elf_file_segment(&program->main.elf, PT_GNU_STACK);
    unsigned executable = !wish || wish->p_flags & PF_X ? MEMORY_EXEC : 0;
    memory_map(process->memory, process_stack_bottom(process), GUEST_STACK_BYTES,
               MEMORY_READ | MEMORY_WRITE | executable);

    /* Once to learn the size of the strings, and again with their addresses. */
    struct stack stack = {.isa = process->isa};
    lay_out(&stack, process, options, program);
    stack.strings_start = process->abi->stack_top - ROUND_UP(stack.strings.size, STRINGS_GRANULE);
    lay_out(&stack, process, options, program);
    process_random_bytes(process, stack.strings.data, RANDOM_BYTES);

    bool fits = stack.words.size + stack.strings.size <= LOADER_ARGUMENT_BYTES_MAX;
    if (fits) {
        guest_addr sp = stack.strings_start - ROUND_UP(stack.words.size, STACK_ALIGNMENT);
        process->space->start.sp = sp;
        process->space->start.auxiliary = sp + stack.auxiliary_offset;
        process->space->start.auxiliary_end = sp + stack.words.size;
        memory_poke(process->memory, stack.strings_start, stack.strings.data, stack.strings.size);
        memory_poke(process->memory, sp, stack.words.data, stack.words.size);
        machine_set_register(process->machine, process->isa->sp, sp);
    }
    buffer_clear(&stack.words);
    buffer_clear(&stack.strings);
    return fits || error_set(error, "the guest's arguments and environment take more than %d MB",
                             LOADER_ARGUMENT_BYTES_MAX >> 20);
}
