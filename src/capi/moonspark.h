// Moonspark: 2D particle effects written in Lua, for hosts in C99, C++ and anything else that can call C.
//
// Create a runtime, load effects into it and play instances of them. Once a frame, call moonspark_update, take the
// events with moonspark_poll, and draw what moonspark_get_frame gives.
//
// Errors    A function that can fail returns a moonspark_status. When it fails, its result is set to zero or NULL.
// Handles   Runtimes and what they hold are named by small structs; compare their ids. One that is zero or no
//           longer in use gives MOONSPARK_STALE. Each means something only to its own runtime.
// Pointers  What you pass is copied, so it need only last for the call. NULL gives MOONSPARK_INVALID unless the
//           function allows it; any other pointer must lead to what its type and count say. Memory that you are
//           given is the library's: don't write to it, free it, or use it once its runtime is destroyed.
// Text      Strings are UTF-8 and end with a NUL.
// Units     Places and sizes are in the host's units (by default pixels, with y down) and angles are in radians.
// Threads   Any thread may use a runtime, one at a time unless a function says otherwise. Separate runtimes
//           run in parallel.
// Growth    Later versions only add. Structs with a `size` gain fields at the end whose zero means what happened
//           before, so start them from {0}. Events, params, frames, batches, shadings, images, statistics and
//           warnings, which you are given by pointer, may gain fields at the end. Enums may gain values: skip what
//           you don't know.

#ifndef MOONSPARK_H
#define MOONSPARK_H

// Generated from src/capi by `MOONSPARK_BLESS=1 cargo test --all-features header`. Don't edit it.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A renderer may widen a thin sprite, so no side counts as less than this share of the screen's diagonal.
#define THINNEST (1.0 / 1024.0)

// What any sprite or piece of a strip may cover for free, as a share of the screen. It is about 15 × 15 pixels of the usual
// screen. The limit on particles bounds how many such shapes there are.
#define FREE_SHARE (1.0 / 4096.0)

// How a call ended. After anything but MOONSPARK_OK, moonspark_last_error says more.
typedef enum moonspark_status {
    // It worked.
    MOONSPARK_OK = 0,
    // An argument is unusable: NULL, not UTF-8, not finite, an unknown name, or the wrong kind of value.
    MOONSPARK_INVALID = 1,
    // The runtime is destroyed, the effect unloaded, the instance finished or removed, or the collider removed.
    MOONSPARK_STALE = 2,
    // A script, module or image can't be read or is at fault.
    MOONSPARK_SCRIPT = 3,
    // A limit would be passed.
    MOONSPARK_LIMIT = 4,
    // The runtime is inside another call, on another thread or beneath the log callback.
    MOONSPARK_BUSY = 5,
    // A bug in Moonspark. The runtime gives this from then on, and can only be destroyed.
    MOONSPARK_INTERNAL = 6,
} moonspark_status;

// What a moonspark_event reports, and so which of its fields are set.
typedef enum moonspark_event_kind {
    // `instance`, of `effect`, has nothing left to draw or emit, and is gone.
    MOONSPARK_EVENT_FINISHED = 1,
    // The script of `instance`, of `effect`, called e:signal with `name` and `args`, in `step`.
    MOONSPARK_EVENT_SIGNAL = 2,
    // A new version of `effect` is playing.
    MOONSPARK_EVENT_RELOADED = 3,
    // `effect` failed, with `message` at `path` and `line`. If `instance` is set, that one is halted until the next
    // good reload; otherwise a changed file failed to load, and the old version plays on.
    MOONSPARK_EVENT_ERROR = 4,
    // `effect` has begun to run slow, because catching up would pass the update's budget. It is reported again only
    // after it has kept up for a second.
    MOONSPARK_EVENT_SLOWED = 5,
} moonspark_event_kind;

// What a batch's range counts.
typedef enum moonspark_geometry {
    // The frame's sprites.
    MOONSPARK_GEOMETRY_SPRITES = 0,
    // The frame's indices: three for each triangle, of either winding.
    MOONSPARK_GEOMETRY_STRIPS = 1,
} moonspark_geometry;

// How a colour c with alpha a meets what is under it.
typedef enum moonspark_blend {
    // c * a + under * (1 - a)
    MOONSPARK_BLEND_ALPHA = 0,
    // c * a + under
    MOONSPARK_BLEND_ADD = 1,
    // under * (c * a + 1 - a)
    MOONSPARK_BLEND_MULTIPLY = 2,
    // under + c * a * (1 - under)
    MOONSPARK_BLEND_SCREEN = 3,
    // under * (1 + c * a)
    MOONSPARK_BLEND_LIGHT = 4,
} moonspark_blend;

// How an image is sampled.
typedef enum moonspark_filter {
    // Smooth.
    MOONSPARK_FILTER_LINEAR = 0,
    // Hard pixels.
    MOONSPARK_FILTER_NEAREST = 1,
} moonspark_filter;

// What a line of the log is.
typedef enum moonspark_log_level {
    // Something was dropped or ignored.
    MOONSPARK_LOG_WARNING = 1,
    // What a script printed, after its path and line.
    MOONSPARK_LOG_INFO = 2,
} moonspark_log_level;

// What a moonspark_value holds.
typedef enum moonspark_value_kind {
    // Nothing.
    MOONSPARK_VALUE_NIL = 0,
    // `boolean`.
    MOONSPARK_VALUE_BOOL = 1,
    // `number`.
    MOONSPARK_VALUE_NUMBER = 2,
    // `text`.
    MOONSPARK_VALUE_TEXT = 3,
    // `color`. A script sees a table with r, g, b and a.
    MOONSPARK_VALUE_COLOR = 4,
    // `items`: a table whose keys are 1, 2, 3 and so on.
    MOONSPARK_VALUE_LIST = 5,
    // `items`, each with a `key`: any other table.
    MOONSPARK_VALUE_MAP = 6,
} moonspark_value_kind;

