//! Holds the rewriting to its promise: the script gets the new values, and every other byte stays.

mod structure;

use std::sync::Arc;

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::{Memory, Play, Runtime, Source};

fn key_of(emitter: &str, name: &str) -> Address {
    Address::of(&Root::Emitter(Some(emitter.into()), 0)).join(name)
}

fn held(lua: &str) -> Held {
    Held::Literal(Literal::parse(lua).unwrap())
}

/// `None` removes the key.
fn edited(script: &str, name: &str, value: Option<&str>) -> String {
    let mut document = Document::new(script.into());
    document.set(&Address::of(&Root::Emitter(None, 0)).join(name), value.map_or(Held::Absent, held));
    String::from_utf8(document.script().bytes().to_vec()).unwrap()
}

#[test]
fn only_the_numbers_that_differ_are_rewritten() {
    let script = "fx.emitter{size=fx.curve ( 0x10 , -- peak\n 1_000.50,- 2 ), alpha = 1}";
    assert_eq!(edited(script, "size", Some("fx.curve(16, 7, -2)")), script.replace("1_000.50", "7"));
    assert_eq!(edited(script, "size", Some("fx.curve(16, 1000.5, 3)")), script.replace("- 2", "3"));
    assert_eq!(edited("fx.emitter { blend = 'add' }", "blend", Some("\"light\"")), "fx.emitter { blend = 'light' }");
}

#[test]
fn a_literal_that_changes_its_shape_keeps_its_comments() {
    let script = "fx.emitter { size = fx.curve(1, -- peak\n  2 --[[ end ]]) }";
    assert_eq!(edited(script, "size", Some("5")), "fx.emitter { size = -- peak\n  --[[ end ]]5 }");
}

#[test]
fn a_key_is_added_in_the_tables_own_layout_and_removed_again() {
    let cases = [
        ("fx.emitter { rate = 9 }", "fx.emitter { rate = 9, size = 2 }"),
        ("fx.emitter { rate = 9, }", "fx.emitter { rate = 9, size = 2, }"),
        ("fx.emitter {\r\n\trate = 9; -- a\r\n}", "fx.emitter {\r\n\trate = 9; -- a\r\n\tsize = 2,\r\n}"),
        ("fx.emitter {\n    rate = 9 -- a\n  }", "fx.emitter {\n    rate = 9, -- a\n    size = 2\n  }"),
        ("fx.emitter {\r}", "fx.emitter {\r  size = 2,\r}"),
        ("fx.emitter { rate = 9, alpha = 1, fx.wave {} }", "fx.emitter { rate = 9, size = 2, alpha = 1, fx.wave {} }"),
        (
            "fx.emitter {\n  rate = 9, -- a\n  -- b\n  spin = 1\n}",
            "fx.emitter {\n  rate = 9, -- a\n  size = 2,\n  -- b\n  spin = 1\n}",
        ),
    ];
    for (without, with) in cases {
        assert_eq!(edited(without, "size", Some("2")), with);
        assert_eq!(edited(with, "size", None), without);
    }
}

#[test]
fn only_file_level_locals_that_hold_literals_are_found() {
    let script = "local a, b: number, c = f(1, 2), -3, 4 * 2 local d = 5
        local function g() local e = 6 end do local h = 7 end
        local i = if a then 8 else 9 local j = 'x' .. 'y' local k = '#fff' print(k) local l local m = true";
    let outline = parser::outline(script);
    let found =
        outline.roots.iter().filter_map(|it| Some(format!("{} = {}", Address::of(&it.root), it.node.literal()?)));
    assert_eq!(found.collect::<Vec<_>>(), ["b = -3", "d = 5", "k = \"#fff\"", "m = true"]);
}

