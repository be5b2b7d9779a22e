//! Runs the editor in eframe, and draws its effect under its controls.

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};

use eframe::{egui, egui_glow::CallbackFn};
use moonspark::{
    Frame,
    editor::{Editor, Panels, Shot, list_controls},
};
use send_wrapper::SendWrapper;
use web_time::Instant;

use crate::{
    drawing::{Canvas, Target},
    page::Page,
};

/// How often a paused editor is laid out, so that its status follows what the page has done to it.
const IDLE: Duration = Duration::from_millis(500);
/// The most pixels that the effect is drawn with for one of the page's. More would cost a phone much, and show little.
const MOST_PIXEL_RATIO: f32 = 2.0;

/// How much larger the controls are on a narrow screen, which is likely to be worked by touch.
const TOUCH_ZOOM: f32 = 1.15;

/// What eframe's frames and the page's calls both work on. It outlives a lost context.
pub struct State {
    /// `None` until the page opens an effect.
    pub editor: Option<Editor>,
    pub panels: Panels,
    pub frame: Frame,
    /// How the frame is shown on the stage.
    pub shot: Option<Shot>,
    /// These are `None` while the page has no canvas for the editor.
    pub canvas: Option<Canvas>,
    pub context: Option<egui::Context>,
    /// The last frame's controls, once the page has asked for them.
    pub controls: Option<Vec<serde_json::Value>>,
}

pub struct App {
    pub state: Rc<RefCell<State>>,
    pub page: Page,
    pub last_frame: Instant,
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let State { editor: Some(editor), panels, frame, shot, .. } = &mut *self.state.borrow_mut() else { return };
        // The page may leave the canvas no room, as when a phone's keyboard is open.
        if !ui.max_rect().is_positive() {
            return;
        }
        ui.ctx().set_zoom_factor(if *panels == Panels::All { 1.0 } else { TOUCH_ZOOM });
        let now = Instant::now();
        editor.advance(now.duration_since(std::mem::replace(&mut self.last_frame, now)).as_secs_f64());
        let (window, painter) = (ui.max_rect(), ui.painter().clone());
        let under_the_controls = painter.add(egui::Shape::Noop);
        editor.show_in_page(*panels);
        editor.show(ui);

        let (area, whole) = (editor.stage_area(), editor.write_frame(frame));
        let to_world =
            egui::emath::RectTransform::from_to(window, egui::Rect::from(whole.corners.map(egui::Pos2::from)));
        *shot = Some(Shot { corners: [area.min, area.max].map(|corner| (to_world * corner).into()), ..whole });
        if area.is_positive() {
            let state = SendWrapper::new(self.state.clone());
            let callback = Arc::new(CallbackFn::new(move |info, _| state.borrow_mut().draw(&info)));
            painter.set(under_the_controls, egui::PaintCallback { rect: area, callback });
        }
        ui.ctx().request_repaint_after(if editor.is_still() { IDLE } else { Duration::ZERO });
        self.page.frame_ended();
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        [0.0, 0.0, 0.0, 1.0]
    }

    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        self.state.borrow_mut().controls = list_controls(output);
    }
}

impl State {
    fn draw(&mut self, info: &egui::PaintCallbackInfo) {
        let Self { canvas: Some(canvas), shot: Some(shot), frame, .. } = self else { return };
        let area = info.viewport_in_pixels();
        let scale = (MOST_PIXEL_RATIO / info.pixels_per_point).min(1.0);
        let size = [area.width_px, area.height_px].map(|side| ((side as f32 * scale).round() as u32).max(1));
        let viewport = [area.left_px, area.from_bottom_px, area.width_px, area.height_px];
        if let Err(error) = canvas.draw(frame, *shot, size, Target { framebuffer: None, viewport }) {
            log::error!("moonspark: can't draw the effect: {error:#}");
        }
    }
}
