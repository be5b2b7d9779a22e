//! The component that makes births fall on an image's opaque pixels.

mod cache;

use std::collections::HashMap;

use bevy::{prelude::*, sprite::Anchor};
use moonspark::{Error, Mask};

use self::cache::MaskCache;
use crate::{EffectError, Effects, ParticleEffect};

/// Makes the births of some of the effect's emitters fall on an image's opaque pixels, in place of their `shape`.
///
/// The effect waits for the image to load before it starts. The image must be uncompressed, and stay in the main world.
#[derive(Component, Clone, Debug)]
#[must_use]
pub struct EffectMask {
    emitters: Vec<String>,
    /// `None` for the entity's own sprite.
    image: Option<Handle<Image>>,
    gives_colors: bool,
    /// The mask for this frame, unless its image is loading or unusable.
    mask: Option<Mask>,
    is_loading: bool,
    /// Whether a fault has been reported, so that it isn't reported in every frame.
    has_failed: bool,
}

impl EffectMask {
    /// The entity's own [`Sprite`] as it is drawn, with its current frame of an atlas, its flips, its size and its anchor.
    pub fn from_sprite(emitters: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let emitters = emitters.into_iter().map(Into::into).collect();
        Self { emitters, image: None, gives_colors: false, mask: None, is_loading: false, has_failed: false }
    }

    /// A whole image, centred on the entity, at the size of a sprite of that image.
    pub fn from_image(emitters: impl IntoIterator<Item = impl Into<String>>, image: Handle<Image>) -> Self {
        Self { image: Some(image), ..Self::from_sprite(emitters) }
    }

    /// Gives each birth its pixel's colour too, multiplied by the emitter's `color`.
    pub fn with_colors(self) -> Self {
        Self { gives_colors: true, ..self }
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.is_loading
    }

    fn fail(&mut self, entity: Entity, error: Error, errors: &mut MessageWriter<EffectError>) {
        if !std::mem::replace(&mut self.has_failed, true) {
            errors.write(EffectError::logged(Some(entity), error));
        }
    }
}

/// Finds each component's mask for this frame.
pub fn choose(
    mut cache: MaskCache,
    mut components: Query<(Entity, &mut EffectMask, Option<&Sprite>, Option<&Anchor>)>,
    mut errors: MessageWriter<EffectError>,
) {
    cache.forget_changed_images();
    for (entity, mut component, sprite, anchor) in &mut components {
        let component = component.bypass_change_detection();
        let found = match (&component.image, sprite) {
            (Some(image), _) => cache.get(&Sprite::from_image(image.clone()), Anchor::CENTER),
            (None, Some(sprite)) => cache.get(sprite, anchor.copied().unwrap_or_default()),
            (None, None) => Err("EffectMask::from_sprite needs a Sprite on the same entity".into()),
        };
        component.is_loading = matches!(found, Ok(None));
        let mask = found.unwrap_or_else(|problem| {
            component.fail(entity, Error::Invalid(problem), &mut errors);
            None
        });
        component.mask = if component.gives_colors { mask.map(Mask::with_colors) } else { mask };
    }
}

/// Gives the masks to the instances. `masked` holds the emitters that each entity's component has named.
pub fn apply(
    mut effects: ResMut<Effects>,
    mut masked: Local<HashMap<Entity, Vec<String>>>,
    mut components: Query<(Entity, &mut EffectMask)>,
    players: Query<&ParticleEffect>,
    mut errors: MessageWriter<EffectError>,
) {
    let instance_of = |entity| players.get(entity).ok()?.instance;
    masked.retain(|&entity, emitters| {
        let is_current = components.get(entity).is_ok_and(|(_, component)| component.emitters == *emitters);
        let stale = instance_of(entity).filter(|_| !is_current);
        if let Some(mut instance) = stale.and_then(|id| effects.runtime().instance(id)) {
            // An unknown emitter was reported when its mask was set.
            emitters.iter().for_each(|emitter| _ = instance.clear_mask(emitter));
        }
        is_current
    });
    for (entity, mut component) in &mut components {
        let component = component.bypass_change_detection();
        let instance = instance_of(entity).and_then(|id| effects.runtime().instance(id));
        let Some((mut instance, mask)) = instance.zip(component.mask.as_ref()) else { continue };
        masked.entry(entity).or_insert_with(|| component.emitters.clone());
        let results = component.emitters.iter().map(|emitter| instance.set_mask(emitter, mask));
        if let Err(error) = results.fold(Ok(()), Result::and) {
            component.fail(entity, error, &mut errors);
        }
    }
}
