// A runtime's settings, time and log.

#include <stdio.h>

#include "host.h"

static void a_config_sets_units_rate_and_limits(void) {
    moonspark_limit limit = {.name = "particles", .value = 5};
    moonspark_config config = {
        .limits = &limit,
        .limit_count = 1,
        .step_rate = 10,
        .threads = 1,
        .pixels_per_unit = 100,
        .y_up = true,
        .no_machine_code = true,
    };
    host h = start_with(config, "return fx.emitter { burst = 50, speed = 1000, direction = math.pi / 2 }", NULL);
    const moonspark_frame *frame = step(h);
    CHECK(frame->sprite_count == 5);
    NEAR(frame->sprites[0].position[1], 199);
    OK(moonspark_destroy(h.runtime));
    CHECK(moonspark_step(h.runtime) == MOONSPARK_STALE);
}

static void every_named_limit_is_known(void) {
    const char *names[] = {
        "source_bytes", "lua_memory", "image_bytes", "argument_bytes", "load_time", "step_time", "prewarm", "nesting",
        "emitters", "attrs", "particles", "image_side", "loop_passes", "queued_events", "emit_calls",
        "prints_per_second",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        moonspark_limit limit = {.name = names[i], .value = 1000};
        OK(moonspark_destroy(create((moonspark_config){.limits = &limit, .limit_count = 1})));
    }
}

static float first_draw(uint64_t seed) {
    moonspark_config config = {.has_seed = true, .seed = seed};
    host h = start_with(config, "return fx.emitter { burst = 1, shape = fx.circle(100) }", NULL);
    float x = step(h)->sprites[0].position[0];
    OK(moonspark_destroy(h.runtime));
    return x;
}

static void a_seed_fixes_the_draws(void) {
    CHECK(first_draw(1) == first_draw(1));
    CHECK(first_draw(1) != first_draw(2));
}

static void time_advances_by_updates_or_steps(void) {
    host h = start("return fx.emitter { burst = 1, speed = 60, direction = 0 }");
    const moonspark_frame *frame;
    OK(moonspark_update(h.runtime, 2.5 / 60));
    OK(moonspark_get_frame(h.runtime, &frame));
    NEAR(frame->sprites[0].position[0], 101.5);
    NEAR(step(h)->sprites[0].position[0], 103);
    OK(moonspark_get_frame_at(h.runtime, 0.25, &frame));
    NEAR(frame->sprites[0].position[0], 102.25);
    OK(moonspark_destroy(h.runtime));
}

typedef struct listener {
    moonspark_runtime runtime;
    // What the runtime answered from within the callback.
    moonspark_status status;
    moonspark_log_level level;
    char line[200];
} listener;

static void hear(void *user, moonspark_log_level level, const char *message) {
    listener *heard = user;
    heard->status = moonspark_step(heard->runtime);
    heard->level = level;
    snprintf(heard->line, sizeof heard->line, "%s", message);
}

static void the_log_reaches_a_callback(void) {
    listener heard = {0};
    moonspark_log_callback callback = hear;
    OK(moonspark_set_log(callback, &heard));
    OK(moonspark_destroy(create((moonspark_config){.step_rate = -1})));
    CHECK(heard.level == MOONSPARK_LOG_WARNING && strstr(heard.line, "step_rate"));

    host h = start("return fx.effect { start = function() print('hello') end }");
    heard.runtime = h.runtime;
    step(h);
    CHECK(heard.level == MOONSPARK_LOG_INFO && strstr(heard.line, "hello"));
    CHECK(heard.status == MOONSPARK_BUSY);
    OK(moonspark_set_log(NULL, NULL));
    OK(moonspark_destroy(h.runtime));
}

static void a_bad_argument_is_explained(void) {
    // Only a bug gives MOONSPARK_INTERNAL, so the most that can be shown is that this is not one.
    moonspark_status status = moonspark_create(NULL, NULL);
    CHECK(status != MOONSPARK_INTERNAL);
    CHECK(status == MOONSPARK_INVALID && strstr(moonspark_last_error(), "NULL"));
}

static void the_version_is_three_numbers(void) {
    unsigned major, minor, patch;
    CHECK(sscanf(moonspark_version(), "%u.%u.%u", &major, &minor, &patch) == 3);
}

void use_runtimes(void) {
    a_config_sets_units_rate_and_limits();
    every_named_limit_is_known();
    a_seed_fixes_the_draws();
    time_advances_by_updates_or_steps();
    the_log_reaches_a_callback();
    a_bad_argument_is_explained();
    the_version_is_three_numbers();
}
