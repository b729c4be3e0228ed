/* Sums of the floats that a reducer can have. Where it lacks one, the PEs work out the bits that it would give. */

#include "shmem_private.h"

#if SHMEM_HAS_REDUCER_
#define SWITCH_SUMS(FORMAT) EDM_SWITCH_CORE_FORMATS_##FORMAT##_VALUE
#else
#define SWITCH_SUMS(FORMAT) 0
#endif

#define F32_NAN 0x7FC00000u

static bool is_last(int pe) { return pe == shmem_pes_ - 1; }

/* FP32 and BF16 */

union f32 {
    uint32_t bits;
    float value;
};

/* Adds one PE's term to its leaf's sum, and a leaf's whole sum to those of the leaves before it. It returns the bits
 * of that. */
static uint32_t add_in_order(size_t at, uint32_t bits, int pe) {
    static float of_leaf[SHMEM_SOFTWARE_STEP / 2], of_all[SHMEM_SOFTWARE_STEP / 2];
    float term = (union f32){bits}.value;
    of_leaf[at] = pe % SHMEM_LEAF_PES == 0 ? term : of_leaf[at] + term;
    if ((pe + 1) % SHMEM_LEAF_PES == 0 || is_last(pe)) {
        of_all[at] = pe < SHMEM_LEAF_PES ? of_leaf[at] : of_all[at] + of_leaf[at];
    }
    union f32 sum = {.value = of_all[at]};
    return __builtin_isnan(sum.value) ? F32_NAN : sum.bits;
}

static void add_f32(void *sums, const void *terms, size_t bytes, int pe) {
    for (size_t at = 0; at < bytes / 4; at++) {
        ((uint32_t *)sums)[at] = add_in_order(at, ((const uint32_t *)terms)[at], pe);
    }
}

static void add_bf16(void *sums, const void *terms, size_t bytes, int pe) {
    for (size_t at = 0; at < bytes / 2; at++) {
        uint32_t sum = add_in_order(at, (uint32_t)((const uint16_t *)terms)[at] << 16, pe);
        ((uint16_t *)sums)[at] = (sum + 0x7FFF + (sum >> 16 & 1)) >> 16;
    }
}

/* FP16, E4M3 and E5M2 */

/* The code above `largest` is infinity, unless it is `nan`. */
struct format {
    unsigned fraction_bits, sign, largest, nan;
};

static const struct format f16 = {10, 0x8000, 0x7BFF, 0x7E00}, e4m3 = {3, 0x80, 0x7E, 0x7F}, e5m2 = {2, 0x80, 0x7B, 0x7E};

/* What has been among a sum's terms. A NaN counts as both infinities. */
enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2, BOTH_INFINITIES = 3, NOT_MINUS_ZERO = 4 };

/* `units` are of the format's least subnormal. */
static unsigned round_once(const struct format *format, int64_t units, unsigned seen) {
    uint64_t size = units < 0 ? -units : units;
    unsigned shift = 0;
    while (size >> shift >> format->fraction_bits > 1) shift++;
    if (shift > 0) size += (1ull << (shift - 1)) - 1 + (size >> shift & 1);
    unsigned code = (shift << format->fraction_bits) + (size >> shift), infinity = format->largest + 1;

    unsigned infinities = seen & BOTH_INFINITIES;
    if (!infinities && code >= infinity) infinities = units < 0 ? MINUS_INFINITY : PLUS_INFINITY;
    if (infinities == BOTH_INFINITIES || (infinities && infinity == format->nan)) return format->nan;
    if (infinities) return infinities == MINUS_INFINITY ? format->sign | infinity : infinity;
    return units < 0 || !(seen & NOT_MINUS_ZERO) ? format->sign | code : code;
}

/* Adds one PE's term. It returns the sum's bits once that is the last. */
static unsigned add_exactly(const struct format *format, size_t at, unsigned bits, int pe) {
    static int64_t units[SHMEM_SOFTWARE_STEP];
    static uint8_t seen[SHMEM_SOFTWARE_STEP];
    if (pe == 0) units[at] = seen[at] = 0;
    unsigned code = bits & ~format->sign, exponent = code >> format->fraction_bits;
    if (bits != format->sign) seen[at] |= NOT_MINUS_ZERO;
    if (code <= format->largest) {
        unsigned shift = exponent > 0 ? exponent - 1 : 0;
        int64_t size = (int64_t)(code - (shift << format->fraction_bits)) << shift;
        units[at] += bits & format->sign ? -size : size;
    } else if (code == format->largest + 1 && code != format->nan) {
        seen[at] |= bits & format->sign ? MINUS_INFINITY : PLUS_INFINITY;
    } else {
        seen[at] |= BOTH_INFINITIES;
    }
    return is_last(pe) ? round_once(format, units[at], seen[at]) : 0;
}

#define ADD_EXACTLY(T, name)                                                                                 \
    static void add_##name(void *sums, const void *terms, size_t bytes, int pe) {                            \
        for (size_t at = 0; at < bytes / sizeof(T); at++) {                                                  \
            ((T *)sums)[at] = add_exactly(&name, at, ((const T *)terms)[at], pe);                            \
        }                                                                                                    \
    }

ADD_EXACTLY(uint16_t, f16) ADD_EXACTLY(uint8_t, e4m3) ADD_EXACTLY(uint8_t, e5m2)

/* The routines */

int shmem_sum_f32_(shmem_team_t team, void *dest, const void *source, size_t nreduce) {
    size_t bytes = shmem_bytes_(nreduce, sizeof(float));
    if (!SWITCH_SUMS(F32)) return shmem_reduce_here_(team, dest, source, bytes, add_f32);
    return shmem_reduce_in_switch_(team, dest, source, bytes, EDM_NODE_OPERATOR_SUM, EDM_NODE_ELEMENT_F32, 0);
}

#define NARROW_SUM(T, name, FORMAT)                                                                          \
    int shmemx_##name##_sum_reduce(shmem_team_t team, T *dest, const T *source, size_t nreduce) {            \
        size_t bytes = shmem_bytes_(nreduce, sizeof(T));                                                     \
        if (!SWITCH_SUMS(FORMAT)) return shmem_reduce_here_(team, dest, source, bytes, add_##name);          \
        return shmem_reduce_in_switch_(team, dest, source, bytes, EDM_NODE_OPERATOR_SUM,                     \
                                       EDM_NODE_ELEMENT_NARROW, EDM_NODE_NARROW_##FORMAT);                   \
    }

NARROW_SUM(uint16_t, bf16, BF16)
NARROW_SUM(uint16_t, f16, F16)
NARROW_SUM(uint8_t, e4m3, E4M3)
NARROW_SUM(uint8_t, e5m2, E5M2)
