//! The examples, run as their users run them. Most are given scripts of flat colours, which show what was drawn where.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use image::RgbImage;
use tempfile::{TempDir, tempdir};

use crate::support::display::{Display, Running, eventually};

/// The size of every example's window.
const SIZE: [u32; 2] = [960, 540];
const CENTRE: [u32; 2] = [480, 270];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const YELLOW: [u8; 3] = [255, 255, 0];
const MAGENTA: [u8; 3] = [255, 0, 255];

fn example(name: &str) -> Command {
    let path = env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name);
    assert!(path.exists(), "{} is missing; `cargo test` builds it unless given `--test`", path.display());
    Command::new(path)
}

/// An example on a display that its window fills.
struct Shown {
    process: Running,
    display: Display,
    logs: TempDir,
}

impl Shown {
    fn new(command: &mut Command) -> Self {
        let (display, logs) = (Display::new(SIZE), tempdir().unwrap());
        let log = fs::File::create(logs.path().join("log")).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).env("WINIT_X11_SCALE_FACTOR", "1");
        Self { process: Running(display.attach(command).spawn().unwrap()), display, logs }
    }

    fn printed(&self) -> String {
        fs::read_to_string(self.logs.path().join("log")).unwrap()
    }

    #[track_caller]
    fn until(&mut self, what: &str, holds: impl Fn(&RgbImage) -> bool) {
        eventually(what, || {
            assert!(self.process.0.try_wait().unwrap().is_none(), "it ended before {what}: {}", self.printed());
            holds(&self.display.screenshot())
        });
    }

    /// With no window manager, nothing else gives it the keyboard.
    fn focus(&self, title: &str) {
        self.display.xdotool(&format!("search --name {title} windowfocus --sync"));
    }
}

fn places(picture: &RgbImage, wanted: impl Fn([u8; 3]) -> bool) -> Vec<[u32; 2]> {
    picture.enumerate_pixels().filter(|(.., pixel)| wanted(pixel.0)).map(|(x, y, _)| [x, y]).collect()
}

/// Where the picture has this colour, give or take the glow of what is near.
fn of(picture: &RgbImage, color: [u8; 3]) -> Vec<[u32; 2]> {
    places(picture, |pixel| pixel.iter().zip(color).all(|(got, wanted)| got.abs_diff(wanted) < 70))
}

/// Left, top, right and bottom, inclusive.
fn extent(places: &[[u32; 2]]) -> Option<[u32; 4]> {
    let along = |axis: usize| places.iter().map(move |place| place[axis]);
    Some([along(0).min()?, along(1).min()?, along(0).max()?, along(1).max()?])
}

fn near(place: [u32; 2], other: [u32; 2], reach: u32) -> bool {
    place[0].abs_diff(other[0]) <= reach && place[1].abs_diff(other[1]) <= reach
}

fn is_vivid(pixel: [u8; 3]) -> bool {
    pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 80
}

fn squares([r, g, b]: [u8; 3], keys: &str) -> String {
    format!("fx.emitter {{ texture = 'square', color = '#{r:02x}{g:02x}{b:02x}', {keys} }}")
}

fn save(path: &Path, effect: &str) {
    fs::write(path, format!("return {effect}")).unwrap();
}

#[test]
fn the_minimal_host_draws_the_fountain() {
    let mut shown = Shown::new(&mut example("minimal"));
    shown.until("stars are drawn", |picture| places(picture, is_vivid).len() > 1000);
}

#[test]
fn the_minimal_host_follows_saves_and_reports_errors() {
    let folder = tempdir().unwrap();
    let script = folder.path().join("square.lua");
    let square = |color| squares(color, "population = 1, lifetime = 0.1, size = 100");
    save(&script, &square(RED));
    let mut shown = Shown::new(example("minimal").arg(&script));
    shown.until("a square is at the centre", |picture| extent(&of(picture, RED)) == Some([430, 220, 529, 319]));
    save(&script, "fx.emitter { rat = 1 }");
    eventually("the error is printed", || shown.printed().contains("square.lua:1: "));
    save(&script, &square(GREEN));
    shown.until("it turns green", |picture| of(picture, GREEN).len() == 100 * 100);
}

#[test]
fn the_egui_host_draws_the_fountain() {
    let mut shown = Shown::new(&mut example("egui_panel"));
    shown.until("stars are drawn", |picture| places(picture, is_vivid).len() > 1000);
}

