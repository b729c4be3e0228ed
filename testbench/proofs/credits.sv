// The two halves of a lane's flow control, and a cable between them that loses whatever it likes: the
// sender never exceeds the room of the receiver's first queue.
module proof (
    input wire clk,
    input wire rst,
    input wire link_up,
    // The sender: it spends a unit, and that unit is for the watched queue.
    input wire spends, aims,
    input wire sender_settled, report_ready,
    // The cable.
    input wire loses_unit, loses_report, loses_credit,
    // The receiver: it fails to count a unit that it stores, and it frees one.
    input wire overlooks, frees,
    input wire receiver_settled, credit_ready,
    input wire [15:0] receiver_open,
    input wire [3:0] room
);
    localparam SIZE = `SIZE, BASE = `BASE, NEED = `NEED;
    // Units that may be spent between the count that `open` was judged on and the cycle after it shows.
    localparam LAG = 2;
    // How far a count may fall behind for want of a report or a credit. The counts wrap at 8,192.
    localparam DRIFT = 2000;

    wire [15:0] sender_open;
    wire report_valid, credit_valid;
    wire [35:0] report, credit;
    // Two cycles of cable in each direction. The top bit of a message says that there is one.
    reg [1:0] units = 0, aimed = 0;
    reg [36:0] report0 = 0, report1 = 0, credit0 = 0, credit1 = 0;
    wire stores = aimed[1] && !loses_unit;

    edm_lane dut (
        .clock(clk), .reset(rst), .link_up(link_up),
        .spend({3'd0, spends}), .sender_open(sender_open), .sender_settled(sender_settled),
        .report_valid(report_valid), .report_ready(report_ready), .report_data(report),
        .to_sender_valid(credit1[36] && !loses_credit), .to_sender(credit1[35:0]),
        .received({12'd0, units[1] && !loses_unit && !overlooks}),
        .receiver_open(receiver_open), .room({9'd0, room}), .receiver_settled(receiver_settled),
        .credit_valid(credit_valid), .credit_ready(credit_ready), .credit_data(credit),
        .to_receiver_valid(report1[36] && !loses_report), .to_receiver(report1[35:0])
    );

    // Signals inside.
    wire [12:0] sent, last, count, reported;
    wire [15:0] queues;
    wire heard, known, adopting;

    // The units in the watched queue, and those that the sender may still spend on its last look.
    reg [4:0] level = 0, budget = 0;
    reg has_lost_credit = 0;
    always @(posedge clk) begin
        units <= {units, spends};
        aimed <= {aimed, spends && aims};
        {report1, report0} <= {report0, report_valid && report_ready, report};
        {credit1, credit0} <= {credit0, credit_valid && credit_ready, credit};
        level <= level + stores - (frees && level != 0);
        budget <= sender_open[0] ? NEED - LAG : budget - (spends && budget != 0);
        has_lost_credit <= has_lost_credit || credit1[36] && loses_credit;
        // A link stays down for longer than its cable holds anything.
        if (rst || !link_up) {units, aimed, report0, report1, credit0, credit1, budget} <= 0;
    end

    // The units that have reached the cable's end, and how far each count is from that.
    wire [12:0] passed = sent - units[0] - units[1];
    wire signed [12:0] uncounted = passed + BASE - count;
    wire signed [12:0] unreported = passed + BASE - reported;
    wire signed [12:0] promised = last + NEED - passed;
    wire signed [12:0] free = SIZE - level;

    always @* begin
        assume (!(spends && aims) || budget != 0);
        assume (!receiver_open[0] || level + BASE + room <= SIZE);
        assume (!known || uncounted < DRIFT);
        assume (!adopting || unreported < DRIFT);
        assume (!heard || promised > -DRIFT);

        // No unit arrives for a queue that is full.
        never_exceeds: assert (level + stores <= SIZE);

        // The rest of the invariant. The receiver's count is never ahead of the sender's, the credit that the
        // sender holds is room that the queue has, and what is on the cable or decided on fits too.
        counts_no_more_than_came: assert ((!known || uncounted >= 0) && (!adopting || unreported >= 0));
        promises_only_room: assert (!(heard && queues[0]) || promised <= free);
        spends_only_promises: assert (level + aimed[0] + aimed[1] + budget <= SIZE && budget <= NEED - LAG);

        fills: cover (level == SIZE);
        goes_on_after_a_loss: cover (has_lost_credit && level != 0);
    end
endmodule
