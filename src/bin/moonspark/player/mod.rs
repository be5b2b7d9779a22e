//! `moonspark play`: the window and its events.

mod camera;
mod overlay;
mod screen;
mod stage;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use moonspark::Frame;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use self::{overlay::Overlay, screen::Screen, stage::Stage};
use crate::{
    args::Play,
    catalog::{self, Catalog},
};

/// Least time between frames, for a surface that doesn't wait for the display.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// How often a paused or hidden player looks for saves.
const IDLE: Duration = Duration::from_millis(50);

struct Player {
    stage: Stage,
    overlay: Overlay,
    screen: Option<Screen>,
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
    let stage = Stage::new(Catalog::open(args.path.as_deref(), args.shared.root.as_deref())?, args.shared)?;
    let missing = |cause: String| {
        anyhow!(
            "can't open a window: there is no display, or its libraries are missing ({cause}). On Debian or Ubuntu: \
             apt install libxkbcommon-x11-0 libxcursor1 libxi6. With no display, `moonspark render -o gallery` \
             draws pictures instead, and xvfb-run gives a virtual one."
        )
    };
    // Without libxkbcommon, winit panics where it would otherwise fail.
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let event_loop = std::panic::catch_unwind(EventLoop::new);
    std::panic::set_hook(hook);
    let cause =
        |error: winit::error::EventLoopError| error.to_string().rsplit(": ").next().unwrap_or_default().to_owned();
    let event_loop = event_loop
        .map_err(|_| missing("libxkbcommon could not be loaded".into()))?
        .map_err(|error| missing(cause(error)))?;
    let (now, frame, title) = (Instant::now(), Frame::new(), String::new());
    let mut player = Player {
        stage,
        overlay: Overlay::default(),
        screen: None,
        frame,
        last_frame: now,
        next_frame: now,
        title,
        failure: None,
    };
    event_loop.run_app(&mut player)?;
    player.failure.map_or(Ok(()), Err)
}

impl Player {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let [width, height] = self.stage.size;
        let attributes =
            Window::default_attributes().with_title("Moonspark").with_inner_size(LogicalSize::new(width, height));
        let window = event_loop.create_window(attributes).context("can't open a window")?;
        self.screen = Some(Screen::new(Arc::new(window), event_loop.owned_display_handle())?);
        self.last_frame = Instant::now();
        Ok(())
    }

    fn advance(&mut self) {
        let now = Instant::now();
        self.stage.advance(now.duration_since(std::mem::replace(&mut self.last_frame, now)).as_secs_f64());
    }

    fn redraw(&mut self) -> Result<()> {
        let Some(screen) = &mut self.screen else { return Ok(()) };
        if let Some(size) = screen.logical_size() {
            self.stage.resize(size);
        }
        let title = format!("{} - Moonspark", catalog::stem(&self.stage.name));
        if title != self.title {
            screen.window.set_title(&title);
            self.title = title;
        }
        self.advance();
        let Self { screen: Some(screen), stage, overlay, frame, .. } = self else { return Ok(()) };
        let ui = screen.lay_out(|ui| overlay.show(ui, stage));
        stage.write_frame(frame);
        let shown = screen.present(frame, overlay.shot(stage), ui)?;
        self.next_frame = self.last_frame + if shown && !stage.is_still() { SHORTEST_FRAME } else { IDLE };
        Ok(())
    }

    fn attempt(&mut self, event_loop: &ActiveEventLoop, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.failure = Some(error);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Player {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.screen.is_none() {
            self.attempt(event_loop, |player| player.open(event_loop));
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => self.attempt(event_loop, Self::redraw),
            _ => self.screen.iter_mut().for_each(|screen| screen.notice(&event)),
        }
        if self.overlay.quit {
            event_loop.exit();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        if now >= self.next_frame {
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
        // The surface must go before the connection to the display does.
        self.screen = None;
    }
}
