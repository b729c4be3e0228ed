
    // That switch is leaf 0. The last node is on leaf 1, and both leaves have uplink 0 on one spine.
    wire [65:0] from_last, to_last, from_leaf, to_leaf;
    @MODULE@_tb_station #(NODES - 1, NODES) last (clock, reset, ready[NODES - 1], all_ready, through[NODES - 1], to_last, from_last);
    @MODULE@_tb_as_leaf leaf (clock, reset, to_leaf, from_leaf, from_last, to_last);
    @MODULE@_tb_as_spine spine (clock, reset, {uplink0_serdes_tx_hdr, uplink0_serdes_tx_data}, {uplink0_serdes_rx_hdr, uplink0_serdes_rx_data}, from_leaf, to_leaf);
    assign all_ready = &ready && leaves_up[1] && leaf.leaves_up[0];
