/* The routines that OpenSHMEM has for each type, as thin wrappers of a few that take a size. Include shmem.h.
 * A name that ends in an underscore is the library's own. */

#ifndef SHMEM_TYPED_H
#define SHMEM_TYPED_H

#include "edm_switch.h"
#include "shmem_short.h"

/* Each list calls X(type, name, argument). A generic selection can't have the aliases, so they stand apart. */
#define SHMEM_WORDS_(X, A)                                                                                   \
    X(int, int, A) X(long, long, A) X(long long, longlong, A) X(unsigned int, uint, A)                       \
    X(unsigned long, ulong, A) X(unsigned long long, ulonglong, A)
#define SHMEM_WORD_ALIASES_(X, A)                                                                            \
    X(int32_t, int32, A) X(int64_t, int64, A) X(uint32_t, uint32, A) X(uint64_t, uint64, A)                  \
    X(size_t, size, A) X(ptrdiff_t, ptrdiff, A)
#define SHMEM_FLOATS_(X, A) X(float, float, A) X(double, double, A)
#define SHMEM_SWAPPABLE_(X, A) SHMEM_WORDS_(X, A) SHMEM_FLOATS_(X, A)
#define SHMEM_WAITABLE_(X, A) SHMEM_WORDS_(X, A) X(short, short, A) X(unsigned short, ushort, A)
#define SHMEM_INTEGERS_(X, A)                                                                                \
    SHMEM_WAITABLE_(X, A) X(char, char, A) X(signed char, schar, A) X(unsigned char, uchar, A)
#define SHMEM_ALIASES_(X, A)                                                                                 \
    SHMEM_WORD_ALIASES_(X, A)                                                                                \
    X(int8_t, int8, A) X(int16_t, int16, A) X(uint8_t, uint8, A) X(uint16_t, uint16, A)
#define SHMEM_REALS_(X, A) SHMEM_INTEGERS_(X, A) SHMEM_FLOATS_(X, A) X(long double, longdouble, A)
#define SHMEM_NUMBERS_(X, A)                                                                                 \
    SHMEM_REALS_(X, A) X(float _Complex, complexf, A) X(double _Complex, complexd, A)

/* Defines shmem_NAME and shmem_ctx_NAME, which have the same body. */
#define SHMEM_ROUTINE_(RESULT, NAME, BODY, ...)                                                              \
    static inline RESULT shmem_##NAME(__VA_ARGS__) { BODY; }                                                 \
    SHMEM_WITH_CONTEXT_(RESULT, NAME, BODY, __VA_ARGS__)
#define SHMEM_WITH_CONTEXT_(RESULT, NAME, BODY, ...)                                                         \
    static inline RESULT shmem_ctx_##NAME(shmem_ctx_t ctx, __VA_ARGS__) { (void)ctx; BODY; }

static inline void shmem_ctx_quiet(shmem_ctx_t ctx) { (void)ctx; shmem_quiet(); }
static inline void shmem_ctx_fence(shmem_ctx_t ctx) { shmem_ctx_quiet(ctx); }

/* The bytes of so many elements. A count that overflows gives more than any memory has, and so fails. */
static inline size_t shmem_bytes_(size_t nelems, size_t size) {
    return nelems > SIZE_MAX / size ? SIZE_MAX : nelems * size;
}

/* Puts and gets */

void shmem_strided_put_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t size,
                        int pe);
void shmem_strided_get_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t size,
                        int pe);

