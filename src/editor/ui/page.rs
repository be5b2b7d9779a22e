//! Lays the panels out in a web page, which has its own header and may be as narrow as a phone.

use egui::{Panel, Ui};

use super::{Interface, editing::Editing, theme};
use crate::editor::stage::Stage;

/// The side panel takes this share of the canvas, within these widths.
const PANEL_SHARE: f32 = 0.32;
const PANEL_WIDTHS: [f32; 2] = [300.0, super::PANEL_WIDTH];
/// The share of the canvas that the tracks start with, when all the panels are shown and when they are the main one.
const TRACKS_SHARES: [f32; 2] = [0.2, 0.35];

/// The panels that are shown with the stage.
#[derive(Clone, Copy, PartialEq)]
pub enum Panels {
    /// Every panel, as on the desktop.
    All,
    /// No panel.
    None,
    /// Only the side panel. On an upright screen it is under the stage.
    Inspector,
    /// The bars, the tracks and the messages.
    Timeline,
}

impl Interface {
    pub(super) fn page_panels(&mut self, ui: &mut Ui, stage: &mut Stage, editing: &Editing, panels: Panels) {
        let size = ui.max_rect().size();
        let inspector = match panels {
            Panels::Inspector if size.y > size.x => {
                let stage_height = (size.x * stage.size[1] / stage.size[0]).round();
                Some(Panel::bottom("controls under").exact_size(size.y - stage_height))
            }
            Panels::Inspector | Panels::All => {
                Some(Panel::left("controls").exact_size((PANEL_SHARE * size.x).clamp(PANEL_WIDTHS[0], PANEL_WIDTHS[1])))
            }
            Panels::None | Panels::Timeline => None,
        };
        if let Some(panel) = inspector {
            panel.frame(theme::scrolling_panel()).resizable(false).show(ui, |ui| self.inspector(ui, stage, editing));
        }
        match panels {
            Panels::All => self.bars(ui, stage, editing, TRACKS_SHARES[0] * size.y),
            Panels::Timeline => self.bars(ui, stage, editing, TRACKS_SHARES[1] * size.y),
            Panels::None | Panels::Inspector => {}
        }
    }
}
