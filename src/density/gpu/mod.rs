//! Spline flows scored by a compute shader, on any card that wgpu can drive, with or without a window.

mod weights;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use ndarray::{ArrayView2, Axis};
use parking_lot::Mutex;
use wgpu::{BufferUsages, DeviceType};

use self::weights::{MIXED_GROUPS, Weights};
use super::spline::Flow;
use crate::{Error, Result};

/// The most groups of four values in one batch (32 MiB).
const BATCH_GROUPS: usize = 1 << 21;
/// As in the shader.
const WORKGROUP: usize = 64;
/// A card that takes longer over one batch has hung.
const PATIENCE: Duration = Duration::from_secs(120);

/// A card that holds the weights of some flows.
pub struct Gpu {
    pub name: String,
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    /// Mixing, coupling and finish.
    pipelines: [wgpu::ComputePipeline; 3],
    flows: Vec<Loaded>,
    /// The first error, after which nothing from the card is trusted.
    fault: Arc<OnceLock<String>>,
}

struct Loaded {
    weights: wgpu::Buffer,
    /// The shader's `Layer` for each mix and coupling.
    layers: Vec<wgpu::Buffer>,
    groups: usize,
    constant: f32,
}

fn failure(cause: impl ToString) -> Error {
    Error::Gpu(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Gpu {
    /// Takes the fastest adapter there is.
    pub fn open(flows: &[Flow], allows_software: bool) -> Result<Self> {
        // Drivers don't all stand being started from several threads at once.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock();
        // OpenGL's drivers are left to the window, which may be using them.
        let backends = wgpu::Backends::PRIMARY;
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..descriptor });
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let wanted = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))
            .map_err(|_| failure("there is none with a Vulkan, Metal or Direct3D 12 driver"))?;
        let info = adapter.get_info();
        if info.device_type == DeviceType::Cpu && !allows_software {
            return Err(failure(format!("{} is only software", info.name)));
        }
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).map_err(failure)?;

        // wgpu's own handler would panic.
        let fault = Arc::new(OnceLock::new());
        let [on_error, on_loss] = [&fault, &fault].map(Arc::clone);
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, why| {
            drop(on_loss.set(format!("it was lost. {why}")))
        });

        let (layout, pipelines) = compile(&device);
        let name = format!("{}, {:?}, driver {}", info.name, info.backend, info.driver_info);
        let mut gpu = Self { name, device, queue, layout, pipelines, flows: Vec::new(), fault };
        gpu.flows = flows.iter().map(|flow| gpu.load(flow)).collect::<Result<_>>()?;
        gpu.check().map(|()| gpu)
    }

    fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |cause| Err(failure(cause)))
    }

    fn load(&self, flow: &Flow) -> Result<Loaded> {
        let Weights { vectors, groups, layers, constant } = Weights::of(flow)?;
        let layer = |[weights_at, splines]: [usize; 2]| {
            let fields = [weights_at, groups, splines, 0].map(|field| field as u32);
            self.filled(BufferUsages::UNIFORM, bytemuck::bytes_of(&fields))
        };
        let weights = self.filled(BufferUsages::STORAGE, bytemuck::cast_slice(&vectors));
        Ok(Loaded { weights, layers: layers.into_iter().map(layer).collect(), groups, constant })
    }

    /// It starts as zeros.
    fn buffer(&self, usage: BufferUsages, bytes: usize) -> wgpu::Buffer {
        let (label, size) = (None, bytes as u64);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// `create_buffer_init` would panic on a device that is lost.
    fn filled(&self, usage: BufferUsages, bytes: &[u8]) -> wgpu::Buffer {
        let buffer = self.buffer(usage | BufferUsages::COPY_DST, bytes.len());
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// What [`Flow::log_p`] gives for one of the flows. Several threads may call it at once, so that
    /// the card computes one's batch while the others prepare theirs.
    pub fn log_p(&self, flow: usize, rows: ArrayView2<f32>) -> Result<Vec<f32>> {
        let (flow, mut log_p) = (&self.flows[flow], Vec::with_capacity(rows.nrows()));
        for batch in rows.axis_chunks_iter(Axis(0), BATCH_GROUPS / flow.groups) {
            self.check()?;
            let (results, submission) = self.submit(flow, batch);
            let values =
                self.read(&results, submission).or_else(|error| self.check().and(Err(error)))?;
            log_p.extend(values.into_iter().map(|value| value + flow.constant));
        }
        Ok(log_p)
    }

    /// Returns the buffer that the results will be in.
    fn submit(
        &self,
        flow: &Loaded,
        rows: ArrayView2<f32>,
    ) -> (wgpu::Buffer, wgpu::SubmissionIndex) {
        let samples = rows.nrows();
        let mut grouped = vec![[0f32; 4]; flow.groups * samples];
        for (sample, row) in rows.outer_iter().enumerate() {
            for (feature, &value) in row.iter().enumerate() {
                grouped[feature / 4 * samples + sample][feature % 4] = value;
            }
        }
        let bytes: &[u8] = bytemuck::cast_slice(&grouped);
        let states = [
            self.filled(BufferUsages::STORAGE, bytes),
            self.buffer(BufferUsages::STORAGE, bytes.len()),
        ];
        let log_p = self.buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC, 4 * samples);
        let results = self.buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST, 4 * samples);

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let ([mixing, coupling, finish], across) =
            (&self.pipelines, samples.div_ceil(WORKGROUP) as u32);
        for (index, layer) in flow.layers.iter().enumerate() {
            // Each mix writes to the buffer that the one before it read.
            let [from, to] = [0, 1].map(|side| &states[(index / 2 + side) % 2]);
            let buffers = [layer, &flow.weights, from, to, &log_p].into_iter().zip(0..);
            let entry = |(buffer, binding)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::Buffer::as_entire_binding(buffer),
            };
            let (label, layout, entries) =
                (None, &self.layout, &Vec::from_iter(buffers.map(entry)));
            let bound = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label,
                layout,
                entries,
            });
            let (pipeline, down) =
                if index % 2 == 0 { (mixing, flow.groups / MIXED_GROUPS) } else { (coupling, 1) };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bound, &[]);
            pass.dispatch_workgroups(across, down as u32, 1);
        }
        pass.set_pipeline(finish);
        pass.dispatch_workgroups(across, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&log_p, 0, &results, 0, None);
        (results, self.queue.submit([encoder.finish()]))
    }

    fn read(&self, results: &wgpu::Buffer, submission: wgpu::SubmissionIndex) -> Result<Vec<f32>> {
        self.check()?;
        let (sender, mapped) = mpsc::channel();
        results.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        let wait =
            wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(PATIENCE) };
        // wgpu panics if the device is lost during the wait.
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(wait)));
        polled.map_err(|_| failure("it was lost"))?.map_err(failure)?;
        // Another thread's wait may be the one that calls back.
        mapped.recv_timeout(PATIENCE).map_err(failure)?.map_err(failure)?;
        let values = bytemuck::pod_collect_to_vec(&results.get_mapped_range(..).map_err(failure)?);
        self.check().map(|()| values)
    }
}

fn compile(device: &wgpu::Device) -> (wgpu::BindGroupLayout, [wgpu::ComputePipeline; 3]) {
    let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
    let kinds = [
        wgpu::BufferBindingType::Uniform,
        storage(true),
        storage(true),
        storage(false),
        storage(false),
    ];
    let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries = &Vec::from_iter(kinds.into_iter().zip(0..).map(entry));
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&layout)],
        ..Default::default()
    });
    let module = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/flow.wgsl"));
    let pipelines = ["mixing", "coupling", "finish"].map(|name| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some(name),
            compilation_options: Default::default(),
            cache: None,
        })
    });
    (layout, pipelines)
}
