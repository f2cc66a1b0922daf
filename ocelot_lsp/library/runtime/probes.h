/* The calls that Ocelot puts into the library's code. A branch's false outcome is the goal after its true one. */
void ocelot_hit(int goal);
int ocelot_branch(int goal, int is_true);
int ocelot_compare(int goal, int is_true, long left, long right);
void ocelot_case(int goal, long value);
int ocelot_is(int mutant);
void ocelot_step(void);
