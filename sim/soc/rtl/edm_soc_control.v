// What a program needs of its launcher, as four registers. runtime/runtime.c uses them.
//
//   0  Write a byte of standard output.
//   1  Write a byte of standard error.
//   2  Write the exit status. With bit 8, that ends the other processors too.
//   3  Read the number of nodes in the job.

module edm_soc_control (
    input wire clk,
    input wire rst,
    input wire [9:0] nodes,
    input wire write,
    input wire [1:0] index,
    input wire [31:0] written,
    output wire [31:0] read,
    output reg console_valid,
    output reg console_is_error,
    output reg [7:0] console_byte,
    output reg has_exited,
    output reg ends_job,
    output reg [7:0] exit_status
);
    assign read = index == 3 ? {22'b0, nodes} : 32'b0;

    always @(posedge clk) begin
        console_valid <= write && index < 2 && !rst;
        if (write && index < 2) {console_is_error, console_byte} <= {index[0], written[7:0]};
        if (write && index == 2) {has_exited, ends_job, exit_status} <= {1'b1, written[8:0]};
        if (rst) {has_exited, ends_job, exit_status} <= 0;
    end
endmodule
