// One class's credits at both ends of an uplink, and the count of what the receiver's queues hold: those never
// hold more than `uplink_queue` blocks together.
//
// The cable may lose any block, and keep any number of them for any time. It may keep two one-block messages in each
// direction, and give them out at any later time, in any order and any number of times. Only, nothing overtakes a block.
module proof (
    input wire clk,
    // Each end is reset, and finds the link up. It reports its count, and the link takes its message.
    input wire [1:0] rst, up, refresh, ready,
    // The sender sends a block.
    input wire sends,
    // A block leaves the cable; it was lost; it is for no queue; it is for the second one.
    input wire passes, is_lost, is_stray, is_second,
    // Each of the receiver's queues gives up a block.
    input wire [1:0] frees,
    // For each direction, the places that keep the message which enters the cable, and the one that is given out.
    input wire [1:0] keeps_down, keeps_back, gives_down, gives_back,
    // The traffic of the opposite direction.
    input wire other_sent, other_received,
    input wire [15:0] other_held
);
    localparam SIZE = `SIZE, CLASS = `CLASS, CREDIT = `CREDIT;
    // The blocks that may still be sent after a cycle with `has_credit`: a message, and what waits before the link.
    localparam BURST = `BURST;
    // How far one count may fall behind another. They wrap at 2,048.
    localparam DRIFT = 1000;
    localparam SENDER = 0, RECEIVER = 1;

    // The blocks that have entered the cable, and have left it. Its messages, and for each on its way down the blocks
    // that entered before it.
    reg [10:0] entered = 0, passed = 0, behind [0:1];
    reg [35:0] down [0:1], back [0:1];
    wire [10:0] flying = entered - passed;
    // The blocks in the queues, and those that the sender may send on its last look.
    reg [9:0] level = 0, budget = 0;
    reg has_lost = 0, has_fallen = 0;

    wire leaves = passes && flying != 0, arrives = leaves && !is_lost;
    wire stores = arrives && !is_stray && !rst[RECEIVER];
    wire [1:0] leaving = frees & {level > 1, level > 0} & {2{!rst[RECEIVER]}};
    wire has_credit, down_valid, back_valid;
    wire [35:0] down_data, back_data;

    edm_uplink dut (
        .clock(clk), .reset(rst), .refresh(refresh),
        // A reset of the sender takes the link down, for longer than the cable holds anything.
        .link_up({up[RECEIVER] && !rst[SENDER], up[SENDER]}),
        .sent({other_sent, sends}), .has_credit(has_credit),
        .received({arrives, other_received}), .other_held(other_held),
        .entering({30'd0, stores && is_second, stores && !is_second}), .leaving({30'd0, leaving}),
        .out0_valid(down_valid), .out0_ready(ready[SENDER]), .out0_data(down_data),
        .out1_valid(back_valid), .out1_ready(ready[RECEIVER]), .out1_data(back_data),
        .short_valid({gives_down[1] && less(passed, behind[gives_down[0]]) >= 0, gives_back[1]}),
        .short0(back[gives_back[0]]), .short1(down[gives_down[0]])
    );

    // Signals inside: the sender's, the receiver's and the occupancy's.
    wire [10:0] spent, limit, count, offer;
    wire signed [10:0] spare, room;
    wire known, was_known, credit_due;
    wire [1:0] reported, was_asked;
    wire signed [6:0] change;
    wire signed [15:0] total;

    integer i;
    initial for (i = 0; i < 2; i = i + 1) {behind[i], down[i], back[i]} = 0;
    always @(posedge clk) begin
        entered <= entered + sends;
        passed <= passed + leaves;
        level <= rst[RECEIVER] ? 0 : level + stores - leaving[0] - leaving[1];
        budget <= has_credit ? BURST : budget - sends;
        for (i = 0; i < 2; i = i + 1) begin
            if (keeps_down[i] && down_valid && ready[SENDER]) {behind[i], down[i]} <= {entered, down_data};
            if (keeps_back[i] && back_valid && ready[RECEIVER]) back[i] <= back_data;
            if (rst[SENDER]) {behind[i], down[i], back[i]} <= 0;
        end
        if (rst[SENDER]) {entered, passed, budget} <= 0;
        has_lost <= has_lost || leaves && is_lost;
        has_fallen <= has_fallen || has_lost && known && !up[SENDER];
    end

    function is_ours(input [35:0] message, input is_report);
        is_ours = message[2:0] == CREDIT && message[14] == CLASS && message[15] == is_report;
    endfunction

    // The difference of two counts.
    function signed [12:0] less(input [10:0] a, input [10:0] b);
        reg [10:0] difference;
        begin
            difference = a - b;
            less = {{2{difference[10]}}, difference};
        end
    endfunction

    // The room in the queues, and what the blocks on the cable will leave of it.
    wire signed [12:0] free = SIZE - level, unclaimed = free - flying;
    wire signed [12:0] uncounted = less(passed, count), offered = less(offer, passed), promised = less(limit, passed);
    wire signed [12:0] unspent = promised - flying;
    wire has_report = reported[0] || was_asked[0];
    wire [1:0] is_near, report_is_true, credit_is_room;
    genvar place;
    for (place = 0; place < 2; place = place + 1) begin : places
        wire is_report = is_ours(down[place], 1), is_credit = is_ours(back[place], 0);
        wire signed [12:0] credited = less(back[place][13:3], passed);
        assign is_near[place] = (!is_report || less(passed, behind[place]) < DRIFT) && (!is_credit || credited > -DRIFT);
        assign report_is_true[place] = !is_report || down[place][13:3] == behind[place];
        assign credit_is_room[place] = !is_credit || credited <= free;
    end

    always @* begin
        assume (!sends || budget != 0);
        assume (&is_near && (!has_report || uncounted < DRIFT) && (!known || unspent > -DRIFT));

        // No block arrives while the queues hold all that one of them can.
        never_overflows: assert (level + stores <= SIZE);

        // The rest of the invariant, along the way that room takes. The occupancy is right, the receiver's count is never
        // ahead of the cable's end, each credit is room that the queues have, and what is sent or decided on fits too.
        knows_what_it_holds: assert (total + change == $signed({1'b0, level}) && total <= SIZE && change >= -2 && change <= 1);
        counts_no_more_than_came: assert (spent == entered && &report_is_true && (!has_report || uncounted >= 0));
        waits_for_a_report: assert (reported[0] || !(credit_due || reported[1] || was_asked[1]));
        knows_its_room: assert (room <= free && room >= -16);
        offers_only_room: assert (!reported[0] || offered <= free && offered > -DRIFT - 20);
        first_credit_is_room: assert (credit_is_room[0]);
        second_credit_is_room: assert (credit_is_room[1]);
        promises_only_room: assert (!known || promised <= free);
        spares_only_room: assert (!was_known || spare <= unclaimed + 1);
        waits_for_credit: assert (!has_credit || unclaimed > BURST);
        spends_only_promises: assert (unclaimed >= $signed({1'b0, budget}) && budget <= BURST);

        fills: cover (level == `FULL);
        goes_on_after_a_loss_and_a_fall: cover (has_fallen && known && stores);
    end
endmodule
