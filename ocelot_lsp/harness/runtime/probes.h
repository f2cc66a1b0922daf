/* What instrumented code calls. This text goes in front of preprocessed C, so it has no directives.
 * A condition's goals are `goal` for true and `goal + 1` for false. Each probe returns `outcome`. */
enum ocelot_test { OCELOT_EQUAL, OCELOT_LESS, OCELOT_AT_MOST };
struct ocelot_case {
    unsigned long low, high;
    int goal;
};
/* A way through a decision: bit 2N says that its condition N was true, and bit 2N + 1 that it was false. */
struct ocelot_vector {
    unsigned long seen;
    int goal;
};

int ocelot_truth(int goal, int outcome);
int ocelot_signed(int goal, int outcome, int test, long left, long right);
int ocelot_unsigned(int goal, int outcome, int test, unsigned long left, unsigned long right);
int ocelot_real(int goal, int outcome, int test, double left, double right);
void ocelot_switch(int otherwise, unsigned long value, int is_signed, const struct ocelot_case *cases, int count);
void ocelot_aim(int goal, int hit, int test, int is_signed, unsigned long left, unsigned long right);
void ocelot_aim_real(int goal, int hit, int test, double left, double right);
int ocelot_decided(int outcome, const unsigned long *seen, const struct ocelot_vector *vectors, int count,
                   const int *goals);
long ocelot_edge(int goal, long value, long low, long high);
long ocelot_wrapping(int goal, long value, long greatest, const char *file, int line);
long ocelot_divisor(int goal, long value);
double ocelot_edge_real(int goal, double value, double low, double high);
unsigned long ocelot_fitting(int goal, unsigned long bytes, unsigned long room);
const char *ocelot_fitting_text(int goal, const void *text, unsigned long room);
void *ocelot_outliving(const volatile void *pointer, void *top);
void ocelot_values(int function, int exit, const long double *values, int count);
void ocelot_seed_integer(int function, int parameter, long value);
void ocelot_seed_real(int function, int parameter, double value);
void ocelot_seed_bytes(int function, int parameter, const volatile void *bytes, unsigned long size);
void ocelot_seed_string(int function, int parameter, const volatile char *text);
void ocelot_seed_call(int function);
int ocelot_is(int mutant);
void ocelot_enter(int goal);
void ocelot_step(void);
void ocelot_spend(int work);
void ocelot_reject(void);
void ocelot_answer_number(long number);
void ocelot_answer_text(const char *text);
void ocelot_va_start(int entry_goal);
void ocelot_va_end(void);
void *ocelot_va_arg(int type, int offset);

/* The driver defines these. */
extern const int ocelot_goal_count, ocelot_symbol_count;
extern char ocelot_in_data, ocelot_in_bss;
void ocelot_call(int target, char *frame);
void *ocelot_make(int producer, int action, void *object, void *owner, char *setup);
void ocelot_inspect(int routine, void *object);
void *ocelot_address(int symbol);
