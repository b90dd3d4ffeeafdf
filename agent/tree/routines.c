/* Numbers the routines and calls of a tree, and knows the libraries that get special treatment. */
#include <fnmatch.h>
#include <string.h>

#include "agent/tree/tree.h"
#include "common/memory.h"

static enum routine_role role_of(const char *library)
{
    static const char *const patterns[] = {
        // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the list goes on in the next line.
        [ROLE_SYSTEM] = "@(ld-*|\\[vdso]|lib@(c|m|mvec|imf|svml|pthread|rt|dl|gcc_s|stdc++|c++|"
                        "gfortran|quadmath|ifcore*|flang*|mpi|mpi_*|mpich*|mpifort|open-pal)[.-]*)",
        [ROLE_INTERPRETER] = "?(lib)python*([0-9.])?(d|t)?(.so*)",
        [ROLE_OPENMP] = "lib@(gomp|omp|iomp5|nvomp|craymp)[.-]*",
        [ROLE_POOL] = "lib*@(openblas|blis|mkl_|tbb)*",
    };
    for (enum routine_role role = ROLE_SYSTEM; role <= ROLE_POOL; role++)
        if (!fnmatch(patterns[role], library, FNM_EXTMATCH))
            return role;
    return ROLE_APPLICATION;
}

uint32_t mproof_tree_named(struct call_tree *tree, enum mproof_tree_kind kind, mproof_text name,
                           mproof_text library)
{
    uint32_t key[] = {kind, name, library};
    uint32_t row = mproof_keys_number(&tree->routine_keys, key, sizeof(key));
    if (row == tree->routines.count)
        TREE_APPEND(tree->routines, name, library, .kind = kind, .first_call = MPROOF_NO_ROW);
    return row;
}

uint32_t mproof_tree_function(struct call_tree *tree, struct mproof_object *object,
                              uint64_t address)
{
    struct mproof_function function = mproof_symbols_function(object, address);
    const char *library = mproof_symbols_object_name(object);
    bool is_nameless = !function.size && !strcmp(library, "[generated]");
    uint64_t key[] = {(uintptr_t)object, is_nameless ? 0 : function.start};
    uint32_t row = mproof_keys_number(&tree->routine_keys, key, sizeof(key));
    if (row < tree->routines.count)
        return row;
    struct mproof_profile *part = tree->builder->part;
    enum routine_role role = role_of(library);
    bool is_system = role == ROLE_SYSTEM || role == ROLE_OPENMP || strstr(function.name, "@plt");
    TREE_APPEND(tree->routines,
                mproof_profile_intern(part, is_nameless ? "generated code" : function.name),
                mproof_profile_intern(part, library), 0,
                is_system ? MPROOF_TREE_SYSTEM : MPROOF_TREE_ROUTINE, role, object,
                is_nameless ? address : function.start, .first_call = MPROOF_NO_ROW);
    if (!is_system && role != ROLE_INTERPRETER)
        tree->routines.rows[row].inlined = mproof_symbols_inlined(object, function);
    return row;
}

uint32_t mproof_tree_inlined(struct call_tree *tree, uint32_t function, size_t range)
{
    const struct routine *host = &tree->routines.rows[function];
    return mproof_tree_named(
        tree, MPROOF_TREE_ROUTINE,
        mproof_profile_intern(tree->builder->part, host->inlined.rows[range].name), host->library);
}

/* Overloads and the copies of generated code in each rank have one name, and so one call. */
uint32_t mproof_tree_call(struct call_tree *tree, uint32_t caller, uint32_t routine)
{
    struct routine *callee = &tree->routines.rows[routine];
    uint32_t key[] = {caller, callee->kind, callee->name, callee->library};
    uint32_t row = mproof_keys_number(&tree->call_keys, key, sizeof(key));
    if (row == tree->calls.count) {
        TREE_APPEND(tree->calls, caller, routine, .next_of_routine = callee->first_call);
        callee->first_call = row;
    }
    return row;
}
