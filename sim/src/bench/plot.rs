//! Curves, as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::series::DashedLineSeries;

const PANEL_SIZE: (u32, u32) = (480, 360);
const PANELS_IN_A_ROW: usize = 3;
const TITLE_HEIGHT: u32 = 28;
const FONT: &str = "sans-serif";
/// Told apart with any kind of colour vision.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];

/// Panels in rows, under a title.
pub struct Plot {
    /// The stem of its file's name.
    pub name: String,
    pub title: String,
    pub panels: Vec<Panel>,
}

/// Curves on one pair of axes, both of which start from 0 unless they are logarithmic.
#[derive(Default)]
pub struct Panel {
    x_label: &'static str,
    y_label: &'static str,
    is_logarithmic: bool,
    curves: Vec<Curve>,
}

struct Curve {
    label: String,
    points: Vec<(f64, f64)>,
    /// It is dashed, in the colour of the curve before it.
    is_limit: bool,
}

impl Panel {
    pub fn new(x_label: &'static str, y_label: &'static str) -> Self {
        Self { x_label, y_label, ..Self::default() }
    }

    /// Makes the vertical axis logarithmic.
    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    pub fn curve(self, label: &str, points: Vec<(f64, f64)>) -> Self {
        self.with(label, points, false)
    }

    /// Adds what the last curve is measured against.
    pub fn limit(self, label: &str, points: Vec<(f64, f64)>) -> Self {
        self.with(label, points, true)
    }

    fn with(mut self, label: &str, mut points: Vec<(f64, f64)>, is_limit: bool) -> Self {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.curves.push(Curve { label: label.into(), points, is_limit });
        self
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>) -> Result<()> {
        let points = || self.curves.iter().flat_map(|curve| &curve.points);
        let right = 1.05 * points().map(|point| point.0).fold(1e-3, f64::max);
        let top = points().map(|point| point.1).fold(1e-3, f64::max);
        let mut builder = ChartBuilder::on(area);
        builder.margin(12).x_label_area_size(42).y_label_area_size(64);
        if self.is_logarithmic {
            let least = points().map(|point| point.1).fold(top, f64::min).max(1.0);
            let heights = 10_f64.powf(least.log10().floor())..2.0 * top.max(5.0 * least);
            self.fill(builder.build_cartesian_2d(0.0..right, heights.log_scale())?)
        } else {
            self.fill(builder.build_cartesian_2d(0.0..right, 0.0..1.3 * top)?)
        }
    }

    fn fill<'a, 'b: 'a, Y>(
        &self,
        mut chart: ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, Y>>,
    ) -> Result<()>
    where
        Y: Ranged<ValueType = f64> + ValueFormatter<f64>,
    {
        let short = |value: &f64| ((value * 1e3).round() / 1e3).to_string();
        // A logarithmic axis has no room for a label on every line.
        let sparse = |value: &f64| {
            let label = short(value);
            if self.is_logarithmic && !label.starts_with(['1', '2', '5']) {
                String::new()
            } else {
                label
            }
        };
        chart
            .configure_mesh()
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .x_label_formatter(&short)
            .y_label_formatter(&sparse)
            .label_style((FONT, 15))
            .max_light_lines(0)
            .bold_line_style(RGBColor(225, 225, 225))
            .draw()?;
        let (mut colours, mut colour) = (COLOURS.into_iter().cycle(), BLACK);
        for Curve { label, points, is_limit } in &self.curves {
            let points = points.iter().copied();
            let (series, sample) = if *is_limit {
                (chart.draw_series(DashedLineSeries::new(points, 5, 4, colour.into()))?, 1)
            } else {
                colour = colours.next().expect("they repeat");
                let style = colour.filled().stroke_width(2);
                (chart.draw_series(LineSeries::new(points, style).point_size(3))?, 2)
            };
            let (style, dash) = (colour.stroke_width(sample), if *is_limit { 7 } else { 10 });
            series.label(label).legend(move |at| {
                EmptyElement::at(at)
                    + PathElement::new([(0, 0), (dash, 0)], style)
                    + PathElement::new([(20 - dash, 0), (20, 0)], style)
            });
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 14));
        Ok(legend.background_style(WHITE.mix(0.8)).draw()?)
    }
}

impl Plot {
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        let count = self.panels.len();
        let (rows, columns) = (count.div_ceil(PANELS_IN_A_ROW), count.min(PANELS_IN_A_ROW));
        let size = (PANEL_SIZE.0 * columns as u32, PANEL_SIZE.1 * rows as u32 + TITLE_HEIGHT);
        {
            let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            page.fill(&WHITE)?;
            let areas = page.margin(8, 0, 0, 0).titled(&self.title, (FONT, 18))?;
            let mut panels = self.panels.iter().zip(areas.split_evenly((rows, columns)));
            panels.try_for_each(|(panel, area)| panel.draw(&area))?;
            page.present()?;
        }
        Ok(svg)
    }
}
