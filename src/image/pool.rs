//! Lets a runtime's effects share an image that they make from the same bytes, and so share batches.

use std::{
    collections::HashMap,
    hash::{BuildHasher, DefaultHasher, RandomState},
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

use super::Image;

#[derive(Default)]
pub struct ImagePool {
    /// Its keys are secret, so that no file can be made to pass for another.
    hashing: RandomState,
    images: Mutex<HashMap<u64, Pooled>>,
}

struct Pooled {
    image: Weak<Image>,
    is_shared: bool,
}

impl ImagePool {
    pub fn hasher(&self) -> DefaultHasher {
        self.hashing.build_hasher()
    }

    /// The image that was made from what has this hash, if any is still in use. An earlier version of `successor_of`
    /// doesn't count, since versions only rise.
    pub fn share(&self, hash: u64, successor_of: Option<&Image>) -> Option<Arc<Image>> {
        let mut images = self.images.lock();
        let pooled = images.get_mut(&hash)?;
        let image = pooled.image.upgrade().filter(|image| successor_of.is_none_or(|old| old.id != image.id))?;
        pooled.is_shared = true;
        Some(image)
    }

    /// Whether more than one texture has had the image of this hash. Another may then still be drawing it.
    pub fn is_shared(&self, hash: u64) -> bool {
        self.images.lock().get(&hash).is_some_and(|pooled| pooled.is_shared)
    }

    pub fn add(&self, hash: u64, image: Image) -> Arc<Image> {
        let image = Arc::new(image);
        let mut images = self.images.lock();
        images.retain(|_, pooled| pooled.image.strong_count() > 0);
        images.insert(hash, Pooled { image: Arc::downgrade(&image), is_shared: false });
        image
    }
}
