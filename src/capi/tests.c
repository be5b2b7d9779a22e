// The C interface as a C host sees it. tests/suite/capi.rs builds this once for each case, which it
// names as CASE. CASES lists all that it runs.

#define _GNU_SOURCE

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#include <float.h>
#include <windows.h>

#include <tlhelp32.h>
#undef NEAR
#else
#include <glob.h>
#endif

#include "moonspark.h"

#define CHECK(holds) check(holds, #holds, __LINE__)
#define OK(call) CHECK((call) == MOONSPARK_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(moonspark_last_error(), words))
#define NEAR(got, wanted) CHECK(fabs((got) - (wanted)) < 0.01)
#define SAME(got, wanted) CHECK((got) && strcmp(got, wanted) == 0)
#define COUNT(array) (sizeof(array) / sizeof *(array))

// One particle that stays on its instance.
#define MARKER "return fx.emitter { burst = 1, lifetime = 100, size = 10, space = 'local' }"

static moonspark_runtime rt;
static moonspark_effect effect;
static moonspark_instance instance;

static void check(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "tests.c:%d: %s\nlast error: %s\n", line, what, moonspark_last_error());
        exit(1);
    }
}

// Replaces the runtime. Its time limits are ones that a busy machine won't trip.
static void create(moonspark_config config, moonspark_limit limit) {
    moonspark_limit limits[] = {{"load_time", 60}, {"step_time", 60}, limit};
    config.size = sizeof config;
    config.limits = limits;
    config.limit_count = limit.name ? 3 : 2;
    moonspark_destroy(rt);
    OK(moonspark_create(&config, &rt));
}

static void put(const char *path, const char *text) { OK(moonspark_put_file(rt, path, text, strlen(text))); }

static void load(const char *script) {
    put("main.lua", script);
    OK(moonspark_load_memory(rt, "", "main.lua", &effect));
}

static void play(const char *script) {
    load(script);
    OK(moonspark_play(rt, effect, 100, 200, NULL, &instance));
}

static const moonspark_frame *step(void) {
    const moonspark_frame *frame;
    OK(moonspark_step(rt));
    OK(moonspark_get_frame(rt, &frame));
    return frame;
}

static const moonspark_event *next(moonspark_event_kind kind) {
    const moonspark_event *event;
    OK(moonspark_poll(rt, &event));
    CHECK(kind ? event && event->kind == kind : !event);
    return event;
}

static void a_frame_holds_sprites_strips_and_images(void) {
    play("return fx.effect {"
         "  fx.emitter { name = 'a', rate = 600, speed = 99, direction = 0, draw = 'ribbon',"
         "    layer = 2, blend = 'add' },"
         "  fx.emitter { name = 'b', burst = 3, size = 10, color = '#ff8000', intensity = 2, layer = -1,"
         "    texture = { 'disc', 'square' }, frame = 1, filter = 'nearest', blend = 'multiply' } }");
    const moonspark_frame *frame = step();
    CHECK(frame->batch_count == 2 && frame->sprite_count == 3);
    // Nothing that the frame points to may go with its effect.
    OK(moonspark_unload(rt, effect));
    OK(moonspark_update(rt, 0.1));

    const moonspark_batch *sprites = frame->batches[0], *strips = frame->batches[1];
    moonspark_geometry geometry = sprites->geometry;
    moonspark_blend blend = sprites->blend;
    moonspark_filter filter = sprites->filter;
    CHECK(geometry == MOONSPARK_GEOMETRY_SPRITES && sprites->first == 0 && sprites->count == 3);
    CHECK(sprites->layer == -1 && blend == MOONSPARK_BLEND_MULTIPLY);
    CHECK(filter == MOONSPARK_FILTER_NEAREST && strips->filter == MOONSPARK_FILTER_LINEAR);
    moonspark_sprite sprite = frame->sprites[2];
    CHECK(sprite.position[0] == 100 && sprite.position[1] == 200 && sprite.size[0] == 10 && sprite.intensity == 2);
    CHECK(memcmp(sprite.color, "\xff\x80\x00\xff", 4) == 0 && sprite.region == 1);

    const moonspark_image *image = sprites->image;
    CHECK(image->region_count == 2 && image->mip_levels >= 1 && image->version >= 1 && image->id != strips->image->id);
    moonspark_region region = image->regions[1];
    size_t x = (region.left + region.right) / 2 * image->width, y = (region.top + region.bottom) / 2 * image->height;
    CHECK(memcmp(image->pixels + 4 * (y * image->width + x), "\xff\xff\xff\xff", 4) == 0);

    CHECK(strips->geometry == MOONSPARK_GEOMETRY_STRIPS && strips->layer == 2 && strips->blend == MOONSPARK_BLEND_ADD);
    CHECK(strips->count > 0 && strips->count % 3 == 0 && strips->count == frame->index_count);
    for (size_t i = 0; i < frame->index_count; i++) {
        CHECK(frame->indices[i] < frame->vertex_count);
        moonspark_vertex vertex = frame->vertices[frame->indices[i]];
        CHECK(fabs(vertex.position[1] - 200) <= 4.01 && 0 <= vertex.uv[1] && vertex.uv[1] <= 1);
    }
    CHECK(step()->batch_count == 0);
}

static void an_instance_follows_its_controls(void) {
    load(MARKER);
    moonspark_play_options options = {.size = sizeof options, .rotation = 0.5, .scale = 2, .layer_offset = 3};
    OK(moonspark_play(rt, effect, 1, 2, &options, &instance));
    const moonspark_frame *frame = step();
    NEAR(frame->sprites[0].rotation, 0.5);
    CHECK(frame->sprites[0].size[0] == 20 && frame->batches[0]->layer == 3);

    OK(moonspark_move_to(rt, instance, 30, 40));
    OK(moonspark_set_rotation(rt, instance, 1));
    OK(moonspark_set_scale(rt, instance, 3));
    OK(moonspark_set_layer_offset(rt, instance, -7));
    frame = step();
    NEAR(frame->sprites[0].rotation, 1);
    CHECK(frame->sprites[0].position[0] == 30 && frame->sprites[0].position[1] == 40);
    CHECK(frame->sprites[0].size[0] == 30 && frame->batches[0]->layer == -7);
    FAILS(moonspark_move_to(rt, instance, NAN, 0), MOONSPARK_INVALID, "finite");

    OK(moonspark_remove(rt, instance));
    CHECK(step()->sprite_count == 0);
    next(0);
}

