/* The memory that Python and a worker share. cffi reads this file too, so it has no includes and no macros. */

enum {
    OC_MAX_SLOTS = 32768,
    OC_MAX_REGIONS = 8192,
    OC_MAX_OPTIONS = 131072,
    OC_MAX_CHOICES = 131072,
    OC_MAX_GOALS = 32768, /* of one function and its helpers */
    OC_MAX_HELPERS = 16384,
    OC_MAX_NUMBERS = 1024,
    OC_MAX_WORDS = 256,
    OC_WORD_BYTES = 64,
    OC_MAX_BATCH = 64,
    OC_MAX_DIGESTS = 2048,
    OC_MAX_VIEWS = 8192,
    OC_MAX_PARTS = 32768,
    OC_MAX_GAPS = 131072,
    OC_VECTOR_WORDS = 524288,
    OC_MAX_BLOCKS = 4096,
    OC_MAX_MUTANTS = 2048, /* of one function */
    OC_MAX_CELLS = 60,
    OC_TRIP_ANSWERS = 60, /* the bits of `trips` beyond the cells: for printers and getters, */
    OC_TRIP_CALLS = 61,   /* for the call log, */
    OC_TRIP_REST = 62,    /* for errno and the heap, */
    OC_TRIP_ENDING = 63,  /* and for how the call ends */
    OC_LOGGED_CALLS = 64, /* this limit and the next are also those of templates/call_log.c.j2 */
    OC_LOGGED_BYTES = 256,
    OC_MAX_LOG_ENTRIES = 8192,
    OC_MAX_QUESTIONS = 12,
    OC_ANSWER_BYTES = 400,
    OC_MAX_FRAMES = 24,
    OC_MAX_OPERATIONS = 64,
    OC_MAX_CALLS = 72,
    OC_MAX_INVARIANTS = 64,
    OC_NULL_PICK = 4,
    OC_MODEST = 1000,
    OC_PAGE = 4096, /* the smallest page of any machine, so a read of one never spans two */
    OC_TICKS_A_SECOND = 10
};

/* A request is one of these bytes on a pipe, and its answer is OC_DONE or OC_PAUSED on another. */
enum oc_command {
    OC_LOAD = 1,     /* take the layout, and forget what was learnt with the last one */
    OC_BATCH,        /* run `count` vectors */
    OC_CLIMB,        /* search until a wanted goal is hit or a limit is reached; `count` is 1 after a hit */
    OC_KILL_MUTANTS, /* likewise, until an input kills one of `mutants` */
    OC_LEAD,         /* climb, and keep each input with its digest, until there are `count` or a limit is reached */
    OC_FOLLOW,       /* take the digests of `count` vectors, as far as the limit on work allows */
    OC_NEAREST,      /* copy out the nearest input of each wanted goal */
    OC_REPLAY,       /* run one vector in a child; if `careful`, that pauses afterwards unless it died */
    OC_PEEK,         /* copy the paused child's page at `address` into `page` */
    OC_RELEASE,      /* end the pause */
    OC_PING,         /* answer, which shows that the worker has started */
    OC_DONE,
    OC_PAUSED
};

