/* The part of the API model that the runtime needs, and what it knows of the library's code. */
#ifndef OCELOT_MODEL_H
#define OCELOT_MODEL_H

#include "base.h"

enum kind {
    UNUSED_SLOT,
    NUMBER, /* also a choice among callbacks, items or paths, which the driver looks up */
    REAL,
    LENGTH, /* of the buffer in the slot `partner` */
    INPUT,
    OUTPUT,
    OBJECT,
    VARIABLE /* the address of a new variable, which the call fills in */
};

enum trait {
    IS_NULLABLE = 1 << 0,
    IS_STRING = 1 << 1, /* it ends at its first zero */
    IS_LIST = 1 << 2,   /* of strings, with a zero between them */
    IS_RELEASED = 1 << 3,
    IS_TAKEN = 1 << 4,    /* the user says that the library releases it from now on */
    IS_BORROWED = 1 << 5, /* the user says that the library releases what the call gives */
    HAS_FLAGS = 1 << 6,   /* its choices can be combined */
    IS_CLOSED = 1 << 7,   /* only its choices are legal */
    IS_COUNTED = 1 << 8,  /* it goes up by one in each round of a loop */
    GIVES_BYTES = 1 << 9, /* after the call it holds bytes that a later call can take */
    GIVES_POINTER = 1 << 10,
    GIVES_NUMBER = 1 << 11,
    IS_ALLOCATOR = 1 << 12,
    IS_DEALLOCATOR = 1 << 13,
    IS_CONSTANT = 1 << 14, /* the call does not change the object */
    IS_VIEW = 1 << 15,     /* the object only refers to what its maker was given */
    IS_PATH = 1 << 16
};

struct parameter {
    enum kind kind;
    int traits;
    int type;    /* of the object that it takes or gives, or NONE */
    int partner; /* the slot of its buffer, or of the struct that it is a member of */
    int member;  /* the same number for the same member of a struct, or NONE */
    int element_size;
    int usual_maker;  /* the operation that a reader would expect to have made the object, or NONE */
    int variety_test; /* the operation that has to say yes to the object once the call has succeeded, or NONE */
    int64_t least, greatest;
    int choice_count;
    int64_t *choices;
};

struct operation {
    int parameter_count;
    struct parameter slots[OCELOT_SLOTS];
    bool is_searched;
    int64_t least_success, greatest_success; /* of its result */
    int prerequisite;                        /* an operation that has to come earlier, or NONE */
};

enum type_kind { POINTER_TYPE, MEMORY_TYPE, STRUCT_TYPE, NUMBER_TYPE, STREAM_TYPE, DESCRIPTOR_TYPE };

struct object_type {
    enum type_kind kind;
    int release; /* an operation, or NONE */
};

struct goal {
    int first, count; /* the outcomes of its condition or switch, itself among them */
    int function;
    int64_t constant; /* of a case */
};

struct word {
    const uint8_t *bytes;
    int size;
    int group_first, group_count; /* the words that stand beside it in a table or a function */
};

struct function {
    int word_count;
    int64_t *words; /* those in its code, and the names under which tables list it */
    int caller_count;
    int64_t *callers;
};

struct model {
    int operation_count, type_count, goal_count, word_count, function_count, mutant_count;
    /* The last goals are two for each operation: that it succeeds, and that it fails. */
    int table_word_count; /* these come first */
    struct operation *operations;
    struct object_type *types;
    struct goal *goals;
    struct word *words;
    struct function *functions;
};

INTERNAL struct model model;

INTERNAL void read_code(void);
INTERNAL void read_operations(void);
INTERNAL int64_t *read_list(int *count);

static inline bool gives_object(const struct parameter *slot, int position)
{
    return slot->type != NONE && (position == OCELOT_RESULT || slot->kind == VARIABLE);
}

#endif