static void a_script_sees_bounds_and_travel(void) {
    load("return fx.effect { fx.emitter {}, tick = function(e) e:signal('at', { e.bounds.right, e.vx }) end }");
    moonspark_play_options options = {.size = sizeof options, .bounds = {0, 0, 64, 48}};
    OK(moonspark_play(rt, effect, 0, 0, &options, &instance));
    step();
    NEAR(next(MOONSPARK_EVENT_SIGNAL)->args.items[0].number, 64);

    OK(moonspark_set_bounds(rt, instance, 0, 0, 99, 48));
    OK(moonspark_move_to(rt, instance, 1, 0));
    step();
    const moonspark_value *seen = next(MOONSPARK_EVENT_SIGNAL)->args.items;
    NEAR(seen[0].number, 99);
    NEAR(seen[1].number, 60);

    OK(moonspark_teleport(rt, instance, 500, 0));
    step();
    NEAR(next(MOONSPARK_EVENT_SIGNAL)->args.items[1].number, 0);
}

static void time_advances_pauses_and_runs_out(void) {
    play("return fx.emitter { rate = 1, lifetime = 0.5, speed = 60, direction = 0 }");
    const moonspark_frame *frame;
    step();
    NEAR(step()->sprites[0].position[0], 102);
    OK(moonspark_get_frame_at(rt, 0.25, &frame));
    NEAR(frame->sprites[0].position[0], 101.25);

    OK(moonspark_set_paused(rt, instance, true));
    NEAR(step()->sprites[0].position[0], 102);
    OK(moonspark_set_paused(rt, instance, false));
    NEAR(step()->sprites[0].position[0], 103);

    OK(moonspark_stop(rt, instance));
    OK(moonspark_update(rt, 0.25));
    next(0);
    OK(moonspark_update(rt, 0.25));
    const moonspark_event *event = next(MOONSPARK_EVENT_FINISHED);
    CHECK(event->instance.id == instance.id && event->effect.id == effect.id);
    FAILS(moonspark_stop(rt, instance), MOONSPARK_STALE, "instance");
}

static float first_draw(uint64_t runtime_seed, const moonspark_play_options *options) {
    create((moonspark_config){.has_seed = true, .seed = runtime_seed, .threads = 1}, (moonspark_limit){0});
    load("return fx.emitter { burst = 1, shape = fx.circle(100) }");
    OK(moonspark_play(rt, effect, 0, 0, options, NULL));
    return step()->sprites[0].position[0];
}

static void seeds_fix_the_draws(void) {
    moonspark_play_options seeded = {.size = sizeof seeded, .has_seed = true};
    CHECK(first_draw(0, NULL) == first_draw(0, NULL));
    CHECK(first_draw(0, NULL) != first_draw(1, NULL));
    CHECK(first_draw(0, &seeded) == first_draw(1, &seeded));
}

static void a_config_sets_units_rate_and_limits(void) {
    moonspark_config metres = {.step_rate = 10, .pixels_per_unit = 100, .y_up = true, .no_machine_code = true};
    create(metres, (moonspark_limit){"particles", 5});
    play("return fx.emitter { burst = 50, size = 50, speed = 1000, direction = math.pi / 2 }");
    const moonspark_frame *frame = step();
    CHECK(frame->sprite_count == 5);
    NEAR(frame->sprites[0].position[1], 199);
    NEAR(frame->sprites[0].size[0], 0.5);

    moonspark_runtime other;
    moonspark_limit limit = {"particle", 1};
    moonspark_config config = {.size = sizeof config, .limits = &limit, .limit_count = 1};
    FAILS(moonspark_create(&config, &other), MOONSPARK_INVALID, "unknown limit 'particle'");
    limit = (moonspark_limit){.name = "step_time", .value = -1};
    FAILS(moonspark_create(&config, &other), MOONSPARK_INVALID, "step_time");
    CHECK(other.id == 0);
}

static void a_newer_header_works_until_it_asks_for_more(void) {
    struct {
        moonspark_config config;
        uint64_t added;
    } newer = {.config.size = sizeof newer};
    moonspark_runtime other;
    OK(moonspark_create(&newer.config, &other));
    OK(moonspark_destroy(other));
    newer.added = 1;
    FAILS(moonspark_create(&newer.config, &other), MOONSPARK_INVALID, "this version");
    newer.config.size = 0;
    FAILS(moonspark_create(&newer.config, &other), MOONSPARK_INVALID, "sizeof");
}

static void params_are_listed_and_set(void) {
    play("return fx.effect { fx.emitter {}, params = {\n"
         "  wind = { default = 3, min = -5, max = 5 },\n lit = true,\n tint = '#ff0000',\n"
         "  kind = { default = 'ice', choices = { 'fire', 'ice' } } },\n"
         "  tick = function(e) local p = e.params e:signal('now', { p.wind, p.lit, p.tint.g, p.kind }) end }");
    const moonspark_param *param;
    OK(moonspark_param_at(rt, effect, 0, &param));
    SAME(param->name, "wind");
    CHECK(param->initial.kind == MOONSPARK_VALUE_NUMBER && param->initial.number == 3);
    CHECK(param->min == -5 && param->max == 5 && param->choice_count == 0);
    OK(moonspark_param_at(rt, effect, 1, &param));
    CHECK(param->initial.kind == MOONSPARK_VALUE_BOOL && param->initial.boolean && isnan(param->min));
    OK(moonspark_param_at(rt, effect, 2, &param));
    CHECK(param->initial.kind == MOONSPARK_VALUE_COLOR && param->initial.color[0] == 1);
    OK(moonspark_param_at(rt, effect, 3, &param));
    CHECK(param->choice_count == 2);
    SAME(param->choices[0].text, "fire");
    OK(moonspark_param_at(rt, effect, 4, &param));
    CHECK(!param);

    OK(moonspark_set_number(rt, instance, "wind", 40));
    OK(moonspark_set_bool(rt, instance, "lit", false));
    OK(moonspark_set_color(rt, instance, "tint", 0, 0.5, 0, 1));
    OK(moonspark_set_text(rt, instance, "kind", "fire"));
    FAILS(moonspark_set_number(rt, instance, "wnid", 1), MOONSPARK_INVALID, "'wind'");
    FAILS(moonspark_set_text(rt, instance, "kind", "mud"), MOONSPARK_INVALID, "one of");
    step();
    const moonspark_value *now = next(MOONSPARK_EVENT_SIGNAL)->args.items;
    CHECK(now[0].number == 40 && now[1].kind == MOONSPARK_VALUE_BOOL && !now[1].boolean && now[2].number == 0.5);
    SAME(now[3].text, "fire");
}

