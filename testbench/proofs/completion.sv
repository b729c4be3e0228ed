// The initiator's half of `committed`. Whatever arrives on the wire and whatever the user does, a
// command completes so only if it is a reflect, and a verdict that says so has come from its target,
// with its tag and its generation, since it began.
//
// With `KEEPS_QUEUE` the queue of completions is proved to give out what it took. Without, which suits
// many tags, it is left out and that is assumed.
module proof (
    input wire clk,
    input wire rst,
    input wire cmd_valid,
    input wire [3:0] cmd_op,
    input wire [5:0] cmd_tag,
    input wire [9:0] cmd_node,
    input wire done_ready
);
    localparam TAG = `TAG, ACK = 4, COMMITTED = 2, WRITE_REFLECT = 2, REFLECT = 3;

    wire cmd_ready, done_valid;
    wire [5:0] done_tag;
    wire [3:0] done_status;
    edm_node dut (
        .clk(clk), .rst(rst),
        .cmd_valid(cmd_valid), .cmd_ready(cmd_ready), .cmd_op(cmd_op), .cmd_tag(cmd_tag), .cmd_node(cmd_node),
        .done_valid(done_valid), .done_ready(done_ready), .done_tag(done_tag), .done_status(done_status)
    );

    // From inside: the last command begins, under this generation; a one-block message comes from the PHY.
    wire begins, tick, short_valid, beat_valid;
    wire [6:0] new_generation;
    wire [35:0] short;

    reg [5:0] next_tag = 0;
    reg [9:0] next_node = 0, node = 0;
    reg [6:0] generation = 0;
    reg next_reflects = 0, reflects = 0, heard = 0, completed_before = 0;
    reg [2:0] ticked = 0;
    reg arrived = 0;
    reg [29:0] arrival = 0;
    wire is_done = done_valid && done_tag == TAG;
    always @(posedge clk) begin
        ticked <= {ticked, tick};
        if (cmd_valid && cmd_ready)
            {next_tag, next_node, next_reflects} <=
                {cmd_tag, cmd_node, cmd_op == WRITE_REFLECT || cmd_op == REFLECT};
        {arrived, arrival} <= {short_valid && !rst, short[29:0]};
        if (arrived && arrival == {generation, 4'(COMMITTED), 6'(TAG), node, 3'(ACK)}) heard <= 1;
        if (is_done && done_ready) {reflects, completed_before} <= 2'b01;
        if (begins && next_tag == TAG)
            {node, generation, reflects, heard} <= {next_node, new_generation, next_reflects, 1'b0};
        if (rst) reflects <= 0;
    end

    // A completion that finds the queue empty is shown at once, and pushed only if it is not taken.
    wire push, from_queue;
    wire [9:0] pushed;
    wire is_pushed = push && pushed[5:0] == TAG;
    reg queued = 0;
    reg [3:0] queued_status = 0;
    wire is_faithful = !(is_done && from_queue) || queued && done_status == queued_status;
    always @(posedge clk) begin
        if (is_done && done_ready) queued <= 0;
        if (is_pushed) {queued, queued_status} <= {1'b1, pushed[9:6]};
        if (rst) queued <= 0;
    end

    always @* begin
        // Ticks are hundreds of cycles apart, and a cycle brings one block.
        assume (!tick || ticked == 0);
        assume (!short_valid || !beat_valid);
        assume (`KEEPS_QUEUE || is_faithful);

        one_completion_at_a_time: assert (!(is_pushed || is_done && !from_queue) || !queued);
        queue_gives_what_it_took: assert (is_faithful);
        committed_needs_a_verdict: assert (!is_done || done_status != COMMITTED || reflects && heard);

        commits_under_a_used_tag: cover (is_done && done_status == COMMITTED && completed_before);
    end
endmodule
