/* Reads and changes the tables by which the dynamic loader binds a loaded object. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct mproof_dynamic {
    uintptr_t bias;
    const ElfW(Phdr) * segments;
    int segment_count;
    ElfW(Sym) * symbols;
    const char *strings;
    const uint32_t *gnu_hash, *hash;
    struct {
        const ElfW(Rela) * rows;
        size_t first, bytes; /* the rows before `first` name no symbol */
    } relocations[2];        /* of data, and of calls */
};

struct mproof_dynamic mproof_dynamic_of(const struct dl_phdr_info *object);

/* The object that holds this address; false if there is none. */
bool mproof_dynamic_at(const void *address, struct mproof_dynamic *object);

/* The object's own definition of a symbol, or NULL. */
ElfW(Sym) * mproof_dynamic_find(const struct mproof_dynamic *object, const char *name);

/* Visits each word that the loader fills with the address of a symbol. */
void mproof_dynamic_each_slot(const struct mproof_dynamic *object,
                              void (*visit)(const struct mproof_dynamic *object, const char *name,
                                            uintptr_t *slot, void *argument),
                              void *argument);

/* Stores a word of the object, though it may be read-only. False if the system forbids that. */
bool mproof_dynamic_store(const struct mproof_dynamic *object, uintptr_t *word, uintptr_t value);

/* Whether `text` stands in the same segment as `neighbour`, such as another string constant. */
bool mproof_dynamic_has_text(const struct mproof_dynamic *object, const void *neighbour,
                             const char *text);
