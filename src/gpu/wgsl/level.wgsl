// Questions about the level, as level/queries.rs, search.rs, sweep.rs, edge.rs and skin.rs answer them. level/packed.rs
// describes the words, and declares the constants.

const FAR_OFF = 3e38;

var<private> level: LevelView;
var<private> colliders: PackedGrid;
var<private> placement: Placement;

fn level_word(at: u32) -> u32 { return tables[level.colliders + at]; }
fn level_point(at: u32) -> vec2f { return bitcast<vec2f>(vec2u(level_word(at), level_word(at + 1u))); }

fn load_level() {
    level = load_LevelView(launch.level);
    colliders = load_PackedGrid(0u);
    placement = load_Placement(level.placement);
}

fn has_colliders() -> bool { return colliders.listings.x < colliders.listings.y; }
fn perp(a: vec2f) -> vec2f { return vec2f(-a.y, a.x); }
fn perp_dot(a: vec2f, b: vec2f) -> f32 { return a.x * b.y - a.y * b.x; }
fn is_finite_point(a: vec2f) -> bool { return ms_is_finite(a.x) && ms_is_finite(a.y); }
fn rounding_at(point: vec2f, normal: vec2f) -> f32 { return LEAST_ROUNDING + FLOAT_SPACING * dot(abs(point), abs(normal)); }
fn margin_at(point: vec2f, normal: vec2f) -> f32 { return ROUNDINGS_IN_MARGIN * rounding_at(point, normal); }
fn skin_at(point: vec2f, normal: vec2f) -> f32 { return LEAST_SKIN + margin_at(point, normal); }
fn beside(point: vec2f, normal: vec2f) -> vec2f { return point + normal * margin_at(point, normal); }
fn is_in(group: vec2u, groups: vec2u) -> bool { return any((group & groups) != vec2u(0u)); }

fn normalize_or(a: vec2f, otherwise: vec2f) -> vec2f {
    return select(otherwise, a / length(a), dot(a, a) > 1e-30);
}

// The grid's cell at a point of the world. The point is split at a corner first, which is exact.
fn cell_of(point: vec2f) -> vec2i {
    let cells = floor(clamp(point, vec2f(-1e10), vec2f(1e10)) / CELL);
    return vec2i(cells) - placement.cell - vec2i(point - cells * CELL < placement.within);
}

// A point as measured from the corner of its cell.
fn within_cell(point: vec2f) -> vec2f {
    let within = kept_point(point - floor(point / CELL) * CELL) - placement.within;
    return select(within, within + CELL, within < vec2f(0.0));
}

// Takes a point of the grid's space into the world's. Each is the sum of a point and its rounding error.
fn into_world(point: vec2f, error: vec2f) -> mat2x2f {
    let sum = kept_point(point + placement.origin);
    let of_origin = kept_point(sum - point);
    let lost = kept_point(point - kept_point(sum - of_origin)) + kept_point(placement.origin - of_origin);
    return mat2x2f(sum, lost + error + placement.origin_error);
}

// A listing, with its anchor in the world's space.
fn surface_at(listing: u32) -> Listing {
    var surface = load_Listing(listing);
    let anchor = into_world(surface.anchor, surface.anchor_error);
    surface.anchor = anchor[0];
    surface.anchor_error = anchor[1];
    return surface;
}

fn side_of_block(level: u32) -> f32 { return CELL * f32(1u << level); }

// Whether a block of the occupancy may list a surface of some groups. The level may be above the highest.
fn is_occupied(any_level: u32, block: vec2i, groups: vec2u) -> bool {
    let level = min(any_level, colliders.top_level);
    let last = (colliders.size - 1u) >> vec2u(level);
    let wrapped = bitcast<vec2u>(block) & last;
    return (level_word(level_word(colliders.levels + level) + wrapped.y * (last.x + 1u) + wrapped.x) & (groups.x | groups.y)) != 0u;
}

