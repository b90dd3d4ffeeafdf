/* What Caliper's macros call to mark regions, phases, functions and loops. */
#include "wrapper/hooks/hooks.h"
#include "wrapper/markers/stack.h"

/* cali_begin_KIND and cali_end_KIND. */
#define FUNCTION_PAIR(kind)                                   \
    static void (*real_cali_begin_##kind)(const char *name);  \
    static void (*real_cali_end_##kind)(const char *name);    \
    MPROOF_HOOK void hook_cali_begin_##kind(const char *name) \
    {                                                         \
        MPROOF_GATE_FRAME;                                    \
        mproof_marker_push(&real_cali_begin_##kind, name);    \
        real_cali_begin_##kind(name);                         \
    }                                                         \
    MPROOF_HOOK void hook_cali_end_##kind(const char *name)   \
    {                                                         \
        MPROOF_GATE_FRAME;                                    \
        real_cali_end_##kind(name);                           \
        mproof_marker_pop(&real_cali_begin_##kind);           \
    }

FUNCTION_PAIR(region)
FUNCTION_PAIR(phase)
FUNCTION_PAIR(comm_region)

/* A C++ object that marks its own lifetime. */
#define CONSTRUCTOR(symbol)                                        \
    static void (*real_##symbol)(void *object, const char *name);  \
    MPROOF_HOOK void hook_##symbol(void *object, const char *name) \
    {                                                              \
        MPROOF_GATE_FRAME;                                         \
        mproof_marker_push(object, name);                          \
        real_##symbol(object, name);                               \
    }
#define ENDING(symbol)                           \
    static void (*real_##symbol)(void *object);  \
    MPROOF_HOOK void hook_##symbol(void *object) \
    {                                            \
        MPROOF_GATE_FRAME;                       \
        real_##symbol(object);                   \
        mproof_marker_pop(object);               \
    }

CONSTRUCTOR(_ZN4cali8FunctionC1EPKc)
ENDING(_ZN4cali8FunctionD1Ev)
CONSTRUCTOR(_ZN4cali15ScopeAnnotationC1EPKc)
ENDING(_ZN4cali15ScopeAnnotationD1Ev)
CONSTRUCTOR(_ZN4cali4LoopC1EPKc)
ENDING(_ZN4cali4Loop3endEv)
ENDING(_ZN4cali4LoopD1Ev)

/* C marks a loop by setting one of Caliper's attributes. The others hold data, not regions. */
static const uint64_t *real_cali_loop_attr_id;
static void (*real_cali_begin_string)(uint64_t attribute, const char *value);
static void (*real_cali_end)(uint64_t attribute);

MPROOF_HOOK void hook_cali_begin_string(uint64_t attribute, const char *value)
{
    MPROOF_GATE_FRAME;
    if (real_cali_loop_attr_id && attribute == *real_cali_loop_attr_id)
        mproof_marker_push(real_cali_loop_attr_id, value);
    real_cali_begin_string(attribute, value);
}

MPROOF_HOOK void hook_cali_end(uint64_t attribute)
{
    MPROOF_GATE_FRAME;
    real_cali_end(attribute);
    if (real_cali_loop_attr_id && attribute == *real_cali_loop_attr_id)
        mproof_marker_pop(real_cali_loop_attr_id);
}

struct mproof_hook mproof_caliper_hooks[] = {
    MPROOF_HOOK_ROW(cali_begin_region),
    MPROOF_HOOK_ROW(cali_end_region),
    MPROOF_HOOK_ROW(cali_begin_phase),
    MPROOF_HOOK_ROW(cali_end_phase),
    MPROOF_HOOK_ROW(cali_begin_comm_region),
    MPROOF_HOOK_ROW(cali_end_comm_region),
    MPROOF_HOOK_ROW(_ZN4cali8FunctionC1EPKc),
    MPROOF_HOOK_ROW(_ZN4cali8FunctionD1Ev),
    MPROOF_HOOK_ROW(_ZN4cali15ScopeAnnotationC1EPKc),
    MPROOF_HOOK_ROW(_ZN4cali15ScopeAnnotationD1Ev),
    MPROOF_HOOK_ROW(_ZN4cali4LoopC1EPKc),
    MPROOF_HOOK_ROW(_ZN4cali4Loop3endEv),
    MPROOF_HOOK_ROW(_ZN4cali4LoopD1Ev),
    MPROOF_LOOK_UP_ROW(cali_loop_attr_id),
    MPROOF_HOOK_ROW(cali_begin_string),
    MPROOF_HOOK_ROW(cali_end),
    {0},
};
