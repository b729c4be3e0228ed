// The target's part of `committed`. Whatever arrives on the wire and whatever the memory and the
// application do, a verdict that says so is made only for a request whose own range was offered, and
// whose offer the application took and then committed without being refused. It is made once.
//
// It follows the requests of one tag of one peer, among those of all others.
module proof (
    input wire clk,
    input wire rst,
    input wire app_ready,
    input wire answer_valid,
    input wire [7:0] answer_id,
    input wire answer_commit
);
    localparam GUARDS = `GUARDS, ACK = 4, COMMITTED = 2, UNKNOWN = 9, VERDICT = 3;
    localparam [15:0] NAME = {6'(`TAG), 10'(`NODE)};
    localparam [39:0] ADDRESS = 'h5A3;

    wire app_valid, refused;
    wire [7:0] app_id;
    wire [9:0] app_node;
    wire [5:0] app_tag;
    wire [39:0] app_address;
    edm_node dut (
        .clk(clk), .rst(rst),
        .app_valid(app_valid), .app_ready(app_ready), .app_id(app_id), .app_node(app_node), .app_tag(app_tag),
        .app_address(app_address), .app_answer_valid(answer_valid), .app_answer_id(answer_id),
        .app_answer_commit(answer_commit), .app_answer_refused(refused)
    );

    // From inside: the chunk that opens a guard, and the answer on its way to the response cache.
    wire [64:0] claim;
    wire [7:0] admit, vacant;
    wire out_valid, out_ready;
    wire [38:0] out;
    wire [2:0] welcome_kind, hello_kind;
    wire is_ack = out_valid && out[2:0] == ACK;
    wire is_ours = is_ack && out[18:3] == NAME;
    wire [3:0] status = out[22:19];
    // A hint of which guard a verdict comes from. A wrong hint could only fail the proof.
    wire [GUARDS-1:0] source;

    wire is_offered = {app_tag, app_node} == NAME;
    wire [GUARDS-1:0] is_own_offer, is_backed, is_open;
    for (genvar g = 0; g < GUARDS; g = g + 1) begin : account
        // One of these requests opened the guard last; the application holds its offer; has committed it.
        reg opened = 0, open = 0, just_committed = 0, committed = 0;
        reg opened_there = 0;
        reg [7:0] id = 0;
        wire is_answered = open && answer_valid && answer_id == id;
        always @(posedge clk) begin
            if (admit[g] && vacant[g]) begin
                {opened, opened_there} <= {claim[15:0] == NAME, claim[64:25] == ADDRESS};
                {open, committed} <= 0;
            end
            just_committed <= is_answered && answer_commit;
            if (is_answered) open <= 0;
            if (just_committed && !refused) committed <= 1;
            if (is_ours && out_ready && status == COMMITTED && source[g]) committed <= 0;
            if (app_valid && app_ready && app_id[2:0] == g) {id, open} <= {app_id, is_offered};
            if (rst) {open, just_committed, committed} <= 0;
        end
        assign is_own_offer[g] = app_id[2:0] == g && is_offered == opened && (app_address == ADDRESS) == opened_there;
        assign is_backed[g] = source[g] && committed;
        assign is_open[g] = open;
    end

    always @* begin
        // The sessions send only notices.
        assume (welcome_kind != ACK && hello_kind != ACK);

        offers_name_their_request: assert (!app_valid || is_own_offer != 0);
        committed_needs_a_commit: assert (!is_ours || status != COMMITTED || is_backed != 0);
        only_verdicts_say_committed: assert (!is_ack || status != COMMITTED || out[38:36] == VERDICT);

        commits_with_another_pending: cover (is_ours && status == COMMITTED && is_open != 0);
        expires: cover (is_ours && status == UNKNOWN && (is_open & source) != 0);
    end
endmodule