#[test]
fn the_egui_host_keeps_an_effect_in_its_panel_and_under_its_slider() {
    let folder = tempdir().unwrap();
    let script = folder.path().join("square.lua");
    let square = squares(RED, "population = 1, lifetime = 0.1, size = function(e) return e.params.size end");
    save(&script, &format!("fx.effect {{ params = {{ size = {{ default = 100, min = 0, max = 9000 }} }}, {square} }}"));
    let mut shown = Shown::new(example("egui_panel").arg(&script));
    let square_at = |place| {
        move |picture: &RgbImage| {
            let red = of(picture, RED);
            red.len() > 95 * 95 && red.iter().all(|&pixel| near(pixel, place, 52))
        }
    };
    shown.until("a square is at the panel's centre", square_at([625, 270]));
    shown.display.xdotool("mousemove 800 150 mousedown 1");
    shown.until("it follows the pointer", square_at([800, 150]));
    shown.display.xdotool("mouseup 1 mousemove 70 11 mousedown 1");
    shown.until("it fills the panel and no more", |picture| {
        extent(&of(picture, RED)).is_some_and(|[left, top, right, bottom]| {
            (290..310).contains(&left)
                && (1..20).contains(&top)
                && (940..959).contains(&right)
                && (520..539).contains(&bottom)
        })
    });
}

/// The shooter, with stand-ins for the shipped scripts. It is drawing, and has the keyboard.
fn shooter(aura: &str) -> (Shown, TempDir) {
    let scripts = tempdir().unwrap();
    let save = |name: &str, effect: &str| save(&scripts.path().join(name), effect);
    save("neon_exhaust.lua", &squares(RED, "rate_over_distance = 0.2, lifetime = 60, size = 10"));
    save("neon_impact.lua", &squares(GREEN, "burst = 1, lifetime = 60, size = 40"));
    save("neon_explosion.lua", &squares(YELLOW, "burst = 1, lifetime = 1, size = 20"));
    let params = "facing = { default = 's', choices = { 'n', 'ne', 'e', 'se', 's', 'sw', 'w', 'nw' } }, \
                  kind = { default = 'plain', choices = { 'plain', 'ice' } }";
    save("aura.lua", &format!("fx.effect {{ params = {{ {params} }}, {aura} }}"));
    let mut shown = Shown::new(example("shooter").arg(scripts.path()));
    shown.until("the ship is drawn", |picture| !places(picture, is_vivid).is_empty());
    shown.focus("Neon");
    (shown, scripts)
}

#[test]
fn the_shooter_plays_effects_where_things_happen_and_reloads_them() {
    let (mut shown, scripts) = shooter("fx.emitter {}");
    shown.display.xdotool("keydown space");
    shown.until("bullets strike the top", |picture| extent(&of(picture, GREEN)) == Some([460, 0, 499, 19]));
    shown.until("an enemy explodes", |picture| of(picture, YELLOW).len() > 300);

    save(&scripts.path().join("neon_impact.lua"), &squares(BLUE, "burst = 1, lifetime = 60, size = 40"));
    shown.until("impacts turn blue", |picture| of(picture, BLUE).len() > 500);
    assert!(shown.printed().contains("reloaded"));

    shown.display.xdotool("keyup space keydown Left");
    shown.until("exhaust marks the way to the left", |picture| {
        extent(&of(picture, RED)).is_some_and(|[left, top, right, _]| left < 100 && right > 400 && top == 265)
    });
}

#[test]
fn the_shooters_sparks_bounce_off_its_walls() {
    let falling = "name = 'rain', rate = 400, lifetime = 60, size = 4, collide = { radius = 2 }, gravity = { 0, 900 }, \
                   spawn = function(p) p.x, p.y = fx.random(190, 290), 20 end";
    let (mut shown, _scripts) = shooter(&squares(BLUE, falling));
    // The wall's top is at 103.
    shown.until("they lie on the wall", |picture| {
        let lying = of(picture, BLUE).into_iter().filter(|at| at[1] == 101).count();
        lying > 90 && extent(&of(picture, BLUE)).is_some_and(|[.., bottom]| bottom <= 103)
    });
}

