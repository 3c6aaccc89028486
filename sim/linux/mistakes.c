/* Recognising mistakes, on any ISA. Those of one ISA are with its ABI. */
#include "sim/linux/mistakes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/linux/calls/calls.h"

/* How far below the stack pointer code may reach before it moves the pointer. */
enum { RED_ZONE_BYTES = 64 << 10 };

/* A linker that finds no global entry symbol only warns, and starts at the first instruction. It
 * leaves the symbol in the table as undefined. */
static bool lacks_entry_symbol(const struct elf_file *file, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF)
            continue;
        const char *name = elf_strptr(file->elf, names, symbol.st_name);
        if (name && strcmp(name, file->abi->entry_symbol) == 0)
            return true;
    }
    return false;
}

static void find_end_of_code(struct process *process, const struct elf_file *file, guest_addr bias,
                             guest_addr code_end)
{
    ARRAY_EACH (segment, file->segments) {
        guest_addr end = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            process->space->code_end = (code_end > segment->p_vaddr ? code_end : end) + bias;
            process->space->page_end = process_page_up(process, end + bias);
        }
    }
}

bool mistakes_check_program(struct process *process, const struct elf_file *file, guest_addr bias,
                            struct error *error)
{
    const char *entry = file->abi->entry_symbol;
    if (!file->header.e_entry ||
        !(memory_flags_at(process->memory, file->header.e_entry + bias) & MEMORY_EXEC))
        return elf_file_refuse(file, error,
                               "has no entry point in its code: it is a library, or lacks the "
                               "entry symbol (`.globl %s` and the label `%s:` in .text)",
                               entry, entry);

    guest_addr code_end = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(file->elf, NULL); section && gelf_getshdr(section, &header);
         section = elf_nextscn(file->elf, section)) {
        if (header.sh_flags & SHF_EXECINSTR)
            code_end = MAX(code_end, header.sh_addr + header.sh_size);
        if (header.sh_type == SHT_SYMTAB && lacks_entry_symbol(file, section, header.sh_link))
            process_warn(process,
                         "%s has no entry symbol, so it starts at its first instruction; mark the "
                         "start with `.globl %s` and the label `%s:`",
                         file->path, entry, entry);
    }
    find_end_of_code(process, file, bias, code_end);

    /* A dynamic loader leaves its own values in the registers, so using one may never fault. */
    const char *mistake =
        file->abi->explain_entry
            ? file->abi->explain_entry(process->machine, file->header.e_entry + bias)
            : NULL;
    if (mistake && elf_file_segment(file, PT_INTERP))
        process_warn(process, "%s: %s", file->path, mistake);
    return true;
}

