//! Gives the simulation a wgpu device to run its kernels on.

use std::{
    ops::Range,
    pin::pin,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
};

use wgpu::BufferUsages;

use super::{
    device::{Upload, bind, buffer, pipeline_layout},
    timestamps::Timestamps,
};
use crate::{
    frame::{Buffer, Handle},
    gpu::{Abilities, Command, Commands, Device, LAUNCH_WORDS, Readback, STORAGE_BINDINGS, THREADS},
};

/// Below about this many, the CPU steps an emitter in less time than it takes to encode its dispatches.
const LEAST_PARTICLES: usize = 32_768;
const LOST: &str = "the device was lost";

/// The host's device, for [`Runtime::set_simulator`](crate::Runtime::set_simulator).
///
/// The runtime submits to the queue itself, as it steps and as it writes a frame. Draw its frames with a
/// [`Renderer`](super::Renderer) on the same device and queue. If a renderer on another device is given such a
/// frame, the emitters return to the CPU in the next step, with a warning.
#[derive(Clone, Debug)]
pub struct Simulator {
    device: wgpu::Device,
    queue: wgpu::Queue,
    least_particles: Option<usize>,
}

impl Simulator {
    /// Ask for those of these that the adapter has. Without doubles, the few rules that need them stay on the CPU.
    /// Without timestamps, the device's time for an effect is estimated.
    pub const OPTIONAL_FEATURES: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::TIMESTAMP_QUERY);

    /// It needs compute shaders with eight storage buffers, as in wgpu's default limits. With less, emitters stay on the
    /// CPU and say so in a warning.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let least_particles = is_hardware(device).then_some(LEAST_PARTICLES);
        Self { device: device.clone(), queue: queue.clone(), least_particles }
    }

    /// Puts an emitter on the GPU once it has this many particles over all its instances, or its keys will give it that
    /// many. The default is 32,768; or never, if the device is only software.
    #[must_use]
    pub fn least_particles(self, count: usize) -> Self {
        Self { least_particles: Some(count), ..self }
    }

    pub(crate) fn into_device(self) -> Box<dyn Device> {
        let mut device =
            ComputeDevice { simulator: self, parts: None, status: Arc::default(), awaited: Arc::default() };
        let limits = device.simulator.device.limits();
        if limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) < THREADS {
            device.fail("the device has no compute shaders");
        } else if limits.max_storage_buffers_per_shader_stage as usize <= STORAGE_BINDINGS {
            device.fail(format!("the device can't bind {} storage buffers at once", STORAGE_BINDINGS + 1));
        }
        device.parts = device.attempt(|device| Parts::new(&device.simulator.device, &device.simulator.queue));
        Box::new(device)
    }
}

fn is_hardware(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type != wgpu::DeviceType::Cpu
}

struct ComputeDevice {
    simulator: Simulator,
    /// `None` if it has failed from the start.
    parts: Option<Parts>,
    status: Arc<Status>,
    /// Each readback that is yet to come has a copy.
    awaited: Arc<()>,
}

/// What a simulator's callbacks, and the renderers of its buffers, have found out about it.
#[derive(Default)]
struct Status {
    failure: OnceLock<String>,
    is_drawn_elsewhere: AtomicBool,
}

struct Parts {
    group_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    launches: Upload,
    uploaded: Upload,
    /// For the bindings that a kernel has no use for.
    placeholders: [wgpu::Buffer; STORAGE_BINDINGS],
    /// Asking to map it fails at once on a lost device. The callback that would say so is the host's.
    probe: wgpu::Buffer,
    timestamps: Option<Timestamps>,
}

/// What the handle of a [`Buffer`] is.
struct DeviceBuffer {
    device: wgpu::Device,
    status: Arc<Status>,
    buffer: wgpu::Buffer,
}

/// Gives a renderer those of a simulator's buffers that it can draw.
#[derive(Default)]
pub struct ResidentBuffers {
    /// The last simulator that was found to share the renderer's device.
    known: Weak<Status>,
}

impl ResidentBuffers {
    /// `None` if the buffer is on another device, or on a device that has failed.
    pub fn get<'a>(&mut self, device: &wgpu::Device, buffer: &'a Buffer) -> Option<&'a wgpu::Buffer> {
        let own = buffer.handle.downcast_ref::<DeviceBuffer>().filter(|own| own.status.failure.get().is_none())?;
        if self.known.as_ptr() != Arc::as_ptr(&own.status) {
            if !is_same_device(device, &own.device) {
                own.status.is_drawn_elsewhere.store(true, Relaxed);
                return None;
            }
            self.known = Arc::downgrade(&own.status);
        }
        Some(&own.buffer)
    }
}