#[test]
fn the_shooters_aura_is_behind_the_ship_and_on_its_pixels() {
    let behind = squares(BLUE, "name = 'behind', burst = 1, lifetime = math.huge, size = 200, layer = -1");
    let front = squares(MAGENTA, "name = 'armour', burst = 300, lifetime = math.huge, size = 1");
    let (mut shown, _scripts) = shooter(&format!("{behind}, {front}"));
    shown.until("the ship is between the layers", |picture| {
        let dark_hull = places(picture, |[_, _, blue]| blue < 150).into_iter().filter(|&at| near(at, CENTRE, 20));
        let front = of(picture, MAGENTA);
        // The hull points north, so it is narrow at the top.
        let on_hull = |&[x, y]: &[u32; 2]| near([x, y], CENTRE, 30) && 2 * x.abs_diff(CENTRE[0]) + 235 < y;
        of(picture, BLUE).len() > 30_000 && dark_hull.count() > 100 && front.len() > 100 && front.iter().all(on_hull)
    });
}

#[test]
fn the_shooter_sets_the_auras_params() {
    let size = "function(e) return e.params.facing == 'n' and (e.params.kind == 'ice' and 300 or 200) or 0 end";
    let (mut shown, _scripts) = shooter(&squares(BLUE, &format!("population = 1, lifetime = 0.1, size = {size}")));
    shown.until("it faces north", |picture| extent(&of(picture, BLUE)) == Some([380, 170, 579, 369]));
    shown.display.xdotool("key Tab");
    shown.until("it is ice", |picture| extent(&of(picture, BLUE)) == Some([330, 120, 629, 419]));
}

#[test]
fn the_shooter_blooms() {
    let (mut shown, _scripts) = shooter("fx.emitter {}");
    shown.until("a faint glow surrounds the ship", |picture| {
        [(444, 270), (516, 270), (480, 234), (480, 306)].into_iter().all(|at| (1..70).contains(&picture[at][1]))
    });
}

#[test]
fn the_shooter_plays_the_shipped_scripts() {
    let mut shown = Shown::new(&mut example("shooter"));
    shown.until("the aura drifts behind the ship", |picture| {
        places(picture, |[r, _, b]| b > 100 && b / 2 > r).iter().filter(|&&at| near(at, [480, 315], 18)).count() > 20
    });
    shown.focus("Neon");
    shown.display.xdotool("keydown space");
    shown.until("sparks fly from the top", |picture| {
        let sparks = places(picture, |[r, g, b]| b > 150 && b > g && g > r);
        sparks.iter().filter(|[x, y]| *y < 100 && x.abs_diff(CENTRE[0]) > 30).count() > 50
    });
    shown.until("an explosion scatters sparks", |picture| {
        places(picture, |pixel| pixel.iter().any(|&channel| channel > 150)).iter().filter(|at| at[1] > 320).count()
            > 1500
    });
    assert!(!shown.printed().contains(".lua:"), "{}", shown.printed());
}

#[test]
fn the_headless_host_prints_a_rocket_going_up() {
    let output = example("headless").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<&str> = printed.lines().collect();
    let ["step 60: bang at volume 0.8", sky @ .., ground, totals, last] = &*lines else { panic!("{printed}") };
    assert!(ground.starts_with("===") && totals.starts_with("80 sprites") && last.ends_with("finished"), "{printed}");
    let (high, low) = (sky[..12].concat(), sky[15..].concat());
    assert!(high.matches('*').count() > 40 && low.contains('|') && !low.contains('*'), "{printed}");
}

#[cfg(feature = "capi")]
mod sdl {
    use super::*;
    use crate::{
        capi::{c_program, run},
        support::repository,
    };

    fn show(game: &Path, effect: &Path, folder: &Path) -> Shown {
        let flags = run(Command::new("pkg-config").args(["--cflags", "--libs", "sdl2", "lua5.4"]));
        let mut program = c_program("examples/sdl/main.c", &flags.split_whitespace().collect::<Vec<_>>(), folder);
        Shown::new(program.args([game, effect]).env("SDL_VIDEODRIVER", "x11"))
    }

    #[test]
    fn the_c_host_draws_sprites_and_strips_beside_its_own_lua() {
        let folder = tempdir().unwrap();
        let mut shown =
            show(&repository("examples/sdl/game.lua"), &repository("examples/sdl/comet.lua"), folder.path());
        shown.until("an orange tail and blue stars are drawn", |picture| {
            places(picture, |[r, _, b]| r > 150 && b < 60).len() > 500
                && places(picture, |[r, _, b]| b > 150 && r < 100).len() > 200
        });
        let printed = shown.printed();
        assert!(printed.contains("the game runs on Lua 5.4") && printed.contains("effects run on Luau"), "{printed}");
    }

