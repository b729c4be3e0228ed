// The target's half of `committed`. Whatever arrives on the wire and whatever the memory and the
// application do, a verdict that says so leaves only for a request whose own range was offered, and
// whose offer the application took and then committed without being refused. It leaves once.
module proof (
    input wire clk,
    input wire rst,
    input wire app_ready,
    input wire answer_valid,
    input wire [7:0] answer_id,
    input wire answer_commit
);
    localparam GUARDS = `GUARDS, ACK = 4, COMMITTED = 2, UNKNOWN = 9;
    localparam VACANT = 0, FILLING = 1, ASKED = 4, DECIDED = 5;

    wire app_valid, refused;
    wire [7:0] app_id;
    wire [9:0] app_node;
    wire [5:0] app_tag;
    wire [39:0] app_address;
    edm_node dut (
        .clk(clk), .rst(rst),
        .app_valid(app_valid), .app_ready(app_ready), .app_id(app_id),
        .app_node(app_node), .app_tag(app_tag), .app_address(app_address),
        .app_answer_valid(answer_valid), .app_answer_id(answer_id),
        .app_answer_commit(answer_commit), .app_answer_refused(refused)
    );

    // From inside: the chunk that opens a guard, and the one-block message that is about to leave.
    wire [102:0] claim;
    wire [7:0] admit, vacant;
    wire short_valid, short_ready;
    wire [35:0] short;
    wire is_ack = short_valid && short[2:0] == ACK;
    wire [3:0] status = short[22:19];
    // A request's name: its generation, its tag and its node.
    wire [22:0] name = {short[29:23], short[18:13], short[12:3]};

    // A hint of which guard a verdict came from. A wrong hint could only fail the proof.
    wire hint_valid, hint_ready;
    wire [GUARDS-1:0] hint;
    reg [GUARDS-1:0] source = 0;
    always @(posedge clk) if (hint_valid && hint_ready) source <= hint;

    // The registers that the rest of the invariant speaks of.
    wire [3*GUARDS-1:0] states;
    wire [4*GUARDS-1:0] verdicts;
    wire [5*GUARDS-1:0] serials;
    wire [63*GUARDS-1:0] ranges;
    wire [GUARDS-1:0] offering;
    wire [3:0] current_status, previous_status;

    wire [GUARDS-1:0] is_own_offer, is_backed, is_open, is_orderly;
    for (genvar g = 0; g < GUARDS; g = g + 1) begin : account
        // The request that opened this guard last, and the one whose offer the application took last.
        reg [22:0] opener = 0, taken = 0;
        reg [39:0] address = 0;
        reg [7:0] id = 0;
        reg open = 0, just_committed = 0, committed = 0;
        wire is_answered = open && answer_valid && answer_id == id;
        always @(posedge clk) begin
            if (admit[g] && vacant[g]) {address, opener} <= claim[62:0];
            just_committed <= is_answered && answer_commit;
            if (is_answered) open <= 0;
            if (is_ack && short_ready && status == COMMITTED && source[g]) committed <= 0;
            if (just_committed && !refused) committed <= 1;
            if (app_valid && app_ready && app_id[2:0] == g)
                {taken, id, open, committed} <= {opener, app_id, 2'b10};
            if (rst) {open, just_committed, committed} <= 0;
        end
        assign is_own_offer[g] =
            app_id[2:0] == g && {app_address, app_tag, app_node} == {address, opener[15:0]};
        assign is_backed[g] = source[g] && committed && name == taken;
        assign is_open[g] = open;

        wire [2:0] state = states[3*g +: 3];
        wire says_committed = state != VACANT && verdicts[4*g +: 4] == COMMITTED;
        assign is_orderly[g] = state <= DECIDED
            && (state == VACANT || ranges[63*g +: 63] == {address, opener})
            && (state != ASKED || open && id == {serials[5*g +: 5], 3'(g)} && taken == opener)
            && (!says_committed || state == DECIDED && taken == opener
                && (committed || just_committed && !refused && !hint[g]))
            && (!hint[g] || state == DECIDED)
            && (!(is_ack && status == COMMITTED && source[g]) || state <= FILLING);
    end

    always @* begin
        offers_name_their_request: assert (!app_valid || is_own_offer != 0);
        committed_needs_a_commit: assert (!is_ack || status != COMMITTED || is_backed != 0);

        // The rest of the invariant.
        guards: assert (&is_orderly);
        choices: assert ($onehot0(offering) && $onehot0(hint) && $onehot0(source));
        acknowledgements: assert (current_status != COMMITTED && previous_status != COMMITTED);

        commits_with_another_pending: cover (is_ack && status == COMMITTED && is_open != 0);
        expires: cover (is_ack && status == UNKNOWN && (is_open & source) != 0);
    end
endmodule
