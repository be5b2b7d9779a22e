//! Works the player's window as a hand does, finding each control by its name in the listing that the player writes.

use serde::Deserialize;

use super::{display::eventually, window::Window};

/// The side panel's right edge, and the part of its height that shows the rows, in a window of 1280 by 720.
const PANEL_EDGE: f32 = 350.0;
const ROWS_SHOWN: [f32; 2] = [70.0, 712.0];

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Control {
    pub role: String,
    pub name: String,
    /// Left, top, right and bottom.
    pub area: [f32; 4],
}

#[derive(Default, Deserialize)]
struct Listing {
    frame: u64,
    pointer: Option<[f32; 2]>,
    controls: Vec<Control>,
}

impl Control {
    /// A place within it, by shares of its width and its height.
    pub fn at(&self, [across, down]: [f32; 2]) -> [u32; 2] {
        let [left, top, right, bottom] = self.area;
        [left + across * (right - left), top + down * (bottom - top)].map(|part| part.round().max(0.0) as u32)
    }

    pub fn middle(&self) -> [u32; 2] {
        self.at([0.5; 2])
    }
}

/// Follows a path down the window. Each step is a name, `role:name`, or `role:` for any name, and it finds the first such
/// control after the control of the step before. In the side panel, a path stays in the panel.
fn follow<'a>(controls: &'a [Control], path: &[&str]) -> Option<&'a Control> {
    let mut found: Option<&Control> = None;
    for step in path {
        let (role, name) = step.split_once(':').unwrap_or(("", step));
        let is_after = |control: &Control, last: &Control| {
            let below = control.middle()[1] as i32 - last.middle()[1] as i32;
            let is_on_its_side = last.area[0] > PANEL_EDGE || control.area[0] < PANEL_EDGE;
            is_on_its_side && (below > 6 || below >= -6 && control.area[0] > last.area[0])
        };
        let candidates = controls.iter().filter(|it| {
            (role.is_empty() || role.split('|').any(|role| it.role == role))
                && (name.is_empty() || it.name == name)
                && found.is_none_or(|last| is_after(it, last))
        });
        let top = candidates.clone().map(|it| it.middle()[1]).min()?;
        found = candidates.filter(|it| it.middle()[1] <= top + 6).min_by_key(|it| it.middle()[0]);
    }
    found
}

impl Window {
    fn listing(&self) -> Listing {
        serde_json::from_str(&self.read(Self::LISTING)).unwrap_or_default()
    }

    /// Waits until the player has taken the input so far, and has shown what came of it.
    pub fn settle(&self) {
        let frame = self.listing().frame;
        eventually("frames go by", || self.listing().frame >= frame + 2);
    }

    pub fn has(&self, path: &[&str]) -> bool {
        follow(&self.listing().controls, path).is_some()
    }

    #[track_caller]
    pub fn find(&self, path: &[&str]) -> Control {
        let mut found = None;
        eventually(&format!("{path:?} is there"), || {
            found = follow(&self.listing().controls, path).cloned();
            found.is_some()
        });
        found.unwrap()
    }

    /// Moves the pointer, and waits until the player has seen it there.
    pub fn hover(&self, place: [u32; 2]) {
        self.point(place);
        eventually("the pointer is seen", || self.listing().pointer == Some(place.map(|part| part as f32)));
    }

    /// Puts the pointer on a control that holds still, scrolling the side panel to it if need be.
    #[track_caller]
    pub fn reach(&self, path: &[&str]) -> Control {
        let mut control = self.find(path);
        eventually(&format!("{path:?} is under the pointer"), || {
            let down = (control.area[1] + control.area[3]) / 2.0;
            let beyond = down - down.clamp(ROWS_SHOWN[0], ROWS_SHOWN[1]);
            // What is above the rows is the panel's header, unless the path has led down to it.
            if control.area[0] < PANEL_EDGE && (beyond > 0.0 || beyond < 0.0 && path.len() > 1) {
                self.hover([60, 400]);
                let notches = 4 + beyond.abs() as u32 / 40;
                self.display
                    .xdotool(&format!("click --repeat {notches} --delay 1 {}", if beyond > 0.0 { 5 } else { 4 }));
                self.settle();
                self.settle();
            } else {
                self.hover(control.middle());
            }
            let before = std::mem::replace(&mut control, self.find(path));
            before.area == control.area && self.listing().pointer == Some(control.middle().map(|part| part as f32))
        });
        control
    }

    #[track_caller]
    pub fn click_on(&self, path: &[&str]) {
        self.reach(path);
        self.display.xdotool("click --delay 1 1");
        self.settle();
    }

    /// Clicks a button that opens a menu, and then one of the menu's items.
    #[track_caller]
    pub fn choose(&self, path: &[&str], item: &str) {
        self.click_on(path);
        self.click_on(&[&format!("Button:{item}")]);
    }

    /// Clicks a field, and types over what it holds.
    #[track_caller]
    pub fn type_in(&self, path: &[&str], text: &str) {
        self.click_on(path);
        self.display.xdotool(&format!("type --delay 1 --args 1 -- {text} key --delay 1 Return"));
        self.settle();
    }

    pub fn drag(&self, from: [u32; 2], to: [u32; 2]) {
        self.hover(from);
        self.display.xdotool("mousedown 1");
        self.settle();
        self.hover([0, 1].map(|axis| (from[axis] + to[axis]) / 2));
        self.hover(to);
        self.display.xdotool("mouseup 1");
        self.settle();
    }

    /// Saves with Ctrl+S, and gives the script as it then is.
    pub fn saved(&self) -> String {
        let saves = || self.read("log").matches("saved ").count();
        let before = saves();
        self.press("ctrl+s");
        eventually("it is saved", || saves() > before);
        self.read("a.lua")
    }
}