#[test]
fn an_angle_is_read_from_any_arithmetic_on_pi_and_written_as_a_person_would() {
    let cases = [
        ("-math.pi / 2", "-math.pi / 2"),
        ("math.pi * 2", "2 * math.pi"),
        ("(math.pi + math.rad(30)) / 3", "math.rad(70)"),
        ("-math.rad(22.5)", "math.rad(-22.5)"),
        ("0.5 * -(2 * math.pi)", "-math.pi"),
        ("fx.range(0 * math.pi, math.huge)", "fx.range(0, math.huge)"),
    ];
    for (written, rewritten) in cases {
        assert_eq!(Literal::parse(written).unwrap().to_string(), rewritten);
    }
    for computed in ["math.pi * math.pi", "1 / math.pi", "math.pi + 1", "math.pi / 0", "math.rad(x)", "2 * 3"] {
        assert_eq!(Literal::parse(computed), None, "{computed}");
    }
    let script = "fx.emitter { rotation = fx.range(math.pi*0.5, 1) }";
    assert_eq!(edited(script, "rotation", Some("fx.range(math.rad(90), 2)")), script.replace('1', "2"));
}

#[test]
fn a_table_that_is_missing_on_the_way_to_a_key_is_made() {
    let mut document = Document::new("return fx.effect {\n\tfx.emitter {},\n}".into());
    let effect = document.effect().unwrap();
    for (table, name, lua) in [("preview", "bloom", "1"), ("params", "a", "{ default = 1 }"), ("params", "b", "true")] {
        document.set(&effect.join(table).join(name), held(lua));
    }
    let wanted = "return fx.effect {\n\tparams = {\n\t\ta = { default = 1 },\n\t\tb = true,\n\t},\n\n\tfx.emitter {},\n\n\
                  \tpreview = {\n\t\tbloom = 1,\n\t},\n}";
    assert_eq!(document.script().text(), wanted);
}

#[test]
fn a_computed_value_is_replaced_up_to_its_last_token() {
    for value in
        ["t[1]", "a + 1_000", "if a then 1 else 2", "`a{1}b`", "(a :: { number })", "function(e) return 1, 2 end"]
    {
        assert_eq!(edited(&format!("fx.emitter({{ size = {value} }})"), "size", Some("2")), "fx.emitter({ size = 2 })");
    }
}

#[test]
fn a_chain_of_operators_that_is_too_long_for_luau_has_no_outline() {
    assert!(parser::outline(&format!("local a = {}t", "#".repeat(100_000))).roots.is_empty());
}

#[test]
fn curves_and_gradients_keep_their_form_until_they_need_another() {
    for lua in [
        "fx.curve(0, 1, 0)",
        "fx.curve { ease = \"in\", 0, 1 }",
        "fx.gradient { { 0, \"#fff\" }, { 0.3, { 1, 0, 0 } } }",
    ] {
        assert_eq!(Keyframes::of(&Literal::parse(lua).unwrap()).unwrap().to_literal().to_string(), lua);
    }
    let mut keys = Keyframes::of(&Literal::parse("fx.curve(0, 1, 0, 2)").unwrap()).unwrap();
    keys.move_key(1, 0.9);
    assert_eq!(keys.to_literal().to_string(), "fx.curve { { 0, 0 }, { 0.667, 1 }, { 0.667, 0 }, { 1, 2 } }");
    keys.space_evenly();
    assert_eq!(keys.to_literal().to_string(), "fx.curve(0, 1, 0, 2)");
    let mut keys = Keyframes::of(&Literal::parse("fx.curve(0, 1)").unwrap()).unwrap();
    keys.keys[0].ease = Some("out".into());
    assert_eq!(keys.to_literal().to_string(), "fx.curve { { 0, 0, ease = \"out\" }, { 1, 1 } }");
}

/// How a file is saved.
#[derive(Clone, Copy, Debug)]
enum Saved {
    Utf8,
    Utf8WithMark,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Saved {
    fn encode(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => marked.into(),
            Self::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => encoding_rs::WINDOWS_1252.encode(text).0.into(),
        }
    }
}

