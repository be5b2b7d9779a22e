// Writes a sprite for each place of a span, and what its shader reads.

// No less than the share of the screen that the exported sprite covers, as in frame/coverage.rs.
fn share_of_screen(span: PackedSpan) -> f32 {
    let centre = bitcast<vec2f>(vec2u(exported[0], exported[1]));
    let size = abs(bitcast<vec2f>(vec2u(exported[2], exported[3])));
    let diagonal = length(span.screen_size);
    let sides = clamp(size, vec2f(diagonal * THINNEST), vec2f(diagonal)) / span.screen_size;
    let rotation = ms_number(exported[4]);
    let angle = rotation - round(rotation * 0.15915494) * 6.2831853;
    let turn = abs(vec2f(cos(angle), sin(angle)));
    let reach = 0.5 * vec2f(dot(size, turn), dot(size, turn.yx)) + diagonal * THINNEST;
    let within = centre - span.screen_corner;
    let in_view = min(within + reach, span.screen_size) - max(within - reach, vec2f(0.0));
    let bounds = max(in_view, vec2f(0.0)) / span.screen_size;
    return min(sides.x * sides.y, select(1.0, bounds.x * bounds.y, span.has_view));
}

// Takes the exported sprite's fill out of its effect's allowance. False if it doesn't fit.
fn fits(span: PackedSpan) -> bool {
    let fill = u32(max(share_of_screen(span) * span.weight - FREE_SHARE, 0.0) * f32(FILL_UNITS) + 0.5);
    // An allowance that the count can't hold is no limit.
    if fill == 0u || span.allowance >= f32(0x80000000u / FILL_UNITS) {
        return true;
    }
    let allowance = u32(span.allowance * f32(FILL_UNITS));
    if atomicLoad(&state[FILLED]) + fill <= allowance {
        if atomicAdd(&state[FILLED], fill) + fill <= allowance {
            return true;
        }
        atomicSub(&state[FILLED], fill);
    }
    atomicAdd(&state[UNDRAWN], 1u);
    return false;
}

fn pack_one(sprite: u32, span: PackedSpan) {
    for (var word = 0u; word < 8u; word++) {
        output[8u * sprite + word] = exported[word];
    }
    if IS_SHADED {
        shading();
        let at = 16u * sprite;
        for (var word = 0u; word < 9u; word++) {
            second_output[at + word] = exported[word];
        }
        second_output[at + 9u] = ms_word(span.fade);
        second_output[at + 10u] = exported[9];
        second_output[at + 11u] = ms_word(span.uniforms);
        second_output[at + 12u] = exported[10];
    }
}

@compute @workgroup_size(THREADS)
fn pack(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let span = load_PackedSpan(launch.details + work.segment * PackedSpan_WORDS);
    load_rows();
    let end = min((work.number + 1u) * BLOCK, work.reach);
    for (var index = work.number * BLOCK + thread.lane; index < end; index += THREADS) {
        let sprite = span.first_sprite + select(index, work.reach - 1u - index, span.is_reversed);
        place = work.first + index;
        var is_drawn = is_set(mask_at(place), place) || is_set(mask_at(place) + DEPARTING, place);
        if is_drawn {
            load();
            look();
            is_drawn = fits(span);
        }
        if is_drawn {
            pack_one(sprite, span);
        } else {
            for (var word = 0u; word < 8u; word++) {
                output[8u * sprite + word] = select(0u, ms_word(NOWHERE), word == 0u);
            }
        }
    }
}
