/* For a target whose compiler is not installed. */
#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
void abort(void) __attribute__((noreturn));
int abs(int value);
double atof(const char *text);
int atoi(const char *text);
long atol(const char *text);
void *bsearch(const void *key, const void *items, size_t count, size_t size, int (*order)(const void *, const void *));
void *calloc(size_t count, size_t size);
void exit(int status) __attribute__((noreturn));
void free(void *memory);
long labs(long value);
void *malloc(size_t size);
void qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));
int rand(void);
void *realloc(void *memory, size_t size);
void srand(unsigned seed);
double strtod(const char *text, char **end);
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
