//! Births on the pixels of sprites and images.

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
    sprite::Anchor,
};
use bevy_moonspark::{EffectMask, ParticleEffect};

use crate::game::*;

const DUST: &str = "return fx.emitter { name = 'dust', rate = 300, lifetime = 0.1 }";

/// Two frames of 4 × 4 pixels. The first has only its top left pixel, and the second only its bottom right pixel.
fn sheet() -> Image {
    let size = Extent3d { width: 8, height: 4, depth_or_array_layers: 1 };
    let format = TextureFormat::Rgba8UnormSrgb;
    let mut image = Image::new_fill(size, TextureDimension::D2, &[0; 4], format, RenderAssetUsages::default());
    image.set_color_at(0, 0, Color::srgb_u8(200, 100, 50)).unwrap();
    image.set_color_at(7, 3, Color::WHITE).unwrap();
    image
}

#[track_caller]
fn assert_births_near(game: &mut Game, entity: Entity, place: [f32; 2], reach: f32) {
    game.run(10);
    let births = game.particles(entity);
    assert!(!births.is_empty() && births.iter().all(|birth| birth.abs_diff_eq(place.into(), reach)), "{births:?}");
}

#[test]
fn a_mask_follows_the_sprite_as_it_is_drawn() {
    let mut game = Game::new();
    let image = game.world().add_asset(sheet());
    let layout = game.world().add_asset(TextureAtlasLayout::from_grid(UVec2::splat(4), 2, 1, None, None));
    let sprite = Sprite::from_atlas_image(image, TextureAtlas { layout, index: 0 });
    let entity = game.play(DUST, (sprite, EffectMask::from_sprite(["dust"])));
    assert_births_near(&mut game, entity, [-1.5, 1.5], 0.01);
    game.entity(entity).get_mut::<Sprite>().unwrap().texture_atlas.as_mut().unwrap().index = 1;
    assert_births_near(&mut game, entity, [1.5, -1.5], 0.01);
    game.entity(entity).get_mut::<Sprite>().unwrap().flip_x = true;
    assert_births_near(&mut game, entity, [-1.5, -1.5], 0.01);
    game.entity(entity).insert(Anchor::BOTTOM_LEFT);
    assert_births_near(&mut game, entity, [0.5, 0.5], 0.01);
    game.entity(entity).insert(Anchor::CENTER).get_mut::<Sprite>().unwrap().custom_size = Some(Vec2::splat(40.0));
    assert_births_near(&mut game, entity, [-15.0, -15.0], 5.0);
    game.entity(entity).remove::<EffectMask>();
    assert_births_near(&mut game, entity, [0.0, 0.0], 0.01);
}

#[test]
fn an_effect_waits_for_its_mask_and_can_take_its_colours() {
    let mut game = Game::new();
    let image = game.world().resource::<Assets<Image>>().reserve_handle();
    let effect = game.effect(&squares(&["size = 20"]));
    let entity = game.spawn((effect, EffectMask::from_image(["square0"], image.clone()).with_colors()));
    game.play(DUST, Visibility::Hidden);
    game.run(10);
    assert!(game.entity(entity).get::<ParticleEffect>().unwrap().instance().is_none());

    let mut one_pixel = sheet();
    one_pixel.set_color_at(7, 3, Color::NONE).unwrap();
    game.world().resource_mut::<Assets<Image>>().insert(&image, one_pixel).unwrap();
    game.shows(&[([0, 0], [200, 100, 50])]);
    assert_births_near(&mut game, entity, [-3.5, 1.5], 0.01);
}

#[test]
fn a_mask_follows_changes_to_its_image() {
    let mut game = Game::new();
    let image: Handle<Image> = game.world().add_asset(sheet());
    let entity = game.play(DUST, EffectMask::from_image(["dust"], image.clone()));
    game.world().resource_mut::<Assets<Image>>().get_mut(&image).unwrap().set_color_at(0, 0, Color::NONE).unwrap();
    assert_births_near(&mut game, entity, [3.5, -1.5], 0.01);
}

#[test]
fn a_faulty_mask_is_reported_once() {
    let mut game = Game::new();
    let entity = game.play(DUST, ());
    let mut assert_reports = |bundle: (EffectMask, Option<Sprite>), words: &str| {
        let (mask, sprite) = bundle;
        game.entity(entity).insert(mask);
        sprite.into_iter().for_each(|sprite| _ = game.entity(entity).insert(sprite));
        let errors: Vec<_> = game.errors().iter().map(|message| message.error.to_string()).collect();
        assert!(errors.len() == 1 && errors[0].contains(words), "{errors:?}");
    };
    assert_reports((EffectMask::from_sprite(["dust"]), None), "needs a Sprite");
    assert_reports((EffectMask::from_sprite(["dist"]), Some(sprite(RED, [4.0; 2]))), "dist");
    assert_reports((EffectMask::from_sprite(["dust"]), Some(sprite(RED, [1e6; 2]))), "too large");
}