// How many times a point can be moved by `stride` and stay in empty cells. It is 0 unless the empty space is large.
fn empty_strides(point: vec2f, stride: vec2f, groups: vec2u) -> f32 {
    let cell = cell_of(point);
    var occupied = LEAST_SKIPPED_LEVEL;
    while occupied <= colliders.top_level && !is_occupied(occupied, cell >> vec2u(occupied), groups) {
        occupied += 1u;
    }
    let within = vec2f(cell & vec2i((1i << (occupied - 1u)) - 1)) * CELL + within_cell(point);
    let to_border = select(side_of_block(occupied - 1u) - within, within, stride < vec2f(0.0)) - DISTANCE_SLACK;
    let strides = to_border / max(abs(stride), vec2f(1e-20));
    return select(0.0, max(floor(min(strides.x, strides.y)), 0.0), occupied > LEAST_SKIPPED_LEVEL);
}

fn bucket_of(cell: vec2i) -> PackedBucket {
    let wrapped = bitcast<vec2u>(cell) & (colliders.size - 1u);
    return load_PackedBucket(PackedGrid_WORDS + (wrapped.y * colliders.size.x + wrapped.x) * PackedBucket_WORDS);
}

// Goes through the surfaces that are within MARGIN of an area, some more than once, and others.
struct Search {
    first: vec2i,
    last: vec2i,
    cell: vec2i,
    listings: vec2u,
    is_of_all: bool,
}

// Whether it is quicker to go through all listings than through this many cells.
fn is_most_of_it(cells: f32) -> bool {
    return cells > f32((colliders.listings.y - colliders.listings.x) / Listing_WORDS);
}

fn search_round(middle: vec2f, half_side: f32) -> Search {
    let across = 2.0 * min(half_side, 1e10) / CELL + 1.0;
    let first = cell_of(middle - half_side);
    if half_side > 0.0 && is_most_of_it(across * across) {
        return Search(first, first, first, colliders.listings, true);
    }
    return Search(first, cell_of(middle + half_side), first, bucket_of(first).listings, false);
}

// Where the next listing is, or NONE.
fn next_listing(searching: ptr<function, Search>) -> u32 {
    var it = *searching;
    var found = NONE;
    while found == NONE && (it.listings.x < it.listings.y || any(it.cell != it.last)) && !is_spent() {
        if it.listings.x < it.listings.y {
            found = select(NONE, it.listings.x, it.is_of_all || all(load_Listing(it.listings.x).cell == it.cell));
            it.listings.x += Listing_WORDS;
        } else {
            it.cell = select(it.cell + vec2i(1, 0), vec2i(it.first.x, it.cell.y + 1), it.cell.x == it.last.x);
            it.listings = bucket_of(it.cell).listings;
        }
    }
    *searching = it;
    return found;
}

fn outward_of(surface: Listing) -> vec2f { return -perp(surface.direction); }

// The path that is swept must be the one between the floats that are stored.
fn kept_point(point: vec2f) -> vec2f { return vec2f(ms_keep(point.x), ms_keep(point.y)); }

// A point as measured from a surface's anchor. The first difference is exact, so nothing is lost far from the origin.
fn from_anchor(surface: Listing, point: vec2f) -> vec2f { return kept_point(point - surface.anchor) - surface.anchor_error; }

// To a point that is measured from the anchor, from the nearest of the surface's.
fn offset_of(surface: Listing, relative: vec2f) -> vec2f {
    let offset = relative - surface.direction * clamp(dot(relative, surface.direction), surface.ends.x, surface.ends.y);
    return offset - normalize_or(offset, outward_of(surface)) * surface.radius;
}

fn offset_from(surface: Listing, point: vec2f) -> vec2f { return offset_of(surface, from_anchor(surface, point)); }

// The point of a surface that is nearest to `point + lead`, taken back by `lead` and put on the side of `normal`.
fn contact_on(surface: Listing, point: vec2f, lead: vec2f, normal: vec2f) -> vec2f {
    return point + kept_point(normal * margin_at(point, normal) - offset_of(surface, from_anchor(surface, point) + lead));
}

// Where a path comes within some distance of a surface. The share is FAR_OFF if it never does.
struct Meeting {
    share: f32,
    normal: vec2f,
    listing: u32,
}

