//! Random pixel rules draw what the CPU's back ends make of the same function.

use proptest::{prelude::*, sample::select};

use crate::{pixel_rules::scene_of, properties::cases, support::screen::Screen};

/// The screen is 16 by 16 cells. A pixel rule draws each one's colour, and a particle's `spawn` computes it.
const SCRIPT: &str = "
local wide, small, curve = {}, { 0.3, -2, 1.5 }, fx.curve { { 0, 1 }, { 0.4, -1 }, { 1, 2 }, ease = 'smooth' }
for i = 1, 64 do wide[i] = { k = math.sin(i) } end
local function tame(n) return math.clamp(n, -8, 8) end
local function color(u, v, e)
  local a, b = 3 * u - 1.37, 2.3 * v - 0.9
  BODY
  return 0.5 + 0.5 * math.sin(a), 0.5 + 0.5 * math.sin(b), 1
end
local function cell(share) return (math.floor(16 * share) + 0.5) / 16 end
return fx.effect {
  params = { k = 0.7, passes = 3 },
  fx.emitter { burst = 1, lifetime = 9, size = 64, pixel = function(s, p, e) return color(cell(s.u), cell(s.v), e) end },
  fx.emitter { name = 'cells', burst = 256, lifetime = 9, size = 0, spawn = function(p, e)
    local r, g, b = color((p.index % 16 + 0.5) / 16, (p.index // 16 + 0.5) / 16, e)
    if r and r + g == r + g then p.r, p.g, p.b = r, g, b else p.r, p.g, p.b = 0, 0, 0 end
  end },
}";

const LEAVES: &[&str] = &["a", "b", "u", "v", "a", "b", "e.params.k", "0.61", "-1.3", "2", "math.pi"];
const FORMS: &[&str] = &[
    "(A + B)",
    "(A - B)",
    "tame(A * B)",
    "tame(A / (B + 0.0137))",
    "-(A)",
    "((A) % 0.73)",
    "math.fmod(A, 1.17)",
    "tame((A) ^ 3)",
    "tame(math.abs(A) ^ tame(B))",
    "tame((A) ^ 0.7)",
    "math.sqrt(A)",
    "tame(math.log(A + 0.0137))",
    "tame(math.log10(math.abs(A) + 0.1))",
    "tame(math.exp(A))",
    "math.sin(5 * A)",
    "math.cos(A + 40)",
    "tame(math.tan(A))",
    "math.asin(0.49 * A)",
    "math.acos(0.49 * A)",
    "math.atan2(A, B + 0.0137)",
    "math.tanh(A)",
    "tame(math.sinh(A) - math.cosh(B))",
    "math.floor(A + 0.0137)",
    "math.ceil(A + 0.0137)",
    "math.round(A + 0.0137)",
    "math.sign(A + 0.0137)",
    "math.min(A, B)",
    "math.max(A, B)",
    "(A + 0.0137 < B and a or b)",
    "(not (A + 0.0137 >= B) and a > 0 and 1 or -1)",
    "fx.noise(A, B, 3)",
    "fx.hash(9 * u, -7 * v, 5)",
    "fx.smoothstep(-1, 2, A)",
    "curve(A)",
    "(fx.hsv(A, 0.8, 1))",
    "small[math.floor(2.9 * u) + 1]",
    "wide[math.floor(63 * v) + 1].k",
    "(bit32.bxor(bit32.lshift(16 * u, 27), 99 * v, -3) % 256 // 64)",
    "(bit32.band(bit32.rshift(bit32.bor(-64 * u, 5), 2), 7) / 3)",
];
const STATEMENTS: &[&str] = &[
    "a = A",
    "b = A",
    "a, b = A, B",
    "if A + 0.0137 > B then a = B else b = A end",
    "if u + 0.3 * v > 1.1 then return end",
    "for i = 1, 3 do a = 0.3 * a + 0.1 * i + 0.2 * math.sin(B) end",
    "for i = 1, e.params.passes do if v < 0.2 * i then continue end b = 0.5 * b + 0.1 * math.cos(A) end",
    "local n = u while n < 1 do n += 0.23 if n > 2 * v then break end a += 0.2 end",
    "for i = 1, 5 * u do for j = 1, 4 * v do b += 0.05 * wide[i + j].k end end",
];

fn filled(form: &str, [a, b]: &[String; 2]) -> String {
    form.split('A').map(|part| part.replace('B', b)).collect::<Vec<_>>().join(a)
}

fn expression() -> impl Strategy<Value = String> {
    let leaf = select(LEAVES).prop_map(str::to_owned);
    leaf.prop_recursive(3, 8, 2, |inner| (select(FORMS), [inner.clone(), inner]).prop_map(|it| filled(it.0, &it.1)))
}

fn body() -> impl Strategy<Value = String> {
    let statement = (select(STATEMENTS), [expression(), expression()]).prop_map(|it| filled(it.0, &it.1));
    prop::collection::vec(statement, 2..5).prop_map(|statements| statements.join("\n  "))
}

/// How many of the cells are drawn otherwise than they are computed.
fn differences(body: &str, screen: &mut Screen) -> usize {
    let mut scene = scene_of(&SCRIPT.replace("BODY", body));
    let picture = screen.draw(&scene.frame());
    let cells = scene.of("cells");
    assert_eq!(cells.len(), 256);
    let differs = |cell: &&crate::support::Row| {
        let drawn = picture[(cell.id as u32 % 16 * 4 + 1, cell.id as u32 / 16 * 4 + 1)].0;
        ["r", "g", "b"].into_iter().zip(drawn).any(|(name, byte)| (cell[name] * 255.0 - f64::from(byte)).abs() > 2.0)
    };
    cells.iter().filter(differs).count()
}

#[test]
fn every_operation_draws_what_it_computes() {
    let mut screen = Screen::new();
    for pair in FORMS.chunks(2) {
        let [first, second] = [pair[0], pair[pair.len() - 1]].map(|form| filled(form, &["a".into(), "b".into()]));
        let body = format!("a, b = {first}, {second}");
        assert_eq!(differences(&body, &mut screen), 0, "{body}");
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn a_random_rule_draws_what_it_computes(body in body()) {
        // Rounding may tip a comparison, or be magnified near a pole.
        let count = differences(&body, &mut Screen::new());
        prop_assert!(count <= 4, "{count} cells differ");
    }
}
