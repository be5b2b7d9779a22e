// A raylib host with a 2D camera. It plays a script at a wall, with layers under 0 behind the wall and the others in front.
// Drag to scroll, and turn the wheel to zoom. It needs raylib 5.5 or later, built for OpenGL 3.3 as it is by default.
//
//   cargo build --lib --no-default-features --features luau,watch,capi
//   cc examples/raylib/main.c -o target/raylib -Isrc/capi -Ltarget/debug -lmoonspark -lm $(pkg-config --cflags --libs raylib)
//   LD_LIBRARY_PATH=target/debug target/raylib scripts/campfire.lua

#include <raylib.h>
#include <raymath.h>
#include <rlgl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "moonspark.h"

enum { WIDTH = 960, HEIGHT = 540 };

// raylib's desktop build has GLFW inside.
void *glfwGetProcAddress(const char *name);

static void check(moonspark_status status) {
    if (status == MOONSPARK_OK) return;
    fprintf(stderr, "%s\n", moonspark_last_error());
    exit(1);
}

// Draws with raylib's present camera and target, over all that raylib has been asked to draw so far.
static void draw_layers(moonspark_runtime runtime, int32_t lowest, int32_t highest) {
    rlDrawRenderBatchActive();
    float16 clip_from_world = MatrixToFloatV(MatrixMultiply(rlGetMatrixModelview(), rlGetMatrixProjection()));
    moonspark_draw_options options = {
        .size = sizeof options, .has_layers = true, .lowest_layer = lowest, .highest_layer = highest};
    check(moonspark_gl_draw(runtime, clip_from_world.v, &options));
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "give the path of an effect\n");
        return 1;
    }
    InitWindow(WIDTH, HEIGHT, "raylib host");
    SetTargetFPS(60);
    Camera2D camera = {.offset = {WIDTH / 2, HEIGHT / 2}, .zoom = 1};

    moonspark_runtime runtime;
    moonspark_effect effect;
    moonspark_instance instance;
    check(moonspark_create(NULL, &runtime));
    check(moonspark_gl_create(runtime, glfwGetProcAddress));
    check(moonspark_load(runtime, argv[1], &effect));
    check(moonspark_play(runtime, effect, 0, 0, NULL, &instance));

    while (!WindowShouldClose()) {
        if (IsMouseButtonDown(MOUSE_BUTTON_LEFT)) {
            camera.target = Vector2Subtract(camera.target, Vector2Scale(GetMouseDelta(), 1 / camera.zoom));
        }
        camera.zoom = Clamp(camera.zoom * powf(1.1f, GetMouseWheelMove()), 0.1f, 10);
        Vector2 corner = GetScreenToWorld2D(Vector2Zero(), camera);
        Vector2 opposite = GetScreenToWorld2D((Vector2){WIDTH, HEIGHT}, camera);
        check(moonspark_set_default_bounds(runtime, corner.x, corner.y, opposite.x, opposite.y));
        check(moonspark_update(runtime, GetFrameTime()));
        const moonspark_event *event;
        while (moonspark_poll(runtime, &event) == MOONSPARK_OK && event) {
            if (event->kind == MOONSPARK_EVENT_ERROR) fprintf(stderr, "%s: %s\n", event->path, event->message);
        }

        BeginDrawing();
        ClearBackground((Color){16, 18, 30, 255});
        BeginMode2D(camera);
        draw_layers(runtime, INT32_MIN, -1);
        for (int brick = 0; brick < 40; brick++) {
            int row = brick / 8, column = brick % 8;
            DrawRectangle(column * 50 - 210 + row % 2 * 25, row * 26 - 100, 46, 22, (Color){70, 52, 56, 255});
        }
        draw_layers(runtime, 0, INT32_MAX);
        EndMode2D();
        DrawText("Drag to scroll, and turn the wheel to zoom.", 10, 10, 20, LIGHTGRAY);
        EndDrawing();
    }
    check(moonspark_gl_destroy(runtime));
    check(moonspark_destroy(runtime));
    CloseWindow();
    return 0;
}
