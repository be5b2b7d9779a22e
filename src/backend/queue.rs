//! The segments that wait for one kernel. A segment is a span, with its row of given words and uniform values.

use std::sync::Arc;

use super::{arrays::QueuedArrays, kernel::Kernel, tape::Part};
use crate::{
    ir::{Array, Changes, Id, Uniforms},
    prefetch::{prefetch, prefetch_all},
    store::SpanId,
};

/// A kernel, with its uniform values for one instance.
#[derive(Clone)]
pub struct Bindings {
    kernel: Arc<Kernel>,
    row: Vec<u32>,
    doubles: Vec<f64>,
    /// A queue shares these until they change.
    lookups: Arc<[u32]>,
    lookup_inputs: Changes,
    arrays: Vec<Arc<Array>>,
    /// Whether a segment has nothing of its own but its given words.
    is_bare: bool,
}

impl Bindings {
    /// Gives with them what computes their values, and those of `others`.
    pub fn new(kernel: Kernel, others: impl IntoIterator<Item = Id>) -> (Self, Uniforms) {
        let plan = kernel.plan();
        let items: Vec<Id> = plan.lookups.iter().map(|part| part.of).collect();
        let wanted = plan.row.iter().chain(&items).chain(&plan.doubles).copied();
        let mut uniforms = Uniforms::new(&plan.program.graph, wanted.chain(others));
        uniforms.follow_arrays(&plan.arrays);
        let mut bindings = Self {
            row: vec![0; plan.row.len() + 3 * plan.wide_row.len()],
            doubles: vec![0.0; plan.doubles.len()],
            arrays: uniforms.arrays().cloned().collect(),
            lookups: plan.lookups.iter().map(|&part| item(&uniforms, part)).collect(),
            lookup_inputs: uniforms.inputs_of(&items),
            is_bare: plan.row_width() == plan.given && plan.doubles.is_empty(),
            kernel: Arc::new(kernel),
        };
        bindings.refresh(&uniforms, Changes::ALL);
        (bindings, uniforms)
    }

    pub fn kernel(&self) -> &Arc<Kernel> {
        &self.kernel
    }

    /// For a kernel that has no inputs.
    pub fn fixed(kernel: Kernel) -> Self {
        Self::new(kernel, []).0
    }

    pub fn refresh(&mut self, uniforms: &Uniforms, changed: Changes) {
        let plan = self.kernel.plan();
        self.row.iter_mut().zip(&plan.row).for_each(|(value, &id)| *value = word(uniforms, id));
        let wide = self.row[plan.row.len()..].as_chunks_mut().0;
        wide.iter_mut()
            .zip(&plan.wide_row)
            .for_each(|(words, &id)| *words = Part::split(uniforms.get(id)).map(f32::to_bits));
        self.arrays.iter_mut().zip(uniforms.arrays()).for_each(|(array, latest)| array.clone_from(latest));
        self.doubles.iter_mut().zip(&plan.doubles).for_each(|(value, &id)| *value = uniforms.get(id));
        let items = || plan.lookups.iter().map(|&part| item(uniforms, part));
        if changed.overlaps(self.lookup_inputs) && !items().eq(self.lookups.iter().copied()) {
            Arc::make_mut(&mut self.lookups).iter_mut().zip(items()).for_each(|(value, item)| *value = item);
        }
    }
}

#[inline]
fn word(uniforms: &Uniforms, id: Id) -> u32 {
    (uniforms.get(id) as f32).to_bits()
}

fn item(uniforms: &Uniforms, part: Part) -> u32 {
    part.take(uniforms.get(part.of)).to_bits()
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub span: u32,
    pub first_sprite: u32,
}

#[derive(Default)]
pub struct Queue {
    /// These two are set while it has segments, unless there are no lookups. The kernel may be [kept](Self::clear_segments).
    kernel: Option<Arc<Kernel>>,
    pub(super) lookups: Option<Arc<[u32]>>,
    pub(super) arrays: Vec<QueuedArrays>,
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

