// `effects/spark.lua` written by hand. It keeps no birth order and nothing to blend between steps with: a dead spark is
// born again in its place.

const DT = 1.0 / 60.0;
const BOUNDS = vec2f(1280.0, 720.0);

// Position and velocity; age and lifetime; and alpha, width and rotation.
@group(0) @binding(0) var<storage, read_write> motion: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> life: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> look: array<vec3f>;

var<private> seed: u32;

fn draw() -> f32 {
    seed = seed * 747796405u + 2891336453u;
    let bits = ((seed >> ((seed >> 28u) + 4u)) ^ seed) * 277803737u;
    return f32(bits >> 8u) / 16777216.0;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * 256u + id.x;
    if index >= arrayLength(&life) {
        return;
    }
    var position = motion[index].xy;
    var velocity = motion[index].zw;
    var ages = life[index];
    if ages.x >= ages.y {
        seed = index * 0x9e3779b9u + bitcast<u32>(position.x);
        let angle = draw() * 6.2831853;
        position = vec2f(draw(), draw()) * BOUNDS;
        velocity = vec2f(cos(angle), sin(angle)) * mix(60.0, 1000.0, draw());
        ages = vec2f(0.0, mix(1.0, 3.0, draw()));
    }
    position += velocity * DT;
    ages.x += DT;

    let speed = length(velocity) / 60.0;
    let fade = min(min(1.0, 2.0 * (1.0 - ages.x / ages.y)), speed);
    look[index] = vec3f(fade * fade, min(0.1 * speed + 0.1, fade * fade), atan2(velocity.y, velocity.x));
    let inward = select(select(velocity, -abs(velocity), position > BOUNDS), abs(velocity), position < vec2f(0.0));
    motion[index] = vec4f(position, inward * 0.96);
    life[index] = ages;
}
