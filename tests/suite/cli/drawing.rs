//! Those that need a graphics adapter.

use std::{fs, io::BufReader};

use image::{AnimationDecoder, codecs::gif::GifDecoder};

use super::{MOVER, folder, lines, run};

#[test]
fn a_fault_leaves_no_picture() {
    let folder =
        folder(&[("a.lua", MOVER), ("late.lua", "return fx.effect { tick = function() error('\\27[2J') end }")]);
    let cases = [
        ("render late.lua -o late.png", "late.lua:1: \u{fffd}[2J"),
        ("render a.lua -o a.lua/x.png --size 8x8", "a.lua is a file, not a folder"),
    ];
    for (words, message) in cases {
        let (status, _, errors) = run(&folder, words);
        assert!(status == 1 && errors.contains(message) && !errors.contains('\x1b'), "{words}: {status} {errors}");
    }
    assert!(!folder.path().join("late.png").exists());
}

#[test]
fn a_gif_numbered_frames_and_a_sheet_record_the_same_moments() {
    let folder = folder(&[("a.lua", MOVER)]);
    for output in ["a.gif --fps 4", "frames/%02d.png --fps 4", "sheet.png --sheet 2x2"] {
        lines(&folder, &format!("render a.lua --size 64x16 -o {output}"));
    }
    let open = |path: &str| image::open(folder.path().join(path)).unwrap().into_rgba8();
    let gif = GifDecoder::new(BufReader::new(fs::File::open(folder.path().join("a.gif")).unwrap())).unwrap();
    let (gif, sheet) = (gif.into_frames().collect_frames().unwrap(), open("sheet.png"));
    assert_eq!(gif.iter().map(|frame| frame.delay().numer_denom_ms()).collect::<Vec<_>>(), [(250, 1); 4]);
    for index in 0..4 {
        let (x, still) = (32 + 6 * (index + 1), open(&format!("frames/{index:02}.png")));
        assert_eq!([still[(x, 8)].0, still[(x - 6, 8)].0], [[128, 128, 128, 255], [0, 0, 0, 255]]);
        assert_eq!(gif[index as usize].buffer()[(x, 8)], still[(x, 8)]);
        assert_eq!(
            [x, x - 6].map(|x| sheet[(index % 2 * 64 + x, index / 2 * 16 + 8)].0),
            [[255, 255, 255, 128], [0; 4]]
        );
    }
}

#[test]
fn a_folder_is_rendered_past_its_modules_and_faults() {
    let folder =
        folder(&[("fx/a.lua", "return fx.emitter {"), ("fx/b c.lua", MOVER), ("fx/util.lua", "return { n = 1 }")]);
    let (status, _, errors) = run(&folder, "render fx -o out --size 8x8");
    let written: Vec<_> =
        folder.path().join("out").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(status == 1 && errors.contains("1 of 2 failed") && written == ["b c.png"], "{errors}");
}

#[test]
fn each_effect_of_a_folder_gets_one_picture_whatever_its_name() {
    let names = ["fx/a.lua", "fx/a.luau", "fx/A.lua", "fx/100%d.lua"];
    let folder =
        folder(&[&names.map(|name| (name, MOVER))[..], &[("fx/marked.lua", "\u{feff}return require('./a')")]].concat());
    #[cfg(target_os = "linux")]
    fs::write(folder.path().join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"fx/\xe9.lua")), MOVER)
        .unwrap();
    let (status, _, log) = run(&folder, "render fx -o out --size 8x8");
    let count = |path: &str| folder.path().join(path).read_dir().unwrap().count();
    assert_eq!((status, count("out")), (0, count("fx")), "{log}");
    assert!(log.lines().all(|line| line.starts_with("wrote ") || line.starts_with("rendering")), "{log}");
}

#[test]
fn no_frame_of_a_gif_is_too_brief_for_a_browser() {
    let folder = folder(&[("a.lua", MOVER)]);
    for (time, length) in [("0.75", 750), ("0.03", 30), ("0", 20)] {
        lines(&folder, &format!("render a.lua --size 8x8 -o a.gif --fps 50 --time {time}"));
        let gif = GifDecoder::new(BufReader::new(fs::File::open(folder.path().join("a.gif")).unwrap())).unwrap();
        let delays: Vec<u32> = gif.into_frames().map(|frame| frame.unwrap().delay().numer_denom_ms().0).collect();
        assert!(delays.iter().all(|&delay| delay >= 20) && delays.iter().sum::<u32>() == length, "{delays:?}");
    }
}

