//! The sparks on the GPU, beside the same rule as a compute shader written by hand.

use std::time::Duration;

use moonspark::{
    Config, Frame, Placement, Play, Runtime, Tier,
    wgpu30::{Simulator, wgpu},
};

use crate::{HERE, Medians, drawing::Screen, median, milliseconds};

const STEPS: u32 = 20;
/// Enough for births and deaths to be steady.
const WARM_STEPS: u32 = 200;
const THREADS: u32 = 256;

struct ByHand<'a> {
    screen: &'a Screen,
    pipeline: wgpu::ComputePipeline,
    buffers: wgpu::BindGroup,
    count: u32,
}

impl<'a> ByHand<'a> {
    fn new(screen: &'a Screen, count: u32) -> Self {
        let device = &screen.device;
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("sparks.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let buffers = [16, 8, 16].map(|bytes| {
            let size = bytes * u64::from(count);
            let usage = wgpu::BufferUsages::STORAGE;
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        });
        let entries = &[0, 1, 2]
            .map(|at| wgpu::BindGroupEntry { binding: at, resource: buffers[at as usize].as_entire_binding() });
        let layout = &pipeline.get_bind_group_layout(0);
        let buffers = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        Self { screen, pipeline, buffers, count }
    }

    /// The mean milliseconds of a step.
    fn time(&self, steps: u32) -> f64 {
        let Screen { device, queue, .. } = self.screen;
        let workgroups = self.count.div_ceil(THREADS);
        let rows = workgroups.div_ceil(u16::MAX.into());
        let step = |_| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.buffers, &[]);
            pass.dispatch_workgroups(workgroups.div_ceil(rows), rows, 1);
            drop(pass);
            queue.submit([encoder.finish()]);
        };
        milliseconds(|| {
            (0..steps).for_each(step);
            device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        }) / f64::from(steps)
    }
}

/// The same for a runtime.
fn time(runtime: &mut Runtime, steps: u32) -> f64 {
    milliseconds(|| {
        (0..steps).for_each(|_| runtime.step());
        runtime.wait_for_gpu();
    }) / f64::from(steps)
}

fn sparks(screen: &Screen, count: u32) -> Runtime {
    let mut config = Config::default();
    config.tier = Some(Tier::Gpu);
    config.limits.particles = usize::MAX;
    config.limits.gpu_bytes = usize::MAX;
    config.limits.step_time = Duration::from_secs(60);
    let mut runtime = Runtime::new(config);
    runtime.set_simulator(Some(Simulator::new(&screen.device, &screen.queue)));
    let effect = runtime.load(format!("{HERE}/effects/spark.lua")).unwrap();
    let id = runtime.play(effect, Play::at([640.0, 360.0])).unwrap();
    runtime.instance(id).unwrap().set("rate", f64::from(count) / 2.0).unwrap();
    time(&mut runtime, WARM_STEPS);
    let emitter = &runtime.effect(effect).unwrap().emitters()[0];
    assert!(
        emitter.placement == Placement::Gpu && emitter.live.abs_diff(count as usize) < count as usize / 50,
        "{emitter:?}"
    );
    runtime
}

/// What the host's thread spends on a step and a frame, if it doesn't wait. A software device would take its core, so this
/// is the thread's own time, which Linux gives.
fn time_on_the_cpu(runtime: &mut Runtime) -> Option<f64> {
    let nanoseconds = || -> Option<f64> {
        std::thread::yield_now();
        std::fs::read_to_string("/proc/thread-self/schedstat").ok()?.split(' ').next()?.parse().ok()
    };
    let mut frame = Frame::new();
    let once = |_| {
        let start = nanoseconds()?;
        runtime.step();
        runtime.write_frame(&mut frame);
        let spent = nanoseconds()? - start;
        runtime.wait_for_gpu();
        Some(spent / 1e6)
    };
    (0..STEPS).map(once).collect::<Option<_>>().map(median)
}

pub fn compute() {
    println!(
        "\n| sparks | on | by hand | Moonspark | times the cost | the CPU's step and frame |\n|---|---|---|---|---|---|"
    );
    let software = (Screen::software(), &[10_000, 1_000_000][..]);
    let hardware = Screen::gpu().map(|screen| (screen, &[10_000, 1_000_000, 50_000_000][..]));
    for (screen, counts) in [software].iter().chain(&hardware) {
        // A sprite takes 32 bytes, and a pool has room for a quarter more than are alive.
        let most = screen.device.limits().max_storage_buffer_binding_size / 40;
        for &count in counts.iter().filter(|&&count| u64::from(count) <= most) {
            let by_hand = ByHand::new(screen, count);
            by_hand.time(WARM_STEPS);
            let mut runtime = sparks(screen, count);
            let Medians { theirs, ours, ratio } = Medians::of(|| time(&mut runtime, STEPS), || by_hand.time(STEPS));
            let on_cpu = time_on_the_cpu(&mut runtime).map_or("unknown".into(), |time| format!("{time:.2} ms"));
            println!("| {count} | {} | {ours:.2} ms | {theirs:.2} ms | {ratio:.2} | {on_cpu} |", screen.adapter);
        }
    }
}