#define SHMEM_SIGNALLING_(DEFINE, T, NAME, SIZE)                                                             \
    DEFINE(void, NAME,                                                                                       \
           shmem_putmem_signal(dest, source, shmem_bytes_(nelems, SIZE), sig_addr, signal, sig_op, pe),      \
           T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
#define SHMEM_COPYING_(DEFINE, T, NAME, SIZE, FORM)                                                          \
    DEFINE(void, NAME, shmem_##FORM(dest, source, shmem_bytes_(nelems, SIZE), pe), T *dest, const T *source, \
           size_t nelems, int pe)
#define SHMEM_STRIDING_(T, NAME, SIZE, FORM)                                                                 \
    SHMEM_ROUTINE_(void, NAME, FORM(dest, source, dst, sst, nelems, SIZE, pe), T *dest, const T *source,     \
                   ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe)
#define SHMEM_TRANSFERS_(DEFINE, T, PUT, GET, SIZE)                                                          \
    SHMEM_COPYING_(DEFINE, T, PUT, SIZE, putmem)                                                             \
    SHMEM_COPYING_(DEFINE, T, GET, SIZE, getmem)                                                             \
    SHMEM_COPYING_(DEFINE, T, PUT##_nbi, SIZE, putmem_nbi)                                                   \
    SHMEM_COPYING_(DEFINE, T, GET##_nbi, SIZE, getmem_nbi)                                                   \
    SHMEM_SIGNALLING_(DEFINE, T, PUT##_signal, SIZE)                                                         \
    SHMEM_SIGNALLING_(SHMEM_ROUTINE_, T, PUT##_signal_nbi, SIZE)

#define SHMEM_SIZED_(BITS)                                                                                   \
    SHMEM_TRANSFERS_(SHMEM_ROUTINE_, void, put##BITS, get##BITS, BITS / 8)                                   \
    SHMEM_STRIDING_(void, iput##BITS, BITS / 8, shmem_strided_put_)                                          \
    SHMEM_STRIDING_(void, iget##BITS, BITS / 8, shmem_strided_get_)

/* A value and its bits. */
#define SHMEM_PUN_(T) union { uint64_t bits; T value; }

#define SHMEM_ACCESS_(T, N, A)                                                                               \
    SHMEM_TRANSFERS_(SHMEM_ROUTINE_, T, N##_put, N##_get, sizeof(T))                                         \
    SHMEM_STRIDING_(T, N##_iput, sizeof(T), shmem_strided_put_)                                              \
    SHMEM_STRIDING_(T, N##_iget, sizeof(T), shmem_strided_get_)                                              \
    static inline uint64_t shmem_##N##_bits_(T value) {                                                      \
        SHMEM_PUN_(T) both = {0};                                                                            \
        both.value = value;                                                                                  \
        return both.bits;                                                                                    \
    }                                                                                                        \
    static inline T shmem_##N##_value_(uint64_t bits) { return (SHMEM_PUN_(T)){bits}.value; }                \
    SHMEM_ROUTINE_(void, N##_p,                                                                              \
                   sizeof(T) > 8 ? shmem_putmem(dest, &value, sizeof(T), pe)                                 \
                                 : (void)shmem_store_(dest, shmem_##N##_bits_(value), sizeof(T), pe),        \
                   T *dest, T value, int pe)                                                                 \
    SHMEM_ROUTINE_(T, N##_g,                                                                                 \
                   if (sizeof(T) <= 8) return shmem_##N##_value_(shmem_load_(source, sizeof(T), pe));        \
                   T value = 0; shmem_getmem(&value, source, sizeof(T), pe); return value,                   \
                   const T *source, int pe)

SHMEM_TRANSFERS_(SHMEM_WITH_CONTEXT_, void, putmem, getmem, 1)
SHMEM_SIZED_(8) SHMEM_SIZED_(16) SHMEM_SIZED_(32) SHMEM_SIZED_(64) SHMEM_SIZED_(128)
SHMEM_REALS_(SHMEM_ACCESS_, ) SHMEM_ALIASES_(SHMEM_ACCESS_, )

/* Atomics */

/* A fetching atomic and its non-blocking form, which also has its result when it returns. */
#define SHMEM_FETCHING_(T, N, NAME, OLD, ...)                                                                \
    SHMEM_ROUTINE_(T, N##NAME, return shmem_##N##_value_(OLD), __VA_ARGS__)                                  \
    SHMEM_ROUTINE_(void, N##NAME##_nbi, *fetch = shmem_##N##_value_(OLD), T *fetch, __VA_ARGS__)
#define SHMEM_UPDATING_(T, N, NAME, OLD, ...)                                                                \
    SHMEM_FETCHING_(T, N, _atomic_fetch##NAME, OLD, __VA_ARGS__)                                             \
    SHMEM_ROUTINE_(void, N##_atomic##NAME, OLD, __VA_ARGS__)
#define SHMEM_BITWISE_(T, N, NAME, KEEP, FLIP)                                                               \
    SHMEM_UPDATING_(T, N, NAME, shmem_fetch_bitwise_(dest, KEEP, FLIP, sizeof(T), pe), T *dest, T value, int pe)

#define SHMEM_SWAPS_(T, N, A)                                                                                \
    SHMEM_FETCHING_(T, N, _atomic_fetch, shmem_load_(source, sizeof(T), pe), const T *source, int pe)        \
    SHMEM_FETCHING_(T, N, _atomic_swap, shmem_swap_(dest, shmem_##N##_bits_(value), sizeof(T), pe), T *dest, \
                    T value, int pe)                                                                         \
    SHMEM_ROUTINE_(void, N##_atomic_set, shmem_##N##_atomic_swap(dest, value, pe), T *dest, T value, int pe)
#define SHMEM_ARITHMETIC_(T, N, A)                                                                           \
    SHMEM_FETCHING_(T, N, _atomic_compare_swap,                                                              \
                    shmem_compare_swap_(dest, (uint64_t)cond, (uint64_t)value, sizeof(T), pe), T *dest,      \
                    T cond, T value, int pe)                                                                 \
    SHMEM_UPDATING_(T, N, _add, shmem_fetch_add_(dest, (uint64_t)value, sizeof(T), pe), T *dest, T value,    \
                    int pe)                                                                                  \
    SHMEM_UPDATING_(T, N, _inc, shmem_fetch_add_(dest, 1, sizeof(T), pe), T *dest, int pe)                   \
    SHMEM_BITWISE_(T, N, _and, (uint64_t)value, 0)                                                           \
    SHMEM_BITWISE_(T, N, _or, ~(uint64_t)value, (uint64_t)value)                                             \
    SHMEM_BITWISE_(T, N, _xor, UINT64_MAX, (uint64_t)value)

SHMEM_SWAPPABLE_(SHMEM_SWAPS_, ) SHMEM_WORD_ALIASES_(SHMEM_SWAPS_, )
SHMEM_WORDS_(SHMEM_ARITHMETIC_, ) SHMEM_WORD_ALIASES_(SHMEM_ARITHMETIC_, )

/* Waiting and testing */

/* Some variables, and what each is compared with. `values` has one for each, or with no `stride` one for all. */
struct shmem_watch_ {
    int (*test)(const void *ivar, int cmp, const void *value);
    const void *ivars;
    size_t size, nelems;
    const int *status;
    int cmp;
    const void *values;
    size_t stride;
};

/* Whether `cmp` holds for a variable that is below (-1), at (0) or above (1) its value. */
int shmem_holds_(int cmp, int order);
/* A variable of this PE's, never half old and half new. */
uint64_t shmem_peek_(const void *ivar, size_t size);
int shmem_all_(struct shmem_watch_ watch, int waits);
size_t shmem_any_(struct shmem_watch_ watch, int waits);
size_t shmem_some_(struct shmem_watch_ watch, size_t *indices, int waits);

#define SHMEM_WATCH_(T, N, VALUES, STRIDE)                                                                   \
    ((struct shmem_watch_){shmem_##N##_test_, ivars, sizeof(T), nelems, status, cmp, VALUES, STRIDE})
#define SHMEM_WATCHING_(T, N, FORM, WATCH, VALUE)                                                            \
    static inline void shmem_##N##_wait_until_all##FORM(T *ivars, size_t nelems, const int *status, int cmp, \
                                                        VALUE) {                                             \
        shmem_all_(WATCH, 1);                                                                                \
    }                                                                                                        \
    static inline int shmem_##N##_test_all##FORM(T *ivars, size_t nelems, const int *status, int cmp, VALUE) { \
        return shmem_all_(WATCH, 0);                                                                         \
    }                                                                                                        \
    SHMEM_FINDING_(T, N##_wait_until, FORM, WATCH, VALUE, 1)                                                 \
    SHMEM_FINDING_(T, N##_test, FORM, WATCH, VALUE, 0)
#define SHMEM_FINDING_(T, STEM, FORM, WATCH, VALUE, WAITS)                                                   \
    static inline size_t shmem_##STEM##_any##FORM(T *ivars, size_t nelems, const int *status, int cmp, VALUE) { \
        return shmem_any_(WATCH, WAITS);                                                                     \
    }                                                                                                        \
    static inline size_t shmem_##STEM##_some##FORM(T *ivars, size_t nelems, size_t *indices,                 \
                                                   const int *status, int cmp, VALUE) {                      \
        return shmem_some_(WATCH, indices, WAITS);                                                           \
    }

#define SHMEM_WAITS_(T, N, A)                                                                                \
    static inline int shmem_##N##_test(T *ivar, int cmp, T cmp_value) {                                      \
        T value = (T)shmem_peek_(ivar, sizeof(T));                                                           \
        return shmem_holds_(cmp, (value > cmp_value) - (value < cmp_value));                                 \
    }                                                                                                        \
    static inline void shmem_##N##_wait_until(T *ivar, int cmp, T cmp_value) {                               \
        while (!shmem_##N##_test(ivar, cmp, cmp_value)) {}                                                   \
    }                                                                                                        \
    static inline int shmem_##N##_test_(const void *ivar, int cmp, const void *value) {                      \
        return shmem_##N##_test((T *)ivar, cmp, *(const T *)value);                                          \
    }                                                                                                        \
    SHMEM_WATCHING_(T, N, , SHMEM_WATCH_(T, N, &cmp_value, 0), T cmp_value)                                  \
    SHMEM_WATCHING_(T, N, _vector, SHMEM_WATCH_(T, N, cmp_values, sizeof(T)), const T *cmp_values)

SHMEM_WAITABLE_(SHMEM_WAITS_, ) SHMEM_WORD_ALIASES_(SHMEM_WAITS_, )

/* Collectives */

#define SHMEM_GATHERING_(T, N, NAME)                                                                         \
    static inline int shmem_##N##_##NAME(shmem_team_t team, T *dest, const T *source, size_t nelems) {       \
        return shmem_##NAME##mem(team, dest, source, shmem_bytes_(nelems, sizeof(T)));                       \
    }
#define SHMEM_COLLECTIVES_(T, N, A)                                                                          \
    static inline int shmem_##N##_broadcast(shmem_team_t team, T *dest, const T *source, size_t nelems,      \
                                            int PE_root) {                                                   \
        return shmem_broadcastmem(team, dest, source, shmem_bytes_(nelems, sizeof(T)), PE_root);             \
    }                                                                                                        \
    SHMEM_GATHERING_(T, N, collect) SHMEM_GATHERING_(T, N, fcollect) SHMEM_GATHERING_(T, N, alltoall)

SHMEM_REALS_(SHMEM_COLLECTIVES_, ) SHMEM_ALIASES_(SHMEM_COLLECTIVES_, )

/* Without this, every collective is done by the PEs. */
#ifdef SHMEMX_NO_REDUCER
#define SHMEM_HAS_REDUCER_ 0
#else
#define SHMEM_HAS_REDUCER_ (EDM_NODE_CORE_GROUPS_VALUE > 0 && EDM_SWITCH_CORE_GROUPS_VALUE > 0)
#endif

/* The first has the switch combine the vectors, and its `format` is that of a narrow float. The second fetches a
 * piece of them at a time, and has `combine` fold that of each PE into `sums`, in rising order from PE 0. */
int shmem_reduce_in_switch_(shmem_team_t team, void *dest, const void *source, size_t bytes, unsigned operator_,
                            unsigned element, unsigned format);
int shmem_reduce_here_(shmem_team_t team, void *dest, const void *source, size_t bytes,
                       void (*combine)(void *sums, const void *terms, size_t bytes, int pe));

/* The sum of `float`, by whichever of those the fabric calls for. */
int shmem_sum_f32_(shmem_team_t team, void *dest, const void *source, size_t nreduce);

#define SHMEM_IS_SIGNED_WORD_(T) _Generic((T)0, int: 1, long: 1, long long: 1, default: 0)
#define SHMEM_IS_WORD_(T)                                                                                    \
    _Generic((T)0, unsigned int: 1, unsigned long: 1, unsigned long long: 1, default: SHMEM_IS_SIGNED_WORD_(T))
#define SHMEM_IS_FLOAT_(T) _Generic((T)0, float: 1, default: 0)
#define SHMEM_ELEMENT_(T) (sizeof(T) == 4 ? EDM_NODE_ELEMENT_I32 : EDM_NODE_ELEMENT_I64)

/* COMBINED is an expression of `a` and `b`. */
#define SHMEM_REDUCTION_(T, NAME, COMBINED, IS_IN_SWITCH, OPERATOR)                                          \
    static inline void shmem_##NAME##_(void *sums, const void *terms, size_t bytes, int pe) {                \
        for (size_t at = 0; at < bytes / sizeof(T); at++) {                                                  \
            T a = ((T *)sums)[at], b = ((const T *)terms)[at];                                               \
            ((T *)sums)[at] = pe == 0 ? b : (T)(COMBINED);                                                   \
        }                                                                                                    \
    }                                                                                                        \
    static inline int shmem_##NAME##_reduce(shmem_team_t team, T *dest, const T *source, size_t nreduce) {   \
        if (SHMEM_IS_FLOAT_(T) && (IS_IN_SWITCH)) return shmem_sum_f32_(team, dest, source, nreduce);        \
        size_t bytes = shmem_bytes_(nreduce, sizeof(T));                                                     \
        return SHMEM_HAS_REDUCER_ && (IS_IN_SWITCH)                                                          \
                   ? shmem_reduce_in_switch_(team, dest, source, bytes, OPERATOR, SHMEM_ELEMENT_(T), 0)      \
                   : shmem_reduce_here_(team, dest, source, bytes, shmem_##NAME##_);                         \
    }
#define SHMEM_BITWISE_REDUCTIONS_(T, N, A)                                                                   \
    SHMEM_REDUCTION_(T, N##_and, a & b, 0, 0)                                                                \
    SHMEM_REDUCTION_(T, N##_or, a | b, 0, 0)                                                                 \
    SHMEM_REDUCTION_(T, N##_xor, a ^ b, 0, 0)
#define SHMEM_ORDERED_REDUCTIONS_(T, N, A)                                                                   \
    SHMEM_REDUCTION_(T, N##_min, b < a ? b : a, SHMEM_IS_SIGNED_WORD_(T), EDM_NODE_OPERATOR_MIN)             \
    SHMEM_REDUCTION_(T, N##_max, b > a ? b : a, SHMEM_IS_SIGNED_WORD_(T), EDM_NODE_OPERATOR_MAX)
#define SHMEM_ARITHMETIC_REDUCTIONS_(T, N, A)                                                                \
    SHMEM_REDUCTION_(T, N##_sum, a + b, SHMEM_IS_WORD_(T) || SHMEM_IS_FLOAT_(T), EDM_NODE_OPERATOR_SUM)      \
    SHMEM_REDUCTION_(T, N##_prod, a * b, 0, 0)

SHMEM_INTEGERS_(SHMEM_BITWISE_REDUCTIONS_, ) SHMEM_ALIASES_(SHMEM_BITWISE_REDUCTIONS_, )
SHMEM_REALS_(SHMEM_ORDERED_REDUCTIONS_, ) SHMEM_ALIASES_(SHMEM_ORDERED_REDUCTIONS_, )
SHMEM_NUMBERS_(SHMEM_ARITHMETIC_REDUCTIONS_, ) SHMEM_ALIASES_(SHMEM_ARITHMETIC_REDUCTIONS_, )

#endif