// The path starts at `relative`, which is measured from the anchor.
fn meeting_with(surface: Listing, relative: vec2f, path: vec2f, own_reach: f32) -> Meeting {
    let never = Meeting(FAR_OFF, vec2f(0.0), NONE);
    let reach = own_reach + surface.radius;
    let height = perp_dot(surface.direction, relative);
    let side = select(1.0, -1.0, height < 0.0);
    let above = height * side - reach;
    let descent = -perp_dot(surface.direction, path) * side;
    if above > descent && above > 0.0 {
        return never;
    }
    let share = select(0.0, above / descent, above > 0.0);
    let along = dot(relative + path * share, surface.direction);
    if above > 0.0 && along >= surface.ends.x && along <= surface.ends.y {
        return Meeting(share, perp(surface.direction) * side, NONE);
    }

    let is_beside = along >= surface.ends.x && along <= surface.ends.y;
    let past_end = relative - surface.direction * clamp(along, surface.ends.x, surface.ends.y);
    let offset = select(past_end, perp(surface.direction) * height, is_beside);
    if above <= 0.0 && dot(offset, offset) <= reach * reach {
        return Meeting(length(offset) - reach, normalize_or(offset, vec2f(0.0)), NONE);
    }
    let speed_squared = dot(path, path);
    let closing = -dot(offset, path);
    let miss = perp_dot(offset, path);
    let discriminant = reach * reach * speed_squared - miss * miss;
    let at_end = (closing - sqrt(max(discriminant, 0.0))) / speed_squared;
    if closing <= 0.0 || discriminant < 0.0 || !(at_end <= 1.0) {
        return never;
    }
    return Meeting(at_end, normalize_or(offset + path * at_end, normalize(offset)), NONE);
}

// Which meetings count: all, those that take a point across a line or into a solid, or those that stop a particle.
const RAY = 0u;
const CROSSING = 1u;
const FLIGHT = 2u;

struct Sweep {
    start: vec2f,
    path: vec2f,
    radius: f32,
    least_skin: f32,
    is_arriving: bool,
    lags: vec2f,
    groups: vec2u,
    purpose: u32,
    // For a crossing, the share of the path from which solids count.
    solids_from: f32,
    // For a flight: whether it stays in contact with what it touches, and the normal of the last surface that it met.
    is_resting: bool,
    last_normal: vec2f,
}

fn touch_of(sweep: Sweep) -> f32 { return SKINS_IN_TOUCH * (sweep.least_skin + margin_at(sweep.start, vec2f(1.0))); }

// The side for a particle that is exactly on a surface: outside a solid, on top of a line, or else where it is going.
fn side_of(surface: Listing, path: vec2f) -> vec2f {
    let outward = outward_of(surface);
    var leaning = f32(surface.is_solid);
    leaning = select(leaning, -dot(instance.gravity, outward), leaning == 0.0);
    leaning = select(leaning, dot(path, outward), leaning == 0.0);
    leaning = select(leaning, -outward.y, leaning == 0.0);
    return outward * select(1.0, -1.0, leaning < 0.0);
}