PRINTF_LIKE(2, 3) static void add_detail(struct stop *stop, const char *format, ...)
{
    char text[sizeof stop->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t used = strlen(stop->detail);
    snprintf(stop->detail + used, sizeof stop->detail - used, "%s%s", used ? "; " : "", text);
}

static bool is_stack_overflow(const struct process *process, guest_addr address, guest_addr sp)
{
    /* One large frame can take the stack pointer past the gap below the stack. */
    return address < process_stack_bottom(process) && address + RED_ZONE_BYTES >= sp &&
           (address >= process->abi->mmap_top || (sp > process->space->heap_end + RED_ZONE_BYTES &&
                                                  !memory_flags_at(process->memory, sp)));
}

/* A static C library sets the thread pointer, and a dynamic one is an image after the loader. */
static bool lacks_libc(const struct process *process)
{
    size_t count = 0;
    struct image *const *images = machine_images(process->machine, &count);
    return images[count - 1] == process->space->loader ||
           !machine_cpu(process->machine)->regs[process->isa->thread_pointer];
}

static const char *explain_address(const struct process *process, guest_addr address)
{
    const struct abi *abi = process->abi;
    return abi->explain_address ? abi->explain_address(process->machine, address) : NULL;
}

static void explain_float(const struct process *process, struct stop *stop)
{
    uint64_t word = 0;
    if (!process->abi->explain_float ||
        memory_load(process->memory, stop->address, INSN_BYTES, &word))
        return;
    const char *cause = process->abi->explain_float((uint32_t)word);
    if (cause)
        snprintf(stop->detail, sizeof stop->detail, "%s", cause);
}

void mistakes_explain_fault(struct process *process, struct stop *stop)
{
    const struct abi *abi = process->abi;
    const struct isa *isa = process->isa;
    const struct cpu *cpu = machine_cpu(process->machine);
    bool is_bad_address = stop->fault == FAULT_UNMAPPED || stop->fault == FAULT_PROTECTED;
    const char *mistake = is_bad_address ? explain_address(process, stop->address) : NULL;
    bool may_lack_exit = lacks_libc(process) && !machine_pc_was_set(process->machine);

    if (may_lack_exit && cpu->pc >= process->space->code_end &&
        cpu->pc <= process->space->page_end) {
        stop->detail[0] = '\0'; /* what the bytes there happen to decode as is beside the point */
        add_detail(stop, "the program ran off the end of its code with no exit call; %s",
                   abi->exit_advice);
    } else if (may_lack_exit && !cpu->pc && !cpu->regs[isa->ra]) {
        add_detail(stop,
                   "the program returned to address 0: nothing calls %s, so it needs an exit "
                   "call; %s",
                   abi->entry_symbol, abi->exit_advice);
    } else if (stop->fault == FAULT_FLOAT) {
        explain_float(process, stop);
    } else if (mistake) {
        add_detail(stop, "%s", mistake);
    } else if (is_bad_address &&
               is_stack_overflow(process, stop->address, cpu_stack_pointer(cpu, isa))) {
        add_detail(stop,
                   "stack overflow: the %d MB stack is used up, by deep recursion or large local "
                   "arrays",
                   GUEST_STACK_BYTES >> 20);
    }
    if (signals_has_handler(process, signals_of_host(abi, stop->signal)))
        add_detail(stop, "the program's handler cannot run, as the signal is blocked or the stack "
                         "has no room");
}

void mistakes_check_pointers(const struct call *call)
{
    for (size_t i = 0; call->row->arguments[i]; i++) {
        const char *mistake = explain_address(call->process, call->args[i]);
        if (strchr(POINTER_LETTERS, call->row->arguments[i]) && mistake)
            process_warn(call->process, "%s got a bad address: %s", call->row->name, mistake);
    }
}

static bool is_in_loader(const struct process *process)
{
    guest_addr pc = machine_cpu(process->machine)->pc;
    return machine_place_of(process->machine, pc).image == process->space->loader;
}

void mistakes_note_open(struct process *process, const char *path, bool found)
{
    if (!is_in_loader(process) || path_after(path, "/etc"))
        return;
    free(process->space->missing_library);
    process->space->missing_library = found ? NULL : alloc_string(text_base_name(path));
}

/* Finds a folder above the program that has a loader, as a tree of unpacked packages does. */
static bool find_own_tree(const struct process *process, char tree[PATH_MAX])
{
    char link[NAME_MAX];
    path_of_descriptor(process->paths.program->host, link);
    if (!realpath(link, tree))
        return false;
    bool found = false;
    for (char *slash; !found && (slash = strrchr(tree, '/')) != tree;) {
        *slash = '\0';
        char *loader = alloc_printf("%s/lib/%s", tree, image_name(process->space->loader));
        found = access(loader, F_OK) == 0;
        free(loader);
    }
    return found && strcmp(tree, process->paths.sysroot) != 0;
}

void mistakes_note_exit(struct process *process)
{
    if (!process->space->missing_library || !is_in_loader(process))
        return;
    char tree[PATH_MAX];
    if (find_own_tree(process, tree))
        process_warn(process, "the guest's loader did not find %s in the sysroot %s; try -L %s",
                     process->space->missing_library, process->paths.sysroot, tree);
    else
        process_warn(process,
                     "the guest's loader did not find %s in the sysroot %s; give -L the folder "
                     "that holds the guest's libraries in lib/, or name the library's own folder "
                     "with --env LD_LIBRARY_PATH=DIR",
                     process->space->missing_library, process->paths.sysroot);
}
