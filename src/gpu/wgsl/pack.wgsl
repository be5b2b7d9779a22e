// Writes a sprite for each place of a span, and what its shader reads.

fn pack_one(sprite: u32, span: PackedSpan) {
    look();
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
        if is_set(mask_at(place), place) || is_set(mask_at(place) + DEPARTING, place) {
            load();
            pack_one(sprite, span);
        } else {
            for (var word = 0u; word < 8u; word++) {
                output[8u * sprite + word] = select(0u, ms_word(NOWHERE), word == 0u);
            }
        }
    }
}