/* These mirror the enums of inputs/slots.py and harness/outcome.py. */
enum oc_domain { OC_SIGNED, OC_UNSIGNED, OC_FLOAT, OC_DOUBLE };
enum oc_role { OC_VALUE, OC_TEXT, OC_LENGTH, OC_ROOM, OC_POINTER, OC_SHAPE };
enum oc_store {
    OC_STORE_NOTHING,
    OC_STORE_INTEGER,
    OC_STORE_FLOAT,
    OC_STORE_DOUBLE,
    OC_STORE_EXTENDED,
    OC_STORE_WIDE,
    OC_STORE_POINTER
};
enum oc_aim { OC_AIM_NULL, OC_AIM_KEEP, OC_AIM_REGION, OC_AIM_END, OC_AIM_SYMBOL, OC_AIM_INSIDE };
enum oc_home { OC_HOME_FRESH, OC_HOME_FRAME, OC_HOME_GLOBAL, OC_HOME_MADE, OC_HOME_STREAM, OC_HOME_STDIN };
enum oc_action { OC_MAKE_OBJECT, OC_OBSERVE_OBJECT, OC_RELEASE_OBJECT };
enum oc_call_class {
    OC_BROKE_NONE,
    OC_BROKE_ENTRY,
    OC_BROKE_EXIT,
    OC_BROKE_BOTH
}; /* by the invariants that it broke */
enum oc_complexity { OC_ORDINARY, OC_SHARED, OC_TANGLED, OC_OVERSIZED };
enum oc_ending {
    OC_RETURNED,
    OC_EXITED,
    OC_ABORTED,
    OC_REJECTED,
    OC_CRASHED,
    OC_UNDEFINED,
    OC_ENDLESS,
    OC_MEMORY,
    OC_HARMFUL,
    OC_UNSTABLE
};
enum oc_fault {
    OC_FAULT_NONE,
    OC_FAULT_OTHER,
    OC_FAULT_DIVISION,
    OC_FAULT_INDEX,
    OC_FAULT_OVERFLOW,
    OC_FAULT_SHIFT,
    OC_FAULT_SIGN_SHIFT,
    OC_FAULT_CONVERSION,
    OC_FAULT_NULL,
    OC_FAULT_MEMORY,
    OC_FAULT_OVERRUN,
    OC_FAULT_USE_AFTER_FREE,
    OC_FAULT_DOUBLE_FREE,
    OC_FAULT_LEAK,
    OC_FAULT_ASSERTION,
    OC_FAULT_HANG,
    OC_FAULT_DANGLING,
    OC_FAULT_INVARIANT, /* its site has a bit for each invariant that was broken */
    OC_FAULT_WRAP       /* of a result that only the target cuts short */
};
enum oc_entry_kind {
    OC_ENTRY_CALL,
    OC_ENTRY_INTEGER,
    OC_ENTRY_REAL,
    OC_ENTRY_POINTER,
    OC_ENTRY_BYTES,
    OC_ENTRY_UNREADABLE
};
enum oc_part { OC_PREAMBLE, OC_BODY, OC_OBSERVING, OC_RELEASING };
enum oc_sign { OC_BELOW = 1, OC_ZERO = 2, OC_ABOVE = 4 };
enum oc_success {
    OC_SUCCESS_NOT_SOUGHT,
    OC_SUCCESS_ANY,
    OC_SUCCESS_NOT_ZERO,
    OC_SUCCESS_NOT_NEGATIVE,
    OC_SUCCESS_EFFECT
};
enum oc_view_kind {
    OC_VIEW_NOTHING,
    OC_VIEW_SIGNED,
    OC_VIEW_UNSIGNED,
    OC_VIEW_REAL,
    OC_VIEW_CHARACTER,
    OC_VIEW_POINTER,
    OC_VIEW_FUNCTION,
    OC_VIEW_ARRAY,
    OC_VIEW_RECORD,
    OC_VIEW_WORDS
};
enum oc_want { OC_WANT_NOTHING, OC_WANT_RETURN, OC_WANT_ANY };

/* One word of an input. `Slot` in inputs/slots.py describes the fields. */
struct oc_slot {
    uint64_t low, high;
    uint64_t start; /* the worker replaces it with a global's initial value */
    int32_t region, offset, element;
    int32_t guard, arm;   /* it exists only while the slot `guard` chooses this arm of a union */
    int32_t call;         /* of a stub, whose reply it is */
    int32_t sizes;        /* the region whose length it is */
    int32_t kin;          /* the same for a field of all objects of a type, and for all elements of an array */
    int32_t first, count; /* in `choices` for a pointer, and in `options` for a number */
    uint8_t domain, role, store;
    uint8_t size, bit, width; /* the last two are those of a bit-field */
    uint8_t weight;           /* how often the climber picks it */
    uint8_t bounded, closed, is_enum;
};

/* One object in memory. `Region` in inputs/slots.py describes the fields. */
struct oc_region {
    int32_t first, end;                        /* its slots */
    int32_t run, per_element;                  /* the first slot of element 0, and how many each element has, or 0 */
    int32_t header, stride;                    /* the bytes before its elements, and those of each */
    int32_t least, capacity;                   /* the limits of the number of elements */
    int32_t length, scale, spare;              /* slots, or -1: it has length * scale + spare elements */
    int32_t stated_length;                     /* a slot that has to equal its number of elements, or -1 */
    int32_t symbol;                            /* of a global */
    int32_t producer, setup, owner, is_stored; /* of a produced object */
    int32_t is_released_by_target;
    int32_t view;             /* of an element, or in the frame of the result */
    uint64_t doubles, floats; /* see `bytes_differ` in fast/mutants.c; in the frame they are the result's */
    uint8_t home, terminated, tallied, preset;
};

