// A C host that draws with SDL2's own renderer. Its game logic is in Lua 5.4, which lives in the same process as
// the Luau inside Moonspark. Save comet.lua while it runs.
//
//   cargo build --lib --no-default-features --features luau,watch,capi
//   flags=$(pkg-config --cflags --libs sdl2 lua5.4)
//   cc examples/sdl/main.c -o target/sdl -Isrc/capi -Ltarget/debug -lmoonspark $flags
//   LD_LIBRARY_PATH=target/debug target/sdl examples/sdl/game.lua examples/sdl/comet.lua

#include <SDL.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

#include "moonspark.h"

enum { WIDTH = 960, HEIGHT = 540, MOST_TEXTURES = 64 };

static void require(bool holds, const char *(*why)(void)) {
    if (!holds) {
        fprintf(stderr, "%s\n", why());
        exit(1);
    }
}

static void check(moonspark_status status) { require(status == MOONSPARK_OK, moonspark_last_error); }

static void check_lua(lua_State *lua, int status) {
    if (status != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        exit(1);
    }
}

// SDL's multiply blend wants colours that are premultiplied, and its others want them straight.
static bool premultiplies(const moonspark_batch *batch) { return batch->blend == MOONSPARK_BLEND_MULTIPLY; }

static SDL_Texture *upload(SDL_Renderer *renderer, const moonspark_image *image, bool premultiply) {
    SDL_Texture *texture =
        SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, image->width, image->height);
    size_t size = (size_t)image->width * image->height * 4;
    uint8_t *pixels = SDL_malloc(size);
    require(texture && pixels, SDL_GetError);
    for (size_t i = 0; i < size; i++) {
        pixels[i] = premultiply && i % 4 < 3 ? image->pixels[i] * image->pixels[i | 3] / 255 : image->pixels[i];
    }
    SDL_UpdateTexture(texture, NULL, pixels, image->width * 4);
    SDL_free(pixels);
    return texture;
}

// An image is uploaded when it is first seen, and again when a save gives it a new version.
static SDL_Texture *texture_for(SDL_Renderer *renderer, const moonspark_batch *batch) {
    static struct Cached {
        uint64_t id, version;
        SDL_Texture *texture;
    } cache[MOST_TEXTURES][2];
    const moonspark_image *image = batch->image;
    struct Cached *slot = &cache[image->id % MOST_TEXTURES][premultiplies(batch)];
    if (slot->id != image->id || slot->version != image->version) {
        if (slot->texture) SDL_DestroyTexture(slot->texture);
        *slot = (struct Cached){image->id, image->version, upload(renderer, image, premultiplies(batch))};
    }
    SDL_BlendMode blend = batch->blend == MOONSPARK_BLEND_ADD ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND;
    SDL_SetTextureBlendMode(slot->texture, premultiplies(batch) ? SDL_BLENDMODE_MUL : blend);
    bool nearest = batch->filter == MOONSPARK_FILTER_NEAREST;
    SDL_SetTextureScaleMode(slot->texture, nearest ? SDL_ScaleModeNearest : SDL_ScaleModeLinear);
    return slot->texture;
}

static SDL_Color tint(const moonspark_batch *batch, const uint8_t color[4], float intensity) {
    float gain = intensity * (premultiplies(batch) ? color[3] / 255.0f : 1);
    uint8_t rgb[3];
    for (int i = 0; i < 3; i++) rgb[i] = SDL_clamp(color[i] * gain, 0, 255);
    return (SDL_Color){rgb[0], rgb[1], rgb[2], color[3]};
}

static void sprite_triangles(const moonspark_batch *batch, const moonspark_sprite *sprite, SDL_Vertex corners[6]) {
    static const SDL_Point sides[6] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
    moonspark_region region = batch->image->regions[sprite->region];
    float cosine = SDL_cosf(sprite->rotation), sine = SDL_sinf(sprite->rotation);
    for (int i = 0; i < 6; i++) {
        float x = (sides[i].x - 0.5f) * sprite->size[0], y = (sides[i].y - 0.5f) * sprite->size[1];
        corners[i] = (SDL_Vertex){
            .position = {sprite->position[0] + x * cosine - y * sine, sprite->position[1] + x * sine + y * cosine},
            .color = tint(batch, sprite->color, sprite->intensity),
            .tex_coord = {sides[i].x ? region.right : region.left, sides[i].y ? region.bottom : region.top},
        };
    }
}