const GAPS: &[&str] = &[
    "",
    " ",
    "\t  ",
    "\n",
    "\n\n    ",
    " -- size = 1, é }\n",
    "--[[ { \"à\n' ]]",
    " --[==[ ]] fx.emitter { ]==] ",
    "\x0c",
];
/// Each with the ways that its value may be written. `~` is a gap, and `@` a number.
const KEYS: [(&str, &[&str]); 5] = [
    ("size", &["@", "fx.range(~@~,~@~)", "fx~.~curve(~@,~@,~@~)", "fx.curve~{~{~0~,~@~}~;~{1,@}~,~ease~=~'in'~}"]),
    ("speed", &["@", "-~@", "fx.range(@,~@)"]),
    ("gravity", &["{~@~,~@~}", "{@;-@,}"]),
    ("spin", &["@"]),
    ("trail", &["{~duration~=~@~}"]),
];
const NUMBERS: &[&str] = &["1", "2.50", ".5", "0x1F", "1e2", "1_0", "3.", "0b11"];

/// A script whose numbers are yet to be put in.
#[derive(Clone, Debug)]
struct Template {
    pieces: Vec<String>,
    /// The key of the number after each piece but the last.
    owners: Vec<&'static str>,
    saved: Saved,
}

impl Template {
    fn file(&self, numbers: &[String]) -> Vec<u8> {
        let numbers = numbers.iter().map(String::as_str).chain([""]);
        self.saved
            .encode(&self.pieces.iter().zip(numbers).flat_map(|(piece, number)| [piece, number]).collect::<String>())
    }
}

fn template() -> impl Strategy<Value = Template> {
    use Saved::*;
    let forms = KEYS.map(|(_, forms)| proptest::option::weighted(0.8, select(forms)));
    let layout = (
        select(&["\n", "\r\n", "\r"][..]),
        select(&[Utf8, Utf8WithMark, Utf16Le, Utf16Be, Windows1252][..]),
        any::<bool>(),
    );
    (forms, vec(select(GAPS), 80), layout).prop_map(|(forms, gaps, (ending, saved, has_last_comma))| {
        let keys = KEYS.iter().zip(forms).filter_map(|(key, form)| Some((key.0, form?)));
        let fields: String = keys.clone().map(|(name, form)| format!(",~{name}~=~{form}~")).collect();
        let script = format!(
            "#!/bin/moonspark\n-- Déjà vu, très épais\nlocal text = 'size = 3, }}'\nreturn fx.emitter~{{~name = \"a\", burst = 1,
               update = function(p) local t = {{ size = 1, name = 'b' }} if t then p.x, p.y = 1, 2 end end{fields}{}~}}",
            if has_last_comma { "," } else { "" }
        );
        let mut gaps = gaps.into_iter();
        let spaced: String = script.split('~').flat_map(|part| [part, gaps.next().unwrap()]).collect();
        let pieces = spaced.replace("---", "- --").replace("- -- ", "-  -- ").replace('\n', ending).split('@').map(str::to_owned).collect();
        let owners = keys.flat_map(|(name, form)| form.matches('@').map(move |_| name)).collect();
        Template { pieces, owners, saved }
    })
}

fn loads(bytes: &[u8]) -> Result<Runtime, crate::Error> {
    let files = Arc::new(Memory::new());
    files.insert("a.lua", bytes);
    let mut runtime = Runtime::default();
    let effect = runtime.load_from(files, "", "a.lua")?;
    runtime.play(effect, Play::at([0.0; 2]))?;
    Ok(runtime)
}

