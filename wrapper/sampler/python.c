/*
 * The interpreter's functions for this allocate memory, and need its lock. So this reads its
 * structures instead. A signal may find them half made, and so every pointer is checked.
 */
#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "wrapper/recording.h"
#include "wrapper/sampler/python.h"
#include "wrapper/unwind/pages.h"

enum {
    MOST_FUNCTIONS = 1 << 13,
    LONGEST_PROBE = 32,
    FRAME_BYTES = 80,
    CODE_BYTES = 136,
    NAME_BYTES = 256,
    NONE = -1,
    /* The same in every version. */
    OBJECT_TYPE = 8,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
};

/* Offsets in the structures of a 64-bit CPython with its global lock, from its headers. */
static const struct layout {
    int minor_version;
    int thread_frame, c_frame_frame; /* the thread leads to its frame directly, or by a C frame */
    int frame_code, frame_caller;
    int frame_is_entry;           /* a flag in a frame that was called natively, or else... */
    int frame_owner, least_entry; /* ...the owner of the stand-in frame before it */
    int code_file, code_name;
    int ascii_text, other_text;
} layouts[] = {
    {9, 24, NONE, 32, 24, NONE, NONE, 0, 104, 112, 48, 72},
    {10, 24, NONE, 32, 24, NONE, NONE, 0, 104, 112, 48, 72},
    {11, 56, 8, 32, 48, 68, NONE, 0, 112, 128, 48, 72},
    {12, 56, 0, 0, 8, NONE, 70, 3, 112, 128, 40, 56},
    {13, 72, NONE, 0, 8, NONE, 70, 3, 112, 128, 40, 56},
    {14, 72, NONE, 0, 8, NONE, 74, 3, 112, 128, 40, 56},
};

static const struct layout *layout;
static void *(*this_thread_state)(void);
static uintptr_t code_type, loop_start, loop_bytes;

static struct function {
    _Atomic uint64_t key; /* of its code object's address, and those of its two names */
    _Atomic mproof_record_string name, file;
} functions[MOST_FUNCTIONS];

void mproof_python_start(void)
{
    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    void *loop = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    this_thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    dlerror();
    Dl_info object;
    const ElfW(Sym) *symbol = NULL;
    if (!version || !loop || !this_thread_state || !code_type ||
        !dladdr1(loop, &object, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    const char *text = version();
    for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++)
        if (!strncmp(text, "3.", 2) && strtol(text + 2, NULL, 10) == layouts[i].minor_version &&
            !strstr(text, "free-threading"))
            layout = &layouts[i];
    if (!layout) {
        mproof_record_note(mproof_record, "Python functions are missing from the call tree: that "
                                          "needs CPython 3.9 to 3.14, with its global lock");
        return;
    }
    loop_start = (uintptr_t)loop;
    loop_bytes = symbol->st_size;
}

uintptr_t mproof_python_loop_at(uintptr_t pc)
{
    return pc - loop_start < loop_bytes ? loop_start : 0;
}

static bool copy(void *to, uintptr_t from, size_t bytes)
{
    if (!from || !mproof_page_is_readable(from) || !mproof_page_is_readable(from + bytes - 1))
        return false;
    memcpy(to, (const void *)from, bytes);
    return true;
}

static uintptr_t word_at(const uint8_t *bytes, int offset)
{
    uintptr_t word;
    memcpy(&word, bytes + offset, sizeof(word));
    return word;
}

/* 0 if it cannot be read. */
static uintptr_t follow(uintptr_t structure, int offset)
{
    uintptr_t word;
    return structure && copy(&word, structure + offset, sizeof(word)) ? word : 0;
}

static char *put_utf8(char *text, uint32_t character)
{
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *text++ = (char)(trailing ? 0xff80U >> trailing | character >> 6 * trailing : character);
    while (trailing--)
        *text++ = (char)(0x80 | (character >> 6 * trailing & 0x3f));
    return text;
}

/* A string holds 1, 2 or 4 bytes for each character. Of a long one, the end is kept. */
static mproof_record_string keep_string(uintptr_t string)
{
    const unsigned width_shift = 2, compact = 1 << 5, ascii = 1 << 6;
    uintptr_t state = follow(string, STRING_STATE), length = follow(string, STRING_LENGTH);
    size_t width = state >> width_shift & 7,
           skipped = length > NAME_BYTES ? length - NAME_BYTES : 0;
    uint8_t characters[4 * NAME_BYTES];
    char text[4 * NAME_BYTES + 1], *end = text;
    string += state & ascii ? layout->ascii_text : layout->other_text;
    if (!(state & compact) || width > 4 ||
        !copy(characters, string + skipped * width, (length - skipped) * width))
        return 0;
    for (size_t i = 0; i < length - skipped; i++) {
        uint32_t character = 0;
        memcpy(&character, characters + i * width, width);
        end = put_utf8(end, character);
    }
    *end = '\0';
    return mproof_recording_text(text);
}

/* NULL for what is not a code object, and when the table is full. */
static struct function *find_function(uintptr_t code)
{
    uint8_t bytes[CODE_BYTES];
    if (!copy(bytes, code, sizeof(bytes)) || word_at(bytes, OBJECT_TYPE) != code_type)
        return NULL;
    uintptr_t name = word_at(bytes, layout->code_name), file = word_at(bytes, layout->code_file);
    uint64_t key = mproof_hash_add(mproof_hash_add(mproof_hash_add(0, code), name), file) | 1;
    for (int i = 0; i < LONGEST_PROBE; i++) {
        struct function *function = &functions[(key / 2 + i) % MOST_FUNCTIONS];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&function->key, &found, key)) {
            function->file = keep_string(file);
            function->name = keep_string(name);
        }
        if (!found || found == key)
            return function->name ? function : NULL;
    }
    return NULL;
}

int mproof_python_read(struct mproof_python_frame frames[MPROOF_DEEPEST_PYTHON])
{
    const uintptr_t reference_tags = 3;
    mproof_page_is_readable(0);
    uintptr_t frame = follow((uintptr_t)this_thread_state(), layout->thread_frame);
    if (layout->c_frame_frame != NONE)
        frame = follow(frame, layout->c_frame_frame);
    int count = 0;
    uint8_t bytes[FRAME_BYTES];
    for (int step = 0; step < MPROOF_DEEPEST_PYTHON && copy(bytes, frame, sizeof(bytes)); step++) {
        bool has_stand_ins = layout->frame_owner != NONE;
        bool is_stand_in = has_stand_ins && bytes[layout->frame_owner] >= layout->least_entry;
        const struct function *function =
            is_stand_in ? NULL
                        : find_function(word_at(bytes, layout->frame_code) & ~reference_tags);
        if (function)
            frames[count++] = (struct mproof_python_frame){(uintptr_t)function, false};
        if (count &&
            (has_stand_ins ? is_stand_in
                           : layout->frame_is_entry == NONE || bytes[layout->frame_is_entry]))
            frames[count - 1].was_called_natively = true;
        frame = word_at(bytes, layout->frame_caller);
    }
    return count;
}

void mproof_python_names(uintptr_t function, mproof_record_string *name, mproof_record_string *file)
{
    *name = ((const struct function *)function)->name;
    *file = ((const struct function *)function)->file;
}