static void each_param_gives_its_kind(void) {
    load("return fx.effect { params = {\n a = 1,\n b = true,\n c = '#f00',\n d = { choices = { 1, 2 } },\n"
         "  e = { default = { 0, 1 }, kind = 'pair' },\n f = fx.range(1, 2),\n g = fx.range('#f00', '#00f'),\n"
         "  h = fx.gradient('#f00', '#00f') } }");
    const moonspark_param_kind kinds[] = {
        MOONSPARK_PARAM_NUMBER, MOONSPARK_PARAM_BOOL, MOONSPARK_PARAM_COLOR, MOONSPARK_PARAM_CHOICE,
        MOONSPARK_PARAM_PAIR, MOONSPARK_PARAM_RANGE, MOONSPARK_PARAM_COLOR_RANGE, MOONSPARK_PARAM_GRADIENT,
    };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const moonspark_param *param;
        OK(moonspark_param_at(rt, effect, i, &param));
        CHECK(param->kind == kinds[i]);
    }
}

static void a_shaded_strip_has_inputs_for_its_vertices(void) {
    play("return fx.effect { fx.emitter { name = 'a', burst = 1, blend = 'screen' },"
         "  fx.beam { name = 'b', from = { 0, 0 }, to = { 50, 0 }, draw = 'ribbon', additive = 0.5 } }");
    const moonspark_frame *frame = step();
    CHECK(frame->batches[0]->blend == MOONSPARK_BLEND_SCREEN && frame->batches[1]->blend == MOONSPARK_BLEND_ALPHA);
    CHECK(frame->vertex_count > 0 && frame->vertex_input_count == frame->vertex_count);
    for (size_t i = 0; i < frame->vertex_count; i++) {
        const moonspark_shader_input *input = &frame->vertex_inputs[i];
        CHECK(input->fade == 1 && input->frame == 0 && input->v == i % 2);
        NEAR(input->distance, 50 * input->u);
    }
}

static void births_fall_on_a_mask(void) {
    play("return fx.emitter { name = 'glow', burst = 1 }");
    const uint8_t pixels[4 * 2 * 4] = {[4 * 7 + 3] = 255};
    OK(moonspark_set_mask(rt, instance, "glow", 4, 2, pixels));
    FAILS(moonspark_set_mask(rt, instance, "gloom", 4, 2, pixels), MOONSPARK_INVALID, "gloom");
    FAILS(moonspark_set_mask(rt, instance, "glow", UINT32_MAX, 2, pixels), MOONSPARK_INVALID, "too large");
    const moonspark_sprite *sprite = step()->sprites;
    CHECK(sprite->position[0] == 101.5 && sprite->position[1] == 200.5);

    OK(moonspark_play(rt, effect, 100, 200, NULL, &instance));
    OK(moonspark_set_mask(rt, instance, "glow", 4, 2, pixels));
    OK(moonspark_clear_mask(rt, instance, "glow"));
    FAILS(moonspark_clear_mask(rt, instance, "gloom"), MOONSPARK_INVALID, "gloom");
    CHECK(step()->sprites[1].position[0] == 100);
}

static void a_batch_has_its_shader_maps_inputs_and_uniforms(void) {
    play("return fx.effect { params = { k = 7 }, fx.emitter { name = 'plain', burst = 1, blend = 'light' },"
         "  fx.emitter { name = 'own', burst = 1, size = 5, additive = 0.5, maps = { a = 'star' },"
         "    pixel = function(s, p, e) return p.size * e.params.k, s:sample('a') end },"
         "  fx.emitter { name = 'lens', burst = 1, pixel = function(s) return s:scene() end } }");
    const uint8_t green[4] = {0, 255, 0, 255};
    OK(moonspark_set_mask_with_colors(rt, instance, "plain", 1, 1, green));
    const moonspark_frame *frame = step();
    CHECK(frame->batch_count == 2 && !frame->batches[0]->shading && frame->batches[0]->blend == MOONSPARK_BLEND_LIGHT);
    CHECK(memcmp(frame->sprites[0].color, green, sizeof green) == 0);
    const moonspark_shading *shading = frame->batches[1]->shading;
    CHECK(shading->id != 0 && !shading->reads_scene && shading->map_count == 1 && shading->maps[0]->width > 0);
    CHECK(strstr(shading->wgsl, "fn moonspark_pixel(") && strstr(shading->glsl, "vec4 moonspark_pixel("));
    const moonspark_shader_input *input = &frame->sprite_inputs[1];
    CHECK(frame->sprite_input_count == 2 && input->numbers[0] == 5 && input->additive == 0.5);
    CHECK(frame->uniform_count == 1 && frame->uniforms[0] == 7);
    OK(moonspark_set_scene_available(rt, true));
    CHECK(step()->batches[2]->shading->reads_scene);
}

static void a_frame_lists_the_images_and_shaders_that_have_died(void) {
    const char *script = "return fx.emitter { burst = 1, lifetime = 9, texture = { 'ring', 'star' }, glow = 2, pixel = function() return 1, 0, 0 end }";
    play(script);
    const moonspark_batch *batch = step()->batches[0];
    uint64_t image = batch->image->id, shader = batch->shading->id;
    CHECK(batch->glow == 2);
    // Another effect that uses them keeps them alive, though it isn't playing.
    moonspark_effect first = effect;
    load(script);
    OK(moonspark_unload(rt, first));
    const moonspark_frame *frame = step();
    CHECK(frame->batch_count == 0 && frame->dead_image_count == 0 && frame->dead_shader_count == 0);
    OK(moonspark_unload(rt, effect));
    frame = step();
    CHECK(frame->dead_image_count == 1 && frame->dead_images[0] == image);
    CHECK(frame->dead_shader_count == 1 && frame->dead_shaders[0] == shader);
    frame = step();
    CHECK(frame->dead_image_count == 0 && frame->dead_shader_count == 0);
}

static void *find_no_function(const char *name) {
    (void)name;
    return NULL;
}

static void drawing_with_no_context_is_an_error(void) {
    size_t count;
    FAILS(moonspark_gl_create(rt, NULL), MOONSPARK_INVALID, "loader is NULL");
    FAILS(moonspark_gl_create(rt, find_no_function), MOONSPARK_INVALID, "no OpenGL context");
    FAILS(moonspark_gl_draw(rt, NULL, NULL), MOONSPARK_INVALID, "moonspark_gl_create");
    FAILS(moonspark_gl_get_draw_calls(rt, &count), MOONSPARK_INVALID, "moonspark_gl_create");
    const float matrix[16] = {NAN};
    FAILS(moonspark_gl_draw(rt, matrix, NULL), MOONSPARK_INVALID, "finite");
    FAILS(moonspark_set_default_bounds(rt, 0, 0, INFINITY, 1), MOONSPARK_INVALID, "finite");
    OK(moonspark_gl_destroy(rt));
}

