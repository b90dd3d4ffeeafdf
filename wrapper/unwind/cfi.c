/* The formats are those of the Linux Standard Base (exception frames) and DWARF 4, section 6.4. */
#include "wrapper/unwind/cfi.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#include "common/eh_frame.h"
#include "common/machine.h"

enum {
    REMEMBERED_STATES = 8
};

struct reader {
    const uint8_t *at, *end;
};

struct state {
    enum mproof_cfa_base base;
    int64_t cfa_offset, return_offset, fp_offset;
    bool fp_at_fp, is_outermost;
};

struct interpreter {
    uint64_t code_factor, return_register;
    int64_t data_factor;
    uint8_t pointer_encoding;
    bool has_augmentation;
    uintptr_t location;
    struct state now, initial, remembered[REMEMBERED_STATES];
    int depth;
};

static uint64_t read_fixed(struct reader *reader, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes && reader->at < reader->end; i++)
        value |= (uint64_t)*reader->at++ << 8 * i;
    return value;
}

static int64_t read_leb(struct reader *reader, bool is_signed)
{
    uint64_t value = 0, byte;
    int shift = 0;
    do {
        byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return (int64_t)(is_signed && byte & 0x40 ? value | ~UINT64_C(0) << shift : value);
}

static uintptr_t read_pointer(struct reader *reader, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)reader->at : 0;
    if ((encoding & 0xf) == DW_EH_PE_sdata4)
        return base + (int32_t)read_fixed(reader, 4);
    return base + read_fixed(reader, (encoding & 0xf) == DW_EH_PE_udata4 ? 4 : 8);
}

/* Takes a block that starts with its length off the front of `reader`. */
static struct reader read_block(struct reader *reader)
{
    uint64_t length = read_leb(reader, false), left = reader->end - reader->at;
    struct reader block = {reader->at, reader->at + (length < left ? length : left)};
    reader->at = block.end;
    return block;
}

static struct reader open_entry(const uint8_t *entry)
{
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    return (struct reader){entry + 4, entry + 4 + (length == UINT32_MAX ? 0 : length)};
}

/* Leaves `reader` at the initial instructions. False for a signal frame or an unknown form. */
static bool read_common(struct reader *reader, struct interpreter *interpreter)
{
    read_fixed(reader, 4);
    uint64_t version = read_fixed(reader, 1);
    struct reader letters = *reader;
    while (read_fixed(reader, 1))
        continue;
    interpreter->code_factor = read_leb(reader, false);
    interpreter->data_factor = read_leb(reader, true);
    interpreter->return_register =
        version == 1 ? (int64_t)read_fixed(reader, 1) : read_leb(reader, false);

    uint64_t letter = read_fixed(&letters, 1);
    if (letter != 'z')
        return !letter;
    interpreter->has_augmentation = true;
    struct reader data = read_block(reader);
    while ((letter = read_fixed(&letters, 1))) {
        if (letter == 'B')
            continue; /* which key signs return addresses */
        uint8_t encoding = read_fixed(&data, 1);
        if (letter == 'R')
            interpreter->pointer_encoding = encoding;
        else if (letter == 'P')
            read_pointer(&data, encoding);
        else if (letter != 'L')
            return false;
    }
    return true;
}

/* An offset of 0 stands for every rule other than "saved on the stack". */
static void set_saved(struct interpreter *interpreter, uint64_t reg, int64_t offset)
{
    if (reg == interpreter->return_register) {
        interpreter->now.return_offset = offset;
    } else if (reg == MPROOF_DWARF_FP) {
        interpreter->now.fp_offset = offset;
        interpreter->now.fp_at_fp = false;
    }
}

static void read_saved(struct interpreter *interpreter, uint64_t reg, struct reader *code,
                       bool is_signed)
{
    set_saved(interpreter, reg,
              (int64_t)((uint64_t)read_leb(code, is_signed) * interpreter->data_factor));
}

static void restore(struct interpreter *interpreter, uint64_t reg)
{
    set_saved(interpreter, reg,
              reg == MPROOF_DWARF_FP ? interpreter->initial.fp_offset
                                     : interpreter->initial.return_offset);
}

static void set_base(struct interpreter *interpreter, uint64_t reg)
{
    interpreter->now.base = reg == MPROOF_DWARF_SP   ? MPROOF_CFA_SP
                            : reg == MPROOF_DWARF_FP ? MPROOF_CFA_FP
                                                     : MPROOF_CFA_UNKNOWN;
}

/* The only expressions understood are the two with which GCC describes a realigned stack. */
static void read_cfa_expression(struct interpreter *interpreter, struct reader block)
{
    bool from_fp = read_fixed(&block, 1) == DW_OP_breg0 + MPROOF_DWARF_FP;
    interpreter->now.cfa_offset = read_leb(&block, true);
    bool stored = from_fp && read_fixed(&block, 1) == DW_OP_deref && block.at == block.end;
    interpreter->now.base = stored ? MPROOF_CFA_STORED : MPROOF_CFA_UNKNOWN;
}

