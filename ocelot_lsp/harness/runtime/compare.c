/* Watches strcmp and its kin, so that the climber can write what the code was looking for where it looked. */

enum { MAX_TOKENS = 24 };
enum fit { WHOLE, PREFIX, ANYWHERE, ONE_OF };

struct token {
    int region, offset; /* where in the input; the region is -1 if the code looked at a copy */
    enum fit fit;
    struct oc_word word;
};

KEPT struct token tokens[MAX_TOKENS];
KEPT unsigned tokens_seen;

static int region_holding(const void *pointer)
{
    for (int i = 0; i < present_count; i++)
        if ((size_t)((const char *)pointer - placed[present[i]].address) < placed[present[i]].size)
            return present[i];
    return -1;
}

static void note_token(const void *place, const void *bytes, size_t length, enum fit fit)
{
    if (!running)
        return;
    unsigned at = tokens_seen < MAX_TOKENS ? tokens_seen : mix(tokens_seen, run_number) % (tokens_seen + 1);
    tokens_seen++;
    extra_work += 6;
    if (at < MAX_TOKENS) {
        struct token *token = &tokens[at];
        token->region = region_holding(place);
        token->offset = token->region < 0 ? 0 : (const char *)place - placed[token->region].address;
        token->fit = fit;
        token->word.length = length < OC_WORD_BYTES ? length : OC_WORD_BYTES;
        memcpy(token->word.bytes, bytes, token->word.length);
    }
}

static int note_strings(int order, const char *a, const char *b, size_t most)
{
    if (order) {
        size_t a_length = strnlen(a, most), b_length = strnlen(b, most);
        note_token(a, b, b_length, b_length < most ? WHOLE : PREFIX);
        note_token(b, a, a_length, a_length < most ? WHOLE : PREFIX);
    }
    return order;
}

int __real_strcmp(const char *, const char *), __real_strncmp(const char *, const char *, size_t);
int __real_strcasecmp(const char *, const char *), __real_strncasecmp(const char *, const char *, size_t);
int __real_memcmp(const void *, const void *, size_t);
char *__real_strstr(const char *, const char *), *__real_strchr(const char *, int), *__real_strrchr(const char *, int);
char *__real_strpbrk(const char *, const char *);
void *__real_memchr(const void *, int, size_t);
size_t __real_strspn(const char *, const char *), __real_strcspn(const char *, const char *);

int __wrap_strcmp(const char *a, const char *b) { return note_strings(__real_strcmp(a, b), a, b, OC_WORD_BYTES); }
int __wrap_strcasecmp(const char *a, const char *b) { return note_strings(__real_strcasecmp(a, b), a, b, OC_WORD_BYTES); }
int __wrap_strncmp(const char *a, const char *b, size_t n) { return note_strings(__real_strncmp(a, b, n), a, b, n); }
int __wrap_strncasecmp(const char *a, const char *b, size_t n) { return note_strings(__real_strncasecmp(a, b, n), a, b, n); }

/* Copying a token also reads all of both buffers, as AddressSanitizer demands that memcmp can. */
int __wrap_memcmp(const void *a, const void *b, size_t size)
{
    int order = __real_memcmp(a, b, size);
    if (order) {
        note_token(a, b, size, PREFIX);
        note_token(b, a, size, PREFIX);
    }
    return order;
}

char *__wrap_strstr(const char *text, const char *wanted)
{
    note_token(text, wanted, strlen(wanted), ANYWHERE);
    return __real_strstr(text, wanted);
}

/* Either the input is searched for a character, or a set is searched for one of the input's. */
static void note_search(const char *text, size_t length, char wanted)
{
    note_token(text, &wanted, 1, ANYWHERE);
    note_token(NULL, text, length, ONE_OF);
}

char *__wrap_strchr(const char *text, int wanted)
{
    char *found = __real_strchr(text, wanted);
    if (!found)
        note_search(text, strlen(text), wanted);
    return found;
}

char *__wrap_strrchr(const char *text, int wanted)
{
    note_search(text, strlen(text), wanted);
    return __real_strrchr(text, wanted);
}

void *__wrap_memchr(const void *bytes, int wanted, size_t size)
{
    void *found = __real_memchr(bytes, wanted, size);
    if (!found)
        note_search(bytes, size, wanted);
    return found;
}

static const char *note_set(const char *text, const char *set)
{
    note_token(text, set, strlen(set), ONE_OF);
    return set;
}

char *__wrap_strpbrk(const char *text, const char *set) { return __real_strpbrk(text, note_set(text, set)); }
size_t __wrap_strspn(const char *text, const char *set) { return __real_strspn(text, note_set(text, set)); }
size_t __wrap_strcspn(const char *text, const char *set) { return __real_strcspn(text, note_set(text, set)); }
