// Gives a newborn its keys and runs `spawn` on it, as sim/particles/cpu/spawn.rs does.

fn placement_stream() -> u32 { return ms_stream(p_id, instance.placement_key.x, instance.placement_key.y); }

// Some of a call's values are what the keys start from. The rest replace what the keys give.
fn apply_values(are_early: bool) {
    reads_listed = values_are_listed;
    for (var number = 0u; number < values.y; number++) {
        let at = values.x + number * VALUE_WORDS;
        let code = request_word(at);
        let column = code % (1u << COLUMN_BITS);
        let low = ms_number(request_word(at + 1u));
        let high = ms_number(request_word(at + 2u));
        if is_early(column) == are_early {
            let drawn = low + (high - low) * ms_draw(placement_stream(), code >> COLUMN_BITS);
            set_column(column, select(drawn, low, ms_word(low) == ms_word(high)));
            p_lead = select(p_lead, 0.0, is_velocity(column));
        }
    }
}

// The high half of a product.
fn high_product(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other_middle = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other_middle >> 16u);
}

fn table_point(at: u32) -> vec2f { return bitcast<vec2f>(vec2u(tables[at], tables[at + 1u])); }

// Picks a point of its region, and gives its colour. `Mask::pack` and `Polygon::pack` describe the words.
fn pick() -> vec4f {
    let bits = ms_mix(placement_stream());
    let is_mask = tables[instance.region] == 0u;
    let count = tables[instance.region + 1u];
    let first = instance.region + 4u;
    var point: vec2f;
    var color = vec4f(1.0);
    if is_mask {
        let size = vec2u(tables[instance.region + 2u], tables[instance.region + 3u]);
        let at = first + 2u * high_product(bits, count);
        point = vec2f(vec2u(tables[at] % size.x, tables[at] / size.x)) + 0.5 - 0.5 * vec2f(size);
        color = unpack4x8unorm(tables[at + 1u]);
    } else {
        var low = 0u;
        var high = count - 1u;
        while low < high {
            let middle = (low + high) / 2u;
            if ms_number(tables[first + 7u * middle]) <= ms_draw(bits, 0u) {
                low = middle + 1u;
            } else {
                high = middle;
            }
        }
        let at = first + 7u * low;
        let on_far_side = mix(table_point(at + 3u), table_point(at + 5u), ms_draw(bits, 1u));
        point = mix(table_point(at + 1u), on_far_side, sqrt(ms_draw(bits, 2u)));
        let outward = point - table_point(instance.region + 2u);
        p_direction = select(p_direction, ms_atan2(outward.y, outward.x), IS_OUTWARD);
    }
    p_picked_x = point.x;
    p_picked_y = point.y;
    return color;
}

fn set_up() {
    var color = vec4f(1.0);
    if HAS_REGION && instance.region != NONE {
        color = pick();
    }
    apply_values(true);
    let origin = position();
    keys();
    confine_newborn(origin, call_is_confined || instance.is_confined);
    if HAS_REGION && instance.takes_colors {
        p_r *= color.r;
        p_g *= color.g;
        p_b *= color.b;
        p_alpha *= color.a;
    }
    apply_values(false);
}

@compute @workgroup_size(THREADS)
fn give_birth(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let range = own_range();
    if range.x >= range.y {
        return;
    }
    is_newborn = true;
    load_segment();
    for (var index = range.x + thread.lane; index < range.y; index += THREADS) {
        begin_particle(index);
        place_newborn(index - field(OLD_LENGTH));
        set_up();
        begin_pass(SPAWN, SPAWN_PHASE);
        spawn();
        end_pass();
        let is_stillborn = !is_live;
        if is_stillborn {
            // It has not aged in this step.
            p_born += 1u;
        } else if !has_faulted {
            run_update();
        }
        if is_stillborn || !DEFERS {
            run_the_rest();
        }
        end_particle();
        if is_live {
            atomicOr(&state[mask_at(place)], bit_of(place));
        }
    }
}