static void arguments_reach_a_script_and_come_back(void) {
    play("return fx.effect { fx.emitter {}, events = { ping = function(e, args) e:signal('pong', args) end,"
         "  odd = function(e) e:signal('a\\0b') end } }");
    moonspark_value list[] = {
        {.kind = MOONSPARK_VALUE_TEXT, .text = "é"},
        {.kind = MOONSPARK_VALUE_BOOL, .boolean = true},
    };
    moonspark_value fields[] = {
        {.key = "x", .kind = MOONSPARK_VALUE_NUMBER, .number = 7},
        {.key = "list", .kind = MOONSPARK_VALUE_LIST, .items = list, .item_count = COUNT(list)},
        {.key = "tint", .kind = MOONSPARK_VALUE_COLOR, .color = {1, 0.25, 0, 1}},
    };
    moonspark_value args = {.kind = MOONSPARK_VALUE_MAP, .items = fields, .item_count = COUNT(fields)};
    OK(moonspark_send(rt, instance, "ping", &args));
    OK(moonspark_send(rt, instance, "ping", NULL));
    OK(moonspark_send(rt, instance, "odd", NULL));
    step();

    const moonspark_event *event = next(MOONSPARK_EVENT_SIGNAL);
    SAME(event->name, "pong");
    CHECK(event->instance.id == instance.id && event->step == 1);
    CHECK(moonspark_field(&event->args, "x")->number == 7);
    CHECK(moonspark_field(moonspark_field(&event->args, "tint"), "g")->number == 0.25);
    CHECK(!moonspark_field(moonspark_field(&event->args, "absent"), "g") && !moonspark_field(&event->args, NULL));
    const moonspark_value *items = moonspark_field(&event->args, "list");
    CHECK(items->kind == MOONSPARK_VALUE_LIST && items->item_count == 2 && items->items[1].boolean);
    SAME(items->items[0].text, "é");
    event = next(MOONSPARK_EVENT_SIGNAL);
    CHECK(event->args.kind == MOONSPARK_VALUE_MAP && event->args.item_count == 0);
    event = next(MOONSPARK_EVENT_SIGNAL);
    SAME(event->name, "a\uFFFDb");
    moonspark_value_kind kind = event->args.kind;
    CHECK(kind == MOONSPARK_VALUE_NIL);
    next(0);
}

static void malformed_arguments_are_refused(void) {
    play(MARKER);
    moonspark_value value = {.kind = 99};
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_INVALID, "99");
    value.kind = MOONSPARK_VALUE_TEXT;
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_INVALID, "text is NULL");
    value = (moonspark_value){.kind = MOONSPARK_VALUE_MAP, .item_count = 1};
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_INVALID, "items is NULL");
    value.items = &value;
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_INVALID, "key is NULL");
    value.key = "itself";
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_LIMIT, "nesting");

    create((moonspark_config){0}, (moonspark_limit){"argument_bytes", 40});
    play(MARKER);
    value = (moonspark_value){.kind = MOONSPARK_VALUE_TEXT, .text = "more than eight bytes"};
    FAILS(moonspark_send(rt, instance, "hit", &value), MOONSPARK_LIMIT, "argument_bytes");
}

static void a_file_put_again_reloads(void) {
    put("mod/size.lua", "return 10");
    put("mod/main.lua", "return fx.emitter { population = 1, lifetime = 0.001, size = require 'size' }");
    OK(moonspark_load_memory(rt, "mod", "main.lua", &effect));
    OK(moonspark_play(rt, effect, 0, 0, NULL, NULL));
    CHECK(step()->sprites[0].size[0] == 10);

    put("mod/size.lua", "return 20");
    step();
    CHECK(next(MOONSPARK_EVENT_RELOADED)->effect.id == effect.id);
    CHECK(step()->sprites[0].size[0] == 20);

    put("mod/size.lua", "\nerror('no size')");
    step();
    const moonspark_event *event = next(MOONSPARK_EVENT_ERROR);
    SAME(event->path, "mod/size.lua");
    CHECK(event->line == 2 && strstr(event->message, "no size"));
    CHECK(event->effect.id == effect.id && !event->instance.id);
    CHECK(step()->sprites[0].size[0] == 20);
    FAILS(moonspark_put_file(rt, "./main.lua", "", 0), MOONSPARK_INVALID, "relative path");
}

static void save(const char *script) {
    FILE *file = fopen("saved.lua", "w");
    CHECK(file && fputs(script, file) >= 0 && fclose(file) == 0);
}

static void a_script_on_disk_loads_and_reloads(void) {
    FAILS(moonspark_load(rt, "saved.lua", &effect), MOONSPARK_SCRIPT, "saved.lua");
    save(MARKER);
    OK(moonspark_load(rt, "saved.lua", &effect));
    OK(moonspark_play(rt, effect, 0, 0, NULL, &instance));
    CHECK(step()->sprite_count == 1);

    save("return fx.emitter {\n rat = 1 }");
    FAILS(moonspark_reload(rt, effect), MOONSPARK_SCRIPT, "saved.lua:2: ");
    save("return fx.emitter { rate = 60, update = function(p) error('boom') end }");
    OK(moonspark_reload(rt, effect));
    next(MOONSPARK_EVENT_RELOADED);
    step();
    const moonspark_event *event;
    do {
        OK(moonspark_poll(rt, &event));
    } while (event && event->kind == MOONSPARK_EVENT_RELOADED);
    CHECK(event && event->kind == MOONSPARK_EVENT_ERROR && event->instance.id == instance.id);
}

// An emulator has threads of its own.
static size_t threads_at_first;

#ifdef _WIN32
static size_t thread_count(void) {
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    size_t count = 0;
    for (BOOL found = Thread32First(all, &thread); found; found = Thread32Next(all, &thread)) {
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    }
    CloseHandle(all);
    return count;
}

static int fegetexcept(void) { return ~_controlfp(0, 0) & _MCW_EM; }

static void trap_float_faults(void) { _controlfp(_EM_INEXACT | _EM_DENORMAL, _MCW_EM); }
#else
static void trap_float_faults(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW); }

static size_t thread_count(void) {
    glob_t tasks;
    CHECK(glob("/proc/self/task/*", 0, NULL, &tasks) == 0);
    size_t count = tasks.gl_pathc;
    globfree(&tasks);
    return count;
}
#endif

static void no_thread_outlives_the_last_runtime(void) {
    save(MARKER);
    OK(moonspark_load(rt, "saved.lua", &effect));
    CHECK(thread_count() > threads_at_first);
    OK(moonspark_destroy(rt));
    // The system lists a thread for a moment after it has ended.
    for (int tries = 0; thread_count() > threads_at_first; tries++) {
        CHECK(tries < 6000);
        usleep(10000);
    }
}

