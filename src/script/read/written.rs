//! What a script gave an emitter's keys, in words, for the editor to show.

use mlua::{Table, Value};

use super::KeyTable;
use crate::{
    effect::{WrittenKey, keys::Owner},
    script::{Vm, data},
};

const MOST_ITEMS: usize = 8;

impl KeyTable {
    pub fn written(&self, vm: &Vm) -> Vec<WrittenKey> {
        let mut all = Vec::new();
        // Its list part holds behaviors, which are no keys.
        let mut names = self.entries(vm).ok().filter(|_| cfg!(feature = "editor")).unwrap_or_default().0;
        names.sort();
        for name in names {
            if let (Some(_), Value::Table(table)) = (Owner::within(&name), self.get(&name)) {
                let inner = self.within(vm, &name, table, 1);
                let keys = inner.names(vm, "key").into_iter().flatten().take(2 * MOST_ITEMS);
                all.extend(keys.map(|key| WrittenKey { name: format!("{name}.{key}"), ..inner.written_key(vm, &key) }));
            }
            all.push(self.written_key(vm, &name));
        }
        all
    }

    fn written_key(&self, vm: &Vm, name: &str) -> WrittenKey {
        WrittenKey { name: name.into(), place: self.place_of(vm, name), value: words(&self.get(name)) }
    }
}

fn words(value: &Value) -> String {
    let Value::Table(table) = value else { return one(value) };
    match data::kind(value).as_deref() {
        Some("curve") => {
            format!("fx.curve({})", table.raw_get("values").map_or(String::new(), |values| items(&values)))
        }
        Some(_) if table.raw_len() > 0 => format!("{}({})", one(value), items(table)),
        None if table.raw_len() > 0 => format!("{{ {} }}", items(table)),
        _ => one(value),
    }
}

fn items(table: &Table) -> String {
    let shown: Vec<String> = table.sequence_values().flatten().take(MOST_ITEMS).map(|item| one(&item)).collect();
    shown.join(", ") + if table.raw_len() > MOST_ITEMS { ", ..." } else { "" }
}

fn one(value: &Value) -> String {
    data::number(value).map_or_else(|| data::describe(value), crate::diagnostic::brief)
}
