//! Every public item of the Rust API and of the C header is named by some test.
//!
//! This goes by names and not by types, so a method or field passes if a test uses another of the same name.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use syn::{ImplItem, Item, TraitItem, Type, UseTree, Visibility};

use crate::support::repository;

/// A file, or all the files under a folder.
fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => path.exists().then(|| path.to_owned()).into_iter().collect(),
    }
}

fn files_ending_in(extension: &str, paths: &[&str]) -> Vec<PathBuf> {
    let all = paths.iter().flat_map(|path| files(&repository(path)));
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The text of some files, without the lines that are comments.
fn code(paths: &[PathBuf]) -> String {
    let text: String = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether `code` has `name`, whole, right after one of the `prefixes`.
fn mentions(code: &str, prefixes: &[&str], name: &str) -> bool {
    code.match_indices(name).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        !before.ends_with(is_in_name)
            && !after.starts_with(is_in_name)
            && prefixes.iter().any(|it| before.ends_with(it))
    })
}

fn items(path: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Each path in a `use`, as its segments.
fn paths(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(it) => {
            paths(&it.tree).into_iter().map(|rest| [vec![it.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Group(group) => group.items.iter().flat_map(paths).collect(),
        UseTree::Name(it) => vec![vec![it.ident.to_string()]],
        _ => panic!("an export is not by its own name"),
    }
}

/// The paths that some items export, but for the hidden ones.
fn exports(items: &[Item]) -> Vec<Vec<String>> {
    let is_hidden =
        |attribute: &syn::Attribute| attribute.path().is_ident("doc") && attribute.meta.require_list().is_ok();
    let of_item = |item: &Item| match item {
        Item::Use(it) if is_public(&it.vis) && !it.attrs.iter().any(is_hidden) => paths(&it.tree),
        Item::Mod(it) if is_public(&it.vis) && !it.attrs.iter().any(is_hidden) => {
            exports(&it.content.as_ref().unwrap().1)
        }
        _ => Vec::new(),
    };
    items.iter().flat_map(of_item).collect()
}

/// The public fields, variants and methods that an item gives the type called `name`.
fn members(item: &Item, name: &str) -> Vec<syn::Ident> {
    let is_the_type = |ty: &Type| matches!(ty, Type::Path(it) if it.path.segments.last().unwrap().ident == name);
    let of_impl = |item: &ImplItem| match item {
        ImplItem::Fn(it) if is_public(&it.vis) => Some(it.sig.ident.clone()),
        ImplItem::Const(it) if is_public(&it.vis) => Some(it.ident.clone()),
        _ => None,
    };
    let of_trait = |item: &TraitItem| if let TraitItem::Fn(it) = item { Some(it.sig.ident.clone()) } else { None };
    match item {
        Item::Struct(it) if it.ident == name => {
            it.fields.iter().filter(|field| is_public(&field.vis)).filter_map(|field| field.ident.clone()).collect()
        }
        Item::Enum(it) if it.ident == name => it.variants.iter().map(|variant| variant.ident.clone()).collect(),
        Item::Trait(it) if it.ident == name => it.items.iter().filter_map(of_trait).collect(),
        Item::Impl(it) if is_the_type(&it.self_ty) => it.items.iter().filter_map(of_impl).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_public_item_of_the_crate_is_used_by_a_test() {
    // What exists only in a browser is tested there, through the web package.
    let tests = code(&files_ending_in("rs", &["tests", "bindings/web/runtime/src"]));
    let (mut unused, mut count) = (Vec::new(), 0);
    for path in exports(&items(&repository("src/lib.rs"))) {
        let [_, module, .., name] = &path[..] else { continue };
        unused.extend((!mentions(&tests, &[""], name)).then(|| name.clone()));
        let mut sources = files_ending_in("rs", &[&format!("src/{module}"), &format!("src/{module}.rs")]);
        // What the command alone uses is hidden from the documentation.
        sources.retain(|path| !path.starts_with(repository("src/runtime/tools")));
        // Parsing is slow, so it is kept for the files that name the type.
        sources.retain(|path| mentions(&fs::read_to_string(path).unwrap(), &[" "], name));
        for member in sources.iter().flat_map(|path| items(path)).flat_map(|item| members(&item, name)) {
            let is_used = mentions(&tests, &[".", &format!("{name}::"), &format!("{name} {{ ")], &member.to_string());
            unused.extend((!is_used).then(|| format!("{name}::{member}")));
            count += 1;
        }
    }
    assert!(count > 200, "only {count} members were found");
    assert!(unused.is_empty(), "no test uses {unused:?}");
}

#[test]
fn every_name_in_the_c_header_is_used_by_a_test() {
    let header = code(&[repository("src/capi/moonspark.h")]);
    let tests = code(&files_ending_in("c", &["src/capi", "tests"]));
    let is_exported = |word: &&str| word.to_lowercase().starts_with("moonspark_") && *word != "MOONSPARK_H";
    let names: BTreeSet<&str> = header.split(|letter| !is_in_name(letter)).filter(is_exported).collect();
    let declarations = header.lines().filter(|line| line.starts_with("    ") && !line.contains(')'));
    let fields = declarations.filter_map(|line| line.strip_suffix(';')?.split('[').next()?.rsplit([' ', '*']).next());
    let fields: BTreeSet<&str> = fields.collect();
    assert!(names.contains("moonspark_create") && fields.contains("uv") && fields.contains("sprites"));

    let unused_names = names.iter().filter(|name| !mentions(&tests, &[""], name));
    let unused: Vec<_> = unused_names.chain(fields.iter().filter(|it| !mentions(&tests, &[".", "->"], it))).collect();
    assert!(unused.is_empty(), "no test uses {unused:?}");
}