    /// `None` while it is empty.
    pub fn kernel(&self) -> Option<&Arc<Kernel>> {
        self.kernel.as_ref().filter(|_| !self.is_empty())
    }

    /// Starts to fetch the memory of its first segment, and the kernel that it last had.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.segments.as_ptr());
        prefetch(self.rows.as_ptr());
        self.kernel.iter().for_each(|kernel| prefetch_all(std::slice::from_ref::<Kernel>(kernel)));
    }

    pub fn lookups(&self) -> &[u32] {
        self.lookups.as_deref().unwrap_or_default()
    }

    /// One for each of its kernel's arrays.
    pub fn arrays(&self) -> &[QueuedArrays] {
        &self.arrays[..self.kernel().map_or(0, |kernel| kernel.arrays)]
    }

    /// A segment's row, and then the uniform operands of its actions as floats.
    pub fn words(&self, segment: usize) -> impl Iterator<Item = u32> {
        fn share_of<T>(all: &[T], segment: usize, segments: usize) -> &[T] {
            &all[segment * (all.len() / segments)..][..all.len() / segments]
        }
        let doubles = share_of(&self.doubles, segment, self.len()).iter().map(|&double| (double as f32).to_bits());
        share_of(&self.rows, segment, self.len()).iter().copied().chain(doubles)
    }

    /// Whether a segment with these bindings can join those that are waiting. They share a kernel and its lookups.
    #[inline]
    pub fn accepts(&self, bindings: &Bindings) -> bool {
        self.kernel().is_none_or(|kernel| Arc::ptr_eq(kernel, &bindings.kernel))
            && self.lookups.as_ref().is_none_or(|lookups| Arc::ptr_eq(lookups, &bindings.lookups))
            && self.arrays.iter().zip(&bindings.arrays).all(|(queued, array)| queued.accepts(array))
    }

    /// Adds a segment, and gives its number. It must [accept](Self::accepts) the bindings.
    #[inline(always)]
    pub fn push<const GIVEN: usize>(&mut self, span: SpanId, given: [u32; GIVEN], bindings: &Bindings) -> usize {
        debug_assert!(self.accepts(bindings));
        let number = self.segments.len();
        if number == 0 {
            self.begin(bindings);
        }
        self.segments.push(Segment { span: span as u32, first_sprite: 0 });
        self.rows.extend_from_slice(&given);
        if !bindings.is_bare {
            self.push_values(bindings);
        }
        number
    }

    #[inline(never)]
    fn begin(&mut self, bindings: &Bindings) {
        if self.kernel.as_ref().is_none_or(|kept| !Arc::ptr_eq(kept, &bindings.kernel)) {
            self.kernel = Some(bindings.kernel.clone());
        }
        self.lookups = (!bindings.lookups.is_empty()).then(|| bindings.lookups.clone());
        if self.arrays.len() < bindings.arrays.len() {
            self.arrays.resize_with(bindings.arrays.len(), QueuedArrays::default);
        }
    }

    #[inline(never)]
    fn push_values(&mut self, bindings: &Bindings) {
        self.rows.extend_from_slice(&bindings.row);
        for (queued, array) in self.arrays.iter_mut().zip(&bindings.arrays) {
            self.rows.extend_from_slice(&[queued.add(array), array.width]);
        }
        if !bindings.doubles.is_empty() {
            self.doubles.extend_from_slice(&bindings.doubles);
        }
    }

    /// Says where in the frame a segment's sprites go.
    #[inline]
    pub fn set_first_sprite(&mut self, segment: usize, first: usize) {
        self.segments[segment].first_sprite = first as u32;
    }

    pub fn clear(&mut self) {
        self.kernel = None;
        self.clear_segments();
    }

    /// Empties it, but holds on to the kernel. Counting references stalls the processor, and the next segments are likely
    /// to have the same kernel.
    pub fn clear_segments(&mut self) {
        self.lookups = None;
        self.arrays.iter_mut().for_each(QueuedArrays::clear);
        self.segments.clear();
        self.rows.clear();
        self.doubles.clear();
    }
}
