/* Collectives on the world team. A switch with a reducer does barriers, broadcasts and the reductions whose type it has. */

#include "shmem_private.h"

/* The bytes of one reduction in the switch, and of one step of a reduction in software. */
#define SWITCH_STEP EDM_NODE_QUEUE_QUEUE_SLOT_VALUE
#define SOFTWARE_STEP 1024

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void check_team(shmem_team_t team) {
    shmem_check_pe_(0);
    if (team != SHMEM_TEAM_WORLD) edm_platform_fail("the only team is SHMEM_TEAM_WORLD");
}

static void run(uintptr_t terms, void *dest, const void *source, size_t bytes) {
    edm_status status = shmem_run_(EDM_NODE_OP_REDUCE, SHMEM_GROUP, terms, source, dest, bytes);
    if (!edm_succeeded(status)) shmem_fail_(EDM_NODE_OP_REDUCE, status, 0, NULL, bytes);
}

/* Runs one reduction after another, since a second would hold up every command of the node. */
static void reduce(char *dest, const char *source, size_t bytes, unsigned operator_, unsigned element, int root) {
    for (size_t at = 0; at < bytes; at += SWITCH_STEP) {
        run(operator_ + 8 * element + 32 * root, dest + at, source + at, least(bytes - at, SWITCH_STEP));
    }
}

/* The barrier with which a collective of the PEs starts. Without a reducer it also compares their arguments. */
static bool start(unsigned operator_, int root, size_t bytes) {
    if (!SHMEM_HAS_REDUCER_) return shmem_meet_(operator_ + 8 * root + 256 * bytes, false);
    run(EDM_NODE_OPERATOR_BARRIER, NULL, NULL, 0);
    return true;
}

void shmem_barrier_all(void) { start(EDM_NODE_OPERATOR_BARRIER, 0, 0); }

void shmem_sync_all(void) { shmem_barrier_all(); }

int shmem_team_sync(shmem_team_t team) {
    check_team(team);
    unsigned failures = shmem_failures_;
    shmem_sync_all();
    return shmem_failures_ != failures;
}

int shmem_broadcastmem(shmem_team_t team, void *dest, const void *source, size_t nelems, int PE_root) {
    check_team(team);
    shmem_check_pe_(PE_root);
    unsigned failures = shmem_failures_;
    if (SHMEM_HAS_REDUCER_) {
        reduce(dest, source, nelems, EDM_NODE_OPERATOR_BROADCAST, 0, PE_root);
    } else if (start(EDM_NODE_OPERATOR_BROADCAST, PE_root, nelems)) {
        /* The root's `dest` may be the `source` that the others read. */
        if (shmem_me_ != PE_root || dest != source) shmem_getmem(dest, source, nelems, PE_root);
        shmem_sync_all();
    }
    return shmem_failures_ != failures;
}

int shmem_reduce_in_switch_(shmem_team_t team, void *dest, const void *source, size_t bytes, unsigned operator_,
                            unsigned element) {
    check_team(team);
    unsigned failures = shmem_failures_;
    reduce(dest, source, bytes, operator_, element, 0);
    return shmem_failures_ != failures;
}

/* Every PE folds the vectors in rising order, and so gets the same bits. `dest` may be `source`, so each step's
 * result waits until all have read their terms. */
int shmem_reduce_here_(shmem_team_t team, void *dest, const void *source, size_t bytes,
                       void (*combine)(void *sums, const void *terms, size_t bytes)) {
    static _Alignas(max_align_t) char sums[SOFTWARE_STEP], terms[SOFTWARE_STEP];
    check_team(team);
    unsigned failures = shmem_failures_;
    if (!start(EDM_NODE_OPERATOR_SUM, 0, bytes)) return 1;
    for (size_t at = 0; at < bytes; at += SOFTWARE_STEP) {
        size_t step = least(bytes - at, SOFTWARE_STEP);
        shmem_getmem(sums, (const char *)source + at, step, 0);
        for (int pe = 1; pe < shmem_pes_; pe++) {
            shmem_getmem(terms, (const char *)source + at, step, pe);
            combine(sums, terms, step);
        }
        shmem_sync_all();
        __builtin_memcpy((char *)dest + at, sums, step);
    }
    return shmem_failures_ != failures;
}

/* Gets a piece from each PE, one behind the other. `sizes` is symmetric, and without it every piece has `size`. */
static int gather(shmem_team_t team, char *dest, const char *source, size_t size, const size_t *sizes) {
    check_team(team);
    unsigned failures = shmem_failures_;
    shmem_sync_all();
    for (int pe = 0; pe < shmem_pes_; pe++) {
        if (sizes) size = shmem_size_g(sizes, pe);
        shmem_getmem_nbi(dest, source, size, pe);
        dest += size;
    }
    shmem_barrier_all();
    return shmem_failures_ != failures;
}

int shmem_collectmem(shmem_team_t team, void *dest, const void *source, size_t nelems) {
    static size_t size;
    size = nelems;
    return gather(team, dest, source, 0, &size);
}

int shmem_fcollectmem(shmem_team_t team, void *dest, const void *source, size_t nelems) {
    return gather(team, dest, source, nelems, NULL);
}

int shmem_alltoallmem(shmem_team_t team, void *dest, const void *source, size_t nelems) {
    return gather(team, dest, (const char *)source + shmem_me_ * nelems, nelems, NULL);
}
