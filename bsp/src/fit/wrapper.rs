//! The module that gives a core of any width three pins, and registers at all its ports.

use edm_hdl::verilog::Port;

pub const TOP: &str = "fit_wrapper";
/// Outputs that one LUT4 folds into the chain, beside the chain's own bit.
const FOLDED: usize = 3;

/// Inputs come from a shift register. Outputs are registered, then folded into a chain of parities.
/// Every clock is the one clock.
pub fn wrap(module: &str, ports: &[Port]) -> String {
    let (mut inputs, mut outputs) = (0, 0);
    let mut connect = |port: &Port| {
        let (vector, used) = match port.is_input {
            true if port.name.ends_with("clk") || port.name.ends_with("clock") => {
                return format!(".{}(clk)", port.name);
            }
            true => ("inputs", &mut inputs),
            false => ("results", &mut outputs),
        };
        *used += port.width;
        format!(".{}({vector}[{}:{}])", port.name, *used - 1, *used - port.width)
    };
    let connections = ports.iter().map(&mut connect).collect::<Vec<_>>().join(",\n        ");
    let links = outputs.div_ceil(FOLDED);
    let fold = |link: usize| {
        let (low, high) = (link * FOLDED, ((link + 1) * FOLDED).min(outputs) - 1);
        format!("        chain[{}] <= chain[{link}] ^ (^outputs[{high}:{low}]);\n", link + 1)
    };
    format!(
        "module {TOP} (input wire clk, input wire serial_in, output wire serial_out);
    reg [{last_input}:0] inputs;
    wire [{last_output}:0] results;
    reg [{last_output}:0] outputs;
    reg [{links}:0] chain;
    {module} core (
        {connections}
    );
    assign serial_out = chain[{links}];
    always @(posedge clk) begin
        inputs <= {{inputs, serial_in}};
        outputs <= results;
        chain[0] <= 1'b0;
{folds}    end
endmodule
",
        last_input = inputs - 1,
        last_output = outputs - 1,
        folds = (0..links).map(fold).collect::<String>(),
    )
}
