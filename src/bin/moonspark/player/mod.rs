//! `moonspark play`: the window round the editor, and its events.

mod automation;
mod desktop;
mod panics;
mod screen;

use std::{
    hash::{BuildHasher, RandomState},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use moonspark::{
    Folder, Frame,
    catalog::{Catalog, Options},
    editor::Editor,
};
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use self::{desktop::Desktop, screen::Screen};
use crate::{args::Play, logger, streams};

/// Least time between frames, for a surface that doesn't wait for the display.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// How often a paused or hidden player looks for saves.
const IDLE: Duration = Duration::from_millis(50);
/// The share of a monitor that a window too large for it is given.
const MONITOR_SHARE: f32 = 0.9;
/// Times that drawing may fail, with no frame shown between, before the player gives up.
const MOST_FAILURES: u32 = 20;

struct Player {
    editor: Editor,
    /// The size of window to open, in logical pixels.
    size: [f32; 2],
    window: Option<Arc<Window>>,
    /// It is made again after a failure, as when the device is lost.
    screen: Option<Screen>,
    failures: u32,
    frame: Frame,
    last_frame: Instant,
    next_frame: Instant,
    title: String,
    failure: Option<anyhow::Error>,
}

pub fn run(args: Play) -> Result<()> {
    if let Some(path) = args.path.as_ref().filter(|path| !path.exists()) {
        bail!(
            "there is no script or folder at {}; `moonspark new NAME` starts one, and `moonspark --help` lists the commands",
            path.display()
        );
    }
    let seed = args.shared.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
    let catalog = Catalog::open(args.path.as_deref(), args.shared.root.as_deref())?;
    let editor = Editor::new(catalog, Options { seed, ..args.shared.options() }, Box::new(Desktop))?;
    let missing = |cause: String| {
        anyhow!(
            "can't open a window: there is no display, or its libraries are missing ({cause}). On Debian or Ubuntu: \
             apt install libxkbcommon-x11-0 libxcursor1 libxi6. With no display, `moonspark render -o gallery` \
             draws pictures instead, and xvfb-run gives a virtual one."
        )
    };
    // Without libxkbcommon, winit panics where it would otherwise fail.
    let event_loop = panics::caught(|| Ok(event_loop()));
    let cause =
        |error: winit::error::EventLoopError| error.to_string().rsplit(": ").next().unwrap_or_default().to_owned();
    let event_loop = event_loop
        .map_err(|_| missing("libxkbcommon could not be loaded".into()))?
        .map_err(|error| missing(cause(error)))?;
    let (now, frame, title) = (Instant::now(), Frame::new(), String::new());
    let mut player = Player {
        editor,
        size: args.shared.size.map(|side| side as f32),
        window: None,
        screen: None,
        failures: 0,
        frame,
        last_frame: now,
        next_frame: now,
        title,
        failure: None,
    };
    let outcome = event_loop.run_app(&mut player);
    player.close_editor();
    outcome?;
    player.failure.map_or(Ok(()), Err)
}

fn event_loop() -> Result<EventLoop<()>, winit::error::EventLoopError> {
    let mut builder = EventLoop::builder();
    // The default menu takes Cmd+Q and ends the process at once. Without the menu, the editor gets the keys, and asks.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    builder.build()
}

impl Player {
    /// Keeps any edits that the player has had no chance to ask about.
    fn close_editor(&mut self) {
        let edited = self.editor.close();
        desktop::write_recovery_files(self.editor.catalog().root.as_deref(), edited);
    }

    fn drop_file(&mut self, path: &Path) {
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            self.editor.drop_file(&Folder::new(folder), &name.to_string_lossy());
        }
    }

    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let mut size = self.size;
        if let Some(monitor) = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next()) {
            let room: [f32; 2] = monitor.size().to_logical::<f32>(monitor.scale_factor()).into();
            for (side, room) in size.iter_mut().zip(room).filter(|(side, room)| **side > *room && *room > 1.0) {
                *side = room * MONITOR_SHARE;
            }
        }
        let attributes =
            Window::default_attributes().with_title("Moonspark").with_inner_size(LogicalSize::<f32>::from(size));
        self.window = Some(Arc::new(event_loop.create_window(attributes).context("can't open a window")?));
        self.last_frame = Instant::now();
        self.open_screen(event_loop)
    }

    fn open_screen(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let open = |window: &Arc<Window>| {
            streams::without_chatter(|| Screen::new(window.clone(), event_loop.owned_display_handle()))
        };
        self.screen = self.window.as_ref().map(open).transpose()?;
        self.take_device();
        Ok(())
    }

    /// Simulates on the screen's device, and lets go of any other.
    fn take_device(&mut self) {
        self.frame = Frame::new();
        self.editor.runtime().set_simulator(self.screen.as_ref().map(|screen| screen.gpu.simulator()));
    }

    fn advance(&mut self) {
        let now = Instant::now();
        self.editor.advance(now.duration_since(std::mem::replace(&mut self.last_frame, now)).as_secs_f64());
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(screen) = &mut self.screen else { return Ok(()) };
        if let Some(size) = screen.logical_size() {
            self.editor.resize(size);
        }
        let title = format!("{} - Moonspark", self.editor.title());
        if title != self.title {
            screen.window.set_title(&title);
            self.title = title;
        }
        self.advance();
        let Self { screen: Some(screen), editor, frame, .. } = self else { return Ok(()) };
        let ui = screen.lay_out(|ui| editor.show(ui));
        let shot = editor.write_frame(frame);
        let shown = screen.present(frame, shot, ui)?;
        if shown && std::mem::take(&mut self.failures) > 0 {
            logger::say(format_args!("moonspark: the graphics device was opened again"));
        }
        self.next_frame = self.last_frame + if shown && !editor.is_still() { SHORTEST_FRAME } else { IDLE };
        Ok(())
    }

    /// winit and egui panic if the window or the device goes in the middle of a call. The next events tell which it was:
    /// a window that is gone ends the player, and otherwise the device is opened again.
    fn attempt(&mut self, event_loop: &ActiveEventLoop, work: impl FnOnce(&mut Self) -> Result<()>) {
        let Err(error) = panics::caught(|| work(self)) else { return };
        _ = panics::caught(|| Ok(self.screen.take().map(drop)));
        self.failures += 1;
        self.next_frame = Instant::now() + IDLE;
        if self.failures > MOST_FAILURES {
            self.give_up(event_loop, error);
        }
    }

    fn give_up(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.failure = Some(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for Player {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none()
            && let Err(error) = panics::caught(|| self.open(event_loop))
        {
            self.give_up(event_loop, error);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::CloseRequested => self.editor.ask_to_quit(),
            _ if event_loop.exiting() => {}
            WindowEvent::RedrawRequested => self.attempt(event_loop, Self::redraw),
            _ => self.attempt(event_loop, |player| {
                if let WindowEvent::DroppedFile(path) = &event {
                    player.drop_file(path);
                }
                player.screen.iter_mut().for_each(|screen| screen.notice(&event));
                Ok(())
            }),
        }
        if self.editor.has_quit() {
            event_loop.exit();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        if now >= self.next_frame && !event_loop.exiting() {
            if self.screen.is_none() {
                self.attempt(event_loop, |player| player.open_screen(event_loop));
            }
            // A minimised window may be sent no redraws, but saves are still followed.
            if now > self.last_frame + 2 * IDLE {
                self.advance();
            }
            self.screen.iter().for_each(|screen| screen.window.request_redraw());
            self.next_frame = now + IDLE;
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // When macOS quits the player, from the Dock or at logout, the process ends as soon as this returns.
        self.close_editor();
        // The surface and the device must go before the connection to the display does.
        self.screen = None;
        self.take_device();
        self.window = None;
    }
}
