//! The editor, as the page's JavaScript sees it.

use std::{cell::RefCell, rc::Rc};

use anyhow::Context;
use js_sys::Map;
use moonspark::{
    Diagnostic, Frame, Memory,
    catalog::{self, Catalog, Options},
    editor::{Editor, Panels, Product, Shot, Status, apply_theme},
};
use send_wrapper::SendWrapper;
use serde_json::json;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;
use web_time::Instant;

use crate::{
    app::{App, State},
    drawing::Canvas,
    exporting::{Browser, SharedContext},
    files, js_error,
    opening::take_wanted,
    page::Page,
};

/// The editor of one effect at a time.
#[wasm_bindgen]
pub struct Playground {
    runner: eframe::WebRunner,
    state: Rc<RefCell<State>>,
    gl: SharedContext,
    page: Page,
}

#[wasm_bindgen]
impl Playground {
    /// A playground with no canvas and no effect.
    #[wasm_bindgen(constructor)]
    pub fn new(page: Page) -> Self {
        let (earlier, told) = (std::panic::take_hook(), SendWrapper::new(page.clone()));
        std::panic::set_hook(Box::new(move |panic| {
            earlier(panic);
            told.panicked(&panic.to_string());
        }));
        let (panels, frame) = (Panels::All, Frame::new());
        let state = State { editor: None, panels, frame, shot: None, canvas: None, context: None, controls: None };
        Self { runner: eframe::WebRunner::new(), state: Rc::new(state.into()), gl: SharedContext::default(), page }
    }

    /// Starts to show the editor on a canvas. With `lists_controls`, [`Self::controls`] gives what each frame has.
    ///
    /// # Errors
    /// If the canvas has no WebGL 2 context that works.
    pub async fn attach(&self, canvas: HtmlCanvasElement, lists_controls: bool) -> Result<(), JsValue> {
        let (state, shared, page) = (self.state.clone(), self.gl.clone(), self.page.clone());
        let create = move |creation: &eframe::CreationContext| {
            let gl = creation.gl.clone().context("there is no WebGL context")?;
            apply_theme(&creation.egui_ctx);
            if lists_controls {
                creation.egui_ctx.enable_accesskit();
            }
            state.borrow_mut().canvas = Some(Canvas::new(gl.clone())?);
            state.borrow_mut().context = Some(creation.egui_ctx.clone());
            shared.replace(Some(gl));
            Ok(Box::new(App { state, page, last_frame: Instant::now() }) as Box<dyn eframe::App>)
        };
        let options = eframe::WebOptions {
            webgl_context_option: eframe::WebGlContextOption::WebGl2,
            dithering: false,
            ..Default::default()
        };
        self.runner.start(canvas, options, Box::new(create)).await
    }

    /// Lets go of the canvas, as when its context is lost. The effect and its history are kept.
    pub fn detach(&self) {
        self.runner.destroy();
        self.gl.take();
        let state = &mut *self.state.borrow_mut();
        (state.canvas, state.context) = (None, None);
    }

    /// Opens the effect at the path `script`, among a user's files and the gallery's.
    ///
    /// # Errors
    /// If the editor can't be made. A script's own error is in the [status](Self::status).
    pub fn open(
        &self,
        script: &str,
        #[wasm_bindgen(unchecked_param_type = "Files")] files: &Map,
    ) -> Result<(), JsError> {
        let state = &mut *self.state.borrow_mut();
        (state.editor, state.frame, state.shot) = (None, Frame::new(), None);
        let platform = Box::new(Browser { gl: self.gl.clone(), page: self.page.clone() });
        let catalog = Catalog::over_gallery(files::from_js(files), script);
        state.editor = Some(Editor::new(catalog, Options::default(), platform).map_err(js_error)?);
        state.context.iter().for_each(eframe::egui::Context::request_repaint);
        Ok(())
    }

    /// Chooses the panels that are shown with the stage.
    #[wasm_bindgen(js_name = showPanels)]
    pub fn show_panels(
        &self,
        #[wasm_bindgen(unchecked_param_type = r#""all" | "none" | "inspector" | "timeline""#)] panels: &str,
    ) {
        self.state.borrow_mut().panels = match panels {
            "none" => Panels::None,
            "inspector" => Panels::Inspector,
            "timeline" => Panels::Timeline,
            _ => Panels::All,
        };
        self.change(|_| {});
    }

    /// The files that the effect reads, with their edits.
    #[wasm_bindgen(unchecked_return_type = "Files")]
    pub fn inputs(&self) -> Map {
        files::to_js(self.look(|editor| editor.read_inputs().unwrap_or_default()))
    }

