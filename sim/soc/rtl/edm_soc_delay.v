// A queue of 64 places, from which a value can leave `cycles` after it came, and one at least.

module edm_soc_delay #(
    parameter WIDTH = 1
) (
    input wire clk,
    input wire rst,
    input wire [15:0] cycles,
    input wire in_valid,
    output wire in_ready,
    input wire [WIDTH-1:0] in_data,
    output wire out_valid,
    input wire out_ready,
    output wire [WIDTH-1:0] out_data
);
    reg [WIDTH-1:0] values[0:63];
    reg [47:0] due[0:63];
    reg [47:0] now;
    // Their top bits tell a full queue from an empty one.
    reg [6:0] head, tail;
    assign in_ready = (head ^ tail) != 64 && !rst;
    assign out_valid = head != tail && now >= due[head[5:0]];
    assign out_data = values[head[5:0]];

    always @(posedge clk) begin
        now <= now + 1;
        if (in_valid && in_ready) begin
            values[tail[5:0]] <= in_data;
            due[tail[5:0]] <= now + {32'b0, cycles};
            tail <= tail + 1;
        end
        if (out_valid && out_ready) head <= head + 1;
        if (rst) {now, head, tail} <= 0;
    end
endmodule