fn comments(bytes: &[u8]) -> Vec<String> {
    let text = crate::decode_script(bytes);
    parser::outline(&text).comments.into_iter().map(|span| text[span].to_owned()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// What is wanted is made from the same template, with no parsing.
    #[test]
    fn a_file_with_new_numbers_is_byte_for_byte_what_its_author_would_have_saved(
        template in template(),
        old in vec(select(NUMBERS), 12),
        new in vec(proptest::option::of(200..999), 12),
    ) {
        let old: Vec<String> = old.iter().take(template.owners.len()).map(|&number| number.into()).collect();
        // The minus of a negated number is the only one that is not half of a comment's `--`.
        let is_negated = |at: usize| template.pieces[at].replace("--", "").contains('-');
        let new: Vec<String> = (0..old.len()).map(|at| new[at].filter(|_| !is_negated(at)).map_or(old[at].clone(), |it| format!("{it}.25"))).collect();
        let wanted = Document::new(template.file(&new));
        let mut document = Document::new(template.file(&old));
        for name in &template.owners {
            let value = wanted.script().outline.held(&key_of("a", name));
            prop_assert!(matches!(value, Held::Literal(_)), "{name} is {value}");
            document.set(&key_of("a", name), value);
        }
        prop_assert_eq!(document.script().bytes(), wanted.script().bytes());
    }

    #[test]
    fn any_edits_load_read_back_keep_every_comment_and_revert_to_the_same_bytes(
        template in template(),
        edits in vec((0..KEYS.len(), proptest::option::of(0..4usize)), 1..6),
    ) {
        let original = template.file(&vec!["4".into(); template.owners.len()]);
        let mut document = Document::new(original.clone());
        let mut wanted = KEYS.map(|(name, _)| document.script().outline.held(&key_of("a", name)));
        for (key, form) in edits {
            let (name, forms) = KEYS[key];
            wanted[key] = form.map_or(Held::Absent, |form| held(&forms[form % forms.len()].replace('~', "").replace('@', "7")));
            document.set(&key_of("a", name), wanted[key].clone());
        }
        let text = crate::decode_script(document.script().bytes());
        prop_assert!(loads(document.script().bytes()).is_ok(), "{text}");
        let reopened = Document::new(document.script().bytes().to_vec());
        prop_assert_eq!(KEYS.map(|(name, _)| reopened.script().outline.held(&key_of("a", name))), wanted, "{}", text);
        prop_assert_eq!(comments(document.script().bytes()), comments(&original));
        KEYS.iter().for_each(|(name, _)| document.set(&key_of("a", name), document.saved.outline.held(&key_of("a", name))));
        prop_assert_eq!(document.script().bytes(), original);
    }

    #[test]
    fn any_text_is_written_as_text(text in ".*|[\"'\\\\\n\r\\]é]*", saved in select(&[Saved::Utf8, Saved::Utf16Be, Saved::Windows1252][..])) {
        let mut document = Document::new(saved.encode("-- Déjà vu\nlocal words = 'a'\nreturn fx.emitter { burst = 1 }"));
        let address = Address::of(&Root::Local("words".into(), 0));
        document.set(&address, Held::Literal(Literal::Text(text.clone())));
        prop_assert!(loads(document.script().bytes()).is_ok());
        prop_assert_eq!(document.script().outline.held(&address), Held::Literal(Literal::Text(text)));
    }
}

#[test]
fn bytes_that_are_no_text_stay_as_they_are() {
    let file = |size: &str| {
        [
            &b"\xef\xbb\xbf-- \xff\xc3\nreturn fx.emitter { name = 'a', --[[\xe2\x82]] size = "[..],
            size.as_bytes(),
            b"} --\xc3",
        ]
        .concat()
    };
    let mut document = Document::new(file("1"));
    document.set(&key_of("a", "size"), held("25"));
    assert_eq!(document.script().bytes(), file("25"));
}

const SCRIPT: &str = "return fx.emitter { name = 'a', size = 1, alpha = 1 }";

/// A workspace of one file, `a.lua`.
struct Editing {
    files: Arc<Memory>,
    workspace: Workspace,
    size: Key,
}

impl Editing {
    fn of(script: impl Into<Vec<u8>>) -> Self {
        let files = Arc::new(Memory::new());
        files.insert("a.lua", script);
        let size = Key { file: "a.lua".into(), address: key_of("a", "size") };
        Self { workspace: Workspace::new(files.clone()), files, size }
    }

    /// Of [`SCRIPT`], whose size has been edited to 2.
    fn new() -> Self {
        let editing = Self::of(SCRIPT);
        editing.workspace.set(&editing.size, held("2"));
        editing
    }

    fn write(&self, text: &str) {
        self.files.insert("a.lua", text);
    }

    fn played(&self) -> String {
        String::from_utf8(self.workspace.read("a.lua").unwrap()).unwrap()
    }

    /// Gives what the file then holds, or the error.
    fn save(&self) -> String {
        let saved = self.workspace.save(|file, bytes| {
            self.files.insert(file, bytes);
            Ok(())
        });
        saved.map_or_else(|error| format!("{error:#}"), |()| crate::decode_script(&self.files.read("a.lua").unwrap()))
    }
}

#[test]
fn a_save_merges_with_what_was_changed_meanwhile() {
    let editing = Editing::new();
    let theirs = format!("-- New.\n{}", SCRIPT.replace("alpha = 1", "alpha = 0.5"));
    editing.write(&theirs);
    assert_eq!(editing.save(), theirs.replace("size = 1", "size = 2"));
    assert!(editing.workspace.unsaved().is_empty());
}

#[test]
fn a_key_that_both_have_changed_is_not_saved_until_one_is_chosen() {
    for theirs in ["size = 3", "size = math.pi", "spin = 1"].map(|field| SCRIPT.replace("size = 1", field)) {
        let editing = Editing::new();
        editing.write(&theirs);
        assert!(editing.save().ends_with("a.size was changed there too; choose which to keep"));
        editing.workspace.revert(&editing.size);
        assert_eq!(editing.save(), theirs);

        let editing = Editing::new();
        editing.write(&theirs);
        assert!(editing.played().contains("size = 2"));
        editing.workspace.keep_edit(&editing.workspace.unsaved()[0]);
        assert!(editing.save().contains("size = 2"));
    }
}

#[test]
fn an_edit_outlasts_a_broken_file_and_a_missing_one() {
    let editing = Editing::new();
    editing.write("return fx.emitter { name = 'a");
    editing.played();
    editing.workspace.keep_edit(&editing.workspace.unsaved()[0]);
    assert!(editing.save().contains("changed there too"));
    editing.write(SCRIPT);
    assert!(editing.played().contains("size = 2"));
    editing.files.remove("a.lua");
    assert_eq!(editing.save(), SCRIPT.replace("size = 1", "size = 2"));
}

#[test]
fn a_drag_is_one_step_to_undo_and_undoing_goes_back_past_a_save() {
    let editing = Editing::new();
    let Editing { workspace, size, .. } = &editing;
    workspace.set(size, held("3"));
    workspace.end_gesture();
    let trail = Key { address: key_of("a", "trail"), ..size.clone() };
    workspace.set(&trail, held("{ duration = 1 }"));
    workspace.set(&trail.join("width"), held("4"));
    let last = editing.save();
    assert_eq!(last, "return fx.emitter { name = 'a', trail = { duration = 1, width = 4 }, size = 3, alpha = 1 }");
    (0..3).for_each(|_| workspace.undo());
    assert_eq!((editing.played(), workspace.history()), (SCRIPT.into(), [false, true]));
    (0..3).for_each(|_| workspace.redo());
    assert_eq!((editing.played(), workspace.unsaved().len()), (last, 0));
}

#[test]
fn undoing_after_a_save_elsewhere_keeps_their_other_lines_and_never_mixes_two_numbers() {
    let script = |size: u32, spin: u32, rate: u32| {
        format!("return fx.emitter {{\n  name = 'a',\n  size = {size},\n  spin = {spin},\n  rate = {rate},\n}}")
    };
    let undone = |theirs: String| {
        let editing = Editing::of(script(100, 1, 7));
        let both = |document: &mut Document| {
            ["size", "rate"].into_iter().for_each(|name| document.set(&key_of("a", name), held("10")));
            Ok(())
        };
        editing.workspace.edit("a.lua", both).unwrap();
        editing.save();
        editing.write(&theirs);
        editing.played();
        editing.workspace.undo();
        editing.save()
    };
    assert_eq!(undone(script(10, 2, 10)), script(100, 2, 7));
    assert!(undone(script(15, 1, 10)).ends_with("choose which to keep"));
}

#[test]
fn a_value_that_has_two_addresses_takes_the_latest_edit_of_either() {
    let editing = Editing::of("local keys = { name = 'a', size = 3 } return fx.emitter(keys)");
    let local = Key { address: Address::of(&Root::Local("keys".into(), 0)).join("size"), ..editing.size.clone() };
    for (key, size) in [(&editing.size, "5"), (&local, "3"), (&local, "7"), (&editing.size, "8")] {
        editing.workspace.set(key, held(size));
        assert!(editing.played().contains(&format!("size = {size}")));
    }
    assert!(editing.save().contains("size = 8"));
}
