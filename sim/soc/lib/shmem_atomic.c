/* Single elements, atomics and locks, all through the short command. Each has ended when it returns. */

#include "shmem_private.h"

/* A lock is a ticket lock in PE 0's copy of it: the next ticket in its upper half, and the one that is served below. */
#define LOCK_HOME 0
#define TICKET 0x10000u

__attribute__((noinline, cold)) static uint64_t fail(const void *address, unsigned op, edm_status status, size_t size, int pe) {
    shmem_fail_(op, status, pe, address, size);
    return 0;
}

/* It is inlined for each operation and for the two usual sizes, as most of it then folds away. */
__attribute__((always_inline)) static inline uint64_t run(unsigned op, const void *address, size_t size, int pe,
                                                          uint64_t operand, uint64_t second) {
    uint64_t result = 0;
    edm_status status;
    do {
        status = edm_short(op, pe, SHMEM_KEY, (uintptr_t)address, size, operand, second,
                           op == EDM_NODE_OP_WRITE ? NULL : &result);
        if (__builtin_expect(status == (op == EDM_NODE_OP_WRITE ? EDM_NODE_STATUS_PLACED : EDM_NODE_STATUS_OK), 1)) {
            return result;
        }
    } while (status == EDM_NODE_STATUS_BUSY);
    return fail(address, op, status, size, pe);
}

#define RUN_ON_WORD(op, operand, second) \
    (__builtin_expect(size == 4, 1) ? run(op, dest, 4, pe, operand, second) : run(op, dest, 8, pe, operand, second))

void shmem_store_(void *dest, uint64_t value, size_t size, int pe) { run(EDM_NODE_OP_WRITE, dest, size, pe, value, 0); }

uint64_t shmem_load_(const void *source, size_t size, int pe) { return run(EDM_NODE_OP_READ, source, size, pe, 0, 0); }

uint64_t shmem_fetch_add_(void *dest, uint64_t value, size_t size, int pe) {
    return RUN_ON_WORD(EDM_NODE_OP_FETCH_ADD, value, 0);
}

uint64_t shmem_swap_(void *dest, uint64_t value, size_t size, int pe) {
    return RUN_ON_WORD(EDM_NODE_OP_SWAP, value, 0);
}

uint64_t shmem_compare_swap_(void *dest, uint64_t cond, uint64_t value, size_t size, int pe) {
    return RUN_ON_WORD(EDM_NODE_OP_COMPARE_SWAP, cond, value);
}

/* The node has no bitwise atomics. */
uint64_t shmem_fetch_bitwise_(void *dest, uint64_t keep, uint64_t flip, size_t size, int pe) {
    uint64_t expected, found = shmem_load_(dest, size, pe);
    do {
        expected = found;
        found = shmem_compare_swap_(dest, expected, (expected & keep) ^ flip, size, pe);
    } while (found != expected);
    return found;
}

static uint32_t read_lock(long *lock) { return shmem_load_(lock, 4, LOCK_HOME); }

void shmem_set_lock(long *lock) {
    uint32_t seen = shmem_fetch_add_(lock, TICKET, 4, LOCK_HOME), ticket = seen / TICKET;
    while (seen % TICKET != ticket) seen = read_lock(lock);
}

int shmem_test_lock(long *lock) {
    uint32_t seen = read_lock(lock);
    return seen / TICKET != seen % TICKET || shmem_compare_swap_(lock, seen, seen + TICKET, 4, LOCK_HOME) != seen;
}

void shmem_clear_lock(long *lock) {
    shmem_quiet();
    /* The lower half must not carry into the upper. */
    uint32_t served = read_lock(lock) % TICKET;
    shmem_fetch_add_(lock, (served + 1) % TICKET - served, 4, LOCK_HOME);
}
