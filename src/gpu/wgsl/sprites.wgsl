// Sorts and measures sprites that have been packed in the output.

struct Placed {
    position: vec2f,
    size: vec2f,
    turn: vec2f,
    is_absent: bool,
}

fn load_sprite(index: u32) -> Placed {
    let at = 8u * index;
    let numbers = bitcast<vec4f>(vec4u(output[at], output[at + 1u], output[at + 2u], output[at + 3u]));
    let rotation = bitcast<f32>(output[at + 4u]);
    let angle = rotation - round(rotation * 0.15915494) * 6.2831853;
    return Placed(numbers.xy, numbers.zw, vec2f(cos(angle), sin(angle)), numbers.x >= NOWHERE);
}

// These are in the same order as the numbers, and never 0.
fn ordered_bits(number: f32) -> u32 {
    let bits = select(bitcast<u32>(number), 0u, number == 0.0);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

@compute @workgroup_size(THREADS)
fn list_by_depth(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let span = load_PackedSpan(launch.details + work.segment * PackedSpan_WORDS);
    let end = min((work.number + 1u) * BLOCK, work.reach);
    for (var index = work.number * BLOCK + thread.lane; index < end; index += THREADS) {
        let sprite = load_sprite(span.first_sprite + index);
        let to_pivot = (span.pivot - 0.5) * sprite.size;
        let depth = (sprite.position.y + dot(to_pivot, sprite.turn.yx)) * span.down;
        add_entry(vec4u(work.segment, ordered_bits(depth), index, 0u), 0u, span.first_sprite + index);
    }
}

// Copies items of `launch.value` words from the first bank to the output, in the order of the entries.
@compute @workgroup_size(THREADS)
fn permute(thread: Thread) {
    for (var index = first_item(thread); index < entry_count(); index += item_stride()) {
        let item = load_entry(sorted_list(), index).item;
        for (var word = 0u; word < launch.value; word++) {
            output[index * launch.value + word] = bank_0[item * launch.value + word];
        }
    }
}

// Leaves in the state the greatest of −x, −y, x and y.
@compute @workgroup_size(THREADS)
fn measure_sprites(thread: Thread) {
    for (var index = first_item(thread); index < launch.count; index += item_stride()) {
        let sprite = load_sprite(index);
        let turn = abs(sprite.turn);
        let reach = 0.5 * vec2f(dot(abs(sprite.size), turn), dot(abs(sprite.size), turn.yx));
        let sides = vec4f(reach - sprite.position, reach + sprite.position);
        for (var side = 0u; side < 4u && !sprite.is_absent; side++) {
            if ordered_bits(sides[side]) > atomicLoad(&state[side]) {
                atomicMax(&state[side], ordered_bits(sides[side]));
            }
        }
    }
}