#[test]
fn a_loop_changes_no_more_at_its_seam_than_elsewhere_and_starts_full() {
    let steady = "return fx.emitter { rate = 20, lifetime = 2.5, speed = 10, size = 14, alpha = fx.curve(0, 1, 0) }";
    let folder = folder(&[("a.lua", steady), ("once.lua", "return fx.emitter { burst = 9 }")]);
    assert_eq!(run(&folder, "render a.lua -o %d.png --loop --time 1 --size 64x64").0, 0);
    let frames: Vec<_> =
        (0..).map_while(|n| image::open(folder.path().join(format!("{n}.png"))).ok()).map(|it| it.to_luma8()).collect();
    let change = |n: usize| {
        frames[n].iter().zip(frames[(n + 1) % 30].iter()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
    };
    assert!(frames.len() == 30 && (1..=(0..29).map(change).max().unwrap() * 11 / 10).contains(&change(29)));
    let light = frames.iter().map(|frame| frame.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    assert!(light.clone().min().unwrap() * 3 > light.max().unwrap() * 2);

    for (words, status, message) in
        [("once.lua -o a.gif", 1, "comes to an end"), ("a.lua -o a.png", 2, "--loop is for")]
    {
        let (got, _, errors) = run(&folder, &format!("render {words} --loop --size 8x8"));
        assert!(got == status && errors.contains(message), "{errors}");
    }
}

#[test]
fn every_command_takes_the_gpu_tier_and_check_says_where_each_emitter_is() {
    let folder = folder(&[
        ("a.lua", "return fx.emitter { rate = 90, speed = 40, update = function(p) p.size = 9 end }"),
        ("b.lua", MOVER),
    ]);
    let [on_cpu, on_gpu] = ["simd", "gpu"].map(|tier| lines(&folder, &format!("dump a.lua --steps 20 --tier {tier}")));
    assert!(on_cpu.len() == 30 && on_cpu.iter().map(|row| &row["id"]).eq(on_gpu.iter().map(|row| &row["id"])));
    let report = &lines(&folder, "check a.lua --json --tier gpu")[0];
    assert_eq!([&report["emitters"][0]["place"], &report["rules"][0]["tier"]], ["gpu"; 2]);
    assert!(run(&folder, "check b.lua").1.contains("main is on the CPU, and could run on a GPU"));
    let particles = lines(&folder, "bench a.lua --json --tier gpu --steps 5")[0]["particles"].as_f64();
    assert_eq!(particles.map(f64::round), Some(90.0));
    assert_eq!(run(&folder, "render a.lua -o a.png --tier gpu --size 32x32").0, 0);
    assert!(image::open(folder.path().join("a.png")).unwrap().to_luma8().iter().any(|&byte| byte > 100));
}

#[test]
fn a_transparent_export_leaves_out_the_previews_backdrop() {
    let script = "return fx.effect { fx.emitter { population = 1, lifetime = 9, texture = 'square', size = 4 },
        preview = { backdrop = 'wall.png' } }";
    let folder = folder(&[("a.lua", script)]);
    image::RgbaImage::from_pixel(16, 16, [90, 90, 90, 255].into()).save(folder.path().join("wall.png")).unwrap();
    let cases = [
        ("a.png", "", [90, 90, 90, 255]),
        ("a.png", " --sheet 1x1 --background 000000", [90, 90, 90, 255]),
        ("a.png", " --background transparent", [0; 4]),
        ("a.png", " --sheet 1x1", [0; 4]),
        ("a.gif", " --background transparent --time 0.1 --loop", [0; 4]),
    ];
    for (output, options, corner) in cases {
        lines(&folder, &format!("render a.lua --size 16x16 -o {output}{options}"));
        let picture = image::open(folder.path().join(output)).unwrap().into_rgba8();
        assert_eq!([picture[(1, 1)].0, picture[(8, 8)].0], [corner, [255; 4]], "{options}");
    }
}

#[test]
fn an_adapter_can_be_chosen_by_name() {
    let folder = folder(&[("a.lua", MOVER)]);
    let render = |adapter: &str| {
        let mut command = crate::support::moonspark(folder.path());
        command.args(["render", "a.lua", "-o", "a.png", "--size", "8x8", "--budget", "60"]);
        let done = command.env("WGPU_ADAPTER_NAME", adapter).output().unwrap();
        (done.status.code(), String::from_utf8(done.stderr).unwrap())
    };
    let (status, log) = render("no such adapter");
    assert!(status == Some(1) && log.contains("matches none of the graphics adapters"), "{log}");
    let listed = log.split('"').nth(1).unwrap();
    assert_eq!(render(&listed.to_uppercase()).0, Some(0));
}

#[test]
fn no_preview_plays_as_a_game_would_and_linear_blends_in_light() {
    let script = "return fx.effect { fx.emitter { burst = 1, lifetime = 9, space = 'local', texture = 'square', size = 8, alpha = 0.5,
        color = function(e) return 1, e.shared.green or 0, 0 end, intensity = function(e) return e.shared.bright or 1 end },
      preview = { background = '#000080', bloom = 3, shared = { green = 1, bright = 9 }, drive = function(host) host:move_to(8, 8) end } }";
    let folder = folder(&[("a.lua", script)]);
    let picture = |flags: &str| {
        lines(&folder, format!("render a.lua --size 64x64 -o a.png {flags}").trim());
        image::open(folder.path().join("a.png")).unwrap().into_rgba8()
    };
    let previewed = picture("");
    assert!(previewed[(8, 8)][1] == 255 && previewed[(14, 8)][0] > 9);
    for (flags, wanted) in [("--no-preview", [128, 0, 64]), ("--no-preview --linear", [188, 0, 92])] {
        let played = picture(flags);
        assert!(
            played[(32, 32)].0.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) <= 1),
            "{flags}: {:?}",
            played[(32, 32)]
        );
        assert_eq!([played[(8, 8)].0, played[(38, 32)].0], [[0, 0, 128, 255]; 2], "{flags}");
    }
    assert_ne!(lines(&folder, "dump a.lua --no-preview"), lines(&folder, "dump a.lua"));
    assert_eq!(run(&folder, "check a.lua --no-preview --linear").0, 0);
}
