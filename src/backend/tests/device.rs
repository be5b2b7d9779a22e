//! Runs a queue on a GPU, or on the software that stands in for one.

use std::sync::LazyLock;

use parking_lot::Mutex;

use super::*;
use crate::{
    effect::Meaning,
    gpu::{Arrival, Gpu, Pool},
    wgpu30::Simulator,
};

static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter =
        pollster::block_on(instance.request_adapter(&Default::default())).expect("`make test` installs lavapipe");
    let descriptor = wgpu::DeviceDescriptor { required_features: Simulator::OPTIONAL_FEATURES, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Mutex::new(Gpu::new(Simulator::new(&device, &queue).into_device(), usize::MAX))
});

pub struct OnDevice;

impl Runner for OnDevice {
    fn name(&self) -> &str {
        "the GPU"
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn run(&mut self, queue: &Queue, store: &mut Store) {
        let gpu = &mut GPU.lock();
        let spans: Vec<usize> = (0..store.span_count()).collect();
        let arrivals: Vec<Arrival> = spans.iter().map(|&span| Arrival { span, serial: 1, next_id: 0 }).collect();
        let mut pool =
            Pool::new((0..store.columns.count()).map(|column| store.columns.constant(column).unwrap_or(0)), 1);
        // Each action only sets a flag.
        let meanings: Vec<Meaning> = queue.kernel().unwrap().program().actions.iter().map(|_| Meaning::Far).collect();
        let level = crate::level::Level::default();
        let has_run = pool.upload(gpu, store, &arrivals).and_then(|()| pool.run_pass(gpu, queue, &meanings, &level));
        let download = has_run.and_then(|()| pool.download(gpu, &spans));
        let result = download.unwrap_or_else(|| panic!("{:?}", gpu.failure())).store;
        for span in spans {
            for (place, from) in store.span(span).places().zip(result.span(span).places()) {
                store.set_live(span, place, result.is_live(from));
                for column in column::lasting(store.columns.count()) {
                    store.columns.set_word(column, place, result.columns.word(column, from));
                }
            }
        }
    }
}
