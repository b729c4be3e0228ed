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

    // The cable's blocks, its messages, and the blocks that are ahead of each message on its way down.
    reg [9:0] flying = 0, ahead [0:1];
    reg [35:0] down [0:1], back [0:1];
    // The blocks in the queues, and those that the sender may send on its last look.
    reg [9:0] level = 0, budget = 0;
    reg has_lost = 0, has_fallen = 0;

    wire arrives = passes && flying != 0 && !is_lost;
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
        .short_valid({gives_down[1] && ahead[gives_down[0]] == 0, gives_back[1]}),
        .short0(back[gives_back[0]]), .short1(down[gives_down[0]])
    );

    // Signals inside.
    wire [10:0] spent, limit, count;
    wire [6:0] change;
    wire [15:0] total;
    wire [1:0] reported, was_asked;
    wire known, credit_due;

    integer i;
    initial for (i = 0; i < 2; i = i + 1) {ahead[i], down[i], back[i]} = 0;
    always @(posedge clk) begin
        flying <= flying + sends - (passes && flying != 0);
        level <= rst[RECEIVER] ? 0 : level + stores - leaving[0] - leaving[1];
        budget <= has_credit ? BURST : budget - sends;
        for (i = 0; i < 2; i = i + 1) begin
            ahead[i] <= ahead[i] - (passes && ahead[i] != 0);
            if (keeps_down[i] && down_valid && ready[SENDER])
                {ahead[i], down[i]} <= {flying - (passes && flying != 0), down_data};
            if (keeps_back[i] && back_valid && ready[RECEIVER]) back[i] <= back_data;
            if (rst[SENDER]) {ahead[i], down[i], back[i]} <= 0;
        end
        if (rst[SENDER]) {flying, budget} <= 0;
        has_lost <= has_lost || passes && flying != 0 && is_lost;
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

    wire signed [12:0] on_cable = flying, free = SIZE - level - flying;
    wire has_report = reported[0] || was_asked[0];
    wire [1:0] is_near, report_is_true, credit_is_room;
    genvar place;
    for (place = 0; place < 2; place = place + 1) begin : places
        wire is_report = is_ours(down[place], 1), is_credit = is_ours(back[place], 0);
        wire signed [12:0] unreported = less(spent, down[place][13:3]), behind = flying - ahead[place];
        wire signed [12:0] spare = less(back[place][13:3], spent);
        assign is_near[place] = (!is_report || unreported < DRIFT) && (!is_credit || spare > -DRIFT);
        assign report_is_true[place] = ahead[place] <= flying && (!is_report || unreported >= behind);
        assign credit_is_room[place] = !is_credit || spare <= free;
    end
    wire [15:0] counted = total + {{9{change[6]}}, change};

    always @* begin
        assume (!sends || budget != 0);
        assume (&is_near && (!has_report || less(spent, count) < DRIFT) && (!known || less(limit, spent) > -DRIFT));

        // No block arrives while the queues hold all that one of them can.
        never_overflows: assert (level + stores <= SIZE);

        // The rest of the invariant. The occupancy is right, the receiver's count and each report are never ahead of the
        // cable's end, each credit is room that the queues have, and what is on the cable or decided on fits too.
        knows_what_it_holds: assert (counted % (2 * SIZE) == level);
        counts_no_more_than_came: assert (&report_is_true && (!has_report || less(spent, count) >= on_cable));
        waits_for_a_report: assert (reported[0] || !(credit_due || reported[1] || was_asked[1]));
        promises_only_room: assert (&credit_is_room && (!known || less(limit, spent) <= free));
        spends_only_promises: assert (level + flying + budget <= SIZE && budget <= BURST);

        fills: cover (level == `FULL);
        goes_on_after_a_loss_and_a_fall: cover (has_fallen && known && stores);
    end
endmodule
