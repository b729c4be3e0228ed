// A PHY that is cabled to itself, with its link up and no bit errors, under any frames, messages,
// one-block messages, link probes, frame share and pauses of the transceiver.
//
// Beside the PHY runs a plain shift register of what it takes, which moves whenever the transceiver
// does. The PHY must deliver exactly what that shows, so nothing is lost, doubled or reordered.
module proof (
    input wire clk,
    input wire moves,
    input wire [3:0] frame_share,
    // The MAC's word: its kind, the lane of a terminate, and its bytes.
    input wire [3:0] mac_kind,
    input wire [2:0] mac_lane,
    input wire [63:0] mac_data,
    input wire beat_valid,
    input wire [65:0] beat,
    input wire short_valid,
    input wire [35:0] short
);
    // VOID is what the registers hold at power-up.
    localparam VOID = 0, IDLE = 1, PROBE = 2, SHORT = 3, FIRST = 4, BODY = 5, LAST = 6;
    localparam START_0 = 8, START_4 = 9, DATA = 10, TERMINATE = 11;

    // An item is a block, and the state after it: in a frame, in a message, and its data blocks to come.
    `define ITEM [78:0]
    `define DATA [63:0]
    `define LANE [66:64]
    `define KIND [70:67]
    `define FRAMED [71]
    `define OPEN [72]
    `define LEFT [78:73]

    function automatic is_word(input [3:0] kind);
        is_word = kind >= START_0 && kind <= TERMINATE;
    endfunction

    function automatic is_beat(input [3:0] kind);
        is_beat = kind >= FIRST && kind <= LAST;
    endfunction

    function automatic `ITEM after(input `ITEM last, input [70:0] block);
        begin
            after = {last[78:71], block};
            case (block `KIND)
                START_0, START_4: after `FRAMED = 1;
                TERMINATE: after `FRAMED = 0;
                FIRST: {after `LEFT, after `OPEN} = {block[55:50], 1'b1};
                BODY: after `LEFT = last `LEFT - 1;
                LAST: after `OPEN = 0;
            endcase
        end
    endfunction

    // The rules of the wire: who may cut into what.
    function automatic may_follow(input `ITEM last, input [70:0] block);
        case (block `KIND)
            VOID: may_follow = last `KIND == VOID && !last `FRAMED && !last `OPEN;
            IDLE: may_follow = 1;
            PROBE: may_follow = !last `OPEN && block[35:32] == 4'h9 && block[10:0] == 11'h74B;
            SHORT: may_follow = block[2:0] > 1;
            FIRST: may_follow = !last `OPEN;
            BODY: may_follow = last `OPEN && last `LEFT != 0;
            LAST: may_follow = last `OPEN && last `LEFT == 0;
            START_0, START_4: may_follow = !last `OPEN && !last `FRAMED;
            DATA, TERMINATE: may_follow = !last `OPEN && last `FRAMED;
            default: may_follow = 0;
        endcase
    endfunction

    function automatic follows(input `ITEM last, input `ITEM next);
        follows = may_follow(last, next[70:0]) && next == after(last, next[70:0]);
    endfunction

    function automatic [63:0] below(input [2:0] lane);
        below = ~({64{1'b1}} << {lane, 3'b0});
    endfunction

    // An item on XGMII: flags and data.
    function automatic [71:0] word(input [70:0] item);
        case (item `KIND)
            START_0: word = {8'h01, item[63:8], 8'hFB};
            START_4: word = {8'h1F, item[63:40], 40'hFB07070707};
            DATA: word = {8'h00, item `DATA};
            TERMINATE: word = {
                8'hFF << item `LANE, item `DATA & below(item `LANE) | 64'h07070707070707FD << {item `LANE, 3'b0}
            };
            default: word = {8'hFF, {8{8'h07}}};
        endcase
    endfunction

    // Whether a payload is that item's. The checks of /MS/, of a one-block message and of a probe are left out.
    localparam [63:0] TERMINATE_TYPES = 64'hFFE1D2CCB4AA9987;
    function automatic carries(input [63:0] payload, input [70:0] item);
        case (item `KIND)
            VOID: carries = payload == 0 || payload == 64'h1E;
            IDLE: carries = payload == 64'h1E;
            SHORT: carries = payload[47:0] == {item[35:24], 4'h9, item[23:0], 8'h4B};
            PROBE: carries = payload[47:0] == item[47:0];
            FIRST: carries = payload[55:0] == {item[55:36], 4'h9, item[31:11], 3'd0, 8'h4B};
            LAST: carries = payload == {item[63:36], 4'h9, item[31:11], 3'd1, 8'h4B};
            START_0: carries = payload == {item[63:8], 8'h78};
            START_4: carries = payload == {item[63:40], 40'h33};
            TERMINATE: carries = payload[63:8] == (item `DATA & below(item `LANE))
                && payload[7:0] == TERMINATE_TYPES[{item `LANE, 3'b0} +: 8];
            default: carries = payload == item `DATA;
        endcase
    endfunction

    wire [63:0] line, rxd;
    wire [1:0] header;
    wire [7:0] rxc;
    wire [65:0] rx_beat;
    wire [35:0] rx_short;
    wire word_ready, beat_ready, short_ready, rx_valid, rx_beat_valid, rx_broken, rx_short_valid;
    wire [71:0] mac_word = word({mac_kind, mac_lane, mac_data});
    edm_phy dut (
        .clk(clk), .rst(1'b0), .cfg_frame_share(frame_share), .lane_tick(1'b0), .lane_port_number(10'd5),
        .serdes_tx_data(line), .serdes_tx_hdr(header), .serdes_tx_ready(moves),
        .serdes_rx_data(line), .serdes_rx_hdr(header), .serdes_rx_valid(moves),
        .xgmii_txd(mac_word[63:0]), .xgmii_txc(mac_word[71:64]), .xgmii_tx_ready(word_ready),
        .xgmii_rxd(rxd), .xgmii_rxc(rxc), .xgmii_rx_valid(rx_valid),
        .lane_tx_message_valid(beat_valid), .lane_tx_message(beat), .lane_tx_message_ready(beat_ready),
        .lane_tx_short_valid(short_valid), .lane_tx_short(short), .lane_tx_short_ready(short_ready),
        .lane_rx_message_valid(rx_beat_valid), .lane_rx_message(rx_beat), .lane_rx_broken(rx_broken),
        .lane_rx_short_valid(rx_short_valid), .lane_rx_short(rx_short)
    );

    // Signals inside, each named after its block.
    wire [63:0] transmitter_negotiation_block, transmitter_payload, receiver_arriving, receiver_payload, decoder_decoded;
    wire [15:0] receiver_checks_short;
    wire [7:0] receiver_checks_start, decoder_control;
    wire [5:0] receiver_expected;
    wire [1:0] shaper_idles;
    wire transmitter_send_negotiation, transmitter_is_data, transmitter_open, transmitter_status_due, receiver_open;
    wire transmitter_in_gap;
    wire encoder_error, encoder_in_frame, encoder_order_framed, encoder_order_started, encoder_order_errored;
    wire encoder_taken, encoder_order_open_after, encoder_order_open_before;
    wire decoder_step, decoder_spoiled, decoder_order_error, decoder_order_opens, decoder_order_open_after;
    wire decoder_order_framed, decoder_order_started;

    // What has been chosen, what is on the cable, what has been received, and what has been decoded.
    reg `ITEM chosen = 0, sent = 0, received = 0, decoded = 0;
    reg moved = 0;
    wire [70:0] offered_beat = {beat[64] ? 4'(FIRST) : beat[65] ? 4'(LAST) : 4'(BODY), 3'd0, beat `DATA};
    wire [2:0] takes = {word_ready && is_word(mac_kind), beat_valid && beat_ready, short_valid && short_ready};
    wire [70:0] taken = takes[2] ? {mac_kind, mac_lane, mac_data}
        : takes[1] ? offered_beat
        : takes[0] ? {4'(SHORT), 31'd0, short}
        : {transmitter_send_negotiation ? 4'(PROBE) : 4'(IDLE), 3'd0, transmitter_negotiation_block};
    always @(posedge clk) begin
        moved <= moves;
        if (moves) {chosen, sent, received, decoded} <= {after(chosen, taken), chosen, sent, received};
    end

    wire gives_beat = moved && is_beat(received `KIND);
    wire gives_short = moved && received `KIND == SHORT;
    // The MAC gets each word of a frame, and the idles between frames.
    wire is_for_mac = is_word(received `KIND) || received `KIND == IDLE && !received `FRAMED;
    wire gives_word = moved && (is_word(decoded `KIND) || decoded `KIND == IDLE && !decoded `FRAMED);

    always @* begin
        // The MAC sends whole frames, and the lane's user whole messages.
        assume (chosen `FRAMED ? mac_kind == DATA || mac_kind == TERMINATE
            : mac_kind == IDLE || mac_kind == START_0 || mac_kind == START_4);
        assume (!beat_valid || beat[65:64] != 3 && may_follow(chosen, offered_beat));
        assume (!short_valid || short[2:0] > 1);
        // A block that nothing has damaged passes its check.
        assume (sent `KIND != FIRST || receiver_checks_start == receiver_arriving[63:56]);
        assume (sent `KIND != SHORT || receiver_checks_short == receiver_arriving[63:48]);
        assume (sent `KIND != PROBE || receiver_checks_short == ~receiver_arriving[63:48]);

        // The PHY takes one block a cycle at most, and none in a pause. Every beat, one-block message and word
        // of a frame comes out once, in order and with its bits.
        one_at_a_time: assert ((takes & (takes - 3'd1)) == 0 && (moves || takes == 0));
        beats: assert (rx_beat_valid == gives_beat && !rx_broken && (!gives_beat || carries(rx_beat `DATA, received)
            && rx_beat[65:64] == {received `KIND == LAST, received `KIND == FIRST}));
        shorts: assert (rx_short_valid == gives_short && (!gives_short || rx_short == received[35:0]));
        frames: assert (decoded `KIND == VOID || rx_valid == gives_word && (!gives_word || {rxc, rxd} == word(decoded)));

        // The rest of the invariant.
        order: assert (follows(sent, chosen) && follows(received, sent) && follows(decoded, received));
        encoder: assert (!encoder_error && !encoder_order_errored && encoder_order_framed == encoder_order_started
            && (encoder_taken ? encoder_order_open_after : encoder_order_open_before) == chosen `FRAMED
            && encoder_in_frame == chosen `FRAMED && !(shaper_idles[0] && chosen `FRAMED));
        transmitter: assert (carries(transmitter_payload, chosen) && transmitter_open == chosen `OPEN
            && transmitter_is_data == (chosen `KIND == DATA || chosen `KIND == BODY)
            && !(transmitter_status_due && chosen `OPEN) && !(transmitter_in_gap && chosen `FRAMED));
        cable: assert (carries(receiver_arriving, sent) && header == (sent `KIND == DATA || sent `KIND == BODY ? 2 : 1));
        receiver: assert (carries(receiver_payload, received) && receiver_open == received `OPEN
            && (!receiver_open || receiver_expected == received `LEFT));
        decoder_state: assert (!decoder_spoiled && decoder_order_framed == decoded `FRAMED
            && decoder_order_started == decoded `FRAMED
            && (!decoder_step || decoder_order_opens == received `FRAMED && decoder_order_open_after == received `FRAMED));
        decoder: assert (received `KIND == VOID || decoder_step == is_for_mac
            && (!is_for_mac || !decoder_order_error && {decoder_control, decoder_decoded} == word(received)));

        short_in_a_message_in_a_frame: cover (gives_short && received `OPEN && received `FRAMED);
        frame_ends_behind_a_message: cover (gives_word && decoded `KIND == TERMINATE && was_preempted);
        pause_in_a_message: cover (!moved && received `KIND == BODY);
    end

    reg was_preempted = 0;
    always @(posedge clk) was_preempted <= was_preempted || chosen `KIND == LAST && chosen `FRAMED;
endmodule