// What a param takes. The last five are set with moonspark_set_value, in which a colour may also be text.
typedef enum moonspark_param_kind {
    MOONSPARK_PARAM_NUMBER = 0,
    MOONSPARK_PARAM_BOOL = 1,
    MOONSPARK_PARAM_COLOR = 2,
    MOONSPARK_PARAM_CHOICE = 3,
    // A list of two numbers.
    MOONSPARK_PARAM_PAIR = 4,
    // A list of two numbers, or one for both ends.
    MOONSPARK_PARAM_RANGE = 5,
    // The same with colours.
    MOONSPARK_PARAM_COLOR_RANGE = 6,
    // A list of evenly spaced numbers; or a map of "values", their "times" in order, and perhaps an "ease".
    MOONSPARK_PARAM_CURVE = 7,
    // The same with colours.
    MOONSPARK_PARAM_GRADIENT = 8,
} moonspark_param_kind;

// What a moonspark_shape's `numbers` are.
typedef enum moonspark_shape_kind {
    // x and y of two or more points: a chain of segments, solid from both sides.
    MOONSPARK_SHAPE_LINE = 1,
    // x, y and radius.
    MOONSPARK_SHAPE_CIRCLE = 2,
    // x and y of two opposite corners.
    MOONSPARK_SHAPE_RECT = 3,
    // x and y of three or more points. It may be concave, and wind either way.
    MOONSPARK_SHAPE_POLYGON = 4,
    // x and y of the top left, and the width of a tile. The tiles are in `rows`.
    MOONSPARK_SHAPE_TILES = 5,
    // A line that stops only what comes from its left side, as seen going along the line on the screen. For a line from
    // left to right, that is from above.
    MOONSPARK_SHAPE_ONE_WAY_LINE = 6,
} moonspark_shape_kind;

// Takes the bytes of a file from the read callback.
typedef struct moonspark_file moonspark_file;

// A change to one limit on what scripts may use. An error for passing a limit gives its name.
//
// In bytes: source_bytes, lua_memory, image_bytes, argument_bytes, shared_bytes, field_bytes.
// In seconds: load_time, step_time, prewarm.
// In screens: fill.
// Counts: nesting, emitters, attrs, particles, image_side, loop_passes, queued_events, emit_calls,
// prints_per_second, collider_segments.
typedef struct moonspark_limit {
    // Which limit.
    const char *name;
    // From 0 to 1e15.
    double value;
} moonspark_limit;

// Settings for a runtime. A field left at zero takes its default.
typedef struct moonspark_config {
    // sizeof(moonspark_config).
    size_t size;
    // The limits to change from their defaults.
    const struct moonspark_limit *limits;
    // How many there are.
    size_t limit_count;
    // Steps in a second, from 1 to 10,000. Default 60.
    double step_rate;
    // Threads that share out the work; 1 starts none. Default: one for each core, up to 8.
    uint32_t threads;
    // A script's pixels in one of the host's units. It converts places and the frame, but not params or
    // arguments. Default 1.
    float pixels_per_unit;
    // Whether the host's y grows upward and its angles turn anticlockwise. Scripts see y-down either way.
    bool y_up;
    // Whether to use `seed`. Otherwise each run differs.
    bool has_seed;
    // Decides every random draw.
    uint64_t seed;
    // Interprets compiled rules, so that no executable memory is asked for. That is slower, and gives the same
    // particles.
    bool no_machine_code;
} moonspark_config;

