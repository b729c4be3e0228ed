    // Each node writes to the next one through the switch, and reads that back. A lone node is its own next.
    localparam NODES = @NODES@;
    wire [NODES - 1:0] ready, through;
    wire all_ready;
    assign passed = &through;

    @MODULE@_tb_station #(@N@, NODES) station@N@ (clock, reset, ready[@N@], all_ready, through[@N@], {port@N@_serdes_tx_hdr, port@N@_serdes_tx_data}, {port@N@_serdes_rx_hdr, port@N@_serdes_rx_data});
