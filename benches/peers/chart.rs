//! The ratios as bars on a logarithmic scale.

pub fn svg(bars: &[(&str, f64)]) -> String {
    let (x, bottom) = (|ratio: f64| 350.0 + 130.0 * ratio.log10(), 40 + 30 * bars.len());
    let text = |x: f64, y: usize, anchor: &str, words: &str| {
        format!(r#"<text x="{x:.0}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
    };
    let mut parts = vec![text(16.0, 24, "start", "Moonspark's speed, as a multiple of the peer's")];
    for tick in [1.0, 10.0, 100.0] {
        parts.push(format!(r##"<path d="M{:.0} 36V{bottom}" stroke="#c8ccd4"/>"##, x(tick)));
        parts.push(text(x(tick), bottom + 16, "middle", &format!("{tick}×")));
    }
    for (row, &(name, ratio)) in bars.iter().enumerate() {
        let (y, color) = (44 + 30 * row, if ratio < 1.0 { "#c2682d" } else { "#3b6fd4" });
        parts.push(format!(
            r#"<path d="M{:.0} {}H{:.0}" stroke="{color}" stroke-width="18"/>"#,
            x(1.0),
            y + 10,
            x(ratio)
        ));
        parts.push(text(16.0, y + 15, "start", name));
        parts.push(text(x(ratio.max(1.0)) + 6.0, y + 15, "start", &format!("{ratio:.1}×")));
    }
    let height = bottom + 28;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"720\" height=\"{height}\" fill=\"#fff\"/>\n{}\n</svg>\n",
        parts.join("\n")
    )
}
