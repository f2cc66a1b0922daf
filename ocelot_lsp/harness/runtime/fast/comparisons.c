#include "comparisons.h"

#include <string.h>

#include "input.h"
#include "run.h"

enum { TOKEN_WORK = 6 };

INTERNAL_DATA struct comparisons comparisons;

int __real_strcmp(const char *a, const char *b);
int __real_strncmp(const char *a, const char *b, size_t limit);
int __real_strcasecmp(const char *a, const char *b);
int __real_strncasecmp(const char *a, const char *b, size_t limit);
int __real_memcmp(const void *a, const void *b, size_t size);
char *__real_strstr(const char *text, const char *wanted);
char *__real_strchr(const char *text, int wanted);
char *__real_strrchr(const char *text, int wanted);
void *__real_memchr(const void *bytes, int wanted, size_t size);
char *__real_strpbrk(const char *text, const char *set);
size_t __real_strspn(const char *text, const char *set);
size_t __real_strcspn(const char *text, const char *set);

static int region_holding(const void *pointer)
{
    for (int i = 0; i < input.region_count; i++)
        if ((uintptr_t)pointer - (uintptr_t)nth_placed(i)->address < nth_placed(i)->size)
            return input.regions[i];
    return -1;
}

/* The code looked for these bytes at `place`. */
static void note_token(const void *place, const void *bytes, size_t length, enum fit fit)
{
    if (!run.is_running)
        return;

    unsigned seen = comparisons.count++;
    unsigned position = seen < MAX_TOKENS ? seen : hash_with(seen, run.number) % (seen + 1);
    run.extra_work += TOKEN_WORK;
    if (position >= MAX_TOKENS)
        return;

    struct token *token = &comparisons.tokens[position];
    token->region = region_holding(place);
    token->offset = token->region < 0 ? 0 : (int)((const char *)place - input.placed[token->region].address);
    token->fit = fit;
    token->word.length = MIN(length, OC_WORD_BYTES);
    memcpy(token->word.bytes, bytes, token->word.length);
}

static int note_strings(int order, const char *a, const char *b, size_t limit)
{
    if (order != 0) {
        size_t a_length = strnlen(a, limit);
        size_t b_length = strnlen(b, limit);
        note_token(a, b, b_length, b_length < limit ? FIT_WHOLE : FIT_PREFIX);
        note_token(b, a, a_length, a_length < limit ? FIT_WHOLE : FIT_PREFIX);
    }
    return order;
}

int __wrap_strcmp(const char *a, const char *b)
{
    return note_strings(__real_strcmp(a, b), a, b, OC_WORD_BYTES);
}

int __wrap_strcasecmp(const char *a, const char *b)
{
    return note_strings(__real_strcasecmp(a, b), a, b, OC_WORD_BYTES);
}

int __wrap_strncmp(const char *a, const char *b, size_t limit)
{
    return note_strings(__real_strncmp(a, b, limit), a, b, limit);
}

int __wrap_strncasecmp(const char *a, const char *b, size_t limit)
{
    return note_strings(__real_strncasecmp(a, b, limit), a, b, limit);
}

/* Copying a token also reads all of both buffers, as AddressSanitizer demands that memcmp can. */
int __wrap_memcmp(const void *a, const void *b, size_t size)
{
    int order = __real_memcmp(a, b, size);

    if (order != 0) {
        note_token(a, b, size, FIT_PREFIX);
        note_token(b, a, size, FIT_PREFIX);
    }
    return order;
}

char *__wrap_strstr(const char *text, const char *wanted)
{
    note_token(text, wanted, strlen(wanted), FIT_ANYWHERE);
    return __real_strstr(text, wanted);
}

/* Either the input is searched for a character, or a set is searched for one of the input's. */
static void note_search(const char *text, size_t length, int wanted)
{
    char character = (char)wanted;

    note_token(text, &character, 1, FIT_ANYWHERE);
    note_token(NULL, text, length, FIT_ONE_OF);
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

char *__wrap_strpbrk(const char *text, const char *set)
{
    note_token(text, set, strlen(set), FIT_ONE_OF);
    return __real_strpbrk(text, set);
}

size_t __wrap_strspn(const char *text, const char *set)
{
    note_token(text, set, strlen(set), FIT_ONE_OF);
    return __real_strspn(text, set);
}

size_t __wrap_strcspn(const char *text, const char *set)
{
    note_token(text, set, strlen(set), FIT_ONE_OF);
    return __real_strcspn(text, set);
}
