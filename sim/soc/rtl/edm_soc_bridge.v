// The handshakes that make one AXI access of a Wishbone cycle. The address and the data need no register,
// as Wishbone holds them until ack. BREADY and RREADY must be high.

module edm_soc_bridge #(
    // A write is acknowledged once it is taken, and else on its response.
    parameter POSTS_WRITES = 0
) (
    input wire clk,
    input wire rst,
    input wire stb,
    input wire we,
    output wire ack,
    output wire awvalid,
    input wire awready,
    output wire wvalid,
    input wire wready,
    input wire bvalid,
    output wire arvalid,
    input wire arready,
    input wire rvalid
);
    reg has_address, has_data;
    assign awvalid = stb && we && !has_address;
    assign wvalid = stb && we && !has_data;
    assign arvalid = stb && !we && !has_address;
    wire gives_address = has_address || (awvalid && awready) || (arvalid && arready);
    wire gives_data = has_data || (wvalid && wready);
    assign ack = rvalid || (POSTS_WRITES != 0 ? gives_address && gives_data : bvalid);

    always @(posedge clk) begin
        has_address <= gives_address && !ack && !rst;
        has_data <= gives_data && !ack && !rst;
    end
endmodule
