//! The segments that wait for one kernel. A segment is a span, with its row of given words and uniform values.

use std::sync::Arc;

use super::kernel::Kernel;
use crate::{
    ir::{Changes, Id, Uniforms},
    store::SpanId,
};

/// A kernel, with its uniform values for one instance.
pub struct Bindings {
    kernel: Arc<Kernel>,
    row: Vec<u32>,
    doubles: Vec<f64>,
    /// A queue shares these until they change.
    tables: Arc<[u32]>,
    table_inputs: Changes,
}

impl Bindings {
    /// Gives with them what computes their values, and those of `others`.
    pub fn new(kernel: Kernel, others: impl IntoIterator<Item = Id>) -> (Self, Uniforms) {
        let plan = &kernel.plan;
        let wanted = plan.row.iter().chain(&plan.tables).chain(&plan.doubles).copied();
        let uniforms = Uniforms::new(&plan.program.graph, wanted.chain(others));
        let mut bindings = Self {
            row: vec![0; plan.row.len()],
            doubles: vec![0.0; plan.doubles.len()],
            tables: plan.tables.iter().map(|&id| word(&uniforms, id)).collect(),
            table_inputs: uniforms.inputs_of(&plan.tables),
            kernel: Arc::new(kernel),
        };
        bindings.refresh(&uniforms, Changes::ALL);
        (bindings, uniforms)
    }

    /// For a kernel that has no inputs.
    pub fn fixed(kernel: Kernel) -> Self {
        Self::new(kernel, []).0
    }

    pub fn refresh(&mut self, uniforms: &Uniforms, changed: Changes) {
        let plan = &self.kernel.plan;
        self.row.iter_mut().zip(&plan.row).for_each(|(value, &id)| *value = word(uniforms, id));
        self.doubles.iter_mut().zip(&plan.doubles).for_each(|(value, &id)| *value = uniforms.get(id));
        let items = || plan.tables.iter().map(|&id| word(uniforms, id));
        if changed.overlaps(self.table_inputs) && !items().eq(self.tables.iter().copied()) {
            Arc::make_mut(&mut self.tables).iter_mut().zip(items()).for_each(|(value, item)| *value = item);
        }
    }
}

#[inline]
fn word(uniforms: &Uniforms, id: Id) -> u32 {
    (uniforms.get(id) as f32).to_bits()
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub span: u32,
    pub first_sprite: u32,
}

#[derive(Default)]
pub struct Queue {
    /// These two are set while it has segments.
    pub(super) kernel: Option<Arc<Kernel>>,
    pub(super) tables: Option<Arc<[u32]>>,
    pub(super) segments: Vec<Segment>,
    pub(super) rows: Vec<u32>,
    pub(super) doubles: Vec<f64>,
}

impl Queue {
    #[inline]
    pub fn len(&self) -> usize {
        self.segments.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    #[inline]
    pub fn span(&self, segment: usize) -> SpanId {
        self.segments[segment].span as SpanId
    }

    pub fn spans(&self) -> impl Iterator<Item = SpanId> {
        self.segments.iter().map(|segment| segment.span as SpanId)
    }

    /// Whether a segment with these bindings can join those that are waiting. They share a kernel and its tables.
    #[inline]
    pub fn accepts(&self, bindings: &Bindings) -> bool {
        self.kernel.as_ref().is_none_or(|kernel| Arc::ptr_eq(kernel, &bindings.kernel))
            && self.tables.as_ref().is_none_or(|tables| Arc::ptr_eq(tables, &bindings.tables))
    }

    /// Adds a segment, and gives its number.
    ///
    /// # Panics
    /// Unless it [accepts](Self::accepts) the bindings.
    #[inline(always)]
    pub fn push<const GIVEN: usize>(&mut self, span: SpanId, given: [u32; GIVEN], bindings: &Bindings) -> usize {
        assert!(self.accepts(bindings));
        if self.is_empty() {
            self.kernel = Some(bindings.kernel.clone());
            self.tables = Some(bindings.tables.clone());
        }
        self.segments.push(Segment { span: span as u32, first_sprite: 0 });
        self.rows.extend_from_slice(&given);
        if !bindings.row.is_empty() {
            self.rows.extend_from_slice(&bindings.row);
        }
        if !bindings.doubles.is_empty() {
            self.doubles.extend_from_slice(&bindings.doubles);
        }
        self.segments.len() - 1
    }

    /// Says where in the frame a segment's sprites go.
    #[inline]
    pub fn set_first_sprite(&mut self, segment: usize, first: usize) {
        self.segments[segment].first_sprite = first as u32;
    }

    pub fn clear(&mut self) {
        self.kernel = None;
        self.tables = None;
        self.segments.clear();
        self.rows.clear();
        self.doubles.clear();
    }
}
