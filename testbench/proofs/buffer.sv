// One port's ingress buffer, whatever comes down its cable and however the crossbar stalls: a message stays
// within its own cells, and a granted chunk leaves with the blocks that it came in with.
//
// It watches one slot, which the solver picks. `room.sv` proves what it assumes of the slots.
module proof (
    input wire clk,
    input wire rst,
    input wire [3:0] any_index
);
    localparam LONGEST = `LONGEST, LONGEST_EAGER = `LONGEST_EAGER, SLOTS = 1 << $clog2(`WINDOW);

    edm_switch dut (.clk(clk), .rst(rst));

    // Signals inside, each named after its block. A slot's lowest bit says that it is an eager write's.
    wire reset, buffer_pushes, buffer_open, buffer_reader_push_last;
    wire reader_busy, reader_ends, reader_withdrawing, reader_crossbar_moves;
    wire reader_crossbar_starts, reader_is_requesting, reader_following, grants_accepted;
    wire [4:0] buffer_written, reader_reading, reader_slot;
    wire [$clog2(LONGEST) - 1:0] buffer_offset, reader_offset;

    reg started = 0;
    reg [4:0] watched = 0;
    wire pushes = buffer_pushes && buffer_written == watched;
    wire is_reading = reader_busy && reader_reading == watched;
    wire reads = is_reading && reader_crossbar_moves && !reader_withdrawing;

    // The plain account of that slot: it holds a chunk, all of it, and so many blocks.
    reg held = 0, whole = 0;
    reg [5:0] blocks = 0;
    always @(posedge clk) begin
        started <= 1;
        if (!started) watched <= {any_index & 4'(SLOTS - 1), 1'b0};
        if (pushes) {held, whole, blocks} <= {1'b1, buffer_open && buffer_reader_push_last, blocks + 6'd1};
        if (reset || reads && reader_ends) {held, whole, blocks} <= 0;
    end

    always @* begin
        assume (reset || !(pushes && !buffer_open && held));
        assume (reset || !is_reading || reader_withdrawing || held);
        assume (reset || !(reader_crossbar_starts && reader_slot == watched)
            || (reader_is_requesting ? held && !(is_reading && reader_ends && !reader_withdrawing) : pushes && !buffer_open));

        // No chunk or eager write runs past its own cells. A chunk's blocks fill its slot in order, none is read
        // before it is written, and the chunk leaves with the length that it came in with.
        chunk_ends: assert (reset || !buffer_pushes || buffer_offset < (buffer_written[0] ? LONGEST_EAGER : LONGEST));
        blocks_keep_their_order: assert (reset || !pushes || buffer_offset == blocks);
        ends_keep_their_place: assert (reset || !reads
            || reader_offset < blocks && reader_ends == (whole && reader_offset + 6'd1 == blocks));
        one_at_a_time: assert (reset || !(grants_accepted && buffer_open)
            && (!is_reading || reader_withdrawing || !reader_following || buffer_open));

        cuts_through: cover (reads && !whole && reader_offset == 1);
        long_chunk_leaves: cover (reads && reader_ends && blocks == 4);
    end
endmodule
