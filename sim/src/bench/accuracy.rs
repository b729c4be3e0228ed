//! How far the fabric's sums of floats are from the exact ones.

use super::ring::reduce;
use crate::scenario::Draw;
use crate::workload::Float;
use crate::{Op, Row, Scenario};
use anyhow::Result;
use edm_hdl::Format;
use rand::Rng;

/// Each term is a multiple of one over this, so that an `f64` holds the sum of 8,192 exactly.
const DENOMINATOR: i64 = 1 << 40;

/// Root-mean-square errors, over the root mean square of the exact sums.
pub struct Errors {
    pub fabric: f64,
    /// Of a sum that is rounded to the format after each member, in rising order of node.
    pub stepwise: f64,
}

/// Has the first `terms` nodes sum vectors that are uniform from -1 to 1. Any other node brings zeros.
pub fn errors(fabric: &Scenario, format: Format, terms: usize, elements: usize) -> Result<Errors> {
    let float = Float(format);
    let vector = |node| {
        let mut random = fabric.random(Draw::Data, node);
        let reach = if node < terms { DENOMINATOR } else { 0 };
        let draw = |_| float.round(random.gen_range(-reach..=reach) as f64 / DENOMINATOR as f64);
        (0..elements).map(draw).collect()
    };
    let vectors: Vec<Vec<u32>> = (0..fabric.nodes).map(vector).collect();
    let part = |(node, vector): (usize, &Vec<u32>)| {
        Row::reduction(node, Op::sum_of(format), 0, 0).with_data(&float.vector(vector.clone()))
    };
    let records = reduce(fabric, vectors.iter().enumerate().map(part).collect())?;
    let mut squares = [0.0; 3];
    for (index, result) in float.elements(&records[0].data).enumerate() {
        let column = || vectors.iter().map(|vector| float.value(vector[index]));
        let exact: f64 = column().sum();
        let stepwise = column().fold(0.0, |sum, term| float.value(float.round(sum + term)));
        let distances = [exact, float.value(result) - exact, stepwise - exact];
        squares.iter_mut().zip(distances).for_each(|(sum, it)| *sum += it * it);
    }
    let [size, fabric, stepwise] = squares.map(f64::sqrt);
    Ok(Errors { fabric: fabric / size, stepwise: stepwise / size })
}
