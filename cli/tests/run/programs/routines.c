/* Each kind of routine, among all PEs, with every result checked. */

#include "check.h"

#define WORLD SHMEM_TEAM_WORLD
enum { BYTES = 1500, MOST_PES = 8, TURNS = 4 };

static int me, pes, next, before;

static unsigned char pattern(int pe, size_t at) { return at * 7 + at / 256 + pe * 31; }

static void transfers(void) {
    static unsigned char far[BYTES + 16];
    unsigned char near[BYTES], back[BYTES + 1];
    for (size_t at = 0; at < BYTES; at++) near[at] = pattern(me, at);
    shmem_putmem(far + 3, near, BYTES, next);
    shmem_barrier_all();
    for (size_t at = 0; at < BYTES; at++) CHECK(far[3 + at] == pattern(before, at));
    CHECK(far[2] == 0 && far[3 + BYTES] == 0);

    /* More at once than the ring has places. */
    for (size_t at = 0; at < BYTES; at += 50) shmem_getmem_nbi(back + 1 + at, far + 3 + at, 50, next);
    shmem_quiet();
    CHECK(memcmp(back + 1, near, BYTES) == 0);

    static short shorts[8];
    short given[] = {1, 2, 3, 4}, taken[2];
    shmem_iput(shorts + 1, given, 3, 2, 2, next);
    shmem_p(shorts + 6, (short)-me, next);
    shmem_barrier_all();
    CHECK(memcmp(shorts, (short[8]){0, 1, 0, 0, 3, 0, -before}, sizeof shorts) == 0);
    shmem_short_iget(taken, shorts + 4, 1, -3, 2, next);
    CHECK(taken[0] == 3 && taken[1] == 1 && shmem_g(SHMEM_CTX_DEFAULT, shorts + 6, next) == -me);

    static const double constant = 2.5;
    static long double wide;
    shmem_p(&wide, shmem_g(&constant, next), next);
    CHECK(shmem_g(&wide, next) == 2.5);
}

static void signals(void) {
    static uint64_t signal;
    static int data, flags[MOST_PES];
    shmem_put_signal(&data, &me, 1, &signal, 1ull << 32, SHMEM_SIGNAL_ADD, next);
    CHECK(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, UINT32_MAX) == 1ull << 32 && data == before);

    size_t found[MOST_PES];
    CHECK(!shmem_test(flags + me, SHMEM_CMP_LT, 0));
    for (int pe = 0; pe < pes; pe++) shmem_atomic_set(flags + me, -1, pe);
    shmem_wait_until_all(flags, pes, NULL, SHMEM_CMP_LT, 0);
    int all_but_first[MOST_PES] = {1};
    CHECK(shmem_test_some(flags, MOST_PES, found, all_but_first, SHMEM_CMP_NE, 0) == (size_t)pes - 1);
    CHECK(shmem_wait_until_any(flags, pes + 1, NULL, SHMEM_CMP_EQ, 0) == (size_t)pes);
    CHECK(shmem_wait_until_any(flags, 1, all_but_first, SHMEM_CMP_EQ, 0) == SIZE_MAX);
}

static void atomics(void) {
    static int64_t sum;
    static unsigned neighbours[2], bits;
    /* Its counts wrap during the test. */
    static long lock = (long)0xFFFEFFFE, guarded;
    for (int turn = 0; turn < TURNS; turn++) {
        shmem_atomic_add(&sum, 0xC0000000, 0);
        shmem_atomic_inc(neighbours + 1, 0);
        shmem_set_lock(&lock);
        shmem_p(&guarded, shmem_g(&guarded, pes - 1) + 1, pes - 1);
        shmem_clear_lock(&lock);
    }
    CHECK(!(shmem_atomic_fetch_or(&bits, 3u << 2 * me, 0) >> 2 * me & 3));
    shmem_atomic_xor(&bits, 1u << 2 * me, 0);
    shmem_barrier_all();
    CHECK(shmem_atomic_fetch(&sum, 0) == 0xC0000000ll * TURNS * pes && shmem_g(&guarded, pes - 1) == TURNS * pes);
    CHECK(shmem_g(neighbours, 0) == 0 && shmem_g(neighbours + 1, 0) == (unsigned)(TURNS * pes));
    CHECK(shmem_g(&bits, 0) == (0xAAAAu & ((1u << 2 * pes) - 1)));

    static int winner = -1, wins, won;
    won = shmem_atomic_compare_swap(&winner, -1, me, 0) == -1;
    shmem_sum_reduce(WORLD, &wins, &won, 1);
    won = !shmem_test_lock(&lock);
    shmem_sum_reduce(WORLD, &won, &won, 1);
    CHECK(wins == 1 && won == 1);
}

static void collectives(void) {
    enum { COUNT = 300 };
    static int ints[COUNT], all[MOST_PES * MOST_PES];
    static unsigned greatest[COUNT];
    for (int at = 0; at < COUNT; at++) ints[at] = at - me, greatest[at] = at - me;
    /* Each is longer than one step, and in place. The switch has the first and not the second. */
    shmem_min_reduce(WORLD, ints, ints, COUNT);
    shmem_max_reduce(WORLD, greatest, greatest, COUNT);
    for (int at = 0; at < COUNT; at++) {
        CHECK(ints[at] == at - (pes - 1) && greatest[at] == (at < pes - 1 ? ~0u : (unsigned)at));
    }
    static float half = 0.5f, halves;
    static double two = 2, product;
    shmem_sum_reduce(WORLD, &halves, &half, 1);
    shmem_prod_reduce(WORLD, &product, &two, 1);
    CHECK(halves == 0.5f * pes && product == 1 << pes);

    for (int at = 0; at < COUNT; at++) ints[at] = 1000 * me + at;
    shmem_collect(WORLD, all, ints, me + 1);
    for (int pe = 0, *piece = all; pe < pes; piece += ++pe) CHECK(piece[0] == 1000 * pe && piece[pe] == 1001 * pe);
    shmem_alltoall(WORLD, all, ints, 1);
    for (int pe = 0; pe < pes; pe++) CHECK(all[pe] == 1000 * pe + me);
    shmem_broadcast(WORLD, ints, ints, COUNT, pes - 1);
    CHECK(ints[0] == 1000 * (pes - 1) && ints[COUNT - 1] == ints[0] + COUNT - 1);
}

static void heap(void) {
    char *first = shmem_calloc(10, 10), *second = shmem_align(4096, 1);
    CHECK((uintptr_t)second % 4096 == 0 && !shmem_malloc(16 << 20) && !shmem_calloc(1 << 16, 1 << 16));
    shmem_p(first + 99, 'x', next);
    char *moved = shmem_realloc(first, 5000);
    CHECK(moved > second && moved[98] == 0 && moved[99] == 'x' && shmem_malloc(100) == first);
    shmem_free(second);
    CHECK(shmem_addr_accessible(moved, next) && !shmem_addr_accessible(&moved, next));
}

int main(void) {
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes(), next = (me + 1) % pes, before = (me + pes - 1) % pes;
    transfers();
    signals();
    atomics();
    collectives();
    heap();
    shmem_finalize();
    puts("passed");
    return 0;
}
