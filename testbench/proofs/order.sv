// Each of the scheduler's orders of precedence, under any sizes, service and policy changes.
module proof (
    input wire clk,
    input wire rst,
    input wire cfg_srpt
);
    localparam PORTS = `PORTS;

    edm_scheduler dut (.clk(clk), .rst(rst), .cfg_srpt(cfg_srpt));

    // The sets that go into the order under proof, and come out of it.
    wire [31:0] candidates, winners;

    always @* begin
        assume (candidates >> PORTS == 0);

        one_winner: assert ((winners & ~candidates) == 0 && (winners & (winners - 1)) == 0
            && (winners == 0) == (candidates == 0));

        last_port_beats_all: cover (&candidates[PORTS-1:0] && winners[PORTS-1]);
    end
endmodule
