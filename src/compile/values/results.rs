//! What the sides of a branch can give.

use super::Val;
use crate::ir::Id;

/// The result of some code: nothing, a number, a value or a list of values. Two results are merged as lists.
pub trait Results {
    fn into_list(self) -> Vec<Val>;
    fn from_list(list: Vec<Val>) -> Self;
}

impl Results for () {
    fn into_list(self) -> Vec<Val> {
        Vec::new()
    }

    fn from_list(_: Vec<Val>) -> Self {}
}

impl Results for Id {
    fn into_list(self) -> Vec<Val> {
        vec![Val::Num(self)]
    }

    fn from_list(list: Vec<Val>) -> Self {
        if let [Val::Num(id)] = list[..] { id } else { unreachable!("numbers merge to a number") }
    }
}

impl Results for Val {
    fn into_list(self) -> Vec<Val> {
        vec![self]
    }

    fn from_list(mut list: Vec<Val>) -> Self {
        list.remove(0)
    }
}

impl Results for Vec<Val> {
    fn into_list(self) -> Vec<Val> {
        self
    }

    fn from_list(list: Vec<Val>) -> Self {
        list
    }
}
