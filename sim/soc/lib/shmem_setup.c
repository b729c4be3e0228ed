/* Starting and ending a job, queries, and failures. */

#include "shmem_private.h"

enum { VARIABLES_SLOT, CONSTANTS_SLOT };

int shmem_me_ = -1, shmem_pes_;
unsigned shmem_failures_;
static int thread_level;
static void (*failure_handler)(const struct shmemx_failure *failure);

void shmem_refuse_pe_(int pe) {
    if (shmem_pes_ == 0) edm_platform_fail("OpenSHMEM is used before shmem_init or after shmem_finalize");
    edm_platform_fail("there is no PE %d, as the job has %d", pe, shmem_pes_);
}

void shmemx_set_failure_handler(void (*handler)(const struct shmemx_failure *failure)) { failure_handler = handler; }

/* The likely cause of a failure. */
static const char *hint(unsigned op, edm_status status, int pe, const void *address, size_t length) {
    bool is_reflect = op == EDM_NODE_OP_WRITE_REFLECT || op == EDM_NODE_OP_REFLECT;
    if (status == EDM_NODE_STATUS_UNKNOWN && is_reflect) return ": that PE may have no consumer, or a slow one";
    if (status == EDM_NODE_STATUS_FAILED) return ": the local buffer may not be in memory";
    if (status != EDM_NODE_STATUS_DENIED) return "";
    if (!shmem_addr_accessible(address, pe)) return ": that address is not symmetric";
    bool is_element = length <= 8 && (length & (length - 1)) == 0;
    return is_element && (uintptr_t)address & (length - 1) ? ": that address may be misaligned" : "";
}

void shmem_fail_(unsigned op, edm_status status, int pe, const void *address, size_t length) {
    /* The quickest routines leave this check to the fabric, where no other node has a region open to this job. */
    shmem_check_pe_(pe);
    shmem_failures_++;
    if (failure_handler) {
        failure_handler(&(struct shmemx_failure){op, status, pe, address, length});
    } else if (op == EDM_NODE_OP_REDUCE) {
        const char *cause = status == EDM_NODE_STATUS_MISMATCH ? ": the PEs have called different routines" : "";
        edm_platform_fail("a collective ended `%s`%s", edm_status_name(status), cause);
    } else {
        edm_platform_fail("a %s of %lu B at %p on PE %d ended `%s`%s", edm_op_name(op), (unsigned long)length,
                          address, pe, edm_status_name(status), hint(op, status, pe, address, length));
    }
}

static uint32_t lowest_bits(int count) { return UINT32_MAX >> (32 - count); }

static void open_regions(uint32_t everyone) {
    edm_set_region(CONSTANTS_SLOT, edm_constants_start, edm_variables_start - edm_constants_start, everyone,
                   EDM_READ, SHMEM_KEY_);
    edm_set_region(VARIABLES_SLOT, edm_variables_start, edm_heap_end - edm_variables_start, everyone,
                   EDM_READ | EDM_WRITE | EDM_ATOMIC, SHMEM_KEY_);
}

#if SHMEM_HAS_REDUCER_

/* The first PE of a leaf sets this on itself once its switch has the group, and on the leaf's other PEs once every
 * leaf has. */
static volatile uint32_t has_group;

static void write_switch(uint32_t address, uint32_t value) {
    edm_status status;
    do {
        edm_wait_for_link();
        status = edm_write_switch(address, value);
    } while (status == EDM_NODE_STATUS_UNREACHABLE);
    if (!edm_succeeded(status)) edm_platform_fail("setting up the switch ended `%s`", edm_status_name(status));
}

/* Each PE may be late by any time, here and in a collective. The members come last, so that no reduction finds the
 * group confined to this leaf. */
static void form_group(int members) {
    write_switch(EDM_SWITCH_GROUP_PATIENCE(SHMEM_GROUP), UINT32_MAX);
#ifdef EDM_SWITCH_GROUP_LEAVES
    write_switch(EDM_SWITCH_GROUP_LEAVES(SHMEM_GROUP), lowest_bits((shmem_pes_ - 1) / SHMEM_LEAF_PES + 1));
#endif
    write_switch(EDM_SWITCH_GROUP_MEMBERS(SHMEM_GROUP), lowest_bits(members));
    has_group = true;
}

/* An answer also shows that the path to that leaf is up. */
static void await_leaf(int first) {
    uint64_t is_formed = false;
    while (!edm_succeeded(edm_short(EDM_NODE_OP_READ, first, SHMEM_KEY_, (uintptr_t)&has_group, 4, 0, 0, &is_formed)) ||
           !is_formed) {}
}

