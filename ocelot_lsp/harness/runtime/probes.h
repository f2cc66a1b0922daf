/* What instrumented code calls. This text goes in front of preprocessed C, so it has no directives.
 * A condition's goals are `goal` for true and `goal + 1` for false. Each probe returns `outcome`. */
enum ocelot_test { OCELOT_EQUAL, OCELOT_LESS, OCELOT_AT_MOST };
struct ocelot_case { unsigned long low, high; int goal; };

int ocelot_truth(int goal, int outcome);
int ocelot_signed(int goal, int outcome, int test, long left, long right);
int ocelot_unsigned(int goal, int outcome, int test, unsigned long left, unsigned long right);
int ocelot_real(int goal, int outcome, int test, double left, double right);
void ocelot_switch(int otherwise, unsigned long value, int is_signed, const struct ocelot_case *cases, int count);
void ocelot_enter(int goal);
void ocelot_step(void);
void ocelot_spend(int work);
void ocelot_reject(void);
void ocelot_va_start(int entry_goal);
void ocelot_va_end(void);
void *ocelot_va_arg(int type, int offset);

/* The driver defines these. */
extern const int ocelot_goal_count, ocelot_symbol_count;
void ocelot_call(int target, char *frame);
void *ocelot_address(int symbol);
