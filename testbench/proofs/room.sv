// One port's ingress in the whole switch, whatever comes down its cable and whatever the other ports do:
// a granted chunk enters only a slot that is free, and the crossbar reads only a slot that holds one.
//
// `scheduler.sv` proves what this assumes of the grants, and `buffer.sv` what it assumes of a chunk's arrival.
module proof (
    input wire clk,
    input wire rst
);
    localparam WINDOW = `WINDOW, SLOTS = 1 << $clog2(WINDOW);
    // As in `scheduler.sv`.
    localparam ITERATION = 3, LAG = 3;

    edm_switch dut (.clk(clk), .rst(rst));

    // What the port asks of the scheduler, and what it gets.
    wire [31:0] waiting, grant;
    // Signals inside, each named after its block. A slot's lowest bit says that it is an eager write's.
    wire reset, buffer_pushes, buffer_open, reader_busy, reader_ends, reader_withdrawing;
    wire reader_crossbar_starts, reader_is_requesting;
    wire [4:0] buffer_written, reader_reading, reader_slot, grants_issued, grants_oldest;
    wire grants_accepted, reader_following, reader_available, reader_at_last;
    wire tracker_started, tracker_withdrawn, grants_left;
    wire [SLOTS-1:0] grants_awaited;
    wire [10:0] grants_named;
    wire [15:0] grants_to_match_read_address;
    wire [$clog2(WINDOW+1)-1:0] grants_in_use, grants_window;

    wire enters = buffer_pushes && !buffer_open && !buffer_written[0];
    wire is_reading = reader_busy && !reader_reading[0];
    wire leaves = is_reading && reader_ends && !reader_withdrawing;
    wire [SLOTS-1:0] entering = enters << buffer_written[4:1], leaving = leaves << reader_reading[4:1];
    reg [SLOTS-1:0] held = 0;
    // A chunk starts to cross when it has asked to, or else as it enters.
    wire starts = reader_crossbar_starts && !reader_slot[0];
    wire [SLOTS-1:0] present = reader_is_requesting ? held & ~leaving : entering;
    reg [ITERATION-1:0] was_waiting = 0;
    reg [ITERATION+LAG-2:0] was_granted = 0;
    // The grant table's RAM is taken to give what was written: the high bits of each slot's last ticket.
    reg [5*SLOTS-1:0] tickets = 0;
    wire [4:0] named = tickets[5*(grants_to_match_read_address & (SLOTS - 1)) +: 5];
    always @(posedge clk) begin
        if (grant != 0) tickets[5*(grants_issued & (SLOTS - 1)) +: 5] <= grants_issued;
        held <= reset ? 0 : held & ~leaving | entering;
        was_waiting <= {was_waiting, |waiting};
        was_granted <= reset ? 0 : {was_granted, |grant};
    end

    // The first ticket that has not begun to cross, once the table has caught up, and how many follow.
    wire [4:0] first = grants_oldest + tracker_started - tracker_withdrawn, out = grants_issued - first;
    wire crosses = is_reading && !reader_withdrawing;
    reg [4:0] chunks;
    reg slots_agree;
    integer slot;
    always @* begin
        chunks = 0;
        slots_agree = 1;
        for (slot = 0; slot < SLOTS; slot = slot + 1) begin
            chunks = chunks + held[slot];
            slots_agree = slots_agree && (((slot - first) & (SLOTS - 1)) < out
                ? grants_awaited[slot] != held[slot] && tickets[5*slot +: 5] == 5'(first + ((slot - first) & (SLOTS - 1)))
                : !grants_awaited[slot] && held[slot] == (crosses && reader_reading[4:1] == slot));
        end
    end

    always @* begin
        assume (grant == 0 || was_waiting[ITERATION-1] && was_granted == 0);
        assume (((grants_named[10:6] ^ named) & ~(SLOTS - 1)) == 0);
        assume (reset || !(grants_accepted && buffer_open));
        assume (reset || !(crosses && reader_following) || buffer_open);

        // The buffer holds `window` granted chunks at most. One enters only a free slot, and the crossbar
        // reads only a slot that holds one.
        chunks_fit: assert (reset || chunks <= WINDOW);
        no_overwrite: assert (reset || (entering & held) == 0 && (!enters || entering != 0));
        reads_a_chunk: assert (reset || (!crosses || held[reader_reading[4:1]])
            && (!starts || present[reader_slot[4:1]]));

        // The rest of the invariant.
        accounts: assert (reset || grants_in_use <= WINDOW && grants_window <= WINDOW
            && grants_in_use == out + crosses + grants_left + 32'd0 && slots_agree);
        reader: assert (reset || (!crosses || reader_reading[4:1] == ((first - 1) & (SLOTS - 1))
                && tickets[5*reader_reading[4:1] +: 5] == 5'(first - 1))
            && (!reader_at_last || reader_available || !reader_busy)
            && (!reader_busy || reader_available || reader_following)
            && (!reader_busy || !reader_withdrawing || reader_at_last));
        request: assert (reset || !reader_is_requesting || reader_slot[0]
            || reader_slot[4:1] == (grants_oldest & (SLOTS - 1)));

        second_chunk: cover (enters && chunks == 1);
        chunk_leaves: cover (leaves);
    end
endmodule