static void start_leaf(void) {
    int end = shmem_me_ + SHMEM_LEAF_PES < shmem_pes_ ? shmem_me_ + SHMEM_LEAF_PES : shmem_pes_;
    form_group(end - shmem_me_);
    for (int first = 0; first < shmem_pes_; first += SHMEM_LEAF_PES) {
        if (first != shmem_me_) await_leaf(first);
    }
    for (int pe = shmem_me_ + 1; pe < end; pe++) {
        while (!edm_succeeded(edm_short(EDM_NODE_OP_WRITE, pe, SHMEM_KEY_, (uintptr_t)&has_group, 4, 1, 0, NULL))) {}
    }
    EDM_REGISTER(FAILURE_CLEAR) = 0;
}

/* Waits for the other PEs. This one's regions are opened meanwhile. */
static void join(uint32_t everyone) {
    has_group = false;
    open_regions(everyone);
    if (shmem_me_ % SHMEM_LEAF_PES == 0) start_leaf();
    while (!has_group) {}
    shmem_barrier_all();
}

#else

/* The path to another leaf may come up later than this node's link, so each PE is tried until it answers. */
static void join(uint32_t everyone) {
    open_regions(everyone);
    for (int pe = 0; pe < shmem_pes_; pe++) {
        while (!edm_succeeded(edm_short(EDM_NODE_OP_READ, pe, SHMEM_KEY_, (uintptr_t)&shmem_me_, 4, 0, 0, NULL))) {}
    }
    shmem_meet_(EDM_NODE_OPERATOR_BARRIER, true);
    EDM_REGISTER(FAILURE_CLEAR) = 0;
}

#endif

void shmem_init(void) {
    if (shmem_pes_ > 0) return;
    shmem_me_ = edm_wait_for_link();
    shmem_pes_ = edm_platform_nodes();
    shmem_check_pe_(shmem_me_);
    shmem_start_heap_();
    edm_start_queue();
    join(lowest_bits(shmem_pes_));
}

int shmem_init_thread(int requested, int *provided) {
    thread_level = requested < SHMEM_THREAD_SERIALIZED ? requested : SHMEM_THREAD_SERIALIZED;
    shmem_init();
    shmem_query_thread(provided);
    return 0;
}

void shmem_query_thread(int *provided) { *provided = thread_level; }

void shmem_finalize(void) {
    if (shmem_pes_ == 0) return;
    shmem_barrier_all();
    edm_set_region(CONSTANTS_SLOT, NULL, 0, 0, 0, 0);
    edm_set_region(VARIABLES_SLOT, NULL, 0, 0, 0, 0);
    /* No PE forms the group again while another has its regions open. */
    if (SHMEM_HAS_REDUCER_) shmem_sync_all();
    shmem_pes_ = 0;
}

/* A program that leaves out shmem_finalize still hears of a put that fails. */
__attribute__((destructor)) static void complete_at_exit(void) {
    if (shmem_pes_ > 0) shmem_quiet();
}

void shmem_global_exit(int status) {
    shmem_pes_ = 0;
    edm_platform_end_job(status);
}

int shmem_my_pe(void) {
    if (shmem_me_ < 0) shmem_refuse_pe_(0);
    return shmem_me_;
}

int shmem_n_pes(void) {
    shmem_check_pe_(0);
    return shmem_pes_;
}

int shmem_team_my_pe(shmem_team_t team) { return team == SHMEM_TEAM_WORLD ? shmem_me_ : -1; }

int shmem_team_n_pes(shmem_team_t team) { return team == SHMEM_TEAM_WORLD ? shmem_pes_ : -1; }

int shmem_pe_accessible(int pe) { return pe >= 0 && pe < shmem_pes_; }

int shmem_addr_accessible(const void *addr, int pe) {
    uintptr_t address = (uintptr_t)addr;
    return shmem_pe_accessible(pe) && address >= (uintptr_t)edm_constants_start && address < (uintptr_t)edm_heap_end;
}

/* A load through a window can't report its failure to its caller, so only this PE's own memory is given out. */
void *shmem_ptr(const void *dest, int pe) {
    return pe == shmem_me_ && shmem_addr_accessible(dest, pe) ? (void *)dest : NULL;
}

void shmem_info_get_version(int *major, int *minor) {
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void shmem_info_get_name(char *name) { __builtin_memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING); }

/* The specification has the library ignore this, which is for a profiler to replace. */
void shmem_pcontrol(int level, ...) { (void)level; }

int shmem_ctx_create(long options, shmem_ctx_t *ctx) {
    (void)options;
    *ctx = SHMEM_CTX_DEFAULT;
    return 0;
}

void shmem_ctx_destroy(shmem_ctx_t ctx) { shmem_ctx_quiet(ctx); }
