//! The module that gives a core of any width three pins, and registers at all its ports.

use edm_hdl::verilog::Port;

pub const TOP: &str = "fit_wrapper";
/// Outputs that one LUT4 folds into the chain, beside the chain's own bit.
const FOLDED: usize = 3;

/// The port that a bit of the wrapper belongs to, if `net` names one, as `inputs[12]` does.
pub fn port_of<'a>(ports: &'a [Port], net: &str) -> Option<&'a str> {
    let (vector, index) = net.split_once('[')?;
    let mut bit: usize = index.split(']').next()?.parse().ok()?;
    let is_input = match vector {
        "inputs" => true,
        "results" | "outputs" => false,
        _ => return None,
    };
    for port in ports.iter().filter(|port| port.is_input == is_input && !is_clock(port)) {
        match bit.checked_sub(port.width) {
            Some(rest) => bit = rest,
            None => return Some(&port.name),
        }
    }
    None
}

fn is_clock(port: &Port) -> bool {
    port.is_input && (port.name.ends_with("clk") || port.name.ends_with("clock"))
}

/// Inputs come from a shift register. Outputs are registered, then folded into a chain of parities.
/// Every clock is the one clock.
pub fn wrap(module: &str, ports: &[Port]) -> String {
    let (mut inputs, mut outputs) = (0, 0);
    let mut connect = |port: &Port| {
        let (vector, used) = match port.is_input {
            true if is_clock(port) => {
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

#[cfg(test)]
mod tests {
    use super::*;
    use edm_hdl::common::Ram;
    use edm_hdl::prelude::Word;

    #[test]
    fn each_bit_of_the_wrapper_is_named_after_the_port_that_it_is_wired_to() {
        let ports = edm_hdl::verilog::ports(&Ram::<Word<4>>::new(2));
        assert!(wrap("ram", &ports).contains(".write_data(inputs[20:17])"));
        for (net, port) in [
            ("inputs[0]", Some("write")),
            ("inputs[16][16]", Some("write_address")),
            ("inputs[17]", Some("write_data")),
            ("outputs[3]", Some("read_data")),
            ("results[4]", None),
            ("core.count[1]", None),
        ] {
            assert_eq!(port_of(&ports, net), port, "{net}");
        }
    }
}