static void remember(void *user, moonspark_log_level level, const char *message) {
    snprintf(user, 200, "%u %s", (unsigned)level, message);
}

static void the_log_reaches_a_callback(void) {
    char line[200] = "";
    moonspark_log_callback callback = remember;
    OK(moonspark_set_log(callback, line));
    load("print('hello', 1) " MARKER);
    CHECK(strstr(line, " main.lua:1: hello") == line + 1 && atoi(line) == MOONSPARK_LOG_INFO);
    create((moonspark_config){.step_rate = -1}, (moonspark_limit){0});
    CHECK(atoi(line) == MOONSPARK_LOG_WARNING && strstr(line, "step_rate"));
    OK(moonspark_set_log(NULL, NULL));
    load("print('unheard') " MARKER);
    CHECK(!strstr(line, "unheard"));
}

static void meddle(void *user, moonspark_log_level level, const char *message) {
    (void)level, (void)message;
    *(moonspark_status *)user = moonspark_step(rt);
    FAILS(moonspark_destroy(rt), MOONSPARK_BUSY, "inside another call");
    OK(moonspark_set_log(NULL, NULL));
}

static void a_callback_cannot_disturb_the_call_it_is_in(void) {
    moonspark_status inner = MOONSPARK_OK;
    OK(moonspark_set_log(meddle, &inner));
    load("print('hello') " MARKER);
    CHECK(inner == MOONSPARK_BUSY);
    OK(moonspark_step(rt));
}

static void null_pointers_and_bad_text_are_errors(void) {
    play(MARKER);
    moonspark_effect other = effect;
    const char *texts[] = {NULL, "\xff"}, *words[] = {"is NULL", "is not UTF-8"};
    for (int i = 0; i < 2; i++) {
#define REFUSED(call) FAILS(call, MOONSPARK_INVALID, words[i])
        const char *bad = texts[i];
        REFUSED(moonspark_load(rt, bad, &other));
        REFUSED(moonspark_load_memory(rt, bad, "main.lua", &other));
        REFUSED(moonspark_load_memory(rt, "", bad, &other));
        REFUSED(moonspark_put_file(rt, bad, "", 0));
        REFUSED(moonspark_set_number(rt, instance, bad, 0));
        REFUSED(moonspark_set_bool(rt, instance, bad, true));
        REFUSED(moonspark_set_text(rt, instance, bad, "a"));
        REFUSED(moonspark_set_text(rt, instance, "a", bad));
        REFUSED(moonspark_set_color(rt, instance, bad, 0, 0, 0, 0));
        REFUSED(moonspark_set_mask(rt, instance, bad, 0, 0, NULL));
        REFUSED(moonspark_send(rt, instance, bad, NULL));
    }
    CHECK(other.id == 0);
#define NO_NULL(call, name) FAILS(call, MOONSPARK_INVALID, name " is NULL")
    NO_NULL(moonspark_create(NULL, NULL), "runtime");
    moonspark_config config = {.size = sizeof config, .limit_count = 1};
    NO_NULL(moonspark_create(&config, &(moonspark_runtime){0}), "limits");
    NO_NULL(moonspark_load(rt, "main.lua", NULL), "effect");
    NO_NULL(moonspark_load_memory(rt, "", "main.lua", NULL), "effect");
    NO_NULL(moonspark_put_file(rt, "a.lua", NULL, 1), "bytes");
    NO_NULL(moonspark_set_mask(rt, instance, "main", 1, 1, NULL), "rgba");
    NO_NULL(moonspark_param_at(rt, effect, 0, NULL), "param");
    NO_NULL(moonspark_poll(rt, NULL), "event");
    NO_NULL(moonspark_get_frame(rt, NULL), "frame");
    NO_NULL(moonspark_get_frame_at(rt, 1, NULL), "frame");
    CHECK(step()->sprite_count == 1);
}

#define STALE(call) FAILS(call, MOONSPARK_STALE, word)

static void check_stale_instance(moonspark_runtime in, moonspark_instance gone, const char *word) {
    STALE(moonspark_move_to(in, gone, 0, 0));
    STALE(moonspark_teleport(in, gone, 0, 0));
    STALE(moonspark_set_rotation(in, gone, 0));
    STALE(moonspark_set_scale(in, gone, 1));
    STALE(moonspark_set_bounds(in, gone, 0, 0, 1, 1));
    STALE(moonspark_set_layer_offset(in, gone, 0));
    STALE(moonspark_set_mask(in, gone, "main", 0, 0, NULL));
    STALE(moonspark_set_paused(in, gone, true));
    STALE(moonspark_set_number(in, gone, "a", 0));
    STALE(moonspark_set_bool(in, gone, "a", true));
    STALE(moonspark_set_text(in, gone, "a", ""));
    STALE(moonspark_set_color(in, gone, "a", 0, 0, 0, 0));
    STALE(moonspark_send(in, gone, "a", NULL));
    STALE(moonspark_stop(in, gone));
    STALE(moonspark_remove(in, gone));
}

static void check_stale_effect(moonspark_runtime in, moonspark_effect gone, const char *word) {
    const moonspark_param *param;
    STALE(moonspark_play(in, gone, 0, 0, NULL, NULL));
    STALE(moonspark_param_at(in, gone, 0, &param));
    STALE(moonspark_reload(in, gone));
    STALE(moonspark_unload(in, gone));
}

static void stale_handles_are_errors_even_once_their_slots_are_reused(void) {
    play(MARKER);
    moonspark_effect old_effect = effect;
    moonspark_instance old_instance = instance;
    OK(moonspark_unload(rt, effect));
    play(MARKER);
    check_stale_effect(rt, old_effect, "effect");
    check_stale_effect(rt, (moonspark_effect){0}, "effect");
    check_stale_instance(rt, old_instance, "instance");
    check_stale_instance(rt, (moonspark_instance){0}, "instance");
    check_stale_instance(rt, (moonspark_instance){UINT64_MAX}, "instance");
    CHECK(step()->sprite_count == 1);

    moonspark_runtime runtimes[] = {rt, {0}};
    create((moonspark_config){0}, (moonspark_limit){0});
    play(MARKER);
    for (size_t i = 0; i < COUNT(runtimes); i++) {
        const char *word = "runtime";
        const moonspark_frame *frame = step();
        const moonspark_event *event;
        check_stale_effect(runtimes[i], effect, word);
        check_stale_instance(runtimes[i], instance, word);
        STALE(moonspark_load(runtimes[i], "main.lua", &old_effect));
        STALE(moonspark_load_memory(runtimes[i], "", "main.lua", &old_effect));
        STALE(moonspark_put_file(runtimes[i], "main.lua", "", 0));
        STALE(moonspark_update(runtimes[i], 1));
        STALE(moonspark_step(runtimes[i]));
        STALE(moonspark_poll(runtimes[i], &event));
        STALE(moonspark_get_frame(runtimes[i], &frame));
        STALE(moonspark_destroy(runtimes[i]));
        CHECK(!frame && !event);
    }
}

