//! The graphics device.

use std::{env, sync::OnceLock};

use anyhow::{Context, Result};
use moonspark::wgpu30::{Simulator, wgpu};

use crate::streams;

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// The adapter that `WGPU_ADAPTER_NAME` names, or else the fastest: a discrete GPU, an integrated GPU, then software.
fn choose_adapter(instance: &wgpu::Instance, compatible_surface: Option<&wgpu::Surface>) -> Result<wgpu::Adapter> {
    // wgpu's own reader of this variable panics when no adapter matches.
    if let Some(wanted) = env::var("WGPU_ADAPTER_NAME").ok().filter(|name| !name.is_empty()) {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.retain(|adapter| compatible_surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
        let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        let found = names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
        return found.map(|at| adapters.swap_remove(at)).with_context(|| {
            format!("WGPU_ADAPTER_NAME is '{wanted}', which matches none of the graphics adapters: {names:?}")
        });
    }
    // With no preference, wgpu takes the first adapter that a driver lists.
    let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let options = wgpu::RequestAdapterOptions { power_preference, compatible_surface, ..Default::default() };
    pollster::block_on(instance.request_adapter(&options)).ok().context(
        "no graphics adapter was found. Install your GPU's driver, or the software one (on Debian or Ubuntu: \
         apt install mesa-vulkan-drivers libvulkan1). `moonspark dump` and `moonspark check` work without one.",
    )
}

impl Gpu {
    pub fn new(instance: &wgpu::Instance, compatible_surface: Option<&wgpu::Surface>) -> Result<Self> {
        let adapter = choose_adapter(instance, compatible_surface)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Simulator::OPTIONAL_FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).context("can't open the graphics device")?;
        Ok(Self { adapter, device, queue })
    }

    /// It is opened when it is first asked for.
    pub fn windowless() -> Result<&'static Self> {
        static OPENED: OnceLock<Gpu> = OnceLock::new();
        if let Some(gpu) = OPENED.get() {
            return Ok(gpu);
        }
        let instance = || wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let gpu = streams::without_chatter(|| Self::new(&instance(), None))?;
        Ok(OPENED.get_or_init(|| gpu))
    }

    pub fn simulator(&self) -> Simulator {
        Simulator::new(&self.device, &self.queue)
    }

    pub fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }
}