struct oc_choice {
    int32_t aim, target, odd, alias;
};

struct oc_word {
    uint8_t length, bytes[OC_WORD_BYTES];
};

/* These two mirror inputs/sequence_layout.py. */
struct oc_step {
    double reals[2];
    int32_t numbers[4];
    char texts[2][8];
    uint8_t call, picks[2];
};

struct oc_sequence {
    struct oc_step body, *preamble;
    long preamble_count;
    struct oc_step *sequel;
    long sequel_count;
    uint64_t result;
};

struct oc_operation {
    int32_t object_count, makes, consumes, buffer_length, element_size; /* the length is one of `numbers`, or -1 */
    int32_t producer; /* the only one whose objects it is meant for, or -1 */
};

/* The sum of the constant and of each variable times its factor has one of the `signs`. */
struct oc_invariant {
    int32_t exit, variables[3], signs, multiplies; /* the last: the second variable is multiplied by the third */
    double factors[3], constant;
};

/* The branches of a static function that the target reaches. Python numbers them on from the target's own goals. */
struct oc_helper {
    int32_t first_goal, goal_count;
};

/* How a comparison of two versions looks at a value. These mirror inputs/views.py. */
struct oc_view {
    int32_t kind, size;
    int32_t inner, count; /* of a record: its first part, and how many it has */
};

struct oc_view_part {
    int32_t view, bit_offset, width;
};

/* What a run has left, in a form that is the same in any build. `Digest` in harness/digests.py describes the fields. */
struct oc_digest {
    uint64_t ending, parts[3], trail, is_novel;
};

struct oc_layout {
    /* These are for call sequences. The producers come first among the operations, then the modifiers, then the rest.
     */
    int32_t operation_count, producer_count, modifier_count, follower_count, body, destructor, object_size;
    int32_t getter_count, getters[4];
    struct oc_operation operations[OC_MAX_OPERATIONS];
    int32_t invariant_count;
    uint64_t entry_invariants;
    struct oc_invariant invariants[OC_MAX_INVARIANTS];
    int32_t target, first_goal, goal_count, slot_count, region_count, integer_count, real_count, word_count;
    int32_t mutant_target, mutant_count, helper_count;
    struct oc_helper helpers[OC_MAX_HELPERS];
    int32_t result_offset, result_size, variadic_offset, variadic_stride, variadic_count, taken_offset;
    int32_t call_limit;      /* a target that loops for ever is left at this call of a stub */
    int32_t hides_call_outs; /* any run may have changed what a worker cannot restore */
    uint64_t step_limit;
    struct oc_slot slots[OC_MAX_SLOTS];
    struct oc_region regions[OC_MAX_REGIONS];
    struct oc_choice choices[OC_MAX_CHOICES];
    uint64_t options[OC_MAX_OPTIONS];
    uint64_t integers[OC_MAX_NUMBERS];
    double reals[OC_MAX_NUMBERS];
    struct oc_word words[OC_MAX_WORDS];
    int32_t has_views, compares_errno;
    struct oc_view views[OC_MAX_VIEWS];
    struct oc_view_part parts[OC_MAX_PARTS];
};

struct oc_outcome {
    int32_t ending, status;
    int32_t is_failure;          /* by `success`, which only the fast worker judges */
    uint64_t state;              /* a hash of the results and of all memory afterwards */
    uint64_t changes;            /* a hash of the results and of what changed */
    uint64_t trail;              /* a hash of the target's branches, in the order that they were taken */
    uint64_t site;               /* the same for each run with the same fault */
    int32_t fault, line, region; /* the line if a check gave it, and the region that was overrun */
    char file[256];              /* the end of that line's file's name */
    uint8_t hits[OC_MAX_GOALS / 8], kills[OC_MAX_MUTANTS / 8];
};

/* Bytes that a test asserts. A region of -1 is the block that the result points to. A real has a tolerance of 0 or
 * more. */
