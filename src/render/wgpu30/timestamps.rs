//! Times a simulator's compute passes, on a device that has timestamps.

use std::sync::atomic::Ordering::Relaxed;

use wgpu::BufferUsages;

use super::device::buffer;
use crate::gpu::PassTimer;

/// The passes of one command buffer that can be timed.
const MOST_PASSES: usize = 1024;
const BYTES_PER_PASS: u64 = 2 * wgpu::QUERY_SIZE as u64;

/// One set of queries serves every command buffer in turn, since some systems allow few sets.
pub struct Timestamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    nanoseconds_per_tick: f64,
    /// For each timed pass of the command buffer that is being encoded, what its time is added to.
    timers: Vec<PassTimer>,
}

impl Timestamps {
    /// `None` if the device has no timestamps.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        let (label, ty, count) = (Some("moonspark"), wgpu::QueryType::Timestamp, 2 * MOST_PASSES as u32);
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count }),
            resolved: buffer(
                device,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
                MOST_PASSES as u64 * BYTES_PER_PASS,
            ),
            nanoseconds_per_tick: queue.get_timestamp_period().into(),
            timers: Vec::new(),
        })
    }

    /// What makes the next pass add its time to a timer. `None` if too many passes have been timed.
    pub fn time(&mut self, timer: &PassTimer) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let first = 2 * self.timers.len() as u32;
        (self.timers.len() < MOST_PASSES).then(|| {
            self.timers.push(timer.clone());
            wgpu::ComputePassTimestampWrites {
                query_set: &self.queries,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }
        })
    }

    /// Ends a command buffer. The timers get their times once the device has run it.
    pub fn finish(&mut self, device: &wgpu::Device, encoder: &mut wgpu::CommandEncoder) {
        let (timers, nanoseconds_per_tick) = (std::mem::take(&mut self.timers), self.nanoseconds_per_tick);
        if timers.is_empty() {
            return;
        }
        let staging = buffer(device, BufferUsages::MAP_READ, timers.len() as u64 * BYTES_PER_PASS);
        encoder.resolve_query_set(&self.queries, 0..2 * timers.len() as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &staging, 0, staging.size());
        encoder.map_buffer_on_submit(&staging.clone(), wgpu::MapMode::Read, .., move |mapped| {
            let Some(bytes) = mapped.ok().and_then(|()| staging.get_mapped_range(..).ok()) else { return };
            let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&bytes);
            for (timer, [start, end]) in timers.into_iter().zip(ticks) {
                // Some devices give 0 for a timestamp that they have not taken.
                let ticks = if start == 0 { 0 } else { end.saturating_sub(start) };
                timer.fetch_add((ticks as f64 * nanoseconds_per_tick) as u64, Relaxed);
            }
        });
    }
}
