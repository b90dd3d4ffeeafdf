/* A call path is the native stack without mproof's own frames, and with Python's put in. */
#include "wrapper/sampler/frames.h"
#include "wrapper/unwind/whole_stack.h"

enum {
    DEEPEST_NATIVE = MPROOF_DEEPEST_PATH - MPROOF_DEEPEST_PYTHON - 2
};

/* The linker's names for the bounds of this library's code, and of its gates. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const char __ehdr_start[], __etext[], __start_mproof_gates[], __stop_mproof_gates[];
// NOLINTEND(bugprone-reserved-identifier)

static bool is_within(uintptr_t pc, const char *start, const char *end)
{
    return pc >= (uintptr_t)start && pc < (uintptr_t)end;
}

static void add(struct mproof_path *path, enum mproof_frame_kind kind, uintptr_t key)
{
    path->steps[path->length++] = (struct mproof_path_step){key, kind};
}

void mproof_path_read(struct mproof_sample *sample, struct mproof_path *path)
{
    uintptr_t pcs[DEEPEST_NATIVE];
    bool is_whole;
    int depth = mproof_unwind_whole_stack(sample->frame, pcs, DEEPEST_NATIVE, &is_whole);
    int first = 0, outermost_interpreter = -1;
    for (int i = 0; i < depth; i++) {
        if (is_within(pcs[i], __start_mproof_gates, __stop_mproof_gates))
            first = i + 1;
        if (mproof_python_loop_at(pcs[i]))
            outermost_interpreter = i;
    }
    path->length = 0;
    if ((sample->is_in_gate = first > 0))
        add(path, MPROOF_FRAME_GATE, 0);

    struct mproof_python_frame python[MPROOF_DEEPEST_PYTHON];
    int python_depth = outermost_interpreter < first ? 0 : mproof_python_read(python), next = 0;
    for (int i = first; i < depth; i++) {
        uintptr_t loop = python_depth ? mproof_python_loop_at(pcs[i]) : 0;
        /* One call of the interpreter runs a group of frames. The outermost takes all the rest. */
        for (bool takes = loop; takes && next < python_depth; next++) {
            add(path, MPROOF_FRAME_PYTHON, python[next].function);
            takes = i == outermost_interpreter || !python[next].was_called_natively;
        }
        /* The place in the loop is that of the innermost function, and must not split the others.
         */
        if (!is_within(pcs[i], __ehdr_start, __etext))
            add(path, MPROOF_FRAME_NATIVE, loop ?: pcs[i]);
    }
    if (!is_whole)
        add(path, MPROOF_FRAME_LOST, 0);
}