// Where a sweep stops at a surface. If the two overlap, the share is below 0 by that much.
fn counted_meeting(sweep: Sweep, listing: u32) -> Meeting {
    let never = Meeting(FAR_OFF, vec2f(0.0), NONE);
    let surface = surface_at(listing);
    let start = from_anchor(surface, sweep.start) + surface.drift * sweep.lags.x;
    let path = sweep.path - surface.drift * (sweep.lags.x - sweep.lags.y);
    var reach = select(touch_of(sweep), 0.0, sweep.purpose == RAY);
    let at_an_end = (sweep.least_skin + margin_at(vec2f(0.0), vec2f(0.0))) / 2.0;
    var meeting: Meeting;
    // It runs again with the shorter reach if the first meeting is at an end. A loop gives the driver less to compile.
    loop {
        meeting = meeting_with(surface, start, path, sweep.radius + reach);
        let along = dot(start + path * max(meeting.share, 0.0), surface.direction);
        let is_beside = surface.radius > 0.0 || (along >= surface.ends.x && along <= surface.ends.y);
        if meeting.share == FAR_OFF || is_beside || reach <= at_an_end {
            break;
        }
        reach = at_an_end;
    }
    if meeting.share == FAR_OFF || !is_in(surface.group, sweep.groups) {
        return never;
    }
    if sweep.purpose == RAY {
        let faces_ray = !surface.is_one_way || dot(outward_of(surface), path) < 0.0;
        return Meeting(select(FAR_OFF, meeting.share, faces_ray), meeting.normal, listing);
    }

    let share = meeting.share;
    var normal = meeting.normal;
    let is_on_surface = abs(share + reach + sweep.radius) < ROUNDINGS_ON_SURFACE * rounding_at(sweep.start, normal);
    if all(normal == vec2f(0.0)) || (sweep.is_arriving && share < 0.0 && surface.radius == 0.0 && is_on_surface) {
        normal = select(outward_of(surface) * f32(surface.is_solid), side_of(surface, sweep.path), sweep.purpose == FLIGHT);
    }
    let skin = sweep.least_skin + margin_at(sweep.start + path * max(share, 0.0), normal);
    let descent = -dot(path, normal);
    if surface.is_one_way && !(dot(normal, outward_of(surface)) > 0.0 && descent > 0.0) {
        return never;
    }
    let out_of_reach = select(descent * share, share, share < 0.0);
    let penetrates = out_of_reach - descent <= min(skin / 2.0 - reach, 0.0);
    let gap = out_of_reach + reach - skin;
    let stop = select(gap, gap / descent, gap > 0.0);
    if sweep.purpose == CROSSING {
        let is_outside = select(gap > -skin, dot(normal, outward_of(surface)) > 0.0, surface.radius == 0.0);
        let counts = !surface.is_solid || (is_outside && max(stop, 0.0) >= sweep.solids_from);
        return Meeting(select(FAR_OFF, stop, penetrates && descent > 0.0 && counts), normal, listing);
    }
    let stays = sweep.is_resting && descent > 0.0 && gap < skin / 2.0 && dot(normal, sweep.last_normal) < PARALLEL;
    return Meeting(select(select(FAR_OFF, stop, penetrates), select(0.0, gap, gap < -skin / 2.0), stays), normal, listing);
}

// The shares of a path between which it is within reach of the colliders' bounds.
fn clipped(sweep: Sweep, reach: f32) -> vec2f {
    let path = select(sweep.path, vec2f(1e-20), abs(sweep.path) < vec2f(1e-20));
    let a = (placement.least - reach - sweep.start) / path;
    let b = (placement.greatest + reach - sweep.start) / path;
    return vec2f(max(0.0, max(min(a, b).x, min(a, b).y)), min(1.0, min(max(a, b).x, max(a, b).y)));
}

// The first meeting. Its listing is NONE if there is none.
fn first_meeting(sweep: Sweep) -> Meeting {
    var first = Meeting(FAR_OFF, vec2f(0.0), NONE);
    let reach = sweep.radius + touch_of(sweep);
    var within = vec2f(0.0, 1.0);
    var pieces = 1.0;
    var beyond_margin = 0.0;
    if (abs(sweep.path.x) + abs(sweep.path.y)) / 2.0 + reach > MARGIN {
        within = clipped(sweep, reach);
        pieces = select(0.0, max(ceil((within.y - within.x) * length(sweep.path) / STRIDE), 1.0), within.x <= within.y);
        beyond_margin = max(reach + STRIDE / 2.0 - MARGIN, 0.0);
        let cells = 1.0 + beyond_margin / MARGIN;
        if is_most_of_it(pieces * cells * cells) {
            pieces = 1.0;
            beyond_margin = 1e10;
        }
    }
    let length_of_piece = (within.y - within.x) / pieces;
    for (var piece = 0.0; piece < pieces && !is_spent(); piece += 1.0) {
        let middle = sweep.start + sweep.path * (within.x + length_of_piece * (piece + 0.5));
        var near = search_round(middle, beyond_margin);
        loop {
            let listing = next_listing(&near);
            if listing == NONE {
                break;
            }
            let meeting = counted_meeting(sweep, listing);
            if meeting.share < first.share {
                first = meeting;
            }
        }
        if beyond_margin == 0.0 && pieces - piece > f32(LEAST_SKIPPED_PIECES) {
            piece += empty_strides(middle, sweep.path * length_of_piece, sweep.groups);
        }
        if first.share <= within.x + length_of_piece * (piece + 1.0) {
            break;
        }
    }
    return first;
}