/// wgpu compares devices by a number that repeats in each of its instances. So this makes a harmless error on `device`,
/// which an error scope of `other` catches only if the two are the same.
fn is_same_device(device: &wgpu::Device, other: &wgpu::Device) -> bool {
    let invalid = || buffer(device, BufferUsages::MAP_READ | BufferUsages::MAP_WRITE, u64::MAX);
    device == other && scoped(device, || scoped(other, invalid)).is_ok()
}

fn own(buffer: &Buffer) -> &wgpu::Buffer {
    &buffer.handle.downcast_ref::<DeviceBuffer>().expect("this module made it").buffer
}

fn bytes(words: usize) -> u64 {
    words as u64 * size_of::<u32>() as u64
}

/// Whether two commands are dispatches that are timed together, or are both not timed.
fn share_a_pass(first: &Command, second: &Command) -> bool {
    let [Command::Dispatch { timer: first, .. }, Command::Dispatch { timer: second, .. }] = [first, second] else {
        return false;
    };
    first.as_ref().map(Arc::as_ptr) == second.as_ref().map(Arc::as_ptr)
}

/// Runs `work`, and gives the first error that it raises instead of passing that to the host.
fn scoped<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let result = work();
    let mut first = None;
    for scope in scopes.into_iter().rev() {
        // Only a browser answers later.
        if let Poll::Ready(error) = pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            first = first.or(error);
        }
    }
    first.map_or(Ok(result), Err)
}

impl Parts {
    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let types =
            [Uniform, Storage { read_only: true }].into_iter().chain([Storage { read_only: false }; STORAGE_BINDINGS]);
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let entries = &(0..).zip(types).map(entry).collect::<Vec<_>>();
        let group_layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("moonspark"), entries });
        Self {
            layout: pipeline_layout(device, [&group_layout]),
            group_layout,
            launches: Upload::new(device, BufferUsages::UNIFORM),
            uploaded: Upload::new(device, BufferUsages::STORAGE),
            placeholders: std::array::from_fn(|_| buffer(device, BufferUsages::STORAGE, bytes(LAUNCH_WORDS))),
            probe: buffer(device, BufferUsages::MAP_READ, bytes(LAUNCH_WORDS)),
            timestamps: Timestamps::new(device, queue),
        }
    }

    /// Encodes some dispatches as one pass. They have the same timer.
    fn dispatch(&mut self, device: &wgpu::Device, encoder: &mut wgpu::CommandEncoder, dispatches: &[Command]) {
        let most_in_row = device.limits().max_compute_workgroups_per_dimension;
        let timestamp_writes = match (&mut self.timestamps, &dispatches[0]) {
            (Some(timestamps), Command::Dispatch { timer: Some(timer), .. }) => timestamps.time(timer),
            _ => None,
        };
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for command in dispatches {
            let Command::Dispatch { pipeline, launch, workgroups, buffers, .. } = command else { continue };
            let launch = self.launches.0.slice(bytes(launch * LAUNCH_WORDS)..).slice(..bytes(LAUNCH_WORDS));
            let storage =
                buffers.iter().zip(&self.placeholders).map(|(buffer, none)| buffer.as_ref().map_or(none, own));
            let storage = [&self.uploaded.0].into_iter().chain(storage).map(wgpu::Buffer::as_entire_binding);
            let launch = wgpu::BindingResource::Buffer(launch.try_into().expect("it is not empty"));
            pass.set_pipeline(pipeline.downcast_ref().expect("this module made it"));
            pass.set_bind_group(0, &bind(device, &self.group_layout, [launch].into_iter().chain(storage)), &[]);
            let rows = workgroups.div_ceil(most_in_row);
            pass.dispatch_workgroups(workgroups.div_ceil(rows), rows, 1);
        }
    }
}

impl ComputeDevice {
    fn fail(&self, cause: impl Into<String>) {
        _ = self.status.failure.set(cause.into());
    }

