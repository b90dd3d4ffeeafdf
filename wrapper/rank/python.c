/* Reads Python frames through the interpreter's public functions (CPython 3.9 and later). */
#include "wrapper/rank/python.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "wrapper/unwind/objects.h"

enum {
    DEPTH = 3,
    BUCKET_BITS = 8,
    MOST_PLACES = 2048,
};

#define PYTHON_FUNCTIONS(X)                                   \
    X(int, Py_IsInitialized, (void))                          \
    X(void, Py_DecRef, (void *))                              \
    X(void, PyErr_Fetch, (void **, void **, void **))         \
    X(void, PyErr_Restore, (void *, void *, void *))          \
    X(void *, PyEval_GetFrame, (void))                        \
    X(void *, PyFrame_GetBack, (void *))                      \
    X(void *, PyFrame_GetCode, (void *))                      \
    X(int, PyFrame_GetLineNumber, (void *))                   \
    X(int, PyGILState_Check, (void))                          \
    X(int, PyGILState_Ensure, (void))                         \
    X(void *, PyGILState_GetThisThreadState, (void))          \
    X(void, PyGILState_Release, (int))                        \
    X(void *, PyObject_GetAttrString, (void *, const char *)) \
    X(const char *, PyUnicode_AsUTF8, (void *))

#define DECLARE(result, name, parameters) static __typeof__(result parameters) *(name);
PYTHON_FUNCTIONS(DECLARE)
static bool present;

struct frames {
    void *code[DEPTH];
    intptr_t line[DEPTH];
};

/* A place keeps its code objects alive, so that their addresses are never reused. */
static struct place {
    struct frames frames;
    struct place *next_in_bucket;
    char description[];
} * _Atomic buckets[1 << BUCKET_BITS];
static _Atomic int place_count;

void mproof_python_look(void)
{
    present = true;
#define BIND(result, name, parameters) present = present && ((name) = dlsym(RTLD_DEFAULT, #name));
    PYTHON_FUNCTIONS(BIND)
    if (!present)
        dlerror();
}

bool mproof_python_is_mpi4py(uintptr_t address)
{
    struct mproof_loaded_object object;
    return present && mproof_objects_find(address, &object) && strstr(object.name, "mpi4py/MPI");
}

/* Takes a reference to each code object. */
static void read_frames(struct frames *frames)
{
    void *frame = PyEval_GetFrame();
    for (int depth = 0; frame; depth++) {
        frames->code[depth] = PyFrame_GetCode(frame);
        frames->line[depth] = PyFrame_GetLineNumber(frame);
        void *back = depth + 1 < DEPTH ? PyFrame_GetBack(frame) : NULL;
        if (depth)
            Py_DecRef(frame);
        frame = back;
    }
}

static void copy_attribute(void *code, const char *attribute, char *text, size_t size)
{
    void *value = PyObject_GetAttrString(code, attribute);
    const char *utf8 = value ? PyUnicode_AsUTF8(value) : NULL;
    snprintf(text, size, "%s", utf8 ? basename(utf8) : "?");
    Py_DecRef(value);
}

static struct place *new_place(const struct frames *frames)
{
    char description[DEPTH * 256], function[100], file[100];
    size_t length = 0;
    for (int depth = 0; depth < DEPTH && frames->code[depth]; depth++) {
        copy_attribute(frames->code[depth], "co_name", function, sizeof function);
        copy_attribute(frames->code[depth], "co_filename", file, sizeof file);
        length += snprintf(description + length, sizeof description - length, "%s%s (%s:%d)",
                           depth ? " < " : "", function, file, (int)frames->line[depth]);
    }
    struct place *place = length ? malloc(sizeof *place + length + 1) : NULL;
    if (place) {
        place->frames = *frames;
        memcpy(place->description, description, length + 1);
    }
    return place;
}

static const char *find_place(void)
{
    struct frames frames = {0};
    read_frames(&frames);
    uint64_t hash = 0;
    for (int depth = 0; depth < DEPTH; depth++)
        hash = mproof_hash_add(hash, (uintptr_t)frames.code[depth] + frames.line[depth]);
    struct place *_Atomic *bucket = &buckets[mproof_hash_bucket(hash, BUCKET_BITS)];
    struct place *place = *bucket;
    while (place && memcmp(&place->frames, &frames, sizeof frames) != 0)
        place = place->next_in_bucket;

    if (!place && place_count < MOST_PLACES && (place = new_place(&frames))) {
        place_count++;
        place->next_in_bucket = *bucket;
        *bucket = place;
    } else {
        for (int depth = 0; depth < DEPTH; depth++)
            Py_DecRef(frames.code[depth]);
    }
    return place ? place->description : NULL;
}

/*
 * Taking the interpreter's lock could deadlock a caller that holds locks of its own. mpi4py takes
 * it back as soon as a call returns, so it is safe there; elsewhere it must be held already.
 */
const char *mproof_python_place(bool from_mpi4py)
{
    if (!present || !Py_IsInitialized() || !PyGILState_GetThisThreadState() ||
        !(from_mpi4py || PyGILState_Check()))
        return NULL;
    int saved_errno = errno, state = PyGILState_Ensure();
    void *error_type, *error, *traceback;
    PyErr_Fetch(&error_type, &error, &traceback);
    const char *description = find_place();
    PyErr_Restore(error_type, error, traceback);
    PyGILState_Release(state);
    errno = saved_errno;
    return description;
}
