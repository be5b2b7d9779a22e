//! Files as people really save them.

use std::{io::Cursor, sync::Arc};

use image::{ImageFormat, RgbImage};
use moonspark::{Diagnostic, Runtime, Source};

use crate::support::{Scene, config};

/// A PNG of one colour.
pub fn png(size: [u32; 2], rgba: [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(size[0], size[1], rgba.into()).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn jpeg() -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(64, 64, [128; 3].into()).write_to(&mut bytes, ImageFormat::Jpeg).unwrap();
    bytes.into_inner()
}

/// The first pixel of the texture that a script names by `path`.
fn first_pixel(path: &str, files: &[(&str, &[u8])]) -> Result<Vec<u8>, Diagnostic> {
    let script = format!("return fx.emitter {{ burst = 1, texture = [[{path}]] }}");
    let mut scene = Scene::with(config(), &[&[("main.lua", script.as_bytes())], files].concat())?;
    Ok(scene.run(1).frame().batches()[0].image.pixels()[..4].to_vec())
}

#[test]
fn scripts_read_the_same_in_every_encoding_and_line_ending() {
    let clean = "-- étincelle\nreturn fx.emitter { name = 'é', burst = 1,\n update = function(p)\n p.x = 5\n if p.age > 0.02 then error('late') end end }\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.chars().map(|c| c as u8).collect(),
        clean.replace("-- étincelle", "#!/usr/bin/env moonspark").into_bytes(),
    ];
    for saved in variants {
        let mut scene = Scene::with(config(), &[("main.lua", &saved)]).unwrap();
        assert_eq!(scene.run(1).of("é")[0]["x"], 5.0);
        assert!(scene.runtime.effect(scene.effect).unwrap().warnings().is_empty());
        assert_eq!(scene.try_run(1).err().unwrap().to_string(), "main.lua:5: late");
    }
}

#[test]
fn every_kind_of_png_and_jpeg_gives_the_same_pixel() {
    use png::{BitDepth::*, ColorType::*};
    let kinds: [(_, _, &[u8], bool); 6] = [
        (Grayscale, Eight, &[128], false),
        (GrayscaleAlpha, Eight, &[128, 255], false),
        (Indexed, One, &[0], false),
        (Rgb, Sixteen, &[128; 6], false),
        (Grayscale, Sixteen, &[128; 2], false),
        (Rgb, Eight, &[128; 3], true),
    ];
    let files = kinds.map(|(color, depth, data, interlaced)| {
        // One pixel is its own first pass, so the data is the same interlaced or not.
        let (mut bytes, mut info) = (Vec::new(), png::Info::with_size(1, 1));
        (info.color_type, info.bit_depth, info.interlaced) = (color, depth, interlaced);
        info.palette = (color == Indexed).then(|| vec![128; 3].into());
        png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap().write_image_data(data).unwrap();
        bytes
    });
    for bytes in files.into_iter().chain([jpeg()]) {
        assert_eq!(first_pixel("a.png", &[("a.png", &bytes)]).unwrap(), [128, 128, 128, 255]);
    }
}

#[test]
fn an_image_that_is_cut_short_or_too_large_is_refused() {
    let (png_file, jpeg_file) = (png([40, 40], [9; 4]), jpeg());
    // A camera's file has a whole small JPEG within its first segment.
    let length = u16::try_from(jpeg_file.len() + 2).unwrap().to_be_bytes();
    let photo = [&jpeg_file[..2], &[0xff, 0xe1], &length, &jpeg_file, &jpeg_file[2..]].concat();
    assert!(first_pixel("a.png", &[("a.png", &[&photo[..], b"\xff\xda a trailer"].concat())]).is_ok());
    let cases = [
        (&photo[..photo.len() - 9], "cut short"),
        (&png_file[..60], "cut short"),
        (&jpeg_file[..jpeg_file.len() - 9], "cut short"),
        (b"GIF89a", "not a PNG"),
        (&png([8193, 1], [9; 4]), "(image_side)"),
    ];
    for (bytes, words) in cases {
        assert!(first_pixel("a.png", &[("a.png", bytes)]).unwrap_err().message().contains(words), "{words}");
    }
    let mut config = config();
    config.limits.image_bytes = 10_000;
    let files = [
        ("main.lua", &b"return fx.emitter { texture = { 'a.png', 'b.png' } }"[..]),
        ("a.png", &png_file),
        ("b.png", &png_file),
    ];
    assert!(Scene::with(config, &files).err().unwrap().message().contains("(image_bytes)"));
}

#[test]
fn paths_match_in_any_case_unless_that_is_ambiguous() {
    let (one, two) = (png([1, 1], [1; 4]), png([1, 1], [2; 4]));
    assert_eq!(first_pixel(r".\art\étoile 1.png", &[("Art/Étoile 1.PNG", &one)]).unwrap(), [1; 4]);
    let twins = [("a.png", &one[..]), ("A.png", &two)];
    assert_eq!(first_pixel("A.png", &twins).unwrap(), [2; 4]);
    assert!(first_pixel("a.PNG", &twins).unwrap_err().message().contains("ambiguous"));
}

