/* Where an instruction takes its values from and puts them, on any processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LOCATIONS = 64, /* registers of all kinds, and flags */
    MOST_INPUTS = 10,
};

enum operation {
    OPERATION_OTHER,
    OPERATION_OPAQUE, /* its effects are not known in full */
    OPERATION_COPY,
    OPERATION_WIDEN, /* an integer */
    OPERATION_COMPARE,
    OPERATION_SELECT,
    /* These may be done in any order, as far as rounding allows. */
    OPERATION_ADD_INTEGERS,
    OPERATION_ADD,
    OPERATION_MULTIPLY,
    OPERATION_MINIMUM,
    OPERATION_MAXIMUM,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
};

enum role {
    ROLE_TERM,    /* the result is this, combined with the rest: x in x - y, or in x + y * z */
    ROLE_OPERAND, /* any other value */
    ROLE_ADDRESS,
};

struct dataflow {
    struct {
        uint8_t location, role;
    } inputs[MOST_INPUTS];
    uint64_t outputs; /* a bit for each location */
    int64_t constant;
    uint64_t global; /* the address of its operand, if the instruction itself fixes that; else 0 */
    uint8_t length, flow, operation, input_count;
    uint8_t memory_role, bytes; /* of its operand in memory, or of one lane of a gather */
    uint8_t lanes;              /* addresses of that operand */
    uint8_t words;              /* that a watch has for it: those, and then the stack's */
    uint8_t element_bytes;      /* of floating-point arithmetic; else 0 */
    int8_t stack_offset;        /* from the stack's word to what it pushes or pops */
    bool loads, stores;
    bool joins_vectors; /* it takes lanes from two */
    bool is_in_frame;   /* it addresses a fixed place from the stack or frame pointer */
};

bool mproof_dataflow_decode(const void *bytes, size_t available, uint64_t pc, struct dataflow *out);