fn sweep_of_point(start: vec2f, end: vec2f, lag: f32) -> Sweep {
    let path = kept_point(end) - kept_point(start);
    return Sweep(start, path, 0.0, 0.0, true, vec2f(lag), instance.groups, CROSSING, 0.0, false, vec2f(0.0));
}

// The share of a point's path that it can go without crossing a line or entering a solid. FAR_OFF if it can go all the way.
fn crossing(sweep: Sweep) -> f32 {
    if !is_finite_point(sweep.path) {
        return FAR_OFF;
    }
    return max(first_meeting(sweep).share, 0.0);
}

// `point` is from the least corner of its bounds.
fn contains(solid: Solid, at: u32, point: vec2f) -> bool {
    if any(point < vec2f(0.0)) || any(point > solid.size) {
        return false;
    }
    if solid.kind == CIRCLE {
        return distance(point, 0.5 * solid.size) < 0.5 * solid.size.x;
    }
    let counts = vec2u(level_word(at), level_word(at + 1u));
    if solid.kind == TILES {
        let tile = vec2u(point / ms_number(level_word(at + 2u)));
        let index = tile.y * counts.x + tile.x;
        return all(tile < counts) && (level_word(at + 3u + index / 32u) & bit_of(index)) != 0u;
    }
    let band = at + 1u + min(u32(point.x / solid.size.x * f32(counts.x)), counts.x - 1u);
    var is_inside = false;
    for (var side = level_word(band); side < level_word(band + 1u) && !is_spent(); side += 4u) {
        let a = level_point(side);
        let b = level_point(side + 2u);
        is_inside = is_inside != ((a.x <= point.x) != (b.x <= point.x) && perp_dot(b - a, point - a) * (b.x - a.x) > 0.0);
    }
    return is_inside;
}

// Where a solid is that has a point inside it, or NONE.
fn solid_at(point: vec2f, groups: vec2u, share_of_step: f32) -> u32 {
    let listed = bucket_of(cell_of(point)).solids;
    let in_bucket = listed.y - listed.x;
    let count = in_bucket + colliders.large_solids.y - colliders.large_solids.x;
    for (var n = 0u; n < count && !is_spent(); n++) {
        let at = level_word(select(colliders.large_solids.x + n - in_bucket, listed.x + n, n < in_bucket));
        let solid = load_Solid(at);
        let corner = into_world(solid.corner, solid.corner_error);
        let from_corner = kept_point(point - corner[0]) - corner[1] + solid.drift * share_of_step;
        if is_in(solid.group, groups) && contains(solid, at + Solid_WORDS, from_corner) {
            return at;
        }
    }
    return NONE;
}

struct Nearest {
    is_found: bool,
    // Negative from inside a solid.
    distance: f32,
    point: vec2f,
    normal: vec2f,
    tag: f32,
}

// Goes through the occupied cells round a point, the nearer first, as search.rs does. It has no stack: the next block
// follows from the last. Blocks are counted from `base`, so that one block above `top` holds them all.
struct Outward {
    base: vec2i,
    // The point in pixels from the base, and the first and last cells to search.
    point: vec2f,
    first: vec2u,
    last: vec2u,
    top: u32,
    level: u32,
    block: vec2u,
    // Whether the block has been dealt with.
    is_done: bool,
}

// Which quarter of a block is the nearest to the point. The quarters are of `level`.
fn nearest_quarter(it: Outward, parent: vec2u, level: u32) -> vec2u {
    return vec2u(it.point >= vec2f(parent * 2u + 1u) * side_of_block(level));
}

// The first and the last of the cells that may list a surface within `reach` of a point.
fn cells_within(point: vec2f, reach: f32) -> vec4i {
    let half_side = min(max(reach - MARGIN, 0.0), 1e11) + DISTANCE_SLACK;
    let least = max(point - half_side, placement.least - MARGIN);
    return vec4i(cell_of(least), cell_of(min(point + half_side, placement.greatest + MARGIN)));
}

