//! Real nodes and a real switch, end to end. The simulator's scoreboard checks every run.

mod atomics;
mod bridge;
mod cabling;
mod captures;
mod damage;
mod direct;
mod eager;
mod field_faults;
mod fuzz;
mod latency;
mod memory_latency;
mod no_room;
mod planes;
mod ports;
mod random;
mod recovery;
mod reduce;
mod reflect;
mod regions;
mod rounds;
mod scheduling;
mod scoreboard;
mod shipped;
mod statuses;
mod support;
mod workloads;
