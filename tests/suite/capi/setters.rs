//! Generates the C and LÖVE forms of each plain setter of `Instance`, so that a new setter is written once, in Rust.
//!
//! A setter is *plain* if it takes only numbers, booleans and points, and returns nothing but perhaps an error.

use std::fs;

use heck::ToLowerCamelCase;
use syn::{Expr, FnArg, ImplItem, ImplItemFn, Item, Lit, Pat, ReturnType, Type, Visibility, parse_quote};

use super::assert_generated;
use crate::support::repository;

const RUST: &str = "src/runtime/instance.rs";
const NOTICE: &str = "by `MOONSPARK_BLESS=1 cargo test --all-features setters`. Don't edit it.";
/// The setters for which LÖVE has a name of its own.
const LOVE_NAMES: [(&str, &str); 2] = [("teleport", "setPosition"), ("set_flip", "setFlipped")];
/// Each plain type of Rust, its type for LuaLS, and the function of the binding's `check` module that guards it.
const LOVE_TYPES: [(&str, &str, &str); 4] = [
    ("f32", "number", "number"),
    ("i32", "integer", "integer"),
    ("u32", "integer", "count"),
    ("bool", "boolean", "boolean"),
];

struct Setter {
    name: String,
    /// The lines of its doc comment, without Rust's links.
    doc: Vec<String>,
    arguments: Vec<Argument>,
}

/// One argument of the Rust method, which may be two in C.
struct Argument {
    /// The name and the Rust type of each of C's parameters.
    in_c: Vec<(String, &'static str)>,
    /// The Rust expression that makes the argument from those parameters.
    value: String,
    is_optional: bool,
}

impl Argument {
    /// `None` if it is not plain.
    fn new(name: &str, rust: &Type) -> Option<Self> {
        let is = |text: &str| *rust == syn::parse_str(text).unwrap();
        let (in_c, value) = if is("impl Into<[f32; 2]>") {
            let [x, y] = ["x", "y"].map(|axis| if name == "position" { axis.into() } else { format!("{name}_{axis}") });
            (vec![(x.clone(), "f32"), (y.clone(), "f32")], format!("[{x}, {y}]"))
        } else if is("Option<f32>") {
            (vec![(format!("has_{name}"), "bool"), (name.into(), "f32")], format!("has_{name}.then_some({name})"))
        } else {
            (vec![(name.into(), ["f32", "i32", "u32", "bool"].into_iter().find(|plain| is(plain))?)], name.into())
        };
        Some(Self { in_c, value, is_optional: is("Option<f32>") })
    }
}

impl Setter {
    fn new(method: &ImplItemFn) -> Option<Self> {
        let results: [ReturnType; 2] = [ReturnType::Default, parse_quote!(-> Result<(), Error>)];
        let is_public = matches!(method.vis, Visibility::Public(_));
        if !(is_public
            && *method.sig.inputs.first()? == parse_quote!(&mut self)
            && results.contains(&method.sig.output))
        {
            return None;
        }
        let argument = |input: &FnArg| match input {
            FnArg::Typed(typed) if let Pat::Ident(name) = &*typed.pat => {
                Argument::new(&name.ident.to_string(), &typed.ty)
            }
            _ => None,
        };
        let doc = method.attrs.iter().filter_map(|attr| match &attr.meta.require_name_value().ok()?.value {
            Expr::Lit(text) if let Lit::Str(line) = &text.lit => Some(line.value().trim().to_owned()),
            _ => None,
        });
        Some(Self {
            name: method.sig.ident.to_string(),
            // The later paragraphs are about Rust's own types.
            doc: doc.take_while(|line| !line.is_empty()).collect(),
            arguments: method.sig.inputs.iter().skip(1).map(argument).collect::<Option<_>>()?,
        })
    }

    fn parameters(&self) -> impl Iterator<Item = &(String, &'static str)> {
        self.arguments.iter().flat_map(|argument| &argument.in_c)
    }

    fn in_c(&self) -> String {
        let name = &self.name;
        let doc: String = self.doc.iter().map(|line| format!("/// {line}\n")).collect();
        let parameters: String = self.parameters().map(|(name, kind)| format!(", {name}: {kind}")).collect();
        let numbers = list(self.parameters().filter(|it| it.1 == "f32").map(|it| it.0.clone()));
        let values = list(self.arguments.iter().map(|argument| argument.value.clone()));
        format!(
            "\n{doc}#[unsafe(no_mangle)]\n\
             pub extern \"C\" fn moonspark_{name}(runtime: moonspark_runtime, instance: moonspark_instance{parameters}) \
             -> moonspark_status {{\n    control(runtime, instance, &[{numbers}], |mut instance| instance.{name}({values}))\n}}\n"
        )
    }

    fn in_love(&self) -> String {
        let method =
            LOVE_NAMES.iter().find(|it| it.0 == self.name).map_or(self.name.to_lower_camel_case(), |it| it.1.into());
        let mut lua: String = self.doc.iter().map(|line| format!("---{line}\n")).collect();
        let mut names = Vec::new();
        let mut values = vec![format!("C.moonspark_{}", self.name)];
        let mut checks = String::new();
        for Argument { in_c, is_optional, .. } in &self.arguments {
            for (name, kind) in &in_c[usize::from(*is_optional)..] {
                let name = name.to_lower_camel_case();
                let &(_, kind, check) = LOVE_TYPES.iter().find(|it| it.0 == *kind).unwrap();
                let check = format!("check.{check}({name}, \"{method}'s {name}\")");
                checks += &if *is_optional {
                    format!("  if {name} ~= nil then {check} end\n")
                } else {
                    format!("  {check}\n")
                };
                lua += &format!("---@param {name} {kind}{}\n", if *is_optional { "?" } else { "" });
                values.push(if *is_optional { format!("{name} ~= nil, {name} or 0") } else { name.clone() });
                names.push(name);
            }
        }
        format!("\n{lua}function Instance:{method}({})\n{checks}  self:call({})\nend\n", list(names), list(values))
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn setters() -> Vec<Setter> {
    let file = syn::parse_file(&fs::read_to_string(repository(RUST)).unwrap()).unwrap();
    let of_instance = file.items.iter().filter_map(|item| match item {
        Item::Impl(block) if *block.self_ty == parse_quote!(Instance<'_>) => Some(&block.items),
        _ => None,
    });
    of_instance
        .flatten()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Setter::new(method) } else { None })
        .collect()
}

#[test]
fn the_setters_of_c_are_those_of_rust() {
    let head = format!(
        "//! Generated from `{RUST}` {NOTICE}\n\n\
         use super::{{instances::{{control, moonspark_instance}}, runtime::moonspark_runtime, status::moonspark_status}};\n"
    );
    assert_generated("src/capi/setters.rs", &(head + &setters().iter().map(Setter::in_c).collect::<String>()));
}

#[test]
fn the_setters_of_love_are_those_of_rust() {
    let methods: String = setters().iter().map(Setter::in_love).collect();
    let module = format!(
        "-- Generated from {RUST} {NOTICE}\n\n\
         local here = (...):match(\"(.*)%.\")\n\
         local C, check = require(here .. \".library\").C, require(here .. \".check\")\n\n\
         ---@class moonspark.Instance\nlocal Instance = {{}}\n{methods}\nreturn Instance\n"
    );
    assert_generated("bindings/love/moonspark/setters.lua", &module);
}