#[test]
fn accents_match_in_either_unicode_form_and_from_windows_1252() {
    let image = png([1, 1], [1; 4]);
    let forms = ["\u{c9}t\u{e9}/\u{e0}.png", "E\u{301}te\u{301}/a\u{300}.png"];
    for (written, saved) in [(forms[0], forms[1]), (forms[1], forms[0]), (&forms[1].to_lowercase(), forms[0])] {
        assert_eq!(first_pixel(written, &[(saved, &image)]).unwrap(), [1; 4]);
    }
    for name in ["é", "ø", "ç", "ã", "£", "château", "naïve", "Größe", "explosión", "¡hola!", "±5°", "þór"]
    {
        let script: Vec<u8> =
            format!("return fx.emitter {{ texture = '{name}.png' }}").chars().map(|c| c as u8).collect();
        assert!(Scene::with(config(), &[("main.lua", &script), (&format!("{name}.png"), &image)]).is_ok(), "{name}");
    }
}

/// Ignores letter case, as Windows does, and has one module.
struct Caseless(String);

impl Source for Caseless {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        assert!(!path.contains(':'), "{path} reached the source");
        match &*path.to_lowercase() {
            "main.lua" => Ok(self.0.clone().into()),
            "wind.lua" => Ok("return {}".into()),
            _ => Err(std::io::ErrorKind::NotFound.into()),
        }
    }
}

#[test]
fn a_hosts_source_gives_one_module_for_all_spellings_and_is_never_asked_for_a_drive() {
    let load = |script: String| Runtime::new(config()).load_from(Arc::new(Caseless(script)), "", "main.lua");
    load("assert(require 'wind' == require 'Wind') return fx.emitter {}".into()).unwrap();
    for path in ["C:/x.png", "./C:/x.png", "a/../C:x.png", r"a\C:\x.png"] {
        let error = load(format!("return fx.emitter {{ texture = [[{path}]] }}")).unwrap_err();
        assert!(error.to_string().contains("outside"), "{error}");
    }
}

#[test]
fn a_list_of_images_is_packed_tightly_or_refused_as_a_whole() {
    let side = |number: u32| if number == 0 { 1024 } else { 8 };
    let images: Vec<_> = (0..65).map(|n| (format!("{n}.png"), png([side(n); 2], [n as u8, 0, 0, 255]))).collect();
    let script =
        b"local all = {} for n = 0, 64 do all[n + 1] = n .. '.png' end return fx.emitter { burst = 1, texture = all }";
    let mut files = vec![("main.lua", &script[..])];
    files.extend(images.iter().map(|(name, bytes)| (&**name, &**bytes)));
    let image = Scene::with(config(), &files).unwrap().run(1).frame().batches()[0].image.clone();
    assert!(image.pixels().len() < 5 << 20, "{image:?}");
    for (number, region) in image.regions().iter().enumerate() {
        let [x, y] =
            [region[0] * image.width() as f32, region[1] * image.height() as f32].map(|at| at.round() as usize);
        assert_eq!(usize::from(image.pixels()[4 * (y * image.width() as usize + x)]), number);
    }
    let mut config = config();
    config.limits.image_side = 1024;
    let error = Scene::with(config, &files).err().unwrap();
    assert!(error.message().contains("these 65 images") && error.message().contains("(image_side)"), "{error}");
}

#[test]
fn modules_are_found_from_the_root_or_beside_their_caller_and_run_once() {
    let files: [(&str, &[u8]); 3] = [
        ("main.lua", b"assert(require 'lib.a' == require 'lib/B.lua') return fx.emitter { burst = RUNS }"),
        ("lib/a.lua", b"return require './b'"),
        ("lib/b.lua", b"RUNS = (RUNS or 0) + 1 return {}"),
    ];
    assert_eq!(Scene::with(config(), &files).unwrap().run(1).rows().len(), 1);
    let cycle = Scene::with(config(), &[files[0], files[1], ("lib/b.lua", b"return require 'lib.a'")]).err().unwrap();
    assert!(cycle.message().ends_with("cycle: lib/a.lua → lib/b.lua → lib/a.lua"), "{cycle}");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_root_is_refused_and_one_within_it_is_followed() {
    let top = tempfile::tempdir().unwrap();
    let at = |path: &str| top.path().join(path);
    std::fs::create_dir(at("mod")).unwrap();
    std::fs::write(at("mod/main.lua"), "return require 'link'").unwrap();
    for (target, allowed) in [("secret.lua", false), ("mod/own.lua", true)] {
        std::fs::write(at(target), "return fx.emitter {}").unwrap();
        std::os::unix::fs::symlink(at(target), at("mod/link.lua")).unwrap();
        assert_eq!(Runtime::new(config()).load(at("mod/main.lua")).is_ok(), allowed);
        std::fs::remove_file(at("mod/link.lua")).unwrap();
    }
}
