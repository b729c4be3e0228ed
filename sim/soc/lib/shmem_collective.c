/* Collectives on the world team. A switch with a reducer does barriers, broadcasts and the reductions whose type it has. */

#include "shmem_private.h"

/* The bytes of one reduction in the switch. */
#define SWITCH_STEP EDM_NODE_QUEUE_QUEUE_SLOT_VALUE

/* What the other PEs get of a step in software. So its source, like one that the switch takes, need not be symmetric. */
static _Alignas(max_align_t) char staged[SHMEM_SOFTWARE_STEP];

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

static void broadcast_here(char *dest, const char *source, size_t bytes, int root) {
    shmem_quiet();
    for (size_t at = 0; at < bytes; at += SHMEM_SOFTWARE_STEP) {
        size_t step = least(bytes - at, SHMEM_SOFTWARE_STEP);
        if (shmem_me_ == root) __builtin_memcpy(staged, source + at, step);
        if (!start(EDM_NODE_OPERATOR_BROADCAST, root, bytes)) return;
        shmem_getmem(dest + at, staged, step, root);
        shmem_sync_all();
    }
}

int shmem_broadcastmem(shmem_team_t team, void *dest, const void *source, size_t nelems, int PE_root) {
    check_team(team);
    shmem_check_pe_(PE_root);
    unsigned failures = shmem_failures_;
    if (SHMEM_HAS_REDUCER_) {
        reduce(dest, source, nelems, EDM_NODE_OPERATOR_BROADCAST, 0, PE_root);
    } else {
        broadcast_here(dest, source, nelems, PE_root);
    }
    return shmem_failures_ != failures;
}

int shmem_reduce_in_switch_(shmem_team_t team, void *dest, const void *source, size_t bytes, unsigned operator_,
                            unsigned element, unsigned format) {
    check_team(team);
    unsigned failures = shmem_failures_;
    reduce(dest, source, bytes, operator_, element, format);
    return shmem_failures_ != failures;
}

/* Every PE folds the vectors in rising order, and so gets the same bits. Each step ends once all have read
 * their terms. */
int shmem_reduce_here_(shmem_team_t team, void *dest, const void *source, size_t bytes,
                       void (*combine)(void *sums, const void *terms, size_t bytes, int pe)) {
    static _Alignas(max_align_t) char sums[SHMEM_SOFTWARE_STEP], terms[SHMEM_SOFTWARE_STEP];
    check_team(team);
    unsigned failures = shmem_failures_;
    shmem_quiet();
    for (size_t at = 0; at < bytes; at += SHMEM_SOFTWARE_STEP) {
        size_t step = least(bytes - at, SHMEM_SOFTWARE_STEP);
        __builtin_memcpy(staged, (const char *)source + at, step);
        if (!start(EDM_NODE_OPERATOR_SUM, 0, bytes)) break;
        for (int pe = 0; pe < shmem_pes_; pe++) {
            shmem_getmem(terms, staged, step, pe);
            combine(sums, terms, step, pe);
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
