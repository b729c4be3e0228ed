// The scheduler, under any demands, sizes, stalls, policy changes and resets.
//
// A mask has 32 bits for each source, with a bit for each destination.
module proof (
    input wire clk,
    input wire rst,
    input wire cfg_srpt,
    input wire [`PORTS*32-1:0] waiting,
    input wire [`PORTS-1:0] booked
);
    localparam PORTS = `PORTS;
    // Cycles from `waiting` to `grant`, and from `booked` until `waiting` allows for it.
    localparam ITERATION = 3;
    localparam LAG = 3;

    edm_scheduler dut (.clk(clk), .rst(rst), .cfg_srpt(cfg_srpt));

    wire [PORTS*32-1:0] grant;
    // For each destination, the waiting sources that it may pick in this cycle.
    wire [PORTS*32-1:0] eligible;
    // What goes into each order of precedence, and comes out: the destinations' first, then the sources'.
    wire [2*PORTS*32-1:0] candidates, winners;
    assign eligible = candidates[PORTS*32-1:0];

    wire [2*PORTS-1:0] has_one_winner;
    genvar o;
    generate for (o = 0; o < 2 * PORTS; o = o + 1) begin : order
        wire [31:0] set = candidates[o*32 +: 32], best = winners[o*32 +: 32];
        assign has_one_winner[o] = set >> PORTS != 0
            || (best & ~set) == 0 && (best & (best - 1)) == 0 && (best == 0) == (set == 0);
    end endgenerate

    // Grants of earlier cycles that have not been booked.
    reg [PORTS*32-1:0] unbooked = 0;
    wire [PORTS*32-1:0] held = unbooked | grant;
    // What the last cycles held, the newest in the lowest bits.
    reg [ITERATION*PORTS*32-1:0] was_waiting = 0;
    // Sets of ports have the sources in their low half and the destinations in their high half.
    reg [ITERATION*2*PORTS-1:0] was_eligible = 0, was_granted = 0;
    wire [PORTS*32-1:0] asked = was_waiting[(ITERATION-1)*PORTS*32 +: PORTS*32];

    wire [PORTS-1:0] holds_one, is_fresh, is_held;
    genvar s;
    generate for (s = 0; s < PORTS; s = s + 1) begin : source
        wire [31:0] granted = grant[s*32 +: 32];
        reg [ITERATION+LAG-2:0] was_booked = 0;
        assign is_held[s] = |held[s*32 +: 32];
        assign holds_one[s] = granted == 0
            || (granted & (granted - 1)) == 0 && granted >> PORTS == 0 && unbooked[s*32 +: 32] == 0;
        assign is_fresh[s] = granted == 0 || was_booked == 0;
        always @(posedge clk) begin
            unbooked[s*32 +: 32] <= rst || booked[s] ? 0 : held[s*32 +: 32];
            was_booked <= rst ? 0 : {was_booked, booked[s]};
        end
    end endgenerate

    reg [31:0] taken, taken_twice;
    reg [2*PORTS-1:0] eligible_ports, granted_ports;
    integer i;
    always @* begin
        taken = 0;
        taken_twice = 0;
        eligible_ports = 0;
        granted_ports = 0;
        for (i = 0; i < PORTS; i = i + 1) begin
            taken_twice = taken_twice | (taken & held[i*32 +: 32]);
            taken = taken | held[i*32 +: 32];
            eligible_ports = eligible_ports | eligible[i*32 +: PORTS] | (eligible[i*32 +: 32] != 0) << (PORTS + i);
            granted_ports = granted_ports | grant[i*32 +: PORTS] << PORTS | (grant[i*32 +: 32] != 0) << i;
        end
    end

    // From inside: each source's accept, each destination's partner, and the ports' flags.
    wire [PORTS*PORTS-1:0] accepts, partners;
    wire [PORTS-1:0] source_holds, destination_holds, is_booking, is_deferred;

    // The invariant. A match is accepted, then held, perhaps deferred, and booked, and has both ports throughout.
    reg [PORTS-1:0] accept, partner, match, matched;
    reg is_consistent;
    integer from, to;
    always @* begin
        matched = 0;
        is_consistent = 1;
        for (from = 0; from < PORTS; from = from + 1) begin
            accept = accepts[from*PORTS +: PORTS];
            for (to = 0; to < PORTS; to = to + 1) partner[to] = partners[to*PORTS + from];
            match = accept | partner;
            is_consistent = is_consistent && (match & (match - 1)) == 0 && (match & matched) == 0
                && (accept & partner) == 0 && source_holds[from] == (match != 0)
                && (!is_held[from] || held[from*32 +: 32] == partner)
                && (partner == 0 ? !is_deferred[from] : is_held[from] + is_deferred[from] + is_booking[from] == 1);
            matched = matched | match;
        end
    end

    always @(posedge clk) begin
        was_waiting <= {was_waiting, waiting};
        was_eligible <= rst ? 0 : {was_eligible, eligible_ports};
        was_granted <= {was_granted, granted_ports};
    end
    wire [2*PORTS-1:0] wanted = was_eligible[(ITERATION-1)*2*PORTS +: 2*PORTS];
    // Iterations overlap, so one of the two before may have taken a port of an eligible pair.
    wire overtaken = |(wanted & (was_granted[0 +: 2*PORTS] | was_granted[2*PORTS +: 2*PORTS]));

    always @* begin
        // The user books nothing but its grants.
        assume ((booked & ~is_held) == 0);
        // order.sv proves this.
        assume (&has_one_winner);

        matches_keep_their_ports: assert (is_consistent && destination_holds == matched);
        // No port is in two grants, of this cycle or unbooked.
        matching: assert (&holds_one && taken_twice == 0);
        // A grant answers a demand, and one that already allowed for the source's last grant.
        demand: assert ((grant & ~asked) == 0 && &is_fresh);
        // An iteration with an eligible pair ends in a grant, unless one of the two iterations that overlap it
        // from before took a port of such a pair.
        progress: assert (wanted == 0 || |grant || overtaken);

        all_ports_matched: cover (&is_held);
        grant_after_a_booking: cover (|grant[31:0] && has_booked);
        lone_iteration: cover (wanted != 0 && !overtaken);
    end

    reg has_booked = 0;
    always @(posedge clk) has_booked <= !rst && (has_booked || booked[0]);
endmodule
