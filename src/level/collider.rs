//! A collider as a host or a preview describes it.

use glam::DVec2;

/// Something for particles to hit, in the host's units. It is checked when it is
/// [added](crate::Runtime::add_collider).
///
/// ```
/// use moonspark::Collider;
///
/// let roof = Collider::line([[100.0, 300.0], [200.0, 240.0], [300.0, 300.0]]);
/// let pond = Collider::rect([400.0, 600.0], [700.0, 720.0]).group("water").tag(2.0);
/// let ground = Collider::tiles(["..##", "####"], 32.0, [0.0, 656.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Collider {
    pub(crate) form: Form,
    pub(crate) group: String,
    pub(crate) tag: f32,
    pub(crate) is_one_way: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Line(Vec<DVec2>),
    Circle { centre: DVec2, radius: f64 },
    Rect([DVec2; 2]),
    Polygon(Vec<DVec2>),
    Tiles { rows: Vec<Vec<bool>>, cell: f64, at: DVec2 },
}

fn point(point: impl Into<[f32; 2]>) -> DVec2 {
    point.into().map(f64::from).into()
}

impl Collider {
    fn new(form: Form) -> Self {
        Self { form, group: "default".into(), tag: 0.0, is_one_way: false }
    }

    /// A chain of segments through two or more points. It is solid from both sides, unless it is [one-way](Self::one_way).
    pub fn line(points: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self::new(Form::Line(points.into_iter().map(point).collect()))
    }

    /// A solid circle.
    pub fn circle(centre: impl Into<[f32; 2]>, radius: f32) -> Self {
        Self::new(Form::Circle { centre: point(centre), radius: radius.into() })
    }

    /// A solid rectangle, by two opposite corners.
    pub fn rect(corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        Self::new(Form::Rect([point(corner), point(opposite)]))
    }

    /// A solid polygon of three or more points. It may be concave, and wind either way.
    pub fn polygon(points: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self::new(Form::Polygon(points.into_iter().map(point).collect()))
    }

    /// A grid of squares `cell` wide, in rows of one length that go down the screen from `top_left`. `.` and a space
    /// are empty, and any other character is solid.
    pub fn tiles(rows: impl IntoIterator<Item = impl AsRef<str>>, cell: f32, top_left: impl Into<[f32; 2]>) -> Self {
        let row = |row: &str| row.chars().map(|tile| !matches!(tile, '.' | ' ')).collect();
        let rows = rows.into_iter().map(|text| row(text.as_ref())).collect();
        Self::new(Form::Tiles { rows, cell: cell.into(), at: point(top_left) })
    }

    /// Makes a line stop only what comes from its left side, as seen going along the line on the screen. For a line from left to
    /// right, that is from above. Any other shape is refused when it is added.
    pub fn one_way(self) -> Self {
        Self { is_one_way: true, ..self }
    }

    /// Puts it in a group, which scripts can choose by name. The default is `"default"`.
    pub fn group(self, name: &str) -> Self {
        Self { group: name.to_owned(), ..self }
    }

    /// Gives it a number for scripts to tell it by. The default is 0.
    pub fn tag(self, tag: f32) -> Self {
        Self { tag, ..self }
    }
}