static void read_register_expression(struct interpreter *interpreter, struct reader *code)
{
    uint64_t reg = read_leb(code, false);
    struct reader block = read_block(code);
    set_saved(interpreter, reg, 0);
    if (reg == MPROOF_DWARF_FP)
        interpreter->now.fp_at_fp = read_fixed(&block, 1) == DW_OP_breg0 + MPROOF_DWARF_FP &&
                                    read_leb(&block, true) == 0 && block.at == block.end;
}

static bool step_extended(struct interpreter *interpreter, uint8_t operation, struct reader *code)
{
    switch (operation) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on aarch64: the return address is signed from here on */
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        interpreter->location +=
            read_fixed(code, 1 << (operation - DW_CFA_advance_loc1)) * interpreter->code_factor;
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        read_saved(interpreter, read_leb(code, false), code,
                   operation == DW_CFA_offset_extended_sf);
        return true;
    case DW_CFA_restore_extended:
        restore(interpreter, read_leb(code, false));
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value: {
        uint64_t reg = read_leb(code, false);
        set_saved(interpreter, reg, 0);
        if (reg == interpreter->return_register)
            interpreter->now.is_outermost = operation == DW_CFA_undefined;
        return true;
    }
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_saved(interpreter, read_leb(code, false), 0);
        read_leb(code, false);
        return true;
    case DW_CFA_val_expression:
        set_saved(interpreter, read_leb(code, false), 0);
        read_block(code);
        return true;
    case DW_CFA_remember_state:
        if (interpreter->depth == REMEMBERED_STATES)
            return false;
        interpreter->remembered[interpreter->depth++] = interpreter->now;
        return true;
    case DW_CFA_restore_state:
        if (interpreter->depth == 0)
            return false;
        interpreter->now = interpreter->remembered[--interpreter->depth];
        return true;
    case DW_CFA_def_cfa:
        set_base(interpreter, read_leb(code, false));
        /* fall through */
    case DW_CFA_def_cfa_offset:
        interpreter->now.cfa_offset = read_leb(code, false);
        return true;
    case DW_CFA_def_cfa_sf:
        set_base(interpreter, read_leb(code, false));
        /* fall through */
    case DW_CFA_def_cfa_offset_sf:
        interpreter->now.cfa_offset =
            (int64_t)((uint64_t)read_leb(code, true) * interpreter->data_factor);
        return true;
    case DW_CFA_def_cfa_register:
        set_base(interpreter, read_leb(code, false));
        return true;
    case DW_CFA_def_cfa_expression:
        read_cfa_expression(interpreter, read_block(code));
        return true;
    case DW_CFA_expression:
        read_register_expression(interpreter, code);
        return true;
    case DW_CFA_GNU_args_size:
        read_leb(code, false);
        return true;
    default:
        return false;
    }
}

static bool run(struct interpreter *interpreter, struct reader code, uintptr_t pc)
{
    while (code.at < code.end && interpreter->location <= pc) {
        uint8_t operation = read_fixed(&code, 1), operand = operation & 0x3f;
        if (operation - operand == DW_CFA_advance_loc)
            interpreter->location += operand * interpreter->code_factor;
        else if (operation - operand == DW_CFA_offset)
            read_saved(interpreter, operand, &code, false);
        else if (operation - operand == DW_CFA_restore)
            restore(interpreter, operand);
        else if (!step_extended(interpreter, operation, &code))
            return false;
    }
    return true;
}

static bool find_state(const uint8_t *description, uintptr_t pc, struct interpreter *interpreter)
{
    struct reader code = open_entry(description);
    uint64_t distance = read_fixed(&code, 4);
    if (!distance)
        return false;
    struct reader common = open_entry(description + 4 - distance);
    if (!read_common(&common, interpreter))
        return false;
    interpreter->location = read_pointer(&code, interpreter->pointer_encoding);
    if (pc - interpreter->location >= read_pointer(&code, interpreter->pointer_encoding & 0xf))
        return false;
    if (interpreter->has_augmentation)
        read_block(&code);
    if (!run(interpreter, common, pc))
        return false;
    interpreter->initial = interpreter->now;
    return run(interpreter, code, pc);
}

struct mproof_cfi_rule mproof_cfi_rule(const uint8_t *unwind_header, uintptr_t pc)
{
    const struct mproof_eh_frame_entry *entry =
        mproof_eh_frame_search(unwind_header, SIZE_MAX, (int64_t)(pc - (uintptr_t)unwind_header));
    struct interpreter interpreter = {0};
    if (!entry || !find_state(unwind_header + entry->description, pc, &interpreter))
        return (struct mproof_cfi_rule){0};
    struct state state = interpreter.now;
    if (state.is_outermost)
        return (struct mproof_cfi_rule){.cfa_offset = MPROOF_CFA_OUTERMOST};
    struct mproof_cfi_rule rule = {state.cfa_offset, state.return_offset, state.fp_offset,
                                   state.fp_at_fp, state.base};
    bool fits = rule.cfa_offset == state.cfa_offset && rule.fp_offset == state.fp_offset &&
                rule.return_offset == state.return_offset;
    return fits && rule.base != MPROOF_CFA_UNKNOWN ? rule : (struct mproof_cfi_rule){0};
}
