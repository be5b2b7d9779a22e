//! An emitter's pixel rules: their compiled variants, and which one each instance is drawn with.
//!
//! What a rule has captured is read in the instance's turn. Its uniforms are worked out from that as it is drawn, so
//! that `e.time` is the moment drawn.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    looks::ShadedLook,
    variants::{Compiled, Outcome, Site, Variants},
};
use crate::{
    Diagnostic, Shader, Shading,
    backend::shader::{Overrun, PixelCost, PixelShader, Probe, Row, SceneReach},
    compile::{self, PRELUDE, PixelNotes, Place, Refusal, Surface},
    diagnostic::Cause,
    effect::{Emitter, KeySources, Part},
    ir::{Array, Changes, Id, LoopId, Uniforms},
    script::Vm,
    threads::on_host_thread,
};

/// The most words in the tables that one rule reads.
const MOST_TABLE_WORDS: usize = 1 << 18;
const MOST_WARNINGS: usize = 8;

pub struct PixelProgram {
    shader: Arc<Shader>,
    pub row: Row,
    pub cost: PixelCost,
    pub reach: SceneReach,
    pub look: ShadedLook,
    error: Option<Refusal>,
    warnings: Vec<Refusal>,
    probe: Probe,
    loop_places: BTreeMap<LoopId, Place>,
}

/// A program with what it has captured.
#[derive(Clone)]
pub struct Captured {
    pub program: Arc<PixelProgram>,
    pub numbers: Vec<f64>,
    pub arrays: Vec<Arc<Array>>,
}

impl Captured {
    fn shading(&self, emitter: &Emitter) -> Shading {
        Shading { shader: self.program.shader.clone(), maps: emitter.maps.clone(), replaces: 0 }
    }
}

/// How one part of one instance's emitter is shaded.
#[derive(Clone)]
pub struct BoundPixels {
    pub shading: Shading,
    pub captured: Captured,
}

/// One variant of a rule, with the values of the instance that selected it last.
struct PixelVariant {
    captured: Captured,
    overrun: Overrun,
}

impl Compiled for PixelVariant {
    fn refresh(&mut self, uniforms: &Uniforms, _: Changes) {
        let Captured { program, numbers, arrays } = &mut self.captured;
        numbers.clear();
        numbers.extend(program.row.captured().map(|id| uniforms.get(id)));
        let has_new_arrays = !arrays.iter().map(Arc::as_ptr).eq(uniforms.arrays().map(Arc::as_ptr));
        arrays.clear();
        arrays.extend(uniforms.arrays().cloned());
        self.overrun.refresh(&program.probe, uniforms, has_new_arrays);
    }
}

#[derive(Default)]
pub struct PixelRules {
    /// By part.
    variants: [Variants<PixelVariant>; 2],
    pub warnings: Vec<Diagnostic>,
}

fn compile(surface: &Surface, owner: String, context: Option<compile::Context>) -> Outcome<PixelVariant> {
    let mut program = surface.plain();
    let notes = context.map_or(Ok(PixelNotes::default()), |context| compile::pixel(context, &mut program, surface));
    let compiled = notes.and_then(|PixelNotes { readings, error, warnings, loop_places }| {
        let too_large = |reason| Refusal { place: Place::default(), reason };
        let PixelShader { shader, row, probe, reach, cost } = PixelShader::new(&program, owner).map_err(too_large)?;
        let look = ShadedLook::new(readings);
        Ok(PixelProgram { shader: Arc::new(shader), row, cost, reach, look, error, warnings, probe, loop_places })
    });
    let read: Vec<Id> = compiled.iter().flat_map(|it| it.row.captured().chain(it.probe.uniforms())).collect();
    let mut uniforms = Uniforms::new(&program.graph, program.guards.iter().map(|guard| guard.0).chain(read));
    let compiled = compiled.map(|compiled| {
        uniforms.follow_arrays(&compiled.row.arrays);
        let overrun = Overrun::new(&compiled.probe);
        let captured = Captured { program: Arc::new(compiled), numbers: Vec::new(), arrays: Vec::new() };
        let mut variant = PixelVariant { captured, overrun };
        variant.refresh(&uniforms, Changes::ALL);
        variant
    });
    Outcome { compiled, guards: program.guards, uniforms }
}

