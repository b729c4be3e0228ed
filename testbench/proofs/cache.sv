// The response cache, under any answers in any order. It follows one chunk of the operations under one
// tag of one peer, among those of all others.
//
// At most once: a repair of that chunk is found to be a copy exactly if the chunk has had an effect in the
// same operation and session. And `committed` leaves only if that verdict has come since the operation began.
module proof (
    input wire clk
);
    localparam ACK = 4, EXTENDED = 7, DIGEST = 5, OK = 0, PLACED = 1, COMMITTED = 2, FAILED = 7;
    localparam PASS = 0, CHUNK = 1, INTERRUPTED = 2, VERDICT = 3, PART = 4, LOOKUP = 5, FORGET = 7;

    edm_node dut (.clk(clk), .rst(1'b0));

    // From inside: the answers that enter, what a lookup finds, and the messages that leave.
    wire in_valid, in_ready, out_valid, found, is_duplicate;
    wire [49:0] in;
    wire [35:0] out;
    wire [2:0] kind = in[2:0], role = in[38:36];
    wire [3:0] status = in[22:19];
    wire [1:0] count = in[43:42];
    wire enters = in_valid && in_ready;
    wire is_peer = enters && in[12:3] == `NODE;
    wire is_ours = is_peer && in[18:13] == `TAG;
    wire is_chunk = is_ours && in[35:27] == `CHUNK;

    // An operation is under way, with this count; the chunk has had an effect, or may have; it is committed.
    reg is_known = 0, is_done = 0, may_be_done = 0, is_committed = 0;
    reg [1:0] current = 0;
    // The answer that entered last is a repair of that chunk; in that operation.
    reg is_repair = 0, is_current = 0;
    always @(posedge clk) begin
        if (enters) {is_repair, is_current} <= {is_chunk && role == LOOKUP, is_known && count == current};
        if (is_ours && (role == CHUNK || role == INTERRUPTED)) begin
            if (!is_known || count != current) {is_done, may_be_done, is_committed} <= 0;
            {is_known, current} <= {1'b1, count};
            if (is_chunk && role == INTERRUPTED) may_be_done <= 1;
            if (is_chunk && role == CHUNK && (status == OK || status == PLACED || status == FAILED))
                {is_done, may_be_done} <= 2'b11;
        end
        if (is_ours && role == VERDICT && status == COMMITTED) is_committed <= 1;
        if (is_peer && role == FORGET) is_known <= 0;
    end

    wire says_committed = out_valid && out[22:0] == {4'(COMMITTED), 6'(`TAG), 10'(`NODE), 3'(ACK)};
    always @* begin
        // What the decoder and the sessions let through, and what `verdict.sv` shows.
        assume (role == PASS || in[12:3] < `PEERS && (role == FORGET || in[18:13] < `TAGS));
        assume (role != CHUNK && role != INTERRUPTED && role != LOOKUP || in[35:27] < `CHUNKS);
        assume (role == PART ? kind == DIGEST : role == CHUNK || role == VERDICT || role == LOOKUP ? kind == ACK : 1);
        assume (role == VERDICT || status != COMMITTED || kind != ACK);
        // A verdict follows its operation's acknowledgements.
        assume (!(is_ours && role == VERDICT) || is_known);

        a_copy_is_found: assert (!(found && is_repair && is_current && is_done) || is_duplicate);
        only_a_copy_is_found: assert (!(found && is_repair && is_duplicate) || is_current && may_be_done);
        committed_needs_a_verdict: assert (!says_committed || is_committed);

        tells_a_copy_its_verdict: cover (says_committed && is_repair);
    end
endmodule