static SDL_Vertex strip_corner(const moonspark_batch *batch, const moonspark_vertex *vertex) {
    return (SDL_Vertex){
        .position = {vertex->position[0], vertex->position[1]},
        .color = tint(batch, vertex->color, vertex->intensity),
        .tex_coord = {vertex->uv[0], vertex->uv[1]},
    };
}

static void draw_batch(SDL_Renderer *renderer, const moonspark_frame *frame, const moonspark_batch *batch) {
    bool sprites = batch->geometry == MOONSPARK_GEOMETRY_SPRITES;
    if (!sprites && batch->geometry != MOONSPARK_GEOMETRY_STRIPS) return;
    int count = batch->count * (sprites ? 6 : 1);
    SDL_Vertex *corners = SDL_malloc(count * sizeof *corners);
    require(corners, SDL_GetError);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (sprites) {
            sprite_triangles(batch, &frame->sprites[batch->first + i], &corners[6 * i]);
        } else {
            corners[i] = strip_corner(batch, &frame->vertices[frame->indices[batch->first + i]]);
        }
    }
    require(SDL_RenderGeometry(renderer, texture_for(renderer, batch), corners, count, NULL, 0) == 0, SDL_GetError);
    SDL_free(corners);
}

static void print_log(void *file, moonspark_log_level level, const char *message) {
    fprintf(file, "%s%s\n", level == MOONSPARK_LOG_WARNING ? "warning: " : "", message);
    fflush(file);
}

static void report_errors(moonspark_runtime runtime) {
    const moonspark_event *event;
    while (moonspark_poll(runtime, &event) == MOONSPARK_OK && event) {
        if (event->kind == MOONSPARK_EVENT_ERROR) {
            fprintf(stderr, "%s:%u: %s\n", event->path, (unsigned)event->line, event->message);
        }
    }
}

// Asks the game's script where the comet is.
static SDL_FPoint position(lua_State *lua, double time) {
    lua_getglobal(lua, "position");
    lua_pushnumber(lua, time);
    lua_pushinteger(lua, WIDTH);
    lua_pushinteger(lua, HEIGHT);
    check_lua(lua, lua_pcall(lua, 3, 2, 0));
    SDL_FPoint point = {lua_tonumber(lua, -2), lua_tonumber(lua, -1)};
    lua_pop(lua, 2);
    return point;
}

static bool asked_to_quit(void) {
    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        if (event.type == SDL_QUIT) return true;
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s GAME.lua EFFECT.lua\n", argv[0]);
        return 2;
    }
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    check_lua(lua, luaL_dofile(lua, argv[1]));

    moonspark_runtime runtime;
    moonspark_effect effect;
    moonspark_instance comet;
    SDL_FPoint at = position(lua, 0);
    check(moonspark_set_log(print_log, stdout));
    check(moonspark_create(NULL, &runtime));
    check(moonspark_load(runtime, argv[2], &effect));
    check(moonspark_play(runtime, effect, at.x, at.y, NULL, &comet));

    require(SDL_Init(SDL_INIT_VIDEO) == 0, SDL_GetError);
    SDL_Window *window = SDL_CreateWindow("C host", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WIDTH, HEIGHT, 0);
    require(window, SDL_GetError);
    SDL_Renderer *renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_PRESENTVSYNC);
    require(renderer, SDL_GetError);

    double time = 0, frequency = SDL_GetPerformanceFrequency();
    for (Uint64 start = SDL_GetPerformanceCounter(); !asked_to_quit();) {
        double dt = (SDL_GetPerformanceCounter() - start) / frequency - time;
        time += dt;
        at = position(lua, time);
        // Once an instance has finished this gives MOONSPARK_STALE, and does no harm.
        moonspark_move_to(runtime, comet, at.x, at.y);
        check(moonspark_update(runtime, dt));
        report_errors(runtime);

        const moonspark_frame *frame;
        check(moonspark_get_frame(runtime, &frame));
        SDL_SetRenderDrawColor(renderer, 0, 0, 0, 255);
        SDL_RenderClear(renderer);
        for (size_t i = 0; i < frame->batch_count; i++) draw_batch(renderer, frame, frame->batches[i]);
        SDL_RenderPresent(renderer);
    }

    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    check(moonspark_destroy(runtime));
    lua_close(lua);
    return 0;
}