    #[test]
    fn the_c_host_blends_as_the_header_says() {
        let folder = tempdir().unwrap();
        let (game, effect) = (folder.path().join("game.lua"), folder.path().join("effect.lua"));
        fs::write(&game, "function position() return 200, 100 end").unwrap();
        let layers = [
            ([200, 200, 0], "name = 'a', size = 100, alpha = 0.5"),
            ([0, 100, 100], "name = 'b', size = 60, blend = 'add'"),
            (RED, "name = 'c', size = 20, blend = 'multiply', alpha = 0.5"),
        ];
        let layers = layers.map(|(color, keys)| squares(color, &format!("burst = 1, lifetime = math.huge, {keys}")));
        save(&effect, &format!("fx.effect {{ {} }}", layers.join(", ")));
        show(&game, &effect, folder.path()).until("each square has its colour", |picture| {
            [(160, [100, 100, 0]), (180, [100, 200, 100]), (200, [100, 100, 50])]
                .into_iter()
                .all(|(x, color)| picture[(x, 100)].0.iter().zip(color).all(|(got, wanted)| got.abs_diff(wanted) <= 3))
        });
    }
}

#[cfg(feature = "capi")]
mod opengl {
    use super::*;
    use crate::{
        capi::{c_program, run},
        support::moonspark,
    };

    /// It holds still, and uses each function of the shaders' library and each of a host's.
    const EFFECT: &str = "local wide, small = {}, { 0.2, 0.9, 0.5 } for i = 1, 64 do wide[i] = math.sin(i) end
      local function still(x, y, keys)
        keys.name, keys.shape, keys.burst, keys.lifetime = x .. y, fx.line(x, y, x, y), 1, math.huge
        keys.size = keys.size or 200
        return fx.emitter(keys)
      end
      return fx.effect { params = { passes = 3 },
        still(-300, -120, { pixel = function(s, p, e)
          local n, x, y = 0, 4 * s.u - 2, 4 * s.v - 2
          for i = 1, e.params.passes do n += fx.noise(x * i, y * i, i) / i end
          return 0.5 + 0.4 * n, math.atan2(y, x) % 7 / 7, math.sqrt(x) + math.tanh(y) ^ 3 / 4
        end }),
        still(-60, -120, { pixel = function(s)
          local column, row = math.floor(10 * s.u), math.round(10 * s.v)
          local bits = bit32.rshift(bit32.bxor(bit32.lshift(column, 28), -row), 27) / 32
          return fx.hash(column, -row), bits, wide[column + row + 1] * small[row % 3 + 1]
        end }),
        still(180, -120, { pixel = function(s)
          return math.asin(s.u) / 2 + math.sin(9 * s.v) / 9, math.acos(s.v) / 2 * math.cos(s.u), math.fmod(-math.log(s.u), 9) / 4
        end }),
        still(-300, 120, { texture = { 'ring', 'star' }, frame = 0.5, frame_blend = true, color = '#ff8040', additive = 0.5 }),
        still(-60, 120, { maps = { a = 'dot', b = 'smoke' }, pixel = function(s) return s:sample('b', 2 * s.u, s.v) end }),
        still(180, 120, { layer = 1, pixel = function(s) return s:scene(-240, -240) end }),
        fx.beam { from = { 300, -200 }, to = { 420, 200 }, draw = 'ribbon', size = 40, blend = 'screen',
          pixel = function(s) return s.u, s.v, s.distance / 500 end } }";

    #[test]
    fn the_glsl_of_pixel_rules_draws_what_their_wgsl_does() {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("effect.lua"), EFFECT).unwrap();
        run(moonspark(folder.path()).args([
            "render",
            "effect.lua",
            "-o",
            "a.png",
            "--size",
            "960x540",
            "--budget",
            "60",
        ]));
        let wanted = image::open(folder.path().join("a.png")).unwrap().into_rgb8();
        assert!(places(&wanted, is_vivid).len() > 100_000);

        let flags = run(Command::new("pkg-config").args(["--cflags", "--libs", "sdl2", "gl"]));
        let mut program =
            c_program("examples/opengl/main.c", &flags.split_whitespace().collect::<Vec<_>>(), folder.path());
        program.arg("effect.lua").env("SDL_VIDEODRIVER", "x11");
        Shown::new(&mut program).until("it draws the same, but for a few edges", |picture| {
            picture.iter().zip(wanted.iter()).filter(|(got, wanted)| got.abs_diff(**wanted) > 6).count() < 1000
        });
    }
}
