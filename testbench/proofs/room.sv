// One port's ingress in the whole switch, whatever comes down its cable: it never holds more than
// WINDOW chunks, nor one of more than LONGEST blocks.
//
// `scheduler.sv` proves what this assumes of the grants. `buffer.sv` proves what it assumes of the
// buffer's output, and that such chunks fit in the buffer.
module proof (
    input wire clk,
    input wire rst
);
    localparam WINDOW = `WINDOW, LONGEST = `LONGEST, SLOTS = 1 << $clog2(WINDOW);
    // As in `scheduler.sv`.
    localparam ITERATION = 3, LAG = 3;

    edm_switch dut (.clk(clk), .rst(rst));

    // The two ends of the buffer. The top bit of a block says that it ends its chunk.
    wire push, out_valid, out_ready;
    wire [64:0] push_data, out_data;
    // What the port asks of the scheduler, and what it gets.
    wire [31:0] waiting, grant;
    // Signals inside, each named after its block.
    wire [SLOTS-1:0] ledger_awaited;
    wire [4:0] ledger_issued, ledger_swept, ledger_ticket;
    wire [$clog2(WINDOW+1)-1:0] ledger_buffered, ledger_window;
    wire [5:0] receiver_remaining;
    wire ledger_just_accepted, ledger_left, ingress_receiving, receiver_continues;
    wire stash_receiving;
    if (!`EAGER) assign stash_receiving = 0;

    wire enters = push && push_data[64];
    wire leaves = out_valid && out_ready && out_data[64];
    // Whole chunks in the buffer, and blocks so far of the one that is coming in.
    reg [4:0] whole = 0;
    reg [6:0] partial = 0;
    reg [ITERATION-1:0] was_waiting = 0;
    reg [ITERATION+LAG-2:0] was_granted = 0;
    always @(posedge clk) begin
        whole <= rst ? 0 : whole + enters - leaves;
        partial <= rst || enters ? 0 : partial + push;
        was_waiting <= {was_waiting, |waiting};
        was_granted <= rst ? 0 : {was_granted, |grant};
    end

    // The grants that are not accounted for, and those of them whose chunks may yet come.
    wire [4:0] out = ledger_issued - ledger_swept;
    reg [5:0] awaited;
    reg awaits_only_those;
    integer slot;
    always @* begin
        awaited = 0;
        awaits_only_those = 1;
        for (slot = 0; slot < SLOTS; slot = slot + 1) begin
            awaited = awaited + ledger_awaited[slot];
            if (ledger_awaited[slot] && ((slot - ledger_swept) & (SLOTS - 1)) >= out) awaits_only_those = 0;
        end
    end

    always @* begin
        assume (grant == 0 || was_waiting[ITERATION-1] && was_granted == 0);
        assume (!(out_valid && out_data[64]) || whole != 0);

        chunks_fit: assert (!push || whole < WINDOW);
        chunk_ends: assert (!push || partial < LONGEST);

        // The rest of the invariant.
        tickets: assert (out <= WINDOW && ledger_window <= WINDOW && awaits_only_those
            && (!ledger_just_accepted || ledger_awaited[ledger_ticket & (SLOTS - 1)] && partial == 1));
        room: assert (awaited + ledger_buffered <= WINDOW
            && ledger_buffered + ledger_just_accepted == whole + (partial != 0) + ledger_left + 32'd0);
        length: assert (ingress_receiving == (partial != 0) && (partial == 0 || enters
            || receiver_continues && partial + push + receiver_remaining < LONGEST));
        one_message: assert (!(stash_receiving && ingress_receiving));

        second_chunk: cover (enters && whole == 1);
        long_chunk: cover (enters && partial == 3);
        chunk_leaves: cover (leaves);
    end
endmodule
