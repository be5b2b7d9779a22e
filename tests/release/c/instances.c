// Starting and controlling instances.

#include "host.h"

static void an_instance_is_placed_as_it_starts_and_later(void) {
    moonspark_play_options options = {.size = sizeof options, .rotation = 0.5, .scale = 2, .layer_offset = 3};
    host h = start_with((moonspark_config){0}, MARKER, &options);
    const moonspark_frame *frame = step(h);
    NEAR(frame->sprites[0].rotation, 0.5);
    NEAR(frame->sprites[0].size[0], 20);
    CHECK(frame->batches[0]->layer == 3);

    OK(moonspark_move_to(h.runtime, h.instance, 30, 40));
    OK(moonspark_set_rotation(h.runtime, h.instance, 1));
    OK(moonspark_set_scale(h.runtime, h.instance, 3));
    OK(moonspark_set_layer_offset(h.runtime, h.instance, -7));
    frame = step(h);
    NEAR(frame->sprites[0].position[0], 30);
    NEAR(frame->sprites[0].position[1], 40);
    NEAR(frame->sprites[0].rotation, 1);
    NEAR(frame->sprites[0].size[0], 30);
    CHECK(frame->batches[0]->layer == -7);

    OK(moonspark_remove(h.runtime, h.instance));
    CHECK(step(h)->sprite_count == 0);
    OK(moonspark_destroy(h.runtime));
}

static void a_script_sees_its_seed_bounds_and_travel(void) {
    const char *script = "return fx.effect { tick = function(e)"
                         "  e:signal('at', { seed = e.seed, right = e.bounds.right, x = e.x, vx = e.vx }) end }";
    moonspark_play_options options = {.size = sizeof options, .bounds = {0, 0, 64, 48}, .has_seed = true, .seed = 7};
    host h = start_with((moonspark_config){0}, script, &options);
    step(h);
    const moonspark_value *seen = &next(h, MOONSPARK_EVENT_SIGNAL)->args;
    NEAR(moonspark_field(seen, "seed")->number, 7);
    NEAR(moonspark_field(seen, "right")->number, 64);

    OK(moonspark_set_bounds(h.runtime, h.instance, 0, 0, 99, 48));
    OK(moonspark_teleport(h.runtime, h.instance, 500, 0));
    step(h);
    seen = &next(h, MOONSPARK_EVENT_SIGNAL)->args;
    NEAR(moonspark_field(seen, "right")->number, 99);
    NEAR(moonspark_field(seen, "x")->number, 500);
    NEAR(moonspark_field(seen, "vx")->number, 0);
    OK(moonspark_destroy(h.runtime));
}

static void an_instance_pauses_stops_and_finishes(void) {
    host h = start("return fx.emitter { rate = 1, lifetime = 0.1, speed = 60, direction = 0 }");
    NEAR(step(h)->sprites[0].position[0], 101);
    OK(moonspark_set_paused(h.runtime, h.instance, true));
    NEAR(step(h)->sprites[0].position[0], 101);
    OK(moonspark_set_paused(h.runtime, h.instance, false));
    NEAR(step(h)->sprites[0].position[0], 102);

    OK(moonspark_stop(h.runtime, h.instance));
    OK(moonspark_update(h.runtime, 0.25));
    const moonspark_event *event = next(h, MOONSPARK_EVENT_FINISHED);
    CHECK(event->instance.id == h.instance.id && event->effect.id == h.effect.id);
    OK(moonspark_destroy(h.runtime));
}

static void births_fall_on_a_mask(void) {
    host h = start("return fx.emitter { name = 'glow', burst = 1 }");
    const uint8_t pixels[] = {0, 0, 0, 0, 0, 0, 0, 255};
    OK(moonspark_set_mask(h.runtime, h.instance, "glow", 2, 1, pixels));
    NEAR(step(h)->sprites[0].position[0], 100.5);
    OK(moonspark_destroy(h.runtime));
}

void use_instances(void) {
    an_instance_is_placed_as_it_starts_and_later();
    a_script_sees_its_seed_bounds_and_travel();
    an_instance_pauses_stops_and_finishes();
    births_fall_on_a_mask();
}