// The processor's control of floats, and its bits that take denormals as zero.
#if defined(__x86_64__)
#define FLOAT_CONTROL() __builtin_ia32_stmxcsr()
#define SET_FLOAT_CONTROL(bits) __builtin_ia32_ldmxcsr(bits)
#define FLUSH_TO_ZERO 0x8040u
#elif defined(__aarch64__)
#define FLOAT_CONTROL() __builtin_aarch64_get_fpcr()
#define SET_FLOAT_CONTROL(bits) __builtin_aarch64_set_fpcr(bits)
#define FLUSH_TO_ZERO (1u << 24)
#endif

static void a_host_that_flushes_denormals_changes_no_number_of_lua(void) {
    SET_FLOAT_CONTROL(FLOAT_CONTROL() | FLUSH_TO_ZERO);
    play("return fx.emitter { burst = 1, size = function(e) return tonumber('5e-310') * 1e300 * 1e10 end }");
    CHECK(fabsf(step()->sprites[0].size[0] - 5) < 1e-3f);
    CHECK((FLOAT_CONTROL() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO);
}

// Plays enough particles for threads to join in, with sums that round, overflow and make NaN.
static uint32_t checksum_of_sprites(void) {
    create((moonspark_config){.threads = 2}, (moonspark_limit){0});
    load("return fx.effect { tick = function(e) e.state.odd = e.time / 0 * 0 + tonumber('0.1') end,"
         "  fx.emitter { burst = 9000, speed = fx.range(0.1, 99), drag = 0.3, size = function(e) return e.time / 7 end,"
         "    update = function(p) p.alpha = math.sqrt(p.vx) / 9 p.rotation = math.exp(p.vy) / 0 end } }");
    moonspark_play_options options = {.size = sizeof options, .has_seed = true, .seed = 1};
    OK(moonspark_play(rt, effect, 100, 200, &options, &instance));
    OK(moonspark_update(rt, 0.125f));
    const moonspark_frame *frame;
    OK(moonspark_get_frame(rt, &frame));
    CHECK(frame->sprite_count == 9000);
    uint32_t checksum = 0;
    for (size_t i = 0; i < frame->sprite_count * sizeof *frame->sprites; i++) {
        checksum = checksum * 31 + ((const uint8_t *)frame->sprites)[i];
    }
    return checksum;
}

static void the_hosts_float_mode_changes_nothing_and_is_left_as_it_was(void) {
    uint32_t wanted = checksum_of_sprites();
    const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (size_t i = 0; i < COUNT(roundings); i++) {
        fesetround(roundings[i]);
        feclearexcept(FE_ALL_EXCEPT);
        trap_float_faults();
        int unmasked = fegetexcept();
        CHECK(checksum_of_sprites() == wanted);
        CHECK(fegetround() == roundings[i] && fegetexcept() == unmasked);
    }
}

static const moonspark_frame *steps(int count) {
    while (--count) OK(moonspark_step(rt));
    return step();
}

static void colliders_are_added_moved_dug_and_removed(void) {
    play("return fx.emitter { burst = 1, lifetime = 99, gravity = { 0, 9000 }, collide = { with = 'rock' },"
         "  on_collide = function(p, hit) p.size = hit.tag end }");
    const float place[] = {90, 220, 20};
    const char *rows[] = {"#", "#"};
    moonspark_shape shape = {.size = sizeof shape, .kind = MOONSPARK_SHAPE_TILES, .numbers = place, .number_count = 3,
                             .rows = rows, .row_count = 2, .group = "rock", .tag = 5};
    moonspark_collider map;
    OK(moonspark_add_collider(rt, &shape, &map));
    NEAR(steps(20)->sprites[0].position[1], 220);
    NEAR(step()->sprites[0].size[0], 5);
    OK(moonspark_set_tile(rt, map, 0, 0, false));
    NEAR(steps(20)->sprites[0].position[1], 240);
    OK(moonspark_teleport_collider(rt, map, 0, 10));
    NEAR(steps(20)->sprites[0].position[1], 250);
    OK(moonspark_move_collider(rt, map, 0, -50));
    NEAR(step()->sprites[0].position[1], 190);
    OK(moonspark_shift_origin(rt, 100, 0));
    NEAR(step()->sprites[0].position[0], 0);

    FAILS(moonspark_set_tile(rt, map, 1, 0, true), MOONSPARK_INVALID, "no column 1");
    FAILS(moonspark_move_collider(rt, map, NAN, 0), MOONSPARK_INVALID, "finite");
    OK(moonspark_remove_collider(rt, map));
    FAILS(moonspark_remove_collider(rt, map), MOONSPARK_STALE, "collider");
    shape.kind = MOONSPARK_SHAPE_LINE;
    FAILS(moonspark_add_collider(rt, &shape, &map), MOONSPARK_INVALID, "3 numbers");
    CHECK(map.id == 0);
    shape.kind = MOONSPARK_SHAPE_CIRCLE;
    OK(moonspark_add_collider(rt, &shape, NULL));
    const float triangle[] = {0, 240, 200, 240, 100, 300};
    moonspark_shape_kind kind = MOONSPARK_SHAPE_POLYGON;
    shape.kind = kind, shape.numbers = triangle, shape.number_count = COUNT(triangle);
    OK(moonspark_add_collider(rt, &shape, NULL));
    FAILS(moonspark_add_collider(rt, NULL, NULL), MOONSPARK_INVALID, "no kind of shape");
}

static void a_one_way_line_is_passed_from_below(void) {
    play("return fx.emitter { burst = 1, lifetime = 99, direction = -math.pi / 2, speed = 1500, gravity = { 0, 9000 }, collide = true }");
    const float ends[] = {0, 150, 200, 150};
    moonspark_shape shape = {.size = sizeof shape, .kind = MOONSPARK_SHAPE_ONE_WAY_LINE, .numbers = ends, .number_count = 4};
    OK(moonspark_add_collider(rt, &shape, NULL));
    NEAR(steps(40)->sprites[0].position[1], 150);
}

static void shared_values_fields_and_quality_reach_a_script(void) {
    play("return fx.emitter { burst = 10, update = function(p, dt, e) p.size = (e.shared.a or 0) + e.shared.b(p.x, 0) end }");
    const float rect[] = {0, 0, 200, 10}, values[] = {10, 20};
    OK(moonspark_share(rt, "a", &(moonspark_value){.kind = MOONSPARK_VALUE_NUMBER, .number = 2}));
    OK(moonspark_share_field(rt, "b", 2, 1, rect, values, 2));
    OK(moonspark_set_quality(rt, 0.3f));
    CHECK(step()->sprite_count == 3);
    NEAR(step()->sprites[0].size[0], 17);
    OK(moonspark_share(rt, "a", NULL));
    NEAR(step()->sprites[0].size[0], 15);
    FAILS(moonspark_share_field(rt, "b", 3, 1, rect, values, 2), MOONSPARK_INVALID, "1 to 4 values");
    FAILS(moonspark_set_quality(rt, 2), MOONSPARK_INVALID, "from 0 to 1");
}

static void an_instance_is_flipped_slowed_and_given_a_texture(void) {
    play("return fx.emitter { burst = 1, direction = 0, speed = 60 }");
    const uint8_t pixels[2 * 3 * 4] = {7};
    moonspark_texture texture;
    OK(moonspark_create_texture(rt, 2, 3, pixels, &texture));
    OK(moonspark_set_texture(rt, instance, "main", texture));
    OK(moonspark_destroy_texture(rt, texture));
    FAILS(moonspark_set_texture(rt, instance, "main", texture), MOONSPARK_STALE, "texture");
    OK(moonspark_set_flip(rt, instance, true));
    OK(moonspark_set_time_scale(rt, instance, 0.5f));
    FAILS(moonspark_set_time_scale(rt, instance, 17), MOONSPARK_INVALID, "from 0 to 16");
    const moonspark_frame *frame = steps(4);
    CHECK(frame->sprites[0].size[0] == -2 && frame->sprites[0].size[1] == 3 && frame->batches[0]->image->pixels[0] == 7);
    moonspark_extent extent;
    OK(moonspark_get_extent(rt, instance, &extent));
    CHECK(!extent.is_empty && extent.max[1] == 201.5);
    NEAR(extent.min[0], 97);
    OK(moonspark_set_texture(rt, instance, "main", (moonspark_texture){0}));
    CHECK(step()->sprites[0].size[1] == 8);
}

static void a_view_and_an_order_shape_the_frame(void) {
    play("return fx.effect { fx.emitter { name = 'a', rate = 60 }, fx.emitter { name = 'b', rate = 60, blend = 'add' } }");
    OK(moonspark_play(rt, effect, 900, 200, NULL, &instance));
    CHECK(step()->batch_count == 4);
    OK(moonspark_set_order_by_emitter(rt, true));
    CHECK(step()->batch_count == 2);
    OK(moonspark_set_drawn_alone(rt, instance, true));
    const moonspark_frame *frame = step();
    CHECK(frame->batch_count == 4 && frame->batches[1]->instance.id == 0 && frame->batches[2]->instance.id == instance.id);
    OK(moonspark_set_visible(rt, instance, false));
    CHECK(step()->sprite_count == 8);
    OK(moonspark_set_visible(rt, instance, true));
    OK(moonspark_set_view(rt, 0, 0, 500, 500));
    OK(moonspark_set_paused_out_of_view(rt, instance, true, 10));
    CHECK(steps(5)->sprite_count == 18);
    OK(moonspark_clear_view(rt));
    CHECK(step()->sprite_count == 20 + 10);
}

static void a_priority_and_a_prewarm_budget_take_effect(void) {
    create((moonspark_config){0}, (moonspark_limit){"particles", 5});
    play("return fx.effect { prewarm = 0.05, fx.emitter { burst = 5 } }");
    OK(moonspark_set_prewarm_budget(rt, 0));
    FAILS(moonspark_set_prewarm_budget(rt, NAN), MOONSPARK_INVALID, "budget");
    CHECK(steps(2)->sprite_count == 0 && step()->sprite_count == 5);
    OK(moonspark_set_prewarm_budget(rt, INFINITY));
    OK(moonspark_play(rt, effect, 7, 7, NULL, &instance));
    OK(moonspark_set_priority(rt, instance, 1));
    const moonspark_frame *frame = step();
    CHECK(frame->sprite_count == 5 && frame->sprites[0].position[0] == 7);
}

static void statistics_warnings_and_params_can_be_read(void) {
    play("return fx.effect { params = { tint = '#f00' }, fx.emitter { name = 'a', burst = 5, max_particles = 3,\n"
         "  update = function(p) pcall(error) end } }");
    step();
    const moonspark_stats *stats;
    OK(moonspark_get_stats(rt, &stats));
    CHECK(stats->steps == 1 && stats->instances == 1 && stats->particles == 3 && stats->lua_memory > 0);
    CHECK(stats->children == 0 && stats->dropped_children == 0 && stats->dropped_events == 0);
    const moonspark_emitter_stats *emitter;
    OK(moonspark_emitter_at(rt, effect, 0, &emitter));
    CHECK(emitter->live == 3 && emitter->limit == 3 && emitter->recycled == 2 && emitter->rule_count == 1);
    CHECK(emitter->dropped == 0 && emitter->invalid == 0 && emitter->seconds >= 0);
    const moonspark_rule_stats *rule = emitter->rules[0];
    CHECK(!rule->is_compiled && rule->vm_calls == 3 && rule->reason->line == 2);
    SAME(emitter->name, "a");
    OK(moonspark_emitter_at(rt, effect, 1, &emitter));
    CHECK(!emitter);
    const moonspark_warning *warning;
    OK(moonspark_warning_at(rt, effect, 0, &warning));
    CHECK(warning->line == 2 && strstr(warning->message, "pcall"));
    OK(moonspark_warning_at(rt, effect, 1, &warning));
    CHECK(!warning);
    const moonspark_value *value;
    OK(moonspark_get_param(rt, instance, "tint", &value));
    CHECK(value->kind == MOONSPARK_VALUE_COLOR && value->color[0] == 1);
    FAILS(moonspark_get_param(rt, instance, "hue", &value), MOONSPARK_INVALID, "unknown param");

    play("return fx.effect { params = { size = fx.curve(0, 1) } }");
    const moonspark_param *param;
    OK(moonspark_param_at(rt, effect, 0, &param));
    CHECK(param->kind == MOONSPARK_PARAM_CURVE);
    const moonspark_value key = {.kind = MOONSPARK_VALUE_NUMBER, .number = 40};
    const moonspark_value keys[] = {key, key, key};
    const moonspark_value curve = {.kind = MOONSPARK_VALUE_LIST, .items = keys, .item_count = 3};
    OK(moonspark_set_value(rt, instance, "size", &curve));
    OK(moonspark_get_param(rt, instance, "size", &value));
    CHECK(moonspark_field(value, "times")->items[1].number == 0.5);
    OK(moonspark_set_value(rt, instance, "size", NULL));
    OK(moonspark_get_param(rt, instance, "size", &value));
    CHECK(moonspark_field(value, "values")->item_count == 2);
    FAILS(moonspark_set_bool(rt, instance, "size", true), MOONSPARK_INVALID, "a curve");
}

static bool read_packed(void *user, const char *path, moonspark_file *file) {
    const char *keys = *(const char **)user;
    return strcmp(path, "pack/a.lua") == 0 && !moonspark_file_append(file, "return fx.emitter ", 18) &&
           !moonspark_file_append(file, keys, strlen(keys));
}

static void *prepare_packed(void *prepared) {
    OK(moonspark_prepare_memory(rt, "pack", "a.lua", prepared));
    return NULL;
}

static bool list_packed(void *user, const char *folder, moonspark_file *names) {
    (void)user;
    const char *name = *folder ? "a.lua" : "pack";
    return !moonspark_file_append(names, name, strlen(name) + 1);
}

static void *fail_to_prepare(void *prepared) {
    FAILS(moonspark_prepare_memory(rt, "pack", "a.lua", prepared), MOONSPARK_SCRIPT, "can't find");
    return NULL;
}

static void a_threads_own_callbacks_serve_no_other_thread(void) {
    const char *keys = "{ population = 2 }";
    OK(moonspark_set_thread_callbacks(NULL, read_packed, list_packed, &keys));
    OK(moonspark_load_memory(rt, "pack", "A.lua", &effect));
    OK(moonspark_play(rt, effect, 0, 0, NULL, NULL));
    CHECK(step()->sprite_count == 2);
    moonspark_prepared prepared;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_to_prepare, &prepared) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void files_come_from_a_callback_and_load_on_another_thread(void) {
    const char *keys = "{ population = 2 }";
    moonspark_read_callback callback = read_packed;
    OK(moonspark_set_read_callback(rt, callback, &keys));
    moonspark_prepared prepared;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, prepare_packed, &prepared) == 0);
    steps(200);
    CHECK(pthread_join(thread, NULL) == 0);
    OK(moonspark_add(rt, prepared, &effect));
    FAILS(moonspark_discard(rt, prepared), MOONSPARK_STALE, "added or discarded");
    FAILS(moonspark_prepare(rt, "nowhere.lua", &prepared), MOONSPARK_SCRIPT, "can't find");
    OK(moonspark_play(rt, effect, 0, 0, NULL, NULL));
    CHECK(step()->sprite_count == 2);
    next(0);

    put("pack/a.lua", "return fx.emitter { population = 3 }");
    CHECK(step()->sprite_count == 3);
    keys = "{ population = 4 }";
    OK(moonspark_remove_file(rt, "pack/a.lua"));
    CHECK(step()->sprite_count == 4);
    keys = "{ population = 5 }";
    CHECK(step()->sprite_count == 4);
    OK(moonspark_file_changed(rt, "pack/a.lua"));
    CHECK(step()->sprite_count == 5);
}

