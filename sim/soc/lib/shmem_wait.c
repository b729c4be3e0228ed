/* Waiting for this PE's own variables. */

#include "shmem_private.h"

int shmem_holds_(int cmp, int order) {
    switch (cmp) {
    case SHMEM_CMP_EQ: return order == 0;
    case SHMEM_CMP_NE: return order != 0;
    case SHMEM_CMP_GT: return order > 0;
    case SHMEM_CMP_GE: return order >= 0;
    case SHMEM_CMP_LT: return order < 0;
    case SHMEM_CMP_LE: return order <= 0;
    default: edm_platform_fail("%d is no SHMEM_CMP_", cmp);
    }
}

/* Also looks at what has completed, so that a PE which only waits repeats a `busy` put and reports a failed one. */
uint64_t shmem_peek_(const void *ivar, size_t size) {
    if (!edm_is_idle()) shmem_progress_();
    uint64_t value;
    if (size == 2) {
        value = *(const volatile uint16_t *)ivar;
    } else if (size == 4) {
        value = *(const volatile uint32_t *)ivar;
    } else {
        /* A 32-bit processor takes two loads, and the node may write between them. */
        const volatile uint64_t *word = ivar;
        do value = *word; while (value != *word);
    }
    edm_platform_order();
    return value;
}

uint64_t shmem_signal_fetch(const uint64_t *sig_addr) { return shmem_peek_(sig_addr, sizeof *sig_addr); }

uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value) {
    uint64_t value;
    do value = shmem_signal_fetch(sig_addr);
    while (!shmem_holds_(cmp, (value > cmp_value) - (value < cmp_value)));
    return value;
}

static bool is_watched(const struct shmem_watch_ *watch, size_t at) { return !watch->status || !watch->status[at]; }

static bool is_met(const struct shmem_watch_ *watch, size_t at) {
    return watch->test((const char *)watch->ivars + at * watch->size, watch->cmp,
                       (const char *)watch->values + at * watch->stride);
}

static bool is_empty(const struct shmem_watch_ *watch) {
    size_t at = 0;
    while (at < watch->nelems && !is_watched(watch, at)) at++;
    return at == watch->nelems;
}

int shmem_all_(struct shmem_watch_ watch, int waits) {
    for (size_t at = 0; at < watch.nelems; at++) {
        while (is_watched(&watch, at) && !is_met(&watch, at)) {
            if (!waits) return 0;
        }
    }
    return 1;
}

size_t shmem_any_(struct shmem_watch_ watch, int waits) {
    if (is_empty(&watch)) return SIZE_MAX;
    /* Calls must return each variable that is met sooner or later, so the search starts at a random one. */
    static uint32_t random;
    random = random * 1664525u + 1013904223u;
    size_t first = (uint64_t)random * watch.nelems >> 32, at = first;
    do {
        if (is_watched(&watch, at) && is_met(&watch, at)) return at;
        if (++at == watch.nelems) at = 0;
    } while (waits || at != first);
    return SIZE_MAX;
}

size_t shmem_some_(struct shmem_watch_ watch, size_t *indices, int waits) {
    size_t found = 0;
    do {
        for (size_t at = 0; at < watch.nelems; at++) {
            if (is_watched(&watch, at) && is_met(&watch, at)) indices[found++] = at;
        }
    } while (waits && found == 0 && !is_empty(&watch));
    return found;
}
