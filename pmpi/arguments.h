/* Reads a call's arguments by role, in whichever language it was made. */
#pragma once

#include "pmpi/entry.h"
#include "pmpi/library.h"

static inline bool mproof_arg_exists(const struct mproof_call *call, enum mproof_role role)
{
    return call->entry->position[role];
}

static inline bool mproof_call_is_c(const struct mproof_call *call)
{
    return call->entry->language == MPROOF_C;
}

static inline mproof_word mproof_arg_word(const struct mproof_call *call, enum mproof_role role)
{
    return call->args[call->entry->position[role]];
}

/* NULL if the call has no such parameter. */
static inline void *mproof_arg_pointer(const struct mproof_call *call, enum mproof_role role)
{
    return (void *)mproof_arg_word(call, role);
}

/* An element of an array of integers, or an integer result. */
static inline int mproof_arg_int_at(const struct mproof_call *call, enum mproof_role role, int i)
{
    const void *array = mproof_arg_pointer(call, role);
    return mproof_call_is_c(call) ? ((const int *)array)[i] : (int)((const MPI_Fint *)array)[i];
}

static inline int mproof_arg_int(const struct mproof_call *call, enum mproof_role role)
{
    return mproof_call_is_c(call) ? (int)mproof_arg_word(call, role)
                                  : mproof_arg_int_at(call, role, 0);
}

static inline int64_t mproof_arg_count_at(const struct mproof_call *call, enum mproof_role role,
                                          int i)
{
    return call->entry->large ? ((const MPI_Count *)mproof_arg_pointer(call, role))[i]
                              : mproof_arg_int_at(call, role, i);
}

static inline int64_t mproof_arg_count(const struct mproof_call *call, enum mproof_role role)
{
    if (!call->entry->large && role != MPROOF_ARG_BIGCOUNT)
        return mproof_arg_int(call, role);
    return mproof_call_is_c(call) ? mproof_arg_word(call, role)
                                  : *(const MPI_Count *)mproof_arg_pointer(call, role);
}

/*
 * Tells an argument's handles apart without converting them. A Fortran handle is the C one, or
 * else a small number that no C pointer equals.
 */
static inline uint64_t mproof_arg_identity(const struct mproof_call *call, enum mproof_role role)
{
    if (mproof_call_is_c(call) && sizeof(MPI_Comm) > sizeof(int))
        return mproof_arg_word(call, role);
    return (uint32_t)mproof_arg_int(call, role);
}

/* The file whose handle an argument points to, by the handle of the call's own language. */
static inline mproof_word mproof_arg_file_at(const struct mproof_call *call, enum mproof_role role)
{
    const MPI_File *file = mproof_arg_pointer(call, role);
    if (!file)
        return 0;
    return mproof_call_is_c(call) ? (mproof_word)*file : mproof_arg_int_at(call, role, 0);
}

/* The C handle of an argument, and of an element of one. `kind` is as in MPI_<kind>_f2c. */
#define MPROOF_ARG_HANDLE(call, role, kind, type)               \
    (mproof_call_is_c(call) ? (type)mproof_arg_word(call, role) \
                            : MPROOF_FROM_FORTRAN(kind, mproof_arg_int_at(call, role, 0)))
#define MPROOF_ARG_HANDLE_AT(call, role, i, kind, type)                         \
    (mproof_call_is_c(call) ? ((const type *)mproof_arg_pointer(call, role))[i] \
                            : MPROOF_FROM_FORTRAN(kind, mproof_arg_int_at(call, role, i)))
