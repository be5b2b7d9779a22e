// Questions about the level, as level/queries.rs, sweep.rs, edge.rs and skin.rs answer them. level/packed.rs describes
// the words, and declares the constants.

const FAR_OFF = 3e38;

var<private> level: LevelView;
var<private> colliders: PackedGrid;

fn level_word(at: u32) -> u32 { return tables[level.colliders + at]; }
fn level_point(at: u32) -> vec2f { return bitcast<vec2f>(vec2u(level_word(at), level_word(at + 1u))); }

fn load_level() {
    level = load_LevelView(launch.level);
    colliders = load_PackedGrid(0u);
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

fn cell_of(point: vec2f) -> vec2i { return vec2i(floor(clamp(point, vec2f(-1e10), vec2f(1e10)) / CELL)); }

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
    let surface = load_Listing(listing);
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
        return Meeting(meeting.share, meeting.normal, listing);
    }

    let share = meeting.share;
    var normal = meeting.normal;
    let is_on_surface = abs(share + reach + sweep.radius) < ROUNDINGS_ON_SURFACE * rounding_at(sweep.start, normal);
    if all(normal == vec2f(0.0)) || (sweep.is_arriving && share < 0.0 && surface.radius == 0.0 && is_on_surface) {
        normal = select(outward_of(surface) * f32(surface.is_solid), side_of(surface, sweep.path), sweep.purpose == FLIGHT);
    }
    let skin = sweep.least_skin + margin_at(sweep.start + path * max(share, 0.0), normal);
    let descent = -dot(path, normal);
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
    let a = (colliders.least - reach - sweep.start) / path;
    let b = (colliders.greatest + reach - sweep.start) / path;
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
        var near = search_round(sweep.start + sweep.path * (within.x + length_of_piece * (piece + 0.5)), beyond_margin);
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
        if is_in(solid.group, groups) && contains(solid, at + Solid_WORDS, point - solid.corner + solid.drift * share_of_step) {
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

fn nearest_to(point: vec2f, reach: f32, groups: vec2u) -> Nearest {
    var nearest: Nearest;
    if !(all(abs(point) < vec2f(FURTHEST_QUERY)) && reach >= 0.0 && has_colliders()) {
        return nearest;
    }
    let is_inside = solid_at(point, groups, 0.0) != NONE;
    let side = select(1.0, -1.0, is_inside);
    for (var searched = MARGIN; !is_spent(); searched *= 3.0) {
        let half_side = max(min(searched, reach) - MARGIN, 0.0);
        var near = search_round(point, half_side);
        loop {
            let listing = next_listing(&near);
            if listing == NONE {
                break;
            }
            let surface = load_Listing(listing);
            let offset = offset_from(surface, point);
            let on_surface = point - offset;
            let gap = length(offset);
            if select(gap <= reach, gap < abs(nearest.distance), nearest.is_found) && is_in(surface.group, groups) {
                let normal = normalize_or(offset * side, outward_of(surface));
                // Where solids touch or overlap, their edges are no way out.
                let beyond = on_surface + normal * (SOLID_PROBE + margin_at(point, normal));
                if !is_inside || (surface.is_solid && solid_at(beyond, groups, 0.0) == NONE) {
                    nearest = Nearest(true, gap * side, on_surface, normal, surface.tag);
                }
            }
        }
        let covers_all = all(point - half_side <= colliders.least) && all(point + half_side >= colliders.greatest);
        if searched >= reach || covers_all || near.is_of_all || (nearest.is_found && abs(nearest.distance) <= searched) {
            break;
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
    let surface = load_Listing(meeting.listing);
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
