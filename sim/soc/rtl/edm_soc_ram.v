// A model of a memory system, for simulation. It starts as zeros. Each manager has a port of its own, so none
// waits for another. The processor's ports answer a read after one cycle, and the node's after `latency`.

module edm_soc_ram #(
    parameter [31:0] BASE = 32'h80000000,
    parameter EXPONENT = 24
) (
    input wire clk,
    input wire rst,
    input wire [15:0] latency,
    input wire load_valid,
    input wire [EXPONENT-4:0] load_word,
    input wire [63:0] load_data,
    // The processor's Wishbone buses. A fetch from outside the RAM gives 0, which is no instruction.
    input wire fetch_stb,
    input wire [29:0] fetch_adr,
    output reg fetch_ack,
    output reg [31:0] fetch_word,
    input wire data_stb,
    input wire data_we,
    input wire [29:0] data_adr,
    input wire [3:0] data_sel,
    input wire [31:0] data_written,
    output wire data_ack,
    output reg [31:0] data_read,
    // Two AXI ports side by side, for INCR bursts of whole words. One that starts outside the RAM gets DECERR.
    input wire [1:0] awvalid,
    output wire [1:0] awready,
    input wire [79:0] awaddr,
    input wire [1:0] wvalid,
    output wire [1:0] wready,
    input wire [127:0] wdata,
    input wire [15:0] wstrb,
    input wire [1:0] wlast,
    output wire [1:0] bvalid,
    input wire [1:0] bready,
    output wire [3:0] bresp,
    input wire [1:0] arvalid,
    output wire [1:0] arready,
    input wire [79:0] araddr,
    input wire [15:0] arlen,
    output wire [1:0] rvalid,
    input wire [1:0] rready,
    output wire [127:0] rdata,
    output wire [3:0] rresp,
    output wire [1:0] rlast
);
    localparam WORD_BITS = EXPONENT - 3;
    reg [63:0] words[0:(1 << WORD_BITS) - 1];
    integer word, port, lane;
    initial for (word = 0; word < 1 << WORD_BITS; word = word + 1) words[word] = 0;

    function holds(input [39:0] address);
        holds = address >> EXPONENT == {8'b0, BASE} >> EXPONENT;
    endfunction

    wire [1:0] writes;
    wire [2*WORD_BITS-1:0] written_word;
    genvar p;
    for (p = 0; p < 2; p = p + 1) begin : ports
        wire [39:0] write_address, read_address;
        wire [7:0] length;
        wire has_burst, is_placed;
        reg [7:0] written_beats, read_beats;
        wire takes = wvalid[p] && wready[p], gives = rvalid[p] && rready[p];

        edm_soc_delay #(.WIDTH(40)) write_bursts (
            .clk(clk), .rst(rst), .cycles(16'd1),
            .in_valid(awvalid[p]), .in_ready(awready[p]), .in_data(awaddr[40*p +: 40]),
            .out_valid(has_burst), .out_ready(takes && wlast[p]), .out_data(write_address)
        );
        wire has_room;
        edm_soc_delay #(.WIDTH(1)) responses (
            .clk(clk), .rst(rst), .cycles(latency),
            .in_valid(takes && wlast[p]), .in_ready(has_room), .in_data(holds(write_address)),
            .out_valid(bvalid[p]), .out_ready(bready[p]), .out_data(is_placed)
        );
        assign wready[p] = has_burst && has_room;
        assign bresp[2*p +: 2] = {2{!is_placed}};
        assign writes[p] = takes && holds(write_address);
        assign written_word[WORD_BITS*p +: WORD_BITS] =
            write_address[EXPONENT-1:3] + {{WORD_BITS - 8{1'b0}}, written_beats};

        edm_soc_delay #(.WIDTH(48)) read_bursts (
            .clk(clk), .rst(rst), .cycles(latency),
            .in_valid(arvalid[p]), .in_ready(arready[p]), .in_data({arlen[8*p +: 8], araddr[40*p +: 40]}),
            .out_valid(rvalid[p]), .out_ready(gives && rlast[p]), .out_data({length, read_address})
        );
        wire [WORD_BITS-1:0] read_word = read_address[EXPONENT-1:3] + {{WORD_BITS - 8{1'b0}}, read_beats};
        assign rlast[p] = read_beats == length;
        assign rresp[2*p +: 2] = {2{!holds(read_address)}};
        assign rdata[64*p +: 64] = rvalid[p] && holds(read_address) ? words[read_word] : 64'b0;

        always @(posedge clk) begin
            if (takes) written_beats <= wlast[p] ? 8'd0 : written_beats + 8'd1;
            if (gives) read_beats <= rlast[p] ? 8'd0 : read_beats + 8'd1;
            if (rst) {written_beats, read_beats} <= 0;
        end
    end

    reg has_read;
    assign data_ack = data_stb && (data_we || has_read);

    always @(posedge clk) begin
        fetch_ack <= fetch_stb && !fetch_ack && !rst;
        fetch_word <= holds({8'b0, fetch_adr, 2'b0}) ? words[fetch_adr[WORD_BITS:1]][32*fetch_adr[0] +: 32] : 32'b0;
        has_read <= data_stb && !data_ack && !rst;
        data_read <= words[data_adr[WORD_BITS:1]][32*data_adr[0] +: 32];

        for (lane = 0; lane < 4; lane = lane + 1)
            if (data_stb && data_we && data_sel[lane] && !rst)
                words[data_adr[WORD_BITS:1]][32*data_adr[0] + 8*lane +: 8] <= data_written[8*lane +: 8];
        for (port = 0; port < 2; port = port + 1)
            for (lane = 0; lane < 8; lane = lane + 1)
                if (writes[port] && wstrb[8*port + lane])
                    words[written_word[WORD_BITS*port +: WORD_BITS]][8*lane +: 8] <= wdata[64*port + 8*lane +: 8];
        if (load_valid) words[load_word] <= load_data;
    end
endmodule
