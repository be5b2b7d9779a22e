// Plays main.lua for a step and prints what came of it. Its arguments, if any, are a limit's name and value.

#include <stdio.h>
#include <stdlib.h>

#include "moonspark.h"

static void print_line(void *user, moonspark_log_level level, const char *message) {
    (void)user, (void)level;
    puts(message);
}

static bool print_events(moonspark_runtime runtime) {
    const moonspark_event *event;
    unsigned signals = 0;
    while (moonspark_poll(runtime, &event) == MOONSPARK_OK) {
        if (!event) {
            printf("signals: %u.\n", signals);
            return true;
        }
        if (event->kind == MOONSPARK_EVENT_ERROR) {
            puts(event->message);
        }
        signals += event->kind == MOONSPARK_EVENT_SIGNAL;
    }
    return false;
}

static bool describe_the_world(moonspark_runtime runtime) {
    const float square[] = {0, 0, 1, 1};
    moonspark_shape shape = {.size = sizeof shape, .kind = MOONSPARK_SHAPE_RECT, .numbers = square, .number_count = 4};
    moonspark_value wind = {.kind = MOONSPARK_VALUE_NUMBER};
    return !(moonspark_add_collider(runtime, &shape, NULL) || moonspark_share(runtime, "wind", &wind) ||
             moonspark_share_field(runtime, "flow", 2, 2, square, square, 4));
}

static bool play(moonspark_runtime runtime, moonspark_effect effect) {
    const moonspark_frame *frame;
    if (moonspark_play(runtime, effect, 0, 0, NULL, NULL) || moonspark_step(runtime) ||
        moonspark_get_frame(runtime, &frame)) {
        return false;
    }
    printf("sprites: %zu.\n", frame->sprite_count);
    const moonspark_emitter_stats *emitter;
    if (!moonspark_emitter_at(runtime, effect, 0, &emitter) && emitter) {
        printf("undrawn: %u.\n", (unsigned)emitter->undrawn);
    }
    return print_events(runtime);
}

int main(int count, char **arguments) {
    // Time limits that a busy machine won't trip. A later entry takes the place of an earlier one.
    moonspark_limit limits[3] = {{"load_time", 60}, {"step_time", 60}};
    moonspark_config config = {.size = sizeof config, .limits = limits, .limit_count = 2};
    if (count == 3) {
        limits[config.limit_count++] = (moonspark_limit){arguments[1], atof(arguments[2])};
    }
    moonspark_runtime runtime;
    moonspark_effect effect;
    if (moonspark_set_log(print_line, NULL) || moonspark_create(&config, &runtime)) {
        fputs(moonspark_last_error(), stderr);
        return 1;
    }
    if (!describe_the_world(runtime) || moonspark_load(runtime, "main.lua", &effect) || !play(runtime, effect)) {
        puts(moonspark_last_error());
    }
    return moonspark_destroy(runtime);
}