// Names a runtime, which loads effects, plays instances of them, and says what to draw.
typedef struct moonspark_runtime {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_runtime;

// Names a loaded effect within its runtime.
typedef struct moonspark_effect {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_effect;

// Names an effect that has been loaded, and has yet to be added to its runtime.
typedef struct moonspark_prepared {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_prepared;

// Gives the file at `path` to moonspark_file_append, in any number of parts, and returns true; or returns false if
// there is none. It is called on the thread that loads or updates, and must not call the runtime.
typedef bool (*moonspark_read_callback)(void *user, const char *path, struct moonspark_file *file);

// How an instance starts. A field left at zero takes its default.
typedef struct moonspark_play_options {
    // sizeof(moonspark_play_options).
    size_t size;
    // In radians.
    float rotation;
    // Default 1.
    float scale;
    // The script's e.bounds, as x and y of two opposite corners. By default, those of moonspark_set_default_bounds, or
    // 0, 0 to 1280, 720 pixels.
    float bounds[4];
    // Added to every emitter's layer.
    int32_t layer_offset;
    // Whether to use `seed`. Otherwise each instance differs.
    bool has_seed;
    // Fixes its random draws.
    uint64_t seed;
    // Starts as if it had been playing for so many seconds, as moonspark_get_time counts them. It is simulated up to
    // then as for prewarm, with no signals.
    double time;
    // Its group, whose time scale multiplies its own.
    uint32_t group;
} moonspark_play_options;

// Names one playing of an effect within its runtime.
typedef struct moonspark_instance {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_instance;

// The upright rectangle round all that an instance draws.
typedef struct moonspark_extent {
    // If it draws nothing, the corners are zero.
    bool is_empty;
    // The least x and y, and the greatest.
    float min[2];
    float max[2];
} moonspark_extent;

// The arguments of an event or signal, or a param's value. Only the fields that its kind names are read; in one
// that the library gives, the others are zero.
typedef struct moonspark_value {
    // Its name, if it is an item of a map.
    const char *key;
    // A moonspark_value_kind.
    uint32_t kind;
    bool boolean;
    double number;
    const char *text;
    // sRGB red, green, blue and alpha, from 0 to 1.
    double color[4];
    const struct moonspark_value *items;
    size_t item_count;
} moonspark_value;

// One of an effect's params.
typedef struct moonspark_param {
    const char *name;
    // Its value until the host sets it. Unless there are choices, it takes any value of this kind.
    struct moonspark_value initial;
    // The low end of a number's slider, which is not a clamp. NaN if the script gave none.
    double min;
    // The high end, likewise.
    double max;
    // If there are any, the only values that it takes.
    const struct moonspark_value *choices;
    size_t choice_count;
    // A moonspark_param_kind.
    uint32_t kind;
} moonspark_param;

// Names an image of the host's within its runtime.
typedef struct moonspark_texture {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_texture;

// Describes a collider. All but a line are solid inside.
typedef struct moonspark_shape {
    // sizeof(moonspark_shape).
    size_t size;
    // A moonspark_shape_kind.
    uint32_t kind;
    // A number for scripts to tell it by.
    float tag;
    const float *numbers;
    size_t number_count;
    // Strings of one length, going down the screen. "." and a space are empty, and any other character is solid.
    const char *const *rows;
    size_t row_count;
    // The name that scripts choose it by. Default "default".
    const char *group;
} moonspark_shape;

// Names a collider within its runtime.
typedef struct moonspark_collider {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_collider;

// Something that happened. The fields that its kind doesn't name are zero.
typedef struct moonspark_event {
    enum moonspark_event_kind kind;
    // From 1, or 0 if the whole file is at fault.
    uint32_t line;
    struct moonspark_effect effect;
    struct moonspark_instance instance;
    // The runtime's steps are counted from 1.
    uint64_t step;
    const char *name;
    struct moonspark_value args;
    const char *path;
    const char *message;
} moonspark_event;

// Gives the address of a function of OpenGL, as SDL_GL_GetProcAddress, glfwGetProcAddress and eglGetProcAddress do.
typedef void *(*moonspark_gl_loader)(const char *name);

// What moonspark_gl_draw draws, and how. A field left at zero takes its default.
typedef struct moonspark_draw_options {
    // sizeof(moonspark_draw_options).
    size_t size;
    // Whether to draw only the layers from `lowest_layer` to `highest_layer`. Otherwise all are drawn.
    bool has_layers;
    int32_t lowest_layer;
    int32_t highest_layer;
    // An instance that is drawn alone, to draw in place of the others.
    struct moonspark_instance instance;
    // Whether to multiply every colour by `tint`, which is sRGB red, green, blue and alpha.
    bool has_tint;
    float tint[4];
    // Says that the target holds linear light, as a float target may. An sRGB target is known to.
    bool is_linear;
    // Whether to draw `blend` of the way from the step before the last (0) to the last (1), for a host that calls
    // moonspark_step.
    bool has_blend;
    float blend;
} moonspark_draw_options;

// A part of an image, from 0, 0 at the top left to 1, 1.
typedef struct moonspark_region {
    float left;
    float top;
    float right;
    float bottom;
} moonspark_region;

// A texture. Upload it when its id is new or its version has changed.
typedef struct moonspark_image {
    // Unique within the process, and never 0.
    uint64_t id;
    // Rises each time it is reloaded with other pixels, and perhaps another size.
    uint64_t version;
    uint32_t width;
    uint32_t height;
    // sRGB red, green, blue and alpha bytes, not premultiplied, in rows from the top with no padding.
    const uint8_t *pixels;
    // What a sprite's `region` indexes.
    const struct moonspark_region *regions;
    uint32_t region_count;
    // How many mipmap levels, the full size included, can be made before one region bleeds into another.
    uint32_t mip_levels;
} moonspark_image;

// How a batch is coloured, if its emitter has a pixel rule, `additive` or `frame_blend`. The source defines
// `vec4 moonspark_pixel(vec2 uv, vec2 position, vec3 color, mat4 inputs)`; the embedding manual says how to call it.
typedef struct moonspark_shading {
    // Within a process, it is the same for the same source, and never 0. Keep your programs by it.
    uint64_t id;
    const char *wgsl;
    // GLSL 3.30 or GLSL ES 3.00, with no #version or precision.
    const char *glsl;
    // Whether it needs a copy of all that has been drawn before its batch.
    bool reads_scene;
    // Up to four images, which repeat.
    const struct moonspark_image *const *maps;
    size_t map_count;
} moonspark_shading;

// Everything that one draw call can cover.
typedef struct moonspark_batch {
    enum moonspark_geometry geometry;
    // Its first sprite or index.
    uint32_t first;
    // How many sprites or indices it has.
    uint32_t count;
    // The emitter's layer plus the instance's layer offset.
    int32_t layer;
    enum moonspark_blend blend;
    enum moonspark_filter filter;
    const struct moonspark_image *image;
    // The instance that it is a part of, if that is drawn alone. Otherwise zero.
    struct moonspark_instance instance;
    // Its own shader, or NULL. A renderer that ignores this draws the plain geometry.
    const struct moonspark_shading *shading;
    // The emitter's `glow`: how many times over its light is blurred and added. A renderer may ignore this.
    float glow;
} moonspark_batch;

// One textured rectangle, in the host's units.
//
// The corner that shows the top left of the image is at `position + rotate(-size / 2, rotation)`, and the bottom
// right at `position + rotate(size / 2, rotation)`, where a positive angle turns +x towards +y. A negative size
// mirrors; in a y-up world heights are negative, so images come out upright. Every number is finite.
typedef struct moonspark_sprite {
    // The centre.
    float position[2];
    // Width and height.
    float size[2];
    // In radians.
    float rotation;
    // sRGB red, green, blue and alpha, not premultiplied. It multiplies the image.
    uint8_t color[4];
    // Multiplies red, green and blue.
    float intensity;
    // Which of the image's regions to show.
    uint32_t region;
} moonspark_sprite;

// A corner of a strip's triangles, in the host's units. Every number is finite.
typedef struct moonspark_vertex {
    // Where it is.
    float position[2];
    // The place in the whole image, from 0, 0 at the top left to 1, 1.
    float uv[2];
    // sRGB red, green, blue and alpha, not premultiplied. It multiplies the image.
    uint8_t color[4];
    // Multiplies red, green and blue.
    float intensity;
} moonspark_vertex;

// What a shader reads of one sprite or vertex. Pass it on as four vectors, in order; only `additive`, `u` and `v` need
// be known to a renderer. A number that is the same at all of a triangle's corners must arrive exactly, so a renderer
// that blends the vectors also passes them flat, and takes the flat number where the two agree to a millionth.
typedef struct moonspark_shader_input {
    // What the rule reads of the particle. They need not be finite.
    float numbers[8];
    // The alpha of its colour, before `fade_out`.
    float alpha;
    // What `fade_out` multiplies that by.
    float fade;
    // From 0 to 1. With alpha blending, what is under a pixel is dimmed by its alpha times 1 minus this.
    float additive;
    // Where its instance's uniforms start among the frame's.
    float uniforms;
    // The region that it shows, plus how far that has faded to the next.
    float frame;
    // For a vertex, from 0 at the head of its strip to 1 at the tail.
    float u;
    // For a vertex, from 0 at one edge of its strip to 1 at the other.
    float v;
    // For a vertex, the script's pixels from the head of its strip.
    float distance;
} moonspark_shader_input;

// One picture's worth of geometry. Don't follow the pointer of an array whose count is 0.
typedef struct moonspark_frame {
    // In drawing order. Layers never decrease.
    const struct moonspark_batch *const *batches;
    size_t batch_count;
    const struct moonspark_sprite *sprites;
    size_t sprite_count;
    const struct moonspark_vertex *vertices;
    size_t vertex_count;
    // Indices into `vertices`.
    const uint32_t *indices;
    size_t index_count;
    // For each sprite and vertex of a batch that has shading, at the same place, what its shader reads. Those of others
    // mean nothing, and may be missing from the end.
    const struct moonspark_shader_input *sprite_inputs;
    size_t sprite_input_count;
    const struct moonspark_shader_input *vertex_inputs;
    size_t vertex_input_count;
    // The params and outside values that shaders read: `uniform_count` vectors of four floats, and at most 2^20.
    const float *uniforms;
    size_t uniform_count;
    // The ids of the images and shaders of earlier frames that no effect or texture holds any more. Free your textures and
    // programs for them. Each is listed once, in the first frame after it has gone.
    const uint64_t *dead_images;
    size_t dead_image_count;
    const uint64_t *dead_shaders;
    size_t dead_shader_count;
} moonspark_frame;

// Takes a line of the log, which is valid until it returns. It must not throw or longjmp.
typedef void (*moonspark_log_callback)(void *user, enum moonspark_log_level level, const char *message);

// Names a copy of all that a runtime was playing at one moment.
typedef struct moonspark_snapshot {
    // Never 0 for a real one.
    uint64_t id;
} moonspark_snapshot;

// Totals for a runtime.
typedef struct moonspark_stats {
    uint64_t steps;
    // Those that are playing, paused or halted, and the child effects under them.
    size_t instances;
    size_t children;
    // Live particles, beam nodes and points, and trail points: what the limit on particles bounds.
    size_t particles;
    // Signals and other events lost because a queue was full.
    uint64_t dropped_events;
    // Children that were not started, because they were too many or nested too deep.
    uint64_t dropped_children;
    // Bytes of Lua memory in use by all effects.
    size_t lua_memory;
} moonspark_stats;

// The time that one effect takes, over all its instances: in Lua, in its rules and in the runtime's work for it.
typedef struct moonspark_effect_stats {
    // Its last step, with any prewarming that it has done since; and all its steps so far.
    double step_seconds;
    double total_seconds;
    // All the steps that it has sat out to keep updates within their budget, and whether the last update had any.
    uint64_t skipped_steps;
    bool is_slowed;
} moonspark_effect_stats;

// A likely mistake in a script, or why a rule runs in the Lua VM.
typedef struct moonspark_warning {
    const char *path;
    // From 1, or 0 if it concerns the whole file.
    uint32_t line;
    const char *message;
} moonspark_warning;

// How one rule runs.
typedef struct moonspark_rule_stats {
    // Its key, such as "update", and the line of that.
    const char *name;
    uint32_t line;
    // Otherwise it runs in the Lua VM, which is much slower.
    bool is_compiled;
    // What keeps it in the VM, or NULL.
    const struct moonspark_warning *reason;
    // How many times the VM has run it for a particle so far.
    uint64_t vm_calls;
} moonspark_rule_stats;

// One emitter or beam, over all its effect's instances.
typedef struct moonspark_emitter_stats {
    // A child's comes after the child's own, as in "boom/flash".
    const char *name;
    // Live particles, or a beam's points.
    size_t live;
    // Its max_particles, which holds for each instance; 0 for a beam.
    size_t limit;
    // Births skipped so far because it or the runtime was full; particles replaced by newer ones; and those removed
    // for having no finite position or size.
    uint64_t dropped;
    uint64_t recycled;
    uint64_t invalid;
    // The time it took in a recent step, with an even share of what its effect took besides, as in tick.
    double seconds;
    const struct moonspark_rule_stats *const *rules;
    size_t rule_count;
    // Sprites and pieces of strips left out of frames so far, because the effect passed the limit `fill`.
    uint64_t undrawn;
} moonspark_emitter_stats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "1.2.3".
const char *moonspark_version(void);

// Makes a runtime. `config` may be NULL. An unusable step_rate or pixels_per_unit is logged, and the default used.
enum moonspark_status moonspark_create(const struct moonspark_config *config, struct moonspark_runtime *runtime);

// Frees a runtime, its effects and instances, and all the memory that it has given out, and ends its threads.
// The threads that watch files end with the last runtime that uses them.
enum moonspark_status moonspark_destroy(struct moonspark_runtime runtime);

// Reloads what has changed, then runs the fixed steps that bring the effects up to `dt` seconds later, or at most
// 0.25 s. A `dt` of 0 only reloads, prewarms, and makes new instances show. A script's fault is an event, not a failure
// of this call.
enum moonspark_status moonspark_update(struct moonspark_runtime runtime, double dt);

// Reloads what has changed, then runs exactly one step, for a host with a fixed step of its own.
enum moonspark_status moonspark_step(struct moonspark_runtime runtime);

// Bounds the seconds that one update spends on its steps after the first. Past that, the effects that cost most sit
// out the rest of the update and so run slow, while the others keep exact time. The default is 0.016, and INFINITY is no
// bound.
enum moonspark_status moonspark_set_update_budget(struct moonspark_runtime runtime,
                                                  double seconds);

// Bounds the seconds that one update or step spends on prewarming and on late starts. Each such instance appears once
// it has had its turn; or with INFINITY, in its first update. Until this is called, an update has 0.004, and
// moonspark_step has no bound.
enum moonspark_status moonspark_set_prewarm_budget(struct moonspark_runtime runtime, double seconds);

// Why this thread's last failed call failed, or "" if none has. Valid until its next failed call.
// A script's fault reads "path:line: message", and may go on to show the source line.
const char *moonspark_last_error(void);

// Loads the script at `path` on disk. It can reach no file outside its own folder. If the library was built with
// the `watch` feature, saving it or a file that it uses reloads it in a later update.
enum moonspark_status moonspark_load(struct moonspark_runtime runtime,
                                     const char *path,
                                     struct moonspark_effect *effect);

// Loads the script at `path` under the folder `root` of the files put in memory or given by the read callback; "" is
// the top. It can reach no file outside `root`.
enum moonspark_status moonspark_load_memory(struct moonspark_runtime runtime,
                                            const char *root,
                                            const char *path,
                                            struct moonspark_effect *effect);

// Does the work of moonspark_load without holding the runtime, so that another thread can call it while the game
// goes on. Give the result to moonspark_add or moonspark_discard.
enum moonspark_status moonspark_prepare(struct moonspark_runtime runtime,
                                        const char *path,
                                        struct moonspark_prepared *prepared);

// The same for moonspark_load_memory.
enum moonspark_status moonspark_prepare_memory(struct moonspark_runtime runtime,
                                               const char *root,
                                               const char *path,
                                               struct moonspark_prepared *prepared);

// Takes a prepared effect into its runtime, which takes next to no time.
enum moonspark_status moonspark_add(struct moonspark_runtime runtime,
                                    struct moonspark_prepared prepared,
                                    struct moonspark_effect *effect);

// Frees a prepared effect that is not wanted after all. Any thread may call this at any time.
enum moonspark_status moonspark_discard(struct moonspark_runtime runtime, struct moonspark_prepared prepared);

// Loads an effect again now, and moves its instances over. If that fails, the old version plays on.
enum moonspark_status moonspark_reload(struct moonspark_runtime runtime, struct moonspark_effect effect);

// Frees an effect and removes its instances.
enum moonspark_status moonspark_unload(struct moonspark_runtime runtime, struct moonspark_effect effect);

// Copies a script, module or image into the runtime's memory, for moonspark_load_memory. `path` is relative, uses
// "/", and has no "." or ".." parts. Putting a path again reloads the effects that use it in the next update.
// Any thread may call this, and the next three, at any time.
enum moonspark_status moonspark_put_file(struct moonspark_runtime runtime,
                                         const char *path,
                                         const void *bytes,
                                         size_t size);

// Frees a file that was put in memory, if it was. Effects that use it try to reload, and play on if they can't.
enum moonspark_status moonspark_remove_file(struct moonspark_runtime runtime, const char *path);

// Has the files that are not in memory asked of `callback`, as from a game's own archive. NULL ends that.
enum moonspark_status moonspark_set_read_callback(struct moonspark_runtime runtime,
                                                  moonspark_read_callback callback,
                                                  void *user);

// Says that one of the read callback's files has changed. The effects that use it reload in the next update.
enum moonspark_status moonspark_file_changed(struct moonspark_runtime runtime, const char *path);

// Copies bytes to the end of the file that the read callback has been asked for. It is only for that callback.
enum moonspark_status moonspark_file_append(struct moonspark_file *file, const void *bytes, size_t size);

// Starts an instance at `x`, `y`. It appears after the next update or step, so params set before then are the ones
// that it starts with. `options` and `instance` may be NULL.
enum moonspark_status moonspark_play(struct moonspark_runtime runtime,
                                     struct moonspark_effect effect,
                                     float x,
                                     float y,
                                     const struct moonspark_play_options *options,
                                     struct moonspark_instance *instance);

// Finds what an instance covers now, whether or not it is visible or in view. That costs about as much as drawing it.
enum moonspark_status moonspark_get_extent(struct moonspark_runtime runtime,
                                           struct moonspark_instance instance,
                                           struct moonspark_extent *extent);

// Makes an emitter's births fall on the pixels whose alpha is above 0, centred on the instance, in place of its
// shape. `rgba` is `width` * `height` * 4 bytes, in rows from the top.
enum moonspark_status moonspark_set_mask(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         const char *emitter,
                                         uint32_t width,
                                         uint32_t height,
                                         const uint8_t *rgba);

// Like moonspark_set_mask, but each birth takes its pixel's colour, multiplied by the emitter's own.
enum moonspark_status moonspark_set_mask_with_colors(struct moonspark_runtime runtime,
                                                     struct moonspark_instance instance,
                                                     const char *emitter,
                                                     uint32_t width,
                                                     uint32_t height,
                                                     const uint8_t *rgba);

// Gives an emitter its own shape again, after moonspark_set_mask.
enum moonspark_status moonspark_clear_mask(struct moonspark_runtime runtime,
                                           struct moonspark_instance instance,
                                           const char *emitter);

// Takes an instance away at once, with its particles and with no report.
enum moonspark_status moonspark_remove(struct moonspark_runtime runtime, struct moonspark_instance instance);

// Gives an instance's e.time: the seconds that it has run, prewarming included.
enum moonspark_status moonspark_get_time(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         double *seconds);

// Takes all instances away at once, with no report, as for a change of level. The effects stay loaded.
enum moonspark_status moonspark_remove_all(struct moonspark_runtime runtime);

// Takes a group's instances away at once, with no report.
enum moonspark_status moonspark_remove_group(struct moonspark_runtime runtime, uint32_t group);

// Multiplies the time scales of a group's instances by `factor`, from 0 to 16, now and as more join it.
enum moonspark_status moonspark_set_group_time_scale(struct moonspark_runtime runtime, uint32_t group, float factor);

// Gives an effect's param by its place in the script, from 0, or NULL past the last.
// Valid until this is next called on the runtime.
enum moonspark_status moonspark_param_at(struct moonspark_runtime runtime,
                                         struct moonspark_effect effect,
                                         size_t index,
                                         const struct moonspark_param **param);

// Gives the value that an instance's param has now. Valid until this is next called on the runtime.
enum moonspark_status moonspark_get_param(struct moonspark_runtime runtime,
                                          struct moonspark_instance instance,
                                          const char *param,
                                          const struct moonspark_value **value);

// Sets a param of an instance to a number. A param that is set keeps its value through reloads.
enum moonspark_status moonspark_set_number(struct moonspark_runtime runtime,
                                           struct moonspark_instance instance,
                                           const char *param,
                                           double number);

// Sets a param to true or false.
enum moonspark_status moonspark_set_bool(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         const char *param,
                                         bool boolean);

// Sets a param to one of its choices, or to a colour such as "#ff8020".
enum moonspark_status moonspark_set_text(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         const char *param,
                                         const char *text);

// Sets a param to an sRGB colour, each part from 0 to 1.
enum moonspark_status moonspark_set_color(struct moonspark_runtime runtime,
                                          struct moonspark_instance instance,
                                          const char *param,
                                          double r,
                                          double g,
                                          double b,
                                          double a);

// Sets a param of any kind. NULL or nil gives it back its default.
enum moonspark_status moonspark_set_value(struct moonspark_runtime runtime,
                                          struct moonspark_instance instance,
                                          const char *param,
                                          const struct moonspark_value *value);

// Says where the instance is now. It travels there in a straight line during the next update.
enum moonspark_status moonspark_move_to(struct moonspark_runtime runtime,
                                        struct moonspark_instance instance,
                                        float x,
                                        float y);

// Puts the instance somewhere with no travel: no velocity, no births along the way and no ribbon across the gap.
enum moonspark_status moonspark_teleport(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         float x,
                                         float y);

// Turns the instance to an angle in radians, by the shortest arc during the next update.
enum moonspark_status moonspark_set_rotation(struct moonspark_runtime runtime,
                                             struct moonspark_instance instance,
                                             float radians);

// Makes the instance `scale` times its own size.
enum moonspark_status moonspark_set_scale(struct moonspark_runtime runtime,
                                          struct moonspark_instance instance,
                                          float scale);

// Mirrors the instance left to right, as when a character turns, or puts it back. A flip comes before the rotation.
enum moonspark_status moonspark_set_flip(struct moonspark_runtime runtime,
                                         struct moonspark_instance instance,
                                         bool is_flipped);

// Makes the instance's steps `factor` times as long, from 0 to 16. At 0 it is paused.
enum moonspark_status moonspark_set_time_scale(struct moonspark_runtime runtime,
                                               struct moonspark_instance instance,
                                               float factor);

// Moves the instance to a group, whose time scale then multiplies the instance's own. The default is group 0.
enum moonspark_status moonspark_set_group(struct moonspark_runtime runtime,
                                          struct moonspark_instance instance,
                                          uint32_t group);

// At the limit on particles, the instance's births replace the oldest particles of instances with a lower
// priority, where they would otherwise be dropped. The default is 0.
enum moonspark_status moonspark_set_priority(struct moonspark_runtime runtime,
                                             struct moonspark_instance instance,
                                             int32_t priority);

// Leaves the instance out of frames, or puts it back. It plays on meanwhile.
enum moonspark_status moonspark_set_visible(struct moonspark_runtime runtime,
                                            struct moonspark_instance instance,
                                            bool is_visible);

// Gives the instance batches of its own, so that the host can sort it among its own sprites.
enum moonspark_status moonspark_set_drawn_alone(struct moonspark_runtime runtime,
                                                struct moonspark_instance instance,
                                                bool is_alone);

// Makes the instance pause while both its position and all that it draws are more than `margin` outside the view.
// With no margin, it plays on wherever it is. A one-shot never pauses, and any other instance first plays out what
// it emits only once. It also takes a step for each event, and every step once it has been stopped.
enum moonspark_status moonspark_set_paused_out_of_view(struct moonspark_runtime runtime,
                                                       struct moonspark_instance instance,
                                                       bool has_margin,
                                                       float margin);

// Gives the script's `e.bounds` by two opposite corners.
enum moonspark_status moonspark_set_bounds(struct moonspark_runtime runtime,
                                           struct moonspark_instance instance,
                                           float corner_x,
                                           float corner_y,
                                           float opposite_x,
                                           float opposite_y);

// Sets the number that is added to the `layer` of each of the instance's emitters.
enum moonspark_status moonspark_set_layer_offset(struct moonspark_runtime runtime,
                                                 struct moonspark_instance instance,
                                                 int32_t offset);

// Freezes the instance, or lets it go on. It is still drawn, and a move made while it is paused is a teleport.
enum moonspark_status moonspark_set_paused(struct moonspark_runtime runtime,
                                           struct moonspark_instance instance,
                                           bool paused);

// Ends the instance's emission, `tick` and events, after the events already sent. What is alive plays out, and then
// the instance is reported as finished. An instance that has taken no step yet still gives its first burst.
enum moonspark_status moonspark_stop(struct moonspark_runtime runtime, struct moonspark_instance instance);

// Copies an image, for moonspark_set_texture. `rgba` is `width` * `height` * 4 bytes of sRGB, not premultiplied, in
// rows from the top. Instances that are given the same texture can share a batch.
enum moonspark_status moonspark_create_texture(struct moonspark_runtime runtime,
                                               uint32_t width,
                                               uint32_t height,
                                               const uint8_t *rgba,
                                               struct moonspark_texture *texture);

// Frees a texture. Instances that have it keep it until they end.
enum moonspark_status moonspark_destroy_texture(struct moonspark_runtime runtime, struct moonspark_texture texture);

// Makes one emitter of an instance draw a texture in place of its own, or with a zero one, its own again. It is cut
// into the emitter's columns and rows. If the emitter has no size, a frame is drawn at its size in pixels.
enum moonspark_status moonspark_set_texture(struct moonspark_runtime runtime,
                                            struct moonspark_instance instance,
                                            const char *emitter,
                                            struct moonspark_texture texture);

// Adds something for particles to hit, from the next step on. `collider` may be NULL.
enum moonspark_status moonspark_add_collider(struct moonspark_runtime runtime,
                                             const struct moonspark_shape *shape,
                                             struct moonspark_collider *collider);

// Says that a collider is now `x`, `y` from where it was described. It travels there during the next update, pushing
// the particles in its way.
enum moonspark_status moonspark_move_collider(struct moonspark_runtime runtime,
                                              struct moonspark_collider collider,
                                              float x,
                                              float y);

// The same, with no travel and no velocity.
enum moonspark_status moonspark_teleport_collider(struct moonspark_runtime runtime,
                                                  struct moonspark_collider collider,
                                                  float x,
                                                  float y);

// Makes one tile of a map solid or empty. Columns and rows count from 0 at the top left.
enum moonspark_status moonspark_set_tile(struct moonspark_runtime runtime,
                                         struct moonspark_collider collider,
                                         uint32_t column,
                                         uint32_t row,
                                         bool solid);

// Takes a collider away.
enum moonspark_status moonspark_remove_collider(struct moonspark_runtime runtime, struct moonspark_collider collider);

// Sets what every script sees as e.shared[name], from the next step on. NULL or nil removes it. Its numbers are not
// converted, so give places in a script's pixels.
enum moonspark_status moonspark_share(struct moonspark_runtime runtime,
                                      const char *name,
                                      const struct moonspark_value *value);

// Likewise sets a field, which scripts call with a place: e.shared.flow(x, y). It lies over the rectangle whose two
// opposite corners are the four numbers of `rect`. `values` go cell by cell, in rows from the top left of the screen,
// and `value_count` decides how many a cell has, from 1 to 4.
enum moonspark_status moonspark_share_field(struct moonspark_runtime runtime,
                                            const char *name,
                                            uint32_t columns,
                                            uint32_t rows,
                                            const float *rect,
                                            const float *values,
                                            size_t value_count);

// Thins out every emitter that isn't essential, from 1 for all its particles to 0 for none.
enum moonspark_status moonspark_set_quality(struct moonspark_runtime runtime, float quality);

// Makes the point `x`, `y` into 0, 0, by moving instances, particles, trails, colliders, fields and the view with no
// travel. Places that scripts keep for themselves, or are given as params or shared values, are not moved.
enum moonspark_status moonspark_shift_origin(struct moonspark_runtime runtime, float x, float y);

// Sends an event, which the instance's script handles in the next step or, with no handler, ignores. NULL or nil
// `args` arrive as an empty table. An event that finds the queue full (queued_events) gives MOONSPARK_LIMIT.
enum moonspark_status moonspark_send(struct moonspark_runtime runtime,
                                     struct moonspark_instance instance,
                                     const char *name,
                                     const struct moonspark_value *args);

// Takes the oldest event, or gives NULL if there is none. Valid until this is next called on the runtime.
// Take them all after each update: the queue is bounded.
enum moonspark_status moonspark_poll(struct moonspark_runtime runtime, const struct moonspark_event **event);

// The item of a map that has `key`. NULL if it has none, or if `map` is NULL or not a map, so calls can nest.
const struct moonspark_value *moonspark_field(const struct moonspark_value *map, const char *key);

// Gives a runtime a renderer for the current context, which must be OpenGL 3.3 or OpenGL ES 3.0, or later. That context
// must be current in each call of a moonspark_gl_ function. If the context is lost or replaced, call this again: the old
// renderer is forgotten, and nothing is called in its context.
enum moonspark_status moonspark_gl_create(struct moonspark_runtime runtime,
                                          moonspark_gl_loader loader);

// Draws the effects into the bound framebuffer and viewport, and leaves all of OpenGL's state as it was. The output is
// premultiplied. Your scissor, stencil and depth tests apply, and depth is not written.
//
// `clip_from_world` is a matrix of 16 floats, by columns. With NULL, a unit is a pixel of the viewport, from its top left.
// `options` may be NULL. What no camera shows is left out, and counts as out of view unless you call moonspark_set_view.
//
// The first draw after an update uploads the picture, and later draws use it again. So an instance that you move after
// that draw is shown in its new place after the next update.
enum moonspark_status moonspark_gl_draw(struct moonspark_runtime runtime,
                                        const float *clip_from_world,
                                        const struct moonspark_draw_options *options);

// Gives how many draw calls the present picture has taken so far.
enum moonspark_status moonspark_gl_get_draw_calls(struct moonspark_runtime runtime, size_t *count);

// Frees the renderer's textures, buffers and programs. Call it before moonspark_destroy, which calls no OpenGL, unless the
// context is about to go too. Harmless if there is no renderer.
enum moonspark_status moonspark_gl_destroy(struct moonspark_runtime runtime);

// Gives everything there is to draw now. It and its images stay valid and unchanged, through updates and unloads,
// until the runtime's next frame is asked for.
enum moonspark_status moonspark_get_frame(struct moonspark_runtime runtime, const struct moonspark_frame **frame);

// Like moonspark_get_frame, `blend` of the way from the step before the last (0) to the last (1). For hosts that
// call moonspark_step.
enum moonspark_status moonspark_get_frame_at(struct moonspark_runtime runtime,
                                             float blend,
                                             const struct moonspark_frame **frame);

// Says what the camera sees, by two opposite corners. Sprites and strips wholly outside it are left out of frames.
enum moonspark_status moonspark_set_view(struct moonspark_runtime runtime, float x1, float y1, float x2, float y2);

// Gives e.bounds, by two opposite corners, to every instance that has no bounds of its own, now and later. Call it as the
// camera moves, so that rain and snow fill the screen.
enum moonspark_status moonspark_set_default_bounds(struct moonspark_runtime runtime,
                                                   float x1,
                                                   float y1,
                                                   float x2,
                                                   float y2);

// Makes everything count as in view again, as it does at first.
enum moonspark_status moonspark_clear_view(struct moonspark_runtime runtime);

// Within a layer, draws every instance's first emitter, then every instance's second, and so on, so that the
// instances of an effect share their batches. By default each instance is drawn whole, in the order played.
enum moonspark_status moonspark_set_order_by_emitter(struct moonspark_runtime runtime, bool by_emitter);

// Says whether a renderer of your own gives shaders a copy of the scene. Until it does, frames leave out the batches that
// read the scene, with a warning.
enum moonspark_status moonspark_set_scene_available(struct moonspark_runtime runtime,
                                                    bool is_available);

// Sends the log of every runtime to `callback`, with `user`; or with NULL, as at first, nowhere. Calls to it may
// come from any thread but never from two at once. When this returns, the one before will not be called again.
enum moonspark_status moonspark_set_log(moonspark_log_callback callback, void *user);

// Copies all that plays: instances with their handles, particles and params, scripts' variables, colliders, shared
// values and the time. It costs about as much as copying the particles and the variables.
enum moonspark_status moonspark_create_snapshot(struct moonspark_runtime runtime, struct moonspark_snapshot *snapshot);

// Goes back to a snapshot, which can be used again. The same calls then give the same particles, bit for bit, and the
// same handles. If an effect that was playing has since been reloaded or unloaded, it fails and changes nothing.
enum moonspark_status moonspark_restore(struct moonspark_runtime runtime, struct moonspark_snapshot snapshot);

// Frees a snapshot.
enum moonspark_status moonspark_destroy_snapshot(struct moonspark_runtime runtime, struct moonspark_snapshot snapshot);

// Gives the totals over all effects. Valid until this is next called on the runtime.
enum moonspark_status moonspark_get_stats(struct moonspark_runtime runtime, const struct moonspark_stats **stats);

// Gives what an effect costs, and whether it keeps up. Valid until this is next called on the runtime.
enum moonspark_status moonspark_get_effect_stats(struct moonspark_runtime runtime,
                                                 struct moonspark_effect effect,
                                                 const struct moonspark_effect_stats **stats);

// Gives an effect's emitter or beam by its place, from 0, or NULL past the last. Its children's follow its own.
// Valid until this is next called on the runtime.
enum moonspark_status moonspark_emitter_at(struct moonspark_runtime runtime,
                                           struct moonspark_effect effect,
                                           size_t index,
                                           const struct moonspark_emitter_stats **stats);

// Gives one of an effect's warnings by its place, from 0, or NULL past the last. Playing can add more.
// Valid until this is next called on the runtime.
enum moonspark_status moonspark_warning_at(struct moonspark_runtime runtime,
                                           struct moonspark_effect effect,
                                           size_t index,
                                           const struct moonspark_warning **found);

// Gives the calling thread callbacks of its own, for a language whose functions belong to one thread, such as Lua. They
// are called only beneath this thread's calls, for any runtime, and each may be NULL.
//
// `log` and `read` take the place of the callbacks of moonspark_set_log and moonspark_set_read_callback. `list` is like
// `read`, but is asked for a folder ("" is the top), and appends each name in the folder with a NUL after it. With `list`, a
// path matches in another letter case as it does on disk, and the error for a misspelt path suggests a name.
enum moonspark_status moonspark_set_thread_callbacks(moonspark_log_callback log,
                                                     moonspark_read_callback read,
                                                     moonspark_read_callback list,
                                                     void *user);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MOONSPARK_H */
