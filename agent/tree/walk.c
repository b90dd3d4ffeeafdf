/* From a rank's frames to positions in the tree. */
#include <stdlib.h>
#include <string.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

static uint32_t part_named(struct call_tree *tree, enum mproof_tree_kind kind, const char *name,
                           mproof_text library)
{
    return mproof_tree_named(tree, kind, mproof_profile_intern(tree->builder->part, name), library);
}

/* Every package has an __init__.py, so that name keeps its folder. */
static uint32_t python_function(struct call_tree *tree, const struct mproof_record *record,
                                const struct mproof_sampled_frame *frame)
{
    struct mproof_profile *part = tree->builder->part;
    const char *path =
        mproof_profile_text(part, mproof_part_text(tree->builder, record, frame->file));
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (file > path && !strcmp(file, "__init__.py"))
        for (file--; file > path && file[-1] != '/';)
            file--;
    if (strstr(file, "<frozen importlib"))
        return part_named(tree, MPROOF_TREE_ROUTINE, "(import)",
                          mproof_profile_intern(part, MPROOF_IMPORTS));
    return mproof_tree_named(tree, MPROOF_TREE_ROUTINE,
                             mproof_part_text(tree->builder, record, frame->function),
                             mproof_profile_intern(part, file));
}

uint32_t *mproof_tree_routines_of(struct call_tree *tree, uint32_t rank, uint32_t frame_count,
                                  bool *has_python)
{
    const struct mproof_member *member = &tree->builder->members[rank];
    const struct mproof_stack_record *stacks = mproof_stacks_of(member);
    struct mproof_object *objects[MPROOF_RECORD_OBJECTS] = {NULL};
    uint32_t *routines = mproof_allocate(frame_count + 1, sizeof(*routines));
    *has_python = false;
    for (uint32_t row = 0; stacks && row < frame_count; row++) {
        struct mproof_sampled_frame frame = stacks->frames[row];
        routines[row] = MPROOF_NO_ROW;
        if (frame.kind == MPROOF_FRAME_NATIVE && frame.place.object < MPROOF_RECORD_OBJECTS) {
            struct mproof_object **object = &objects[frame.place.object];
            *object = *object ?: mproof_part_object(tree->builder, member->record, frame.place);
            routines[row] = mproof_tree_function(tree, *object, frame.place.address);
            struct routine *routine = &tree->routines.rows[routines[row]];
            if (!routine->path && frame.place.object)
                routine->path = mproof_part_text(tree->builder, member->record,
                                                 member->record->objects[frame.place.object].path);
        } else if (frame.kind == MPROOF_FRAME_PYTHON) {
            routines[row] = python_function(tree, member->record, &frame);
            *has_python = true;
        } else if (frame.kind == MPROOF_FRAME_LOST) {
            routines[row] = part_named(tree, MPROOF_TREE_GROUP, MPROOF_UNKNOWN_CALLERS, 0);
        }
    }
    return routines;
}

/* A routine that calls itself stays one call, also where the compiler has inlined a level of it. */
static uint32_t enter(struct call_tree *tree, uint32_t call, uint32_t routine)
{
    const struct routine *callee = &tree->routines.rows[routine];
    const struct routine *outer = &tree->routines.rows[tree->calls.rows[call].routine];
    return outer->name == callee->name && outer->library == callee->library &&
                   outer->kind == callee->kind
               ? call
               : mproof_tree_call(tree, call, routine);
}

struct position mproof_tree_enter_inlined(struct call_tree *tree, uint32_t call, uint32_t routine,
                                          uint64_t address)
{
    struct position position = {call, routine, .inlined = 0};
    struct mproof_inlined_ranges inlined = tree->routines.rows[routine].inlined;
    for (size_t i = 0; i < inlined.count; i++)
        if (address - inlined.rows[i].start < inlined.rows[i].size) {
            position.inlined = mproof_tree_inlined(tree, routine, i);
            position.call = enter(tree, position.call, position.inlined);
        }
    return position;
}

struct position mproof_tree_step(struct call_tree *tree, struct position caller, uint32_t routine,
                                 uint64_t address, bool has_python)
{
    if (routine == MPROOF_NO_ROW)
        return caller;
    const struct routine *callee = &tree->routines.rows[routine];
    const struct routine *outer = &tree->routines.rows[tree->calls.rows[caller.call].routine];
    struct position next = {caller.call, callee->object ? routine : caller.routine,
                            callee->role == ROLE_OPENMP ||
                                (caller.is_in_openmp && callee->role == ROLE_SYSTEM),
                            .inlined = 0};
    /* The entry point and the C library's frames above main, or above a thread's routine. */
    bool starts = outer->kind == MPROOF_TREE_PROGRAM && callee->object &&
                  (caller.routine == MPROOF_NO_ROW || callee->role == ROLE_SYSTEM);
    if (starts || next.is_in_openmp || (has_python && callee->role == ROLE_INTERPRETER))
        return next;
    if (callee->object)
        return mproof_tree_enter_inlined(tree, enter(tree, caller.call, routine), routine, address);
    next.call = enter(tree, caller.call, routine);
    return next;
}

uint32_t mproof_tree_leaf(struct call_tree *tree, struct position position)
{
    return position.is_in_openmp
               ? mproof_tree_call(tree, position.call,
                                  part_named(tree, MPROOF_TREE_SYSTEM, "(OpenMP runtime)", 0))
               : position.call;
}

bool mproof_visit_read(struct visit *visit, const struct mproof_sampled_frame *frame)
{
    bool has_any = false;
    for (int i = 0; i < MPROOF_FRAME_FIGURES; i++) {
        double figure = (double)frame->figures[i];
        has_any |= figure > 0;
        visit->figures[i] = figure > 0 ? figure : 0;
    }
    return has_any;
}