fn outward_from(point: vec2f, cells: vec4i) -> Outward {
    let extent = cells.zw - cells.xy;
    let top = 32u - countLeadingZeros(u32(max(max(extent.x, extent.y), 1)) - 1u);
    let base = (cells.xy >> vec2u(top)) << vec2u(top);
    let from_base = vec2f(cell_of(point) - base) * CELL + within_cell(point);
    var it = Outward(base, from_base, vec2u(cells.xy - base), vec2u(cells.zw - base), top, top, vec2u(0u), false);
    it.block = nearest_quarter(it, vec2u(0u), top);
    it.level += u32(any(extent < vec2i(0)));
    return it;
}

// Moves on to the next cell that may list a surface within `reach`. False if there is none.
fn next_cell(going: ptr<function, Outward>, reach: f32, groups: vec2u) -> bool {
    var it = *going;
    var is_found = false;
    while !is_found && it.level <= it.top {
        let parent = it.block >> vec2u(1u);
        let nearest = nearest_quarter(it, parent, it.level);
        let turn = dot((it.block & vec2u(1u)) ^ nearest, vec2u(1u, 2u)) + 1u;
        if it.is_done && turn == 4u {
            it.block = parent;
            it.level += 1u;
            continue;
        }
        it.block = select(it.block, parent * 2u + (vec2u(turn & 1u, turn >> 1u) ^ nearest), it.is_done);
        let shift = vec2u(it.level);
        let to_corner = vec2f(it.block) * side_of_block(it.level) - it.point;
        let gap = length(max(max(to_corner, -to_corner - side_of_block(it.level)), vec2f(0.0)));
        let is_wanted = all(it.block >= (it.first >> shift)) && all(it.block <= (it.last >> shift))
            && gap * (1.0 - 8.0 * FLOAT_SPACING) <= max(reach - MARGIN, 0.0) + DISTANCE_SLACK
            && is_occupied(it.level, (it.base >> shift) + vec2i(it.block), groups) && !is_spent();
        is_found = is_wanted && it.level == 0u;
        it.is_done = !is_wanted || is_found;
        if !it.is_done {
            it.level -= 1u;
            it.block = it.block * 2u + nearest_quarter(it, it.block, it.level);
        }
    }
    *going = it;
    return is_found;
}

fn nearest_to(point: vec2f, reach: f32, groups: vec2u) -> Nearest {
    var nearest: Nearest;
    if !(all(abs(point) < vec2f(FURTHEST_QUERY)) && reach >= 0.0 && has_colliders()) {
        return nearest;
    }
    let is_inside = solid_at(point, groups, 0.0) != NONE;
    let side = select(1.0, -1.0, is_inside);
    // In a level that is larger than the grid, a search of more cells than there are buckets would go round again.
    let buckets = f32(colliders.size.x * colliders.size.y);
    let all_cells = cells_within(point, reach);
    let extent = vec2f(max(all_cells.zw - all_cells.xy + 1, vec2i(0)));
    let searched = select(reach, min(reach, sqrt(buckets) * CELL / 2.0), extent.x * extent.y > buckets);
    var outward = outward_from(point, cells_within(point, searched));
    var near = search_round(point, 0.0);
    var reach_left = reach;
    // A surface that the point's own cell lists wins a tie. Among the others the upper point wins, or else the left.
    var has_left_cell = false;
    var breaks_ties = false;
    loop {
        let listing = next_listing(&near);
        if listing == NONE {
            if near.is_of_all || (!has_left_cell && reach_left <= MARGIN) || is_spent() {
                break;
            }
            has_left_cell = true;
            let is_found = next_cell(&outward, reach_left, groups);
            if !is_found && reach_left <= searched {
                break;
            }
            let cell = outward.base + vec2i(outward.block);
            near = Search(cell, cell, cell, select(colliders.listings, bucket_of(cell).listings, is_found), !is_found);
            continue;
        }
        let surface = surface_at(listing);
        let offset = offset_from(surface, point);
        let on_surface = point - offset;
        let gap = length(offset);
        let is_before = select(on_surface.y < nearest.point.y, on_surface.x < nearest.point.x, on_surface.y == nearest.point.y);
        let takes_tie = !nearest.is_found || (breaks_ties && is_before);
        if (gap < reach_left || (gap == reach_left && takes_tie)) && is_in(surface.group, groups) {
            let normal = normalize_or(offset * side, outward_of(surface));
            // Where solids touch or overlap, their edges are no way out.
            let beyond = on_surface + normal * (SOLID_PROBE + margin_at(point, normal));
            if !is_inside || (surface.is_solid && solid_at(beyond, groups, 0.0) == NONE) {
                nearest = Nearest(true, gap * side, on_surface, normal, surface.tag);
                reach_left = gap;
                breaks_ties = has_left_cell;
            }
        }
    }
    return nearest;
}

