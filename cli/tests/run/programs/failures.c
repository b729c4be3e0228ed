/* What the driver reports. PE 1's cable is to be cut from cycle 20,000 for good. */

#include <edm.h>
#include <edm_soc.h>
#include <edm_switch.h>

#include "check.h"

enum { KEY = 0x5A, PAGE = 4096 };

static _Alignas(PAGE) uint32_t page[PAGE / 4];
static volatile uint32_t *const window = (uint32_t *)EDM_SOC_WINDOWS;
static struct edm_failure last;
static volatile int failures, changes, refusals;

static void on_failure(void) { failures += edm_take_failure(&last); }
static void on_link(void) { changes++; }
static void on_refusal(const struct shmemx_failure *it) { refusals += it->status == EDM_NODE_STATUS_UNREACHABLE; }

static void expect(enum edm_failure_source source, edm_status status, uintptr_t address) {
    for (uint32_t start = edm_soc_cycles(); !failures && edm_soc_cycles() - start < 100;) {}
    CHECK(failures == 1 && last.source == source && last.status == status && last.address == address);
    failures = 0;
}

static void windows(void) {
    edm_open_window(0, EDM_SOC_WINDOWS, PAGE, 1, (uintptr_t)page, KEY);
    window[3] = 7;
    CHECK(window[3] == 7 && window[2] == 0 && failures == 0);
    edm_open_window(0, EDM_SOC_WINDOWS, PAGE, 1, (uintptr_t)page, KEY + 1);
    CHECK(window[3] == 0);
    expect(EDM_LOAD, EDM_NODE_STATUS_DENIED, EDM_SOC_WINDOWS + 12);
    window[5] = 1;
    expect(EDM_STORE, EDM_NODE_STATUS_DENIED, EDM_SOC_WINDOWS + 20);
    window[PAGE] = 1;
    expect(EDM_STORE, EDM_NODE_STATUS_UNREACHABLE, EDM_SOC_WINDOWS + 4 * PAGE);
    edm_open_window(0, EDM_SOC_WINDOWS, PAGE, 1, (uintptr_t)page, KEY);
}

static void commands(void) {
    CHECK(edm_short(EDM_NODE_OP_SWAP, 1, 0, (uintptr_t)page, 4, 1, 0, NULL) == EDM_NODE_STATUS_DENIED);
    expect(EDM_SHORT_COMMAND, EDM_NODE_STATUS_DENIED, (uintptr_t)page);
    edm_status status;
    uint32_t count = edm_rings.produced;
    edm_submit((struct edm_descriptor){.op = 99, .length = 8});
    CHECK(edm_wait(&status)->op == 99 && status == EDM_NODE_STATUS_DENIED);
    expect(EDM_DESCRIPTOR, EDM_NODE_STATUS_DENIED, count);
    uint32_t word;
    shmem_get(&word, page + 3, 1, 1);
    CHECK(word == 7 && failures == 0);
}

static void management(bool has_right) {
    uint32_t value;
    if (!has_right) {
        CHECK(edm_read_switch(EDM_SWITCH_CORE_ID, &value) == EDM_NODE_STATUS_DENIED);
        CHECK(edm_write_switch(EDM_SWITCH_GROUP_MEMBERS(0), 0) == EDM_NODE_STATUS_DENIED);
        return;
    }
    CHECK(edm_succeeded(edm_read_switch(EDM_SWITCH_CORE_ID, &value)) && value == EDM_SWITCH_CORE_ID_VALUE);
    CHECK(edm_succeeded(edm_read_switch(EDM_SWITCH_GROUP_REDUCTIONS(0), &value)) && value == 1);
    CHECK(edm_succeeded(edm_read_switch(EDM_SWITCH_GROUP_MEMBERS(0), &value)) && value == 3);
    CHECK(edm_succeeded(edm_read_switch(EDM_SWITCH_LANE_DROPPED(0), &value)) && value == 0);
    CHECK(edm_write_switch(EDM_SWITCH_CORE_ID, 0) == EDM_NODE_STATUS_FAILED);
    CHECK(edm_read_switch(0xFFFC, &value) == EDM_NODE_STATUS_FAILED);
}

int main(void) {
    shmem_init();
    edm_on_interrupt(EDM_CAUSE(FAILURE), on_failure);
    edm_on_interrupt(EDM_CAUSE(LINK), on_link);
    management(shmem_my_pe() == 0);
    shmem_barrier_all();
    uint32_t value;
    if (shmem_my_pe() == 1) {
        while (!changes) {}
        CHECK(!edm_link_is_up() && edm_read_switch(0, &value) == EDM_NODE_STATUS_UNREACHABLE);
    } else {
        windows();
        commands();
        do CHECK(edm_succeeded(edm_read_switch(EDM_SWITCH_LANE_STATUS(1), &value)));
        while (value);
        CHECK(window[3] == 0);
        expect(EDM_LOAD, EDM_NODE_STATUS_UNREACHABLE, EDM_SOC_WINDOWS + 12);
        shmemx_set_failure_handler(on_refusal);
        shmem_put(page, page, 100, 1);
        CHECK(refusals == 1 && changes == 0);
    }
    puts("passed");
    return 0;
}
