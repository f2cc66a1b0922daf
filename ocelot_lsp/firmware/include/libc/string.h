/* For a target whose compiler is not installed. */
#pragma once
#include <stddef.h>
void *memchr(const void *memory, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *memory, int byte, size_t size);
char *strcat(char *to, const char *from);
char *strchr(const char *text, int character);
int strcmp(const char *left, const char *right);
char *strcpy(char *to, const char *from);
size_t strcspn(const char *text, const char *characters);
char *strdup(const char *text);
size_t strlen(const char *text);
char *strncat(char *to, const char *from, size_t size);
int strncmp(const char *left, const char *right, size_t size);
char *strncpy(char *to, const char *from, size_t size);
size_t strnlen(const char *text, size_t size);
char *strpbrk(const char *text, const char *characters);
char *strrchr(const char *text, int character);
size_t strspn(const char *text, const char *characters);
char *strstr(const char *text, const char *part);
char *strtok(char *text, const char *separators);