fn ask_nearest(asked: vec3f, groups: vec2u) -> Answers {
    let it = nearest_to(asked.xy, asked.z, groups);
    let gap = it.distance - margin_at(it.point, it.normal);
    return Answers(array(f32(it.is_found), select(max(gap, 0.0), gap, it.distance < 0.0), it.normal.x, it.normal.y, 0.0, 0.0), 0u);
}

fn ask_raycast(ray: vec4f, groups: vec2u) -> Answers {
    let start = ray.xy;
    // An endless ray is cut to what a float can aim along.
    let whole = clamp(ray.zw, vec2f(-1e18), vec2f(1e18)) - start;
    let path = whole * min(1.0, 1e9 / max(length(whole), 1.0));
    if !(all(abs(start) <= vec2f(FURTHEST_QUERY)) && has_colliders()) || ms_is_nan(ray.z) || ms_is_nan(ray.w) {
        return Answers();
    }
    let back = -normalize_or(path, vec2f(0.0, 1.0));
    let solid = solid_at(start, groups, 0.0);
    if solid != NONE {
        return Answers(array(1.0, start.x, start.y, back.x, back.y, load_Solid(solid).tag), 0u);
    }
    // It is as wide as rounding can make it stray, so that none slips through a joint.
    let width = 2e-4 + 2.0 * rounding_at(start, vec2f(1.0));
    let meeting = first_meeting(Sweep(start, path, width, 0.0, false, vec2f(0.0), groups, RAY, 0.0, false, vec2f(0.0)));
    if meeting.listing == NONE {
        return Answers();
    }
    let surface = surface_at(meeting.listing);
    let face = outward_of(surface) * select(1.0, -1.0, dot(outward_of(surface), back) < 0.0);
    let normal = select(face, meeting.normal, surface.radius > 0.0);
    let point = contact_on(surface, kept_point(start + path * max(meeting.share, 0.0)), vec2f(0.0), normal);
    return Answers(array(1.0, point.x, point.y, normal.x, normal.y, surface.tag), 0u);
}

fn field_cell(it: PackedField, cell: vec2u) -> vec4f {
    let at = it.values + (cell.y * it.cells.x + cell.x) * it.channels;
    let numbers = bitcast<vec4f>(vec4u(tables[at], tables[at + 1u], tables[at + 2u], tables[at + 3u]));
    return select(vec4f(0.0), numbers, vec4u(0u, 1u, 2u, 3u) < vec4u(it.channels));
}

fn ask_field(asked: vec3f) -> Answers {
    let number = u32(asked.x);
    let it = load_PackedField(level.fields + number * PackedField_WORDS);
    if number >= level.field_count || it.channels == 0u {
        return Answers();
    }
    let exact = (asked.yz - it.corner) / it.size * vec2f(it.cells) - 0.5;
    let at = select(vec2f(0.0), min(exact, vec2f(it.cells - 1u)), exact > vec2f(0.0));
    let near = vec2u(at);
    let far = min(near + 1u, it.cells - 1u);
    let share = at - vec2f(near);
    let upper = mix(field_cell(it, near), field_cell(it, vec2u(far.x, near.y)), share.x);
    let lower = mix(field_cell(it, vec2u(near.x, far.y)), field_cell(it, far), share.x);
    let numbers = mix(upper, lower, share.y);
    return Answers(array(numbers.x, numbers.y, numbers.z, numbers.w, 0.0, 0.0), 0u);
}
