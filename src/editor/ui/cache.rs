//! Keeps what is slow to find, such as a folder's listing or a thumbnail, for as long as a control goes on showing it.
//!
//! So each opening of a menu looks at the files afresh, and what is no longer shown takes no memory.

use std::{any::Any, collections::HashMap, fmt::Debug, hash::Hash, sync::Arc};

use egui::{Context, Id, Ui};

/// Each value, with whether it has been asked for since the last [`sweep`].
#[derive(Clone, Default)]
struct Kept(HashMap<Id, (bool, Arc<dyn Any + Send + Sync>)>);

fn with_kept<T>(context: &Context, work: impl FnOnce(&mut Kept) -> T) -> T {
    context.data_mut(|data| work(data.get_temp_mut_or_default(Id::unique("kept"))))
}

pub fn has(ui: &Ui, key: impl Hash + Debug) -> bool {
    with_kept(ui.ctx(), |kept| kept.0.contains_key(&Id::unique(key)))
}

/// The value for a key, which `find` gives unless the last frame asked for the same key.
pub fn while_shown<T: Send + Sync + 'static>(ui: &Ui, key: impl Hash + Debug, find: impl FnOnce() -> T) -> Arc<T> {
    let id = Id::unique(key);
    let old = with_kept(ui.ctx(), |kept| kept.0.remove(&id)).and_then(|(_, value)| value.downcast().ok());
    let value = old.unwrap_or_else(|| Arc::new(find()));
    with_kept(ui.ctx(), |kept| kept.0.insert(id, (true, value.clone())));
    value
}

/// Comes at the end of each frame.
pub fn sweep(context: &Context) {
    with_kept(context, |kept| kept.0.retain(|_, (was_asked_for, _)| std::mem::take(was_asked_for)));
}
