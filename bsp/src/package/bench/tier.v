
// A switch that is strapped as a @ROLE@, with two cables.
module @MODULE@_tb_as_@ROLE@ (
    input  wire clock,
    input  wire reset,
    input  wire [65:0] uplink0_in,
    output wire [65:0] uplink0_out,
    input  wire [65:0] @OTHER@in,
    output wire [65:0] @OTHER@out
);
@PINS@
    initial #1 @STRAP@ = 1;
    assign {uplink0_serdes_rx_hdr, uplink0_serdes_rx_data} = uplink0_in;
    assign uplink0_out = {uplink0_serdes_tx_hdr, uplink0_serdes_tx_data};
    assign {@OTHER@serdes_rx_hdr, @OTHER@serdes_rx_data} = @OTHER@in;
    assign @OTHER@out = {@OTHER@serdes_tx_hdr, @OTHER@serdes_tx_data};
endmodule