    /// `None` if it has failed, before or during `work`.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.status.failure.get().is_some() {
            return None;
        }
        let device = self.simulator.device.clone();
        scoped(&device, || work(self)).inspect_err(|error| self.fail(format!("the device failed: {error}"))).ok()
    }

    fn encode(&mut self, commands: &[Command]) -> Option<wgpu::CommandBuffer> {
        let Simulator { device, queue, .. } = &self.simulator;
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("moonspark") });
        for run in commands.chunk_by(share_a_pass) {
            match &run[0] {
                Command::Dispatch { .. } => self.parts.as_mut()?.dispatch(device, &mut encoder, run),
                Command::Copy { from, words, to, at } => {
                    encoder.copy_buffer_to_buffer(
                        own(from),
                        bytes(words.start),
                        own(to),
                        bytes(*at),
                        bytes(words.len()),
                    );
                }
                // The queue would write before all the commands, and not among them.
                Command::Write { to, at, words } if !words.is_empty() => {
                    let staging = buffer(device, BufferUsages::COPY_SRC, bytes(words.len()));
                    queue.write_buffer(&staging, 0, bytemuck::cast_slice(words));
                    encoder.copy_buffer_to_buffer(&staging, 0, own(to), bytes(*at), staging.size());
                }
                Command::Write { .. } | Command::Break => {}
                Command::Clear { buffer, words } => {
                    encoder.clear_buffer(own(buffer), bytes(words.start), Some(bytes(words.len())));
                }
                Command::Read { from, words, readback } => self.read(&mut encoder, from, words, readback.clone()),
            }
        }
        self.parts.as_mut()?.timestamps.iter_mut().for_each(|timestamps| timestamps.finish(device, &mut encoder));
        Some(encoder.finish())
    }

    fn read(&self, encoder: &mut wgpu::CommandEncoder, from: &Buffer, words: &Range<usize>, readback: Readback) {
        let staging = buffer(&self.simulator.device, BufferUsages::MAP_READ, bytes(words.len()));
        encoder.copy_buffer_to_buffer(own(from), bytes(words.start), &staging, 0, staging.size());
        let status = self.status.clone();
        let awaited = self.awaited.clone();
        encoder.map_buffer_on_submit(&staging.clone(), wgpu::MapMode::Read, .., move |mapped| {
            match mapped.ok().and_then(|()| staging.get_mapped_range(..).ok()) {
                Some(bytes) => _ = readback.set(bytemuck::pod_collect_to_vec(&bytes)),
                None => _ = status.failure.set(LOST.into()),
            }
            drop(awaited);
        });
    }

    fn is_lost(&self) -> bool {
        let Some(Parts { probe, .. }) = &self.parts else { return false };
        let is_refused = Arc::new(AtomicBool::new(false));
        let answer = is_refused.clone();
        probe.map_async(wgpu::MapMode::Read, .., move |mapped| answer.store(mapped.is_err(), Relaxed));
        let is_lost = is_refused.load(Relaxed);
        probe.unmap();
        is_lost
    }
}

impl Device for ComputeDevice {
    fn abilities(&self) -> Abilities {
        let Simulator { device, least_particles, .. } = &self.simulator;
        let limits = device.limits();
        let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
        Abilities {
            most_words: (most_bytes / bytes(1)) as usize,
            has_doubles: device.features().contains(wgpu::Features::SHADER_F64),
            is_hardware: is_hardware(device),
            least_particles: *least_particles,
        }
    }

    fn buffer(&mut self, words: usize) -> Option<Buffer> {
        let device = &self.simulator.device;
        let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC;
        let buffer = scoped(device, || buffer(device, usage, bytes(words))).ok()?;
        let handle = Arc::new(DeviceBuffer { device: device.clone(), status: self.status.clone(), buffer });
        Some(Buffer { handle, words })
    }

    fn pipeline(&mut self, source: &str, entry: &str) -> Option<Handle> {
        self.attempt(|Self { simulator: Simulator { device, .. }, parts, .. }| {
            let label = Some("moonspark");
            let source = wgpu::ShaderSource::Wgsl(source.into());
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&parts.as_ref()?.layout),
                module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            });
            Some(Arc::new(pipeline) as Handle)
        })?
    }

    fn submit(&mut self, commands: &Commands) {
        self.attempt(|device| {
            let (Simulator { device: own, queue, .. }, parts) = (&device.simulator, device.parts.as_mut()?);
            parts.launches.write(own, queue, &commands.launches);
            parts.uploaded.write(own, queue, &commands.uploaded);
            for submission in commands.list.split(|command| matches!(command, Command::Break)) {
                let encoded = device.encode(submission);
                device.simulator.queue.submit(encoded);
            }
            Some(())
        });
    }

    fn poll(&mut self) {
        // Submitting polls too, and unlike `Device::poll` it doesn't panic if the driver has failed.
        if Arc::strong_count(&self.awaited) > 1 {
            self.attempt(|device| device.simulator.queue.submit([]));
        }
    }

    fn failure(&mut self) -> Option<String> {
        if self.attempt(|device| device.is_lost()) == Some(true) {
            self.fail(LOST);
        }
        self.status.failure.get().cloned()
    }

    fn is_drawn_elsewhere(&self) -> bool {
        self.status.is_drawn_elsewhere.load(Relaxed)
    }
}