static void a_game_can_roll_back_pause_a_group_and_change_level(void) {
    load("return fx.emitter { rate = 60, lifetime = 99 }");
    moonspark_instance menu;
    moonspark_play_options options = {.size = sizeof options, .group = 1, .time = 2};
    OK(moonspark_play(rt, effect, 0, 0, NULL, &instance));
    OK(moonspark_play(rt, effect, 0, 0, &options, &menu));
    CHECK(step()->sprite_count == 122);

    moonspark_snapshot snapshot;
    double seconds;
    OK(moonspark_create_snapshot(rt, &snapshot));
    OK(moonspark_set_group_time_scale(rt, 0, 0));
    FAILS(moonspark_set_group_time_scale(rt, 0, -1), MOONSPARK_INVALID, "time scale");
    CHECK(step()->sprite_count == 123);
    OK(moonspark_set_group(rt, instance, 2));
    OK(moonspark_remove_group(rt, 1));
    CHECK(step()->sprite_count == 2);
    OK(moonspark_remove_all(rt));
    FAILS(moonspark_get_time(rt, instance, &seconds), MOONSPARK_STALE, "not playing");

    OK(moonspark_restore(rt, snapshot));
    CHECK(step()->sprite_count == 124);
    OK(moonspark_get_time(rt, menu, &seconds));
    NEAR(seconds * 60, 122);
    OK(moonspark_destroy_snapshot(rt, snapshot));
    FAILS(moonspark_restore(rt, snapshot), MOONSPARK_STALE, "snapshot");
}