impl PixelRules {
    /// The shading of the variant that an instance selected last, if a part has any.
    pub fn latest_shading(&self, emitter: &Emitter, part: Part) -> Option<Shading> {
        Some(self.variants[part as usize].compiled()?.captured.shading(emitter))
    }

    /// Brings an instance's parts up to date.
    ///
    /// # Errors
    /// If a rule doesn't compile. The cause is [`Cause::Values`] if it may compile with other values to read.
    pub fn bind(&mut self, site: &mut Site, parts: &mut [Option<BoundPixels>; 2]) -> Result<(), Diagnostic> {
        let emitter = &site.effect.emitters[site.emitter];
        for part in Part::ALL.into_iter().filter(|&part| emitter.shades(part)) {
            let latest = select(&mut self.variants[part as usize], part, site)?;
            match &mut parts[part as usize] {
                Some(BoundPixels { captured, .. }) if Arc::ptr_eq(&captured.program, &latest.program) => {
                    captured.numbers.clone_from(&latest.numbers);
                    captured.arrays.clone_from(&latest.arrays);
                }
                bound => {
                    *bound = Some(BoundPixels { shading: latest.shading(emitter), captured: latest.clone() });
                    // An instance that is only being tried has not run its `start`.
                    let warnings = latest.program.warnings.iter().filter(|_| site.context.has_started());
                    warnings.for_each(|doubt| warn(&mut self.warnings, part, doubt, &site.script.vm));
                }
            }
        }
        Ok(())
    }
}

fn select<'a>(
    variants: &'a mut Variants<PixelVariant>,
    part: Part,
    site: &mut Site,
) -> Result<&'a Captured, Diagnostic> {
    let emitter = &site.effect.emitters[site.emitter];
    let function = emitter.pixels[part as usize];
    let (setup, effect, index) = (site.setup, site.effect, site.emitter);
    let compile = |_: KeySources, context: Option<compile::Context>| {
        let trail = emitter.trail.as_ref().filter(|_| part == Part::Trails);
        let surface = Surface {
            is_strip: trail.is_some() || emitter.ribbon,
            has_long_ages: emitter.lives_long(),
            frames: trail.map_or(&emitter.image, |trail| &trail.image).regions().len(),
            blends_frames: trail.is_none() && emitter.look.blends_frames,
            maps: emitter.map_names.clone(),
            axes: setup.units.axes().into(),
            is_canvas: emitter.canvas.is_some(),
            cell: emitter.canvas.and_then(|canvas| canvas.cell).unwrap_or_default(),
        };
        compile(&surface, effect.schema.label(index), context)
    };
    let selected = variants.select(site, function, function.is_none(), compile);
    let vm = &site.script.vm;
    let fail = |place: Place, reason: &str| {
        let place = function.filter(|_| place.file == PRELUDE).map_or(place, |function| vm.place(function));
        vm.diagnostic(place, format!("{} can't be compiled to a shader: {reason}", part.rule_name()))
    };
    let changing = "the types, strings or functions that it depends on keep changing";
    selected.map_err(|_| fail(Place::default(), changing))?;
    let PixelVariant { captured, overrun } =
        variants.current().map_err(|refusal| fail(refusal.place, &refusal.reason))?;
    let PixelProgram { probe, loop_places, .. } = &*captured.program;
    if let Some(running) = overrun.find(probe, &captured.arrays, site.context.budget) {
        let reason = format!("its loops make more than the limit of {} passes for one pixel", probe.most_passes);
        return Err(fail(loop_places[&running], &reason).because(Cause::Values));
    }
    if let Some(error) = &captured.program.error {
        return Err(fail(error.place, &error.reason).because(Cause::Values));
    }
    if captured.arrays.iter().map(|array| array.words.len()).sum::<usize>() > MOST_TABLE_WORDS {
        return Err(fail(Place::default(), &format!("its tables pass the limit of {MOST_TABLE_WORDS} numbers")));
    }
    Ok(captured)
}

fn warn(warnings: &mut Vec<Diagnostic>, part: Part, doubt: &Refusal, vm: &Vm) {
    let message = format!("{} draws nothing for a pixel that comes here, since {}", part.rule_name(), doubt.reason);
    let warning = vm.diagnostic(doubt.place, message);
    if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) && !vm.is_muted() {
        on_host_thread(|| log::warn!(target: "moonspark::tier", "warning: {warning}"));
        warnings.push(warning);
    }
}
