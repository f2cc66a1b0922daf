/* Makes avr-libc read its program memory as any other, since the host keeps those tables with the rest. */
#pragma once
#include_next <avr/pgmspace.h>
#include <string.h>

#undef pgm_read_byte_near
#define pgm_read_byte_near(address) (*(const uint8_t *)(address))
#undef pgm_read_word_near
#define pgm_read_word_near(address) (*(const uint16_t *)(address))
#undef pgm_read_dword_near
#define pgm_read_dword_near(address) (*(const uint32_t *)(address))
#undef pgm_read_float_near
#define pgm_read_float_near(address) (*(const float *)(address))
#undef pgm_read_ptr_near
#define pgm_read_ptr_near(address) (*(void *const *)(address))

#define memchr_P memchr
#define memcmp_P memcmp
#define memcpy_P memcpy
#define strcat_P strcat
#define strchr_P strchr
#define strcmp_P strcmp
#define strcpy_P strcpy
#define strlen_P strlen
#define strncmp_P strncmp
#define strncpy_P strncpy
#define strstr_P strstr
