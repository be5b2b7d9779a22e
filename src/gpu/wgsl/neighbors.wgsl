// Finds a particle's neighbours among the sorted entries.
// They are the neighbours that sim/particles/cpu/neighbors.rs and neighbors.rs find, in the same order.

var<private> neighbors: array<u32, MOST_NEIGHBORS>;
var<private> neighbor_count: u32;
// The place that those are for.
var<private> neighbors_of = NONE;
// The entries of the nine cells round it. A run that wraps round the table is in two parts.
var<private> runs: array<vec2u, 4>;

fn entries_of(buckets: vec2u) -> vec2u {
    return vec2u(first_entry(work.span, buckets.x), first_entry(work.span, buckets.y));
}

// Gives how many entries there are in all.
fn find_runs() -> u32 {
    let grid = grid_of_span();
    let own = bucket_in(grid, copied_position(place), NEIGHBOR_RADIUS);
    var wrapped = 0u;
    var total = 0u;
    for (var line = 0u; line < 4u; line++) {
        let first = (own + grid.buckets + line * grid.pitch - grid.pitch - 1u) & (grid.buckets - 1u);
        runs[line] = entries_of(select(vec2u(first, min(first + 3u, grid.buckets)), vec2u(0u, wrapped), line == 3u));
        wrapped = select(wrapped, first + 3u - grid.buckets, first + 3u > grid.buckets);
        total += runs[line].y - runs[line].x;
    }
    return total;
}

// The place of candidate `n` if it is a neighbour, and otherwise NONE.
fn candidate(n: u32) -> u32 {
    var rest = n;
    var run = 0u;
    for (; run < 3u && rest >= runs[run].y - runs[run].x; run++) {
        rest -= runs[run].y - runs[run].x;
    }
    let other = load_entry(sorted_list(), runs[run].x + rest).item;
    let offset = copied_position(other) - copied_position(place);
    return select(NONE, other, other != place && dot(offset, offset) <= NEIGHBOR_RADIUS * NEIGHBOR_RADIUS);
}

// A stride that visits each of `total` once, and spreads any first few over them all.
fn scattering_stride(total: u32) -> u32 {
    var stride = total / 1000u * STRIDE_PER_MILLE + total % 1000u * STRIDE_PER_MILLE / 1000u;
    loop {
        var pair = vec2u(stride, total);
        while pair.y != 0u {
            pair = vec2u(pair.y, pair.x % pair.y);
        }
        if pair.x == 1u || is_spent() {
            break;
        }
        stride += 1u;
    }
    return stride;
}

fn find_neighbors() {
    let total = find_runs();
    let chance = ms_mix(p_id);
    let is_crowded = total >= min(CANDIDATE_ROOM, CROWD_PER_NEIGHBOR * MOST_NEIGHBORS + LEAST_CROWD);
    var near = 0u;
    var at = 0u;
    var stride = 1u;
    if is_crowded {
        at = chance % total;
        stride = scattering_stride(total);
    }
    for (var n = 0u; n < total && !is_crowded && !is_spent(); n++) {
        near += u32(candidate(n) != NONE);
    }
    // They lie in order across the cells, so evenly spaced ones come from all sides.
    let is_thinned = near > MOST_NEIGHBORS;
    var seen = 0u;
    neighbor_count = 0u;
    for (var n = 0u; n < total && neighbor_count < MOST_NEIGHBORS && !is_spent(); n++) {
        let other = candidate(at);
        at = (at + stride) % total;
        if other != NONE {
            if !is_thinned || seen == (neighbor_count * near + chance % near) / MOST_NEIGHBORS {
                neighbors[neighbor_count] = other;
                neighbor_count += 1u;
            }
            seen += 1u;
        }
    }
}

fn ask_neighbor_count() -> Answers {
    if neighbors_of != place {
        neighbors_of = place;
        find_neighbors();
    }
    var answers: Answers;
    answers.numbers[0] = f32(neighbor_count);
    return answers;
}

fn ask_neighbor(number: f32) -> Answers {
    var answers: Answers;
    answers.place = neighbors[min(u32(number), MOST_NEIGHBORS - 1u)];
    return answers;
}
