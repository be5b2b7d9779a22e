//! What a host with its own renderer reads.

use std::mem::offset_of;

use moonspark::{Batch, Blend, Filter, Geometry, Sprite, Vertex};

use crate::support::{Scene, assert_near};

#[test]
fn a_frame_holds_sprites_and_their_image() {
    let frame = Scene::new(
        "return fx.emitter { burst = 3, size = 10, rotation = 0.5, color = '#ff8000', intensity = 2, layer = -1,
          texture = { 'disc', 'square' }, frame = 1, filter = 'nearest', blend = 'multiply' }",
    )
    .run(1)
    .frame();
    let [Batch { geometry, layer, image, blend, filter, .. }] = frame.batches() else { panic!("{frame:?}") };
    assert_eq!(*geometry, Geometry::Sprites(0..3_u32));
    assert_eq!(*layer, -1);
    assert_eq!(*blend, Blend::Multiply);
    assert_eq!(*filter, Filter::Nearest);

    // With no `..`, since a host may build one.
    let Sprite { position, size, rotation, color, intensity, region } = frame.sprites()[2];
    assert_near(position[0], 640.0, 0.01);
    assert_near(size[1], 10.0, 0.01);
    assert_near(rotation, 0.5, 0.01);
    assert_eq!(color, [255, 128, 0, 255]);
    assert_near(intensity, 2.0, 0.01);
    assert_eq!(region, 1);

    assert_ne!(image.id(), 0);
    assert!(image.version() >= 1);
    assert!(image.mip_levels() >= 1);
    assert_eq!(image.pixels().len() as u32, 4 * image.width() * image.height());
    let [left, top, right, bottom] = image.regions()[1];
    let x = ((left + right) / 2.0 * image.width() as f32) as usize;
    let y = ((top + bottom) / 2.0 * image.height() as f32) as usize;
    assert_eq!(image.pixels()[4 * (y * image.width() as usize + x)..][..4], [255; 4]);
}

#[test]
fn a_frame_holds_strips() {
    let frame = Scene::new(
        "return fx.beam { from = { 0, 0 }, to = { 50, 0 }, draw = 'ribbon', size = 8, color = '#00ff00',
          intensity = 3, blend = 'add' }",
    )
    .run(1)
    .frame();
    let [batch] = frame.batches() else { panic!("{frame:?}") };
    assert_eq!(batch.geometry, Geometry::Strips(0..frame.indices().len() as u32));
    assert_eq!(batch.blend, Blend::Add);
    assert_eq!(batch.filter, Filter::Linear);
    assert!(frame.indices().len() >= 6);
    for &index in frame.indices() {
        let Vertex { position, uv, color, intensity } = frame.vertices()[index as usize];
        assert_near((position[1] - 360.0).abs(), 4.0, 0.01);
        assert!(uv.iter().all(|part| (0.0..=1.0).contains(part)));
        assert_eq!(color, [0, 255, 0, 255]);
        assert_near(intensity, 3.0, 0.01);
    }
}

#[test]
fn a_batch_has_its_emitters_blend() {
    for (name, blend) in [("alpha", Blend::Alpha), ("screen", Blend::Screen), ("light", Blend::Light)] {
        let frame = Scene::new(&format!("return fx.emitter {{ burst = 1, blend = '{name}' }}")).run(1).frame();
        assert_eq!(frame.batches()[0].blend, blend);
    }
}

#[test]
fn a_shaded_batch_has_its_shader_maps_inputs_and_uniforms() {
    let frame = Scene::new(
        "return fx.effect { params = { k = 7 },
          fx.beam { from = { 0, 0 }, to = { 50, 0 }, draw = 'ribbon', additive = 0.5,
            maps = { a = 'star' }, pixel = function(s, p, e) return e.params.k, s:sample('a') end } }",
    )
    .run(1)
    .frame();
    let [Batch { shading: Some(shading), .. }] = frame.batches() else { panic!("{frame:?}") };
    assert!(!shading.shader.reads_scene() && shading.maps.len() == 1);
    assert_eq!(frame.vertex_inputs().len(), frame.vertices().len());
    for input in frame.vertex_inputs() {
        assert_eq!((input.fade, input.additive), (1.0, 0.5));
        assert_eq!(frame.uniforms()[input.uniforms as usize][0], 7.0);
    }
}

#[test]
fn sprites_and_vertices_keep_the_layout_that_shaders_read() {
    assert_eq!(size_of::<Sprite>(), 32);
    assert_eq!(offset_of!(Sprite, position), 0);
    assert_eq!(offset_of!(Sprite, size), 8);
    assert_eq!(offset_of!(Sprite, rotation), 16);
    assert_eq!(offset_of!(Sprite, color), 20);
    assert_eq!(offset_of!(Sprite, intensity), 24);
    assert_eq!(offset_of!(Sprite, region), 28);

    assert_eq!(size_of::<Vertex>(), 24);
    assert_eq!(offset_of!(Vertex, position), 0);
    assert_eq!(offset_of!(Vertex, uv), 8);
    assert_eq!(offset_of!(Vertex, color), 16);
    assert_eq!(offset_of!(Vertex, intensity), 20);
}
