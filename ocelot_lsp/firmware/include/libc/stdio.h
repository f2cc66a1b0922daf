/* For a target whose compiler is not installed. */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#define EOF (-1)
typedef struct __file FILE;
extern FILE *stdin, *stdout, *stderr;
int fflush(FILE *stream);
int fprintf(FILE *stream, const char *format, ...);
int fputc(int character, FILE *stream);
int fputs(const char *text, FILE *stream);
int getchar(void);
int printf(const char *format, ...);
int putchar(int character);
int puts(const char *text);
int snprintf(char *text, size_t size, const char *format, ...);
int sprintf(char *text, const char *format, ...);
int sscanf(const char *text, const char *format, ...);
int vsnprintf(char *text, size_t size, const char *format, va_list values);
