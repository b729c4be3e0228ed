//! The `edm` command. Exit status: 0 done, 1 the run failed, 2 bad input.

mod bench;
mod board;
mod decode;
mod hardware;
mod output;
mod run;
mod sim;
mod tiers;

use clap::{Parser, Subcommand};
use edm_bsp::BadInput;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "edm", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a fabric, and check every byte and frame
    Sim(Box<sim::Sim>),
    /// Run an OpenSHMEM program on simulated RISC-V processors, each with its node
    Run(Box<run::Run>),
    /// Measure latency, goodput, area and Fmax, as tables and plots
    Bench(Box<bench::Bench>),
    /// Write a core as Verilog
    Verilog(hardware::Verilog),
    /// Place and route a core, and report its area and Fmax
    Fit(hardware::Fit),
    /// Build a board's image as a bitstream
    Build(hardware::Build),
    /// Put a bitstream on a board
    Flash(hardware::Flash),
    /// Talk to a board, real or simulated, over its serial port
    Board(Box<board::Board>),
    /// List a wire's blocks as frames and memory messages
    Decode(decode::Decode),
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Sim(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Verilog(command) => command.run(),
        Command::Fit(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Flash(command) => command.run(),
        Command::Board(command) => command.run(),
        Command::Decode(command) => command.run(),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if BadInput::caused(&error) { 2 } else { 1 })
        }
    }
}