struct oc_cell {
    int32_t region, offset, size;
    double tolerance;
    int32_t is_for_null; /* of a pointer, it asserts only that it is not NULL */
};

/* A call of a printer, a getter or a destructor that follows the target's, and its answer. */
struct oc_question {
    int32_t routine, region, is_text; /* the frame's region stands for the result */
    int64_t number;                   /* or the length of the text, or -1 for none */
    char text[OC_ANSWER_BYTES];
};

struct oc_span {
    uint64_t address, size, freed;
    uint64_t was_released;    /* by its own destructor, at the end of the run */
    uint64_t before;          /* of a region: where a copy of its bytes before the call is */
    uint64_t text, text_size; /* of a stream: what its file holds afterwards */
};

/* A call of a stub, or one argument of the call before it. */
struct oc_log_entry {
    int32_t kind, size;
    uint64_t word;
    char label[256];
    uint8_t bytes[OC_LOGGED_BYTES];
};

/* What a paused child tells about its memory. */
struct oc_snapshot {
    int32_t error, block_count, unstable_calls, unstable_in_making;
    uint64_t stack_low, stack_high;
    struct oc_span printed[2];
    struct oc_span regions[OC_MAX_REGIONS];
    struct oc_span blocks[OC_MAX_BLOCKS]; /* what the call allocated */
    uint64_t symbols[OC_MAX_REGIONS];
    int32_t call_count, entry_count, was_left; /* the last says that the target did not come back by itself */
    uint64_t jump_buffer;
    struct oc_log_entry entries[OC_MAX_LOG_ENTRIES];
};

struct oc_shared {
    struct oc_tally tally;           /* the launcher expects it first */
    int32_t count;                   /* of the vectors */
    int32_t careful, learn, measure; /* a batch also checks each run twice, teaches the climber, or fills `gaps` */
    int32_t plain, complexity;       /* limit the values that the climber tries */
    int32_t variant;                 /* of a replay's surroundings */
    int32_t timed_out;               /* some run has taken too many steps */
    int32_t seeks_faults;            /* the climber reports each new one, and a careful run looks for leaks */
    int32_t only_fill;               /* a replay's variant changes nothing but uninitialised memory */
    int32_t mutating, cell_count;    /* a batch tries `mutants`, by `cells`, or with -1 by all that a call leaves */
    int32_t larger_region, more_elements; /* which are zero, and which the code is not told of */
    uint64_t more_steps;                  /* beyond the layout's limit, for a batch */
    int32_t rounding;                     /* of a replay: up, to nearest or down, as 1, 0 or -1 */
    int32_t ticks_left;                   /* of the watchdog's clock, until the search has to stop */
    uint64_t seed, work_limit, evaluation_limit, address;
    uint64_t work, evaluations, progress_at; /* running totals */
    uint8_t wanted[OC_MAX_GOALS];            /* an oc_want for each goal of the target */
    uint8_t spoiled[OC_MAX_GOALS];           /* how the last bad run that hit it ended */
    uint8_t mutants[OC_MAX_MUTANTS / 8];
    uint64_t trips[OC_MAX_MUTANTS]; /* the cells in which each killed mutant last differed */
    struct oc_cell cells[OC_MAX_CELLS];
    uint64_t frames[OC_MAX_FRAMES]; /* the return addresses at a replay's fault, up to a 0 */
    uint64_t classes[4];            /* how many calls were of each oc_call_class */
    int32_t success;                /* the oc_success by which runs are judged, and for which the climber looks */
    int32_t checks_once;            /* a careful batch only takes the hashes, unless it seeks faults */
    int32_t question_count, skips_call;
    struct oc_question questions[OC_MAX_QUESTIONS];
    int32_t call_count; /* of the last call sequence */
    struct oc_call calls[OC_MAX_CALLS];
    uint8_t page[OC_PAGE];
    struct oc_outcome outcomes[OC_MAX_BATCH];
    int32_t digest_count;
    struct oc_digest digests[OC_MAX_DIGESTS];
    uint8_t reached[OC_MAX_GOALS / 8]; /* by the clean runs that had their digests taken */
    uint64_t vectors[OC_VECTOR_WORDS];
    long double gaps[OC_MAX_GAPS]; /* with `measure`: each run's branch distance to each goal of the target */
    struct oc_layout layout;
    struct oc_snapshot snapshot;
};
