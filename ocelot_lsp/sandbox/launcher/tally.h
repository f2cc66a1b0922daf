/* What the supervisor has seen so far. A worker compares it before and after each run. cffi reads this file too. */
struct oc_tally {
    uint32_t answers;  /* calls that it has looked at */
    uint32_t refusals; /* calls that were stopped, or whose answer depends on this machine */
    uint32_t writes;   /* changes inside the scratch folder */
    char stopped[244]; /* the last call that was stopped, in words */
};
