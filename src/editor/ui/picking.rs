//! A particle that has been clicked, and is followed from then on.

use egui::{Align, Layout, Pos2, RichText, ScrollArea, Ui, Vec2};

use super::theme::{self, note};
use crate::{Particle, ParticleKind, editor::stage::Stage, tools};

pub struct Picked {
    /// Its emitter's name as the statistics give it, which outlasts a reload.
    emitter: String,
    kind: ParticleKind,
    id: u64,
    /// These three are as it was last seen.
    pub position: [f32; 2],
    pub radius: f32,
    attributes: Vec<(String, String)>,
    pub is_alive: bool,
    /// Whether the camera goes with it.
    pub is_centred: bool,
}

fn distance(particle: &Particle, place: [f32; 2]) -> f32 {
    Pos2::from(particle.world_position()).distance(place.into())
}

impl Picked {
    fn new(emitter: &str, particle: &Particle) -> Self {
        let built_in = particle.attributes().map(|(name, value)| (name.to_owned(), brief(value.into())));
        let own = particle.attrs().map(|(name, value)| {
            (name.to_owned(), value.as_number().map_or_else(|| tools::to_json(&value).to_string(), brief))
        });
        Self {
            emitter: emitter.into(),
            kind: particle.kind(),
            id: particle.id(),
            position: particle.world_position(),
            radius: Vec2::from(particle.drawn_size()).abs().max_elem() / 2.0,
            attributes: own.chain(built_in).collect(),
            is_alive: true,
            is_centred: false,
        }
    }

    /// The nearest to a place, of those that `is_wanted` in the emitters that are.
    fn nearest(
        stage: &mut Stage,
        place: [f32; 2],
        has_it: impl Fn(&str) -> bool,
        is_wanted: impl Fn(&Particle) -> bool,
    ) -> Option<Self> {
        let emitters = stage.current()?.emitters();
        let instance = stage.instance()?;
        let mut nearest = None;
        let mut least = f32::INFINITY;
        for (number, emitter) in emitters.iter().enumerate().filter(|emitter| has_it(&emitter.1.name)) {
            tools::for_each_particle_of(&instance, number, |particle| {
                if is_wanted(particle) && distance(particle, place) <= least {
                    least = distance(particle, place);
                    nearest = Some(Self::new(&emitter.name, particle));
                }
            });
        }
        nearest
    }

    /// One that is drawn within `slack` of a place.
    pub fn at(stage: &mut Stage, place: [f32; 2], slack: f32) -> Option<Self> {
        let mix = stage.mix.clone();
        let covers = |particle: &Particle| {
            distance(particle, place) <= slack + Vec2::from(particle.drawn_size()).abs().max_elem() / 2.0
        };
        Self::nearest(stage, place, |emitter| !mix.hides(emitter), covers)
    }

    /// Several children may each have one with its id, so the nearest is taken.
    pub fn follow(&mut self, stage: &mut Stage) {
        let is_it = |particle: &Particle| particle.id() == self.id && particle.kind() == self.kind;
        match Self::nearest(stage, self.position, |emitter| emitter == self.emitter, is_it) {
            Some(found) => *self = Self { is_centred: self.is_centred, ..found },
            None => self.is_alive = false,
        }
    }

    /// False if it has been closed.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        let title = format!("{} #{}{}", self.emitter, self.id, if self.is_alive { "" } else { ", not alive now" });
        let is_closed = ui.horizontal(|ui| {
            ui.label(RichText::new(title).color(theme::ACCENT));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let is_closed = ui.button("Close").clicked();
                ui.toggle_value(&mut self.is_centred, "Follow").on_hover_text("Keeps it in the middle of the stage");
                is_closed
            })
        });
        ScrollArea::vertical().id_salt("attributes").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            let columns = (ui.available_width() / 112.0).max(1.0) as usize;
            let grid = egui::Grid::new("attributes").min_row_height(0.0).min_col_width(48.0).spacing([5.0, 1.0]);
            grid.show(ui, |ui| {
                for row in self.attributes.chunks(columns) {
                    for (name, value) in row {
                        ui.label(note(name));
                        ui.label(note(value).color(theme::TEXT));
                    }
                    ui.end_row();
                }
            });
        });
        !is_closed.inner.inner
    }
}

fn brief(number: f64) -> String {
    super::controls::rounded(number, (number / 10.0).abs().max(0.1)).to_string()
}
