/* For a target whose compiler is not installed. */
#pragma once
#define __JOIN(digits, suffix) digits##suffix
#define __WITH_SUFFIX(digits, suffix) __JOIN(digits, suffix)

typedef __INT8_TYPE__ int8_t;
typedef int8_t int_least8_t;
typedef __INT_FAST8_TYPE__ int_fast8_t;
#define INT8_MAX __INT8_MAX__
#define INT8_C(digits) __WITH_SUFFIX(digits, __INT8_C_SUFFIX__)
typedef __UINT8_TYPE__ uint8_t;
typedef uint8_t uint_least8_t;
typedef __UINT_FAST8_TYPE__ uint_fast8_t;
#define UINT8_MAX __UINT8_MAX__
#define UINT8_C(digits) __WITH_SUFFIX(digits, __UINT8_C_SUFFIX__)
#define INT8_MIN (-INT8_MAX - 1)

typedef __INT16_TYPE__ int16_t;
typedef int16_t int_least16_t;
typedef __INT_FAST16_TYPE__ int_fast16_t;
#define INT16_MAX __INT16_MAX__
#define INT16_C(digits) __WITH_SUFFIX(digits, __INT16_C_SUFFIX__)
typedef __UINT16_TYPE__ uint16_t;
typedef uint16_t uint_least16_t;
typedef __UINT_FAST16_TYPE__ uint_fast16_t;
#define UINT16_MAX __UINT16_MAX__
#define UINT16_C(digits) __WITH_SUFFIX(digits, __UINT16_C_SUFFIX__)
#define INT16_MIN (-INT16_MAX - 1)

typedef __INT32_TYPE__ int32_t;
typedef int32_t int_least32_t;
typedef __INT_FAST32_TYPE__ int_fast32_t;
#define INT32_MAX __INT32_MAX__
#define INT32_C(digits) __WITH_SUFFIX(digits, __INT32_C_SUFFIX__)
typedef __UINT32_TYPE__ uint32_t;
typedef uint32_t uint_least32_t;
typedef __UINT_FAST32_TYPE__ uint_fast32_t;
#define UINT32_MAX __UINT32_MAX__
#define UINT32_C(digits) __WITH_SUFFIX(digits, __UINT32_C_SUFFIX__)
#define INT32_MIN (-INT32_MAX - 1)

typedef __INT64_TYPE__ int64_t;
typedef int64_t int_least64_t;
typedef __INT_FAST64_TYPE__ int_fast64_t;
#define INT64_MAX __INT64_MAX__
#define INT64_C(digits) __WITH_SUFFIX(digits, __INT64_C_SUFFIX__)
typedef __UINT64_TYPE__ uint64_t;
typedef uint64_t uint_least64_t;
typedef __UINT_FAST64_TYPE__ uint_fast64_t;
#define UINT64_MAX __UINT64_MAX__
#define UINT64_C(digits) __WITH_SUFFIX(digits, __UINT64_C_SUFFIX__)
#define INT64_MIN (-INT64_MAX - 1)

typedef __INTPTR_TYPE__ intptr_t;
#define INTPTR_MAX __INTPTR_MAX__
typedef __UINTPTR_TYPE__ uintptr_t;
#define UINTPTR_MAX __UINTPTR_MAX__
typedef __INTMAX_TYPE__ intmax_t;
#define INTMAX_MAX __INTMAX_MAX__
typedef __UINTMAX_TYPE__ uintmax_t;
#define UINTMAX_MAX __UINTMAX_MAX__
#define SIZE_MAX __SIZE_MAX__
