/* Copying and dropping what a process has open. */
#include "sim/linux/inherit.h"

void inherit_files(struct process *child, const struct process *parent)
{
    ARRAY_EACH (descriptor, parent->files.table) {
        if (descriptor->file)
            file_share(descriptor->file);
        ARRAY_PUSH(child->files.table, *descriptor);
    }
    child->paths = (struct paths){.cwd = file_share(parent->paths.cwd),
                                  .program = file_share(parent->paths.program),
                                  .sysroot = alloc_string(parent->paths.sysroot),
                                  .umask = parent->paths.umask};
    ARRAY_EACH (alias, parent->paths.aliases)
        ARRAY_PUSH(child->paths.aliases, (struct alias){alias->name, alloc_string(alias->host)});
}

void inherit_mappings(struct process *child, const struct process *parent)
{
    ARRAY_EACH (mapping, parent->space->mappings.list)
        mappings_add(child, *mapping);
}

void inherit_across_exec(struct process *process)
{
    for (size_t i = 0; i < process->files.table.count; i++)
        if (process->files.table.items[i].close_on_exec)
            files_close(process, (int64_t)i);
    files_drop_openings(&process->files);
}

void inherit_drop_files(struct process *process)
{
    files_clear(process);
    paths_clear(&process->paths);
    process->paths = (struct paths){0};
}

void inherit_drop_mappings(struct process *process)
{
    mappings_clear(process);
}