    /// The files that have been edited or added since the last call.
    #[wasm_bindgen(js_name = takeChangedFiles, unchecked_return_type = "Files")]
    pub fn take_changed_files(&self) -> Map {
        files::to_js(self.look(|editor| {
            let read = |path: String| editor.files().read(&path).ok().map(|bytes| (path, bytes));
            editor.take_changed_files().into_iter().filter_map(read).collect::<Vec<_>>()
        }))
    }

    /// Gives a script the text that has been typed. If the typing `goes_on`, it is undone with the typing before it.
    pub fn retype(&self, file: &str, text: &str, goes_on: bool) {
        self.change(|editor| editor.retype(file, text, goes_on));
    }

    /// Takes back the last change, whether it was typed or made with a control.
    pub fn undo(&self) {
        self.change(Editor::undo);
    }

    /// Makes the change that was last undone.
    pub fn redo(&self) {
        self.change(Editor::redo);
    }

    /// Adds dropped files to the effect. A file that the effect is missing goes where the effect looks for it. Any other is
    /// added as on the desktop.
    #[wasm_bindgen(js_name = addFiles)]
    pub fn add_files(&self, #[wasm_bindgen(unchecked_param_type = "Files")] dropped: &Map) {
        let (mut dropped, folder) = (files::from_js(dropped), Memory::new());
        dropped.iter().for_each(|(name, bytes)| folder.insert(name, bytes.clone()));
        self.change(|editor| {
            while let Some((path, bytes)) = take_wanted(&editor.missing_inputs(), &mut dropped) {
                editor.add_file(&path, bytes);
            }
            // An atlas brings its own image, and comes last so that it is the texture.
            let (plain, others): (Vec<_>, Vec<_>) = dropped.keys().partition(|name| catalog::is_image(name));
            plain.into_iter().chain(others).for_each(|name| editor.drop_file(&folder, name));
        });
    }

    /// Opens the dialog that exports a GIF or a sheet.
    #[wasm_bindgen(js_name = askToExport)]
    pub fn ask_to_export(&self, #[wasm_bindgen(unchecked_param_type = r#""gif" | "sheet""#)] kind: &str) {
        self.change(|editor| editor.ask_to_make(if kind == "gif" { Product::Gif } else { Product::Sheet }));
    }

    /// The bytes of a pack of the effect.
    ///
    /// # Errors
    /// If the effect doesn't load, or its files pass a pack's limits.
    #[wasm_bindgen(unchecked_return_type = "Uint8Array<ArrayBuffer>")]
    pub fn pack(&self) -> Result<Vec<u8>, JsError> {
        self.state.borrow().editor.as_ref().context("no effect is open").and_then(Editor::pack).map_err(js_error)
    }

    /// How the effect stands, as JSON.
    pub fn status(&self) -> Option<String> {
        let describe = |it: &Diagnostic| json!({ "path": it.path(), "line": it.line(), "message": it.message() });
        self.look(|editor| {
            let Status { error, warnings, history: [can_undo, can_redo], is_loaded, particles } = editor.status();
            let status = json!({
                "error": error.as_ref().map(describe),
                "warnings": warnings.iter().map(describe).collect::<Vec<_>>(),
                "canUndo": can_undo,
                "canRedo": can_redo,
                "isLoaded": is_loaded,
                "isAsking": editor.is_asking(),
                "particles": particles,
            });
            Some(status.to_string())
        })
    }

    /// The last frame's controls as JSON, if they are being listed, with the page's pixels in one unit of their areas.
    pub fn controls(&self) -> String {
        let State { controls, context, .. } = &*self.state.borrow();
        let zoom = context.as_ref().map_or(1.0, eframe::egui::Context::zoom_factor);
        json!({ "controls": controls.as_deref().unwrap_or_default(), "zoom": zoom }).to_string()
    }

    /// A small PNG of the effect as it is now, unless it can't be drawn.
    #[wasm_bindgen(unchecked_return_type = "Uint8Array<ArrayBuffer> | undefined")]
    pub fn thumbnail(&self, width: u32, height: u32) -> Option<Vec<u8>> {
        let State { canvas: Some(canvas), shot: Some(shot), frame, .. } = &mut *self.state.borrow_mut() else {
            return None;
        };
        let corners = [[0.0; 2], Options::default().size.map(|side| side as f32)];
        let picture = canvas.take_picture(frame, Shot { corners, ..*shot }, [width, height]).ok()?;
        moonspark::recording::png(&picture).ok()
    }
}

impl Playground {
    fn look<T: Default>(&self, read: impl FnOnce(&Editor) -> T) -> T {
        self.state.borrow().editor.as_ref().map(read).unwrap_or_default()
    }

    fn change(&self, change: impl FnOnce(&mut Editor)) {
        let state = &mut *self.state.borrow_mut();
        state.editor.as_mut().map(change);
        state.context.iter().for_each(eframe::egui::Context::request_repaint);
    }
}
