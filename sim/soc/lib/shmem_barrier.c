/* The barrier of a fabric that has no reducer, by dissemination: in round R, each PE signals the one that is 2 to the
 * power R further on. */

#include "shmem_private.h"

enum { ROUNDS = 5, DIFFERS = 1 << SHMEM_TERMS_BITS, EPOCH_SHIFT = SHMEM_TERMS_BITS + 1 };

/* A PE can be one barrier ahead of another, so barriers use the two rows in turn. A signal has the count of barriers,
 * which goes on from one job to the next, then DIFFERS, and then its sender's terms. */
static uint32_t signals[2][ROUNDS];
static uint32_t epoch;

/* The other PE waits for the signal, so it is repeated until it has come. Only its first failure is reported. */
static void send(uint32_t *signal, uint32_t value, int pe, bool reports) {
    edm_status status;
    while (!edm_succeeded(status = edm_short(EDM_NODE_OP_WRITE, pe, SHMEM_KEY_, (uintptr_t)signal, 4, value, 0, NULL))) {
        if (reports && status != EDM_NODE_STATUS_BUSY) {
            reports = false;
            shmem_fail_(EDM_NODE_OP_REDUCE, status, pe, NULL, 0);
        }
    }
}

bool shmem_meet_(uint32_t terms, bool is_first) {
    shmem_quiet();
    uint32_t stamp = ++epoch << EPOCH_SHIFT, *row = signals[epoch % 2], own = stamp | (terms & (DIFFERS - 1));
    for (int round = 0; 1 << round < shmem_pes_; round++) {
        send(row + round, own, (shmem_me_ + (1 << round)) % shmem_pes_, !is_first);
        uint32_t heard;
        do heard = shmem_peek_(row + round, sizeof *row);
        while ((heard ^ stamp) >> EPOCH_SHIFT);
        if (heard != own) own |= DIFFERS;
    }
    if (own & DIFFERS) shmem_fail_(EDM_NODE_OP_REDUCE, EDM_NODE_STATUS_MISMATCH, 0, NULL, 0);
    return !(own & DIFFERS);
}
