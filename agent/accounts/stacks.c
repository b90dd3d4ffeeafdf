/*
 * Walks the stack of a sleeping thread from outside, with libdw. The thread is not stopped or
 * traced: the kernel tells its pc and sp, and its memory is read as a debugger would.
 */
#include <elfutils/libdwfl.h>
#include <search.h>
#include <string.h>
#include <sys/uio.h>

#include "agent/member.h"
#include "common/memory.h"

enum {
    MAP_LIFETIME_NS = 250000000, /* libraries come and go */
    PAGE_BYTES = 4096,
};

/* libdw hands its callbacks one argument for good, and the agent makes one walk at a time. */
static struct walk {
    pid_t process;
    const uint64_t *registers;
    struct mproof_sleep_frame *frames;
    int depth;
    Dwarf_Addr page_start; /* of the copy below; 0 if there is none */
    char page[PAGE_BYTES];
} walk;

/* Keeps no descriptor, of which the ranks' libraries would need thousands. */
static int open_object(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base,
                       char **file_name, Elf **elf)
{
    (void)module, (void)data, (void)base, (void)file_name;
    int file = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return -1;
    if ((*elf = elf_begin(file, ELF_C_READ_MMAP, NULL)))
        elf_cntl(*elf, ELF_C_FDREAD);
    close(file);
    return -1;
}

/* The unwind tables are in the objects themselves. libdw's own search might go to the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base,
                              const char *file_name, const char *link, GElf_Word checksum,
                              char **found)
{
    (void)module, (void)data, (void)path, (void)base;
    (void)file_name, (void)link, (void)checksum, (void)found;
    return -1;
}

static pid_t only_thread(Dwfl *unwinder, void *argument, void **thread)
{
    (void)unwinder, (void)argument;
    pid_t next = *thread ? 0 : walk.process;
    *thread = &walk;
    return next;
}

static bool read_word(Dwfl *unwinder, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    (void)unwinder, (void)argument;
    Dwarf_Addr start = address - address % PAGE_BYTES;
    struct iovec ours = {walk.page, PAGE_BYTES}, theirs = {(void *)start, PAGE_BYTES};
    if (address % sizeof(*word) || !start ||
        (start != walk.page_start &&
         process_vm_readv(walk.process, &ours, 1, &theirs, 1, 0) != PAGE_BYTES))
        return false;
    walk.page_start = start;
    memcpy(word, walk.page + (address - start), sizeof(*word));
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
    (void)argument;
    dwfl_thread_state_register_pc(thread, walk.registers[0]);
    return dwfl_thread_state_registers(thread, (int)MPROOF_DWARF_SP, 1, &walk.registers[1]) &&
           (!walk.registers[2] ||
            dwfl_thread_state_registers(thread, (int)MPROOF_DWARF_FP, 1, &walk.registers[2]));
}

/* Equal paths get one copy, which outlasts libdw's. */
static const char *kept_path(const char *path)
{
    static void *paths;
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    const char **kept = tfind(path, &paths, compare);
    if (!kept)
        kept = tsearch(mproof_format("%s", path), &paths, compare);
    return kept ? *kept : "";
}

static int take_frame(Dwfl_Frame *frame, void *unwinder)
{
    Dwarf_Addr pc, bias;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &pc, &is_exact))
        return DWARF_CB_ABORT;
    pc -= !is_exact; /* into the call instruction */
    Dwfl_Module *module = dwfl_addrmodule(unwinder, pc);
    if (!module || !dwfl_module_getelf(module, &bias))
        return DWARF_CB_ABORT;
    const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    walk.frames[walk.depth++] = (struct mproof_sleep_frame){kept_path(path), pc - bias};
    return walk.depth < MPROOF_SLEEP_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void read_map(struct mproof_member *member)
{
    static const Dwfl_Callbacks files = {.find_elf = open_object,
                                         .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks process = {.next_thread = only_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    struct mproof_watch *watch = &member->watch;
    if (!watch->unwinder && !(watch->unwinder = dwfl_begin(&files)))
        return;
    dwfl_report_begin(watch->unwinder);
    dwfl_linux_proc_report(watch->unwinder, member->pid);
    dwfl_report_end(watch->unwinder, NULL, NULL);
    /* This fails, and does no harm, once it has been done. */
    dwfl_attach_state(watch->unwinder, NULL, member->pid, &process, NULL);
}

int mproof_watch_unwind(struct mproof_member *member, const uint64_t registers[3],
                        struct mproof_sleep_frame frames[MPROOF_SLEEP_DEPTH])
{
    struct mproof_watch *watch = &member->watch;
    int64_t now_ns = mproof_clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= watch->unwinder_expires_ns) {
        read_map(member);
        watch->unwinder_expires_ns = now_ns + MAP_LIFETIME_NS;
    }
    walk = (struct walk){.process = member->pid, .registers = registers, .frames = frames};
    if (watch->unwinder)
        dwfl_getthread_frames(watch->unwinder, member->pid, take_frame, watch->unwinder);
    return walk.depth;
}