static void an_effect_that_is_slowed_is_reported(void) {
    load("return fx.effect { tick = function() for _ = 1, 1e5 do end end }");
    OK(moonspark_play(rt, effect, 0, 0, NULL, &instance));
    FAILS(moonspark_set_update_budget(rt, NAN), MOONSPARK_INVALID, "budget");
    OK(moonspark_set_update_budget(rt, 0));
    OK(moonspark_update(rt, 0.1));
    CHECK(next(MOONSPARK_EVENT_SLOWED)->effect.id == effect.id);
    const moonspark_effect_stats *stats;
    OK(moonspark_get_effect_stats(rt, effect, &stats));
    CHECK(stats->is_slowed && stats->skipped_steps == 5 && stats->step_seconds > 0 && stats->total_seconds > 0);
}

// Changing any of these would break hosts that are already built.
static void layouts_stay_as_built_hosts_expect(void) {
    CHECK(sizeof(moonspark_sprite) == 32 && sizeof(moonspark_vertex) == 24 && sizeof(moonspark_region) == 16);
    if (sizeof(void *) == 8) {
        CHECK(sizeof(moonspark_value) == 80 && sizeof(moonspark_limit) == 16);
        CHECK(offsetof(moonspark_config, seed) == 48 && offsetof(moonspark_play_options, seed) == 40);
        CHECK(offsetof(moonspark_event, message) == 128 && offsetof(moonspark_param, choice_count) == 112);
        CHECK(offsetof(moonspark_frame, index_count) == 56 && offsetof(moonspark_batch, image) == 24);
        CHECK(offsetof(moonspark_image, mip_levels) == 44);
    }
    // Only a bug gives this status, so no test can ask for it.
    CHECK(MOONSPARK_INTERNAL == 6);
    SAME(moonspark_version(), VERSION);
}

int main(void) {
    // This is the only use of the other cases, so the compiler refuses one that is never run.
    void (*const cases[])(void) = {CASES};
    (void)cases;
    threads_at_first = thread_count();
    create((moonspark_config){0}, (moonspark_limit){0});
    CASE();
    moonspark_destroy(rt);
    return 0;
}
