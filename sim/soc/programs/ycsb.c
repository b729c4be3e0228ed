/* A key-value store in the memory of PE 0, whose processor takes no part, under a workload of YCSB.
 *
 *     edm run ycsb.c --nodes 3 -- A 1000 1000      the workload, the keys, and each client's operations
 *
 * A has 50% reads and 50% updates, B 95% and 5%, and F 50% reads and 50% read-modify-writes. Keys are drawn from a
 * Zipf distribution of exponent 0.99. A key is a number, and names its record's slot.
 *
 * A read can overlap another client's write, so each record verifies itself, and one that is torn is read again.
 */

#include <edm_soc.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SERVER = 0, MOST_KEYS = 10000, MOST_OPERATIONS = 65535, MOST_PES = 32, MOST_TRIES = 100 };
enum { RECORD_WORDS = 25, SLOT_WORDS = 32 };

/* 100 bytes. `stamp` has the writer in its upper half, and the count of that writer's writes in its lower. */
struct record {
    uint32_t key, stamp, body[RECORD_WORDS - 2];
};

static _Alignas(4 * SLOT_WORDS) uint32_t store[MOST_KEYS][SLOT_WORDS];
/* For each key and writer, the latest count that this client has seen, and whether any client has written the key. */
static uint16_t latest[MOST_KEYS][MOST_PES];
static bool is_written[MOST_KEYS];
static uint16_t drawn_keys[MOST_OPERATIONS];
static bool drawn_writes[MOST_OPERATIONS];

enum { READS, READ_CYCLES, WRITES, WRITE_CYCLES, TORN, TALLIES };
static long long tallies[TALLIES], totals[TALLIES];
static uint32_t tally[TALLIES];
static long cycles, longest;

static uint32_t first_word(uint32_t key, uint32_t stamp) { return (key * 0x9E3779B1u ^ stamp) * 0x85EBCA6Bu; }

static void fill(struct record *record, uint32_t key, uint32_t stamp) {
    uint32_t word = first_word(key, stamp), step = word >> 7 | 1;
    record->key = key;
    record->stamp = stamp;
    for (int at = 0; at < RECORD_WORDS - 2; at++, word += step) record->body[at] = word;
}

static bool is_whole(const struct record *record, uint32_t key) {
    uint32_t word = first_word(key, record->stamp), step = word >> 7 | 1, wrong = record->key ^ key;
    for (int at = 0; at < RECORD_WORDS - 2; at++, word += step) wrong |= record->body[at] ^ word;
    return !wrong;
}

static _Noreturn void refuse(const char *cause, uint32_t key) {
    fprintf(stderr, "PE %d: the record of key %lu %s\n", shmem_my_pe(), (unsigned long)key, cause);
    shmem_global_exit(1);
}

/* No record may be older than one of the same writer's that this client has read or written. */
static void note(uint32_t key, uint32_t stamp) {
    uint32_t writer = stamp >> 16, count = stamp & 0xFFFF;
    if (writer >= MOST_PES || count < latest[key][writer] || (writer == SERVER && is_written[key])) {
        refuse("is stale", key);
    }
    latest[key][writer] = count;
    is_written[key] = writer != SERVER;
}

static void get(uint32_t key, struct record *record) {
    for (int tries = 0; tries < MOST_TRIES; tries++, tally[TORN]++) {
        uint32_t start = edm_soc_cycles();
        shmem_getmem(record, store[key], sizeof *record, SERVER);
        tally[READ_CYCLES] += edm_soc_cycles() - start;
        tally[READS]++;
        if (is_whole(record, key)) {
            note(key, record->stamp);
            return;
        }
    }
    refuse("is wrong", key);
}

static void put(uint32_t key, struct record *record) {
    fill(record, key, (uint32_t)shmem_my_pe() << 16 | ++tally[WRITES]);
    uint32_t start = edm_soc_cycles();
    shmem_putmem(store[key], record, sizeof *record, SERVER);
    tally[WRITE_CYCLES] += edm_soc_cycles() - start;
    note(key, record->stamp);
}

static uint32_t random_below(uint32_t limit) {
    static uint32_t state;
    if (!state) state = 0x9E3779B9u * (shmem_my_pe() + 1);
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return (uint64_t)state * limit >> 32;
}

/* The weight of key k + 1 is that of key k times (k / (k + 1))^0.99, which (200k + 1) / (200k + 199) is within 0.1% of. */
static void draw(int keys, int operations, int writes_in_100) {
    static uint32_t up_to[MOST_KEYS];
    uint32_t total = 0, weight = 1 << 24;
    for (uint32_t k = 1; k <= (uint32_t)keys; k++) {
        up_to[k - 1] = total += weight;
        weight -= (weight * 198 + 100 * k) / (200 * k + 199);
    }
    for (int at = 0; at < operations; at++) {
        uint32_t point = random_below(total), low = 0, high = keys - 1;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (point < up_to[middle]) high = middle; else low = middle + 1;
        }
        drawn_keys[at] = low;
        drawn_writes[at] = random_below(100) < (uint32_t)writes_in_100;
    }
}

int main(int argc, char **argv) {
    shmem_init();
    const char *workload = argc > 1 ? argv[1] : "A";
    int keys = argc > 2 ? atoi(argv[2]) : 1000, operations = argc > 3 ? atoi(argv[3]) : 1000;
    bool is_server = shmem_my_pe() == SERVER, modifies = *workload == 'F';
    if (strlen(workload) != 1 || !strchr("ABF", *workload) || keys < 1 || keys > MOST_KEYS || operations < 1 ||
        operations > MOST_OPERATIONS || shmem_n_pes() < 2) {
        if (is_server) fprintf(stderr, "give A, B or F, up to %d keys and %d operations, and 2 nodes or more\n",
                               MOST_KEYS, MOST_OPERATIONS);
        shmem_finalize();
        return 2;
    }
    for (int key = 0; is_server && key < keys; key++) fill((struct record *)store[key], key, 0);
    if (!is_server) draw(keys, operations, *workload == 'B' ? 5 : 50);
    shmem_barrier_all();

    uint32_t start = edm_soc_cycles();
    for (int at = 0; !is_server && at < operations; at++) {
        struct record record;
        if (!drawn_writes[at] || modifies) get(drawn_keys[at], &record);
        if (drawn_writes[at]) put(drawn_keys[at], &record);
    }
    cycles = edm_soc_cycles() - start;

    for (int at = 0; at < TALLIES; at++) tallies[at] = tally[at];
    shmem_longlong_sum_reduce(SHMEM_TEAM_WORLD, totals, tallies, TALLIES);
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, &longest, &cycles, 1);
    if (is_server) {
        printf("{\"cycles\": %ld, \"reads\": %lld, \"read_cycles\": %lld, \"writes\": %lld, \"write_cycles\": %lld, "
               "\"torn\": %lld}\n", longest, totals[READS], totals[READ_CYCLES], totals[WRITES],
               totals[WRITE_CYCLES], totals[TORN]);
    }
    shmem_finalize();
    return 0;
}
